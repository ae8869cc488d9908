// Checks a solve's arguments, makes attempts until one works, and reports.
#include "sparsa/solver.hpp"

#include <chrono>

#include "backend/collectives.hpp"
#include "backend/log.hpp"
#include "matrix/checks.hpp"
#include "solver/agreement.hpp"
#include "solver/ladder.hpp"
#include "solver/printing.hpp"
#include "solver/validate.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// Adds the time that `work` takes to `seconds`.
template <class Work>
void timed(const char* name, const Device& device, double& seconds, const Work& work) {
  const Logged logged(name, device);
  const auto start = std::chrono::steady_clock::now();
  work();
  device.synchronize();
  seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

template <Scalar T>
class Solver<T>::State {
 public:
  template <class Map>
  State(Map A, Options options) : subject_(std::move(A)), options_(std::move(options)) {
    agree_on(ranks(), options_);
    validate(options_);
    const auto [rows, cols] = subject_.shape();
    if (rows != cols && options_.method != Method::automatic && options_.method != Method::lsqr) {
      fail("the matrix is {} x {}, and {} solves only square systems: use -ksp_type lsqr", rows,
          cols, name(options_.method));
    }
    if (options_.log_view && ranks().rank() == 0) log::view_at_exit();
    subject_.set_layouts(options_);
    if (!options_.constant_null_space || cols == 0) return;
    Vector<T> ones(subject_.own_shape().cols, subject_.device());
    fill(ones, 1);
    subject_.set_null_space(ones, nullptr);
  }

  [[nodiscard]] const Communicator& ranks() const { return subject_.ranks(); }

  template <class Change>
  void change_subject(const Change& change) {
    attempt_.reset();
    ladder_.reset();
    in_step(ranks(), [&] { change(subject_); });
  }

  void reuse_preconditioner(bool reuse) {
    options_.reuse_preconditioner = reuse;
    chosen_at_.reset();
    if (attempt_) attempt_->reuse_preconditioner(reuse);
  }

  void initial_guess_nonzero(bool starts_from_x) {
    options_.initial_guess_nonzero = starts_from_x;
    if (!starts_from_x) guess_.reset();
    if (attempt_) attempt_->initial_guess_nonzero(starts_from_x);
  }

  Report solve(const Vector<T>& b, Vector<T>& x, std::optional<double> rtol) {
    const Device& device = subject_.device();
    const auto [rows, cols] = subject_.own_shape();
    ranks().together([&] {
      require_not_capturing(device, "a solve");
      require_fit(b, {rows, b.cols()}, device, "solve", "the right-hand side");
      require_fit(x, {cols, b.cols()}, device, "solve", "x");
      require_apart(b, x, "solve", "b and x");
      if (rtol) validate_rtol(*rtol);
    });
    require_same_solve(ranks(), options_, b.cols(), rtol);
    if (!rtol) rtol = options_.rtol;

    Report report = climb(b, x, rtol);
    const bool prints = ranks().rank() == 0;
    if (options_.converged_reason && prints) print_reason(options_, report);
    if (options_.view && prints) {
      print_view(attempt_->options(), rtol.value_or(default_rtol<T>), attempt_->description(),
          subject_.description());
    }
    if (options_.error_if_not_converged && !report.converged()) {
      throw Error(Error::Kind::not_converged,
          fmt::format("the solve ended with {} after {} iterations. {}", name(report.reason),
              report.iterations, report.failure.empty() ? explain(report.reason) : report.failure));
    }
    return report;
  }

  void current_solution(Vector<T>& out) const {
    if (!attempt_ || !attempt_->is_running())
      fail("current_solution can be called only from on_step or on_progress");
    attempt_->form_solution(out);
  }

  void precondition(const Vector<T>& x, Vector<T>& y) {
    const Device& device = subject_.device();
    require_not_capturing(device, "applying a solver's preconditioner");
    require_fit(x, {subject_.own_shape().cols, x.cols()}, device, "precondition", "x");
    require_fit(y, x.shape(), device, "precondition", "y");
    require_apart(x, y, "precondition", "x and y");
    find_ladder();
    set_up_what_fits(x.cols());
    attempt_->precondition(x, y);
  }

 private:
  /// Stays on the rung that worked last, unless new values call for another start.
  void find_ladder() {
    subject_.update();
    if (ladder_ && chosen_at_ == subject_.version()) return;
    const Ladder<T> fresh(subject_, options_);
    if (!ladder_ || fresh.first() != ladder_->first()) ladder_ = std::make_unique<Ladder<T>>(fresh);
    chosen_at_ = subject_.version();
  }

  void set_up(const Rung& rung, Index columns) {
    const bool keeps_preconditioner = attempt_ && rung.shift == rung_.shift &&
                                      rung.choice.preconditioner == rung_.choice.preconditioner;
    if (!keeps_preconditioner || !attempt_->switch_to(rung.choice.method)) {
      Options settled = options_;
      settled.method = rung.choice.method;
      settled.preconditioner = rung.choice.preconditioner;
      if (settled.factor.shift == Shift::automatic) settled.factor.shift = rung.shift;
      settled.factor.entry_limit = std::min(settled.factor.entry_limit, rung.entry_limit);
      attempt_.reset();
      attempt_ = std::make_unique<Attempt<T>>(subject_, std::move(settled));
    }
    rung_ = rung;
    attempt_->set_up(columns);
  }

  /// Every attempt starts from the caller's guess, so that a later solve on its rung has its bits.
  void keep_guess(const Vector<T>& x) {
    if (!options_.initial_guess_nonzero || rung_.why.empty()) return;
    if (!guess_ || guess_->shape() != x.shape()) guess_.emplace(x.shape(), x.device());
    copy(x, *guess_);
  }

  Report climb(const Vector<T>& b, Vector<T>& x, std::optional<double> rtol) {
    const Device& device = subject_.device();
    Report report;
    timed("KSPSetUp", device, report.setup_seconds, [&] {
      find_ladder();
      set_up_what_fits(b.cols());
      keep_guess(x);
    });
    for (bool climbs = true; climbs;) {
      timed("KSPSolve", device, report.solve_seconds,
          [&] { attempt_->run(b, x, rtol, rung_.budget, report); });
      const bool retries = attempt_->deserves_retry(report);
      if (report.converged()) break;
      const Trial failed{report, rung_.choice, rung_.why};
      timed("KSPSetUp", device, report.setup_seconds, [&] {
        climbs = retries || ladder_->climb(failed, b.cols(), rtol.has_value());
        if (!climbs) return;
        report.abandoned.push_back(failed);
        set_up_what_fits(b.cols());
        if (guess_) copy(*guess_, x);
      });
    }
    const bool was_cut_short =
        report.reason == Reason::diverged_user || report.reason == Reason::diverged_nanorinf;
    if (!report.converged() && !was_cut_short && ladder_->has_found_singular())
      report.reason = Reason::diverged_singular;
    report.method = rung_.choice.method;
    report.preconditioner = rung_.choice.preconditioner;
    report.why = rung_.why;
    return report;
  }

  void set_up_what_fits(Index columns) {
    try {
      set_up(ladder_->rung(columns), columns);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::memory || !ladder_->retreat()) throw;
      ranks().fail_with_all(error.what());  // A rank cannot take another rung alone.
      set_up(ladder_->rung(columns), columns);
    }
  }

  Subject<T> subject_;
  Options options_;
  std::unique_ptr<Ladder<T>> ladder_;
  std::optional<std::uint64_t> chosen_at_;
  Rung rung_{};
  std::unique_ptr<Attempt<T>> attempt_;
  std::optional<Vector<T>> guess_;
};

template <Scalar T>
Choice default_choice(const Matrix<T>& A) {
  Subject<T> subject(A);
  subject.update();
  return Ladder<T>(subject, {}).first();
}

template <Scalar T>
Solver<T>::Solver(MatrixView<T> A, const Options& options)
    : state_(std::make_unique<State>(A, options)) {}

template <Scalar T>
Solver<T>::Solver(DistributedView<T> A, const Options& options)
    : state_(in_step(A.matrix.ranks(), [&] { return std::make_unique<State>(A, options); })) {}

template <Scalar T>
Solver<T>::Solver(LinearOperator<T> A, const Options& options)
    : state_(in_step(
          Communicator(A.ranks), [&] { return std::make_unique<State>(std::move(A), options); })) {}

template <Scalar T>
Solver<T>::Solver(Solver&&) noexcept = default;
template <Scalar T>
Solver<T>& Solver<T>::operator=(Solver&&) noexcept = default;
template <Scalar T>
Solver<T>::~Solver() = default;

template <Scalar T>
void Solver<T>::precondition_with(const Matrix<T>& P) {
  state_->change_subject([&](Subject<T>& subject) { subject.set_source(P); });
}

template <Scalar T>
void Solver<T>::precondition_with(const DistributedMatrix<T>& P) {
  state_->change_subject([&](Subject<T>& subject) { subject.set_source(P); });
}

template <Scalar T>
void Solver<T>::precondition_with(LinearOperator<T> M) {
  state_->change_subject([&](Subject<T>& subject) { subject.set_shell(std::move(M)); });
}

template <Scalar T>
void Solver<T>::reuse_preconditioner(bool reuse) {
  state_->reuse_preconditioner(reuse);
}

template <Scalar T>
void Solver<T>::initial_guess_nonzero(bool starts_from_x) {
  state_->initial_guess_nonzero(starts_from_x);
}

template <Scalar T>
void Solver<T>::set_null_space(const Vector<T>& basis) {
  state_->change_subject([&](Subject<T>& subject) { subject.set_null_space(basis, nullptr); });
}

template <Scalar T>
void Solver<T>::set_null_space(const Vector<T>& basis, const Vector<T>& left) {
  state_->change_subject([&](Subject<T>& subject) { subject.set_null_space(basis, &left); });
}

template <Scalar T>
void Solver<T>::set_near_null_space(const Vector<T>& columns) {
  state_->change_subject([&](Subject<T>& subject) { subject.set_near_null_space(columns); });
}

template <Scalar T>
Report Solver<T>::solve(const Vector<T>& b, Vector<T>& x, std::optional<double> rtol) {
  return in_step(state_->ranks(), [&] { return state_->solve(b, x, rtol); });
}

template <Scalar T>
void Solver<T>::current_solution(Vector<T>& out) const {
  state_->current_solution(out);
}

template <Scalar T>
void Solver<T>::precondition(const Vector<T>& x, Vector<T>& y) {
  in_step(state_->ranks(), [&] { state_->precondition(x, y); });
}

SPARSA_INSTANTIATE(default_choice);
SPARSA_INSTANTIATE_CLASS(Solver);

}  // namespace sparsa
