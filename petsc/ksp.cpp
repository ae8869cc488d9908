// The KSP type sparsa: the whole solve inside Sparsa.
#include <petsc/private/kspimpl.h>

#include <algorithm>
#include <charconv>

#include "array.hpp"
#include "pc.hpp"
#include "types.hpp"

namespace sparsa::petsc {
namespace {

struct KspState {
  static constexpr const char* key = "sparsa_ksp";

  std::array<Binding, 2> bindings;  ///< Plain and transposed.
  Solver<T>* running = nullptr;
  Owned<Vec> solution;  ///< For a monitor that brings no vector of its own.
  std::optional<Report> last;
};

std::string exactly(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

Words tolerances_of(KSP ksp) {
  const PetscInt most = std::min<PetscInt>(ksp->max_it, std::numeric_limits<int>::max());
  Words words{"-ksp_atol", exactly(ksp->abstol), "-ksp_divtol", exactly(ksp->divtol), "-ksp_max_it",
      std::to_string(most)};
  const std::array norms{"none", "preconditioned", "unpreconditioned", "natural"};
  if (ksp->normtype_set != KSP_NORM_DEFAULT)
    words.insert(words.end(), {"-ksp_norm_type", norms.at(ksp->normtype_set)});
  return words;
}

KSPConvergedReason reason_for(Reason reason) {
  switch (reason) {
    case Reason::converged_atol:
      return KSP_CONVERGED_ATOL;
    case Reason::converged_rtol:
    case Reason::converged_precision_limit:
      return KSP_CONVERGED_RTOL;
    case Reason::converged_rtol_normal:
      return static_cast<KSPConvergedReason>(1);  // Its name changed in PETSc 3.24.
    case Reason::converged_its:
      return KSP_CONVERGED_ITS;
    case Reason::diverged_its:
      return KSP_DIVERGED_ITS;
    case Reason::diverged_dtol:
      return KSP_DIVERGED_DTOL;
    case Reason::diverged_indefinite_mat:
      return KSP_DIVERGED_INDEFINITE_MAT;
    case Reason::diverged_indefinite_pc:
      return KSP_DIVERGED_INDEFINITE_PC;
    case Reason::diverged_nanorinf:
      return KSP_DIVERGED_NANORINF;
    case Reason::diverged_pc_failed:
      return KSP_DIVERGED_PC_FAILED;
    default:
      return KSP_DIVERGED_BREAKDOWN;
  }
}

bool has_own_test(KSP ksp) {
  return ksp->converged != KSPConvergedDefault && ksp->converged != KSPConvergedSkip;
}

/// Shows a step to the program's monitors, history and test of convergence.
Next show(KSP ksp, const Step& step) {
  ksp->its = step.iteration;
  ksp->rnorm = step.residual_norm;
  check(KSPLogResidualHistory(ksp, ksp->rnorm));
  check(KSPMonitor(ksp, ksp->its, ksp->rnorm));
  if (has_own_test(ksp)) check(ksp->converged(ksp, ksp->its, ksp->rnorm, &ksp->reason, ksp->cnvP));
  return ksp->reason == KSP_CONVERGED_ITERATING ? Next::go_on : Next::stop;
}

Recipe recipe_of(KSP ksp, bool may_watch) {
  Recipe recipe{nullptr, nullptr, ksp->pc,
      ksp->transpose_solve == PETSC_TRUE ? Op::transpose : Op::plain, tolerances_of(ksp), nullptr};
  check(KSPGetOperators(ksp, &recipe.A, &recipe.P));
  const bool is_ours = adopt(ksp->pc);
  if (is_ours) {
    recipe.shell = nullptr;
    recipe.modes = attached<PcState>(ksp->pc).modes.get();
  }
  std::ranges::copy(
      is_ours ? words_of(ksp->pc) : own_options_of(object(ksp)), std::back_inserter(recipe.words));
  if (may_watch && (ksp->numbermonitors > 0 || ksp->res_hist != nullptr || has_own_test(ksp)))
    recipe.on_step = [ksp](const Step& step) { return show(ksp, step); };
  return recipe;
}

template <class Handle>
PetscErrorCode solve(KSP ksp, Handle b, Handle x) {
  auto& state = attached<KspState>(ksp);
  const PetscErrorCode code = guarded([&] {
    const Recipe recipe = recipe_of(ksp, std::same_as<Handle, Vec>);
    Binding& binding = state.bindings[recipe.op == Op::plain ? 0 : 1];
    Solver<T>& solver = binding.update(recipe);
    const bool is_guessed = ksp->guess_zero == PETSC_FALSE;
    solver.initial_guess_nonzero(is_guessed);
    solver.reuse_preconditioner(get(KSPGetReusePreconditioner, ksp) == PETSC_TRUE);
    ksp->reason = KSP_CONVERGED_ITERATING;
    state.running = &solver;
    with_arrays(
        b, x, is_guessed ? Use::update : Use::write, [&](const Vector<T>& in, Vector<T>& out) {
          const Report& report = state.last.emplace(solver.solve(in, out, ksp->rtol));
          ksp->its = report.iterations;
          ksp->rnorm = report.relative_residual * norm(binding.ranks(), in);
          if (ksp->reason == KSP_CONVERGED_ITERATING) ksp->reason = reason_for(report.reason);
        });
  });
  state.running = nullptr;
  return code;
}

PetscErrorCode build_solution(KSP ksp, Vec given, Vec* result) {
  return guarded([&] {
    auto& state = attached<KspState>(ksp);
    Vec x = given;
    if (state.running == nullptr) {
      if (given == nullptr) x = ksp->vec_sol;
      check(VecCopy(ksp->vec_sol, x));
    } else {
      if (given == nullptr) {
        state.solution.reset(get(VecDuplicate, ksp->vec_sol));
        x = state.solution.get();
      }
      Array items(x, Use::write);
      state.running->current_solution(*items);
      items.commit();
    }
    if (result != nullptr) *result = x;
  });
}

PetscErrorCode view(KSP ksp, PetscViewer viewer) {
  return guarded([&] {
    print(viewer, "on " + device().name() + " (" + device().description() + ")");
    const std::optional<Report>& last = attached<KspState>(ksp).last;
    if (!last) return;
    print(viewer, "last solve: " + std::string(name(last->method)) + " with preconditioner " +
                      std::string(name(last->preconditioner)) + ", " +
                      std::string(name(last->reason)));
    if (!last->failure.empty()) print(viewer, last->failure);
  });
}

PetscErrorCode create(KSP ksp) {
  return guarded([&] {
    for (const KSPNormType norm :
        {KSP_NORM_NONE, KSP_NORM_PRECONDITIONED, KSP_NORM_NATURAL, KSP_NORM_UNPRECONDITIONED}) {
      for (const PCSide side : {PC_LEFT, PC_RIGHT})
        check(KSPSetSupportedNorm(ksp, norm, side, norm == KSP_NORM_UNPRECONDITIONED ? 2 : 1));
    }
    // This runs before PCSetUp, and so spares PETSc the building of its own preconditioner.
    ksp->ops->setup = [](KSP self) { return guarded([&] { adopt(self->pc); }); };
    ksp->ops->solve = [](KSP self) { return solve(self, self->vec_rhs, self->vec_sol); };
    ksp->ops->matsolve = solve<Mat>;
    ksp->ops->buildsolution = build_solution;
    ksp->ops->buildresidual = KSPBuildResidualDefault;
    ksp->ops->view = view;
    ksp->ops->reset = ksp->ops->destroy = detach<KspState, KSP>;
  });
}

}  // namespace

void register_ksp() { check(KSPRegister(package, create)); }

}  // namespace sparsa::petsc
