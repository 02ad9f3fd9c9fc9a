import numpy as np

ROWS = """
np.delete(v, n), np.delete(M, -1, axis=0), np.delete(M, 5), np.delete(one, 0), np.delete(I, 0, 1)
np.delete(v, i), np.delete(M, np.s_[::2], 1), np.delete(v, b), np.delete(v, []), np.delete(M, (0, 3))
x = np.delete(v, slice(0, 0)); x[0] = s; v
np.delete(v, 5)
np.delete(u, j)
np.delete(u, b)
np.insert(v, 0, s), np.insert(v, 5, u), np.insert(M, -1, t), np.insert(counts, n, 2.5)
np.insert(M, 1, u, axis=1), np.insert(M, n, N, 0), np.insert(M, 1, s, axis=-1), np.insert(empty, 0, s)
np.insert(v, i, r), np.insert(v, [5, 0], s), np.insert(v, [1], u), np.insert(v, slice(1, 4), u)
np.insert(M, [1], column, 1), np.insert(M, j, N, axis=1), np.insert(M, (0, 3), r, 0)
np.insert(v, [], s), np.insert(empty, [0, 0], [s, t])
np.insert(v, 6, s)
np.insert(v, [1, 6], s)
np.insert(v, [-6], s)
np.insert(v, j, u)
np.insert(M, 1, r, axis=1)
np.insert(v, b, s)  # refused
np.trim_zeros(np.pad(v, (1, 2))), np.trim_zeros(counts - 1, "f"), np.trim_zeros(b, trim="B")
np.trim_zeros(counts * 0), np.trim_zeros(counts * 0, "f"), np.trim_zeros(empty)
x = np.pad(u, 1); np.trim_zeros(x)[0] = s; x
np.trim_zeros([0, s])  # refused
"""

if np.lib.NumpyVersion(np.__version__) >= "2.2.0":
    ROWS += (
        "x = np.pad(M, 1); np.trim_zeros(x), np.trim_zeros(x, 'b', axis=1), np.trim_zeros(I * 0)"
    )
