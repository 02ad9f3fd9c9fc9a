ROWS = """
np.unique(M), np.unique(empty), np.unique(b), np.unique([s, t, s])
np.unique(I, True, True, True), np.unique(z, return_inverse=True)
np.unique(Holes, return_counts=True), np.unique(Holes, equal_nan=False)
np.unique(I[:2] // 2, True, True, True, axis=1), np.unique(T, axis=-2)
np.unique_counts(I).counts, np.unique_inverse(counts).inverse_indices, np.unique_all(v).values
np.sort(np.unique_values(counts))
np.isin(I, [0, 2]), np.isin(counts, j, invert=True), np.isin(s, v), np.isin(v, empty)
np.isin(holes, holes, True, kind="sort")
np.intersect1d(I, counts), np.intersect1d(v, v[::-2], True, True)
np.intersect1d(counts, i, return_indices=True)
np.union1d(v, M), np.union1d(counts, i)
np.setdiff1d(counts, i), np.setdiff1d(v, v[1:3], assume_unique=True)
np.setxor1d(counts, i), np.setxor1d(v, v[1:3], True), np.setxor1d(empty, empty)
"""
