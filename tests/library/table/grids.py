ROWS = """
np.meshgrid(v, u), np.meshgrid(u, i, [s, t], indexing="ij"), np.meshgrid(M), np.meshgrid(empty, s)
np.meshgrid(v, u, r, sparse=True), np.meshgrid(u, r, sparse=True, copy=False), np.meshgrid()
x, y = np.meshgrid(v, u, copy=False); X, Y = np.meshgrid(v, u); v[0] = s; Y[0] = t; x, X, Y, u
np.meshgrid(v, u, indexing="yx")
np.indices((n, 3)), np.indices(T.shape, float), np.indices([0, 2], sparse=True), np.indices(())
np.indices((2, -n))
M[np.ix_([0, 2], j)], np.ix_(b, [], range(n)), np.ix_(v)
np.ix_(I)
np.mgrid[:n, 1:4], np.mgrid[0:5:2], np.mgrid[t:s:0.3, :n], np.ogrid[:n, 3:0:-1], np.ogrid[s:3]
np.mgrid[t:s:5j], np.mgrid[t : s : n * 1j, 0:1:1j], np.ogrid[0 : v[0] : 3j, : 1 : 1j * len(u)]
np.mgrid[:0, :2], np.ogrid[3:0, :2], np.mgrid[0:1:0j], np.mgrid[:n,]
np.mgrid[3:0, :2]
np.mgrid[0:1:0, :2]
np.mgrid[0 : 1 : n * 1j + 1], np.mgrid[1j : s : 3j]
np.vander(u), np.vander(v, n, increasing=True), np.vander(small, 4), np.vander(u, 0), np.vander(empty)
np.vander(M)
"""
