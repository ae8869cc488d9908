"""Times Sparsa from Python against the same calls in C++, CuPy on a GPU, and PyAMG on the CPU.

    PYTHONPATH=build/release/python python bench/compare_python.py \\
        build/release/lib/libsparsa_time_calls.so [--device cuda] [--only cpp cupy pyamg] [SPEC ...]

The matrices must be real and positive definite. A time is the median over batches of calls after
a warm-up, and each batch ends by waiting for the device. Results are checked against the peer's.
"""

import argparse
import ctypes
import importlib
import importlib.util
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

import sparsa

CG = "-ksp_type cg -pc_type jacobi -ksp_norm_type unpreconditioned -ksp_rtol 1e-8"
SMALL = "diffusion2d:4"
BATCH_SECONDS = 0.02

Repeat = Callable[[int], object]
REPEAT = ctypes.CFUNCTYPE(None, ctypes.c_int)
TIMER = ctypes.CFUNCTYPE(None, REPEAT)


def medians(*contestants: Repeat, batches: int = 5) -> list[float]:
    """Seconds a call. The contestants take turns, so that they meet the same noise."""

    def batch(repeat: Repeat, calls: int) -> float:
        start = time.perf_counter()
        repeat(calls)
        return (time.perf_counter() - start) / calls

    for repeat in contestants:
        repeat(1)
    counts = [max(round(BATCH_SECONDS / batch(repeat, 1)), 1) for repeat in contestants]
    times = [list(map(batch, contestants, counts)) for _ in range(batches)]
    return list(np.median(times, axis=0))


def repeating(call: Callable[[], object], device: str) -> Repeat:
    def repeat(calls: int) -> None:
        for _ in range(calls):
            call()
        sparsa.synchronize(device)  # CuPy and PyTorch are on the same stream.

    return repeat


def show(name: str, spec: str, ours: float, theirs: float, comment: str) -> None:
    print(f"{name:28}{spec:18}{ours * 1e6:14.2f}{theirs * 1e6:14.2f}  {comment}", flush=True)


def heading(peer: str) -> None:
    print(f"\n{'':28}{'matrix':18}{'sparsa, us':>14}{peer + ', us':>14}")


def require_close(ours: Any, theirs: Any, tolerance: float, name: str) -> None:
    error = float(abs(ours - theirs).max() / abs(theirs).max())
    if not error <= tolerance:
        raise SystemExit(f"{name}: the results differ by {error:.1e}")


def system(spec: str, device: str) -> tuple[sparsa.Matrix, Any]:
    """A, and b in the device's memory."""
    A = sparsa.generate(spec, device)
    b = A @ np.random.default_rng(0).uniform(-1, 1, A.shape[0])
    return A, b if device == "cpu" else importlib.import_module("cupy").asarray(b)


def against_cpp(module: Path, spec: str, device: str) -> None:
    with_calls = ctypes.CDLL(str(module.resolve())).with_calls
    with_calls.restype = ctypes.c_bool
    A, b = system(spec, device)
    host_b, y = b if device == "cpu" else b.get(), b.copy()
    lower, solver = sparsa.Triangular(A), sparsa.Solver(A, CG)
    calls: list[tuple[str, str, Callable[[], object]]] = [
        ("A @ x", "multiply", lambda: A @ b),
        ("A.matvec(x, out)", "multiply", lambda: A.matvec(b, y)),
        ("Triangular.solve(b, out)", "triangular", lambda: lower.solve(b, out=y)),
        ("A @ A", "product", lambda: A @ A),
        ("Solver.solve, Jacobi-CG", CG, lambda: solver.solve(b)),
    ]
    if spec == SMALL and importlib.util.find_spec("torch"):
        tensor = importlib.import_module("torch").as_tensor(host_b, device=device)
        calls.append(("A @ tensor", "multiply", lambda: A @ tensor))

    def compare(name: str, call: Callable[[], object], in_cpp: Repeat) -> None:
        ours, theirs = medians(repeating(call, device), in_cpp)
        extra = f"{(ours - theirs) * 1e6:+.1f} us" if spec == SMALL else f"{ours / theirs - 1:+.1%}"
        show(name, spec, ours, theirs, extra)

    for name, operation, call in calls:
        words = (word.encode() for word in (spec, device, operation))
        timer = TIMER(partial(compare, name, call))
        if not with_calls(*words, ctypes.c_void_p(host_b.ctypes.data), timer):
            raise SystemExit(f"{name} failed in C++")


def against_cupy(spec: str, device: str) -> None:
    sparse = importlib.import_module("cupyx.scipy.sparse")
    linalg = importlib.import_module("cupyx.scipy.sparse.linalg")
    A, b = system(spec, device)
    S = A.to_cupy()
    S.sum_duplicates()
    L = sparse.csr_matrix(scipy.sparse.tril(A.to_scipy(), format="csr"))
    L.sum_duplicates()
    lower, jacobi = sparsa.Triangular(L), 1 / S.diagonal()
    M = linalg.LinearOperator(S.shape, matvec=lambda r: jacobi * r, dtype=S.dtype)
    solver = sparsa.Solver(A, CG)
    their_triangular = partial(linalg.spsolve_triangular, L, b)
    cases: list[tuple[str, Callable[[], Any], Callable[[], Any], float]] = [
        ("multiply", lambda: A @ b, lambda: S @ b, 1e-13),
        ("Triangular.solve", lambda: lower.solve(b), their_triangular, 1e-12),
        (
            "spsolve_triangular",
            lambda: sparsa.linalg.spsolve_triangular(L, b),
            their_triangular,
            1e-12,
        ),
        (
            "Solver.solve, Jacobi-CG",
            lambda: solver.solve(b)[0],
            lambda: linalg.cg(S, b, rtol=1e-8, M=M)[0],
            1e-4,
        ),
        (
            "linalg.cg",
            lambda: sparsa.linalg.cg(S, b, rtol=1e-8)[0],
            lambda: linalg.cg(S, b, rtol=1e-8)[0],
            1e-4,
        ),
        ("product", lambda: A @ A, lambda: S @ S, 1e-13),
    ]
    for name, ours, theirs, tolerance in cases:
        results = [call() @ b if name == "product" else call() for call in (ours, theirs)]
        require_close(results[0], results[1], tolerance, name)
        times = medians(repeating(ours, device), repeating(theirs, device), batches=3)
        show(name, spec, times[0], times[1], f"{times[1] / times[0]:.2f}x")


def against_pyamg(spec: str) -> None:
    """Set-up and solve, from a SciPy matrix."""
    pyamg = importlib.import_module("pyamg")
    A, b = system(spec, "cpu")
    S = A.to_scipy()

    def checked(call: Callable[[], Any]) -> Repeat:
        def run() -> None:
            if not np.linalg.norm(b - S @ call()) <= 1.01e-8 * np.linalg.norm(b):
                raise SystemExit("AMG-CG missed the tolerance")

        return repeating(run, "cpu")

    def peer(make: Callable[..., Any]) -> Repeat:
        return checked(lambda: make(S).solve(b, tol=1e-8, accel="cg"))

    *ours, aggregation, classical = medians(
        checked(lambda: sparsa.solve(S, b, CG, pc_type="gamg", device="cpu")[0]),
        checked(lambda: sparsa.linalg.cg(S, b, rtol=1e-8, M=sparsa.amg(S, device="cpu"))[0]),
        peer(pyamg.smoothed_aggregation_solver),
        peer(pyamg.ruge_stuben_solver),
        batches=1,
    )
    best = min(aggregation, classical)
    for name, seconds in zip(("solve, gamg", "linalg.cg, M=amg"), ours, strict=True):
        comment = f"{best / seconds:.2f}x; {aggregation / seconds:.2f}x its smoothed aggregation"
        show(name, spec, seconds, best, comment)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("module", type=Path)
    parser.add_argument("specs", nargs="*", default=["diffusion3d:100"])
    parser.add_argument("--device", default="cuda" if sparsa.cuda_count() else "cpu")
    parser.add_argument("--only", nargs="+", choices=["cpp", "cupy", "pyamg"])
    arguments = parser.parse_intermixed_args()
    device = arguments.device
    peers = arguments.only or ["cpp", "pyamg" if device == "cpu" else "cupy"]

    print(sparsa.describe_device(device))
    for peer in peers:
        heading(peer)
        for spec in [SMALL, *arguments.specs] if peer == "cpp" else arguments.specs:
            if peer == "cpp":
                against_cpp(arguments.module, spec, device)
            elif peer == "cupy":
                against_cupy(spec, device)
            else:
                against_pyamg(spec)


if __name__ == "__main__":
    main()
