// The solver type sparsa: ILU, ICC, LU and Cholesky of a sequential AIJ matrix.
#include <petsc/private/matimpl.h>

#include "array.hpp"
#include "mirror.hpp"
#include "settings.hpp"
#include "types.hpp"
#include "values.hpp"

namespace sparsa::petsc {
namespace {

/// It has a matrix of its own, as PETSc's factors keep their values until they are computed again.
struct Factored {
  static constexpr const char* key = "sparsa_factor";
  std::unique_ptr<Matrix<T>> source;
  std::unique_ptr<Factor<T>> factor;
  Factorization kind = Factorization::ilu;
  FactorOptions options;
};

Shift shift_of(const MatFactorInfo& info) {
  switch (static_cast<MatFactorShiftType>(info.shifttype)) {
    case MAT_SHIFT_NONZERO:
      return Shift::nonzero;
    case MAT_SHIFT_POSITIVE_DEFINITE:
      return Shift::positive_definite;
    case MAT_SHIFT_INBLOCKS:
      return Shift::inblocks;
    default:
      return Shift::none;
  }
}

/// PETSc's default for a shift's amount and for a zero pivot stands for Sparsa's.
std::optional<double> unless_default(PetscReal value) {
  if (value == 0 || value == 100 * PETSC_MACHINE_EPSILON) return {};
  return value;
}

template <Op How, class Handle>
PetscErrorCode solve(Mat F, Handle b, Handle x) {
  return guarded([&] {
    const Factor<T>* factor = attached<Factored>(F).factor.get();
    if (factor == nullptr)
      throw Error(Error::Kind::input, "the numeric factorisation has not succeeded");
    with_arrays(b, x, Use::write,
        [&](const Vector<T>& in, Vector<T>& out) { factor->solve(in, out, How); });
  });
}

PetscErrorCode numeric(Mat F, Mat A, const MatFactorInfo* /*info*/) {
  return guarded([&] {
    auto& state = attached<Factored>(F);
    load_values(A, *state.source);
    F->factorerrortype = MAT_FACTOR_NOERROR;
    F->assembled = PETSC_TRUE;
    try {
      if (!state.factor)
        state.factor = std::make_unique<Factor<T>>(*state.source, state.kind, state.options);
      state.factor->prepare();
    } catch (const ZeroPivot& pivot) {
      if (A->erroriffailure == PETSC_TRUE) throw;
      F->factorerrortype = MAT_FACTOR_NUMERIC_ZEROPIVOT;
      F->factorerror_zeropivot_row = pivot.row();
    }
  });
}

template <Factorization Kind>
PetscErrorCode symbolic(Mat F, Mat A, IS /*order*/, const MatFactorInfo* info) {
  return guarded([&] {
    Words words =
        options_of(object(F), std::to_array<std::string_view>({"pc_factor_mat_ordering_type"}));
    const bool is_incomplete = Kind == Factorization::ilu || Kind == Factorization::icc;
    attached<Factored>(F) = {std::make_unique<Matrix<T>>(copy_of(A)), nullptr, Kind,
        {.levels = is_incomplete ? static_cast<int>(info->levels) : 0,
            .ordering = Options::take(words).factor.ordering,
            .shift = shift_of(*info),
            .shift_amount = unless_default(info->shiftamount),
            .zero_pivot = unless_default(info->zeropivot),
            .layout = formats_of(A).factor.layout}};
    F->ops->lufactornumeric = F->ops->choleskyfactornumeric = numeric;
  });
}

template <Factorization Kind>
PetscErrorCode symbolic_lu(Mat F, Mat A, IS rows, IS /*columns*/, const MatFactorInfo* info) {
  return symbolic<Kind>(F, A, rows, info);
}

PetscErrorCode name_package(Mat /*F*/, MatSolverType* name) {
  *name = package;
  return {};
}

PetscErrorCode create(Mat A, MatFactorType type, Mat* result) {
  return guarded([&] {
    check(MatCreate(get(PetscObjectGetComm, object(A)), result));
    Mat F = *result;
    check(MatSetSizes(F, A->rmap->n, A->cmap->n, A->rmap->N, A->cmap->N));
    check(PetscObjectChangeTypeName(object(F), package));
    check(MatSetUp(F));
    F->factortype = type;
    check(PetscFree(F->solvertype));
    check(PetscStrallocpy(package, &F->solvertype));
    check(PetscObjectComposeFunction(object(F), "MatFactorGetSolverType_C", name_package));

    F->ops->ilufactorsymbolic = symbolic_lu<Factorization::ilu>;
    F->ops->lufactorsymbolic = symbolic_lu<Factorization::lu>;
    F->ops->iccfactorsymbolic = symbolic<Factorization::icc>;
    F->ops->choleskyfactorsymbolic = symbolic<Factorization::cholesky>;
    F->ops->solve = solve<Op::plain, Vec>;
    F->ops->solvetranspose = solve<Op::transpose, Vec>;
    F->ops->matsolve = solve<Op::plain, Mat>;
    F->ops->matsolvetranspose = solve<Op::transpose, Mat>;
    F->ops->getinfo = [](Mat, MatInfoType, MatInfo* info) {
      *info = {};
      return PetscErrorCode{};
    };
  });
}

}  // namespace

// PETSc's default for a type is the first package that names it exactly.
void register_factor() {
  for (const MatType matrix : {seq_type, MATSEQAIJ}) {
    for (const MatFactorType type :
        {MAT_FACTOR_ILU, MAT_FACTOR_ICC, MAT_FACTOR_LU, MAT_FACTOR_CHOLESKY})
      check(MatSolverTypeRegister(package, matrix, type, create));
  }
}

}  // namespace sparsa::petsc
