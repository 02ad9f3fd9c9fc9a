"""Fits a reaction's parameters through a Newton solver, with an implicit-function rule.

The steady state solves `residual(u, p) = 0`. Its derivative follows from that equation alone, so
the solver's iterations are never differentiated, and it is free to use any Python.
"""

import numpy as np
import scipy.optimize

import enzpy
from enzpy import Const, Forward

CELLS = 30
POSITION = np.linspace(0.0, 1.0, CELLS + 2)[1:-1]
TRUTH = np.array([2.5, 8.0])


def residual(u, p):
    """Diffusion with a source of strength `p[1]`, against a reaction of rate `p[0]`."""
    padded = np.pad(u, 1)
    curvature = (padded[2:] - 2 * u + padded[:-2]) * (CELLS + 1) ** 2
    return curvature - p[0] * np.sinh(u) + p[1] * np.exp(POSITION)


def slope_in_state(u, p):
    return enzpy.jacobian(Forward, residual, u, Const(p))[0]


def newton(p):
    u = np.zeros(CELLS)
    for _ in range(50):
        step = np.linalg.solve(slope_in_state(u, p), residual(u, p))
        u = u - step
        if np.abs(step).max() < 1e-13:
            return u
    raise ArithmeticError("Newton's method did not converge")


def forward(p):
    u = newton(p.val)
    push = enzpy.jvp(residual, (u, p.val), (None, p.dval))[1]
    return u, -np.linalg.solve(slope_in_state(u, p.val), push)


def reverse(p, seed, u):
    multiplier = np.linalg.solve(slope_in_state(u, p.val).T, seed)
    p.dval[:] -= enzpy.vjp(residual, Const(u), p.val)[1](multiplier)[1]


steady_state = enzpy.with_rules(newton, forward=forward, reverse=reverse, returns=np.empty(0))


def misfit(log_p, observed):
    return np.sum((steady_state(np.exp(log_p)) - observed) ** 2)


def fit():
    observed = newton(TRUTH)
    found = scipy.optimize.minimize(
        enzpy.value_and_grad(misfit), np.zeros(2), args=(observed,), jac=True, tol=1e-10
    )
    return np.exp(found.x)


if __name__ == "__main__":
    print("rate and source:", fit().round(6), "true:", TRUTH)
