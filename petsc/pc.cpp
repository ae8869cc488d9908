#include "pc.hpp"

#include <petsc/private/pcimpl.h>

#include <algorithm>
#include <map>

#include "array.hpp"
#include "mirror.hpp"
#include "types.hpp"

namespace sparsa::petsc {
namespace {

/// The PCs that Sparsa has under the same name, and how the names of their options begin.
const std::map<std::string_view, std::vector<std::string_view>>& shared_types() {
  static const std::map<std::string_view, std::vector<std::string_view>> types{{PCNONE, {}},
      {PCJACOBI, {"pc_jacobi_"}}, {PCPBJACOBI, {}}, {PCSOR, {"pc_sor_"}}, {PCILU, {"pc_factor_"}},
      {PCICC, {"pc_factor_"}}, {PCLU, {"pc_factor_"}}, {PCCHOLESKY, {"pc_factor_"}},
      {PCGAMG, {"pc_gamg_", "pc_mg_", "mg_"}}, {PCBJACOBI, {"pc_bjacobi_", "sub_"}},
      {PCASM, {"pc_asm_", "sub_"}}};
  return types;
}

Words words_for(PC pc, std::string_view type) {
  Words words{"-pc_type", std::string(type)};
  const Words given = options_of(object(pc), shared_types().at(type));
  for (auto word = given.begin(); word != given.end(); ++word) {
    const bool names_ours = word->ends_with("pc_factor_mat_solver_type") &&
                            word + 1 != given.end() &&
                            (word[1] == package || word[1] == MATSOLVERPETSC);
    names_ours ? static_cast<void>(++word) : words.push_back(*word);
  }
  return words;
}

/// Nothing if the program has asked for another package's factors.
std::optional<Words> translate(PC pc) {
  const std::string_view type = type_of(pc);
  Words words = words_for(pc, type);
  if (type == PCILU || type == PCICC || type == PCLU || type == PCCHOLESKY) {
    const MatSolverType solver = get(PCFactorGetMatSolverType, pc);
    if (solver != nullptr && solver != std::string_view(package) &&
        solver != std::string_view(MATSOLVERPETSC))
      return {};
  }
  if (const PetscInt levels = type == PCILU || type == PCICC ? get(PCFactorGetLevels, pc) : 0;
      levels > 0)
    words.insert(words.end(), {"-pc_factor_levels", std::to_string(levels)});

  // What PETSc has picked by itself gives way to Sparsa's own choice.
  const bool is_named =
      !options_of(object(pc), std::to_array<std::string_view>({"pc_type"})).empty();
  const bool is_default =
      (type == PCILU || type == PCICC || type == PCBJACOBI) && words.size() == 2;
  return is_default && !is_named && pc->mat == pc->pmat ? Words{} : words;
}

/// Builds it if need be, and keeps it until the next PCSetUp.
Solver<T>& solver_for(PC pc, Op op) {
  auto& state = attached<PcState>(pc);
  const int way = op == Op::plain ? 0 : 1;
  if (state.is_current[way]) return *state.bindings[way].solver();
  if (!has_entries(pc->pmat)) {
    throw Error(Error::Kind::input,
        "-pc_type sparsa needs the entries of an AIJ, BAIJ or SBAIJ matrix, not " +
            std::string(type_of(pc->pmat)));
  }
  Words words = words_of(pc);
  words.insert(words.end(), {"-ksp_type", "preonly"});
  Solver<T>& solver =
      state.bindings[way].update({pc->pmat, pc->pmat, nullptr, op, words, state.modes.get()});
  PetscInt rows = 0;
  check(MatGetLocalSize(pc->pmat, &rows, nullptr));
  Vector<T> unused(rows, device());
  solver.reuse_preconditioner(false);
  solver.precondition(Vector<T>(rows, device()), unused);
  solver.reuse_preconditioner(true);
  state.is_current[way] = true;
  return solver;
}

PetscErrorCode set_up(PC pc) {
  return guarded([&] {
    auto& state = attached<PcState>(pc);
    state.is_current = {};
    if (!state.is_inside_solve) solver_for(pc, Op::plain);
  });
}

template <Op How, class Handle>
PetscErrorCode apply(PC pc, Handle x, Handle y) {
  return guarded([&] {
    Solver<T>& solver = solver_for(pc, How);
    with_arrays(x, y, Use::write,
        [&](const Vector<T>& in, Vector<T>& out) { solver.precondition(in, out); });
  });
}

PetscErrorCode reset(PC pc) {
  return guarded([&] {
    auto& state = attached<PcState>(pc);
    state.bindings = {};
    state.is_current = {};
  });
}

/// As in GAMG, they give the rigid body modes of a matrix with an unknown for each coordinate.
// NOLINTNEXTLINE(readability-non-const-parameter): PETSc's signature
PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt nodes, PetscReal* coordinates) {
  return guarded([&] {
    if (pc->pmat == nullptr || get(MatGetBlockSize, pc->pmat) != dimensions) return;
    std::vector<T> by_axis(static_cast<std::size_t>(nodes) * dimensions);
    for (std::size_t i = 0; i < by_axis.size(); ++i)
      by_axis[i % dimensions * nodes + i / dimensions] = coordinates[i];
    attached<PcState>(pc).modes = std::make_unique<Vector<T>>(
        rigid_body_modes(Vector<T>({nodes, dimensions}, by_axis, device())));
    check(reset(pc));
  });
}

PetscErrorCode view(PC pc, PetscViewer viewer) {
  return guarded([&] {
    std::string line = "on " + device().name() + ", with Sparsa's options";
    for (const std::string& word : words_of(pc)) line += " " + word;
    print(viewer, line);
  });
}

PetscErrorCode create(PC pc) {
  pc->ops->setup = set_up;
  pc->ops->apply = apply<Op::plain, Vec>;
  pc->ops->applytranspose = apply<Op::transpose, Vec>;
  pc->ops->matapply = apply<Op::plain, Mat>;
  pc->ops->reset = reset;
  pc->ops->view = view;
  pc->ops->destroy = detach<PcState, PC>;
  return PetscObjectComposeFunction(object(pc), "PCSetCoordinates_C", set_coordinates);
}

}  // namespace

Words words_of(PC pc) {
  const auto& adopted = attached<PcState>(pc).adopted;
  Words words = adopted ? *adopted : words_for(pc, PCGAMG);
  std::ranges::copy(own_options_of(object(pc)), std::back_inserter(words));
  return words;
}

bool adopt(PC pc) {
  if (type_of(pc).empty() && has_entries(pc->pmat)) check(PCSetType(pc, PCBJACOBI));
  if (type_of(pc) != package) {
    if (!shared_types().contains(type_of(pc))) return false;
    if (!has_entries(pc->pmat) && type_of(pc) != PCNONE) return false;
    const std::optional<Words> words = translate(pc);
    if (!words) return false;
    try {
      Words trial = *words;
      static_cast<void>(Options::take(trial));
    } catch (const Error& error) {
      if (pc->setupcalled == 0) {
        check(PetscFPrintf(get(PetscObjectGetComm, object(pc)), stderr,
            "sparsa: PETSc applies its own preconditioner: %s\n", error.what()));
      }
      return false;
    }
    check(PCSetType(pc, package));
    attached<PcState>(pc).adopted = words;
  }
  attached<PcState>(pc).is_inside_solve = true;
  return true;
}

void register_pc() { check(PCRegister(package, create)); }

}  // namespace sparsa::petsc
