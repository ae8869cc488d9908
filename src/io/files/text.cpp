#include "io/files/text.hpp"

#include <algorithm>
#include <cmath>

#include "backend/fail.hpp"
#include "io/memory.hpp"

namespace sparsa::detail {

TextFile::TextFile(InputFile& file) : file_(file) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  if (file.peek(mark.size()) == mark) file.skip(mark.size());
}

bool TextFile::next(std::string& block) {
  const auto wanted =
      std::min<std::size_t>(block_size - 1, file_.remaining().value_or(block_size)) + 1;
  block.resize(rest_.size() + wanted);
  const std::size_t kept = rest_.copy(block.data(), rest_.size());
  const std::size_t added = file_.read(std::span(block).subspan(kept));
  rest_.clear();
  if (added < wanted) {
    block.resize(kept + added);
    if (!block.empty() && !block.ends_with('\n')) block += '\n';
    return !block.empty();
  }
  // A CR in the last place may be half of a CRLF.
  const std::size_t last =
      block.find_last_of("\r\n", block.size() - (block.back() == '\r' ? 2 : 1));
  if (last == std::string::npos) {
    fail("{}: a line is longer than {} bytes, so this is no text file", name(), block_size);
  }
  rest_.assign(block, last + 1);
  block.resize(last + 1);
  return true;
}

void TextFile::require_room(Offset line, Offset count, int text_bytes, int memory_bytes) const {
  if (at_last_block()) return;
  const std::optional<Offset> remaining = file_.remaining();
  if (remaining && count > (*remaining + file_.position()) / text_bytes) {
    fail("{}, line {}: {} entries cannot fit in a file of {} bytes", name(), line, count,
        *remaining + file_.position());
  }
  require_memory(fmt::format("{}, line {}: a list of {} entries", name(), line, count),
      static_cast<double>(count) * memory_bytes, Device::cpu());
}

std::string quoted_word(std::string_view word) {
  constexpr std::size_t most = 40;
  std::string text = "'";
  for (const char c : word.substr(0, most)) {
    text += c >= ' ' && c <= '~' ? std::string(1, c)
                                 : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return text + (word.size() > most ? "...'" : "'");
}

template <class Number>
Number Cursor::unusual_number(std::string_view what) {
  if (at_line_end()) throw BadLine(fmt::format("{} is missing", what));
  const std::string_view given = word();
  const auto bad = [&](std::string_view cause) {
    return BadLine(fmt::format("{} {} {}", what, quoted_word(given), cause));
  };
  if (given.find(',') != std::string_view::npos) {
    throw bad(
        "has a comma: write a decimal point, not a decimal comma, and spaces between numbers");
  }
  std::string text(given.substr(given.starts_with('+') && !given.starts_with("+-") ? 1 : 0));
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  const char* end = text.data() + text.size();

  Number value{};
  const auto [after, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc::invalid_argument || after != end) {
    throw bad(std::integral<Number> ? "is not a whole number" : "is not a number");
  }
  if (error == std::errc{}) return value;
  if constexpr (std::floating_point<Number>) {
    long double exact = 1;
    std::from_chars(text.data(), end, exact);
    if (std::fabs(exact) < 1) return static_cast<Number>(exact);
    throw bad(fmt::format("is beyond the range of {}", scalar_name<Number>));
  } else {
    throw bad("is beyond the range of 64-bit integers");
  }
}

template Offset Cursor::unusual_number(std::string_view);
template float Cursor::unusual_number(std::string_view);
template double Cursor::unusual_number(std::string_view);

Offset read_count(Cursor& cursor, std::string_view what, Offset most) {
  const auto count = cursor.number<Offset>(what);
  if (count < 0) throw BadLine(fmt::format("{} is negative: {}", what, count));
  if (count > most) {
    throw BadLine(fmt::format("{} is {}, above the limit of {}", what, count, most));
  }
  return count;
}

void require_square(Shape shape) {
  if (shape.rows == shape.cols) return;
  throw BadLine(
      fmt::format("a matrix with a symmetry must be square, not {} x {}", shape.rows, shape.cols));
}

void refuse_index(Offset index, std::string_view what, Offset size) {
  throw BadLine(fmt::format("{} {} is outside 1 to {}{}", what, index, size,
      index == 0 ? "; the file seems to be zero-based, but this format counts from 1" : ""));
}

}  // namespace sparsa::detail
