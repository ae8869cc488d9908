// LU and Cholesky: factored on the host, and brought to the device for their solves.
#include "backend/transfer.hpp"
#include "factor/factorizer.hpp"
#include "factor/host/host.hpp"
#include "matrix/diagonal.hpp"

namespace sparsa::detail {
namespace {

template <Scalar T>
class Complete final : public Factorizer<T> {
 public:
  Complete(
      const SharedPattern& pattern, std::unique_ptr<HostFactorizer<T>> host, SolveLayout layout)
      : Factorizer<T>({pattern, Buffer<Index>(pattern->device())}),
        host_(std::move(host)),
        layout_(layout) {}

  typename Factorizer<T>::Attempt attempt(
      const Number<T>* loaded, PivotRule rule, double /*rescue*/) override {
    const Device& device = this->work.values.device();
    const std::span given(reinterpret_cast<const T*>(loaded), this->work.pattern->nnz());
    std::vector<T> copy(device.is_cuda() ? given.size() : 0);
    if (device.is_cuda()) device.context().copy(copy.data(), loaded, given.size_bytes());
    auto result = host_->factor(device.is_cuda() ? copy : given);
    if (const auto* failed = std::get_if<FailedPivot>(&result)) return {BadPivot{failed->row, 0}};

    auto& found = std::get<HostFactors<T>>(result);
    auto& [offsets, columns, values] = found.matrix;
    const Matrix<T> factors =
        make_matrix(std::make_shared<Pattern>(this->work.pattern->shape(),
                        moved_to(device, std::move(offsets)), moved_to(device, std::move(columns))),
            moved_to(device, std::move(values)));
    Buffer<Index> rows(device, found.rows);
    if (auto bad = bad_pivot(factors, rows.data(), loaded, rule)) return {bad};
    this->chain = std::make_shared<Chain<T>>(
        links_of(factors, layout_), std::move(rows), Buffer<Index>(device, found.columns));
    return {};
  }

  [[nodiscard]] bool can_rescue() const override { return false; }

 private:
  std::optional<BadPivot> bad_pivot(
      const Matrix<T>& factors, const Index* rows, const Number<T>* loaded, PivotRule rule) const {
    if (rule.tolerance > 0) return find_bad_pivot(factors, rows, this->work, loaded, rule);
    // The rule ignores A's diagonal, which may have gaps, so the factors stand in for A.
    const Workload<T> whole(factors.state()->pattern, Buffer<Index>(factors.device()));
    const auto values = factors.read_values(Side::device);
    return find_bad_pivot(factors, rows, whole, numbers(values), rule);
  }

  std::unique_ptr<HostFactorizer<T>> host_;
  SolveLayout layout_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Factorizer<T>> make_complete(
    const Matrix<T>& A, Factorization kind, const FactorOptions& options) {
  const bool is_lu = kind == Factorization::lu;
  const bool may_shift = options.shift != Shift::none && options.shift != Shift::automatic;
  SharedPattern pattern = A.state()->pattern;
  if (!is_lu) pattern = symmetrized(pattern);
  if (is_lu && may_shift) pattern = pattern_with_diagonal(pattern);
  std::vector<Index> order;
  if (options.ordering != Ordering::automatic)
    order = spelt_out(order_rows(pattern, options.ordering), A.rows());
  const auto offsets = pattern->offsets(Side::host);
  const auto columns = pattern->columns(Side::host);
  const auto make = is_lu ? make_lu<T> : make_cholesky<T>;
  auto host = make({offsets, columns}, std::move(order));
  host->entry_limit = options.entry_limit;
  return std::make_unique<Complete<T>>(pattern, std::move(host), options.layout);
}

SPARSA_INSTANTIATE(make_complete);

}  // namespace sparsa::detail
