ROWS = """
np.nonzero(counts), B.nonzero(), np.nonzero(T > 0), np.nonzero(empty), np.where(B), M[B.nonzero()]
np.flatnonzero(B.T), np.flatnonzero(holes), np.flatnonzero(s)
np.argwhere(B), np.argwhere(counts), np.argwhere(M > 9), np.argwhere(s), np.argwhere(0)
np.unravel_index(7, M.shape), np.unravel_index(I * 5, T.shape, order="F"), np.unravel_index(j, 4)
np.unravel_index(12, M.shape)
np.unravel_index(i, M.shape)
np.unravel_index(v, M.shape)
np.ravel_multi_index((I, j), M.shape), np.ravel_multi_index((1, n), (3, 4), order="F")
np.ravel_multi_index((i, j), (2, 3), mode=("wrap", "clip")), np.ravel_multi_index(I, (3, 3, 3))
np.ravel_multi_index((i, j), M.shape)
np.ravel_multi_index((j,), M.shape)
list(np.ndindex(2, n)), list(np.ndindex(K.shape)), list(np.ndindex()), list(np.ndindex(2, 0))
list(np.ndenumerate(M.T)), list(np.ndenumerate(z))
"""
