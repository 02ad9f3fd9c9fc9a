ROWS = """
np.flip(T), np.flip(T, (0, -1)), np.flipud(v), np.fliplr(I), np.flip(empty), np.flip(z)
np.flip(M, 1)[0, 0] = s; M
np.fliplr(v)
np.rot90(M), np.rot90(M, 2), np.rot90(T, -1, (2, 1)), np.rot90(M, 0)
np.rot90(M, n - 2), np.rot90(M, n - 1), np.rot90(M, n), np.rot90(M, n + 1)
np.rot90(M, n + 1)[0, 1] = s; M
np.rot90(v)
np.rot90(M, 1, (0, 0))
np.rollaxis(T, 2), np.rollaxis(T, 0, 3), np.rollaxis(T, 0, -1), np.rollaxis(T, 1, 2)
np.rollaxis(T, 0, 4)
np.roll(v, 1), np.roll(v, -7), np.roll(empty, 1), np.roll(one, 3), np.roll(b, 2), np.roll(s, 1)
np.roll(v, n), np.roll(v, -4 * n), np.roll(empty, n), np.roll(v, -(2**63))
np.roll(M, 1), np.roll(M.T, n), np.roll(M, 1, axis=0), np.roll(T, n, -2)
np.roll(T, (1, n), (0, 2)), np.roll(M, 1, (0, 1)), np.roll(M, (1, 2), 1), np.roll(M, j[:2], (1, 1))
x = np.roll(v, 0); x[0] = s; v[:] = np.roll(v, 1); v, x
np.roll(T, (1, 2), (0, 1, 2))
"""
