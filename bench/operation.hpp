// What can be measured.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string_view>

namespace sparsa::bench {

enum class Operation : std::uint8_t {
  spmv,
  spmv_best,
  spmm,
  spmv_t,
  spmv_plan,
  spmv_refresh,
  spmv_refresh_only,
  assembly_refresh,
  spgemm,
  spgemm_refresh,
  ptap,
  trsv,
  trsv_direct,
  ilu0,
  ilu0_refresh,
  solve_bcgs_jacobi,
  solve_bcgs_ilu,
  solve_gmres_jacobi,
  solve_gmres_ilu,
  solve_gmres_amg,
  amg_refresh,
  ic0,
  cg_jacobi,
  cg_jacobi_graph,
  solve_cg_jacobi,
  solve_cg_icc,
  solve_cg_icc_multicolor,
  solve_cg_icc_block,
  solve_cg_amg,
};

using Operations = std::set<Operation>;

inline constexpr std::array operation_names{"spmv", "spmv_best", "spmm", "spmv_t", "spmv_plan",
    "spmv_refresh", "spmv_refresh_only", "assembly_refresh", "spgemm", "spgemm_refresh", "ptap",
    "trsv", "trsv_direct", "ilu0", "ilu0_refresh", "solve_bcgs_jacobi", "solve_bcgs_ilu",
    "solve_gmres_jacobi", "solve_gmres_ilu", "solve_gmres_amg", "amg_refresh", "ic0", "cg_jacobi",
    "cg_jacobi_graph", "solve_cg_jacobi", "solve_cg_icc", "solve_cg_icc_multicolor",
    "solve_cg_icc_block", "solve_cg_amg"};

inline std::string_view name(Operation op) {
  return operation_names.at(static_cast<std::size_t>(op));
}

inline Operations all_operations() {
  Operations all;
  for (std::size_t i = 0; i < operation_names.size(); ++i) all.insert(static_cast<Operation>(i));
  return all;
}

/// Whether the peer's time is that of one CSR product, the unit in which the cost is told.
inline bool is_overhead(Operation op) {
  return op >= Operation::spmv_plan && op <= Operation::spmv_refresh_only;
}

inline bool is_sparse_product(Operation op) {
  return op >= Operation::spgemm && op <= Operation::ptap;
}

inline bool needs_square_matrix(Operation op) { return op >= Operation::ptap; }
inline bool needs_definite_matrix(Operation op) { return op >= Operation::ic0; }

}  // namespace sparsa::bench
