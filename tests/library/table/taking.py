ROWS = """
np.take(v, i), np.take(M, I), M.take(i, axis=0), np.take(T, I, -1), np.take(M.T, [7, -1])
np.take(v, n), np.take(M, 1, 1), np.take(v, []), np.take(v, b), np.take(v, j, out=r), r
np.take(v, small, mode="wrap"), np.take(v, small, mode="clip"), np.take(M, 9, 0, mode="clip")
x = np.take(M, 0, 0); x[0] = s; M
np.take(v, small)
np.take(empty, i, mode="wrap")
np.take(v, w)
np.take_along_axis(M, I, 0), np.take_along_axis(M, -I[:, :2], axis=1)
np.take_along_axis(M, I[:1], 1), np.take_along_axis(row, I, -1), np.take_along_axis(M, j, None)
np.take_along_axis(M, I + 1, 0)
np.take_along_axis(M, I[:2], 1)
np.take_along_axis(M, j, 1)
np.take_along_axis(M, N, 1)
np.compress(b, v), np.compress([0, 1], M, axis=0), M.compress(b), np.compress(b[:4], M, 1, S), S
np.compress(b, u)
np.compress(B, M)
np.extract(M > 0, N), np.extract(counts, M), np.extract(empty, v)
np.choose(I, [M, s, r]), I.choose(N), np.choose(b, (v, w)), np.choose(n, [s, t, 1]), np.choose(I, u)
np.choose(small, [v, w], mode="wrap"), np.choose(small, [v, 2], out=w.copy(), mode="clip")
np.choose(i, M)
np.choose(I, [M, N])
np.select([M > 1, N > 0], [M * N, r], s), np.select([b], [small]), np.select([s > 0], [t])
np.select(B, M, default=r), np.select([v > 0, v < 0], [1, 2.5])
np.select([b], [v, w])
np.select([counts], [v])
"""
