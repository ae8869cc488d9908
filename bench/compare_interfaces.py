"""Ranks the operations of Python, the command line and the PETSc plugin by their peer's time over
Sparsa's, worst first.

    PYTHONPATH=build/release/python python bench/compare_interfaces.py [--device cuda] \\
        [--parts python cli petsc] [--scalars f32 c128] [--only REGEX] [MATRIX ...]

A matrix is whatever sparsa-bench takes. The peers are SciPy, or CuPy on a GPU, and PETSc's own AIJ,
which needs petsc4py and has that PETSc's scalar type. "First" is a call on a new matrix, with all
plans and set-up, and "again" the median of later ones. The first results are compared. Iterative
methods take a fixed number of steps. A command is a whole process; its peer runs in this
interpreter, and is charged an idle run of `sparsa` in place of Python's far slower start.
"""

import argparse
import importlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.csgraph
from compare_petsc import petsc, scalar, set_options
from compare_python import medians, repeating

import sparsa

SCALARS = {"f32": np.float32, "f64": np.float64, "c64": np.complex64, "c128": np.complex128}
KINDS = ["shuffled", "arrow", "banded", "tall", "quartic"]
STEPS = 20
SLOW_SECONDS = 0.3  # A call that takes longer is repeated only once.


class Problem:
    """A matrix and its operands, on the host."""

    def __init__(self, S: Any, settings: argparse.Namespace, folder: Path) -> None:
        self.S, self.settings, self.folder = S, settings, folder
        rows, cols = S.shape
        self.x, self.b, self.X = self.random(cols), self.random(rows), self.random(cols, 8)
        self.P = scipy.sparse.csr_matrix(
            (np.ones(cols, S.dtype), np.arange(cols) // 8, np.arange(cols + 1))
        )
        lengths = np.diff(S.indptr).astype(float)
        self.fits = {
            "any": True,
            "square": rows == cols,
            "product": lengths @ lengths < 3e8,
            "square product": rows == cols and lengths @ lengths < 3e8,
            "direct": rows == cols <= 20_000,
        }

    def random(self, *shape: int) -> Any:
        real, imaginary = np.random.default_rng(0).uniform(-1, 1, (2, *shape))
        return (real + 1j * imaginary if self.S.dtype.kind == "c" else real).astype(self.S.dtype)

    @cached_property
    def peer(self) -> "Operands":
        return Operands(self)

    def file(self, ending: str) -> Path:
        path = self.folder / f"A.{ending}"
        if not path.exists():
            sparsa.write_matrix(path, self.S)
        return path


def on_host(array: Any) -> Any:
    return array.get() if hasattr(array, "get") else array


class Operands:
    """The same as arrays of SciPy or CuPy, which no operation changes."""

    def __init__(self, problem: Problem) -> None:
        is_cpu = problem.settings.device == "cpu"
        self.package = "scipy.sparse" if is_cpu else "cupyx.scipy.sparse"
        self.sparse = importlib.import_module(self.package)
        self.xp = importlib.import_module("numpy" if is_cpu else "cupy")
        self.x, self.b, self.X = map(self.xp.asarray, (problem.x, problem.b, problem.X))
        self.XF = self.xp.asfortranarray(self.X)
        self.S, self.P = map(self.sparse.csr_matrix, (problem.S, problem.P))
        self.coo, self.L = self.S.tocoo(), self.sparse.tril(self.S, format="csr")


class Python:
    """The peer's arrays, and as A either the peer's matrix or Sparsa's."""

    def __init__(self, problem: Problem, is_ours: bool) -> None:
        self.problem, self.is_ours, self.device = problem, is_ours, problem.settings.device
        self.peer = peer = problem.peer
        self.sparse, self.xp = peer.sparse, peer.xp
        self.linalg = importlib.import_module(f"{'sparsa' if is_ours else peer.package}.linalg")
        self.S, self.x, self.b = peer.S, peer.x, peer.b
        self.A, self.P = self.own(self.S), self.own(peer.P)
        self.output = problem.folder / "out"
        self.other_dtype = {"f": "d", "d": "f", "F": "D", "D": "F"}[self.S.dtype.char]

    def own(self, S: Any) -> Any:
        return sparsa.Matrix(S, self.device) if self.is_ours else S.tocsr(copy=True)

    def export(self) -> Any:
        return self.A.to_scipy() if self.device == "cpu" else self.A.to_cupy()

    def solve(self, method: str, **options: Any) -> Any:
        options = {"rtol": 1e-30, "maxiter": STEPS} | options
        return getattr(self.linalg, method)(self.A, self.b, **options)[0]

    @cached_property
    def lu(self) -> Any:
        return self.linalg.splu(self.S.tocsc())

    def probe(self, result: Any) -> Any:
        """What is compared: of a matrix, its product with a vector."""
        if hasattr(result, "nnz"):
            return result @ self.xp.asarray(self.problem.random(result.shape[1]))
        return result if result is None else self.xp.asarray(result)


class CommandLine(Python):
    def __init__(self, problem: Problem, is_ours: bool) -> None:
        super().__init__(problem, False)
        self.mtx, self.npz = problem.file("mtx"), problem.file("npz")
        self.vector = problem.folder / "x.npy"
        np.save(self.vector, problem.x)

    def start(self) -> "CommandLine":
        self.run("info diffusion2d:2")
        return self

    def run(self, words: str) -> None:
        settings = self.problem.settings
        (name,) = (name for name, dtype in SCALARS.items() if dtype == self.S.dtype)
        flags = f"--device {self.device} --scalar {name} --threads {settings.threads}"
        command = [settings.build / "bin/sparsa", *f"{words} {flags}".split()]
        if subprocess.run(command, capture_output=True, check=False).returncode > 1:
            raise SystemExit(f"sparsa {words} failed")

    def read(self, file: Path) -> Any:
        S: Any = scipy.io.mmread(file) if file.suffix == ".mtx" else scipy.sparse.load_npz(file)
        return self.sparse.csr_matrix(S.tocsr().astype(self.S.dtype, copy=False))

    def load(self) -> Any:
        return self.xp.asarray(np.load(self.vector))

    def save(self, result: Any) -> None:
        host = on_host(result)
        if isinstance(host, np.ndarray):
            np.save(self.output, host)
        else:
            scipy.sparse.save_npz(self.output, host, compressed=False)

    def describe(self, S: Any) -> None:
        """The part of `sparsa info` that takes more than a pass over the entries."""
        sizes = abs(S)
        _ = sizes.max(), sizes.sum(axis=1), S.diagonal(), self.xp.bincount(S.indices)
        if S.shape[0] == S.shape[1]:
            _ = abs(S - S.T).max(), scipy.sparse.csgraph.connected_components(on_host(sizes))

    def jacobi_cg(self, S: Any) -> Any:
        M = self.sparse.diags(1 / S.diagonal())
        return self.linalg.cg(S, self.load(), rtol=1e-4, M=M)[0]


class Petsc:
    """The same calls, on a matrix of PETSc's type or of Sparsa's."""

    def __init__(self, problem: Problem, is_ours: bool) -> None:
        self.problem, self.is_ours = problem, is_ours
        self.A, self.P = self.anew().own(problem.S), self.own(problem.P)
        self.X = petsc().Mat().createDense(problem.X.shape, array=problem.X)
        self.x, self.b = (petsc().Vec().createWithArray(v) for v in (problem.x, problem.b))
        self.right, self.left = self.A.createVecs()
        self.kept: Any = None

    def anew(self) -> "Petsc":
        petsc().garbage_cleanup()  # Only this frees what petsc4py has dropped.
        return self

    def own(self, S: Any) -> Any:
        A = petsc().Mat().create()
        A.setSizes(S.shape)
        A.setType("aijsparsa" if self.is_ours else "aij")
        A.setPreallocationCSR((S.indptr, S.indices, S.data))
        return A

    def changed(self) -> "Petsc":
        self.A.scale(1 + 1e-9)
        return self

    def refresh(self, product: Callable[..., Any], B: Any) -> Any:
        self.kept = product(B, self.changed().kept)
        return self.kept

    def multiply(self, call: str, *vectors: Any) -> Any:
        getattr(self.A, call)(*vectors)
        return vectors[-1]

    def solver(self, method: str, pc: str) -> Any:
        if self.is_ours:
            method = method if method == "preonly" else f"sparsa -sparsa_ksp_type {method}"
            pc = "sparsa" if (method, pc) == ("preonly", "gamg") else pc
        set_options(f"-ksp_type {method} -pc_type {pc}")
        ksp = petsc().KSP().create()
        ksp.setOperators(self.A)
        if method != "preonly":
            ksp.setNormType(petsc().KSP.NormType.UNPRECONDITIONED)
            ksp.setTolerances(rtol=1e-8)
        ksp.setFromOptions()
        return ksp

    def solve(self, method: str, pc: str) -> Any:
        self.kept = None
        return self.anew().solve_again(method, pc)

    def solve_again(self, method: str, pc: str, call: str = "solve") -> Any:
        self.kept = self.kept or self.solver(method, pc)
        getattr(self.kept, call)(self.b, self.right)
        return self.right

    def probe(self, result: Any) -> Any:
        if isinstance(result, petsc().Mat):
            result = result * petsc().Vec().createWithArray(self.problem.random(result.size[1]))
        return result.array.copy()


class Operation(NamedTuple):
    name: str
    needs: str  # A key of Problem.fits.
    ours: Callable[[Any], Any]
    theirs: Callable[[Any], Any] | None = None  # Unless it is the same call.
    same_result: bool = True


def preconditioning(pc: str, needs: str) -> list[Operation]:
    is_same, how = pc != "gamg", ("preonly", pc)
    calls: dict[str, Callable[[Any], Any]] = {
        "set-up": lambda s: s.solve(*how),
        "new values": lambda s: s.changed().solve_again(*how),
        "apply": lambda s: s.solve_again(*how),
        "transposed": lambda s: s.solve_again(*how, "solveTranspose"),
    }
    return [Operation(f"{pc}, {name}", needs, call, None, is_same) for name, call in calls.items()]


def solving(method: str, *pc: str, **options: Any) -> Operation:
    name = " ".join(["solve", method, *pc])
    return Operation(name, "square", lambda s: s.solve(method, *pc, **options))


PYTHON = [
    Operation("from CSR", "any", lambda s: s.own(s.S)),
    Operation("from CSC", "any", lambda s: s.own(s.S.T)),
    Operation("from COO", "any", lambda s: s.own(s.peer.coo)),
    Operation("to CSR", "any", lambda s: s.export(), lambda s: s.A.copy()),
    Operation("copy", "any", lambda s: s.A.copy()),
    Operation("astype", "any", lambda s: s.A.astype(s.other_dtype)),
    Operation("transpose", "any", lambda s: s.A.T.copy(), lambda s: s.A.T.tocsr()),
    Operation("diagonal", "any", lambda s: s.A.diagonal(), lambda s: on_host(s.A.diagonal())),
    Operation(
        "set_values",
        "any",
        lambda s: s.A.set_values(s.S.data),
        lambda s: s.xp.copyto(s.A.data, s.S.data),
    ),
    Operation("A @ x", "any", lambda s: s.A @ s.x),
    Operation("A.T @ x", "any", lambda s: s.A.T @ s.b),
    Operation("A @ X, C order", "any", lambda s: s.A @ s.peer.X),
    Operation("A @ X, F order", "any", lambda s: s.A @ s.peer.XF),
    Operation("2 * A", "any", lambda s: 2 * s.A),
    Operation("A + A", "any", lambda s: s.A + s.A),
    Operation("A + A.T", "square", lambda s: s.A + s.A.T),
    Operation("A @ A", "square product", lambda s: s.A @ s.A),
    Operation("A.T @ A", "product", lambda s: s.A.T @ s.A),
    Operation(
        "ptap", "square", lambda s: sparsa.ptap(s.A, s.P).matrix, lambda s: s.P.T @ s.A @ s.P
    ),
    Operation("spsolve_triangular", "square", lambda s: s.linalg.spsolve_triangular(s.peer.L, s.b)),
    Operation("spsolve", "direct", lambda s: s.linalg.spsolve(s.S, s.b)),
    Operation("splu, solve", "direct", lambda s: s.lu.solve(s.b)),
    *(solving(method) for method in ("cg", "bicg", "bicgstab", "minres")),
    solving("gmres", restart=STEPS, maxiter=1),
    solving("tfqmr")._replace(theirs=lambda s: s.solve("tfqmr", maxiter=2 * STEPS)),
    Operation("lsqr", "any", lambda s: s.linalg.lsqr(s.A, s.b, 0, 1e-30, 1e-30, 0, STEPS // 2)[0]),
]

COMMAND_LINE = [
    Operation(
        "convert mtx npz",
        "any",
        lambda s: s.run(f"convert {s.mtx} {s.output}.npz"),
        lambda s: s.start().save(s.read(s.mtx)),
    ),
    Operation(
        "convert npz npz",
        "any",
        lambda s: s.run(f"convert {s.npz} {s.output}.npz"),
        lambda s: s.start().save(s.read(s.npz)),
    ),
    Operation(
        "convert npz mtx",
        "any",
        lambda s: s.run(f"convert {s.npz} {s.output}.mtx"),
        lambda s: scipy.io.mmwrite(s.output, on_host(s.start().read(s.npz)), symmetry="general"),
    ),
    Operation(
        "info", "any", lambda s: s.run(f"info {s.npz}"), lambda s: s.start().describe(s.read(s.npz))
    ),
    Operation(
        "multiply A x",
        "any",
        lambda s: s.run(f"multiply {s.npz} {s.vector} -o {s.output}.npy"),
        lambda s: s.start().save(s.read(s.npz) @ s.load()),
    ),
    Operation(
        "multiply AtB",
        "product",
        lambda s: s.run(f"multiply {s.npz} {s.npz} --form AtB -o {s.output}.npz"),
        lambda s: s.start().save((s.read(s.npz).T @ s.read(s.npz)).tocsr()),
    ),
    Operation(
        "solve",
        "square",
        lambda s: s.run(f"solve {s.npz} -b {s.vector} -o {s.output}.npy -ksp_rtol 1e-4"),
        lambda s: s.start().save(s.jacobi_cg(s.read(s.npz))),
    ),
]

PETSC = [
    Operation("assemble", "any", lambda s: s.anew().own(s.problem.S)),
    Operation("MatMult", "any", lambda s: s.multiply("mult", s.x, s.left)),
    Operation("MatMult, new values", "any", lambda s: s.changed().multiply("mult", s.x, s.left)),
    Operation("MatMultAdd", "any", lambda s: s.multiply("multAdd", s.x, s.b, s.left)),
    Operation("MatMultTranspose", "any", lambda s: s.multiply("multTranspose", s.b, s.right)),
    Operation("A X, new values", "any", lambda s: s.refresh(s.A.matMult, s.X)),
    Operation("A A", "square product", lambda s: s.anew().A.matMult(s.A)),
    Operation("A A, new values", "square product", lambda s: s.refresh(s.A.matMult, s.A)),
    Operation("At A", "product", lambda s: s.anew().A.transposeMatMult(s.A)),
    Operation("PtAP", "square", lambda s: s.anew().A.PtAP(s.P)),
    Operation("PtAP, new values", "square", lambda s: s.refresh(s.A.PtAP, s.P)),
    *(call for pc in ("ilu", "icc", "gamg") for call in preconditioning(pc, "square")),
    *preconditioning("ilu -pc_factor_levels 1", "square")[:2],
    *(call for pc in ("lu", "cholesky") for call in preconditioning(pc, "direct")),
    *(solving("cg", pc) for pc in ("jacobi", "sor", "icc", "gamg")),
    *(solving(method, "ilu") for method in ("bcgs", "gmres")),
]

PARTS: dict[str, tuple[Any, list[Operation]]] = {
    "python": (Python, PYTHON),
    "cli": (CommandLine, COMMAND_LINE),
    "petsc": (Petsc, PETSC),
}


class Row(NamedTuple):
    again: float
    first: float
    text: str


def differ(ours: Any, theirs: Any) -> bool:
    return ours is not None and not abs(ours - theirs).max() <= 1e-2 * abs(theirs).max()


def timed(call: Callable[[], Any], device: str) -> tuple[float, Any]:
    sparsa.synchronize(device)
    start = time.perf_counter()
    result = call()
    sparsa.synchronize(device)
    return time.perf_counter() - start, result


def measure(part: str, operation: Operation, problem: Problem, label: str) -> Row:
    calls, firsts, results, device = [], [], [], problem.settings.device
    for is_ours in (False, True):
        side = PARTS[part][0](problem, is_ours)
        calls.append(
            partial(operation.ours if is_ours else operation.theirs or operation.ours, side)
        )
        seconds, result = timed(calls[-1], device)
        firsts.append(seconds)
        results.append(side.probe(result))
    if max(firsts) < SLOW_SECONDS:
        theirs, ours = medians(*(repeating(call, device) for call in calls), batches=3)
    else:
        theirs, ours = (timed(call, device)[0] for call in calls)
    again, first = theirs / ours, firsts[0] / firsts[1]
    text = f"{label}{again:8.2f} {first:7.2f}{ours * 1e3:12.3f}{theirs * 1e3:12.3f}"
    is_wrong = operation.same_result and differ(results[1], results[0])
    return Row(again, first, text + "  the results differ" * is_wrong)


def compare(spec: str, S: Any, name: str, settings: argparse.Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        problem = Problem(S.astype(SCALARS[name]), settings, Path(folder))
        for part in settings.parts:
            for operation in PARTS[part][1] if part != "petsc" or name == scalar() else []:
                if not (problem.fits[operation.needs] and re.search(settings.only, operation.name)):
                    continue
                label = f"{part:8}{operation.name:36}{Path(spec).name:20}{name:5}"
                try:
                    row = measure(part, operation, problem, label)
                except (AttributeError, TypeError, ValueError, RuntimeError) as error:
                    print(f"{label}not timed: {error!r:.100}", file=sys.stderr)
                    continue
                print(row.text, file=sys.stderr, flush=True)
                yield row


def load(spec: str, build: Path) -> Any:
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        command = [str(build / "bin/sparsa-bench"), "--device", "cpu", spec, "--save", file.name]
        subprocess.run(command, check=True)
        return scipy.sparse.csr_matrix(scipy.sparse.load_npz(file.name))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("specs", nargs="*", default=[f"{kind}:100000" for kind in KINDS])
    parser.add_argument("--build", type=Path, default=Path("build/release"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["python", "cli"])
    parser.add_argument("--scalars", nargs="+", choices=SCALARS, default=["f64"])
    parser.add_argument("--only", default="", help="operations whose names match")
    settings = parser.parse_intermixed_args()
    sparsa.set_default_device(settings.device)
    sparsa.set_threads(settings.threads)
    if "petsc" in settings.parts:
        # PETSc takes these when it starts, so before `scalar` can say which plugin it needs.
        is_complex = "complex" in importlib.import_module("petsc4py").get_config()["PETSC_DIR"]
        plugin = settings.build / "lib" / ("petsc-complex" * is_complex) / "libsparsa_petsc.so"
        os.environ["PETSC_OPTIONS"] = f"-dll_append {plugin} -sparsa_device {settings.device}"

    rows: list[Row] = []
    for spec in settings.specs:
        S = load(spec, settings.build)
        for name in settings.scalars:
            rows += compare(spec, S, name, settings)
    print(f"{'':69}{'again':>8}{'first':>8}{'sparsa, ms':>12}{'peer, ms':>12}")
    print(*(row.text for row in sorted(rows)), sep="\n")


if __name__ == "__main__":
    main()
