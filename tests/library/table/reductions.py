_AXES = (
    "{0}(T), {0}(T, 0), {0}(T, axis=1), {0}(T, -1), {0}(T, (2, 0)), {0}(T, (0, 1, 2)), {0}(T, ())"
)
_KEPT = "{0}(M, keepdims=True), {0}(T.T, 1, keepdims=True), {0}(column, 1), {0}(v[None], 0), {0}([v, w], 1)"
_TYPES = (
    "{0}(small), {0}(I, 0), {0}(b), {0}(B, 1), {0}(s), {0}(z), {0}(n), {0}(Holes, 0), {0}(Holes, 1)"
)
_METHODS = (
    "M.{0}(), M.{0}(1), M.{0}(axis=n - 2, keepdims=True), v[0].{0}(), M.{0}(0, out=r), v.{0}(out=z)"
)
_NAMES = "sum prod max min mean var std any all".split()

ROWS = "\n".join(
    pattern.format(name if pattern is _METHODS else f"np.{name}")
    for name in _NAMES
    for pattern in (_AXES, _KEPT, _TYPES, _METHODS)
)
ROWS += """
np.sum(empty), np.prod(empty), np.any(empty), np.all(empty), M[:0].sum(0), M[:0].prod(0), M[:0].sum(1), M[:0].max(1)
np.mean(empty), np.var(empty), M[:0].mean(0), M[:0].std(1), np.var(one, ddof=1), np.var(v, ddof=9), np.sum([])  # exact
np.max(empty)
M[:0].min(0)
np.sum(M, 2)
np.sum(M, (0, -2))
np.sum(M, 1.0)
np.sum(M, 0, out=u)
np.sum(M, 0, out=row)
np.sum(small, dtype=np.int8), np.sum(counts, dtype=float), np.sum(v, dtype=float), np.prod(small + 9, dtype=np.int8), np.sum(b, dtype=bool)
np.sum(v * 3, dtype=int), np.mean(counts, dtype=np.float32), np.mean(counts, dtype=int), np.var(v, dtype=float), np.sum(counts.astype(np.uint8))
np.sum(M, 0, out=row, keepdims=True), np.sum(I, 0, out=r), np.sum(S, 0, out=S[0]), np.mean(I, 1, out=u), np.max(I, 0, out=j)
np.sum(v, initial=s), np.prod(M, 0, initial=t), np.max(M, 1, initial=s), np.min(empty, initial=s), np.max(counts, initial=n)
np.amax(M, 0), np.amin(v), np.max(M[:0], 0, initial=-np.inf), np.sum(counts, initial=s), np.max(holes, initial=0)
np.sum(v, where=b), np.prod(M, 0, where=B), np.sum(T, (0, 2), where=B[0]), np.sum(v, where=False), np.sum(holes, where=holes > -9)
np.max(M, 0, where=B, initial=-9), np.min(v, where=b, initial=s), np.max(v, where=v > 9, initial=t), np.max(holes, where=b, initial=-9)
np.mean(v, where=b), np.mean(M, 1, where=B), np.var(M, 1, where=B), np.std(T, where=B[0]), np.any(B, 0, where=M > 0), np.all(b, where=v > 0)
np.max(v, where=b)
np.sum(v, where=counts)
np.sum(v, where=B)
np.sum(r, where=B[:1])
np.var(M, ddof=1), np.std(M, 0, ddof=s), np.var(v, ddof=n), np.std(T, 1, correction=1), np.var(M, 1, mean=M.mean(1, keepdims=True))
np.var(v, ddof=1, correction=1)
np.prod(v * b), np.prod(M * B, 0), np.prod(v * (counts > 0)), np.cumprod(v * b), np.prod(v - v[1] + w[1] * 0)
np.cumsum(v), np.cumsum(M), M.cumsum(0), np.cumsum(T, -1), np.cumsum(M.T), np.cumsum(s), np.cumsum(empty), np.cumsum(M[:0], 1), np.cumsum(row, 0)
np.cumprod(v), M.cumprod(1), np.cumprod(T, 1), np.cumsum(small * 18), np.cumsum(b), np.cumprod(B, 0), np.cumsum(counts, dtype=float), np.cumsum(v, out=w)
np.cumsum(v, out=v); np.cumsum(w[::-1], out=w); np.cumsum(b, dtype=bool), v, w
np.cumsum(v, 1)
np.add.reduce(M), np.multiply.reduce(T, (0, 2)), np.maximum.reduce(M, 1, keepdims=True), np.minimum.reduce([v, w, p]), np.add.reduce(M, None)
np.logical_and.reduce(B), np.logical_or.reduce([b, v > 0]), np.logical_xor.reduce(B, 1), np.bitwise_or.reduce(I, None), np.bitwise_and.reduce(small), np.gcd.reduce(counts * 6)
np.subtract.reduce(M), np.divide.reduce(v), np.hypot.reduce(M, 1), np.logaddexp.reduce(T, (0, 1)), np.fmax.reduce(Holes, 1), np.fmin.reduce(Holes, None)
np.subtract.reduce(v, initial=s), np.hypot.reduce(v, where=b), np.logaddexp.reduce(empty), np.subtract.reduce(M, 1, out=u), np.divide.reduce(counts + 1), np.subtract.reduce(one)
np.add.reduce(small), np.add.reduce(v, initial=s, where=b), np.maximum.reduce(counts, dtype=float), np.logical_and.reduce(v), np.logical_xor.reduce(counts), np.logical_or.reduce(b, initial=True)
np.subtract.reduce(empty)
np.subtract.reduce(M, None)
np.sin.reduce(v)
np.less.reduce(v)
np.add.accumulate(M), np.multiply.accumulate(T, 2), np.maximum.accumulate(v), np.minimum.accumulate(M, axis=1), np.subtract.accumulate(v), np.logaddexp.accumulate(v)
np.fmax.accumulate(holes), np.maximum.accumulate(holes), np.logical_or.accumulate(~b), np.logical_and.accumulate(counts), np.add.accumulate(small, dtype=np.int8), np.hypot.accumulate(v, out=w)
np.add.accumulate(s)
np.add.outer(v, u), np.subtract.outer(M, u), np.multiply.outer(s, v), np.less.outer(v, w), np.maximum.outer([s, t], counts), np.add.outer(s, t)
np.multiply.outer(u, r, out=M), np.add.outer(u, r, out=N, where=B), np.add.outer(small, small, dtype=float), np.divmod.outer(v, u)
np.add.at(v, j, r); np.multiply.at(M, (i, j), s); np.subtract.at(N, i, r); np.add.at(P, (slice(None), j), column); v, M, N, P
np.maximum.at(v, j, r); np.negative.at(w, [0, 0, 1]); np.add.at(p, b, u); np.add.at(u2, 1, s); np.add.at(M, 0, r); np.add.at(q, slice(1, None), t); v, w, p, u2, M, q
np.add.at(counts, counts, 1); np.add.at(v, [1, 2, 3], v[:3]); np.add.at(w, I, M); np.add.at(p, [], s); np.add.at(small, j, 1); counts, v, w, p, small
np.add.at(v, counts + 3, s)
np.add.at(v, j, u)
np.add.at(v, j)
"""
