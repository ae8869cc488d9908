"""Solving A x = b."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import Array, Cast, dense, library_of, require_rows
from ._callbacks import Callbacks
from ._devices import CPU, name_of, ordinal_for
from ._dtypes import DType, promoted, scalar_type, supported
from ._matrix import Matrix, as_matrix, dtype_of, location
from ._operator import Operator
from ._options import words_of
from ._reports import ConvergenceError, Report, Step


class Solver:
    """Solves with one matrix again and again. Given a `Matrix`, it follows its values.

    A is what `Matrix` takes, or an operator with `shape` and `matvec`. Options are a string of
    PETSc's, and keywords: the same names without the dash, `-ksp_` ones without that prefix too
    (`rtol`), or `method`, `preconditioner`, `max_iterations`, `restart`, `block_size` and those of
    `Factor`. `options_help` lists them. With none, the solver chooses a method.

    M approximates the inverse of A, as in SciPy. P is a matrix to build the preconditioner from in
    place of A. The columns of `null_space` span what A maps to zero, and those of
    `near_null_space` guide multigrid. `callback` is given each `Step`, from 0 on; what it raises
    ends the solve.
    """

    shape: tuple[int, int]
    dtype: DType  #: That of its arithmetic.

    def __init__(
        self,
        A: Any,
        options: str = "",
        *,
        M: Any = None,
        P: Any = None,
        null_space: Array = None,
        near_null_space: Array = None,
        callback: Callable[[Step], object] | None = None,
        device: str | None = None,
        dtype: DTypeLike | None = None,
        **keywords: object,
    ) -> None:
        if M is not None and P is not None:
            raise ValueError("give M or P, not both")
        self._ordinal = place_for(device, A, M, P)
        self.dtype = promoted(dtype_of(A)) if dtype is None else supported(dtype)
        self._A = self._M = None  # What only Python can apply.
        self._callback = callback
        words = words_of(options, keywords)
        watches = callback is not None
        if has_entries(A):
            matrix = as_matrix(A, self._ordinal, self.dtype)
            self.shape = matrix.shape
            self._solver = _core.matrix_solver(matrix._matrix, words, watches)
        else:
            self._A, self.shape = A, (int(A.shape[0]), int(A.shape[1]))
            kind = scalar_type(self.dtype)
            self._solver = _core.callback_solver(self.shape, kind, self._ordinal, words, watches)
        if P is not None:
            source = as_matrix(P, self._ordinal, self.dtype)._plain()
            self._solver.precondition_with_matrix(source._matrix)
        if M is not None:
            self._precondition_with(M)
        if null_space is not None:
            self._give(self._solver.set_null_space, null_space, "null_space")
        if near_null_space is not None:
            self._give(self._solver.set_near_null_space, near_null_space, "near_null_space")

    @property
    def device(self) -> str:
        """Where it works: "cpu" or "cuda:N"."""
        return name_of(self._ordinal)

    def solve(
        self, b: Array, x0: Array = None, *, rtol: float | None = None, check: bool = True
    ) -> tuple[Array, Report]:
        """Solves for each column of b, from x0 or zero. x is an array of b's library and device.

        Unless `check` is off, raises ConvergenceError, which carries x and the report.
        """
        library, finish, (rows, columns) = library_of(b), None, self.shape
        x = library.result_for(b, self.dtype, (columns, rows)) if x0 is None else None
        if x is None:
            b, x, finish = self._arrays_for(b, x0)
        calls = None
        if self._A is not None or self._M is not None or self._callback is not None:
            calls = Callbacks(self._A, self._M, self._callback, library, x, len(b), finish)
        report = Report(
            *library.run(partial(self._solver.solve, x0 is not None, rtol, calls), b, x)
        )
        x = x if finish is None else finish(x)
        if check and not report.converged:
            raise ConvergenceError(x, report)
        return x, report

    def reuse_preconditioner(self, reuse: bool = True) -> None:
        """Keeps the preconditioner when the matrix's values change, until it is turned off."""
        self._solver.reuse_preconditioner(bool(reuse))

    def _arrays_for(
        self, b: Array, x0: Array
    ) -> tuple[Array, Array, Callable[[Array], Array] | None]:
        """b and x as the compiled solver takes them, and what then makes a solution of x."""
        library, b = dense(b)
        require_rows(b, self.shape[0], "b")
        if x0 is not None:
            x0 = library.array(x0, like=b)
            if x0.shape != (shape := (self.shape[1], *b.shape[1:])):
                raise ValueError(f"x0 has the shape {tuple(x0.shape)}, not {shape}")
        finish = None
        if library.dtype(b) != self.dtype:
            cast = Cast(library, b, self.dtype)
            b, x0, finish = cast.operand(b), None if x0 is None else cast.operand(x0), cast.result
        elif library.order(b) != "F":
            b = library.copy(b, self.dtype)
        if x0 is None:
            x = library.empty((self.shape[1], *b.shape[1:]), self.dtype, "F", library.ordinal(b))
        else:
            x = library.copy(x0, self.dtype)
        return b, x, finish

    def _give(self, take: Callable[[Array], None], vectors: Array, name: str) -> None:
        library, block = dense(vectors)
        require_rows(block, self.shape[1], name)
        library.run(take, library.columns(block, self.dtype))

    def _precondition_with(self, M: Any) -> None:
        if has_entries(M):
            M = as_matrix(M, self._ordinal, self.dtype)
        size = self.shape[1]
        if tuple(M.shape) != (size, size):
            raise ValueError(f"M has the shape {tuple(M.shape)}, not {(size, size)}")
        if isinstance(M, Operator) and (M._ordinal, M.dtype) == (self._ordinal, self.dtype):
            self._solver.precondition_with(M._native(), M._native_adjoint())
        else:
            self._M = M
            self._solver.precondition_with_callbacks()


def solve(
    A: Any, b: Array, options: str = "", *, x0: Array = None, check: bool = True, **keywords: Any
) -> tuple[Array, Report]:
    """Solves A x = b once, in the common dtype of A and b. The arguments are `Solver`'s.

    Unless `check` is off, raises ConvergenceError, which carries x and the report.
    """
    b = dense(b)[1]
    operands = [A, keywords.get("M"), keywords.get("P"), b]
    keywords["device"] = name_of(place_for(keywords.get("device"), *operands))
    if keywords.get("dtype") is None:
        keywords["dtype"] = promoted(dtype_of(A), dtype_of(b))
    return Solver(A, options, **keywords).solve(b, x0, check=check)


class Preconditioner(Operator):
    """One of a solver's preconditioners, as an operator to give any solver as M.

    `kind` is a value of `-pc_type`, and the other arguments are `Solver`'s. It is built at once.
    Given a `Matrix`, it follows its values, unless `reuse_preconditioner` is on.
    """

    def __init__(self, A: Any, kind: str, options: str = "", **keywords: Any) -> None:
        if "M" in keywords:
            raise TypeError("a preconditioner is built from A, and takes no M")
        place = place_for(keywords.pop("device", None), A)
        dtype = keywords.pop("dtype", None)
        self._matrix = as_matrix(A, place, None if dtype is None else supported(dtype))
        self.shape, self.dtype, self._ordinal = self._matrix.shape, self._matrix.dtype, place
        fixed = {"ksp_type": "preonly", "pc_type": kind}
        self._options = options
        self._keywords: dict[str, Any] = {**keywords, **fixed, "callback": None}
        solver = Solver(self._matrix, options, **self._keywords)
        self._forward = solver._solver.as_operator()
        self.matvec(np.zeros(self.shape[0], self.dtype))

    def _native(self) -> _core.Operator:
        return self._forward

    def _native_adjoint(self) -> _core.Operator:
        return self._adjoint

    @cached_property
    def _adjoint(self) -> _core.Operator:
        """A second one, of the adjoint matrix, which is built only if a method applies it."""
        return Solver(self._matrix.H, self._options, **self._keywords)._solver.as_operator()


def amg(A: Any, options: str = "", **keywords: Any) -> Preconditioner:
    """A V-cycle of smoothed-aggregation multigrid. The arguments are `Preconditioner`'s."""
    return Preconditioner(A, "gamg", options, **keywords)


def rigid_body_modes(coordinates: Array) -> Array:
    """The translations and rotations of nodes with 1 to 3 coordinates, one node a row.

    They are the `near_null_space` of an elastic body whose unknowns are numbered node by node.
    """
    library, points = dense(coordinates)
    if points.ndim != 2 or points.shape[1] not in (1, 2, 3):
        raise ValueError(f"coordinates has the shape {tuple(points.shape)}, not (nodes, 1 to 3)")
    (nodes, axes), dtype, ordinal = points.shape, np.dtype(float), library.ordinal(points)
    modes = library.empty((nodes * axes, axes * (axes + 1) // 2), dtype, "F", ordinal)
    library.run(
        partial(_core.copy_rigid_body_modes, ordinal), library.columns(points, dtype), modes
    )
    return modes


def has_entries(A: Any) -> bool:
    return isinstance(A, Matrix) or not hasattr(A, "matvec")


def place_for(device: str | None, A: Any, *others: Any) -> int:
    """Where Sparsa's operands are, else a GPU that holds some, else the default for a matrix."""
    if device is not None:
        return ordinal_for(device)
    for operand in (A, *others):
        if isinstance(operand, Operator):
            return operand._ordinal
    ordinal = max(map(location, (A, *others)))
    return ordinal_for(None, ordinal) if has_entries(A) or ordinal != CPU else CPU
