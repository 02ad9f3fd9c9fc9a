ROWS = """
np.add.reduceat(v, [0, 2, 3]), np.add.reduceat(M, j, axis=1), np.add.reduceat(small, j)
np.maximum.reduceat(v, [0, 3]), np.multiply.reduceat(M, [0, 1]), np.logaddexp.reduceat(v, j)
np.add.reduceat(v, j, out=r), np.add.reduceat(b, [0], dtype=float), np.add.reduceat(v, j[:0])
np.add.reduceat(v, i)
np.add.reduceat(v, [5])
np.add.reduceat(v, q)
"""
