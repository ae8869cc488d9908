#include "measure/case.hpp"

#include "measure/assembly.hpp"
#include "measure/factors.hpp"
#include "measure/products.hpp"
#include "measure/solves.hpp"
#include "measure/sparse_products.hpp"
#include "problem/problem.hpp"

namespace sparsa::bench {
namespace {

/// Up to here a mesh's element triplets take 2 GB. A larger one is re-assembled like any matrix.
constexpr Index most_cells_as_triplets = 1 << 23;

/// The cheap conditions for being positive definite.
template <Scalar T>
bool suits_cg(const Matrix<T>& A) {
  return is_hermitian(A, std::max(1e-12, 4 * epsilon<T>)) &&
         std::ranges::all_of(diagonal(A).to_host(), [](T d) { return std::real(d) > 0; });
}

/// A matrix from the command line comes with no promise of what it is fit for.
template <Scalar T>
Operations suitable_operations(const Case& test, const Matrix<T>& A) {
  Operations operations = test.operations;
  if (test.set != "given") return operations;
  if (A.rows() != A.cols() && std::erase_if(operations, needs_square_matrix) > 0) {
    fmt::print(stderr, "note: no ptap, factor or solve on {}: it is not square\n", test.name);
  }
  if (std::ranges::any_of(operations, needs_definite_matrix) && !suits_cg(A)) {
    fmt::print(stderr, "note: no IC or CG on {}: it is not positive definite\n", test.name);
    std::erase_if(operations, needs_definite_matrix);
  }
  return operations;
}

template <Scalar T>
Measurement measure(Operation op, const Case& test, const Problem& problem, Subject<T>& subject) {
  const int cg_steps = test.set == "small" ? 200 : 100;
  switch (op) {
    case Operation::spmv:
      return measure_spmv(subject);
    case Operation::spmv_best:
      return measure_spmv_best(subject);
    case Operation::spmm:
      break;
    case Operation::spmv_t:
      return measure_spmv_t(subject);
    case Operation::spmv_plan:
      return measure_spmv_plan(subject);
    case Operation::spmv_refresh:
      return measure_spmv_refresh(subject);
    case Operation::spmv_refresh_only:
      return measure_spmv_refresh_only(subject);
    case Operation::assembly_refresh:
      if (const auto& mesh = problem.mesh(); mesh && mesh->cell_count() <= most_cells_as_triplets) {
        return measure_assembly_by_element(subject, *mesh);
      }
      return measure_assembly_by_column(subject);
    case Operation::spgemm:
      return measure_sparse_product(subject, SparseJob::product);
    case Operation::spgemm_refresh:
      return measure_sparse_product(subject, SparseJob::refresh);
    case Operation::ptap:
      return measure_sparse_product(subject, SparseJob::galerkin);
    case Operation::trsv:
      return measure_trsv(subject);
    case Operation::trsv_direct:
      return measure_trsv_direct(subject);
    case Operation::ilu0:
      return measure_incomplete_factor(subject, Factorization::ilu);
    case Operation::ilu0_refresh:
      return measure_ilu_refresh(subject);
    case Operation::solve_bcgs_jacobi:
      return measure_solve(subject, Method::bcgs, Preconditioner::jacobi);
    case Operation::solve_bcgs_ilu:
      return measure_solve(subject, Method::bcgs, Preconditioner::ilu);
    case Operation::solve_gmres_jacobi:
      return measure_solve(subject, Method::gmres, Preconditioner::jacobi);
    case Operation::solve_gmres_ilu:
      return measure_solve(subject, Method::gmres, Preconditioner::ilu);
    case Operation::solve_gmres_amg:
      return measure_solve(subject, Method::gmres, Preconditioner::gamg);
    case Operation::solve_cg_amg:
      return measure_solve(subject, Method::cg, Preconditioner::gamg);
    case Operation::amg_refresh:
      return measure_amg_refresh(subject);
    case Operation::solve_cg_icc_block:
      return measure_block_solve(subject);
    case Operation::ic0:
      return measure_incomplete_factor(subject, Factorization::icc);
    case Operation::cg_jacobi:
      return measure_cg_step(subject, cg_steps, Scalars::host);
    case Operation::cg_jacobi_graph:
      return measure_cg_step(subject, cg_steps, Scalars::graph);
    case Operation::solve_cg_jacobi:
      return measure_cg_jacobi_solve(subject);
    case Operation::solve_cg_icc:
      return measure_cg_icc_solve(subject, Ordering::natural);
    case Operation::solve_cg_icc_multicolor:
      return measure_cg_icc_solve(subject, Ordering::multicolor);
  }
  fail("unknown operation");
}

/// `spmm` has a row for each width and order of its block.
template <Scalar T>
std::vector<Measurement> measure_rows(
    Operation op, const Case& test, const Problem& problem, Subject<T>& subject) {
  if (op != Operation::spmm) return {measure(op, test, problem, subject)};
  std::vector<Measurement> rows;
  for (const Major order : {Major::column, Major::row}) {
    for (const Index columns : {4, 8, 32}) rows.push_back(measure_spmm(subject, {columns, order}));
  }
  return rows;
}

/// Runs `attempt`. If it throws, each of `operations` has failed.
void record_failure_of(const Work& attempt, const Operations& operations, const Case& test,
    const std::string& scalar, Results& results) {
  try {
    attempt();
  } catch (const std::exception& error) {
    for (const Operation op : operations) {
      results.add_failure({op, test.set, scalar, test.name}, error.what());
    }
  }
}

template <Scalar T>
void run_as(const Case& test, const Problem& problem, const Device& device, Results& results) {
  const std::string scalar(scalar_name<T>);
  const auto run_all = [&] {
    Subject<T> subject(problem.matrix<T>(device));
    for (const Operation op : suitable_operations(test, subject.A)) {
      const auto run_one = [&] {
        try {
          for (Measurement& row : measure_rows(op, test, problem, subject))
            results.add({op, test.set, scalar, test.name}, std::move(row));
        } catch (const ZeroPivot& error) {
          if (test.set != "given") throw;
          fmt::print(stderr, "note: no {} on {}: {}\n", name(op), test.name, error.what());
        }
      };
      record_failure_of(run_one, {op}, test, scalar, results);
    }
  };
  record_failure_of(run_all, test.operations, test, scalar, results);
}

}  // namespace

void run_case(const Case& test, const std::set<std::string>& scalars, const Device& device,
    Results& results) {
  const auto run_all = [&] {
    const Problem problem(test.source);
    const bool real = problem.field() == Field::real;
    const std::set<std::string> wanted =
        scalars.empty() ? std::set<std::string>{real ? "f64" : "c128"} : scalars;
    const auto run_if_wanted = [&]<Scalar T>(T) {
      if (wanted.contains(std::string(scalar_name<T>)) && (real || is_complex<T>)) {
        run_as<T>(test, problem, device, results);
      }
    };
    run_if_wanted(float{});
    run_if_wanted(double{});
    run_if_wanted(std::complex<float>{});
    run_if_wanted(std::complex<double>{});
  };
  record_failure_of(run_all, test.operations, test, "-", results);
}

}  // namespace sparsa::bench
