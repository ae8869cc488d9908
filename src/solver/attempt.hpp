// One method with one preconditioner.
#pragma once

#include "solver/preconditioning.hpp"
#include "solver/subject.hpp"
#include "sparsa/solver.hpp"

namespace sparsa::detail {

/// CG's residual can grow by the root of the condition number while its error falls.
inline double divergence_limit(const Options& options) {
  return options.method == Method::cg && options.divtol == Options{}.divtol ? 1e10 : options.divtol;
}

template <Scalar T>
class Attempt {
 public:
  /// The options name a method and a preconditioner. The subject must outlive this.
  Attempt(Subject<T>& subject, Options options);

  /// With the side settled; and in one process, with `sub` in place of `bjacobi` or `asm`.
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] std::string description() const { return preconditioning_->description(); }
  void reuse_preconditioner(bool reuse) { options_.reuse_preconditioner = reuse; }
  void initial_guess_nonzero(bool guessed) { options_.initial_guess_nonzero = guessed; }

  /// Changes the method and keeps the preconditioner, unless that was made for the method.
  [[nodiscard]] bool switch_to(Method method);

  /// Redoes only what the values, the layout or the number of columns have outdated.
  void set_up(Index columns);

  /// Fills in the report's outcome, history and cause of failure. Without its preconditioner, it
  /// only measures the first residual.
  void run(
      const Vector<T>& b, Vector<T>& x, std::optional<double> rtol, int budget, Report& report);

  /// The solution as it stands, while `run` is under way.
  [[nodiscard]] bool is_running() const { return running_ != nullptr; }
  void form_solution(Vector<T>& x) const;

  /// Whether, after this outcome, to set up and run again with a better preconditioner of its kind.
  [[nodiscard]] bool deserves_retry(const Outcome& outcome);

  /// Once set up for as many columns.
  void precondition(const Vector<T>& x, Vector<T>& y) const;

 private:
  [[nodiscard]] KrylovMethod<T> make_method(Index columns, bool has_general) const;
  [[nodiscard]] Criteria criteria_for(std::optional<double> rtol, int budget) const;
  [[nodiscard]] std::string diagnosis() const;

  /// Returns whether it has new values.
  bool set_up_preconditioner(Index columns, bool needs_adjoint);

  Subject<T>& subject_;
  PcSide asked_side_;
  Options options_;
  std::unique_ptr<Preconditioning<T>> preconditioning_;
  std::optional<std::uint64_t> built_from_;  ///< The version of its source; none after a failure.
  std::string failure_;
  std::unique_ptr<Driver<T>> driver_;
  std::uint64_t arrangement_ = 0;  ///< Of the subject, when the driver was made.
  std::optional<std::uint64_t> studied_;
  const Request<T>* running_ = nullptr;
};

template <Scalar T>
inline constexpr double default_rtol = sizeof(Real<T>) == sizeof(float) ? 1e-5 : 1e-8;

}  // namespace sparsa::detail
