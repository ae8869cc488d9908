// Sparsa's copy of a PETSc matrix, which follows that matrix's state.
#pragma once

#include <array>

#include "boundary.hpp"

namespace sparsa::petsc {

/// The pattern of a sequential AIJ matrix, without its values.
[[nodiscard]] Matrix<T> copy_of(Mat A);

/// Preallocates an empty one with a product's pattern.
void store_pattern(const Matrix<T>& from, Mat to);

[[nodiscard]] bool is_seq_aij(Mat A);
[[nodiscard]] bool is_mpi_aij(Mat A);

/// The diagonal and off-diagonal blocks, if it is an MPI AIJ matrix that has them.
[[nodiscard]] std::vector<Mat> blocks_of(Mat A);

/// Whether `Mirror::of` takes it: AIJ, or BAIJ or SBAIJ, which PETSc converts.
[[nodiscard]] bool has_entries(Mat A);

class Mirror {
 public:
  static constexpr const char* key = "sparsa_mirror";

  /// Up to date. Every rank of A calls it.
  static Mirror& of(Mat A);

  /// Another number whenever the pattern has changed, and for every other matrix.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  /// For a sequential matrix.
  [[nodiscard]] const Matrix<T>& matrix() const { return *matrix_; }

  /// use(A), for the Matrix or the DistributedMatrix.
  template <class Function>
  decltype(auto) visit(const Function& use) const {
    return distributed_ ? use(*distributed_) : use(*matrix_);
  }

  /// y = op(A) x + beta y
  void multiply(Op op, const Vector<T>& x, T beta, Vector<T>& y) const;

 private:
  /// What PETSc says of a matrix. MatHeaderReplace moves one to another address, with another
  /// count.
  struct Stamp {
    Mat address = nullptr;
    PetscObjectId id = 0;
    PetscObjectState pattern = 0;
    PetscObjectState values = 0;

    static Stamp of(Mat A);
    bool operator==(const Stamp&) const = default;
  };

  void follow_pattern(Mat A);
  void follow_sequential(Mat A, Stamp now);
  void follow_blocks(Mat A, Stamp now);
  [[nodiscard]] Mat converted(Mat A);

  Stamp seen_;
  std::size_t digest_ = 0;  ///< Of the pattern.
  std::uint64_t generation_ = 0;
  std::unique_ptr<Matrix<T>> matrix_;

  std::unique_ptr<DistributedMatrix<T>> distributed_;
  std::optional<Communicator> ranks_;
  std::array<Stamp, 2> seen_blocks_{};

  Owned<Mat> converted_;
};

}  // namespace sparsa::petsc
