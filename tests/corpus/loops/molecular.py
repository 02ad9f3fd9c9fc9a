"""Force fields and molecular dynamics kernels."""

# ruff: noqa: B905  (the programs stay as people write them)

import math

import numpy as np
from numba import njit, prange

from tests.corpus.kit import Case

COULOMB = 332.0637  # kcal Angstrom / (mol e^2)


@njit(inline="always")
def minimum_image(d, box):
    return d - box * np.rint(d / box)


@njit(parallel=True, fastmath=True)
def lennard_jones(pos, epsilon, sigma, box, cutoff=2.5):
    """Shifted Lennard-Jones energy in a periodic cube."""
    n = pos.shape[0]
    shift = 4.0 * epsilon * ((sigma / cutoff) ** 12 - (sigma / cutoff) ** 6)
    energy = 0.0
    for i in prange(n):
        for j in range(i + 1, n):
            r2 = 0.0
            for k in range(3):
                d = minimum_image(pos[i, k] - pos[j, k], box)
                r2 += d * d
            if r2 > cutoff * cutoff:
                continue
            s6 = (sigma * sigma / r2) ** 3
            energy += 4.0 * epsilon * s6 * (s6 - 1.0) - shift
    return energy


def morse_forces(x, f, depth, a, r0):
    for i in range(len(x)):
        f[i][0] = f[i][1] = 0.0
    for i in range(len(x) - 1):
        dx, dy = x[i + 1][0] - x[i][0], x[i + 1][1] - x[i][1]
        r = math.hypot(dx, dy)
        e = math.exp(-a * (r - r0))
        pull = 2 * depth * a * e * (1 - e) / r
        f[i][0] += pull * dx
        f[i][1] += pull * dy
        f[i + 1][0] -= pull * dx
        f[i + 1][1] -= pull * dy


def verlet_chain(x, v, mass, depth, steps, dt=0.02):
    """Advance a planar polymer in place and return its kinetic energy."""
    f = np.empty_like(x)
    morse_forces(x, f, depth, a=1.5, r0=1.0)
    for _ in range(steps):
        for xi, vi, fi, m in zip(x, v, f, mass):
            for k in (0, 1):
                vi[k] += 0.5 * dt * fi[k] / m
                xi[k] += dt * vi[k]
        morse_forces(x, f, depth, a=1.5, r0=1.0)
        for vi, fi, m in zip(v, f, mass):
            for k in (0, 1):
                vi[k] += 0.5 * dt * fi[k] / m
    kinetic = 0
    for i, (vx, vy) in enumerate(v):
        kinetic += 0.5 * mass[i] * (vx**2 + vy**2)
    return kinetic


def sub(a, b):
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a, b):
    ax, ay, az = a
    bx, by, bz = b
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


def torsion_energy(xyz, barriers, quads):
    """OPLS cosine series over the listed dihedrals."""
    total = 0.0
    for i, j, k, m in quads:
        b1, b2, b3 = sub(xyz[j], xyz[i]), sub(xyz[k], xyz[j]), sub(xyz[m], xyz[k])
        n1, n2 = cross(b1, b2), cross(b2, b3)
        phi = math.atan2(math.sqrt(dot(b2, b2)) * dot(b1, n2), dot(n1, n2))
        for order, height in enumerate(barriers, start=1):
            total += 0.5 * height * (1 - (-1) ** order * math.cos(order * phi))
    return total


@njit
def ewald_energy(pos, charge, alpha, box, kmax):
    n = charge.size
    real = 0.0
    for i in range(n):
        real -= alpha / math.sqrt(math.pi) * charge[i] ** 2
        for j in range(i):
            r = 0.0
            for k in range(3):
                r += minimum_image(pos[i, k] - pos[j, k], box) ** 2
            r = math.sqrt(r)
            real += charge[i] * charge[j] * math.erfc(alpha * r) / r
    recip = 0.0
    unit = 2 * np.pi / box
    for a in range(-kmax, kmax + 1):
        for b in range(-kmax, kmax + 1):
            for c in range(-kmax, kmax + 1):
                if a == b == c == 0:
                    continue
                k2 = unit**2 * (a * a + b * b + c * c)
                re, im = 0.0, 0.0
                for i in range(n):
                    phase = unit * (a * pos[i, 0] + b * pos[i, 1] + c * pos[i, 2])
                    re += charge[i] * np.cos(phase)
                    im += charge[i] * np.sin(phase)
                recip += np.exp(-k2 / (4 * alpha**2)) / k2 * (re * re + im * im)
    return COULOMB * (real + 2 * np.pi / box**3 * recip)


def lattice(r, spacing):
    return spacing * np.indices((2, 2, 2)).reshape(3, -1).T.copy() + r.normal(0, 0.05, (8, 3))


def chain(r):
    x = np.column_stack([np.arange(5.0), np.zeros(5)]) + r.normal(0, 0.1, (5, 2))
    return x, r.normal(0, 0.3, (5, 2)), r.uniform(1, 2, 5), 2.0, 15


CASES = [
    Case(lennard_jones, lambda r: (lattice(r, 3.9), 0.9, 1.1, 5.4)),
    Case(verlet_chain, chain),
    Case(
        torsion_energy,
        lambda r: (
            r.normal(size=(6, 3)),
            np.array([1.3, -0.05, 0.2]),
            np.array([[0, 1, 2, 3], [1, 2, 3, 4], [2, 3, 4, 5]]),
        ),
    ),
    Case(ewald_energy, lambda r: (lattice(r, 2.4), r.normal(0, 0.6, 8), 0.7, 6.0, 1)),
]
