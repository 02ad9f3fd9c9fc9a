import numpy as np

ROWS = """
np.split(r, 2), np.split(M, n, axis=-1), np.split(empty, 2), np.split(counts, 5)
np.split(v, [1, n, 9]), np.split(M, [-1, 1], 1), np.split(v, counts[:2]), np.split(v, [])
np.array_split(v, 3), np.array_split(M, 5, axis=1), np.array_split(v, [2])
np.hsplit(r, 2), np.hsplit(M, [1]), np.vsplit(M, 3), np.dsplit(T, 2)
x, y = np.split(r, 2); y *= x; r
np.split(v, 2)
np.split(v, 0)
np.array_split(v, -1)
np.vsplit(v, 5)
np.split(v, counts.sum())  # refused
v.tolist(), I.tolist(), z.tolist(), b.tolist(), empty.tolist(), v[0].tolist()
v[b].tolist()  # refused
"""

if hasattr(np, "unstack"):
    ROWS += "x, y = np.unstack(K, axis=1); x *= y; K, np.unstack(u)"
