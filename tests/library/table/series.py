ROWS = """
f = np.polynomial.polynomial.polyval; f(M, u), f(s, v), f(v, [1, 2]), f(counts, s)
f = np.polynomial.polynomial.polyval; f(v, M), f(r, M, tensor=False), f(x=[s, t], c=u)
np.polynomial.polynomial.polyval(v, empty)
np.polynomial.chebyshev.chebval(u, v), np.polynomial.legendre.legval(u, v)
np.polynomial.hermite.hermval(u, v), np.polynomial.hermite_e.hermeval(u, v)
np.polynomial.laguerre.lagval(u, v), np.polynomial.chebyshev.chebval(s, one)
m = np.polynomial.chebyshev; m.chebval2d(v, w, M), m.chebgrid2d(u, v, M)
m = np.polynomial.polynomial; m.polyval3d(s, t, s, T), m.polygrid3d(u, r, one, T)
np.polynomial.legendre.legval2d(v, u, M)
np.polynomial.polynomial.polyvander(M, n), np.polynomial.chebyshev.chebvander(v, 4)
np.polynomial.legendre.legvander(counts, 4), np.polynomial.laguerre.lagvander(s, 4)
np.polynomial.hermite.hermvander(v, 4), np.polynomial.hermite_e.hermevander(v, 4)
np.polynomial.polynomial.polyvander(v, -1)
f = np.polynomial.polynomial.polyder; f(v), f(M, n, s, axis=1), f(counts, 7), f(v, 0)
np.polynomial.chebyshev.chebder(v), np.polynomial.legendre.legder(v, n)
np.polynomial.hermite.hermder(v), np.polynomial.hermite_e.hermeder(v, scl=s)
np.polynomial.laguerre.lagder(M, 1, axis=-1)
np.polynomial.polynomial.polyder(v, -n)
m = np.polynomial.polynomial; m.polyadd(v, u), m.polysub([s, 1], [t, 1, 0]), m.polymul(v, [s, 0])
np.polynomial.chebyshev.chebadd(u, empty)
np.polynomial.polynomial.polyfromroots(v), np.polynomial.polynomial.polyfromroots(empty)
"""

_FAMILIES = "polynomial.poly chebyshev.cheb legendre.leg laguerre.lag hermite.herm hermite_e.herme"
_IN_EVERY_FAMILY = """\
{0}add(u, v), {0}sub(u, [s, t]), {0}val2d(v, w, M), {0}grid2d(u, s, M)
{0}val3d(u, u2, q, T), {0}grid3d(s, u, one, T)
"""
ROWS += "".join(_IN_EVERY_FAMILY.format(f"np.polynomial.{name}") for name in _FAMILIES.split())
ROWS += "np.polynomial.polynomial.polymul(u, v)\n"
