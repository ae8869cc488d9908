"""Each test that takes `place` runs for every array library and device that is here."""

import pytest

import sparsa
from support import Place


@pytest.fixture(params=["numpy-cpu", "torch-cpu", "numpy-cuda", "torch-cuda", "cupy-cuda"])
def place(request):
    library, device = request.param.split("-")
    if device == "cuda" and sparsa.cuda_count() == 0:
        pytest.skip("no GPU")
    module = pytest.importorskip(library)
    if request.param == "torch-cuda" and not module.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    sparsa.set_default_device(device)
    yield Place(module, device)
    sparsa.set_default_device("auto")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """For tests with NumPy and SciPy alone."""
    if request.param == "cuda" and sparsa.cuda_count() == 0:
        pytest.skip("no GPU")
    sparsa.set_default_device(request.param)
    yield request.param
    sparsa.set_default_device("auto")
