// What a Matrix holds.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "matrix/pattern.hpp"
#include "sparsa/matrix.hpp"

namespace sparsa::detail {

class InputOrder;

/// Something that a later layer plans from a matrix and keeps with it.
template <Scalar T>
class Derived {
 public:
  Derived() = default;
  Derived(const Derived&) = delete;
  Derived& operator=(const Derived&) = delete;
  virtual ~Derived() = default;

  /// Takes new values, in place: it neither allocates nor waits.
  virtual void refresh(const T* values) = 0;
};

struct DerivedKey {
  enum class Purpose : std::uint8_t { transpose, multiply, substitute } purpose;
  int variant;

  auto operator<=>(const DerivedKey&) const = default;
};

template <Scalar T>
class MatrixState {
 public:
  using Make = std::function<std::shared_ptr<Derived<T>>()>;

  /// The rest of the arguments make the values' Storage.
  template <class... Source>
  explicit MatrixState(std::shared_ptr<const Pattern> shared_pattern, Source&&... source)
      : pattern(std::move(shared_pattern)), values(std::forward<Source>(source)...) {
    values.follow([this] { refresh_captured(); });
  }

  /// The Kind that `key` stands for: made on first use, and refreshed if the values have changed
  /// since.
  template <class Kind, class MakeKind>
  std::shared_ptr<const Kind> derive(DerivedKey key, const MakeKind& make) {
    return std::static_pointer_cast<const Kind>(find_or_make(key, std::cref(make)));
  }

  /// Calls `follower` after each write of the values, for as long as it lives.
  void add_follower(std::weak_ptr<const std::function<void()>> follower);

  [[nodiscard]] Layout layout() const { return layout_; }
  void set_layout(Layout layout);

  const std::shared_ptr<const Pattern> pattern;
  Storage values;

  /// Where the caller's values go. Null if they are in CSR order.
  std::shared_ptr<const InputOrder> input_order;

 private:
  struct Slot {
    std::shared_ptr<Derived<T>> plan;
    std::optional<std::uint64_t> version;  ///< Of the values that it has.
    bool captured = false;  ///< A graph's replay cannot refresh it, so every write does.
  };

  std::shared_ptr<const Derived<T>> find_or_make(DerivedKey key, const Make& make);
  void refresh(Slot& slot);
  void refresh_captured();

  Layout layout_ = Layout::automatic;
  std::map<DerivedKey, Slot> slots_;
  std::vector<std::weak_ptr<const std::function<void()>>> followers_;
  std::mutex mutex_;
};

template <Scalar T>
[[nodiscard]] Matrix<T> make_matrix(std::shared_ptr<const Pattern> pattern, Buffer<T> values) {
  return Matrix<T>(std::make_shared<MatrixState<T>>(std::move(pattern), std::move(values)));
}

/// Its values are yet to be written.
template <Scalar T>
[[nodiscard]] Matrix<T> unset_matrix(const std::shared_ptr<const Pattern>& pattern) {
  return make_matrix(pattern, Buffer<T>(pattern->device(), pattern->nnz()));
}

template <Scalar T>
[[nodiscard]] PatternView pattern_of(const Matrix<T>& A) {
  return A.state()->pattern->view();
}

}  // namespace sparsa::detail
