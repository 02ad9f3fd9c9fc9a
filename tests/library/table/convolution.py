ROWS = """
np.convolve(v, u), np.convolve(u, v), np.convolve(s, v)
np.convolve(v, r, "same"), np.convolve(r, v, mode="same"), np.convolve(u, v, "same")
np.convolve(v, u, "valid"), np.convolve(u, v, 0), np.convolve(v, v, "valid")
np.correlate(v, u), np.correlate(u, v), np.correlate(v, r, "full"), np.correlate(r, v, "full")
np.correlate(v, r, "same"), np.correlate(r, v, "same"), np.correlate(r, r, "same")
np.convolve(small, small), np.convolve(b, b[:2]), np.convolve(v, [1, -2, 1])
np.convolve(holes, u), np.convolve(np.cumsum(np.full(1030, s / 100)), u)[1020:]
np.convolve(v, empty)
np.convolve(M, v)
np.correlate(v, u, "circular")
"""
