#include "sparsa/vector.hpp"

#include <numeric>

#include "sparsa/log.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"

namespace sparsa::test {
namespace {

Values combined(Value a, const Values& x, Value b, const Values& y) {
  Values w(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) w[i] = a * x[i] + b * y[i];
  return w;
}

SCALAR_TEST(Vector, ArithmeticMatchesItsDefinition) {
  for_seeds([&](Random& random) {
    const Offset columns = uniform(random, 1, 3);
    const Offset size = columns * (uniform(random, 0, 9000) >> uniform(random, 0, 10));
    const Values u = random_values<T>(random, size);
    const Values v = random_values<T>(random, size);
    const Values c = random_values<T>(random, 2);
    const T a = as<T>(c)[0];
    const T b = as<T>(c)[1];
    const Vector<T> x = vector_of<T>(u, device, columns);
    const auto y_after = [&](const std::function<void(Vector<T>&)>& operation) {
      Vector<T> y = vector_of<T>(v, device, columns);
      operation(y);
      return values_of(y);
    };
    Values product(size);
    Values conjugated(size);
    for (Offset i = 0; i < size; ++i) {
      product[i] = u[i] * v[i];
      conjugated[i] = std::conj(v[i]);
    }
    EXPECT_EQ(y_after([&](Vector<T>& y) { fill(y, a); }), Values(size, c[0]));
    EXPECT_EQ(y_after([&](Vector<T>& y) { copy(x, y); }), u);
    EXPECT_EQ(y_after([&](Vector<T>& y) { scale(y, b); }), combined(0, u, c[1], v));
    EXPECT_EQ(y_after([&](Vector<T>& y) { axpy(a, x, y); }), combined(c[0], u, 1, v));
    EXPECT_EQ(y_after([&](Vector<T>& y) { aypx(b, x, y); }), combined(1, u, c[1], v));
    EXPECT_EQ(y_after([&](Vector<T>& y) { axpby(a, x, b, y); }), combined(c[0], u, c[1], v));
    EXPECT_EQ(y_after([&](Vector<T>& y) { waxpby(a, x, b, x, y); }), combined(c[0], u, c[1], u));
    EXPECT_EQ(y_after([&](Vector<T>& y) { pointwise_product(x, y, y); }), product);
    EXPECT_EQ(y_after([&](Vector<T>& y) { conjugate(y); }), conjugated);

    const Vector<T> y = vector_of<T>(v, device, columns);
    EXPECT_EQ(
        Value(dot_unconjugated(x, y)), std::accumulate(product.begin(), product.end(), Value()));
    EXPECT_EQ(
        Value(dot(y, x)), std::inner_product(u.begin(), u.end(), conjugated.begin(), Value()));
  });
}

SCALAR_TEST(Vector, NormsHoldAtBothEndsOfTheRange) {
  using Limits = std::numeric_limits<Real<T>>;
  for (const double unit : {1.0, double{Limits::max()} / 16, double{Limits::min()} * 16}) {
    const Vector<T> x = vector_of<T>({3 * unit, 0, -4 * unit}, device);
    EXPECT_NEAR(norm(x, Norm::one) / unit, 7, 16 * epsilon<T>);
    EXPECT_NEAR(norm(x) / unit, 5, 16 * epsilon<T>);
    EXPECT_NEAR(norm(x, Norm::infinity) / unit, 4, 16 * epsilon<T>);
  }
}

SCALAR_TEST(Vector, EveryNormShowsANaN) {
  Values values(5000, 1);
  values[1234] = not_a_number<double>;
  for (const Norm kind : {Norm::one, Norm::two, Norm::infinity}) {
    EXPECT_TRUE(std::isnan(norm(vector_of<T>(values, device), kind)));
  }
}

COMPLEX_TEST(Vector, DotConjugatesItsFirstArgument) {
  const Vector<T> z = vector_of<T>({1, {0, 1}}, device);
  EXPECT_EQ(dot(z, z), T(2));
  EXPECT_EQ(dot_unconjugated(z, z), T(0));
  EXPECT_EQ(dot(z, vector_of<T>({0, 1}, device)), T(0, -1));
  EXPECT_EQ(norm(vector_of<T>({{3, 4}}, device), Norm::one), 5);
}

SCALAR_TEST(Vector, AZeroCoefficientDropsItsTerm) {
  const Vector<T> x = vector_of<T>({1, 2}, device);
  Vector<T> y(2, device);
  fill(y, not_a_number<T>);
  axpby(2, x, 0, y);
  EXPECT_EQ(values_of(y), (Values{2, 4}));
}

SCALAR_TEST(Vector, SumsHaveTheSameBitsForAnyThreadCount) {
  Values values(100'000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<double>(i));
  const Vector<T> x = vector_of<T>(values, device);
  const T first = dot(x, x);
  for (const int threads : {1, 3, 2}) {
    set_threads(threads);
    EXPECT_EQ(dot(x, x), first);
  }
}

SCALAR_TEST(Vector, StridedCopiesLeaveTheGapsAlone) {
  std::vector<T> array = as<T>({5, 99, 18, 99, 23, 99});
  Vector<T> x(3, device);
  x.copy_from(array, 2);
  scale(x, 2);
  x.copy_to(array, 2);
  EXPECT_EQ(array, as<T>({10, 99, 36, 99, 46, 99}));
  EXPECT_THAT([&] { x.copy_from(array, 3); }, Refuses("3 items", "2 at a stride of 3"));
}

DEVICE_TEST(Vector, CopiesOnlyWhatIsStale) {
  Vector<T> x(1000, device);
  const auto copies_during = [&](const std::function<void()>& work) {
    log::clear();
    log::start();
    work();
    log::stop();
    for (const log::Entry& entry : log::entries()) {
      if (entry.name == "Total") return std::pair(entry.to_device.count, entry.to_host.count);
    }
    return std::pair<Offset, Offset>(0, 0);
  };
  const Offset one = device.is_cuda() ? 1 : 0;
  const std::pair<Offset, Offset> none(0, 0);
  EXPECT_EQ(copies_during([&] { std::ranges::fill(x.write(Side::host), 3); }), none);
  EXPECT_EQ(copies_during([&] { scale(x, 2); }), std::pair(one, Offset{0}));
  EXPECT_EQ(copies_during([&] { scale(x, 2); }), none);
  EXPECT_EQ(
      copies_during([&] { EXPECT_EQ(x.read(Side::host)[999], 12); }), std::pair(Offset{0}, one));
  EXPECT_EQ(copies_during([&] { x.update(Side::host)[0] = 1; }), none);
  EXPECT_EQ(copies_during([&] { fill(x, 1); }), none);
}

DEVICE_TEST(Vector, CopiesOfManyMegabytesArriveWhole) {
  for (const std::size_t count : {1U << 19, (5U << 18) + 3}) {
    std::vector<T> items(count);
    std::iota(items.begin(), items.end(), 0);
    Vector<T> x(items, device);
    scale(x, 2);
    for (T& item : items) item *= 2;
    EXPECT_TRUE(x.to_host() == items);
  }
}

DEVICE_TEST(Vector, WrappedMemoryIsUsedInPlace) {
  Vector<T> owner = vector_of<T>({1, 2, 3}, device);
  {
    const auto memory = owner.update(Side::device);
    Vector<T> x = Vector<T>::wrap({2, 1}, {memory.data() + 1, 2}, device);
    Vector<T> alias = Vector<T>::wrap({2, 1}, {memory.data() + 1, 2}, device);
    EXPECT_EQ(x.read(Side::host)[0], 2);
    scale(alias, 10);
    EXPECT_EQ(x.read(Side::host)[0], 20);
    x.update(Side::host)[1] = 7;
  }
  EXPECT_EQ(values_of(owner), (Values{1, 20, 7}));
}

DEVICE_TEST(Vector, AnAccessCopiesToAnArrayOfItsOwnSize) {
  const Vector<T> x = vector_of<T>({1, 2, 3}, device);
  for (const Side side : {Side::device, Side::host}) {
    std::vector<T> array(3);
    x.read(side).copy_to(array);
    EXPECT_THAT(array, testing::ElementsAre(1, 2, 3));
    array.pop_back();
    EXPECT_THAT([&] { x.read(side).copy_to(array); }, Refuses("16 bytes", "take 24"));
  }
}

DEVICE_TEST(Vector, CopiesBetweenDevices) {
  Vector<T> there(2, device);
  Vector<T> back(2, Device::cpu());
  copy(vector_of<T>({1, 2}, Device::cpu()), there);
  copy(there, back);
  EXPECT_EQ(values_of(back), (Values{1, 2}));
}

DEVICE_TEST(Vector, MisuseIsRefusedAndHarmless) {
  Vector<T> x = vector_of<T>({1, 2}, device);
  Vector<T> y(3, device);
  EXPECT_THAT([&] { axpy(1, x, y); }, Refuses("y is 3 x 1", "2 x 1"));
  EXPECT_THAT([&] { Vector<T>(Offset{1} << 31, device); }, Refuses("2147483647"));
  EXPECT_THAT([&] { Vector<T>(-1, device); }, Refuses("negative"));
  EXPECT_THAT(
      [&] { Vector<T>(Shape{1 << 30, 1 << 30}, device); }, Refuses("cannot allocate 9.22 EB"));
  {
    const auto open = x.update(Side::host);
    EXPECT_THAT([&] { scale(x, 2); }, Refuses("open on the host"));
  }
  EXPECT_EQ(values_of(x), (Values{1, 2}));
}

}  // namespace
}  // namespace sparsa::test
