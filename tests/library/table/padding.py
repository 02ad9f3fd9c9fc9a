ROWS = """
np.pad(v, 1), np.pad(M, n), np.pad(M, ((0, 1), (n, 0))), np.pad(b, (1, 2)), np.pad(empty, 2)
np.pad(M, [[1], [2]]), np.pad(M, K.shape), np.pad(M, I[:2, :2]), np.pad(z, 1), np.pad([s], [(1, 2)])
np.pad(v, 2, constant_values=s), np.pad(M, 1, "constant", constant_values=((s, t), (2, 3)))
np.pad(counts, 1, constant_values=(2.5, -1)), np.pad(v, 1, constant_values=u[:2])
x = np.pad(v, 0); x[0] = s; v, np.pad(v, 1, "empty")[1:-1]
np.pad(M, (1, n), "edge"), np.pad(T, 1, mode="edge"), np.pad(M[:0], ((0, 0), (1, 1)), "edge")
np.pad(M, (1, n), "wrap"), np.pad(u, (7, 8), "wrap"), np.pad(one, 2, "wrap")
np.pad(M, (1, n), "reflect"), np.pad(u, (9, 6), "reflect"), np.pad(one, 2, "reflect")
np.pad(M, (1, n), "symmetric"), np.pad(u, (9, 13), "symmetric"), np.pad(one, 2, "symmetric")
np.pad(M, (9, n), "reflect", reflect_type="odd"), np.pad(one, 2, "reflect", reflect_type="odd")
np.pad(u, (9, 13), "symmetric", reflect_type="odd"), np.pad(i, 5, "symmetric", reflect_type="odd")
np.pad(M, (3, n), "linear_ramp", end_values=(s, t)), np.pad(counts, 3, "linear_ramp")
np.pad(M, 1, "maximum"), np.pad(M, (1, 2), "minimum", stat_length=(n, 9))
np.pad(M, 2, "mean", stat_length=2), np.pad(I, 1, "mean")
np.pad(M, 1, "median"), np.pad(I, (0, n), "median", stat_length=2)
np.pad(v, -n)
np.pad(v, 2**62)
np.pad(M, (1, 2, 3))
np.pad(empty, 1, "wrap")
np.pad(v, 1, "nearest")
np.pad(v, 1, "edge", constant_values=1)
np.pad(v, 1, lambda *args: None)  # refused
"""
