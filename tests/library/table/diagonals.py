ROWS = """
np.identity(n) * s, np.identity(3, bool)
np.diag(M), np.diag(M, -n), np.diag(u, 1), np.diagflat(K, -1), np.diagflat(s), np.diagflat(empty)
np.diagonal(M), M.diagonal(n), np.diagonal(T, -1, 2, 1), np.diagonal(T, axis2=-1), M.diagonal(9)
x = np.diagonal(M); M[1, 1] = s; x, np.linalg.diagonal(T, offset=1)
np.diagonal(M)[0] = s; M
np.diagonal(v)
np.diagonal(M, 0, 1, 1)
np.trace(S), M.trace(n), np.trace(T, 0, 1, 2), np.trace(B), np.trace(I, dtype=float), M.trace(-5)
np.trace(T, out=r), r, np.linalg.trace(T, offset=-1), np.linalg.trace(I, dtype=np.int8)
np.fill_diagonal(M, s); np.fill_diagonal(S, S[0]); np.fill_diagonal(N.T, [s, t]); M, S, N
np.fill_diagonal(K, u, wrap=True); np.fill_diagonal(T[:, :2, :2], t); K, T
np.fill_diagonal(T, s)
np.fill_diagonal(v, s)
S[np.diag_indices_from(S)] += u; S, np.diag_indices(n, 3), np.diag_indices(0)
np.diag_indices_from(M)
np.tril(M), np.triu(M, n), np.tril(T, -1), np.triu(u), np.tril(B), np.triu(Holes, 3), np.tri(n, 3)
np.tril_indices(3), np.triu_indices(n, 1, 4), np.tril_indices(0), np.tril_indices(4, k=-1, m=n)
M[np.triu_indices_from(M, 1)], np.tril_indices_from(K)
np.tril_indices_from(T)
"""
