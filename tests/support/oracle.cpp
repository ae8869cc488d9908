#include "support/oracle.hpp"

#include <algorithm>
#include <numeric>

#include "matrix/state.hpp"

namespace sparsa::test {

Model Model::dense(const std::vector<Values>& rows) {
  Model model{{std::ssize(rows), rows.empty() ? 0 : std::ssize(rows[0])}};
  for (Offset i = 0; i < model.shape.rows; ++i) {
    for (Offset j = 0; j < model.shape.cols; ++j) {
      if (rows[i][j] != 0.0) model.entries[{i, j}] = rows[i][j];
    }
  }
  return model;
}

Model Model::laplacian(Offset n) {
  Model model{{n, n}};
  for (Offset i = 0; i < n; ++i) {
    model.entries[{i, i}] = 2;
    if (i > 0) model.entries[{i, i - 1}] = model.entries[{i - 1, i}] = -1;
  }
  return model;
}

Model Model::under(Op op) const {
  if (op == Op::plain) return *this;
  Model result{{shape.cols, shape.rows}};
  for (const auto& [at, value] : entries) {
    result.entries[{at.second, at.first}] = op == Op::adjoint ? std::conj(value) : value;
  }
  return result;
}

Values Model::times(const Values& x) const {
  const Offset columns = shape.cols == 0 ? 1 : std::ssize(x) / shape.cols;
  Values y(shape.rows * columns);
  for (Offset k = 0; k < columns; ++k) {
    for (const auto& [at, value] : entries) {
      y[k * shape.rows + at.first] += value * x[k * shape.cols + at.second];
    }
  }
  return y;
}

std::ostream& operator<<(std::ostream& out, const Model& model) {
  out << model.shape.rows << " x " << model.shape.cols << ":";
  int left = 40;
  for (const auto& [at, value] : model.entries) {
    if (left-- == 0) return out << " ...";
    out << " [" << at.first << "," << at.second << "]=" << value;
  }
  return out;
}

Offset uniform(Random& random, Offset low, Offset high) {
  return std::uniform_int_distribution<Offset>(low, high)(random);
}

template <Scalar T>
Values random_values(Random& random, Offset count) {
  const auto part = [&] { return static_cast<double>(uniform(random, -4, 4)); };
  Values values(count);
  for (Value& value : values) value = {part(), is_complex<T> ? part() : 0};
  return values;
}

template <Scalar T>
Model random_model(Random& random) {
  Model model{{uniform(random, 0, 60), uniform(random, 0, 60)}};
  const Offset count = (model.shape.rows * model.shape.cols) >> uniform(random, 0, 8);
  for (const Value value : random_values<T>(random, count)) {
    model.entries[{uniform(random, 0, model.shape.rows - 1),
        uniform(random, 0, model.shape.cols - 1)}] = value;
  }
  return model;
}

template <Scalar T>
std::vector<T> as(const Values& values) {
  std::vector<T> result;
  for (const Value value : values) {
    if constexpr (is_complex<T>) {
      result.emplace_back(value);
    } else {
      result.push_back(static_cast<T>(value.real()));
    }
  }
  return result;
}

template <Scalar T>
Vector<T> vector_of(const Values& values, const Device& device, Offset columns) {
  return {Shape{std::ssize(values) / columns, columns}, as<T>(values), device};
}

template <Scalar T>
Values values_of(const Vector<T>& x) {
  const std::vector<T> values = x.to_host();
  return {values.begin(), values.end()};
}

template <Scalar T>
Matrix<T> matrix_of(const Model& model, const Device& device) {
  using detail::Buffer;
  std::vector<Offset> offsets(model.shape.rows + 1);
  std::vector<Index> columns;
  Values values;
  for (const auto& [at, value] : model.entries) {
    ++offsets[at.first + 1];
    columns.push_back(static_cast<Index>(at.second));
    values.push_back(value);
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return detail::make_matrix(std::make_shared<detail::Pattern>(model.shape,
                                 Buffer<Offset>(device, offsets), Buffer<Index>(device, columns)),
      Buffer<T>(device, as<T>(values)));
}

template <Scalar T>
void overwrite(Matrix<T>& A, const Model& model) {
  Values values;
  for (const auto& entry : model.entries) values.push_back(entry.second);
  std::ranges::copy(as<T>(values), A.write_values(Side::host).begin());
}

template <Scalar T>
Model model_of(const Matrix<T>& A) {
  const auto offsets = A.offsets(Side::host);
  const auto columns = A.columns(Side::host);
  const auto values = A.read_values(Side::host);
  Model model{A.shape()};
  EXPECT_EQ(offsets[0], 0);
  EXPECT_EQ(offsets[A.rows()], A.nnz());
  for (Offset row = 0; row < A.rows(); ++row) {
    for (Offset entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      EXPECT_TRUE(entry == offsets[row] || columns[entry - 1] < columns[entry]) << "row " << row;
      model.entries[{row, columns[entry]}] = values[entry];
    }
  }
  return model;
}

double relative_error(const Values& a, const Values& b) {
  EXPECT_EQ(a.size(), b.size());
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    difference = std::hypot(difference, std::abs(a[i] - b[i]));
    size = std::hypot(size, std::abs(b[i]));
  }
  return difference == 0 ? 0 : difference / size;
}

namespace {

constexpr int usual_seeds = 30;

int seed_count() {
  const char* given = std::getenv("SPARSA_TEST_SEEDS");
  return given != nullptr ? std::stoi(given) : usual_seeds;
}

}  // namespace

int shortened(int count) {
  return std::max(count * std::min(seed_count(), usual_seeds) / usual_seeds, 1);
}

void for_seeds(const std::function<void(Random&)>& property) {
  const int seeds = seed_count();
  const int first = GTEST_FLAG_GET(random_seed) * seeds;
  for (int seed = first; seed < first + seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    property(random);
  }
}

SPARSA_INSTANTIATE(random_values);
SPARSA_INSTANTIATE(random_model);
SPARSA_INSTANTIATE(as);
SPARSA_INSTANTIATE(vector_of);
SPARSA_INSTANTIATE(values_of);
SPARSA_INSTANTIATE(matrix_of);
SPARSA_INSTANTIATE(overwrite);
SPARSA_INSTANTIATE(model_of);

}  // namespace sparsa::test
