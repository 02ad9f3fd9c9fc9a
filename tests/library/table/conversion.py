ROWS = """
np.zeros(n), np.ones((n, 3), int), np.empty((0, n)), np.full(M.shape, s), np.full((n, 4), r), np.zeros((), bool), np.ones(M.shape, order="F")
np.zeros_like(M), np.ones_like(counts), np.empty_like(empty), np.full_like(M, s), np.full_like(I, s), np.zeros_like(s), np.ones_like([s, t], int, shape=(n, 1))
np.array(M), np.array([v, w]), np.array([[s, 1], [v[0], n]]), np.array(v, ndmin=3), np.array(counts, float), np.array(range(n)), np.array([M[0], (1, 2, s, t)])
np.asarray(M), np.asanyarray([s, t]), np.asarray(s), np.asarray(v, float), np.copy(M), M.copy("F"), np.ascontiguousarray(s), np.asfortranarray(T)
v.astype(int), counts.astype(v.dtype), v.astype(bool), v.astype(np.float64), z.astype(float), v[0].astype(int), np.float64(counts), np.int8(counts * 99)
x = np.asarray(v); x[0] = s; y = np.array(w); y[0] = s; e = u.astype(u.dtype, copy=False); e[0] = t; g = np.array(p, copy=None); g[0] = t; v, w, u, p
M.fill(s); counts.fill(n); v[::2].fill(z); M, counts, v
np.finfo(v.dtype).eps, np.iinfo(small.dtype).max, np.zeros(n, np.dtype("int16"))
np.bool_(v), np.int16(small), np.int32(counts), np.int64(b), np.uint8(counts), np.uint16(counts), np.uint32(counts), np.uint64(counts), np.float32(counts)
np.array([v, u])
np.array(counts, float, copy=False)
np.zeros(n - 3)
np.full(3, v)
"""
