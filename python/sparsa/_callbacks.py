"""What a running solver calls in Python."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _core
from ._arrays import Array, Library
from ._reports import Step


@dataclass(slots=True)
class Callbacks:
    """Operators get copies of the solver's vectors, as arrays like x, and may keep them."""

    A: Any
    M: Any
    callback: Callable[[Step], object] | None
    library: Library
    x: Array
    rows: int
    finish: Callable[[Array], Array] | None  # Makes a solution of what the solver holds.

    def multiply(self, x: _core.Source, y: _core.Target, is_adjoint: bool) -> None:
        rows, columns = self.rows, self.x.shape[0]
        if is_adjoint:
            self._apply(self.A.rmatvec, x, rows, y, columns)
        else:
            self._apply(self.A.matvec, x, columns, y, rows)

    def precondition(self, x: _core.Source, y: _core.Target, is_adjoint: bool) -> None:
        size = self.x.shape[0]
        self._apply(self.M.rmatvec if is_adjoint else self.M.matvec, x, size, y, size)

    def on_step(self, iteration: int, norm: float, relative: float, x: _core.Source) -> None:
        def solution() -> Array:
            held = self._fetch(x, self.x.shape)
            return held if self.finish is None else self.finish(held)

        step = Step(iteration, norm, relative, solution)
        try:
            if self.callback is not None:
                self.callback(step)
        finally:
            step._solution = None

    def _fetch(self, source: _core.Source, shape: tuple[int, ...]) -> Array:
        library = self.library
        array = library.empty(shape, library.dtype(self.x), "F", library.ordinal(self.x))
        library.run(source.copy_to, array)
        return array

    def _apply(
        self, work: Callable[[Array], Array], x: _core.Source, size: int, y: _core.Target, rows: int
    ) -> None:
        result = self.library.array(work(self._fetch(x, (size,))), like=self.x)
        if result.shape not in ((rows,), (rows, 1)):
            raise ValueError(f"an operator returned the shape {tuple(result.shape)}, not ({rows},)")
        self.library.run(y.copy_from, self.library.columns(result, self.library.dtype(self.x)))
