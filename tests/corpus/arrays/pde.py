"""Finite difference, finite volume and finite element solvers."""

import numpy as np
from numba import njit

from tests.corpus.kit import Case


@njit
def heat_plate(T, kappa, heater, steps, dt=0.1):
    """Explicit conduction in place: insulated sides, a heated top edge."""
    for _ in range(steps):
        T[0, :] = heater
        T[:, 0] = T[:, 1]
        T[:, -1] = T[:, -2]
        T[1:-1, 1:-1] += (
            dt
            * kappa[1:-1, 1:-1]
            * (T[2:, 1:-1] + T[:-2, 1:-1] + T[1:-1, 2:] + T[1:-1, :-2] - 4 * T[1:-1, 1:-1])
        )
    return np.mean(T[-2] ** 2)


def minmod(a, b):
    return np.where(a * b > 0, np.sign(a) * np.minimum(np.abs(a), np.abs(b)), 0.0)


def burgers_rhs(u, nu, dx):
    slope = minmod(u - np.roll(u, 1), np.roll(u, -1) - u)
    left, right = u + slope / 2, np.roll(u - slope / 2, -1)
    speed = np.maximum(abs(left), abs(right))
    flux = (left**2 + right**2) / 4 - speed * (right - left) / 2
    flux -= nu * (np.roll(u, -1) - u) / dx
    return (np.roll(flux, 1) - flux) / dx


def burgers_muscl(u0, nu, t_end=0.15):
    """Periodic viscous Burgers equation with a slope limiter and Heun steps."""
    dx = 1.0 / u0.size
    u, t = u0.copy(), 0.0
    while t < t_end - 1e-12:
        dt = min(0.4 * dx / np.abs(u).max(), t_end - t)
        stage = u + dt * burgers_rhs(u, nu, dx)
        u = 0.5 * (u + stage + dt * burgers_rhs(stage, nu, dx))
        t += dt
    return u


def laplacian(field, out):
    p = np.pad(field, 1, mode="edge")
    np.add(p[2:, 1:-1], p[:-2, 1:-1], out=out)
    out += p[1:-1, 2:]
    out += p[1:-1, :-2]
    out -= 4 * field
    return out


def gray_scott(state, feed, kill, target, n_steps=10, diffusion=(0.16, 0.08)):
    """Reaction-diffusion with preallocated work arrays; `state` holds both species."""
    u, v = state
    lap, reaction = np.empty_like(u), np.empty_like(u)
    for _ in range(n_steps):
        np.multiply(v, v, out=reaction)
        reaction *= u
        u += diffusion[0] * laplacian(u, lap) - reaction + feed * (1 - u)
        v += diffusion[1] * laplacian(v, out=lap) + reaction - (feed + kill) * v
    return ((v - target) ** 2).sum()


def assemble_poisson(points, conductivity, source, triangles, boundary):
    """Stiffness matrix and load vector of linear triangles, with Dirichlet rows replaced."""
    corners = points[triangles]
    edges = corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]]
    area = 0.5 * np.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0])
    local = np.einsum("e,eik,ejk->eij", conductivity / (4 * area), edges, edges)
    n = len(points)
    K = np.zeros((n, n))
    np.add.at(K, (triangles[:, :, None], triangles[:, None, :]), local)
    f = np.zeros(n)
    np.add.at(f, triangles.ravel(), np.repeat(area * source[triangles].mean(axis=1) / 3, 3))
    K[boundary, :] = 0
    K[boundary, boundary] = 1
    f[boundary] = 0
    return K, f


def mesh(r):
    points = np.indices((3, 3)).reshape(2, -1).T + r.normal(0, 0.08, (9, 2))
    lower = np.array([[i, i + 3, i + 1] for i in (0, 1, 3, 4)])
    triangles = np.vstack([lower, lower + [1, 0, 3]])
    return points, r.uniform(1, 2, 8), r.normal(size=9), triangles, np.array([0, 1, 2])


CASES = [
    Case(
        heat_plate,
        lambda r: (r.random((6, 7)), r.uniform(0.5, 2, (6, 7)), r.uniform(1, 2, 7), 10),
    ),
    Case(burgers_muscl, lambda r: (r.normal(0.4, 0.05, 16) + np.sin(np.arange(16) * 0.39), 0.01)),
    Case(
        gray_scott,
        lambda r: (r.uniform(0.2, 0.8, (2, 6, 6)), 0.04, 0.06, r.random((6, 6))),
        wrt=(0, 1, 2),
    ),
    Case(assemble_poisson, mesh),
]
