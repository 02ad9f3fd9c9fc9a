ROWS = """
np.polyval(u, M), np.polyval(v, s), np.polyval([1, s, 2], v), np.polyval(small, counts)
np.polyval(M, r), np.polyval(empty, v)
np.polyval(s, v)
np.polyder(v), np.polyder(v, n), np.polyder(counts, 2), np.polyder(u, 5)
np.polyder(v, 0)[0] = s; v
np.polyder(v, -n)
np.polyder(M)  # refused
np.polyint(v), np.polyint(u, n, s), np.polyint(counts, 2, [s, t])
np.polyint(v, 3, [s, t])
np.polyadd(v, u), np.polysub(u, v), np.polyadd(s, counts)
np.polymul(v, u), np.polymul([0, 0, s], counts), np.polymul(empty, u)
np.poly(v), np.poly(counts), np.poly([s])
np.poly(S)  # refused
np.poly(empty)  # refused
"""
