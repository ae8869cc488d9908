"""Runs one of PETSc's tutorials with and without the plugin, and compares the solutions.

Usage: compare_tutorial.py LAUNCH PLUGIN PROGRAM
"""

import math
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

# What each program writes its solution through, and its arguments.
TUTORIALS = {
    "ksp_ex2": ("ksp", "-m 30 -n 30"),
    "ksp_ex45": ("ksp", "-da_refine 1"),
    "ksp_ex56": ("ksp", "-ne 5 -use_mat_nearnullspace"),
    "snes_ex19": ("snes", "-da_refine 2 -lidvelocity 10 -grashof 100 -snes_rtol 1e-10"),
    "ts_ex3": ("ts", "-nox -ts_type beuler -ts_max_steps 20"),
}

# The ranks and the options of each run, and what -ksp_view must then say.
RUNS = [
    (1, "-mat_type aijsparsa", "factorization: sparsa"),
    (1, "-pc_type lu -pc_factor_mat_solver_type sparsa", "factorization: sparsa"),
    (1, "-pc_type sparsa", "-pc_type gamg"),
    (1, "-ksp_type sparsa", "last solve"),
    (2, "-mat_type aijsparsa -pc_type gamg", "mpiaijsparsa"),
    (2, "-ksp_type sparsa", "last solve"),
]


def solve(launch, ranks, program, options):
    solver, arguments = TUTORIALS[Path(program).name]
    with tempfile.TemporaryDirectory() as folder:
        words = f"{arguments} -ksp_rtol 1e-11 -ksp_view -{solver}_view_solution binary:x".split()
        run = subprocess.run(
            [launch, str(ranks), program, *words, *options],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert run.returncode == 0, run.stderr
        data = (Path(folder) / "x").read_bytes()
    (count,) = struct.unpack_from(">i", data, 4)
    return struct.unpack_from(f">{count}d", data, 8), run.stdout


def main(launch, plugin, program):
    expected = {}
    for ranks, options, mark in RUNS:
        if ranks > 1 and program.endswith("ts_ex3"):  # It is sequential.
            continue
        if ranks not in expected:
            expected[ranks], _ = solve(launch, ranks, program, [])
        x, view = solve(launch, ranks, program, ["-dll_append", plugin, *options.split()])
        error = math.dist(x, expected[ranks]) / math.hypot(*expected[ranks])
        print(f"{ranks} x {options}: {error:.1e}")
        assert mark in view, view
        assert error < 1e-7


if __name__ == "__main__":
    main(*sys.argv[1:])
