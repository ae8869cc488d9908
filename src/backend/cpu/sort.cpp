// A stable radix sort from the highest digit down. Only the first pass goes to memory: each of its
// buckets is then finished in one core's cache.
#include "backend/cpu/sort.hpp"

#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "backend/cpu/parallel.hpp"

namespace sparsa::detail::cpu {
namespace {

constexpr int widest_digit = 10;  // The ends of 1024 runs of keys and payloads fit in the L2 cache.
constexpr Offset most_inserted = 24;

using Cursors = std::array<Offset, 1 << widest_digit>;

/// The bits [shift, shift + width) of a key.
struct Digit {
  /// The highest of the low `bits` bits, enough to leave a few items in each bucket.
  Digit(int bits, Offset count)
      : width(std::clamp(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) - 2, 1,
            std::min(bits, widest_digit))),
        shift(bits - width) {}

  [[nodiscard]] Offset buckets() const { return Offset{1} << width; }
  Offset operator()(std::uint64_t key) const {
    return static_cast<Offset>(key >> shift) & (buckets() - 1);
  }

  int width;
  int shift;
};

void count_digits(
    const std::uint64_t* keys, Offset begin, Offset end, Digit digit, Cursors& counts) {
  std::fill_n(counts.begin(), digit.buckets(), 0);
  for (Offset i = begin; i < end; ++i) ++counts[digit(keys[i])];
}

void deal(Pairs from, Pairs to, Offset begin, Offset end, Digit digit, Cursors& next) {
  for (Offset i = begin; i < end; ++i) {
    const Offset place = next[digit(from.keys[i])]++;
    to.keys[place] = from.keys[i];
    to.payloads[place] = from.payloads[i];
  }
}

/// Each of these sorts items [begin, end) of `from` by their low bits into `result`, which is
/// `from` or `other`.
struct Sorter {
  Pairs result;

  void by_insertion(Pairs from, Offset begin, Offset end, int bits) const {
    const std::uint64_t mask = bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits);
    for (Offset i = begin; i < end; ++i) {
      const std::uint64_t key = from.keys[i];
      const Offset payload = from.payloads[i];
      Offset place = i;
      for (; place > begin && (result.keys[place - 1] & mask) > (key & mask); --place) {
        result.keys[place] = result.keys[place - 1];
        result.payloads[place] = result.payloads[place - 1];
      }
      result.keys[place] = key;
      result.payloads[place] = payload;
    }
  }

  void alone(Pairs from, Pairs other, Offset begin, Offset end, int bits) const {
    if (end - begin <= most_inserted || bits == 0) return by_insertion(from, begin, end, bits);
    const Digit digit(bits, end - begin);
    Cursors next;
    count_digits(from.keys, begin, end, digit, next);
    if (next[digit(from.keys[begin])] == end - begin)
      return alone(from, other, begin, end, digit.shift);
    for (Offset bucket = 0, total = begin; bucket < digit.buckets(); ++bucket)
      total += std::exchange(next[bucket], total);
    deal(from, other, begin, end, digit, next);
    for (Offset bucket = 0; bucket < digit.buckets(); begin = next[bucket++]) {
      if (next[bucket] > begin) alone(other, from, begin, next[bucket], digit.shift);
    }
  }

  void together(Pairs from, Pairs other, Offset begin, Offset end, int bits) const {
    const Offset count = end - begin;
    const Offset threads = omp_get_max_threads();
    if (threads == 1 || count < 4 * least_parallel_work || bits == 0)
      return alone(from, other, begin, end, bits);
    const Digit digit(bits, count);
    const Offset size = ceil_div(count, threads);
    std::vector<Cursors> next(ceil_div(count, size));
    for_each_chunk(count, size, count, [&](Offset chunk, Offset first, Offset last) {
      count_digits(from.keys, begin + first, begin + last, digit, next[chunk]);
    });
    for (Offset bucket = 0, total = begin; bucket < digit.buckets(); ++bucket) {
      for (Cursors& of_chunk : next) total += std::exchange(of_chunk[bucket], total);
    }
    for_each_chunk(count, size, count, [&](Offset chunk, Offset first, Offset last) {
      deal(from, other, begin + first, begin + last, digit, next[chunk]);
    });

    const Cursors& ends = next.back();
    const auto start = [&](Offset bucket) { return bucket > 0 ? ends[bucket - 1] : begin; };
    const auto is_large = [&](Offset bucket) { return ends[bucket] - start(bucket) > size / 2; };
#pragma omp parallel for schedule(dynamic, 4)
    for (Offset bucket = 0; bucket < digit.buckets(); ++bucket) {
      if (!is_large(bucket)) alone(other, from, start(bucket), ends[bucket], digit.shift);
    }
    for (Offset bucket = 0; bucket < digit.buckets(); ++bucket) {
      if (is_large(bucket)) together(other, from, start(bucket), ends[bucket], digit.shift);
    }
  }
};

}  // namespace

Pairs sort(Pairs pairs, Pairs spare, Offset count, int bits) {
  Sorter{spare}.together(pairs, spare, 0, count, bits);
  return spare;
}

}  // namespace sparsa::detail::cpu
