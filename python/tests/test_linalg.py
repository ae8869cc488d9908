import inspect

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla

from sparsa import linalg
from support import assert_close, dominant, laplacian, scattered, values

METHODS = ["cg", "bicg", "bicgstab", "gmres", "minres", "tfqmr"]


@pytest.mark.parametrize("name", [*METHODS, "lsqr", "spsolve", "spsolve_triangular", "splu"])
def test_the_signature_is_scipys(name):
    def parameters(module):
        signature = inspect.signature(getattr(module, name))
        return [(p.name, p.kind, p.default) for p in signature.parameters.values()]

    assert parameters(linalg) == parameters(sla)


@pytest.mark.parametrize("name", METHODS)
def test_solves_with_each_librarys_types(place, name):
    S, b = dominant(30, hermitian=True), values((30, 1))
    x, info = getattr(linalg, name)(place.sparse(S), place.array(b), rtol=1e-10)
    assert info == 0
    assert_close(place.host(x), np.linalg.solve(S.toarray(), b[:, 0]), 1e-8)


@pytest.mark.parametrize("name", METHODS)
def test_takes_operators_guesses_and_mixed_types(device, name):
    S, b = dominant(30, "float32", hermitian=True), values(30, "complex128")
    M = sp.diags_array(1 / S.diagonal())
    expected = np.linalg.solve(S.toarray(), b)
    for A, keywords in [
        (S, {"M": M, "x0": "Mb"}),
        (S.toarray(), {"M": sla.aslinearoperator(M), "x0": np.ones(30)}),
        (sla.aslinearoperator(S), {"M": M}),
    ]:
        x, info = getattr(linalg, name)(A, b, rtol=1e-10, **keywords)
        assert info == 0
        assert_close(x, expected, 1e-8)


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("cg", {}),
        ("bicg", {}),
        ("bicgstab", {}),
        ("minres", {"shift": 0.3}),
        ("gmres", {"restart": 3, "callback_type": "x"}),
        ("gmres", {"restart": 3, "callback_type": "pr_norm"}),
        ("gmres", {"restart": 3, "callback_type": "legacy"}),
    ],
)
def test_callbacks_and_info_are_scipys(device, name, keywords):
    def run(module):
        seen = []
        x, info = getattr(module, name)(
            laplacian(8),
            values(64),
            maxiter=4,
            callback=lambda v: seen.append(np.copy(v)),
            **keywords,
        )
        return np.array(seen), x, info

    ours, theirs = run(linalg), run(sla)
    assert_close(ours[0], theirs[0], 1e-10)
    assert_close(ours[1], theirs[1], 1e-10)
    assert ours[2] == theirs[2] == 4


def test_claims_no_success_that_it_has_not_had(device):
    assert linalg.cg(laplacian(4), np.ones(16), maxiter=0)[1] > 0
    assert linalg.cg(laplacian(2), [1, np.nan, 1, 1])[1] < 0
    x, info = linalg.cg(
        [[1e30, -1, 0], [-1, 2, -1], [0, -1, 2]], [1e30, 0, 4], M=np.diag([1e-30, 0.5, 0.5])
    )
    assert (info, x) == (0, pytest.approx([1, 2, 3]))
    with pytest.raises(ValueError, match="non-symmetric"):
        linalg.minres(dominant(9), np.ones(9), check=True)


@pytest.mark.parametrize("damp", [0, 0.7])
@pytest.mark.parametrize("wrap", [sp.csr_array, sla.aslinearoperator])
def test_lsqr_returns_what_scipys_does(device, damp, wrap):
    S = sp.vstack([dominant(12, "complex128"), scattered(7, 12)])
    arguments = {"b": values(19), "damp": damp, "atol": 1e-12, "btol": 1e-12, "x0": values(12)}
    ours, theirs = (
        linalg.lsqr(wrap(S), **arguments),
        sla.lsqr(S, **arguments | {"x0": values(12) + 0j}),
    )
    assert_close(ours[0], theirs[0], 1e-9)
    assert (len(ours), ours[1]) == (len(theirs), theirs[1])
    assert ours[3:5] == pytest.approx(theirs[3:5])
    assert ours[7] < 1e-9
    assert ours[8] == pytest.approx(np.linalg.norm(ours[0]))


def test_direct_solves_with_each_librarys_types(place):
    S, b = dominant(20), values((20, 2))
    A, lower = place.sparse(S), place.sparse(sp.tril(S, format="csr"))
    expected = np.linalg.solve(S.toarray(), b)
    assert_close(place.host(linalg.spsolve(A, place.array(b))), expected)
    assert_close(place.host(linalg.splu(A).solve(place.array(b))), expected)
    x = linalg.spsolve_triangular(lower, place.array(b))
    assert_close(place.host(x), np.linalg.solve(np.tril(S.toarray()), b))
    x = linalg.lsqr(A, place.array(b[:, 0]), atol=1e-12, btol=1e-12, iter_lim=200)[0]
    assert_close(place.host(x), expected[:, 0], 1e-9)


def test_spsolve_keeps_scipys_shapes_and_warns_of_a_singular_matrix(device):
    S, B = dominant(40), scattered(40, 35).tocsc()
    assert_close(linalg.spsolve(S, B).toarray(), sla.spsolve(S.tocsc(), B).toarray())
    assert_close(linalg.spsolve(S, B[:, [0]]), sla.spsolve(S, B[:, [0]]))
    with pytest.warns(sla.MatrixRankWarning):
        assert np.isnan(linalg.spsolve(sp.csr_array(np.ones((2, 2))), [1, 2])).all()
    with pytest.raises(ValueError, match="square"):
        linalg.spsolve(B, np.ones(40))


def test_splu_has_scipys_permutations(device):
    S = dominant(15)[np.random.default_rng(0).permutation(15)]
    lu, identity = linalg.splu(S), np.eye(15)
    assert_close((lu.L @ lu.U).toarray(), identity[:, lu.perm_r] @ S @ identity[lu.perm_c])
    with pytest.raises(RuntimeError):
        linalg.splu(sp.csc_array(np.ones((2, 2))))


def test_spsolve_confines_a_nan_to_its_column(place):
    S, b = dominant(6), values((6, 3))
    b[2, 1] = np.nan
    with pytest.warns(sla.MatrixRankWarning):
        x = place.host(linalg.spsolve(S, place.array(b)))
    assert np.isnan(x[:, 1]).all()
    assert_close(x[:, ::2], np.linalg.solve(S.toarray(), b[:, ::2]))


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array, sp.csr_matrix, sp.csc_matrix])
def test_a_sparse_solution_has_the_class_of_the_matrix(device, kind):
    assert type(linalg.spsolve(kind(dominant(4)), sp.eye_array(4))) is kind


def test_splu_solves_with_scipys_arguments(device):
    S, b = dominant(5).tocsc(), values(5)
    assert_close(linalg.splu(S).solve(rhs=b, trans="t"), sla.splu(S).solve(rhs=b, trans="t"))


def test_lsqr_takes_a_scalar_but_no_guess_that_does_not_fit(device):
    assert_close(linalg.lsqr([[1.0, 2.0]], 5.0)[0], np.array([1.0, 2.0]))
    with pytest.raises(ValueError, match=r"x0 has the shape \(1,\)"):
        linalg.lsqr(np.eye(3), np.ones(3), x0=[1])
    with pytest.raises(TypeError, match="complex128"):
        linalg.lsqr(np.eye(3), np.ones(3), x0=np.full(3, 1j))
    with pytest.raises(ValueError, match=r"b has the shape \(4,\), not \(3,\)"):
        linalg.lsqr(np.eye(3), np.ones(4), damp=1)


def test_the_guess_mb_takes_any_matrix(place):
    S, b = sp.diags_array([2.0, 4.0]), place.array(np.array([2.0, 8.0]))
    M = np.diag([0.5, 0.25])
    for given in (M.view(np.matrix), place.array(M.astype("float32"))):
        x, info = linalg.cg(S, b, "Mb", M=given, maxiter=0)
        assert (place.host(x).tolist(), info) == ([1, 2], 0)
