ROWS = """
np.arange(n), np.arange(t, s, 0.3), np.arange(5, n, -1, dtype=float)
np.linspace(v, w, 4), np.linspace(s, u, n, endpoint=False), np.linspace(column, r, 3, axis=-1)
np.linspace([s, t], 1, 3, retstep=True, axis=1), np.linspace(i, 9, 4, dtype=int)
np.linspace(v, w, 0), np.linspace(v, w, 1), np.linspace(z, 1, 3), np.linspace(empty, s, 2)
np.linspace(v, u, 3)
np.linspace(v, w, 1, retstep=True)  # refused
np.logspace(s, t, 4), np.logspace(0, u, n, False, 2), np.logspace(0, 3, 4, dtype=int)
np.logspace(s, 1, 3, base=p, axis=1), np.logspace(v, 1, 3, base=z), np.logspace(0, 1, 0)
np.geomspace(s, 9, 4), np.geomspace(t, -p, 3, endpoint=False, axis=1), np.geomspace(s, 2, 1)
np.geomspace(1, 1000, 4), np.geomspace(1, 100, 4, dtype=int), np.geomspace(s, 2, 0)
np.geomspace(counts, 1)
"""
