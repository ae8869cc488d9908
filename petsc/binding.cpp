#include "binding.hpp"

#include <algorithm>

#include "array.hpp"
#include "mirror.hpp"

namespace sparsa::petsc {
namespace {

template <class Handle>
std::uint64_t identity_of(Handle handle) {
  return handle != nullptr ? get(PetscObjectGetId, object(handle)) : 0;
}

Shape own_shape(Mat A, Op op) {
  PetscInt rows = 0;
  PetscInt cols = 0;
  check(MatGetLocalSize(A, &rows, &cols));
  return under(op, {rows, cols});
}

/// y = function(x), on work vectors that are those of op(A).
template <class Function>
LinearOperator<T>::Apply through_petsc(Mat A, Op op, Function function) {
  Vec right = nullptr;
  Vec left = nullptr;
  check(MatCreateVecs(A, &right, &left));
  if (op != Op::plain) std::swap(right, left);
  const std::shared_ptr<_p_Vec> in = Owned<Vec>(right);
  const std::shared_ptr<_p_Vec> out = Owned<Vec>(left);
  return [=](const Vector<T>& x, Vector<T>& y) {
    {
      Array items(in.get(), Use::write);
      copy(x, *items);
      items.commit();
    }
    check(function(in.get(), out.get()));
    copy(*Array(out.get(), Use::read), y);
  };
}

LinearOperator<T> operator_of(Mat A, Op op, const Communicator& ranks) {
  const auto multiply = op == Op::plain ? MatMult : MatMultTranspose;
  LinearOperator<T> map{.shape = own_shape(A, op),
      .device = device(),
      .apply = through_petsc(A, op, [=](Vec x, Vec y) { return multiply(A, x, y); }),
      .ranks = ranks};
  PetscBool has_transpose = PETSC_FALSE;
  check(MatHasOperation(A, MATOP_MULT_TRANSPOSE, &has_transpose));
  if (op == Op::plain && has_transpose == PETSC_TRUE) {
    map.apply_adjoint = through_petsc(
        A, Op::adjoint, [=](Vec x, Vec y) { return MatMultHermitianTranspose(A, x, y); });
  }
  return map;
}

LinearOperator<T> operator_of(PC pc, Mat A, Op op) {
  const auto apply = op == Op::plain ? PCApply : PCApplyTranspose;
  return {own_shape(A, op), device(),
      through_petsc(A, op, [=](Vec x, Vec y) { return apply(pc, x, y); })};
}

Vector<T> columns_of(MatNullSpace space, Offset rows) {
  PetscBool has_constant = PETSC_FALSE;
  PetscInt count = 0;
  const Vec* vectors = nullptr;
  check(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  std::vector<T> items(has_constant == PETSC_TRUE ? rows : 0, 1);
  for (Vec vector : std::span(vectors, count))
    std::ranges::copy((*Array(vector, Use::read)).to_host(), std::back_inserter(items));
  return {Shape{rows, count + (has_constant == PETSC_TRUE ? 1 : 0)}, items, device()};
}

/// The null space of op(A), and that of its transpose.
std::array<MatNullSpace, 2> null_spaces(Mat A, Op op) {
  std::array spaces{get(MatGetNullSpace, A), get(MatGetTransposeNullSpace, A)};
  if (op != Op::plain) std::swap(spaces[0], spaces[1]);
  return spaces;
}

Communicator ranks_in(const DistributedMatrix<T>& A) { return A.ranks(); }
Communicator ranks_in(const Matrix<T>& /*A*/) { return {}; }

}  // namespace

Solver<T>& Binding::update(const Recipe& recipe) {
  const bool builds = recipe.shell == nullptr && has_entries(recipe.P);
  const auto [null_space, left_null_space] = null_spaces(recipe.A, recipe.op);
  const std::vector<std::uint64_t> identities{identity_of(recipe.A),
      reinterpret_cast<std::uintptr_t>(recipe.A), identity_of(recipe.shell),
      has_entries(recipe.A) ? Mirror::of(recipe.A).generation() : 0,
      builds ? Mirror::of(recipe.P).generation() : 0, identity_of(null_space),
      identity_of(left_null_space), identity_of(get(MatGetNearNullSpace, recipe.P)),
      recipe.on_step ? 1U : 0U};
  if (identities != identities_ || recipe.words != words_) {
    identities_.clear();
    solver_.reset();
    make(recipe);
    identities_ = identities;
    words_ = recipe.words;
  }
  return *solver_;
}

void Binding::make(const Recipe& recipe) {
  Words words{"-mat_block_size", std::to_string(get(MatGetBlockSize, recipe.P))};
  words.insert(words.end(), recipe.words.begin(), recipe.words.end());
  Options options = Options::take(words);
  if (!words.empty()) throw Error(Error::Kind::input, "unknown option or value " + words[0]);
  options.on_step = recipe.on_step;

  const Op op = recipe.op;
  if (has_entries(recipe.A)) {
    Mirror::of(recipe.A).visit([&](const auto& A) {
      ranks_ = ranks_in(A);
      solver_.reset(new Solver<T>({A, op}, options));  // NOLINT(*-make-unique): braces
    });
  } else {
    ranks_ = ranks_of(object(recipe.A));
    solver_ = std::make_unique<Solver<T>>(operator_of(recipe.A, op, ranks_), options);
  }

  if (recipe.shell != nullptr) {
    solver_->precondition_with(operator_of(recipe.shell, recipe.A, op));
  } else if (recipe.P != recipe.A && has_entries(recipe.P)) {
    // A solver transposes its matrices together, but takes an operator as it is.
    if (op != Op::plain && !has_entries(recipe.A))
      throw Error(Error::Kind::input,
          "a transposed solve with a matrix-free operator needs one of PETSc's own "
          "preconditioners");
    Mirror::of(recipe.P).visit([&](const auto& P) { solver_->precondition_with(P); });
  }

  const auto [rows, cols] = own_shape(recipe.A, op);
  if (const auto [right, left] = null_spaces(recipe.A, op); right != nullptr && left != nullptr) {
    solver_->set_null_space(columns_of(right, cols), columns_of(left, rows));
  } else if (right != nullptr) {
    solver_->set_null_space(columns_of(right, cols));
  }
  if (recipe.modes != nullptr) {
    solver_->set_near_null_space(*recipe.modes);
  } else if (MatNullSpace near = get(MatGetNearNullSpace, recipe.P); near != nullptr) {
    solver_->set_near_null_space(columns_of(near, cols));
  }
}

}  // namespace sparsa::petsc
