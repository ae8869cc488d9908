#include "sparsa/assembly.hpp"

#include <algorithm>
#include <numeric>

#include "backend/buffer.hpp"
#include "matrix/triplets.hpp"
#include "sparsa/matrix_ops.hpp"
#include "support/fixture.hpp"

namespace sparsa::test {
namespace {

using detail::Buffer;
using LongList = std::vector<Offset>;

LongList one_based(const List& list) {
  LongList result(list.begin(), list.end());
  for (Offset& index : result) ++index;
  return result;
}

/// Sorts `major` and returns its offsets. The other indices stay as random as they were.
List compress(List& major, Offset count) {
  std::ranges::sort(major);
  List offsets(count + 1);
  for (const Index index : major) ++offsets[index + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

SCALAR_TEST(Assembly, EveryFormatSumsUnsortedDuplicates) {
  for_seeds([&](Random& random) {
    Triplets list = Triplets::random(random);
    const Values values = random_values<T>(random, list.size());
    const std::vector<T> given = as<T>(values);
    EXPECT_EQ(model_of(list.matrix<T>(values, device)), list.model(values));

    List offsets = compress(list.rows, list.shape.rows);
    EXPECT_EQ(model_of(from_csr<T>(list.shape, offsets, list.columns, given, device)),
        list.model(values));
    std::ranges::shuffle(list.rows, random);
    offsets = compress(list.columns, list.shape.cols);
    EXPECT_EQ(
        model_of(from_csc<T>(list.shape, offsets, list.rows, given, device)), list.model(values));
  });
}

DEVICE_TEST(Assembly, TakesOneBasedWideIndicesOnTheDevice) {
  for_seeds([&](Random& random) {
    Triplets list = Triplets::random(random);
    const Values values = random_values<T>(random, list.size());
    const Buffer<Offset> offsets(device, one_based(compress(list.rows, list.shape.rows)));
    const Buffer<Offset> rows(device, one_based(list.rows));
    const Buffer<Offset> columns(device, one_based(list.columns));
    const Buffer<T> given(device, as<T>(values));
    const Shape shape = list.shape;
    EXPECT_EQ(model_of(from_triplets<T>(
                  shape, rows.span(), columns.span(), given.span(), device, Base::one)),
        list.model(values));
    EXPECT_EQ(model_of(from_csr<T>(
                  shape, offsets.span(), columns.span(), given.span(), device, Base::one)),
        list.model(values));
    EXPECT_EQ(model_of(from_csc<T>({shape.cols, shape.rows}, offsets.span(), columns.span(),
                  given.span(), device, Base::one)),
        list.model(values).under(Op::transpose));
  });
}

DEVICE_TEST(Assembly, DuplicatesAreOneEntry) {
  const Matrix<T> A = Triplets{{2, 2}, {0, 1, 0}, {0, 1, 0}}.matrix<T>({1.5, 2, 2.5}, device);
  EXPECT_EQ(A.nnz(), 2);
  EXPECT_EQ(values_of(diagonal(A)), (Values{4, 2}));
  EXPECT_EQ(values_of(to_dense(A)), (Values{4, 0, 0, 2}));
  EXPECT_EQ(model_of(from_csr<T>({1, 2}, List{0, 3}, List{1, 0, 1}, as<T>({2, 5, 4}), device)),
      Model::dense({{5, 6}}));
}

DEVICE_TEST(Assembly, DuplicatesAreSummedInTheOrderGiven) {
  const Triplets list{{1, 2}, List(7, 0), {1, 0, 1, 0, 1, 0, 1}};
  const Matrix<T> A = list.matrix<T>({1e30, 1, 1, 1e30, -1e30, -1e30, 2}, device);
  EXPECT_EQ(values_of(to_dense(A)), (Values{0, 2}));
}

DEVICE_TEST(Assembly, SortedInputKeepsOnlyTheCsrArrays) {
  const List offsets{0, 2, 4, 6};
  const List columns{0, 1, 1, 2, 0, 2};
  const std::vector<T> values = as<T>({1, 2, 3, 4, 5, 6});
  const std::size_t before = device.memory_use().bytes;
  const Matrix<T> A = from_csr<T>({3, 3}, offsets, columns, values, device);
  const Matrix<T> B = from_triplets<T>({3, 3}, List{0, 0, 1, 1, 2, 2}, columns, values, device);
  EXPECT_EQ(device.memory_use().bytes - before,
      2 * (4 * sizeof(Offset) + 6 * (sizeof(Index) + sizeof(T))));
  EXPECT_EQ(model_of(A), small_model());
  EXPECT_EQ(model_of(B), small_model());
}

DEVICE_TEST(Assembly, OneItemOutOfPlaceInALongSortedListIsFound) {
  Triplets sorted{{9000, 7}, {}, {}};
  for (Index i = 0; i < 9000; ++i) {
    sorted.rows.push_back(i / 6 * 5 + 2);  // Empty rows at both ends and in between.
    sorted.columns.push_back(i % 6);
  }
  Random random(1);
  const Values values = random_values<T>(random, sorted.size());
  const auto expect_all_formats = [&](Triplets list) {
    const Model model = list.model(values);
    EXPECT_EQ(model_of(list.matrix<T>(values, device)), model);
    if (!std::ranges::is_sorted(list.rows)) return;
    const LongList offsets = one_based(compress(list.rows, list.shape.rows));
    EXPECT_EQ(model_of(from_csc<T>(
                  {7, 9000}, offsets, one_based(list.columns), as<T>(values), device, Base::one)),
        model.under(Op::transpose));
  };
  expect_all_formats(sorted);
  for (const Offset i : {1, 4096, 8999}) {
    Triplets list = sorted;
    list.columns[i] = list.columns[i - 1];
    expect_all_formats(list);
    list = sorted;
    list.rows[i] = 0;
    expect_all_formats(list);
    list = sorted;
    list.columns[i] = 7;
    EXPECT_THAT([&] { static_cast<void>(list.matrix<T>(values, device)); },
        Refuses("columns[" + std::to_string(i) + "] is 7"));
  }
}

DEVICE_TEST(Assembly, WithoutValuesThePatternHoldsZeros) {
  const Triplets list{{2, 3}, {1, 0, 1}, {2, 1, 2}};
  EXPECT_EQ(model_of(list.matrix<T>({}, device)), list.model({0, 0, 0}));
}

DEVICE_TEST(Assembly, EmptyShapesWork) {
  for (const Shape shape : {Shape{0, 0}, Shape{0, 3}, Shape{3, 0}, Shape{3, 3}}) {
    EXPECT_EQ(model_of(from_triplets<T>(shape, List{}, List{}, {}, device)), Model{shape});
    EXPECT_EQ(model_of(from_csr<T>(shape, List(shape.rows + 1), List{}, {}, device)), Model{shape});
    EXPECT_EQ(model_of(from_csc<T>(shape, List(shape.cols + 1), List{}, {}, device)), Model{shape});
  }
}

DEVICE_TEST(Assembly, SortKeysDoNotWrap) {
  const Triplets square{{70000, 70000}, {69999, 0, 65536, 69999}, {69999, 1, 0, 0}};
  EXPECT_EQ(model_of(square.matrix<T>({1, 2, 3, 4}, device)), square.model({1, 2, 3, 4}));
  constexpr Index most = std::numeric_limits<Index>::max();
  const Triplets wide{{4, most}, {3, 0, 3}, {most - 1, most - 1, 1}};
  EXPECT_EQ(model_of(wide.matrix<T>({1, 2, 3}, device)), wide.model({1, 2, 3}));
}

DEVICE_TEST(Assembly, NegativeIndicesCanBeIgnored) {
  for_seeds([&](Random& random) {
    Triplets list = Triplets::random(random);
    Values values = random_values<T>(random, list.size());
    const Offset one_in = uniform(random, 1, 4);
    for (Offset i = 0; i < list.size(); ++i) {
      if (uniform(random, 1, one_in) > 1) continue;
      (i % 2 == 0 ? list.rows : list.columns)[i] = static_cast<Index>(uniform(random, -9, -1));
      values[i] = not_a_number<double>;
    }
    EXPECT_EQ(model_of(from_triplets<T>(list.shape, list.rows, list.columns, as<T>(values), device,
                  Base::zero, Negative::ignore)),
        list.model(values));
  });
}

SCALAR_TEST(Assembly, ElementMatricesAreSummedAndReassembled) {
  for_seeds([&](Random& random) {
    const Offset n = uniform(random, 1, 40);
    const Offset k = uniform(random, 1, 5);
    List connectivity(k * uniform(random, 0, 50));
    for (Index& unknown : connectivity) unknown = static_cast<Index>(uniform(random, -1, n - 1));
    Triplets list{{n, n}};
    for (Offset first = 0; first < std::ssize(connectivity); first += k) {
      const auto element = std::span(connectivity).subspan(first, k);
      for (const Index row : element) {
        for (const Index column : element) list.add(row, column);
      }
    }
    const Buffer<Index> on_device(device, connectivity);
    const Values first = random_values<T>(random, list.size());
    const Values second = random_values<T>(random, list.size());
    Matrix<T> A = from_elements<T>(
        n, {on_device.span(), k}, as<T>(first), device, Base::zero, Negative::ignore);
    EXPECT_EQ(model_of(A), list.model(first));
    A.set_values(as<T>(second));
    EXPECT_EQ(model_of(A), list.model(second));
  });
}

DEVICE_TEST(Assembly, BadIndicesAreRefusedByPlace) {
  const auto csr = [&](const List& offsets, const List& columns, Base base = Base::zero) {
    return [=] { return from_csr<T>({2, 2}, offsets, columns, {}, device, base); };
  };
  EXPECT_THAT(csr({0, 1, 2}, {0, 2}), Refuses("from_csr: columns[1] is 2", "from 0 to 1"));
  EXPECT_THAT(csr({0, 1, 2}, {-1, 2}), Refuses("columns[0] is -1"));
  EXPECT_THAT(csr({1, 2, 3}, {1, 0}, Base::one), Refuses("columns[1] is 0", "from 1 to 2"));
  EXPECT_THAT(csr({0, 2, 1}, {0, 1}), Refuses("offsets[2] is 1, but must be 2"));
  EXPECT_THAT(csr({0, 9, 2}, {0, 1}), Refuses("offsets[1] is 9", "from 0 to 2"));
  EXPECT_THAT(csr({0, -1, 2}, {0, 1}), Refuses("offsets[1] is -1"));
  EXPECT_THAT(csr({1, 2, 3}, {0, 1}), Refuses("offsets[0] is 1, but must be 0"));
  EXPECT_THAT(csr({0, 2}, {0, 1}), Refuses("offsets has 2 items, but must have 3"));
  EXPECT_THAT([&] { return from_csr<T>({0, 2}, List{0}, List{1}, {}, device); },
      Refuses("offsets[0]", "no room"));
  EXPECT_THAT([&] { return from_csc<T>({1, 2}, List{0, 0, 1}, List{1}, {}, device); },
      Refuses("from_csc: rows[0] is 1, but must be 0"));
  EXPECT_THAT(
      [&] { return from_triplets<T>({1, 8}, List{0}, LongList{(1L << 32) + 1}, {}, device); },
      Refuses("columns[0] is 4294967297"));
  EXPECT_THAT([&] { return from_elements<T>(3, {List{0, 1, 1, 3}, 2}, {}, device); },
      Refuses("connectivity[3] is 3"));
  EXPECT_EQ(csr({0, 1, 2}, {0, 1})().nnz(), 2);
}

DEVICE_TEST(Assembly, BadSizesAreRefused) {
  const auto triplets = [&](const Triplets& list, const Values& values) {
    return [=] { return list.matrix<T>(values, device); };
  };
  EXPECT_THAT(triplets({{2, 2}, {0, 1}, {0}}, {1}), Refuses("rows has 2", "columns has 1"));
  EXPECT_THAT(triplets({{2, 2}, {0, 1}, {0, 1}}, {1}), Refuses("values has 1", "describe 2"));
  EXPECT_THAT(triplets({{1, (1L << 32) + 8}, {0}, {1}}, {1}), Refuses("4294967304", "2147483647"));
  EXPECT_THAT(triplets({{-1, 2}}, {}), Refuses("negative"));
  const auto elements = [&](Offset k, const Values& values) {
    return [=] { return from_elements<T>(3, {List{0, 1, 2}, k}, as<T>(values), device); };
  };
  EXPECT_THAT(elements(0, {}), Refuses("at least 1"));
  EXPECT_THAT(elements(2, {}), Refuses("3 items", "multiple of 2"));
  EXPECT_THAT(elements(3, {1, 2, 3}), Refuses("values has 3", "describe 9"));
}

DEVICE_TEST(Assembly, WrappedArraysAreUsedInPlace) {
  const Buffer<Offset> offsets(device, LongList{0, 2, 4, 6});
  const Buffer<Index> columns(device, List{0, 1, 1, 2, 0, 2});
  const Buffer<T> values(device, as<T>({1, 2, 3, 4, 5, 6}));
  Matrix<T> A = wrap_csr<T>({3, 3}, offsets.span(), columns.span(), values.span(), device);
  EXPECT_EQ(model_of(A), small_model());
  EXPECT_EQ(A.columns(Side::device).data(), columns.data());
  A.add_values(values.span());
  EXPECT_EQ(values.to_host(), as<T>({2, 4, 6, 8, 10, 12}));

  const auto wrapping = [&](const List& bad) {
    return [&, bad] {
      const Buffer<Index> given(device, bad);
      return wrap_csr<T>({3, 3}, offsets.span(), given.span(), values.span(), device).nnz();
    };
  };
  EXPECT_THAT(wrapping({0, 1, 2, 1, 0, 2}), Refuses("columns[3] is 1", "above the 2"));
  EXPECT_THAT(wrapping({0, 1, 1, 1, 0, 2}), Refuses("columns[3] is 1", "above the 1"));
  EXPECT_THAT(wrapping({0, 1, 1, 2, 0, 3}), Refuses("columns[5] is 3"));
  EXPECT_THAT(wrapping({0, 1}), Refuses("values has 6"));
}

}  // namespace
}  // namespace sparsa::test
