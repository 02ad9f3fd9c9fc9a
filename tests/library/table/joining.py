import numpy as np

ROWS = """
np.concatenate((v, u, empty, [s, t])), np.concatenate([v]), np.concat([small, b])
np.concatenate([M, row]), np.concatenate([M, column, I], axis=-1), np.concatenate((T, T), 1)
np.concatenate([M, v, s], axis=None), np.concatenate([M.T, K], 1)
np.concatenate(M), np.concatenate(T, axis=1), np.concatenate(T, axis=None)
np.concatenate([small, counts], dtype=float), np.concatenate(I, dtype=np.int8)
np.concatenate([v, w], dtype=int, casting="unsafe")
np.concatenate([v[2:], v[:2]], out=v); v
x = np.concatenate([v]); x[0] = s; v, x
np.concatenate([v, w], dtype=int)
np.concatenate([M, K])
np.concatenate([M, r])
np.concatenate([s, t])
np.concatenate(v)
np.concatenate([])
np.concatenate(M[:0])
np.concatenate([v, w], axis=1)
np.stack([v, w]), np.stack((M, N, I), axis=-1), np.stack([s, t]), np.stack([empty, empty], 1)
np.stack(T, axis=1), np.stack(v), np.stack([u, u2, u], 1, out=S), np.stack([b], dtype=float)
np.stack([v, u])
np.stack([M, r])
np.vstack([M, r]), np.vstack((s, t)), np.vstack(T), np.vstack([i, j], dtype=float)
np.hstack([v, s, [t, 1]]), np.hstack([M, column]), np.hstack(T), np.hstack(M)
np.dstack([v, w]), np.dstack([M, N]), np.dstack([T, T]), np.dstack([s, t]), np.dstack(T)
np.column_stack([u, M, u2]), np.column_stack((s, t)), np.column_stack(M)
np.append(v, s), np.append(M, [[s], [t]]), np.append(M, row, axis=0), np.append([], counts)
np.block([[M, column], [row, s]]), np.block([v, s, u]), np.block([[v], [w]]), np.block([M, N])
x = np.block(v); x[0] = s; v, np.block(s)
np.block([[v], w])
np.block((v, w))
np.block([[M, S], [M, M]])
np.atleast_1d(s), np.atleast_2d(v, s, M), np.atleast_3d(s, v, M, T)
np.atleast_2d(v)[0, 1] = s; v
"""

if hasattr(np, "row_stack"):
    ROWS += "np.row_stack([M, r])\n"
