"""Compares first and second derivatives with mpmath's, each to its own relative error."""

import itertools

import mpmath
import numpy as np

from enzpy import grad, hessian

_DIGITS = 110


def derivatives(oracle, point, share):
    """The gradient and the Hessian, by differences that are exact to twice double precision."""
    with mpmath.workdps(_DIGITS):
        point = [mpmath.mpf(float(x)) for x in point]
        steps = [mpmath.mpf(share) * (abs(x) or 1) for x in point]
        count, seen = len(point), {}

        def at(*moves):
            offsets = tuple(sum(way for place, way in moves if place == i) for i in range(count))
            if offsets not in seen:
                moved = (x + n * step for x, n, step in zip(point, offsets, steps, strict=True))
                seen[offsets] = oracle(*moved)
            return seen[offsets]

        def bend(i):
            return at((i, 1)) + at((i, -1)) - 2 * at()

        gradient = [(at((i, 1)) - at((i, -1))) / (2 * steps[i]) for i in range(count)]
        hessian = np.diag([float(bend(i) / steps[i] ** 2) for i in range(count)])
        for i, j in itertools.combinations(range(count), 2):
            along = at((i, 1), (j, 1)) + at((i, -1), (j, -1)) - 2 * at()
            hessian[i, j] = hessian[j, i] = (along - bend(i) - bend(j)) / (2 * steps[i] * steps[j])
        return np.array(gradient, float), hessian


def check_against(f, oracle, points):
    """`f` takes a vector, and `oracle` its entries."""
    for point in points:
        x = np.array(point, float, ndmin=1)
        # An exact zero comes out as noise, which changes with the step.
        results = zip(derivatives(oracle, x, "1e-22"), derivatives(oracle, x, "3e-22"), strict=True)
        found = (grad(f)(x), 1e-11), (hessian(f, x), 1e-9)
        for (ours, tolerance), (expected, again) in zip(found, results, strict=True):
            is_zero = ~np.isclose(expected, again, 1e-13, 0) | (expected == 0)
            assert np.all(np.abs(expected[is_zero]) < 1e-30), "the oracle has too few digits"
            allowed = np.where(is_zero, 1e-14, tolerance * np.abs(expected))
            assert np.all(np.abs(ours - expected) <= allowed), f"at {x}: {ours}, not {expected}"
