#include "mirror.hpp"

#include <petsc/private/matimpl.h>

#include <algorithm>
#include <atomic>

#include "settings.hpp"
#include "sparsa/huge_pages.hpp"
#include "values.hpp"

namespace sparsa::petsc {
namespace {

std::uint64_t next_generation() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

/// The CSR pattern of a sequential AIJ matrix, in place.
class Rows {
 public:
  explicit Rows(Mat A) : matrix_(A) {
    check(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &count_, &offsets_, &columns_, &done_));
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() {
    static_cast<void>(MatRestoreRowIJ(
        matrix_, 0, PETSC_FALSE, PETSC_FALSE, &count_, &offsets_, &columns_, &done_));
  }

  [[nodiscard]] std::size_t nnz() const { return offsets_[count_]; }
  [[nodiscard]] std::span<const PetscInt> offsets() const {
    return {offsets_, offsets_ + count_ + 1};
  }
  [[nodiscard]] std::span<const PetscInt> columns() const { return {columns_, nnz()}; }

 private:
  Mat matrix_;
  PetscInt count_ = 0;
  const PetscInt* offsets_ = nullptr;
  const PetscInt* columns_ = nullptr;
  PetscBool done_ = PETSC_FALSE;
};

/// The diagonal and off-diagonal blocks of an MPI AIJ matrix.
struct Blocks {
  explicit Blocks(Mat A) { check(MatMPIAIJGetSeqAIJ(A, matrices.data(), &matrices[1], &ghosts)); }

  std::array<Mat, 2> matrices{};
  const PetscInt* ghosts = nullptr;
};

/// PETSc's count of changes to a pattern misses some, such as a transpose in place.
std::size_t digest_of(Mat A) {
  const Rows pattern(A);
  PetscInt cols = 0;
  check(MatGetLocalSize(A, nullptr, &cols));
  std::size_t digest = cols;
  for (const std::span<const PetscInt> items : {pattern.offsets(), pattern.columns()}) {
    const std::string_view bytes(reinterpret_cast<const char*>(items.data()), items.size_bytes());
    digest = 31 * digest + std::hash<std::string_view>{}(bytes);
  }
  return digest;
}

/// The next matrix keeps the plans of the last, if it turns out to have the same pattern.
void pass_on_mirrors(Mat last, Mat next) {
  attached<Mirror>(next) = std::move(attached<Mirror>(last));
  if (!is_mpi_aij(last) || !is_mpi_aij(next)) return;
  const Blocks from(last);
  const Blocks to(next);
  for (const int k : {0, 1}) pass_on_mirrors(from.matrices[k], to.matrices[k]);
}

bool is_of_family(Mat A, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(
      names, [&](std::string_view name) { return type_of(A).starts_with(name); });
}

}  // namespace

bool is_seq_aij(Mat A) { return is_of_family(A, {MATSEQAIJ}); }
bool is_mpi_aij(Mat A) { return is_of_family(A, {MATMPIAIJ}); }

std::vector<Mat> blocks_of(Mat A) {
  if (!is_mpi_aij(A)) return {};
  const auto [inner, outer] = Blocks(A).matrices;
  return inner != nullptr ? std::vector{inner, outer} : std::vector<Mat>();
}

bool has_entries(Mat A) {
  return is_of_family(A, {MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ, MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ});
}

Matrix<T> copy_of(Mat A) {
  PetscInt rows = 0;
  PetscInt cols = 0;
  check(MatGetLocalSize(A, &rows, &cols));
  const Rows pattern(A);
  return from_csr<T>({rows, cols}, pattern.offsets(), pattern.columns(), {}, device());
}

void store_pattern(const Matrix<T>& from, Mat to) {
  if (!std::in_range<PetscInt>(from.nnz())) {
    throw Error(Error::Kind::input, "the product has " + std::to_string(from.nnz()) +
                                        " entries, which needs a PETSc with 64-bit indices");
  }
  const auto offsets = from.offsets(Side::host);
  std::vector<PetscInt> lengths(from.rows());
  std::transform(
      offsets.begin() + 1, offsets.end(), offsets.begin(), lengths.begin(), std::minus{});
  check(MatSeqAIJSetPreallocation(to, 0, lengths.data()));
  if (from.nnz() == 0) return;

  // Faults on PETSc's fresh pages would otherwise take longer than the product.
  PetscScalar* values = get(MatSeqAIJGetArrayWrite, to);
  detail::prefer_huge_pages(values, from.nnz() * sizeof(PetscScalar));
  check(MatSeqAIJRestoreArrayWrite(to, &values));
  const Rows pattern(to);
  auto* columns = const_cast<PetscInt*>(pattern.columns().data());
  detail::prefer_huge_pages(columns, pattern.columns().size_bytes());
  std::ranges::copy(from.columns(Side::host), columns);
  check(MatSeqAIJSetColumnIndices(to, columns));
}

Mirror::Stamp Mirror::Stamp::of(Mat A) {
  return {A, get(PetscObjectGetId, object(A)), get(MatGetNonzeroState, A),
      get(PetscObjectStateGet, object(A))};
}

Mirror& Mirror::of(Mat A) {
  auto& mirror = attached<Mirror>(A);
  if (is_seq_aij(A)) {
    mirror.follow_sequential(A, Stamp::of(A));
  } else if (is_mpi_aij(A)) {
    mirror.follow_blocks(A, Stamp::of(A));
  } else {
    return of(mirror.converted(A));
  }
  return mirror;
}

void Mirror::follow_pattern(Mat A) {
  const std::size_t digest = digest_of(A);
  if (matrix_ && digest == digest_) return;
  distributed_.reset();
  matrix_.reset();
  const Layout layout = formats_of(A).layout.value_or(Layout::automatic);
  matrix_ = std::make_unique<Matrix<T>>(copy_of(A));
  matrix_->set_layout(layout);
  digest_ = digest;
  generation_ = next_generation();
}

void Mirror::follow_sequential(Mat A, Stamp now) {
  if (now == seen_) return;
  Stamp before = std::exchange(seen_, {});
  before.values = now.values;
  // PETSc keeps the GPU's pattern by that count too, so values written there cannot have another.
  if (before != now || !has_newest_on_gpu(A)) follow_pattern(A);
  load_values(A, *matrix_);
  seen_ = now;
}

/// The blocks have mirrors of their own, whose matrices the distributed one shares.
void Mirror::follow_blocks(Mat A, Stamp now) {
  const auto [blocks, ghosts] = Blocks(A);
  const std::array stamps{Stamp::of(blocks[0]), Stamp::of(blocks[1])};
  // As when the caller has written to arrays that it gave PETSc, and has said so of the whole.
  if (now != seen_ && stamps == seen_blocks_) {
    for (Mat block : blocks) attached<Mirror>(block).seen_.values = -1;
  }
  Matrix<T>& inner = *of(blocks[0]).matrix_;
  Matrix<T>& outer = *of(blocks[1]).matrix_;
  seen_blocks_ = stamps;
  if (now == seen_) return;

  int is_outdated = static_cast<int>(
      !distributed_ || distributed_->diagonal_block().state() != inner.state() ||
      distributed_->off_diagonal_block().state() != outer.state() ||
      !std::ranges::equal(distributed_->ghosts(), std::span(ghosts, outer.cols())));
  MPI_Allreduce(
      MPI_IN_PLACE, &is_outdated, 1, MPI_INT, MPI_LOR, get(PetscObjectGetComm, object(A)));
  if (is_outdated != 0) {
    const Options formats = formats_of(A);
    inner.set_layout(formats.layout.value_or(Layout::automatic));
    outer.set_layout(formats.off_diagonal_layout.value_or(Layout::automatic));
    if (!ranks_) ranks_ = ranks_of(object(A));
    distributed_ = std::make_unique<DistributedMatrix<T>>(*ranks_, Matrix<T>(inner.state()),
        Matrix<T>(outer.state()), std::vector<Offset>(ghosts, ghosts + outer.cols()));
    generation_ = next_generation();
  }
  seen_ = now;
}

Mat Mirror::converted(Mat A) {
  const Stamp now = Stamp::of(A);
  if (now == seen_) return converted_.get();
  Mat fresh = nullptr;
  check(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &fresh));
  Owned<Mat> next(fresh);
  if (converted_) pass_on_mirrors(converted_.get(), fresh);
  converted_ = std::move(next);
  seen_ = now;
  return converted_.get();
}

void Mirror::multiply(Op op, const Vector<T>& x, T beta, Vector<T>& y) const {
  visit([&](const auto& A) { sparsa::multiply<T>(1, {A, op}, x, beta, y); });
  const Offset nnz =
      distributed_ ? distributed_->diagonal_block().nnz() + distributed_->off_diagonal_block().nnz()
                   : matrix_->nnz();
  check(PetscLogFlops(2.0 * static_cast<double>(nnz) * x.cols()));
}

}  // namespace sparsa::petsc
