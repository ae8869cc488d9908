"""Sparse products that keep their symbolic phase."""

from typing import Any

from . import _core
from ._matrix import Matrix, alike, as_matrix, common_place


class Product:
    """The product of two or three matrices or views, which follows their values.

    The pattern is found once. `budget` limits the workspace, in bytes, and changes no bit.
    """

    def __init__(self, *factors: Any, budget: int | None = None) -> None:
        if len(factors) not in (2, 3):
            raise TypeError(f"a Product has 2 or 3 factors, not {len(factors)}")
        if budget is not None and budget < 0:
            raise ValueError(f"the budget must be at least 0 bytes, not {budget}")
        matrices = alike(*factors)
        for given, used in zip(factors, matrices, strict=True):
            if isinstance(given, Matrix) and given is not used:
                raise TypeError(f"a Product of {used.dtype} cannot follow a {given.dtype} factor")
        self._product = _core.product([A._matrix for A in matrices], budget)
        self._result = Matrix._of(self._product.matrix())
        self._result._is_writable = False

    @property
    def matrix(self) -> Matrix:
        """The result, computed again in place first if a factor's values have changed."""
        self._product.matrix()
        self._result._widened.clear()
        return self._result


def ptap(A: Any, P: Any, *, budget: int | None = None) -> Product:
    """P.T @ A @ P, which does not conjugate; `Product(P.H, A, P)` does."""
    P = _beside(P, A)
    return Product(P.T, A, P, budget=budget)


def rart(A: Any, R: Any, *, budget: int | None = None) -> Product:
    """R @ A @ R.T, which does not conjugate."""
    R = _beside(R, A)
    return Product(R, A, R.T, budget=budget)


def _beside(P: Any, A: Any) -> Matrix:
    return P if isinstance(P, Matrix) else as_matrix(P, *common_place(A, P))
