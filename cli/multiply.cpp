// sparsa multiply A B -o C
#include "command.hpp"

namespace sparsa::cli {
namespace {

/// Another layout costs ten or more multiplies to plan, and saves about half of each.
constexpr Offset least_planned_columns = 20;

Shape product_shape(const Form& form, const Source& A, const Source& B) {
  const Shape left = under(form.of_a, A.outline().shape);
  const Shape right = under(form.of_b, B.outline().shape);
  if (form.outer && left.rows != left.cols)
    refuse("{}: A is {}, but {} needs a square one", A.name(), dimensions(left), form.formula);
  if (right.rows != left.cols) {
    refuse("{}: B is {}, but must have {} {} for {}, as A from {} is {}", B.name(),
        dimensions(B.outline().shape), left.cols, form.of_b == Op::plain ? "rows" : "columns",
        form.formula, A.name(), dimensions(A.outline().shape));
  }
  return {form.outer ? right.cols : left.rows, right.cols};
}

template <Scalar T>
Vector<T> dense_product(const Form& form, const Matrix<T>& A, Vector<T> B, Shape shape) {
  if (form.of_b == Op::adjoint) conjugate(B);
  const DenseInput<T> right = form.of_b == Op::plain ? DenseInput<T>(B) : transpose(B);
  Vector<T> C(shape, A.device());
  if (form.outer) {
    Projection(A, shape.cols, *form.outer).compute(right, C);
  } else {
    multiply<T>({A, form.of_a}, right, C);
  }
  return C;
}

template <Scalar T>
Matrix<T> sparse_product(const Form& form, const Matrix<T>& A, const Matrix<T>& B) {
  if (!form.outer) return product(MatrixView(A, form.of_a), {B, form.of_b}).matrix();
  const Op left = form.of_b == Op::plain ? *form.outer : Op::plain;
  return product(MatrixView(B, left), A, {B, form.of_b}).matrix();
}

}  // namespace

Result run_multiply(const Request& request) {
  const Form& form = request.form;
  Source left = open_matrix(request);
  Source right = open_source(request.operand.value_or(""), request);
  const Shape shape = product_shape(form, left, right);
  const bool is_sparse = right.outline().sparse && right.outline().shape.cols != 1;
  const Device device = device_for(request, left.outline().shape);
  return with_scalar(request, {left.outline(), right.outline()}, [&]<Scalar T>(T) {
    Matrix<T> A = load_with_layout<T>(std::move(left), request, device);
    if (!request.options.layout && shape.cols < least_planned_columns) A.set_layout(Layout::csr);
    Result result = report_on(A, request);
    result.json["product_rows"] = shape.rows;
    result.json["product_cols"] = shape.cols;
    std::string summary = fmt::format("{}, {}", form.formula, dimensions(shape));
    if (is_sparse) {
      const Matrix<T> C = sparse_product(form, A, load_matrix<T>(std::move(right), device));
      write_matrix(request.output.value(), C, request.writing);
      result.json["product_nnz"] = C.nnz();
      summary += fmt::format(", {} entries", C.nnz());
    } else {
      write_vector(request.output.value(),
          dense_product(form, A, load_vector<T>(std::move(right), device), shape), request.writing);
    }
    result.add_line("product", summary);
    result.add_output(request.output.value());
    return result;
  });
}

}  // namespace sparsa::cli
