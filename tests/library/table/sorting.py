ROWS = """
np.sort(v), np.sort(holes), np.sort(empty), np.sort(one)
np.sort(M, axis=0), np.sort(M, None), np.sort(T, 1, "stable")
np.sort(small), np.sort(b), np.sort([s, t, 0.1], stable=True)
np.sort(z)
np.sort(v, kind="bubble")
np.sort(v, kind="stable", stable=True)
np.sort(v, order="x")  # refused
y = np.sort(v); y[0] = s; y, v
M.sort(axis=0); v[::-1].sort(); M
np.broadcast_to(v, (2, 5)).sort()
M.sort(None)
np.argsort(holes), M.argsort(0), np.argsort(T, axis=None), np.argsort(z)
np.argsort(I, kind="stable"), np.argsort(I.ravel(), stable=True), v[np.argsort(w)]
np.partition(v, n)[n], np.partition(M, (0, -1), axis=0)[::2], np.sort(np.partition(v, 2)[:2])
v.argpartition(-2)[-2], np.argpartition(M, n, None)[n], np.partition(empty, 3)
y = v.copy(); y.partition(1); y[1]
np.partition(v, 5)
np.argpartition(v, [0, -6])
np.partition(v, s)
np.lexsort((v, counts)), np.lexsort(I), np.lexsort((M, I), axis=0), np.lexsort((holes, b))
np.lexsort((v, u))
np.lexsort(())
"""
