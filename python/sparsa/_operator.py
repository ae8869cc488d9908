"""What matrices, factors and preconditioners share: they map dense arrays to dense arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

from . import _core
from ._arrays import Array, Cast, Library, dense, require_rows
from ._devices import name_of
from ._dtypes import DType

Work: TypeAlias = Callable[[Array, Array], None]


class Operator(ABC):
    """A linear map that SciPy's and CuPy's solvers take as a LinearOperator.

    Sparsa's own solvers apply it without calling Python. An operand has one or two dimensions. The
    result is an array of the operand's library and device, and of the two's common dtype.
    """

    shape: tuple[int, int]
    dtype: DType
    ndim = 2

    _ordinal: int
    _takes_rows = False  # Whether a block may be in C order.
    __array_ufunc__ = None  # So that NumPy leaves `x @ A` and `2.0 * A` to this class.

    @property
    def device(self) -> str:
        """Where it works: "cpu" or "cuda:N"."""
        return name_of(self._ordinal)

    def matvec(self, x: Array, out: Array = None) -> Array:
        """Applies it to x. `out` takes the result, if it is contiguous and has its dtype."""
        return self._apply(self._native().apply, x, out)

    def rmatvec(self, x: Array) -> Array:
        """Applies its conjugate transpose to x."""
        return self._apply(self._native_adjoint().apply, x)

    def matmat(self, x: Array) -> Array:
        """The same as `matvec`."""
        return self.matvec(x)

    def rmatmat(self, x: Array) -> Array:
        """The same as `rmatvec`."""
        return self.rmatvec(x)

    def __matmul__(self, x: Array) -> Array:
        return self.matvec(x)

    def __repr__(self) -> str:
        rows, columns = self.shape
        return f"<sparsa.{type(self).__name__}, {rows} x {columns}, {self.dtype}, {self.device}>"

    @abstractmethod
    def _native(self) -> _core.Operator: ...

    @abstractmethod
    def _native_adjoint(self) -> _core.Operator: ...

    def _apply(self, work: Work, x: Array, out: Array = None) -> Array:
        library, x = dense(x)
        require_rows(x, self.shape[1], "the operand")
        if library.dtype(x) != self.dtype:
            return self._apply_mixed(work, library, x, out)
        order = library.order(x)
        if order != "F" and not (order and self._takes_rows):
            x, order = library.copy(x, self.dtype), "F"
        shape = (self.shape[0],) if x.ndim == 1 else (self.shape[0], x.shape[1])
        if out is None:
            out = library.empty(shape, self.dtype, order, library.ordinal(x))
        else:
            _require_out(library, out, x, shape, self.dtype)
            library.mark_changed(out)
        library.run(work, x, out)
        return out

    def _apply_mixed(self, work: Work, library: Library, x: Array, out: Array) -> Array:
        """Works in this operator's precision."""
        cast = Cast(library, x, self.dtype)
        y = cast.result(self._apply(work, cast.operand(x)))
        if out is None:
            return y
        _require_out(library, out, x, tuple(y.shape), cast.dtype)
        out[...] = y
        return out


def _require_out(
    library: Library, out: Array, x: Array, shape: tuple[int, ...], dtype: DType
) -> None:
    owner, plain = dense(out)
    if owner is not library or plain is not out or library.ordinal(out) != library.ordinal(x):
        raise TypeError("out must be a plain array of the operand's library and device")
    if out.shape != shape or library.dtype(out) != dtype:
        raise ValueError(f"out must be {shape} {dtype}, not {tuple(out.shape)} {out.dtype}")
    if not getattr(getattr(out, "flags", None), "writeable", True):
        raise ValueError("out is read-only")
