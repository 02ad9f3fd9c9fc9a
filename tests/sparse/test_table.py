"""Each row against SciPy, down to what is stored, and its derivatives against differences.

`ENZPY_TEST_SCIENCE=all` takes every derivative of every row.
"""

# ruff: noqa: E501  (a row is a line)

import os
import re
import zlib

import pytest

import enzpy
from enzpy.testing import check_gradient
from tests.library.harness import outcome, run
from tests.sparse.samples import function_of, require_same, samples

ROWS = """
A @ x, B @ y, C @ x, D @ y, U @ y, V @ y, E @ x, y @ A, x @ B, y @ C, y @ D
A @ X, B @ Y, C @ X, D @ Y, U @ Y, Y @ A, X.T @ B, Y @ V
H @ W, H @ W[:, :3], W[:6].T @ H, H.T @ W[:6, :2]
M * x, y * M, M.dot(X), A.dot(s), F @ y, K @ y, A @ [s, 1, 2, 3, 4]
A @ B, B @ A
U @ U, C @ B
L @ L, E @ B
M * M.T, V @ U, D @ D
N**2, S**2, abs(A).power(1.5)
A + C, A - B.T, B + A.T
U + S, V - N, E + A, A + 0, 0 - A, sum([A, M])
D + D.T, D - S, D + N
s * A, B * s, C / s, D * s, -U, F * 2.0, F / 2, K * s, x[0] * A
A * M, U.multiply(V), A.maximum(M), A.minimum(0)
A * x, S * y[:, None], S / Y, N.multiply(Y), D * Y
S + Y, Y - S, np.asarray(N + Y), U.toarray(), C.toarray(), D.toarray(), N.todense().A
A.T, B.T, C.T, D.T, np.transpose(M), A.copy(), A.astype(np.float64), K.astype(float) * s
C.tocsr(), C.tocsc(), U.tocsc(), V.tocsr(), A.tocoo(), B.tocoo()
D.tocsr(), D.tocsc(), D.tocoo(), A.todia(), A.asformat("csc")
A.sum(), A.sum(0), B.sum(axis=-1), C.sum(1), M.sum(1).A1, np.ravel(M.sum(0)), np.sum(D), K.sum(0)
A.mean(), C.mean(0), M.mean(1).A, A.max(), abs(S).min(), E.max()
S.diagonal(), U.diagonal(-1), A.diagonal(2), D.diagonal(1), C.trace(), A.diagonal(9)
np.tanh(A), A.expm1(), abs(B).sqrt(), np.abs(M), (A > 0).astype(float) @ x, A != M
A.nnz, D.nnz, A.shape, A.data * A.indices, A.indptr[1], C.row[0], A.nonzero()[1], A.count_nonzero()
A[1, 2], A[-1, -1], U[0, 3], B[2, 1], A[i, i], M[i, i].A1
A[1:3], A[i], A[:, 1::2], A[i, :][:, i]
B[1:, :3], B[np.ix_(i, i)], M[2], M[:, 1], S[i > 0]
G = S.copy(); G[0, 0] = s; G[1, :] = 0; G[i, 3] = y; G.toarray()
G = N * 1; G.setdiag(y); G.data *= 2; G /= s; G.data = G.data**2; G
G = U.copy(); G.sum_duplicates(); G.has_canonical_format, G
G = sp.lil_array((4, 4)); G[0, 1] += s; G[0, 1] -= y[0]; G[2, :] = y; G[-1, -1] = 1; G.tocsr()
G = N.tolil(); G[np.ix_(i[:2], i[:2])] += Y[:2, :2]; G[3, :] = 0; G.setdiag(s); G @ y, G[2, 0]
sp.coo_array((y, (i[:4] % 4, [1, 0, 1, 3]))), sp.csr_matrix((y, (i % 4, i % 4)), shape=(5, 4))
sp.csc_array((x, [1, 0, 2, 2, 1], [0, 2, 2, 5])), type(A)((A.data**2, A.indices, A.indptr), A.shape)
sp.csr_array(np.triu(Y)), sp.csc_matrix(Y), sp.coo_matrix(A), sp.csr_array((2, 3)), sp.csr_matrix(y)
sp.diags([y[1:], y, s], [-1, 0, 2]), sp.diags_array(x, offsets=1, format="csr")
sp.diags([1.0, -2 * s, 1.0], [-1, 0, 1], shape=(4, 5), format="csc"), sp.spdiags(Y, [0, 1, -1, 2])
sp.eye(4) * s, sp.eye_array(3, 4, k=1, format="csr") * s, sp.identity(4, format="csc") + N
sp.kron(A, B, format="csr"), sp.kron(Y, E), sp.kronsum(S, N).toarray()
sp.vstack([A, M]), sp.hstack([A, N]), sp.block_diag([A, Y], format="csr")
sp.bmat([[N, M], [B, None]]), sp.block_array([[S, A]], format="csc")
sp.tril(A), sp.triu(N, 1, "csr"), sp.find(C)[2], sp.issparse(A), isinstance(M, sp.sparray), A.format == "csr"
sp.dia_array((Y, [0, 1, -2, 5]), shape=(4, 3)), sp.dia_matrix(N), sp.isspmatrix(N), sp.isspmatrix_csr(N), sp.isspmatrix_csc(N), sp.isspmatrix_coo(N)
G = sp.dok_array((2, 3)); G[1, 2] = s; G[1, 2] *= s; G.toarray(), sp.dok_matrix(N)[0, 0], sp.lil_matrix(N)[1, 1]
G = A * s; J = G.tocoo(); J.data *= x[J.col]; G.sum(), np.exp(M.todense()).max(), M.getrow(1), M.getcol(2)
G = s * C; (N**0 + N).toarray(), G.sum() / G.nnz
Z @ y, Z.conj().T @ Z, (Z + S).real, 1j * A
spla.spsolve(S, y), spla.spsolve(N, Y), spla.spsolve(S, y[:, None])
spla.spsolve(S + U, y), spla.spsolve(Z, y)
G = spla.splu(N); G.solve(y), G.solve(Y, trans="T"), spla.factorized(N)(y)
spla.spsolve_triangular(sp.tril(S, format="csr"), y), spla.spsolve_triangular(sp.triu(S, 0, "csr"), Y, False, unit_diagonal=True)
spla.norm(A), spla.norm(C, 1), spla.norm(B, np.inf), spla.norm(S, axis=0)
A @ y
A @ A
A + B
A + s
A[4, 0] * s
len(A) * s
sp.coo_array((y, (i, i)))
sp.csr_array((y, (i % 4, i % 4)), shape=(3, 3))
sp.csr_array((y, [0, 1, 2, 3], [0, 4]), shape=(2, 4))
spla.spsolve(A, y)
spla.splu(0 * N).solve(y)
""".strip().splitlines()
_OTHER_MODES = ["forward", "batch", "second"]


@pytest.mark.sampled(5)
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("row", ROWS)
def test_row(row):
    names = [name for name in samples() if re.search(rf"(?<![\w.]){name}\b", row)]
    f, lot = function_of(names, row), zlib.crc32(row.encode())

    def given():
        return list(map(samples().get, names))

    with enzpy.settings.override(jit=False, verify=lot % 4 == 0):
        expected = outcome(f, *given())
        if isinstance(expected, Exception):
            with pytest.raises(type(expected)) as caught:
                run(f, *given())
            assert not isinstance(caught.value, enzpy.EnzpyError)
            return
        require_same(run(f, *given()), expected)
        *statements, result = row.split("; ")
        dense = function_of(names, "; ".join([*statements, f"densified(({result}))"]))
        is_all = os.environ.get("ENZPY_TEST_SCIENCE") == "all"
        modes = ["reverse", *_OTHER_MODES] if is_all else ["reverse"]
        check_gradient(dense, *given(), modes=modes)
