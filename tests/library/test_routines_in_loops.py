"""NumPy's routines among loops and the user's own functions, which one row cannot hold."""

import numpy as np
import pytest

import enzpy
from tests.library.harness import check_function, define, modes

PROGRAMS = {
    "an array that grows": """
        def f(a, n):
            grown = np.zeros(0)
            for k in range(n):
                grown = np.append(np.roll(grown, k), a[k] * np.sum(grown + 1))
            return grown
    """,
    "a view that turns": """
        def f(a, n):
            turned = a
            for k in range(n):
                turned = np.rot90(turned, k)
                turned[0, 0] *= turned[-1, -1]
            return np.pad(turned, n, "reflect")
    """,
    "every index": """
        def f(a, n):
            b = np.zeros_like(a)
            for i, j in np.ndindex(*a.shape):
                b[i, j] = a[i - 1, j] * b[i, j - 1] + n
            for index, x in np.ndenumerate(a):
                b[index] *= x
            for k, x in enumerate(a.T.flat):
                b.flat[k] += x
            return b
    """,
    "sorting what is overwritten": """
        def f(a, n):
            b = a.copy()
            for k in range(n):
                b[k].sort()
                b[k - 1] = np.sin(3 * b[k]) + np.median(b[:, k:]) * b[k - 1]
            return b
    """,
    "filtering what is overwritten": """
        def f(a, n):
            x = a[0] / 4
            for k in range(n):
                x[:] = np.interp(np.convolve(x, a[1, : k + 1], "same"), np.sort(a[2]), x) + x
            return np.diff(x, n)
    """,
    "functions of the module": """
        def horner(row, x=0.5):
            total = 0
            for coefficient in row:
                total = total * x + coefficient
            return total

        def bent(x, n):
            if x < 0:
                return x**n
            return math.sin(x)

        def f(a, n):
            return np.vectorize(bent)(np.apply_along_axis(horner, 1, a, x=a[0, 0]), n)
    """,
}
MATRIX = np.random.default_rng(0).normal(size=(3, 4))


@pytest.mark.sampled(2)
@modes()
@pytest.mark.parametrize("name", PROGRAMS)
def test_value_and_derivative(mode, name):
    f, step = define(PROGRAMS[name]), 1e-6 * np.cos(MATRIX * 9)
    check_function(f, [(MATRIX, n) for n in (0, 1, 3)], ulps=16)
    value, pullback = enzpy.vjp(f, MATRIX.copy(), 3)
    change = np.sum(f(MATRIX + step, 3) - f(MATRIX - step, 3)) / 2
    assert np.sum(pullback(np.ones_like(value))[0] * step) == pytest.approx(change, rel=1e-6)
