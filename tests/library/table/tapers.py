ROWS = """
np.hamming(n + 5), np.hanning(6), np.blackman(n * 4), np.bartlett(5)
np.hamming(1), np.blackman(n - 1), np.hanning(0), np.bartlett(-n), np.kaiser(1, s)
np.kaiser(7, s), np.kaiser(n + 4, 30 * t), np.kaiser(3, 0)
np.i0(M), np.i0(s), np.i0(counts), np.i0(holes)
np.log(np.i0(np.array([10.0, 24.9, 25.1, -90.0, 700.0]) + s / 100))
"""
