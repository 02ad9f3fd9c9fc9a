ROWS = """
np.ptp(v), np.ptp(M, 0), np.ptp(T, (0, 1), keepdims=True), np.ptp(small), np.ptp(M, 1, u)
np.ptp(empty)
np.average(v), np.average(M, 1, returned=True), np.average(counts, returned=True)
np.average(v, weights=p), np.average(M, 0, q, True), np.average(M, 1, P, keepdims=True)
np.average(T, (2, 1), P.T), np.average(small, weights=counts), np.average(v, weights=b)
np.average(v, weights=[1, -1, 0, 0, 0])
np.average(M, weights=q)
np.average(M, 1, q)
np.average(M, 1, row)
np.cov(M), np.cov(v), np.cov(v, w), np.cov(row)
np.cov(M, N, rowvar=False), np.cov(I, bias=True), np.cov(M, r, ddof=n), np.cov(one)
np.cov(v, w, fweights=counts), np.cov(v, w, aweights=p)
np.cov(v, w, ddof=2, fweights=counts, aweights=p)
np.cov(I, dtype=np.float32)[0, 0] > 0, np.cov(I, dtype=np.float32).itemsize
np.cov(v, aweights=w)
np.cov(v, fweights=p)
np.cov(v, aweights=q)
np.cov(v, u)
np.cov(T)
np.cov(row, rowvar=False)  # refused
np.corrcoef(M), np.corrcoef(v, w)[0, 1], np.corrcoef(v), np.corrcoef(M, rowvar=False)
"""
