"""Every ufunc and operator on arrays, and the rules that they share."""

import numpy as np

from enzpy.library.registry import FUNCTIONS

_BY_DOMAIN = {
    "q": "arcsin arccos arctanh",
    "p": "sqrt log log2 log10 log1p power float_power",
    "p + 1": "arccosh",
}
_DOMAINS = {name: operand for operand, names in _BY_DOMAIN.items() for name in names.split()}


def _row_for(ufunc):
    name, loops = ufunc.__name__, {loop[: ufunc.nin] for loop in ufunc.types}
    real = _DOMAINS.get(name, "v")
    if ufunc.nin == 1:
        floats, integers = [real], ["counts + 1"]
    else:
        floats = [f"{real}, counts" if name == "ldexp" else f"{real}, column", f"s, {real}"]
        integers = ["small, counts", "j, 3"]
    used = (
        (floats[:1] if name == "ldexp" else floats + integers)
        if "d" in "".join(loops)
        else integers
    )
    note = "  # exact" * (name == "spacing")
    return ", ".join(f"np.{name}({operands})" for operands in used) + note


_NUMPYS = [f for f in FUNCTIONS if isinstance(f, np.ufunc) and vars(np).get(f.__name__) is f]
_UFUNCS = [f for f in _NUMPYS if f.signature is None]
ROWS = "\n".join(map(_row_for, _UFUNCS))
ROWS += """
v + w, v - s, t * v, 1 / v, v // 0.3, v % 0.3, p**w, 2**v, v**2, v**n, p**0.5, v**-1, -v, +v, abs(v), divmod(v, s)
v < w, v <= 0, s > v, v >= one, counts == 1, counts != small, v == [0, 1, 2, 3, 4], s in v, 3 in counts, 9 not in I
b & (v > 0), b | False, True ^ b, ~b, ~small, counts << 2, small >> counts, 5 // small, small % -3, counts**n
M + r, column * row, T - M, T * column, one + M, z * v, M[:, None] - N, empty + one, M[:0] * r, row + empty[:, None]
M + r + column, (one + v) * (v + one), (row + column) * M[:1, :1], v[:n] + v[-1:], v[: n - 1] * w, v[n:] * u
v + [1, 2, 3, 4, s], (1, t, n) * u, v[0] * np.array([1, 2]), u + range(3), [u, u2] / u, v[0] + (1, 2), M + [[s]]
v + u
M + u
empty + v
v[:n] * w
v + None
b - b
-b
v & b
counts**-1
small + 300
small**small
b + b, b * b, b + 1, b * s, b / 2, b + small, b + True, b // 2, b**2 * 1.0, b % 2, abs(b), b * v
small + 1, small * 100, small + n, small * s, small / 2, small + counts, small + counts[0], small < 300, small == -200
v + counts, v + small, v * np.float32(0.5), v * np.float64(s), v * z, v + n, v * True, small * np.float32(2), counts / 2**70
counts.astype(np.uint8) - 2, counts.astype(np.uint64) + counts, small + counts.astype(np.uint8), counts.astype(np.uint64) > -1
counts // 0, counts % 0, counts / 0, small // -1, small << 9, np.abs(small * 64), np.sqrt(counts), np.exp(counts > 9, dtype=float)
np.sqrt(small)  # refused
z + 1, z * z, -z, np.sin(z), z > 0, z + v[0], np.add(s, t), np.add(n, True), np.maximum(s, n), np.negative([s])
v += w; v -= s; v *= counts; v /= p; p **= s; w //= 0.3; u %= 0.3; M += r; N *= column; v, w, p, u, M, N
b &= v > 0; b |= w > 1; b ^= True; counts <<= 1; counts >>= n; small += counts; small //= 2; B += B; B *= False; b
x = v; x += 1; y = z; y *= t; e = v[0]; e += 1; S @= S; u @= S; v, z, e, S, u
v += [1, 2, 3, 4, s]; w **= 2; p **= 0.5; u += one; r -= z; empty += s; v, w, p, u, r
x = s; x += v; y = v[0]; y *= M; x, y
counts += s
counts /= 2
b += 1
small += 300
one += v
v += M
r += row
z += one
M @= K
x = counts.astype(np.uint8); x += counts; x
x = np.broadcast_to(s, (3,)); x += 1; x
np.add(v, w, out=p), np.sin(u, u2), np.multiply(r, s, out=(M,)), np.less(v, w, out=b), np.add(counts, 1, out=w)
x = np.exp(v, out=v); x[0] = s; np.add(w[:-1], w[1:], out=w[1:]); np.negative(S.T, S); np.add(s, t, out=z); v, w, S, z
np.modf(v, w, p), np.divmod(u, 0.3, out=(u2, q)), np.sin(v, out=None), np.add(s, 1, out=r)
np.add(v, w, out=counts)
np.add(v, w, out=u)
np.add(v, w, out=one)
np.add(v, w, out=s)
np.add(v)
np.modf(v, out=(w, None))  # refused
np.add(v, w, casting="unsafe")  # refused
np.divide(v, w, out=np.zeros_like(v), where=b), np.log(v, out=w, where=v > 0), np.add(M, 1, out=N, where=B[0])
np.sqrt(p, where=True), np.negative(v, out=w, where=False), np.add(s, t, out=u, where=[True, False, True])
np.sqrt(v, where=v > 0)[v > 0], np.add(counts, 1, out=w, where=b), np.add(s, t, out=z, where=n > 1)
np.add(v, w, out=p, where=counts)
np.add(v, w, out=p, where=B[0])
np.add(small, small, dtype=int), np.divide(counts, 2, dtype=np.float32), np.sqrt(small * small, dtype=float), np.add(b, b, dtype=int)
np.multiply(v, w, dtype=float), np.add(counts, 1, dtype=np.int8), np.less(v, w, dtype=bool), np.add(n, 1, dtype=float)
np.add(v, w, dtype=int)
operator.add(v, s), operator.matmul(M, r), operator.neg(v), pow(p, s), sum(M), max(v), min(v[0], s - 9) * z
np.clip(v, -1, 1), v.clip(s), v.clip(max=t), np.clip(M, column, None), np.clip(v, w, t), np.clip(s, -p, p), np.clip(s, 0, 1)
np.clip(counts, 1, 2), np.clip(small, s, 4), np.clip(v, -1, 1, out=w), v.clip(min=-1, max=s), np.clip(holes, -1, 1), np.clip(z, 0, 9)
np.where(b, v, w), np.where(B, r, column), np.where(v > 0, s, 0), np.where(counts, small, 1), np.where(b, 1, 0), np.where(b, True, b)
np.where(n > 1, v, s), np.where([1, 0, 1], u, [s, t, n]), np.where(v > 0, np.sqrt(v), 0), np.where(b, small, v), np.where(b, z, v)
np.where(s > 0, s, t), np.where(True, 1, 2), np.where(z, z, 0), np.where(s > 0, s, t) * 2
x = np.where(s > 0, s, t); x += 1; x *= v[0]; x, np.isscalar(x), x.copy(), x[()], float(x), [x, x] * u[:2]
x = np.where(s > 0, s, t); y = x; x += 1; x, y
x = np.where(s > 0, s, t); y = (x,); x[...] = 2 * t; np.sin(x, out=x); y
x = np.where(s > 0, s, t); y = np.asarray(x); y *= t; x.reshape(1)[0] += s; x
x = np.where(s > 0, 1, 2); x += s
np.where(b, v, u)
np.where(b, v)
np.round(v), v.round(1), np.around(M * 100, -1), np.round(small, -1), np.round(v, n, out=w), np.round(z), np.fix(v)
np.nan_to_num(holes), np.nan_to_num(1 / (counts * 1.0), posinf=s), np.nan_to_num(Holes, nan=t), np.nan_to_num(counts)
np.nan_to_num(holes, copy=False); np.isposinf(v / 0), np.isneginf(v / 0), holes
np.real(v), v.real, np.imag(M), v.imag, v.conj(), M.conjugate(), np.sinc(v), np.sinc(counts), np.real(s), z.real
np.isclose(v, v + 1e-6), np.isclose(M, r, atol=1), np.isclose(holes, holes, equal_nan=True), np.isclose(counts, 1, 0.5)
"""
