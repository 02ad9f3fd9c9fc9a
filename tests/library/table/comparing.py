ROWS = """
np.allclose(v, v + 1e-9), np.allclose(M, r), np.allclose(v, w, atol=9), np.allclose(s, t, 5)
np.allclose(holes, holes), np.allclose(holes, holes, equal_nan=True), np.allclose(empty, s)
np.allclose(v, u)
np.array_equal(v, v), np.array_equal(v, u), np.array_equal(M, r), np.array_equal([1, 0], j[:2])
np.array_equal(holes, holes), np.array_equal(holes, holes, True), np.array_equal(s, s)
np.array_equal(v, None)  # refused
np.array_equiv(row, row[0]), np.array_equiv(v, u), np.array_equiv(M, r), np.array_equiv([s, s], s)
np.isreal(M), np.isreal(s), np.isreal(z), np.iscomplex(v), np.iscomplex(s)
np.isrealobj(v), np.iscomplexobj(s), np.iscomplexobj([s, t])
np.iscomplexobj(1j), np.isrealobj([s, 1j]), np.iscomplex(counts * 1j), np.isreal(s + 0j)
np.real_if_close(v)[0] = s; v
"""
