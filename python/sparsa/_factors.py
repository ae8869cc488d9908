"""Factorisations and triangular solves."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array
from ._core import Op
from ._devices import ordinal_for
from ._matrix import Matrix, as_matrix
from ._operator import Operator
from ._options import words_of


class _Substitution(Operator):
    """As an operator it is the inverse, so it can be a solver's M."""

    _solves: Sequence[_core.Operator]  # For each Op.

    def solve(self, b: Array, trans: Literal["N", "T", "H"] = "N", out: Array = None) -> Array:
        """Solves with the matrix, its transpose or its adjoint, in the matrix's precision."""
        if trans not in ("N", "T", "H"):
            raise ValueError(f"trans must be 'N', 'T' or 'H', not {trans!r}")
        return self._apply(self._solves["NTH".index(trans)].apply, b, out)

    def _adopt(self, A: Any, device: str | None) -> _core.Matrix:
        matrix = as_matrix(A, None if device is None else ordinal_for(device))._plain()
        self.shape, self.dtype, self._ordinal = matrix.shape, matrix.dtype, matrix._ordinal
        return matrix._matrix

    def _native(self) -> _core.Operator:
        return self._solves[Op.N.value]

    def _native_adjoint(self) -> _core.Operator:
        return self._solves[Op.H.value]


class Triangular(_Substitution):
    """Solves with one triangle of a square matrix, whose other entries are ignored.

    It follows the values of a `Matrix`. A view such as `A.T` is copied: use `trans` instead.
    """

    def __init__(
        self, A: Any, lower: bool = True, unit_diagonal: bool = False, device: str | None = None
    ) -> None:
        self._solves = _core.triangular(self._adopt(A, device), bool(lower), bool(unit_diagonal))


class Factor(_Substitution):
    """A[rows][:, columns] = L @ diag(D) @ U, exactly or on a pattern, with unit triangles.

    The options are `levels`, `ordering`, `shift`, `shift_amount` and `zero_pivot`. When the values
    of a `Matrix` change, the next solve factors again and reuses all analysis. A view such as `A.T`
    is copied: use `trans` instead. Raises ZeroPivotError.
    """

    def __init__(
        self,
        A: Any,
        kind: Literal["ilu", "icc", "lu", "cholesky"] = "lu",
        options: str = "",
        *,
        device: str | None = None,
        **keywords: object,
    ) -> None:
        words = words_of(options, {"pc_type": kind, **keywords})
        self._factor = _core.factorize(self._adopt(A, device), words)
        self._solves = [self._factor.solving(op) for op in Op]

    @property
    def L(self) -> Matrix:
        """A copy of the lower triangle, with its ones."""
        return Matrix._of(self._factor.lower())

    @property
    def U(self) -> Matrix:
        """A copy of the upper triangle, with its ones."""
        return Matrix._of(self._factor.upper())

    @property
    def D(self) -> NDArray[Any]:
        """The pivots."""
        pivots = np.empty(self.shape[0], self.dtype)
        self._factor.copy_pivots(pivots)
        return pivots

    @property
    def permutations(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The row and the column of A for each one of the factors."""
        rows, columns = np.empty((2, self.shape[0]), np.int32)
        self._factor.copy_permutations(rows, columns)
        return rows, columns

    @property
    def shift(self) -> float:
        """What the last factorisation had to add to the diagonal, or 0."""
        return self._factor.shift()
