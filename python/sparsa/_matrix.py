"""The sparse matrix, and its passage to and from other libraries."""

from __future__ import annotations

import numbers
import operator
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import (
    NUMPY,
    Array,
    Entries,
    Library,
    cupy_library,
    dense,
    library_of,
    require_matrix_shape,
    torch_library,
)
from ._core import Op
from ._devices import CPU, name_of, ordinal_for
from ._dtypes import SCALARS, DType, promoted, require_castable, scalar_type, supported
from ._operator import Operator, Work

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_INDEX, _OFFSET = np.dtype(np.int32), np.dtype(np.int64)


class Matrix(Operator):
    """A sparse matrix on the CPU or one GPU. Its pattern is fixed, and its values may change.

    It is a copy of `data`: a sparse matrix of SciPy, CuPy, PyTorch or Sparsa in any format, or a
    dense array. Duplicates are summed. `device` is "cpu", "cuda[:N]" or "auto"; by default it is
    the GPU that holds the data, or else the one of `set_default_device`. Integers become float64.
    """

    _takes_rows = True

    def __init__(self, data: Any, device: str | None = None, dtype: DTypeLike | None = None):
        if isinstance(data, Matrix):
            cast = data if dtype is None else data._as(supported(dtype))
            ordinal = data._ordinal if device is None else ordinal_for(device)
            self._hold(cast._plain()._matrix.copy_to(ordinal))
        else:
            library = library_of(data)
            self._hold(_assemble(library, library.entries(data), device, dtype))

    @classmethod
    def from_triplets(
        cls,
        rows: Array,
        columns: Array,
        values: Array,
        shape: tuple[int, int],
        device: str | None = None,
        dtype: DTypeLike | None = None,
    ) -> Self:
        """Entries come in any order, which `set_values` then takes, and duplicates are summed."""
        entries = Entries("coo", shape, rows, columns, values)
        return cls._of(_assemble(library_of(values), entries, device, dtype))

    @property
    def nnz(self) -> int:
        """The number of stored entries."""
        return self._matrix.nnz()

    @property
    def T(self) -> Matrix:
        """The transpose, as a view that follows this matrix's values."""
        return self._flipped(Op.T)

    @property
    def H(self) -> Matrix:
        """The conjugate transpose, as a view. Of a complex matrix, `A.T.H` is a copy."""
        return self._flipped(Op.H if self.dtype.kind == "c" else Op.T)

    def set_values(self, values: Any) -> None:
        """Replaces all values. Plans, factors, products and solvers follow at their next use.

        `values` is a sparse matrix whose pattern fits inside this one or, faster, an array like the
        `data` of the CSR, CSC or COO matrix that this was made from.
        """
        self._put(values, adds=False)

    def add_values(self, values: Any) -> None:
        """Adds to the values, which are given as to `set_values`."""
        self._put(values, adds=True)

    def copy(self) -> Matrix:
        """An independent matrix, also of a view."""
        return Matrix._of(self._matrix.copy())

    def to(self, device: str) -> Matrix:
        """This matrix if it is on the device, and otherwise a copy there."""
        return self._on(ordinal_for(device))

    def astype(self, dtype: DTypeLike) -> Matrix:
        """A copy with that dtype."""
        return Matrix(self, dtype=dtype)

    def diagonal(self) -> NDArray[Any]:
        """The main diagonal, as a NumPy array."""
        out = np.empty(min(self.shape), self.dtype)
        self._matrix.copy_diagonal(out)
        return out

    def toarray(self) -> NDArray[Any]:
        """A dense NumPy array."""
        return self.to_scipy().toarray()

    def to_scipy(self) -> csr_array[Any, tuple[int, int]]:
        """A copy, as a `scipy.sparse.csr_array`."""
        offsets, columns, values = self._csr(NUMPY, CPU)
        if self.nnz < 2**31:
            offsets = offsets.astype(_INDEX)
        return scipy.sparse.csr_array((values, columns, offsets), shape=self.shape)

    def to_cupy(self) -> Any:
        """A copy, as a `cupyx.scipy.sparse.csr_matrix`."""
        library = cupy_library()
        A = self.to("cuda") if self._ordinal == CPU else self
        with library.xp.cuda.Device(A._ordinal):
            offsets, columns, values = A._csr(library, A._ordinal)
            index = _INDEX if self.nnz < 2**31 else _OFFSET
            arrays = values, library.columns(columns, index), library.columns(offsets, index)
            return library.sparse.csr_matrix(arrays, shape=self.shape)

    def to_torch(self) -> Any:
        """A copy, as a sparse CSR tensor on the same device."""
        library = torch_library()
        offsets, columns, values = self._csr(library, self._ordinal)
        return library.xp.sparse_csr_tensor(
            offsets, columns.long(), values, self.shape, check_invariants=False
        )

    def matvec(self, x: Array, out: Array = None) -> Array:
        """A @ x. `out` takes the result, if it is contiguous and has its dtype."""
        return self._apply(self._multiply, x, out)

    def rmatvec(self, x: Array) -> Array:
        """A.H @ x"""
        if self.dtype.kind == "c" and self._matrix.op is Op.T:
            library, x = dense(x)
            return library.array(self.T.matvec(x.conj()).conj())
        return self.H.matvec(x)

    @overload
    def __matmul__(self, other: Matrix) -> Matrix: ...
    @overload
    def __matmul__(self, other: Array) -> Array: ...
    def __matmul__(self, other: Any) -> Any:
        library = library_of(other)
        y = library.result_for(other, self.dtype, self.shape)
        if y is None:
            return _product(self, other) if is_sparse(other) else self._apply(self._multiply, other)
        library.run(self._multiply, other, y)
        return y

    def __rmatmul__(self, other: Any) -> Any:
        if is_sparse(other):
            return _product(other, self)
        x = dense(other)[1]
        return self.T.matvec(x.T).T if x.ndim == 2 else self.T.matvec(x)

    def __add__(self, other: Any) -> Matrix:
        return _sum(self, 1, other) if is_sparse(other) else NotImplemented

    def __sub__(self, other: Any) -> Matrix:
        return _sum(self, -1, other) if is_sparse(other) else NotImplemented

    def __rsub__(self, other: Any) -> Matrix:
        return _sum(other, -1, self) if is_sparse(other) else NotImplemented

    def __mul__(self, alpha: complex) -> Matrix:
        if not isinstance(alpha, numbers.Number):
            return NotImplemented
        scaled = self._as(np.result_type(self.dtype, 1j if np.iscomplexobj(alpha) else 1))
        return Matrix._of(scaled._matrix.scaled(complex(alpha)))

    def __neg__(self) -> Matrix:
        return self * -1

    __radd__ = __add__
    __rmul__ = __mul__

    def __copy__(self) -> Matrix:
        return self.copy()  # Unlike a pickle, it keeps the order that `set_values` takes.

    def __deepcopy__(self, memo: object) -> Matrix:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Matrix, (self.to_scipy(), self.device)

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, {self.nnz} entries>"

    @classmethod
    def _of(cls, matrix: _core.Matrix) -> Self:
        A = cls.__new__(cls)
        A._hold(matrix)
        return A

    def _hold(self, matrix: _core.Matrix) -> None:
        self._matrix = matrix
        self._multiply = matrix.multiply
        self._ordinal = matrix.ordinal()
        self.shape = matrix.shape()
        self.dtype = SCALARS[matrix.scalar_type()]
        self._is_writable = True
        # Copies in double precision, for operands that are. Views share it, and a change clears it.
        self._widened: dict[Op, Matrix] = {}

    def _flipped(self, op: Op) -> Matrix:
        if self._matrix.op not in (Op.N, op):
            return self.copy()._flipped(op)
        view = Matrix._of(self._matrix.view(Op.N if self._matrix.op is op else op))
        view._is_writable, view._widened = self._is_writable, self._widened
        return view

    def _plain(self) -> Matrix:
        return self if self._matrix.op is Op.N else self.copy()

    def _on(self, ordinal: int) -> Matrix:
        return self if ordinal == self._ordinal else Matrix._of(self._matrix.copy_to(ordinal))

    def _as(self, dtype: DType) -> Matrix:
        if dtype == self.dtype:
            return self
        require_castable(self.dtype, dtype)
        return Matrix._of(self._matrix.converted(scalar_type(dtype)))

    def _csr(self, library: Library, ordinal: int) -> tuple[Array, Array, Array]:
        offsets = library.empty((self.shape[0] + 1,), _OFFSET, "F", ordinal)
        columns = library.empty((self.nnz,), _INDEX, "F", ordinal)
        values = library.empty((self.nnz,), self.dtype, "F", ordinal)
        library.run(self._plain()._matrix.copy_csr, offsets, columns, values)
        return offsets, columns, values

    def _put(self, values: Any, adds: bool) -> None:
        if not self._is_writable or self._matrix.op is not Op.N:
            raise ValueError("the values of a view or of a Product cannot be set: make a copy")
        if is_sparse(values):
            other = as_matrix(values, self._ordinal, self.dtype)._plain()
            self._matrix.put_matrix(other._matrix, adds)
        else:
            library, array = dense(values)
            items = _list(library, array, self.dtype, "values")
            library.run(lambda items: self._matrix.put_values(items, adds), items)
        self._widened.clear()

    def _apply_mixed(self, work: Work, library: Library, x: Array, out: Array) -> Array:
        bits = np.finfo(promoted(self.dtype, library.dtype(x))).bits
        if bits == np.finfo(self.dtype).bits:
            return super()._apply_mixed(work, library, x, out)
        if self._matrix.op not in self._widened:
            self._widened[self._matrix.op] = self._as(promoted(self.dtype, np.dtype(float)))
        return self._widened[self._matrix.op].matvec(x, out)

    def _native(self) -> _core.Operator:
        return _core.multiplying(self._matrix)

    def _native_adjoint(self) -> _core.Operator:
        return self.H._native()


def is_sparse(x: object) -> bool:
    return isinstance(x, Matrix) or library_of(x).is_sparse(x)


def location(x: Any) -> int:
    """The device that holds a matrix, an operator or an array; the CPU for anything else."""
    if isinstance(x, Operator):
        return x._ordinal
    library = library_of(x)
    if library is NUMPY or hasattr(x, "matvec"):
        return CPU
    return library.ordinal(x.data if hasattr(x, "format") else x)


def dtype_of(x: Any) -> DType:
    """The same for the dtype. An operator that has none counts as bool, which any other outranks."""
    if hasattr(x, "matvec"):
        dtype = getattr(x, "dtype", None)
        return np.dtype(bool if dtype is None else library_of(dtype).dtype(x))
    library = library_of(x)
    return library.dtype(x if library.is_sparse(x) else library.array(x))


def as_matrix(A: Any, ordinal: int | None = None, dtype: DType | None = None) -> Matrix:
    """A itself, and so something that follows its values, if it fits."""
    if not isinstance(A, Matrix):
        return Matrix(A, None if ordinal is None else name_of(ordinal), dtype)
    return A._as(A.dtype if dtype is None else dtype)._on(
        A._ordinal if ordinal is None else ordinal
    )


def common_place(*operands: Any) -> tuple[int, DType]:
    """The device of those that are Sparsa's, and the common dtype."""
    devices = {A.device for A in operands if isinstance(A, Matrix)}
    if len(devices) > 1:
        raise ValueError(f"the matrices are on {' and '.join(sorted(devices))}: move one with .to")
    ordinal = ordinal_for(next(iter(devices), None), location(operands[0]))
    return ordinal, promoted(*map(dtype_of, operands))


def alike(*operands: Any) -> list[Matrix]:
    places = {(A._ordinal, A.dtype) if isinstance(A, Matrix) else None for A in operands}
    if len(places) == 1 and None not in places:
        return list(operands)
    place = common_place(*operands)
    return [as_matrix(A, *place) for A in operands]


def _product(left: Any, right: Any) -> Matrix:
    return Matrix._of(_core.product([A._matrix for A in alike(left, right)], None).matrix())


def _sum(left: Any, beta: float, right: Any) -> Matrix:
    A, B = alike(left, right)
    return Matrix._of(A._matrix.added(beta, B._matrix))


def _list(library: Library, array: Array, dtype: DType, name: str) -> Array:
    if array.ndim != 1:
        raise ValueError(f"{name} must have 1 dimension, not the shape {tuple(array.shape)}")
    return library.columns(array, dtype)


def _indices(library: Library, indices: Array, values: Array) -> Array:
    array = library.array(indices, like=values)
    dtype = library.dtype(array)
    if dtype.kind not in "iu":
        if array.shape != (0,):
            raise TypeError(f"indices must be integers, not {dtype}")
        return library.empty((0,), _INDEX, "F", library.ordinal(values))
    return _list(library, array, _INDEX if dtype == _INDEX else _OFFSET, "indices")


def _assemble(
    library: Library, entries: Entries, device: str | None, dtype: DTypeLike | None
) -> _core.Matrix:
    require_matrix_shape(entries.shape)
    shape = operator.index(entries.shape[0]), operator.index(entries.shape[1])
    values = library.array(entries.values)
    wanted = promoted(library.dtype(values)) if dtype is None else supported(dtype)
    values = _list(library, values, wanted, "values")
    major, minor = (_indices(library, part, values) for part in (entries.major, entries.minor))
    if len(values) != len(minor):  # In C++, no values stand for zeros.
        raise ValueError(f"there are {len(minor)} entries, but {len(values)} values")
    source = library.ordinal(values)
    target = ordinal_for(device, source)
    first = target if source == CPU else source  # Only its own GPU can read the data.
    matrix = library.run(
        lambda i, j, a: _core.assemble(entries.format, shape, i, j, a, scalar_type(wanted), first),
        major,
        minor,
        values,
    )
    return matrix if first == target else matrix.copy_to(target)
