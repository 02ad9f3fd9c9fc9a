ROWS = """
np.fromfunction(lambda x, y: np.sin(s * x - y), (n, 3)), np.fromfunction(np.add, (2, 0), dtype=int)
np.fromfunction(lambda x, by: v[x] * by, [3], dtype=int, by=t), np.fromfunction(lambda x: s, (2,))
np.fromfunction(lambda x: x, (2, 3))
np.fromfunction(np.roots, (2,))  # refused
np.mask_indices(3, np.triu, 1), np.mask_indices(n, np.tril)
np.apply_along_axis(lambda x: x @ x * s, 0, M), np.apply_along_axis(np.diag, 1, T)
np.apply_along_axis(np.roll, -1, I, shift=n), np.apply_along_axis(np.multiply, 0, v, s)
np.apply_along_axis(lambda x: np.add(x, s, out=x)[0], 1, M), M, np.apply_along_axis(sum, 0, v)
np.apply_along_axis(lambda x: (x[0], x[1] * x[2]), 1, M), np.apply_along_axis(np.sum, 0, M[:0])
np.apply_along_axis(np.sum, 1, M[:0])
np.apply_along_axis(lambda x: np.ones(x[0] + 1), 1, I)
np.apply_along_axis(lambda x: x[0] if x[0] > 9 else 0, 1, M)  # refused
np.apply_over_axes(np.sum, T, [0, -1]), np.apply_over_axes(np.flip, M, 1)
np.piecewise(v, [v < 0, v > 1], [np.exp, s, lambda x: x * t]), np.piecewise(M, [B], [np.sin])
np.piecewise(v, b, [lambda x, y: x * y], y=s), np.piecewise(counts, [b], [1.5, np.negative])
np.piecewise(s, [s < 0, s > 0], [0, np.log]), np.piecewise(v, [v > 9], [lambda x, y: x.max(), np.multiply], t)
np.piecewise(v, [b], [1, 2, 3])
np.vectorize(lambda x, y: x * y if x > y else math.sin(y))(column, y=r), np.vectorize(math.exp)(s)
np.vectorize(lambda x: (x * s, x > 0))(v), np.vectorize(abs)(small), np.vectorize(lambda x: 0.0)(v)
f = np.vectorize(lambda x: max(x, 0), otypes=[float]); f(v), f(empty), np.vectorize(int, "d")(v)
np.vectorize(math.exp)(empty)
np.vectorize(lambda x: 2 if x > 0 else False)(t)  # refused
np.vectorize(lambda x: x if x > 0 else 0)(t)  # refused
np.vectorize(lambda x: (x, x)[2], otypes=[float])(v)
np.vectorize(lambda x: (x, x)[2], otypes=[float])(empty)  # refused
np.vectorize(np.sum, signature="(n)->()")(M)  # refused
"""
