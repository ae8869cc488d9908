"""What differs between NumPy, CuPy and PyTorch. The last two are never imported unasked.

Results are allocated by the caller's own library, and pass to the compiled module through DLPack
like the inputs. Sparsa works on a GPU's default stream; `run` orders the caller's stream round it.
"""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ._devices import CPU
from ._dtypes import DType, promoted, require_castable

Array: TypeAlias = Any
Result = TypeVar("Result")


class Entries(NamedTuple):
    """A sparse matrix's arrays. For "coo", `major` holds the rows."""

    format: str
    shape: tuple[int, ...]
    major: Array
    minor: Array
    values: Array


class Library:
    """NumPy and SciPy."""

    def __init__(self, dense: str = "numpy", sparse: str = "scipy.sparse") -> None:
        self.xp: Any = importlib.import_module(dense)
        self.sparse: Any = importlib.import_module(sparse)

    def result_for(self, x: Any, dtype: DType, shape: tuple[int, int]) -> Array:
        """The short way for small calls: room for a map's result if x is a vector that it can read
        as it is, and otherwise None."""
        if (
            type(x) is self.xp.ndarray
            and x.dtype == dtype
            and x.shape == (shape[1],)
            and x.strides == (dtype.itemsize,)
        ):
            return self.empty((shape[0],), dtype, "C", self.ordinal(x))
        return None

    def array(self, x: object, like: Array = None) -> Array:
        """A plain dense array of this library, on the device of `like`."""
        if hasattr(x, "__dlpack__") and not hasattr(x, "__array__"):
            return self.xp.from_dlpack(x)
        array = self.xp.asarray(x)
        if array.ndim == 0 and array.dtype.kind in "OSU":
            raise TypeError(f"expected an array or a matrix, not {type(x).__name__}")
        return array

    def dtype(self, x: Array) -> DType:
        dtype: DType = x.dtype
        return dtype

    def ordinal(self, x: Array) -> int:
        return CPU

    def empty(self, shape: tuple[int, ...], dtype: DType, order: str, ordinal: int) -> Array:
        return self.xp.empty(shape, dtype, order)

    def order(self, x: Array) -> str | None:
        """How x is contiguous: "F", "C" or not at all."""
        flags = x.flags
        return "F" if flags.f_contiguous else "C" if flags.c_contiguous else None

    def copy(self, x: Array, dtype: DType) -> Array:
        """In Fortran order."""
        require_castable(self.dtype(x), dtype)
        result = self.empty(x.shape, dtype, "F", self.ordinal(x))
        result[...] = x
        return result

    def columns(self, x: Array, dtype: DType) -> Array:
        """In Fortran order, without a copy if x is."""
        return x if self.dtype(x) == dtype and self.order(x) == "F" else self.copy(x, dtype)

    def run(self, work: Callable[..., Result], *arrays: Array) -> Result:
        """Calls compiled code on arrays of this library."""
        return work(*arrays)

    def mark_changed(self, x: Array) -> None:
        """Tells the library that compiled code has written to x."""

    def is_sparse(self, x: object) -> bool:
        return bool(self.sparse.issparse(x))

    def entries(self, matrix: Any) -> Entries:
        if not self.is_sparse(matrix):
            return self.dense_entries(self.array(matrix))
        if matrix.format not in ("csr", "csc", "coo"):
            matrix = matrix.tocsr()
        if matrix.format == "coo":
            return Entries("coo", matrix.shape, matrix.row, matrix.col, matrix.data)
        indices, values = matrix.indices[: matrix.nnz], matrix.data[: matrix.nnz]
        return Entries(matrix.format, matrix.shape, matrix.indptr, indices, values)

    def dense_entries(self, x: Array) -> Entries:
        require_matrix_shape(x.shape)
        rows, columns = self.xp.where(x != 0)
        return Entries("coo", x.shape, rows, columns, x[rows, columns])


class CuPy(Library):
    def __init__(self) -> None:
        super().__init__("cupy", "cupyx.scipy.sparse")
        PLAIN_ARRAYS[self.xp.ndarray] = self

    def ordinal(self, x: Array) -> int:
        return int(x.data.device_id)

    def empty(self, shape: tuple[int, ...], dtype: DType, order: str, ordinal: int) -> Array:
        if ordinal == self.xp.cuda.runtime.getDevice():
            return self.xp.empty(shape, dtype, order)
        with self.xp.cuda.Device(ordinal):
            return self.xp.empty(shape, dtype, order)

    def run(self, work: Callable[..., Result], *arrays: Array) -> Result:
        cuda, ordinal = self.xp.cuda, self.ordinal(arrays[0])
        stream = cuda.get_current_stream(ordinal)
        if stream.ptr == 0:
            return work(*arrays)
        with cuda.Device(ordinal):
            try:
                return work(*(x.__dlpack__(stream=1) for x in arrays))  # 1 is the default stream.
            finally:
                stream.wait_event(cuda.Stream.null.record())


class PyTorch(Library):
    def __init__(self) -> None:
        super().__init__("torch", "torch.sparse")
        self.to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack
        names = "bool uint8 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
        self.own_dtypes = {np.dtype(name): getattr(self.xp, name) for name in names.split()}
        self.dtypes = {own: dtype for dtype, own in self.own_dtypes.items()}
        self.dtypes[self.xp.bfloat16] = np.dtype("float16")  # Both become float32.
        # What Triton uses. The public way builds a Stream object at each call.
        self.raw_stream = getattr(self.xp._C, "_cuda_getCurrentRawStream", None) or (
            lambda ordinal: self.xp.cuda.current_stream(ordinal).cuda_stream
        )

    def result_for(self, x: Any, dtype: DType, shape: tuple[int, int]) -> Array:
        if (
            type(x) is self.xp.Tensor
            and x.dtype is self.own_dtypes[dtype]
            and x.layout is self.xp.strided
            and x.shape == (shape[1],)
            and x.is_contiguous()
            and (x.is_cuda or x.is_cpu)
            and not (x.requires_grad or x.is_neg() or x.is_conj())
        ):
            return x.new_empty(shape[0])
        return None

    def array(self, x: Any, like: Array = None) -> Array:
        if not isinstance(x, self.xp.Tensor):
            x = self.xp.as_tensor(x.copy() if isinstance(x, np.ndarray) else np.array(x))
        if x.requires_grad:
            if self.xp.is_grad_enabled():
                raise ValueError("Sparsa does not propagate gradients: pass tensor.detach()")
            x = x.detach()
        # DLPack would drop these two pending operations.
        if x.is_conj() or x.is_neg():
            x = x.resolve_conj().resolve_neg()
        return x if like is None else x.to(like.device)

    def dtype(self, x: Array) -> DType:
        if x.dtype not in self.dtypes:
            raise TypeError(f"Sparsa cannot use a tensor of {x.dtype}")
        return self.dtypes[x.dtype]

    def ordinal(self, x: Array) -> int:
        if not (x.is_cpu or x.is_cuda):
            raise ValueError(f"Sparsa cannot use a tensor on {x.device}")
        return int(x.get_device())

    def empty(self, shape: tuple[int, ...], dtype: DType, order: str, ordinal: int) -> Array:
        device = "cpu" if ordinal == CPU else ordinal
        if order == "F" and len(shape) == 2:
            return self.empty(shape[::-1], dtype, "C", ordinal).T
        return self.xp.empty(shape, dtype=self.own_dtypes[dtype], device=device)

    def order(self, x: Array) -> str | None:
        if x.ndim == 2 and x.T.is_contiguous():
            return "F"
        return None if not x.is_contiguous() else "C" if x.ndim > 1 else "F"

    def run(self, work: Callable[..., Result], *arrays: Array) -> Result:
        capsules = map(self.to_dlpack, arrays)
        if not arrays[0].is_cuda or self.raw_stream(ordinal := arrays[0].get_device()) == 0:
            return work(*capsules)
        stream = self.xp.cuda.current_stream(ordinal)
        default = self.xp.cuda.default_stream(ordinal)
        default.wait_stream(stream)
        try:
            return work(*capsules)
        finally:
            stream.wait_stream(default)

    def mark_changed(self, x: Array) -> None:
        self.xp.autograd.graph.increment_version(x)  # A backward pass may have saved x.

    def is_sparse(self, x: Any) -> bool:
        return bool(x.layout != self.xp.strided)

    def entries(self, matrix: Any) -> Entries:
        x, shape = self.array(matrix), tuple(matrix.shape)
        if not self.is_sparse(x):
            return self.dense_entries(x)
        require_matrix_shape(shape)
        if x.dense_dim() > 0:
            return self.dense_entries(x.to_dense())
        if x.layout == self.xp.sparse_csr:
            return Entries("csr", shape, x.crow_indices(), x.col_indices(), x.values())
        if x.layout == self.xp.sparse_csc:
            return Entries("csc", shape, x.ccol_indices(), x.row_indices(), x.values())
        x = x.to_sparse_coo()
        # Without the underscores, duplicates would have to be summed first.
        return Entries("coo", shape, x._indices()[0], x._indices()[1], x._values())


NUMPY = Library()
PLAIN_ARRAYS: dict[type, Library] = {np.ndarray: NUMPY}  # Types that need no further look.
cupy_library = cache(CuPy)
torch_library = cache(PyTorch)


@cache
def _library_of_type(kind: type) -> Library:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if packages & {"cupy", "cupyx"}:
        return cupy_library()
    return torch_library() if "torch" in packages else NUMPY


def library_of(x: Any) -> Library:
    """NumPy for whatever is not CuPy's or PyTorch's."""
    kind: type = type(x)
    return _library_of_type(kind)


def dense(x: object) -> tuple[Library, Array]:
    if library := PLAIN_ARRAYS.get(type(x)):
        return library, x
    library = library_of(x)
    if library.is_sparse(x):
        raise TypeError(f"expected a dense array, not a sparse {type(x).__name__}")
    return library, library.array(x)


def require_matrix_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(f"a matrix has 2 dimensions, but this one has the shape {tuple(shape)}")


def require_rows(x: Array, rows: int, name: str) -> None:
    shape = x.shape
    if len(shape) not in (1, 2) or shape[0] != rows:
        raise ValueError(f"{name} has the shape {tuple(shape)}, not ({rows},) or ({rows}, k)")


class Cast:
    """Takes an operand to a linear map's dtype, and the result to the common dtype of the two.

    For a real map, a complex operand becomes its real parts' columns and then its imaginary parts'.
    """

    def __init__(self, library: Library, operand: Array, dtype: DType) -> None:
        self._library, self._inner, self._ndim = library, dtype, operand.ndim
        self.dtype = promoted(dtype, library.dtype(operand))
        self._splits = self.dtype.kind != dtype.kind

    def operand(self, x: Array) -> Array:
        library = self._library
        if not self._splits:
            return library.copy(x, self._inner)
        block = x if x.ndim == 2 else x[:, None]
        rows, count = block.shape
        parts = library.empty((rows, 2 * count), self._inner, "F", library.ordinal(x))
        parts[:, :count] = block.real
        parts[:, count:] = block.imag if library.dtype(x).kind == "c" else 0
        return parts

    def result(self, y: Array) -> Array:
        library = self._library
        if not self._splits:
            return library.columns(y, self.dtype)
        count = y.shape[1] // 2
        z = library.empty((y.shape[0], count), self.dtype, "F", library.ordinal(y))
        z.real[...] = y[:, :count]
        z.imag[...] = y[:, count:]
        return z if self._ndim == 2 else z[:, 0]
