"""What exists only for complex numbers, and real operands beside complex ones."""

_CMATH = """sqrt exp log log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh phase
polar isnan isinf isfinite""".split()
ROWS = ", ".join(f"cmath.{name}(s)" for name in _CMATH)
ROWS += """
cmath.log(t, 3j), cmath.rect(s, t), cmath.isclose(s, t), cmath.isclose(s, t * 1j, abs_tol=9), cmath.pi * 1j, cmath.sqrt(n)
np.complex64(counts), np.complex64(2j), np.complex128(v), np.complex128(s, t), np.complex128("1-2j"), complex(s, t), complex(z)
np.angle(v), np.angle(M + 1j * r, deg=True), np.angle(s), np.angle(t + 1j), np.angle(counts), np.angle(z)
np.real_if_close(v + 1e-20j), np.real_if_close(v * (1 + 1e-4j), tol=1e-3), np.real_if_close(v * v.conj())
np.real_if_close(v + 1j)  # refused
np.finfo(complex).eps, np.dtype("D").itemsize, np.eye(n, dtype=complex), np.identity(n, complex), np.tri(n, dtype="F")
np.zeros(n, complex), np.ones(n, np.complex64), np.empty(0, complex), np.fromfunction(lambda i: i * s, (3,), dtype=complex)
np.interp(v, knots, w + 1j * p), np.interp(s, knots, 1j * w, left=2j), np.interp(v, knots, 1j * w, 1j, t)
np.average(counts, weights=p + 1j * v), np.cov(v, w + 1j * p), np.var(v + 1j * w, dtype=complex), np.std(M * 1j + N, 0, out=r)
np.polynomial.chebyshev.chebval(s + 1j, v), np.polynomial.polynomial.polyval(2j, v), np.polyval(counts, s + 1j)
(M + 1j * N) @ K, M @ (K * 2j), I @ (K + 1j), np.matmul(M, K, dtype=complex), (T + 1j) @ (U * (1 - 2j))
np.vdot(v, w + 1j * p), np.vdot(v + 1j * p, w), np.correlate(v, u + 1j * u2), np.linalg.norm(v + 1j * w, 1)
np.nan_to_num(holes + 1j * v, nan=s), np.isclose(v + 1j, v), np.isnan(holes * 1j), np.round(9j * v + w, 1)
x = v + 1j * w; x.real[0] = s; x.imag *= t; x[::2].conj()[0] = 1; np.add.at(x, i, 1j * r); x
bool(s), abs(s), pow(s, t), all(v), any(v), len(v), list(reversed((s, t))), tuple([s]), list(zip((s,), (t,))), sum(v), math.prod(v)
x = list(enumerate((s, t))); print(str(s), repr(t)); x[1]
operator.abs(s), operator.eq(s, t), operator.ne(s, t), operator.mul(s, t), operator.not_(s), operator.pos(s), operator.pow(s, t), operator.sub(s, t), operator.truediv(s, t)
np.diag_indices_from(S), np.tril_indices_from(S), np.triu_indices_from(S), enzpy.stop_gradient(v)  # exact
np.putmask(v, b, w); np.place(p, b, u); v, p, np.fliplr(M), np.vectorize(lambda x: x * x, otypes="D")(u)
np.polynomial.legendre.legvander(u, n), np.polynomial.polynomial.polyder(v, 1, s)
x = u + 1j * u2; np.matmul(S, x, x)
x = v + 1j * w; y = np.abs(x); x *= 2; g = abs(x); g[0] = s; y**2, g**2, np.abs(x) ** 2, np.square(abs(M))
np.complex128(1j, s)  # refused
np.gradient(v, 1j)  # refused
np.sqrt(np.cumsum(np.conj(-p + 0j)))
np.var(v, mean=1j)  # refused
np.take(v, i, out=r + 1j)
np.sort(v + 1j)  # refused
np.maximum.reduce(v + 1j)  # refused
(v[0] + 1j).clip(0, 1)  # refused
np.arange(n, dtype="complex128")  # refused
np.floor(v, out=w + 1j)  # refused
np.interp(v + 1j, knots, w)  # refused
np.pad(v + 1j, 1, "maximum")  # refused
v + 1j < w  # refused
1j < 2j  # refused
(s + 1j) // 2  # refused
max(1j, 2j)  # refused
round(s + 1j)  # refused
int(s + 1j)  # refused
float(s + 1j)  # refused
math.sin(s + 1j)  # refused
"""
