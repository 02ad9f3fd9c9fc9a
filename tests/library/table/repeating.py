ROWS = """
np.tile(v, n), np.tile(v, (2, 1)), np.tile(M, 2), np.tile(I, (2, 1, n)), np.tile(s, 3)
np.tile(v, 0), np.tile(empty, 2), np.tile(z, ()), np.tile([s], 1), np.tile(M.T, j[:1])
x = np.tile(v, 1); x[0] = s; v
np.tile(v, -n)
np.tile(v, 2**62)
np.repeat(v, n), np.repeat(M, 2), M.repeat(3, axis=0), np.repeat(T, n, -1), np.repeat(s, 2)
np.repeat(v, counts), np.repeat(M, j, axis=1), np.repeat(v, [2]), np.repeat(counts, b)
np.repeat(v, 0), np.repeat(empty, 2), np.repeat(empty, counts[:0]), np.repeat(v, counts * 0)
np.repeat(v, -1)
np.repeat(r, i)
np.repeat(v, j)
np.repeat(v, w)
np.resize(v, (3, 4)), np.resize(M.T, n), np.resize(empty, 3), np.resize(counts, (0, 2))
np.resize(v, -1)
"""
