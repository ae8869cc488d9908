"""Solvers with the signatures and return values of `scipy.sparse.linalg`.

They take SciPy's, CuPy's and PyTorch's matrices and arrays, and any LinearOperator. `info` is 0 if
the true residual passes, the number of iterations if it does not, and negative after a breakdown.
"""

import math
import warnings
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, MatrixRankWarning, aslinearoperator

from ._arrays import Array, dense, require_rows
from ._dtypes import promoted
from ._factors import Factor, Triangular
from ._matrix import Matrix, as_matrix, dtype_of, is_sparse
from ._reports import Report, Step
from ._solver import Solver, has_entries, place_for, solve

__all__ = [
    "LinearOperator",
    "SuperLU",
    "aslinearoperator",
    "bicg",
    "bicgstab",
    "cg",
    "gmres",
    "lsqr",
    "minres",
    "splu",
    "spsolve",
    "spsolve_triangular",
    "tfqmr",
]

Callback: TypeAlias = Callable[[Any], object] | None
Watcher: TypeAlias = Callable[[Step], object] | None

_BREAKDOWN = -10
_UNFINISHED = ("DIVERGED_ITS", "DIVERGED_STAGNATION", "DIVERGED_SINGULAR")
_ORDERINGS = {None: "auto", "NATURAL": "natural"} | dict.fromkeys(
    ("COLAMD", "MMD_ATA", "MMD_AT_PLUS_A"), "auto"
)


def cg(
    A: Any,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Array, int]:
    """Conjugate gradients, for a Hermitian definite matrix."""
    return _iterate("cg", A, b, x0, rtol, atol, maxiter, M, _giving_x(callback))


def bicg(
    A: Any,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Array, int]:
    """Biconjugate gradients. Operators need `rmatvec`."""
    return _iterate("bicg", A, b, x0, rtol, atol, maxiter, M, _giving_x(callback))


def bicgstab(
    A: Any,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Array, int]:
    """Stabilised biconjugate gradients."""
    return _iterate("bcgs", A, b, x0, rtol, atol, maxiter, M, _giving_x(callback))


def tfqmr(
    A: Any,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
) -> tuple[Array, int]:
    """Transpose-free QMR. An iteration has two multiplies, where SciPy's has one."""
    watcher = _giving_x(callback)
    return _iterate("tfqmr", A, b, x0, rtol, atol, maxiter, M, watcher, converged_reason=show)


def minres(
    A: Any,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Array, int]:
    """Solves (A - shift I) x = b for a Hermitian A. `check` looks at matrices, not operators."""
    if has_entries(A) and (check or shift):
        A = as_matrix(A, place_for(None, A, M, b), promoted(dtype_of(A), dtype_of(b)))
        if check and not A._matrix.is_hermitian(math.sqrt(np.finfo(A.dtype).eps)):
            raise ValueError("non-symmetric matrix")
    if shift:
        A = _shifted(A, shift)
    return _iterate("minres", A, b, x0, rtol, 0, maxiter, M, _giving_x(callback), monitor=show)


def gmres(
    A: Any,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: Literal["x", "pr_norm", "legacy"] | None = None,
) -> tuple[Array, int]:
    """GMRES, preconditioned on the right. `maxiter` counts cycles of `restart` (20) steps.

    The callback gets x after each cycle ("x"), or the relative residual after each step ("pr_norm",
    and "legacy", with which `maxiter` counts steps).
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"Unknown callback_type: {callback_type!r}")
    b = _vector(b, "b")
    cycle = min(20 if restart is None else restart, max(len(b), 1))
    unit = 1 if callback is not None and callback_type in (None, "legacy") else cycle
    steps = 0

    def watch(step: Step) -> None:
        nonlocal steps
        steps = step.iteration
        if callback is not None and steps > 0:
            if callback_type != "x":
                callback(step.relative_residual)
            elif steps % cycle == 0:
                callback(step.solution())

    limit = (10 * len(b) if maxiter is None else maxiter) * unit
    watcher = None if callback is None else watch
    x, info = _iterate("gmres", A, b, x0, rtol, atol, limit, M, watcher, restart=cycle)
    if callback is not None and callback_type == "x" and steps % cycle != 0:
        callback(x)
    return x, math.ceil(info / unit) if info > 0 else info


def lsqr(
    A: Any,
    b: Array,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Array = None,
) -> tuple[Array, int, int, float, float, float, float, float, float, NDArray[np.float64]]:
    """Minimises |b - A x|^2 + damp^2 |x - x0|^2, to the smaller of the tolerances above zero.

    Returns x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm and var. The norms are
    computed, not estimated. `acond`, and an operator's `anorm`, are NaN; `conlim` has no effect.
    """
    if calc_var:
        raise NotImplementedError("Sparsa's lsqr does not estimate variances")
    library, b = dense(b)
    dtype = promoted(dtype_of(A), dtype_of(b))
    b = library.columns(_vector(b[None] if b.ndim == 0 else b, "b"), dtype)
    if has_entries(A):
        A = as_matrix(A, place_for(None, A, b), dtype)
    columns, damp = A.shape[1], float(damp)  # A NumPy scalar would widen single precision.
    require_rows(b, A.shape[0], "b")
    if x0 is None:
        start = library.empty((columns,), dtype, "F", library.ordinal(b))
        start[...] = 0
    else:
        start = library.columns(library.array(_vector(x0, "x0"), like=b), dtype)
        require_rows(start, columns, "x0")
    system, right = (A, b)
    if damp:
        system, right = _damped(A, damp, library.xp), library.xp.concatenate([b, damp * start])
    rtol = min((tolerance for tolerance in (atol, btol) if tolerance > 0), default=None)
    limit = 2 * columns if iter_lim is None else iter_lim
    x, report = _run("lsqr", system, right, start, rtol or np.finfo(dtype).eps, limit, monitor=show)

    def norm(v: Array) -> float:
        return float(library.xp.linalg.norm(v))

    r = b - A.matvec(x)
    r2norm = math.hypot(norm(r), damp * norm(x - start))
    anorm = system._matrix.frobenius_norm() if isinstance(system, Matrix) else math.nan
    arnorm = norm(A.rmatvec(r) - damp**2 * (x - start))
    istop, var = _lsqr_stop(report), np.zeros(columns)
    return x, istop, report.iterations, norm(r), r2norm, anorm, math.nan, arnorm, norm(x), var


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solves by LU, with refinement. For a singular matrix it warns, and x is NaN."""
    if is_sparse(b) and not scipy.sparse.issparse(b):
        b = as_matrix(b).to_scipy()
    if not is_sparse(b):
        b = dense(b)[1]
    dtype = promoted(dtype_of(A), dtype_of(b))
    matrix = as_matrix(A, place_for(None, A, b), dtype)
    solver = Solver(matrix, method="preonly", pc_type="lu", ordering=_ordering(permc_spec))

    def solved(block: Array) -> Array:
        x, report = solver.solve(block, check=False)
        if report.reason == "DIVERGED_PC_FAILED":
            x[...] = math.nan
        for j, outcome in enumerate(report.columns or [report]):
            if outcome.reason == "DIVERGED_NANORINF":
                (x[:, j] if report.columns else x)[...] = math.nan
        if not report.converged:
            warnings.warn(f"{report.reason}: {report.message}", MatrixRankWarning, stacklevel=3)
        return x

    if b.ndim == 1 or (b.ndim == 2 and b.shape[1] == 1):
        return solved(_vector(b.toarray() if is_sparse(b) else b, "b"))
    if not is_sparse(b):
        return solved(b)
    b, width = b.tocsc(), 32  # The solution may be far sparser than a dense block.
    blocks = (b[:, j : j + width].toarray() for j in range(0, max(b.shape[1], 1), width))
    x = scipy.sparse.hstack([scipy.sparse.csc_array(solved(block)) for block in blocks], "csc")
    keeps_class = scipy.sparse.issparse(A) and getattr(A, "format", None) in ("csr", "csc")
    return type(A)(x) if keeps_class else x


def spsolve_triangular(
    A: Any,
    b: Array,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Array:
    """Solves with one triangle of A. `sparsa.Triangular` keeps the analysis of any matrix."""
    matrix = as_matrix(A, place_for(None, A, b), promoted(dtype_of(A), dtype_of(b)))
    return Triangular(matrix, lower, unit_diagonal).solve(b)


class SuperLU(Factor):
    """Pr @ A @ Pc = L @ U, with the attributes of SciPy's class. `splu` makes one."""

    def solve(self, rhs: Array, trans: Any = "N", out: Array = None) -> Array:
        """`trans` is "N", "T" or "H", in either case."""
        letter: Any = str(trans).upper()
        return super().solve(rhs, letter, out)

    @cached_property
    def L(self) -> Any:
        """The unit lower triangle, as a SciPy CSC array."""
        return super().L.to_scipy().tocsc()

    @cached_property
    def U(self) -> Any:
        """The upper triangle with the pivots, as a SciPy CSC array."""
        return (scipy.sparse.diags_array(self.D) @ super().U.to_scipy()).tocsc()

    @property
    def nnz(self) -> int:
        """The entries of L and U."""
        return int(self.L.nnz + self.U.nnz)

    @property
    def perm_r(self) -> NDArray[np.int32]:
        """Where each row of A goes."""
        return np.argsort(self.permutations[0]).astype(np.int32)

    @property
    def perm_c(self) -> NDArray[np.int32]:
        """Where each column of A goes."""
        return np.argsort(self.permutations[1]).astype(np.int32)


def splu(
    A: Any,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, object] | None = None,
) -> SuperLU:
    """Factors a copy of A. Of the tuning arguments, only `permc_spec="NATURAL"` has an effect."""
    return SuperLU(Matrix(A), "lu", ordering=_ordering(permc_spec))


def _ordering(permc_spec: str | None) -> str:
    key = permc_spec and permc_spec.upper()
    if key not in _ORDERINGS:
        raise ValueError(f"permc_spec must be one of {list(_ORDERINGS)}, not {permc_spec!r}")
    return _ORDERINGS[key]


def _vector(v: Array, name: str) -> Array:
    v = dense(v)[1]
    if v.ndim == 0 or tuple(v.shape[1:]) not in ((), (1,)):
        raise ValueError(f"{name} has the shape {tuple(v.shape)}, not (n,) or (n, 1)")
    return v.reshape(v.shape[0])


def _giving_x(callback: Callback) -> Watcher:
    if callback is None:
        return None
    return lambda step: step.iteration > 0 and callback(step.solution())


def _run(
    method: str, A: Any, b: Array, x0: Array, rtol: float, limit: int, **options: Any
) -> tuple[Array, Report]:
    """With SciPy's defaults: no preconditioner, no limit on growth, and any rtol."""
    options |= {"method": method, "pc_type": "none", "divtol": math.inf}
    options |= {"rtol": min(rtol, math.nextafter(1, 0)), "max_iterations": min(limit, 2**31 - 1)}
    return solve(A, b, x0=x0, check=False, **options)


def _iterate(
    method: str,
    A: Any,
    b: Array,
    x0: Array,
    rtol: float,
    atol: float,
    maxiter: int | None,
    M: Any,
    watcher: Watcher,
    **options: object,
) -> tuple[Array, int]:
    b = _vector(b, "b")
    if isinstance(x0, str):
        if x0 != "Mb":
            raise ValueError(f"x0 must be an array or 'Mb', not {x0!r}")
        if M is not None and has_entries(M):
            M = as_matrix(M, place_for(None, A, M, b), promoted(dtype_of(A), dtype_of(b)))
        x0 = b if M is None else M.matvec(b)
    guess = None if x0 is None else _vector(x0, "x0")
    limit = 10 * len(b) if maxiter is None else maxiter
    x, report = _run(method, A, b, guess, rtol, limit, atol=atol, M=M, callback=watcher, **options)
    if report.converged:
        return x, 0
    return x, max(report.iterations, 1) if report.reason in _UNFINISHED else _BREAKDOWN


def _shifted(A: Any, shift: float) -> Any:
    if isinstance(A, Matrix):
        return A - shift * Matrix(scipy.sparse.eye_array(*A.shape), A.device, A.dtype)
    return SimpleNamespace(
        shape=A.shape, dtype=dtype_of(A), matvec=lambda x: A.matvec(x) - shift * x
    )


def _damped(A: Any, damp: float, xp: Any) -> Any:
    """A above damp I."""
    rows, columns = A.shape
    if isinstance(A, Matrix):
        stacked = scipy.sparse.vstack([A.to_scipy(), damp * scipy.sparse.eye_array(columns)])
        return Matrix(stacked, A.device, A.dtype)
    return SimpleNamespace(
        shape=(rows + columns, columns),
        dtype=dtype_of(A),
        matvec=lambda x: xp.concatenate([A.matvec(x), damp * x]),
        rmatvec=lambda y: A.rmatvec(y[:rows]) + damp * y[rows:],
    )


def _lsqr_stop(report: Report) -> int:
    """SciPy's istop: 6 if the method stalls, and 7 for every other failure."""
    if report.converged:
        return 0 if report.iterations == 0 else 2 if report.reason.endswith("NORMAL") else 1
    return 6 if report.reason in _UNFINISHED[1:] else 7
