// PETSc's vectors and dense matrices as Sparsa's.
#pragma once

#include "boundary.hpp"

namespace sparsa::petsc {

enum class Use : std::uint8_t { read, write, update };

/// A rank's rows: in place if they are on Sparsa's device, and else a copy.
class Array {
 public:
  Array(Vec vector, Use use);
  Array(Mat dense, Use use);

  [[nodiscard]] Vector<T>& operator*() { return vector_; }

  /// Call this once the vector has been written.
  void commit();

 private:
  /// PETSc's memory, which is given back with this.
  struct Loan {
    std::shared_ptr<T> items;
    Shape shape;
    Offset leading;
    bool is_on_gpu = false;
  };

  static Loan borrow(Vec vector, Use use);
  static Loan borrow(Mat dense, Use use);
  Array(Loan loan, Use use);

  /// move(ours, theirs) for each column of a copy.
  template <class Move>
  void for_each_column(const Move& move);

  Loan loan_;
  bool is_in_place_;
  Vector<T> vector_;
};

/// work(x, y) on two vectors or dense matrices.
template <class Handle, class Work>
void with_arrays(Handle x, Handle y, Use use_of_y, const Work& work) {
  Array in(x, Use::read);
  Array out(y, use_of_y);
  work(*in, *out);
  out.commit();
}

}  // namespace sparsa::petsc
