#include "product/computed.hpp"

#include <array>
#include <set>

#include "backend/log.hpp"
#include "matrix/transpose.hpp"
#include "product/same_pattern.hpp"

namespace sparsa {
namespace detail {
namespace {

template <Scalar T>
const Pattern& stored_pattern(const Operand<T>& operand) {
  return *visit(operand, [](const auto& A) { return A.pattern.get(); });
}

}  // namespace

template <Scalar T>
ComputedState<T>::ComputedState(std::vector<Place<T>> places, const char* operation)
    : places_(std::move(places)), device_(stored_pattern(operand(0)).device()) {
  require_not_capturing(device_, fmt::format("planning a {}", operation));
  for (const Place<T>& place : places_) {
    require_same_device(stored_pattern(place.operand).device(), device_, operation);
  }
}

template <Scalar T>
Shape ComputedState<T>::shape(int place) const {
  return under(operand(place).op, stored_pattern(operand(place)).shape());
}

template <Scalar T>
std::shared_ptr<const Pattern> ComputedState<T>::pattern(int place) const {
  return visit(operand(place), [&](auto& A) { return oriented(A, operand(place).op).pattern; });
}

template <Scalar T>
Budget ComputedState<T>::budget(const ProductOptions& options) const {
  std::set<std::pair<const void*, Op>> seen;
  Offset operands = 0;
  Offset transposes = 0;
  for (const auto& [position, given] : places_) {
    visit(given, [&, op = given.op]<Scalar U>(const MatrixState<U>& A) {
      const Offset nnz = A.pattern->nnz();
      const Offset entries = nnz * Offset{sizeof(U) + sizeof(Index)};
      const auto [rows, cols] = A.pattern->shape();
      if (seen.emplace(&A, Op::plain).second) operands += offset_bytes(rows) + entries;
      if (seen.emplace(&A, op).second) transposes += offset_bytes(cols + nnz) + entries;
    });
  }
  Budget budget(sizeof(T), options.budget);
  budget.allow(std::max(operands - transposes, operands / 2));
  return budget;
}

template <Scalar T>
void ComputedState<T>::make_result(
    const std::shared_ptr<const Pattern>& pattern, const Budget& budget) {
  result_ = unset_matrix<T>(pattern);
  workspace_bytes_ = budget.spent();
}

template <Scalar T>
std::uint64_t ComputedState<T>::version() const {
  std::uint64_t sum = 0;
  for (const Place<T>& place : places_) {
    sum += visit(place.operand, [](const auto& A) { return A.values.version(); });
  }
  return sum;
}

template <Scalar T>
Matrix<T>& ComputedState<T>::update(When when) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t now = version();
  // A replay could not tell the result's own plans, factors and solvers that its values changed.
  if (device_.context().capturing()) {
    if (computed_version_ != now) {
      fail(
          "this product or sum is not prepared for a CUDA graph capture. After setting the values "
          "and before the capture, call its refresh()");
    }
    if (!follower_) follow_writes();
  } else if (when == When::always || computed_version_ != now) {
    computed_version_.reset();
    const Logged logged("MatProductNumeric", device_);
    compute(result_);
    computed_version_ = now;
  }
  return result_;
}

template <Scalar T>
void ComputedState<T>::follow_writes() {
  follower_ = std::make_shared<std::function<void()>>([this] {
    try {
      update(When::stale);
    } catch (const Error& error) {
      // Another operand is still open for writing on the host. The end of that write comes here
      // too.
      if (error.kind() != Error::Kind::input) throw;
    }
  });
  for (const Place<T>& place : places_) {
    visit(place.operand, [&](auto& A) { A.add_follower(follower_); });
  }
}

template <Scalar T>
void ComputedState<T>::replace(std::span<const Operand<T>> operands) {
  require_not_capturing(device_, "replacing an operand");
  const int count = std::ranges::max(places_, {}, &Place<T>::position).position + 1;
  if (std::ssize(operands) != count) {
    fail("refresh: this product has {} operands, but {} were given", count, operands.size());
  }
  constexpr std::array names{"the first operand", "the second operand", "the third operand"};
  for (const auto& [position, old] : places_) {
    if (operands[position].matrix == result_.state()) {
      fail("refresh: {} must not be the result itself", names.at(position));
    }
    require_same_pattern(
        stored_pattern(operands[position]), stored_pattern(old), names.at(position));
  }
  for (auto& [position, old] : places_) {
    old.matrix = operands[position].matrix;
    old.real_matrix = operands[position].real_matrix;
  }
  computed_version_.reset();
  if (follower_) follow_writes();
}

SPARSA_INSTANTIATE_CLASS(ComputedState);

}  // namespace detail

template <Scalar T>
const Matrix<T>& Computed<T>::matrix() const& {
  return state_->update(detail::ComputedState<T>::When::stale);
}

template <Scalar T>
Matrix<T> Computed<T>::matrix() && {
  Matrix<T> result = std::move(state_->update(detail::ComputedState<T>::When::stale));
  state_.reset();
  return result;
}

template <Scalar T>
void Computed<T>::refresh() {
  state_->update(detail::ComputedState<T>::When::always);
}

template <Scalar T>
std::size_t Computed<T>::workspace_bytes() const {
  return state_->workspace_bytes();
}

SPARSA_INSTANTIATE_CLASS(Computed);

}  // namespace sparsa
