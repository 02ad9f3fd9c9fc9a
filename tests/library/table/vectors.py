import numpy as np

ROWS = """
np.outer(v, u), np.outer(M, K.T), np.outer(s, [1, t]), np.outer(counts, b), np.outer(empty, v)
np.outer(u, r, out=M); M
np.outer(u, S[0], S); S
np.outer(r, u, out=M)
np.linalg.outer(v, u)
np.linalg.outer(M, u)
np.inner(v, w), np.inner(M, N), np.inner(T, r), np.inner(s, v), np.inner(s, t), np.inner(b, b)
np.inner(v, one)
np.vdot(M, N.T), np.vdot(s, t), np.vdot(counts, small), np.vdot(empty, empty)
np.vdot(M, S)
np.vecdot(v, w), np.vecdot(T, M), np.vecdot(M, u, axis=0), np.linalg.vecdot(T, N, axis=-2)
np.vecdot(T, row, keepdims=True), np.vecdot(M, N, axis=0, keepdims=True), np.vecdot(I, j, dtype=float)
np.vecdot(M, N, out=u); u
np.vecdot(M, column)
np.vecdot(s, v)
np.kron(v, u), np.kron(M, K.T), np.kron(u, K), np.kron(T, [[1], [s]]), np.kron(s, v), np.kron(s, t)
np.kron(I, B), np.kron(empty, M), np.kron(np.eye(2), S), np.kron(v, [2.0])
x = np.kron([1], v); x[0] = s; x, v
np.cross(u, u2), np.cross(S, u), np.cross(U, S[:, None, None]), np.cross([0, 0, 1], u), np.cross(I.T, i[:3])
np.cross(M, N, axis=0), np.cross(M, U, axisa=0, axisc=1), np.cross(T, u, 1, 0, 0), np.cross(S[:0], u)
np.cross(K, K[::-1]), np.cross(K[0], K[1]), np.cross(K, u), np.cross(u, [s, t])
np.cross(v, w)
np.cross(S, M.T)
np.cross(s, u)
np.cross(b[:3], b[2:])
np.cross(v[:n], w[:n])
np.cross(v[~b], w[~b])  # refused
np.linalg.cross(S, u), np.linalg.cross(M, N, axis=0)
np.linalg.cross(K, K)
np.linalg.multi_dot([S, M, K]), np.linalg.multi_dot((u, S, M, r)), np.linalg.multi_dot([S, M, r])
np.linalg.multi_dot([u, M, K]), np.linalg.multi_dot([T, r]), np.linalg.multi_dot([S, S, M], out=np.ones((3, 4), N.dtype))
np.linalg.multi_dot([S])
np.linalg.multi_dot([S, u, S])
np.linalg.norm(v), np.linalg.norm(T), np.linalg.norm(s), np.linalg.norm([s, t]), np.linalg.norm(small)
np.linalg.norm(T, keepdims=True), np.linalg.norm(T, axis=1), np.linalg.norm(M, 2, -1, True)
np.linalg.norm(v, 1), np.linalg.norm(v, np.inf), np.linalg.norm(v, -np.inf), np.linalg.norm(counts, 0)
np.linalg.norm(v, 3), np.linalg.norm(M, 0.5, 0), np.linalg.norm(T, -1, 2, True), np.linalg.norm(b, 1)
np.linalg.norm(v, n), np.linalg.norm(M, s + 1, axis=1), np.linalg.norm(M, n - 2, axis=0)
np.linalg.norm(M, "fro"), np.linalg.norm(M, 1), np.linalg.norm(M, -1), np.linalg.norm(M, np.inf)
np.linalg.norm(T, -np.inf, (2, 0)), np.linalg.norm(T, 1, (0, -1), True), np.linalg.norm(T, axis=(1, 2))
np.linalg.norm(empty), np.linalg.norm(M[:0], axis=1), np.linalg.norm(holes, np.inf)
np.linalg.norm(empty, np.inf), np.linalg.norm(M[:0], 1)
np.linalg.norm(empty, -np.inf)
np.linalg.norm(v, "fro")
np.linalg.norm(M, 3)
np.linalg.norm(T, 1)
np.linalg.norm(M, axis=(0, 0))
np.linalg.norm(M, 2)
np.linalg.norm(M, "nuc")
np.linalg.vector_norm(T), np.linalg.vector_norm(T, axis=(2, 0), ord=3), np.linalg.vector_norm(z, ord=np.inf)
np.linalg.vector_norm(M, keepdims=True, ord=1), np.linalg.vector_norm(T, axis=-1, keepdims=True)
np.linalg.matrix_norm(T), np.linalg.matrix_norm(T, ord=np.inf, keepdims=True), np.linalg.matrix_norm(I, ord=1)
np.linalg.matrix_norm(v)
"""

if hasattr(np, "matvec"):
    ROWS += """\
np.matvec(M, r), np.matvec(T, r), np.matvec(M, N), np.matvec(T[:, None], N), np.matvec(I, j, dtype=float)
np.vecmat(u, M), np.vecmat(u, T), np.vecmat(S, M), np.vecmat(u, M, out=r), np.matvec(S, u, u)
np.matvec(r, r)
np.vecmat(r, M)
"""
