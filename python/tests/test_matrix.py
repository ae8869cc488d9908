import pickle
from copy import copy as shallow_copy
from copy import deepcopy

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import sparsa
from support import DTYPES, assert_close, scattered, values

A3 = np.array([[1.0, 2, 0], [0, 3, 4], [5, 0, 6]])
X3 = np.array([1.0, 2, 3])


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_takes_every_scipy_format(device, format, kind):
    S = getattr(sp, f"{format}_{kind}")(scattered(6, 4))
    A = sparsa.Matrix(S)
    assert (A.shape, A.device.split(":")[0]) == ((6, 4), device)
    assert_close(A.toarray(), S.toarray())


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "dense"])
def test_takes_each_librarys_matrices_and_gives_them_back(place, format):
    S = scattered(7, 5)
    data = place.array(S.toarray()) if format == "dense" else place.sparse(S.asformat(format))
    A = sparsa.Matrix(data)
    back = {"numpy": A.T.to_scipy, "cupy": A.T.to_cupy, "torch": A.T.to_torch}[place.name]()
    assert_close(sparsa.Matrix(back, "cpu").toarray(), S.T.toarray())
    assert_close(place.host(back @ place.array(values(7))), S.T @ values(7))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    shape=st.tuples(st.integers(0, 40), st.integers(0, 40)),
    dtypes=st.tuples(st.sampled_from(DTYPES), st.sampled_from([*DTYPES, "int64", ">f8", "bool"])),
    views=st.lists(st.sampled_from("TH"), max_size=3),
    columns=st.sampled_from([(), (0,), (1,), (3,)]),
    step=st.sampled_from([1, 2, -1]),
    order=st.sampled_from("CF"),
)
def test_multiplies_as_scipy_does(shape, dtypes, views, columns, step, order):
    S = scattered(*shape, dtypes[0])
    A = sparsa.Matrix(S)
    for view in views:
        A, S = getattr(A, view), S.T if view == "T" else S.conj().T

    def operand(rows):
        x = 3 * values((rows * abs(step), *columns), "complex128")
        x = x if "complex" in dtypes[1] else x.real
        x = x.astype(dtypes[1], order=order)[::step]
        x.flags.writeable = False
        return x

    x, y = operand(S.shape[1]), operand(S.shape[0])
    S = S.toarray()
    tolerance = 1e-5 if "float32" in dtypes or "complex64" in dtypes else None
    assert_close(A @ x, S @ x, tolerance)
    assert_close(A.rmatvec(y), S.conj().T @ y, tolerance)
    assert_close(y.T @ A, y.T @ S, tolerance)


@pytest.mark.parametrize(
    "dtypes", [("float64", "float64"), ("float32", "complex128"), ("complex128", "float64")]
)
def test_the_result_has_the_operands_library(place, dtypes):
    S = scattered(9, 6, dtypes[0]).tocsr()
    A = sparsa.Matrix(S)
    X = values((12, 4), dtypes[1])
    for part in (np.s_[:6], np.s_[::2, 1], np.s_[:6, 1:3]):
        assert_close(place.host(A @ place.array(X)[part]), S @ X[part])
    Y = values((2, 9), dtypes[1])
    assert_close(place.host(place.array(Y) @ A), Y @ S)
    assert_close(place.host(A.H @ place.array(Y).T), S.conj().T @ Y.T)


def test_out_is_written_in_place(place):
    A, x, y = sparsa.Matrix(A3), place.array(X3), place.array(np.full(3, np.nan))
    assert A.matvec(x, out=y) is y
    assert place.host(y).tolist() == [5, 18, 23]
    with pytest.raises(ValueError, match=r"out must be \(3,\) float64"):
        A.matvec(x, out=place.array(np.zeros(3, "float32")))
    with pytest.raises(ValueError, match="contiguous"):
        A.matvec(x, out=place.array(np.zeros(6))[::2])


def test_unaligned_arrays_and_other_producers_work(device):
    class Producer:
        __dlpack__, __dlpack_device__ = X3.__dlpack__, X3.__dlpack_device__

    A = sparsa.Matrix(A3)
    unaligned = np.zeros(25, np.uint8)[1:].view(float)
    unaligned[:] = X3
    for x in (unaligned, Producer(), [1, 2, 3]):
        assert (A @ x).tolist() == [5, 18, 23]
    assert A.matvec(X3, out=unaligned).tolist() == [5, 18, 23]


def test_new_values_reach_views_and_widened_copies(place):
    S = scattered(8, 8, "float32")
    A = sparsa.Matrix.from_triplets(*map(place.array, (S.row, S.col, S.data)), S.shape)
    view, x = A.T, values(8)
    assert_close(view @ x, S.T @ x, 1e-6)
    S.data = values(S.nnz, "float32", seed=1)
    A.set_values(place.array(S.data))
    assert_close(view @ x, S.T @ x, 1e-6)
    A.add_values(place.sparse(S.tocsr()))
    assert_close(A.toarray(), 2 * S.toarray())


def test_refused_values_change_nothing(device):
    A = sparsa.Matrix(sp.csr_array(A3))
    for bad, error, message in [
        (np.ones(5), ValueError, "has 5 items, but must have 6"),
        (np.ones((2, 3)), ValueError, "1 dimension"),
        (np.ones(6, complex), TypeError, "complex128"),
        (sp.csr_array(np.ones((3, 3))), ValueError, "row 0, column 2"),
    ]:
        with pytest.raises(error, match=message):
            A.set_values(bad)
    with pytest.raises(ValueError, match="view"):
        A.T.set_values(np.ones(6))
    assert_close(A.toarray(), A3)


@pytest.mark.parametrize("dtype", DTYPES)
def test_sums_and_products_match_dense_ones(device, dtype):
    S, R = scattered(9, 9, dtype), scattered(9, 4, "float32", seed=1)
    A, P, a, p = sparsa.Matrix(S), sparsa.Matrix(R), S.toarray(), R.toarray()
    assert_close((P.T @ A @ P).toarray(), p.T @ a @ p)
    assert_close((R.T @ A.H @ R).toarray(), p.T @ a.conj().T @ p)
    assert_close((2 * A - A.T * 1j + S).toarray(), 3 * a - a.T * 1j)
    assert_close((S - -A).toarray(), 2 * a)
    assert_close(A.H.diagonal(), a.conj().diagonal())


def test_a_product_follows_its_factors(device):
    S, R = scattered(9, 9), scattered(9, 4, seed=1)
    A = sparsa.Matrix(S)
    coarse, again, fixed = sparsa.ptap(A, R), sparsa.rart(A, R.T), A @ A
    A.set_values(2 * S.data)
    assert_close(coarse.matrix.toarray(), 2 * (R.T @ S @ R).toarray())
    assert_close(again.matrix.toarray(), coarse.matrix.toarray())
    assert_close(fixed.toarray(), (S @ S).toarray())
    with pytest.raises(ValueError, match="Product"):
        coarse.matrix.set_values(coarse.matrix)
    with pytest.raises(TypeError, match="cannot follow"):
        sparsa.Product(A, S.astype(complex))


def test_copies_are_independent(device):
    S = sp.csr_array(A3)
    A = sparsa.Matrix(S)
    copies = [
        A.copy(),
        A.astype("complex64"),
        A.T.to("cpu").T.copy(),
        pickle.loads(pickle.dumps(A)),
    ]
    S.data[:] = 0
    assert_close(A.toarray(), A3)
    A.set_values(S.data)
    for copy in copies:
        assert (copy @ X3).tolist() == [5, 18, 23]


def test_bad_input_names_its_cause(device):
    A, triplets = sparsa.Matrix(A3), sparsa.Matrix.from_triplets
    for call, error, message in [
        (lambda: A @ np.ones(4), ValueError, r"\(4,\), not \(3,\)"),
        (lambda: A @ 2.0, ValueError, r"shape \(\)"),
        (lambda: A @ ["a", "b", "c"], TypeError, "expected numbers"),
        (lambda: A @ np.ones(3, np.longdouble), TypeError, "float128"),
        (lambda: A @ sp.eye_array(4), ValueError, "4 x 4"),
        (lambda: A.matvec(X3, out=np.broadcast_to(0.0, 3)), ValueError, "read-only"),
        (lambda: A + 1, TypeError, "unsupported operand"),
        (lambda: sparsa.Matrix(X3), ValueError, "2 dimensions"),
        (lambda: sparsa.Matrix(sp.coo_array(X3)), ValueError, "2 dimensions"),
        (lambda: sparsa.Matrix(A3, "tpu"), ValueError, "unknown device 'tpu'"),
        (lambda: sparsa.Matrix(A3, dtype=int), TypeError, "not int64"),
        (lambda: sparsa.Matrix(1j * A3, dtype=float), TypeError, "complex128"),
        (lambda: triplets([0, 2], [0, 0], [1, 1], (2, 2)), ValueError, r"rows\[1\]"),
        (lambda: triplets([0.5], [0], [1], (2, 2)), TypeError, "integers"),
        (lambda: triplets([0], [0], [], (2, 2)), ValueError, "values"),
        (lambda: triplets([], [], [], (1, 2**32 + 8)), ValueError, "4294967304"),
        (lambda: sparsa.generate("rmat:30:100000"), MemoryError, "B"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_files_agree_with_scipy(device, tmp_path):
    S, path = scattered(5, 4, "complex128"), tmp_path / "größe.mtx"
    sparsa.write_matrix(path, sparsa.Matrix(S).H)
    assert_close(scipy.io.mmread(path, spmatrix=False).toarray(), S.conj().T.toarray())
    sp.save_npz(tmp_path / "A.npz", S.astype("complex64"))
    assert_close(sparsa.read_matrix(tmp_path / "A.npz").toarray(), S.astype("complex64").toarray())
    with pytest.raises(FileNotFoundError):
        sparsa.read_matrix(tmp_path / "absent.mtx")
    path.write_bytes(b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 \xff 1\n")
    with pytest.raises(ValueError, match="größe.mtx"):
        sparsa.read_matrix(path)


@pytest.mark.parametrize("duplicate", [shallow_copy, deepcopy])
def test_a_copy_takes_values_in_the_order_of_its_original(device, duplicate):
    S = scattered(5, 4)
    A = sparsa.Matrix(S)
    B = duplicate(A)
    B.set_values(2 * S.data)
    assert_close(B.toarray(), 2 * S.toarray())
    assert_close(A.toarray(), S.toarray())


def test_a_refused_default_device_changes_nothing(device):
    with pytest.raises(ValueError, match="unknown device"):
        sparsa.set_default_device(None)
    assert sparsa.Matrix(np.eye(2)).device.startswith(device)
