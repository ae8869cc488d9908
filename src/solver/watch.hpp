// Monitors, the history and the caller's callbacks.
#pragma once

#include <chrono>

#include "krylov/driver.hpp"
#include "solver/printing.hpp"

namespace sparsa::detail {

/// Column j of x as it stands, given `driver.corrections()`.
template <Scalar T>
void form_column(const Driver<T>& driver, const Request<T>& request, const Number<T>* corrections,
    Offset j, Vector<T>& x) {
  const auto column = [&](const Number<T>* block) {
    return as_vector<T>(block + j * x.rows(), x.shape(), x.device());
  };
  const auto unit = static_cast<Real<T>>(driver.columns()[j].verdict.round.unit());
  waxpby(1, column(request.x), unit, column(corrections), x);
}

/// Follows one run of a driver.
template <Scalar T>
class Watch final : public Observer<T> {
 public:
  /// Nothing in the options is left automatic.
  Watch(const Options& options, std::vector<double>& history)
      : options_(options), history_(history) {}

  [[nodiscard]] bool watches_each_step() const override {
    return options_.monitor || options_.monitor_true_residual || options_.history ||
           options_.on_step;
  }

  [[nodiscard]] Next observe(const Driver<T>& driver, const Request<T>& request) override;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] NormType monitored_type() const;

  const Options& options_;
  std::vector<double>& history_;
  int shown_ = -1;
  bool stops_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_progress_ = start_;
};

}  // namespace sparsa::detail
