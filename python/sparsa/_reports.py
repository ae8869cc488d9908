"""How a solve goes and ends."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._arrays import Array


@dataclass(slots=True)
class Outcome:
    """How one right-hand side fared. Both errors come from r = b - A x, computed afresh."""

    converged: bool
    reason: str  #: PETSc's spelling, such as "CONVERGED_RTOL".
    iterations: int
    relative_residual: float  #: |r| / |b| in the 2-norm.
    backward_error: float  #: |r| / (|A| |x| + |b|) in the infinity norm.


@dataclass(slots=True)
class Report(Outcome):
    """The worst outcome over the right-hand sides, and what ran."""

    columns: list[Outcome]  #: Empty for a single right-hand side.
    method: str
    preconditioner: str
    setup_seconds: float
    solve_seconds: float
    message: str  #: What happened and, after a failure, what to try.


@dataclass(slots=True)
class Step:
    """A solve under way. With several right-hand sides, each figure is the largest."""

    iteration: int
    residual_norm: float
    relative_residual: float  #: By the method's own recurrence.
    _solution: Callable[[], Array] | None = field(repr=False)

    def solution(self) -> Array:
        """A copy of x as it stands. Only the callback that was given this step can ask."""
        if self._solution is None:
            raise RuntimeError("a step's solution is gone once its callback has returned")
        return self._solution()


class ConvergenceError(RuntimeError):
    """A solve did not converge. `x` is what it reached, and `report` says why."""

    def __init__(self, x: Array, report: Report) -> None:
        super().__init__(
            f"{report.method} with {report.preconditioner} ended with {report.reason} after "
            f"{report.iterations} iterations, at a relative residual of "
            f"{report.relative_residual:.3g}. {report.message}"
        )
        self.x = x
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.x, self.report)


class ZeroPivotError(np.linalg.LinAlgError, RuntimeError):
    """A pivot is absent, zero or too small in `row`. SciPy raises either of the two bases."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.row)
