import gc
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla

import sparsa
from support import DTYPES, assert_close, dominant, laplacian, values

NATIVE = {
    "factor": lambda A: sparsa.Factor(A, "icc"),
    "solver": lambda A: sparsa.Preconditioner(A, "sor"),
    "amg": sparsa.amg,
}


@pytest.mark.parametrize("dtype", DTYPES)
def test_reports_the_true_residual(device, dtype):
    S, b = dominant(40, dtype), values((40, 2), dtype)
    x, report = sparsa.solve(S, b, "-ksp_type cg -pc_type jacobi", method="bcgs", rtol=1e-3)
    residuals = np.linalg.norm(b - S @ x, axis=0) / np.linalg.norm(b, axis=0)
    assert (report.converged, report.method, x.dtype) == (True, "bcgs", dtype)
    assert [c.relative_residual for c in report.columns] == pytest.approx(residuals, rel=0.01)
    assert report.relative_residual <= 1e-3


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_follows_new_values_and_starts_from_a_guess(place, dtype):
    S, b = dominant(30), values(30, dtype)
    A = sparsa.Matrix(place.sparse(S))
    solver = sparsa.Solver(A.T, rtol=1e-12)
    first, _ = solver.solve(place.array(b))
    A.set_values(place.array(4 * S.data))
    x, _ = solver.solve(place.array(b))
    assert_close(place.host(first), np.linalg.solve(S.T.toarray(), b), 1e-10)
    assert_close(place.host(x), place.host(first) / 4, 1e-10)
    assert solver.solve(place.array(b), x0=x, rtol=1e-9)[1].iterations == 0


def test_failure_raises_with_the_progress_made(device):
    S, b = laplacian(10), np.ones(100)
    with pytest.raises(sparsa.ConvergenceError, match="DIVERGED_ITS after 3") as caught:
        sparsa.solve(S, b, method="gmres", max_iterations=3)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.report.relative_residual == pytest.approx(np.linalg.norm(b - S @ error.x) / 10)
    assert not sparsa.solve(S, b, max_iterations=0, check=False)[1].converged


def test_misuse_names_its_cause(device):
    S, b = laplacian(2), np.ones(4)
    for keywords, message in [
        ({"rtoll": 1}, "nearest known one is -ksp_rtol"),
        ({"method": "bicgstab"}, "bcgs"),
        ({"options": "ksp_type cg"}, "'ksp_type' is not a solver option"),
        ({"x0": np.ones(3)}, r"x0 has the shape \(3,\)"),
        ({"M": np.eye(3)}, r"M has the shape \(3, 3\)"),
        ({"M": S, "P": S}, "not both"),
        ({"null_space": b}, "null"),
        (
            {"M": SimpleNamespace(shape=(4, 4), matvec=lambda x: x[1:])},
            r"returned the shape \(3,\)",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            sparsa.solve(S, b, **keywords)


def test_the_solution_has_no_part_in_the_null_space(device):
    a = [[1, -1, 0], [-1, 2, -1], [0, -1, 1]]
    x, _ = sparsa.solve(a, [1, 0, -1], null_space=np.ones(3))
    assert_close(x, np.array([1.0, 0, -1]), 1e-7)


def test_a_frozen_preconditioner_keeps_its_values(device):
    S, b = dominant(30), values(30)
    P = sparsa.Matrix(S)
    solver = sparsa.Solver(sla.aslinearoperator(S), P=P, method="gmres", preconditioner="lu")
    assert solver.solve(b)[1].iterations == 1
    solver.reuse_preconditioner()
    P.set_values(sp.eye_array(30))
    assert solver.solve(b)[1].iterations == 1
    solver.reuse_preconditioner(False)
    assert solver.solve(b)[1].iterations > 5


def test_python_operators_get_arrays_like_b_and_may_keep_them(place):
    S, b = dominant(30), values(30)
    A, seen = sparsa.Matrix(S), []

    def matvec(x):
        seen.append((x, place.host(x).copy()))
        return A @ x

    operator = SimpleNamespace(shape=A.shape, dtype=A.dtype, matvec=matvec, rmatvec=A.rmatvec)
    M = SimpleNamespace(shape=A.shape, matvec=lambda x: x, rmatvec=lambda x: x)
    x, _ = sparsa.solve(operator, place.array(b), M=M, method="bicg", device=place.device)
    assert_close(place.host(x), np.linalg.solve(S.toarray(), b), 1e-6)
    assert len(seen) > 5
    assert all(np.array_equal(place.host(kept), copy) for kept, copy in seen)


@pytest.mark.parametrize("kind", NATIVE)
@pytest.mark.parametrize("method", ["cg", "bicg"])
def test_our_preconditioners_run_without_python(device, kind, method):
    A, b = sparsa.Matrix(laplacian(20)), values(400)
    M = NATIVE[kind](A)
    solver, calls = sparsa.Solver(A, M=M, method=method), []
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name))
    try:
        _, report = solver.solve(b)
    finally:
        sys.setprofile(None)
    assert "precondition" not in calls
    wrapped = sparsa.solve(A, b, M=sla.aslinearoperator(M), method=method)[1]
    assert report.iterations == wrapped.iterations < sparsa.solve(A, b, method=method)[1].iterations


@pytest.mark.parametrize("kind", NATIVE)
@pytest.mark.parametrize("method", [sla.cg, sla.bicg, sla.gmres])
def test_scipys_solvers_take_our_operators(device, kind, method):
    S, b = dominant(30, "complex128", hermitian=True), values(30, "complex128")
    A = sparsa.Matrix(S)
    x, info = method(A, b, rtol=1e-10, M=NATIVE[kind](A))
    assert info == 0
    assert_close(x, np.linalg.solve(S.toarray(), b), 1e-8)


def test_multigrid_follows_its_matrix_unless_frozen(device):
    S, b = laplacian(40), values(1600)
    A = sparsa.Matrix(S)
    M, frozen = sparsa.amg(A), sparsa.amg(A, reuse_preconditioner=True)
    before = M @ b
    assert np.linalg.norm(b - S @ before) < 0.5 * np.linalg.norm(b)
    A.set_values(4 * S.data)
    assert_close(M @ b, before / 4, 1e-6)
    assert_close(frozen @ b, before)
    assert sparsa.linalg.cg(4 * S, b, rtol=1e-8, M=M, maxiter=20)[1] == 0


def test_a_preconditioner_takes_no_other(device):
    with pytest.raises(TypeError, match="takes no M"):
        sparsa.amg(laplacian(4), M=laplacian(4))


def test_rigid_body_modes_strain_nothing_and_guide_multigrid(place):
    n = 8
    points = np.indices((n, n, n))[::-1].reshape(3, -1).T
    A = sparsa.generate(f"elasticity3d:{n}")
    modes = sparsa.rigid_body_modes(place.array(points))
    inner = np.repeat(((points > 0) & (points < n - 1)).all(axis=1), 3)
    assert np.linalg.matrix_rank(place.host(modes)) == 6
    assert np.abs(place.host(A @ modes)[inner]).max() < 1e-12
    b = values(A.shape[0])
    plain, guided = (
        sparsa.solve(A, b, pc_type="gamg", block_size=3, near_null_space=given)[0]
        for given in (None, modes)
    )
    assert_close(guided, plain, 1e-6)
    assert not np.array_equal(guided, plain)


def test_a_callback_sees_each_step_and_can_end_the_solve(device):
    S, b, steps = laplacian(6), values(36), []

    def watch(step):
        steps.append(step)
        assert step.residual_norm == pytest.approx(np.linalg.norm(b - S @ step.solution()))
        if len(steps) == 4:
            with pytest.raises(ValueError, match="own callback"):
                solver.solve(b)
            raise StopAsyncIteration

    solver = sparsa.Solver(S, method="cg", rtol=1e-3, callback=watch)
    with pytest.raises(StopAsyncIteration):
        solver.solve(b)
    assert [step.iteration for step in steps] == [0, 1, 2, 3]
    with pytest.raises(RuntimeError, match="gone"):
        steps[0].solution()
    assert solver.solve(b)[1].converged


def test_an_operator_that_owns_its_solver_is_collected():
    class Model:
        shape, matvec = (2, 2), staticmethod(lambda x: 2 * x)

    model = Model()
    model.solver = sparsa.Solver(model)
    assert model.solver.solve([2, 4])[0] == pytest.approx([1, 2])
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


def test_another_thread_runs_during_a_solve_and_its_interrupt_ends_it(device):
    solver = sparsa.Solver(
        laplacian(30),
        "-ksp_type richardson -ksp_richardson_scale 1e-9 -ksp_norm_type none",
        max_iterations=2**31 - 1,
    )
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.solve(np.ones(900))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert solver.solve(np.zeros(900), check=False)[1].iterations == 0


def test_threads_take_turns_with_a_solver(device):
    S, b = laplacian(12), values(144)
    solver = sparsa.Solver(S, method="cg", M=sparsa.Preconditioner(S, "icc"))
    expected = solver.solve(b)[0]
    with ThreadPoolExecutor(4) as pool:
        for k, x in enumerate(pool.map(lambda k: solver.solve(2**k * b)[0], range(16))):
            assert np.array_equal(x, 2**k * expected)


def test_an_argument_of_the_wrong_kind_is_named(device):
    S, b = dominant(4), values(4)
    with pytest.raises(TypeError, match="options must be a string, not ndarray"):
        sparsa.solve(S, b, b)
    with pytest.raises(TypeError, match="a matrix, not function"):
        sparsa.solve(S, b, M=lambda r: r)
    with pytest.raises(TypeError, match="a matrix, not str"):
        sparsa.Solver("wing.mtx")


def test_no_dtype_means_the_common_one(device):
    S, b = dominant(20, "float32"), values(20)
    x, _ = sparsa.solve(S, b, dtype=None, rtol=1e-12)
    assert_close(x, np.linalg.solve(S.toarray(), b), 1e-10)


def test_a_guess_counts_only_for_the_call_that_has_it():
    A = sparsa.generate("diffusion2d:10")
    b = A @ np.ones(100)
    solver = sparsa.Solver(A, method="cg")
    steps = [solver.solve(b, x0)[1].iterations for x0 in (None, np.ones(100), None)]
    assert steps[0] == steps[2] > steps[1] == 0


def test_python_exits_while_a_daemon_thread_is_solving():
    script = """
import threading, time, numpy, sparsa
A = sparsa.generate("diffusion2d:60", device="cpu")
def work():
    while True:
        sparsa.solve(A, A @ numpy.ones(3600))
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False, timeout=60).returncode == 0
