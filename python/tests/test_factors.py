import pickle

import numpy as np
import pytest
import scipy.linalg

import sparsa
from support import DTYPES, assert_close, dominant, laplacian, values


def oriented(a, trans):
    return {"N": a, "T": a.T, "H": a.conj().T}[trans]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("trans", "NTH")
def test_substitutions_match_dense_solves(device, dtype, trans):
    S, b = dominant(20, dtype), values((20, 3), dtype)
    a = S.toarray()
    for operator, dense in [
        (sparsa.Factor(S), a),
        (sparsa.Triangular(S), np.tril(a)),
        (
            sparsa.Triangular(S, lower=False, unit_diagonal=True),
            np.triu(a, 1) + np.eye(20, dtype=dtype),
        ),
    ]:
        assert_close(operator.solve(b, trans), scipy.linalg.solve(oriented(dense, trans), b))


def test_a_real_factor_solves_for_strided_complex_arrays(place):
    S, b = dominant(20), values(40, "complex128")
    x = sparsa.Factor(place.sparse(S)) @ place.array(b)[::2]
    assert_close(place.host(x), np.linalg.solve(S.toarray(), b[::2]))


@pytest.mark.parametrize("kind", ["ilu", "icc", "lu", "cholesky"])
def test_the_factors_reproduce_the_matrix_on_its_pattern(device, kind):
    S = laplacian(5)
    A = sparsa.Matrix(S)
    factor = sparsa.Factor(A, kind, ordering="rcm")
    A.set_values(3 * S.data)
    rows, columns = factor.permutations
    expected = 3 * S.toarray()[rows][:, columns]
    product = factor.L.toarray() * factor.D @ factor.U.toarray()
    assert_close(product[expected != 0], expected[expected != 0])
    assert np.allclose(product, expected) == (kind in ("lu", "cholesky"))


def test_a_zero_pivot_names_its_row(device):
    a = [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    with pytest.raises(np.linalg.LinAlgError, match="row 1") as caught:
        sparsa.Factor(a, "ilu")
    assert pickle.loads(pickle.dumps(caught.value)).row == 1
    assert sparsa.Factor(a, "ilu", "-pc_factor_shift_type nonzero").shift > 0
    with pytest.raises(ValueError, match="not jacobi"):
        sparsa.Factor(a, "jacobi")
    with pytest.raises(RuntimeError, match="row 1"):
        sparsa.Preconditioner(a, "ilu")
