// MatProduct. PETSc parts a product of MPI matrices into sequential ones, which come back here.
#include <petsc/private/matimpl.h>

#include <algorithm>

#include "array.hpp"
#include "mirror.hpp"
#include "types.hpp"
#include "values.hpp"

namespace sparsa::petsc {
namespace {

using Chooser = PetscErrorCode (*)(Mat);

/// PETSc's own, for MPI AIJ matrices.
Chooser inherited_mpi = nullptr;

/// The symbolic phase, and the generation of each operand that it follows.
struct Kept {
  Product<T> product;
  std::vector<std::uint64_t> generations;
  Side side = Side::host;  ///< For the next values. Only a reused product repays the GPU's arrays.
};

/// From PETSc 3.25, a product's `destroy` is given the address of the pointer to its data.
constexpr bool destroys_by_address = PETSC_VERSION_GE(3, 25, 0);

PetscErrorCode forget(void* data) {
  return guarded(
      [&] { delete static_cast<Kept*>(destroys_by_address ? *static_cast<void**>(data) : data); });
}

std::vector<Mat> operands_of(const Mat_Product& request) {
  if (request.type == MATPRODUCT_ABC) return {request.A, request.B, request.C};
  return {request.A, request.B};
}

std::vector<std::uint64_t> generations_of(const Mat_Product& request) {
  std::vector<std::uint64_t> generations;
  for (Mat operand : operands_of(request)) generations.push_back(Mirror::of(operand).generation());
  return generations;
}

const Matrix<T>& ours(Mat A) { return Mirror::of(A).matrix(); }

Product<T> plan(const Mat_Product& request) {
  const Matrix<T>& A = ours(request.A);
  const Matrix<T>& B = ours(request.B);
  switch (request.type) {
    case MATPRODUCT_AtB:
      return product(transpose(A), B);
    case MATPRODUCT_ABt:
      return product(A, transpose(B));
    case MATPRODUCT_PtAP:
      return ptap(A, B);
    case MATPRODUCT_RARt:
      return rart(A, B);
    case MATPRODUCT_ABC:
      return product(A, B, ours(request.C));
    default:
      return product(A, B);
  }
}

/// Gives C the rows of its first factor and the columns of its last, with their block sizes.
void set_sizes(Mat C) {
  const Mat_Product& request = *C->product;
  const MatProductType form = request.type;
  PetscLayout rows = form == MATPRODUCT_AtB ? request.A->cmap : request.A->rmap;
  PetscLayout cols = form == MATPRODUCT_ABt || form == MATPRODUCT_RARt
                         ? request.B->rmap
                         : operands_of(request).back()->cmap;
  if (form == MATPRODUCT_PtAP || form == MATPRODUCT_RARt) rows = cols;
  check(MatSetSizes(C, rows->n, cols->n, rows->N, cols->N));
  if (rows->bs > 1 || cols->bs > 1)
    check(MatSetBlockSizes(C, std::abs(rows->bs), std::abs(cols->bs)));
}

void assemble(Mat C) {
  check(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
}

PetscErrorCode sparse_numeric(Mat C) {
  return guarded([&] {
    const Mat_Product& request = *C->product;
    Kept& kept = *static_cast<Kept*>(request.data);
    if (const auto now = generations_of(request); now != kept.generations) {
      request.type == MATPRODUCT_ABC
          ? kept.product.refresh(ours(request.A), ours(request.B), ours(request.C))
          : kept.product.refresh(ours(request.A), ours(request.B));
      kept.generations = now;
    }
    store_values(kept.product.matrix(), C, std::exchange(kept.side, Side::device));
  });
}

PetscErrorCode sparse_symbolic(Mat C) {
  return guarded([&] {
    auto kept = std::make_unique<Kept>(Kept{plan(*C->product), generations_of(*C->product)});
    set_sizes(C);
    check(MatSetType(C, seq_type));
    store_pattern(kept->product.matrix(), C);
    assemble(C);
    C->product->data = kept.release();
    C->product->destroy = forget;
    C->ops->productnumeric = sparse_numeric;
  });
}

PetscErrorCode dense_numeric(Mat C) {
  return guarded([&] {
    const Mirror& A = Mirror::of(C->product->A);
    const Op op = C->product->type == MATPRODUCT_AB ? Op::plain : Op::transpose;
    with_arrays(C->product->B, C, Use::write,
        [&](const Vector<T>& in, Vector<T>& out) { A.multiply(op, in, 0, out); });
    assemble(C);
  });
}

PetscErrorCode dense_symbolic(Mat C) {
  return guarded([&] {
    set_sizes(C);
    if (type_of(C).find(MATDENSE) == std::string_view::npos)
      check(MatSetType(C, get(MatGetType, C->product->B)));
    check(MatSetUp(C));
    C->ops->productsymbolic = dense_symbolic;
    C->ops->productnumeric = dense_numeric;
  });
}

/// The name under which PETSc looks for the chooser of these types.
std::string chooser_name(std::initializer_list<std::string_view> types) {
  std::string name = "MatProductSetFromOptions";
  for (const std::string_view type : types) name.append("_").append(type);
  return name + "_C";
}

/// Sparsa takes A B and A^T B with a dense B. The rest go to whatever PETSc has for plain AIJ.
PetscErrorCode choose_dense(Mat C) {
  return guarded([&] {
    const Mat_Product& request = *C->product;
    if (has_entries(request.A) &&
        (request.type == MATPRODUCT_AB || request.type == MATPRODUCT_AtB)) {
      C->ops->productsymbolic = dense_symbolic;
      return;
    }
    const auto base = [](Mat A) { return type_of(A).substr(0, type_of(A).find(package)); };
    const std::string name = chooser_name({base(request.A), base(request.B)});
    for (Mat operand : {request.A, request.B}) {
      Chooser inherited = nullptr;
      check(PetscObjectQueryFunction(object(operand), name.c_str(), &inherited));
      if (inherited != nullptr) return check(inherited(C));
    }
  });
}

/// PETSc's phases of a parted product. They hold on to the blocks of the operands that they were
/// first given, even when the program has put others in their place.
struct Parted {
  static constexpr const char* key = "sparsa_parted";
  Chooser symbolic;
  Chooser numeric;
  std::vector<std::uint64_t> generations;
};

PetscErrorCode parted_symbolic(Mat C);

PetscErrorCode parted_numeric(Mat C) {
  return guarded([&] {
    if (generations_of(*C->product) != attached<Parted>(C).generations) {
      void* data = std::exchange(C->product->data, nullptr);
      check(std::exchange(C->product->destroy, nullptr)(
          destroys_by_address ? static_cast<void*>(&data) : data));
      check(parted_symbolic(C));
    }
    check(attached<Parted>(C).numeric(C));
  });
}

PetscErrorCode parted_symbolic(Mat C) {
  return guarded([&] {
    auto& parted = attached<Parted>(C);
    check(parted.symbolic(C));
    parted.numeric = std::exchange(C->ops->productnumeric, parted_numeric);
    parted.generations = generations_of(*C->product);
  });
}

PetscErrorCode choose_sparse(Mat C) {
  return guarded([&] {
    const Mat_Product& request = *C->product;
    if (is_seq_aij(request.A)) {
      C->ops->productsymbolic = sparse_symbolic;
      return;
    }
    const bool can_be_parted = request.type == MATPRODUCT_AB || request.type == MATPRODUCT_AtB ||
                               request.type == MATPRODUCT_PtAP;
    if (can_be_parted && std::string_view(request.alg) == "default")
      check(MatProductSetAlgorithm(C, "backend"));
    check(inherited_mpi(C));
    if (std::string_view(request.alg) == "backend")
      attached<Parted>(C).symbolic = std::exchange(C->ops->productsymbolic, parted_symbolic);
  });
}

}  // namespace

void take_over_products(Mat A, const std::string& type) {
  const std::string base = type.substr(0, type.find(package));
  const auto offer = [&](std::initializer_list<std::string_view> types, Chooser chooser) {
    check(PetscObjectComposeFunction(object(A), chooser_name(types).c_str(), chooser));
  };

  if (is_mpi_aij(A)) inherited_mpi = A->ops->productsetfromoptions;
  for (const std::string kind : {MATDENSE, MATDENSECUDA}) {
    const std::string dense = base.substr(0, 3) + kind;
    offer({dense, type}, choose_dense);
    offer({type, dense}, choose_dense);
  }
  for (const std::string& first : {type, base}) {
    for (const std::string& second : {type, base}) {
      offer({first, second}, choose_sparse);
      for (const std::string& third : {type, base}) offer({first, second, third}, choose_sparse);
    }
  }
  A->ops->productsetfromoptions = choose_sparse;
}

}  // namespace sparsa::petsc
