ROWS = """
v @ w, M @ r, u @ M, M @ K, M.T @ N, M @ N.T, S @ S, column @ row, row @ r, u[None] @ M, M @ r[:, None]
T @ K, S @ T, T @ U, T @ r, u @ T, T[:1] @ U, T[:, None] @ U, np.matmul(M, K), np.linalg.matmul(U, T)
M[:, ::2] @ K[1:3], M[::-1] @ K[::-1, ::-1], M[1:, 1:] @ S, T[:, 0] @ K, T[..., 0] @ S, np.broadcast_to(r, (2, 4)) @ K
I @ j, I @ I.T, B @ B.T, b @ b, B @ K, I @ K, small @ small, M @ [1, 2, s, t], [[s, t, 1]] @ M, small @ v
M[:0] @ K, M[:, :0] @ K[:0], M @ K[:, :0], empty @ empty, T[:0] @ K, M[:, :0] @ empty, one @ one, one @ row
np.matmul(S, M, out=N), np.matmul(S, u, u), np.matmul(I, I.T, dtype=float), np.matmul(v, w, out=z), np.matmul(S, S, out=S)
np.matmul(M, K, out=S)
np.matmul(S, M, out=I)
np.matmul(S, M, dtype=int)
M @ N
v @ one
column @ M
v @ s
T @ np.ones((3, 4, 2))
np.dot(v, w), M.dot(r), np.dot(u, M), M.dot(K), np.dot(T, K), np.dot(T, U), np.dot(S, T), np.dot(u, T), np.dot(T, r)
np.dot(s, v), np.dot(M, z), np.dot(s, t), np.dot(n, small), np.dot([s, t], [1, 2]), np.dot(I, j), np.dot(b, b)
np.dot(S, u, out=np.ones_like(u)), np.dot(S, M, np.ones((3, 4), M.dtype))
np.dot(S, M, out=np.ones((4, 3), M.dtype).T)
np.dot(I, j, out=u)
np.dot(M, N)
np.tensordot(M, N), np.tensordot(T, M), np.tensordot(T, K, 1), np.tensordot(v, u, 0), np.tensordot(T, U, ([1, 2], [2, 1]))
np.tensordot(T, M, (1, 0)), np.tensordot(T, U, axes=([0], [0])), np.linalg.tensordot(M, K, axes=1), np.tensordot(T, T, [(-1, 0), (-1, 0)])
np.tensordot(M, K)
np.tensordot(T, U, ([0, 1], [0]))
np.einsum("i,i", v, w), np.einsum("ij,jk", M, K), np.einsum("ij,jk->ki", M, K), np.einsum("i,j", v, u), np.einsum("ij,ij->i", M, N)
np.einsum("ii", S), np.einsum("ii->i", S), np.einsum("ji", M), np.einsum("ij->", M), np.einsum("ijk->kj", T), np.einsum("iij->j", T.T[:3]), np.einsum("", s)
np.einsum("bij,bjk->bik", T, U), np.einsum("bij,bjk->kib", T, U), np.einsum("bij,cji->bc", T, U), np.einsum("bij,bjk", T, U), np.einsum("ij,kl->il", M, K)
np.einsum("...j,j", T, r), np.einsum("...ij,...jk->...ik", T, K), np.einsum("i...->...", T), np.einsum("...,...", column, row), np.einsum("i...j,j->i...", T, r)
np.einsum("i,ij,j", u, M, r), np.einsum("ij,jk,kl->il", S, M, K, optimize=True), np.einsum("ij,ij,ij->j", M, N, P), np.einsum(",i->i", s, v), np.einsum("aB, Ba -> B", M, N.T)
np.einsum("ij,ij->ij", column, row), np.einsum("ij,ij", M, row), np.einsum("i,i", one, v), np.einsum("bij,bjk->bik", T[:1], U), np.einsum("ij,jk", M[:, :0], K[:0])
np.einsum("ij,jk", u[:, None], K), np.einsum("ij,jk", M, r[None])
np.einsum("ij,jk", column, K)  # refused
np.einsum(M, [0, 1], K, [1, 2]), np.einsum(T, [..., 0], r, [0], [...]), np.einsum(S, [0, 0]), np.einsum(M, (5, 1), (1, 5))
np.einsum("ij,j", I, j), np.einsum("i->", small * 18), np.einsum("ij,kj", B, B), np.einsum("i,i", counts, counts, dtype=float), np.einsum("ij,j->i", M, r, out=u)
np.einsum("ii->i", S)[:] = u; np.einsum("ij->ji", M)[0] *= s; x = np.einsum("i,->i", v, 1); x[0] = t; S, M, v
np.einsum("i,i", v, w, dtype=int)
np.einsum("ij,jk", M, N)
np.einsum("ii", M)
np.einsum("ij", v)
np.einsum("i->j", v)
np.einsum("i->ii", v)
np.einsum("i,i", v)
np.einsum("...i->i", M)
np.einsum("i$", M)
"""
