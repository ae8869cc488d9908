"""What only CuPy and PyTorch have: streams, gradients and pending operations."""

from types import SimpleNamespace

import numpy as np
import pytest

import sparsa
from support import assert_close, dominant, values


def test_pytorchs_pending_operations_are_carried_out():
    torch = pytest.importorskip("torch")
    S, z = dominant(5, "complex128"), values(5, "complex128")
    A, tensor = sparsa.Matrix(S), torch.from_numpy(z)
    assert_close((A @ tensor.conj()).numpy(), S @ z.conj())
    assert_close((A @ tensor.conj().imag).numpy(), S @ -z.imag)
    assert_close(A.T.rmatvec(tensor).numpy(), S.conj() @ z)
    assert_close((A @ torch.ones(5, dtype=torch.bfloat16)).numpy(), S @ np.ones(5))


def test_a_gradient_is_never_dropped_silently():
    torch = pytest.importorskip("torch")
    A, x = sparsa.Matrix(np.eye(2)), torch.ones(2, dtype=torch.float64, requires_grad=True)
    with pytest.raises(ValueError, match="detach"):
        A @ x
    with torch.no_grad():
        assert (A @ x).tolist() == [1, 1]


def test_a_backward_pass_notices_that_out_was_overwritten():
    torch = pytest.importorskip("torch")
    weights, y = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weights * y).sum()
    sparsa.Matrix(2 * torch.eye(2)).matvec(torch.ones(2), out=y)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_a_dtype_may_be_pytorchs():
    torch = pytest.importorskip("torch")
    assert sparsa.Matrix(np.eye(2), dtype=torch.complex64).dtype == "complex64"
    with pytest.raises(TypeError, match="but not bfloat16"):
        sparsa.Matrix(np.eye(2)).astype(torch.bfloat16)


def test_an_operator_may_have_pytorchs_dtype_or_none():
    torch = pytest.importorskip("torch")
    a, b = torch.tensor([[2.0, 1], [1, 3]]), torch.tensor([4.0, 7])
    for known in ({"dtype": torch.float32}, {}):
        x, _ = sparsa.solve(SimpleNamespace(shape=a.shape, matvec=a.mv, **known), b)
        assert_close(x.numpy(), np.array([1, 2], "float32"))


def side_stream(place):
    """One that the default stream does not wait for, and a function that holds up the current."""
    xp = place.module
    if place.name == "torch":
        return xp.cuda.stream(xp.cuda.Stream()), lambda: xp.cuda._sleep(100_000_000)
    spin = xp.RawKernel(
        'extern "C" __global__ void spin() {'
        "  for (long long start = clock64(); clock64() - start < 100000000;) {}"
        "}",
        "spin",
    )
    return xp.cuda.Stream(non_blocking=True), lambda: spin((1,), (1,), ())


@pytest.mark.parametrize("late", ["producer", "sparsa"])
def test_work_is_ordered_with_the_callers_stream(place, late):
    if place.name == "numpy" or place.device == "cpu":
        pytest.skip("no streams")
    S = dominant(50)
    A, x = sparsa.Matrix(S), place.array(values(50))
    stream, delay = side_stream(place)
    # Every kernel is loaded and every plan made first, since either may wait for the whole GPU.
    x *= 2
    y = A @ x
    y *= 2
    delay()
    place.host(y)
    if late == "sparsa":
        delay()
    with stream:
        if late == "producer":
            delay()
        x *= 2
        A.matvec(x, out=y)
        y *= 2
        assert_close(place.host(y), S @ (8 * values(50)))


def test_a_gpu_array_is_refused_by_a_matrix_on_the_cpu(place):
    if place.name == "numpy" or place.device == "cpu":
        pytest.skip("not in a GPU's memory")
    with pytest.raises(ValueError, match="on cuda:0, but the matrix is on cpu"):
        sparsa.Matrix(np.eye(2), "cpu") @ place.array(np.ones(2))
