ROWS = """
np.interp(M, knots, v), np.interp(s, knots, w), np.interp(z, knots, w)
np.interp(v, q, u, left=s, right=t), np.interp(v, q, u, right=0)
np.interp(counts, [0, 2, 4], [1, 5, 2]), np.interp(holes, q, u), np.interp(empty, q, u)
np.interp(holes, one, [s]), np.interp(knots, knots, v)
np.interp([0, 1, 2, 3], [0, 1, 1, 3, 3], v)
np.interp([0, 0.5, 1, 1.5, 2.5, 3], [0, 1, 2, 3], [s, np.inf, np.inf, t])  # exact
np.interp(v, u, u2, period=t), np.interp(s, knots, v, left=9.0, period=3)
np.interp(v, q, u, period=0)
np.interp(v, q[::-1], u)
np.interp(v, q, r)
np.interp(v, empty, empty)
np.interp(v, M, M)
"""
