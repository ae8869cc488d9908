"""Compares Sparsa's solves on the CPU with PETSc's: iteration counts, or whole-solve times.

Needs petsc4py (Debian: python3-petsc4py-real, or -complex with PETSC_DIR set to that build).
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

COMMON = "-ksp_rtol 1e-8 -ksp_atol 0 -ksp_norm_type unpreconditioned"
GENERAL = ["bicg", "bcgs", "gmres", "fgmres", "tfqmr", "richardson"]
HERMITIAN = ["cg", "minres", "chebyshev"]
TIMED = [
    ("diffusion3d", "cg", "jacobi"),
    ("diffusion3d", "cg", "icc"),
    ("convection3d", "bcgs", "jacobi"),
    ("convection3d", "bcgs", "ilu"),
    ("convection3d", "gmres", "jacobi"),
    ("convection3d", "gmres", "ilu"),
    ("diffusion3d", "cg", "amg"),
    ("convection3d", "gmres", "amg"),
]

# The multigrids that PETSc offers, of which the best counts. GAMG's smoother is Sparsa's.
GAMG = "gamg -mg_levels_ksp_type chebyshev -mg_levels_ksp_max_it 2 -mg_levels_pc_type jacobi"
GAMG += " -ksp_max_it 300"  # It can stall, and would then run for a quarter of an hour.
GAMGS = [GAMG, f"{GAMG} -pc_gamg_threshold 0.01"]
HYPRE = "hypre" + "".join(
    f" -pc_hypre_boomeramg_{option}"
    for option in ["coarsen_type HMIS", "interp_type ext+i", "P_max 4"]
)
MULTIGRIDS = [*GAMGS, "hypre", HYPRE, f"{HYPRE} -pc_hypre_boomeramg_agg_nl 1"]

# Taken before PETSc starts MPI here, whose variables would confuse mpiexec.
RANK_ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1"}


@dataclass
class Outcome:
    converged: bool
    iterations: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.iterations}{'' if self.converged else '*'}"


def petsc() -> Any:
    return importlib.import_module("petsc4py.PETSc")


def scalar() -> str:
    return "c128" if isinstance(petsc().ScalarType(0), complex) else "f64"


def set_options(text: str) -> None:
    """In place of all earlier ones, which petsc4py's `clear` leaves in the global database."""
    options = petsc().Options()
    for name in options.getAll():
        options.delValue(name)
    options.insertString(text)


def load(folder: Path) -> Any:
    return petsc().Mat().load(petsc().Viewer().createBinary(str(folder / "A.petsc")))


def seeded(size: int) -> Any:
    """The vector that sparsa-bench solves for, from SplitMix64."""
    z = np.arange(size, dtype=np.uint64) + np.uint64(2**40 + 0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((z ^ z >> np.uint64(31)) >> np.uint64(11)) * 2.0**-52 - 1


def prepare(sparsa: str, matrix: str, folder: Path) -> bool:
    """Writes A, and b = A x for a seeded random x. Returns whether A is Hermitian."""
    command = [sparsa, "convert", matrix, str(folder / "A.petsc"), "--scalar", scalar()]
    subprocess.run(command, check=True, capture_output=True)
    A = load(folder)
    x, b = A.createVecs()
    x.array = seeded(x.size)
    A.mult(x, b)
    viewer = petsc().Viewer().createBinary(str(folder / "b.petsc"), "w")
    b.view(viewer)
    viewer.destroy()
    if A.size[0] != A.size[1]:
        return False
    adjoint = A.copy().transpose()
    adjoint.conjugate()
    return bool((adjoint - A).norm() <= 1e-14 * A.norm())


def run_petsc(folder: Path, method: str, preconditioner: str, repeats: int = 1) -> Outcome:
    A = load(folder)
    b = petsc().Vec().load(petsc().Viewer().createBinary(str(folder / "b.petsc")))
    x = A.createVecRight()
    if (folder / "xyz.npy").exists():
        xyz = np.load(folder / "xyz.npy")
        A.setBlockSize(3)
        nodes = petsc().Vec().createWithArray(xyz.ravel(), bsize=3)
        A.setNearNullSpace(petsc().NullSpace().createRigidBody(nodes))
    times = []
    for _ in range(repeats):
        ksp = petsc().KSP().create()
        ksp.setType(method.split()[0])
        ksp.setOperators(A)
        ksp.setTolerances(rtol=1e-8, atol=0)
        set_options(f"-ksp_type {method} -pc_type {preconditioner}")
        ksp.setFromOptions()
        if method == "minres":  # PETSc 3.18's has only the preconditioned norm.
            ksp.setConvergenceTest(
                lambda own, step, _: (
                    2 if own.buildResidual().norm() <= 1e-8 * b.norm() else -3 * (step >= 10000)
                )
            )
        else:
            ksp.setNormType(petsc().KSP.NormType.UNPRECONDITIONED)
        A.getComm().barrier()
        start = time.perf_counter()
        ksp.solve(b, x)
        times.append(time.perf_counter() - start)
        reason, iterations = ksp.getConvergedReason(), ksp.getIterationNumber()
        ksp.destroy()
    converged = reason > 0 and (b - A * x).norm() <= 2e-8 * b.norm()
    return Outcome(bool(converged), iterations, min(times))


def run_sparsa(sparsa: str, folder: Path, method: str, preconditioner: str) -> Outcome:
    options = f"--json --device cpu --scalar {scalar()} {COMMON}"
    options += f" -ksp_type {method} -pc_type {preconditioner}"
    command = [sparsa, "solve", str(folder / "A.petsc"), "-b", str(folder / "b.petsc")]
    if (folder / "xyz.npy").exists():
        command += ["--coordinates", str(folder / "xyz.npy")]
    done = subprocess.run(command + options.split(), capture_output=True, check=False)
    report = json.loads(done.stdout)
    return Outcome(report["converged"], report["iterations"], report["solve_seconds"])


def run_bench(sparsa: str, spec: str, op: str, cores: int, folder: Path) -> Outcome:
    output = folder / "bench.json"
    options = f"--device cpu --threads {cores} --only {op} {spec} --json"
    command = [f"{sparsa}-bench", *options.split(), str(output)]
    subprocess.run(command, check=True, capture_output=True)
    row = json.loads(output.read_text())[0]
    return Outcome(True, row["iterations"], row["seconds"])


def compare_counts(sparsa: str, matrices: list[str], folder: Path) -> None:
    print("Iterations, Sparsa/PETSc. A star marks a true residual that missed the tolerance.")
    for matrix in matrices:
        hermitian = prepare(sparsa, matrix, folder)
        rows, cols = load(folder).size
        methods = (HERMITIAN if hermitian else []) + GENERAL if rows == cols else []
        if rows == cols and not hermitian and load(folder).isSymmetric(1e-14):
            methods.append("cg -ksp_cg_type symmetric")
        cases = [(method, "jacobi") for method in methods] + [("lsqr", "none")]
        cases += [(method, "icc" if method in HERMITIAN else "ilu") for method in methods]
        for method, preconditioner in cases:
            ours = run_sparsa(sparsa, folder, method, preconditioner)
            try:
                theirs = str(run_petsc(folder, method, preconditioner))
            except petsc().Error:
                theirs = "error"
            print(f"{Path(matrix).name:24} {method:12} {preconditioner:7} {ours}/{theirs}")


def compare_multigrid(sparsa: str, matrices: list[str], folder: Path) -> None:
    print("Iterations: Sparsa, then GAMG with its own threshold and with 0.01.")
    for matrix in matrices:
        method = "cg" if prepare(sparsa, matrix, folder) else "gmres"
        model, _, side = matrix.partition(":")
        if model == "elasticity3d":
            grid = np.indices([int(side)] * 3, dtype=float)
            np.save(folder / "xyz.npy", grid.reshape(3, -1)[::-1].T.copy())
        ours = run_sparsa(sparsa, folder, method, "gamg")
        print(f"{Path(matrix).name:24}", ours, *(run_petsc(folder, method, pc) for pc in GAMGS))
        (folder / "xyz.npy").unlink(missing_ok=True)


def run_ranks(cores: int, folder: Path, method: str, preconditioner: str) -> Outcome:
    command = ["mpiexec", "-n", str(cores), sys.executable, __file__, "--rank"]
    output = subprocess.check_output(
        [*command, str(folder), method, preconditioner], env=RANK_ENVIRONMENT
    )
    return Outcome(**json.loads(output))


def compare_times(sparsa: str, size: int, all_cores: int, only: str | None, folder: Path) -> None:
    print("Set-up and solve in seconds (iterations), once warm. PETSc has the best of three.")
    for model, method, preconditioner in TIMED:
        if only not in (None, preconditioner):
            continue
        prepare(sparsa, f"{model}:{size}", folder)
        cores = 1 if preconditioner in ("ilu", "icc") else all_cores
        ours = run_bench(
            sparsa, f"{model}:{size}", f"solve_{method}_{preconditioner}", cores, folder
        )
        for variant in MULTIGRIDS if preconditioner == "amg" else [preconditioner]:
            theirs = run_ranks(cores, folder, method, variant)
            print(
                f"{model}:{size} {method:6} {cores} cores: {ours.seconds:.4f} ({ours}), "
                f"PETSc {theirs.seconds:.4f} ({theirs}), "
                f"ratio {theirs.seconds / ours.seconds:.2f}, {variant}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sparsa", default="build/release/bin/sparsa")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--only", metavar="PRECONDITIONER", help="of --times: such as ilu or amg")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--counts", nargs="+", metavar="MATRIX", help="files or specs")
    task.add_argument("--multigrid", nargs="+", metavar="MATRIX", help="counts beside GAMG's")
    task.add_argument("--times", type=int, metavar="N", help="the side of the grids")
    task.add_argument("--rank", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.rank:
        outcome = run_petsc(Path(arguments.rank[0]), arguments.rank[1], arguments.rank[2], 3)
        if petsc().COMM_WORLD.rank == 0:
            print(json.dumps(asdict(outcome)))
        return
    with tempfile.TemporaryDirectory() as folder:
        if arguments.counts:
            compare_counts(arguments.sparsa, arguments.counts, Path(folder))
        elif arguments.multigrid:
            compare_multigrid(arguments.sparsa, arguments.multigrid, Path(folder))
        else:
            compare_times(
                arguments.sparsa, arguments.times, arguments.cores, arguments.only, Path(folder)
            )


if __name__ == "__main__":
    main()
