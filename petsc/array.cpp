#include "array.hpp"

#include "settings.hpp"
#include "types.hpp"

namespace sparsa::petsc {
namespace {

PetscLogEvent copying = 0;

/// Takes the array with `take`, and puts it back with `restore` when the last pointer goes.
template <class Handle, class Item, class... Extra>
std::shared_ptr<T> lease(Handle handle, PetscErrorCode (*take)(Handle, Item**, Extra...),
    PetscErrorCode (*restore)(Handle, Item**), Extra... extra) {
  Item* items = nullptr;
  check(take(handle, &items, extra...));
  return {reinterpret_cast<T*>(const_cast<PetscScalar*>(items)),
      [=](T* /*same*/) mutable { static_cast<void>(restore(handle, &items)); }};
}

std::shared_ptr<T> on_host(Vec x, Use use) {
  if (use == Use::read) return lease(x, VecGetArrayRead, VecRestoreArrayRead);
  if (use == Use::write) return lease(x, VecGetArrayWrite, VecRestoreArrayWrite);
  return lease(x, VecGetArray, VecRestoreArray);
}

std::shared_ptr<T> wherever(Vec x, Use use, PetscMemType* where) {
  if (use == Use::read)
    return lease(x, VecGetArrayReadAndMemType, VecRestoreArrayReadAndMemType, where);
  if (use == Use::write)
    return lease(x, VecGetArrayWriteAndMemType, VecRestoreArrayWriteAndMemType, where);
  return lease(x, VecGetArrayAndMemType, VecRestoreArrayAndMemType, where);
}

std::shared_ptr<T> on_host(Mat dense, Use use) {
  if (use == Use::read) return lease(dense, MatDenseGetArrayRead, MatDenseRestoreArrayRead);
  return lease(dense, MatDenseGetArray, MatDenseRestoreArray);
}

std::shared_ptr<T> wherever(Mat dense, Use use, [[maybe_unused]] PetscMemType* where) {
#if PETSC_VERSION_GE(3, 19, 0)
  if (use == Use::read)
    return lease(dense, MatDenseGetArrayReadAndMemType, MatDenseRestoreArrayReadAndMemType, where);
  return lease(dense, MatDenseGetArrayAndMemType, MatDenseRestoreArrayAndMemType, where);
#else
  return on_host(dense, use);
#endif
}

std::span<T> items_of(T* first, Shape shape) {
  return {first, static_cast<std::size_t>(shape.rows * shape.cols)};
}

}  // namespace

void register_copy_event() {
  check(VecInitializePackage());
  check(PetscLogEventRegister("SparsaVecCopy", VEC_CLASSID, &copying));
}

Array::Loan Array::borrow(Vec vector, Use use) {
  const Offset rows = get(VecGetLocalSize, vector);
  PetscMemType where = PETSC_MEMTYPE_HOST;
  auto items = device().is_cuda() ? wherever(vector, use, &where) : on_host(vector, use);
  return {std::move(items), {rows, 1}, rows, where != PETSC_MEMTYPE_HOST};
}

Array::Loan Array::borrow(Mat dense, Use use) {
  PetscInt rows = 0;
  PetscInt cols = 0;
  check(MatGetLocalSize(dense, &rows, nullptr));
  check(MatGetSize(dense, nullptr, &cols));
  PetscMemType where = PETSC_MEMTYPE_HOST;
  auto items = device().is_cuda() ? wherever(dense, use, &where) : on_host(dense, use);
  return {std::move(items), {rows, cols}, get(MatDenseGetLDA, dense), where != PETSC_MEMTYPE_HOST};
}

template <class Move>
void Array::for_each_column(const Move& move) {
  check(PetscLogEventBegin(copying, nullptr, nullptr, nullptr, nullptr));
  const Shape column{loan_.shape.rows, 1};
  const auto own = vector_.update(Side::device);
  for (Offset j = 0; j < loan_.shape.cols; ++j) {
    Vector<T> ours =
        Vector<T>::wrap(column, items_of(own.data() + j * column.rows, column), device());
    move(ours, items_of(loan_.items.get() + j * loan_.leading, column));
  }
  check(PetscLogEventEnd(copying, nullptr, nullptr, nullptr, nullptr));
}

Array::Array(Vec vector, Use use) : Array(borrow(vector, use), use) {}
Array::Array(Mat dense, Use use) : Array(borrow(dense, use), use) {}

Array::Array(Loan loan, Use use)
    : loan_(std::move(loan)),
      is_in_place_(loan_.is_on_gpu == device().is_cuda() && loan_.leading == loan_.shape.rows &&
                   reinterpret_cast<std::uintptr_t>(loan_.items.get()) % sizeof(T) == 0),
      vector_(is_in_place_
                  ? Vector<T>::wrap(loan_.shape, items_of(loan_.items.get(), loan_.shape), device())
                  : Vector<T>(loan_.shape, device())) {
  if (is_in_place_ || use == Use::write) return;
  for_each_column([](Vector<T>& ours, std::span<T> theirs) { ours.copy_from(theirs); });
}

void Array::commit() {
  if (is_in_place_) return;
  for_each_column([](Vector<T>& ours, std::span<T> theirs) { ours.copy_to(theirs); });
}

}  // namespace sparsa::petsc
