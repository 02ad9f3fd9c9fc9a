ROWS = """
np.broadcast_arrays(column, r, s), np.broadcast_arrays(I, one), np.broadcast_arrays()
x, y = np.broadcast_arrays(M, r); x += y; M
np.broadcast_arrays(v, u)
np.broadcast_shapes(M.shape, (n, 1, 1), 4), np.broadcast_shapes(), np.broadcast_shapes(0, 1)
np.broadcast_shapes(v.shape, n)
f = np.lib.stride_tricks.sliding_window_view; f(v, n), f(M, (2, 3)), f(T, 2, axis=-1), f(v, 0)
f = np.lib.stride_tricks.sliding_window_view; f(v, (2, 3), (0, 0)), f(v, 3) @ u, f(v, 2).ravel()
x = np.lib.stride_tricks.sliding_window_view(v, 2); v[1] = s; x
np.lib.stride_tricks.sliding_window_view(v, 2)[0] = s; v
np.lib.stride_tricks.sliding_window_view(v, 6)
np.lib.stride_tricks.sliding_window_view(M, 2)
np.lib.stride_tricks.sliding_window_view(v, 2, writeable=True)  # refused
"""
