// The inner loops that each back end has, and the choice between them. None allocates or waits.
#pragma once

#include "backend/cuda/side_by_side.hpp"
#include "backend/number.hpp"
#include "product/bins.hpp"
#include "product/cpu/tables.hpp"
#include "product/slot_map.hpp"

namespace sparsa::detail {

// `find_columns` lists each row's columns in ascending order and fills in its map or, with null for
// `columns`, counts them into `rows.lengths`: on a GPU by `set_counted`. `add_terms` writes each
// row's values.

namespace cpu {
void find_columns(const Tables& tables, const ProductRows& rows, const Bin& bin, Index* columns,
    const SlotView& map);

template <Scalar T>
void add_terms(const Tables& tables, const ProductRows& rows, const Bin& bin, const SlotView& map,
    const ProductValues<Number<T>>& values);
}  // namespace cpu

namespace cuda {
void find_columns(const Device& device, const ProductRows& rows, const Bin& bin, Index* columns,
    const SlotView& map);

template <Scalar T>
void add_terms(const Device& device, const ProductRows& rows, const Bin& bin, const SlotView& map,
    const ProductValues<Number<T>>& values);
}  // namespace cuda

/// Runs the kernels on a device, one call at a time.
class RowKernels {
 public:
  /// For results of up to `cols` columns. The CPU's tables take about `spare` bytes at most.
  RowKernels(const Device& device, Index cols, Offset value_size, Offset spare)
      : tables_(device, cols, value_size, spare) {}

  [[nodiscard]] const Allocation& memory() const { return tables_.memory(); }
  [[nodiscard]] const Device& device() const { return memory().device(); }

  [[nodiscard]] cpu::Tables& tables() { return tables_; }

  void find_columns(
      const ProductRows& rows, const Bins& bins, Index* columns, const SlotView& map = {}) const {
#ifdef SPARSA_WITH_CUDA
    if (device().is_cuda()) {
      return at_once(
          bins, [&](const Bin& bin) { cuda::find_columns(device(), rows, bin, columns, map); });
    }
#endif
    for (const Bin& bin : bins) cpu::find_columns(tables_, rows, bin, columns, map);
  }

  template <Scalar T>
  void add_terms(const ProductRows& rows, const Bins& bins, const SlotView& map, const T* a,
      const T* b, T* c) const {
    using N = Number<T>;
    const ProductValues<N> values{
        reinterpret_cast<const N*>(a), reinterpret_cast<const N*>(b), reinterpret_cast<N*>(c)};
#ifdef SPARSA_WITH_CUDA
    if (device().is_cuda()) {
      return at_once(
          bins, [&](const Bin& bin) { cuda::add_terms<T>(device(), rows, bin, map, values); });
    }
#endif
    for (const Bin& bin : bins) cpu::add_terms<T>(tables_, rows, bin, map, values);
  }

 private:
  /// The longest rows start first, as they end last.
  template <class Launch>
  void at_once(const Bins& bins, const Launch& launch) const {
    cuda::side_by_side(device(), static_cast<int>(bins.end() - bins.begin()),
        [&](int i) { launch(bins.end()[-1 - i]); });
  }

  cpu::Tables tables_;
};

}  // namespace sparsa::detail
