"""Heat flow in a square whose conductivity grows with the temperature, assembled by scikit-fem.

    du/dt = div((1 + u^2) grad u) + f,  with u = 0 on the boundary

Each implicit step has new values on the same pattern, so one Matrix and one Solver serve them all.
f is chosen so that the solution is known, and the program fails if it is missed.
"""

import sys
from typing import Any

import numpy as np
import skfem
from skfem.helpers import dot, grad

import sparsa

STEPS, END = 20, 1.0
DT = END / STEPS


def exact(x: Any, t: float) -> Any:
    return t * np.sin(np.pi * x[0]) * np.sin(np.pi * x[1])


def source(x: Any, t: float) -> Any:
    u = exact(x, t)
    sin, cos = np.sin(np.pi * x), np.cos(np.pi * x)
    slope_squared = (np.pi * t) ** 2 * ((cos[0] * sin[1]) ** 2 + (sin[0] * cos[1]) ** 2)
    return exact(x, 1) + 2 * np.pi**2 * (1 + u**2) * u - 2 * u * slope_squared


def step_matrix(u: Any, v: Any, w: Any) -> Any:
    return u * v / DT + (1 + w.guess**2) * dot(grad(u), grad(v))


def step_load(v: Any, w: Any) -> Any:
    return (w.last / DT + source(w.x, w.t)) * v


def main() -> None:
    basis = skfem.Basis(skfem.MeshTri().refined(6), skfem.ElementTriP1())
    form, load = skfem.BilinearForm(step_matrix), skfem.LinearForm(step_load)
    u, before = basis.zeros(), basis.zeros()

    # The element matrices, before any summing. Entries that touch the boundary are left out.
    free = basis.complement_dofs(basis.get_dofs())
    number = np.full(basis.N, -1)
    number[free] = np.arange(len(free))
    elements = form.elemental(basis, guess=u)
    rows, columns = number[elements.indices]
    kept = (rows >= 0) & (columns >= 0)
    shape = len(free), len(free)
    A = sparsa.Matrix.from_triplets(rows[kept], columns[kept], elements.data[kept], shape)
    solver = sparsa.Solver(A, method="cg", preconditioner="gamg")

    for t in DT * np.arange(1, STEPS + 1):
        guess = 2 * u - before
        A.set_values(form.elemental(basis, guess=guess).data[kept])
        b = load.assemble(basis, last=u, t=t)
        before = u.copy()
        u[free], report = solver.solve(b[free], x0=guess[free])
        print(f"t = {t:.2f}: {report.iterations} iterations on {A.device}")

    error = np.abs(u - exact(basis.doflocs, END)).max()
    print(f"largest error: {error:.1e}")
    sys.exit(0 if error < 1e-3 else 1)


if __name__ == "__main__":
    main()
