"""The manual's samples, as tests.

samples.py cpp OUT        writes the C++ ones as a source file, to be compiled
samples.py sh BUILD       runs the lines that start the program or a PETSc one
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def samples(language):
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        text = page.read_text()
        for found in re.finditer(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            yield page, text.count("\n", 0, found.start(1)) + 1, found[1]


def write_cpp(out):
    lines = ['#include "docs/given.hpp"']
    for number, (page, line, code) in enumerate(samples("cpp")):
        body = re.sub(r"^#include.*", "", code, flags=re.MULTILINE)
        lines += [
            "#ifdef MPI_VERSION" if "MPI_" in code else "#if 1",
            f"struct Sample{number} : Given {{ void run(); }};",
            f'void Sample{number}::run() {{\n#line {line} "{page}"\n{body}}}\n#endif',
        ]
    Path(out).write_text("\n".join(lines) + "\n")


def run_sh(build):
    programs = Path(build) / "bin"
    starts = ["sparsa ", "build/release/bin/sparsa ", "export "]
    starts += ["mpirun "] if (programs / "launch").exists() else []
    starts += ["./app "] if (programs / "ksp_ex2").exists() else []
    prelude = f"""
        mkdir build; ln -s {build} build/release; ln -s {programs}/ksp_ex2 app
        mpirun() {{ shift; launch "$@"; }}
        for name in A.mtx A.mtx.gz A.petsc; do sparsa generate diffusion2d:2 -o $name; done
        printf '1\\n2\\n3\\n4\\n' > b.txt; sparsa convert b.txt b.mtx
    """
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    count = 0
    for _, _, code in samples("sh"):
        lines = [line for line in code.splitlines() if line.startswith(tuple(starts))]
        if not (programs / "sparsa-bench-petsc").exists():
            lines = [line for line in lines if "sparsa-bench-petsc" not in line]
        count += len(lines)
        with tempfile.TemporaryDirectory() as folder:
            script = "\n".join([prelude, *lines]) if lines else ""
            subprocess.run(["bash", "-exc", script], cwd=folder, env=environment, check=True)
    assert count > 0


if __name__ == "__main__":
    {"cpp": write_cpp, "sh": run_sh}[sys.argv[1]](sys.argv[2])
