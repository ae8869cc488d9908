"""Test matrices, and their passage into each library. SciPy is the oracle."""

import importlib
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import scipy.sparse as sp

DTYPES = ["float32", "float64", "complex64", "complex128"]


@dataclass
class Place:
    module: ModuleType
    device: str

    @property
    def name(self):
        return self.module.__name__

    def array(self, x):
        if self.name == "torch":
            return self.module.from_numpy(x.copy(order="K")).to(self.device)
        return self.module.array(x)

    def sparse(self, A):
        if self.name == "numpy":
            return A
        if self.name == "cupy":
            kind = getattr(importlib.import_module("cupyx.scipy.sparse"), f"{A.format}_matrix")
            return kind(A)
        if A.format == "coo":
            parts = [np.array([A.row, A.col], np.int64), A.data]
        else:
            parts = [A.indptr, A.indices, A.data]
        make = getattr(self.module, f"sparse_{A.format}_tensor")
        return make(*map(self.array, parts), A.shape, check_invariants=False)

    def host(self, x):
        """Also checks that x is an array of this library and device."""
        if self.name == "torch":
            assert x.device.type == self.device
            return x.cpu().numpy()
        assert type(x) is self.module.ndarray
        return x.get() if self.name == "cupy" else x


def values(shape, dtype="float64", seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, shape)
    return (x + 1j * random.uniform(-1, 1, shape) if "complex" in str(dtype) else x).astype(dtype)


def scattered(rows, columns, dtype="float64", seed=0):
    """COO in no order, with duplicates."""
    random = np.random.default_rng(seed)
    count = 3 * min(rows, columns)
    where = random.integers(max(rows, 1), size=count), random.integers(max(columns, 1), size=count)
    return sp.coo_array((values(count, dtype, seed), where), shape=(rows, columns))


def dominant(n, dtype="float64", hermitian=False):
    A = scattered(n, n, dtype)
    A = A + A.conj().T if hermitian else A
    return (A + sp.diags_array(abs(A).sum(0) + abs(A).sum(1) + 1)).astype(dtype).tocsr()


def laplacian(n):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n))
    return sp.csr_array(sp.kronsum(line, line))


def assert_close(actual, expected, tolerance=None):
    assert actual.dtype == expected.dtype
    assert actual.shape == expected.shape
    tolerance = tolerance or 100 * np.finfo(expected.dtype).eps
    np.testing.assert_allclose(actual, expected, 0, tolerance * np.abs(expected).max(initial=0))
