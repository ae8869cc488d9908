#include "sparsa/generate.hpp"

#include <ranges>
#include <set>

#include "support/fixture.hpp"
#include "support/oracle.hpp"

namespace sparsa::test {
namespace {

double u(std::uint64_t z) {
  z += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return std::ldexp(static_cast<double>((z ^ z >> 31) >> 11), -53);
}

/// Assembled edge by edge, where the generator works row by row.
Model convection_diffusion(Offset n, int dimensions, std::array<double, 3> wind) {
  const Offset layers = dimensions == 3 ? n : 1;
  Model A{{n * n * layers, n * n * layers}};
  const auto row_of = [&](std::array<Offset, 3> p) {
    const bool inside = std::ranges::min(p) >= 0 && p[0] < n && p[1] < n && p[2] < layers;
    return inside ? (p[2] * n + p[1]) * n + p[0] : -1;
  };
  for (Offset node = 0; node < (n + 1) * (n + 1) * (n + 1); ++node) {
    for (int d = 0; d < dimensions; ++d) {
      std::array<Offset, 3> p{node % (n + 1), node / (n + 1) % (n + 1), node / (n + 1) / (n + 1)};
      const Offset high = row_of(p);
      --p.at(d);
      const Offset low = row_of(p);
      const double weight = 0.5 + u(dimensions * node + d);
      if (high >= 0) A.entries[{high, high}] += weight + wind.at(d);
      if (low >= 0) A.entries[{low, low}] += weight;
      if (high < 0 || low < 0) continue;
      A.entries[{high, low}] = -weight - wind.at(d);
      A.entries[{low, high}] = -weight;
    }
  }
  return A;
}

void expect_near(const Model& A, const Model& B, double tolerance) {
  ASSERT_EQ(A.shape, B.shape);
  ASSERT_EQ(A.entries.size(), B.entries.size());
  for (const auto& [place, value] : A.entries) {
    ASSERT_LE(std::abs(value - B.entries.at(place)), tolerance * std::abs(value));
  }
}

/// Whether Gaussian elimination meets only positive pivots.
bool is_positive_definite(const Model& A) {
  const Offset n = A.shape.rows;
  std::vector<double> a(n * n);
  for (const auto& [place, value] : A.entries) a[place.first * n + place.second] = value.real();
  for (Offset k = 0; k < n; ++k) {
    if (a[k * n + k] < 1e-3) return false;
    for (Offset i = k + 1; i < n; ++i) {
      for (Offset j = k + 1; j < n; ++j) a[i * n + j] -= a[i * n + k] * a[k * n + j] / a[k * n + k];
    }
  }
  return true;
}

std::size_t distinct_values(const Model& A) {
  std::set<double> values;
  for (const auto& entry : A.entries) values.insert(entry.second.real());
  return values.size();
}

SCALAR_TEST(Generate, AxisStencilsMatchTheirDefinition) {
  ASSERT_EQ(u(0), std::ldexp(0xe220a8397b1dcdaf >> 11, -53));  // SplitMix64's first output
  for (const int n : {1, 2, 5}) {
    const auto generated = [&](const std::string& name) {
      return model_of(generate<T>(name + ":" + std::to_string(n), device));
    };
    expect_near(generated("diffusion2d"), convection_diffusion(n, 2, {}), 4 * epsilon<T>);
    expect_near(generated("diffusion3d"), convection_diffusion(n, 3, {}), 4 * epsilon<T>);
    expect_near(
        generated("convection3d"), convection_diffusion(n, 3, {1, 0.5, 0.25}), 4 * epsilon<T>);
  }
}

SCALAR_TEST(Generate, DefiniteProblemsAreExactlySymmetric) {
  for (const char* spec : {"diffusion2d:6", "diffusion3d:4", "diffusion27:4", "anisotropic3d:4",
           "jumps3d:6", "elasticity3d:3"}) {
    const Model A = model_of(generate<T>(spec, device));
    EXPECT_TRUE(A == A.under(Op::adjoint)) << spec;
    EXPECT_TRUE(is_positive_definite(A)) << spec;
  }
}

DEVICE_TEST(Generate, BoxStencilHasDistinctEdgesAndKeepsConstantsInside) {
  const Model A = model_of(generate<T>("diffusion27:5", device));
  EXPECT_EQ(A.entries.size(), 13 * 13 * 13);
  EXPECT_EQ(distinct_values(A), (A.entries.size() + 125) / 2);
  const Values sums = A.times(Values(125, 1));
  EXPECT_LT(std::abs(sums[62]), 1e-13);
  EXPECT_GT(sums[0].real(), 19 * 0.5);
}

DEVICE_TEST(Generate, ElasticityResistsStrainButNotRigidMotion) {
  const Model A = model_of(generate<T>("elasticity3d:3", device));
  EXPECT_EQ(A.entries.size(), 9 * 7 * 7 * 7);
  const auto force_on_centre = [&](const std::function<Values(double, double, double)>& motion) {
    Values x;
    for (int node = 0; node < 27; ++node) {
      const std::array<int, 3> p{node % 3, node / 3 % 3, node / 9};
      for (const Value part : motion(p[0], p[1], p[2])) x.push_back(part);
    }
    const Values force = A.times(x);
    return std::abs(force[39]) + std::abs(force[40]) + std::abs(force[41]);
  };
  const auto rigid = [](double x, double y, double z) {
    return Values{1 + 2 * z - 3 * y, 2 + 3 * x - z, 3 + y - 2 * x};
  };
  EXPECT_LT(force_on_centre(rigid), 1e-13);
  EXPECT_GT(force_on_centre([](double x, double, double) { return Values{x * x, 0, 0}; }), 1);

  // A cube's diagonal entries are E (lambda + 4 mu) / 9, and one node has eight cubes.
  double moduli = 0;
  for (int element = 0; element < 8; ++element) moduli += 0.5 + u(element);
  const Model single = model_of(generate<T>("elasticity3d:1", device));
  EXPECT_NEAR(single.entries.at({1, 1}).real(), moduli * (0.3 / 0.52 + 4 / 2.6) / 9, 1e-14);
}

COMPLEX_TEST(Generate, HelmholtzIsDiffusionMinusAComplexMass) {
  const Model A = model_of(generate<T>("helmholtz3d:4", device));
  Model expected = convection_diffusion(4, 3, {});
  for (Offset r = 0; r < 64; ++r) {
    expected.entries[{r, r}] -= (0.5 + u((3ULL << 40) + r)) * Value(0.1, 0.05);
  }
  expect_near(A, expected, 4 * epsilon<T>);
  EXPECT_TRUE(A == A.under(Op::transpose));
}

DEVICE_TEST(Generate, RmatMergesItsDrawsAndDominatesItsRows) {
  std::set<std::pair<Offset, Offset>> expected;
  for (Offset row = 0; row < 256; ++row) expected.emplace(row, row);
  for (Offset draw = 256; draw < 256 * 5; ++draw) {
    Offset i = 0;
    Offset j = 0;
    for (int bit = 0; bit < 8; ++bit) {
      const double p = u(32 * draw + bit);
      i = 2 * i + (p >= 0.76);
      j = 2 * j + ((p >= 0.57 && p < 0.76) || p >= 0.95);
    }
    expected.emplace(i, j);
  }
  const Model A = model_of(generate<T>("rmat:8:4", device));
  EXPECT_TRUE(std::ranges::equal(A.entries | std::views::keys, expected));
  EXPECT_EQ(distinct_values(A), expected.size());
  for (const Value sum : A.times(Values(256, 1))) EXPECT_GT(sum.real(), 0.49);
  EXPECT_EQ(generate<T>("rmat:8", device).nnz(), generate<T>("rmat:8:16", device).nnz());
}

SCALAR_TEST(Generate, RandomVectorRunsOverTheWholeBlock) {
  Values expected;
  for (std::uint64_t r = 0; r < 15; ++r) {
    expected.emplace_back(
        2 * u((1ULL << 40) + r) - 1, is_complex<T> ? 2 * u((2ULL << 40) + r) - 1 : 0);
  }
  EXPECT_EQ(random_vector<T>({5, 3}, device).to_host(), as<T>(expected));
}

DEVICE_TEST(Generate, BadSpecsAreRefusedByName) {
  const auto making = [&](const char* spec) {
    return [=] { static_cast<void>(generate<T>(spec, device)); };
  };
  EXPECT_THAT(making("difusion3d:4"), Refuses("'difusion3d'", "diffusion3d:n"));
  EXPECT_THAT(making("diffusion3d"), Refuses("size is missing"));
  for (const char* spec : {"diffusion3d:", "diffusion3d:0", "diffusion3d:-4", "diffusion3d:4.5",
           "diffusion3d:1291", "diffusion3d:99999999999999999999"}) {
    EXPECT_THAT(making(spec), Refuses(spec, "1 to 1290"));
  }
  EXPECT_THAT(making("diffusion3d:4:4"), Refuses("':4' is left over"));
  EXPECT_THAT(making("rmat:31"), Refuses("1 to 30"));
  EXPECT_THAT(making("rmat:30:1000000"), Refuses("rmat:30:1000000", "needs 38.7 PB"));
  EXPECT_THAT(making("helmholtz3d:4"), Refuses("complex", "f64"));
}

TEST(Generate, SpecsAreToldFromFileNames) {
  for (const char* spec : {"diffusion3d:4", "rmat", "misspelt:4"}) EXPECT_TRUE(is_spec(spec));
  for (const char* file : {"A.mtx", "A", "./rmat:4", "C:A.mtx", ""}) EXPECT_FALSE(is_spec(file));
  EXPECT_EQ(field_of_spec("helmholtz3d:4"), Field::complex);
  EXPECT_EQ(field_of_spec("rmat:4"), Field::real);
}

}  // namespace
}  // namespace sparsa::test
