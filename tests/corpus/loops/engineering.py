"""Ray marching, splines, an adaptive integrator and a seismic wave solver."""

from math import cos, fabs, pi, sin, sqrt

import numpy as np
from numba import jit

from tests.corpus.kit import Case

MAX_STEPS = 48
FAR = 12.0
LIGHT = (0.48, 0.64, -0.6)
STENCIL = np.array([-5 / 2, 4 / 3, -1 / 12])


def scene_distance(x, y, z, spheres, blend):
    d = y + 1.0
    for cx, cy, cz, radius in spheres:
        other = sqrt((x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2) - radius
        h = max(blend - fabs(d - other), 0.0) / blend
        d = min(d, other) - h * h * blend / 4
    return d


def render(spheres, blend, size):
    """Sphere-trace a small image of blended blobs above a floor."""
    image = np.zeros((size, size))
    for pixel in range(size * size):
        row, col = divmod(pixel, size)
        dx, dy = (col + 0.5) / size - 0.5, 0.5 - (row + 0.5) / size
        dz = sqrt(1 - dx * dx - dy * dy)
        t, hit, steps = 0.0, False, 0
        while not hit and t < FAR and steps < MAX_STEPS:
            d = scene_distance(t * dx, t * dy, t * dz, spheres, blend)
            t += d
            hit = d < 1e-3
            steps += 1
        if hit:
            lx, ly, lz = LIGHT
            x, y, z = t * dx + 0.1 * lx, t * dy + 0.1 * ly, t * dz + 0.1 * lz
            image[row, col] = max(0.05, scene_distance(x, y, z, spheres, blend) / 0.1) / t
    return image


def thomas(a, b, c, d):
    """Solve a tridiagonal system. Destroys `b`; the solution replaces `d`."""
    n = len(d)
    for i in range(1, n):
        w = a[i] / b[i - 1]
        b[i] -= w * c[i - 1]
        d[i] -= w * d[i - 1]
    d[n - 1] /= b[n - 1]
    for i in range(n - 2, -1, -1):
        d[i] = (d[i] - c[i] * d[i + 1]) / b[i]
    return d


def natural_spline(knots, values, queries):
    n = len(knots)
    a, b, c, d = np.zeros(n), np.ones(n), np.zeros(n), np.zeros(n)
    for i in range(1, n - 1):
        a[i], c[i] = knots[i] - knots[i - 1], knots[i + 1] - knots[i]
        b[i] = 2 * (a[i] + c[i])
        d[i] = 6 * ((values[i + 1] - values[i]) / c[i] - (values[i] - values[i - 1]) / a[i])
    m = thomas(a, b, c, d)
    out = np.empty_like(queries)
    for k, q in enumerate(queries):
        lo, hi = 0, n - 1
        while hi - lo > 1:
            mid = (lo + hi) >> 1
            if knots[mid] > q:
                hi = mid
            else:
                lo = mid
        h = knots[hi] - knots[lo]
        u = (q - knots[lo]) / h
        w = 1 - u
        out[k] = w * values[lo] + u * values[hi]
        out[k] += ((w**3 - w) * m[lo] + (u**3 - u) * m[hi]) * h * h / 6
    return out


def pendulum(t, angle, rate, damping, drive):
    return rate, drive * cos(2 * pi * t / 3) - damping * rate - sin(angle)


def bogacki_shampine(q, p, damping, drive, t_end, tol=1e-4):
    """A driven pendulum integrated with an embedded 3(2) pair and step size control."""
    t, h = 0.0, 0.9
    q1, p1 = pendulum(t, q, p, damping, drive)
    while True:
        last = t + h >= t_end
        if last:
            h = t_end - t
        q2, p2 = pendulum(t + h / 2, q + h / 2 * q1, p + h / 2 * p1, damping, drive)
        q3, p3 = pendulum(t + 0.75 * h, q + 0.75 * h * q2, p + 0.75 * h * p2, damping, drive)
        qn = q + h * (2 * q1 + 3 * q2 + 4 * q3) / 9
        pn = p + h * (2 * p1 + 3 * p2 + 4 * p3) / 9
        q4, p4 = pendulum(t + h, qn, pn, damping, drive)
        eq = h * (-5 * q1 / 72 + q2 / 12 + q3 / 9 - q4 / 8)
        ep = h * (-5 * p1 / 72 + p2 / 12 + p3 / 9 - p4 / 8)
        err = sqrt(eq * eq + ep * ep) / tol
        if err <= 1:
            if last:
                return qn, pn
            t, q, p, q1, p1 = t + h, qn, pn, q4, p4
        h *= min(4.0, max(0.2, 0.85 * err ** (-1 / 3)))


@jit(nopython=True)
def waveform_misfit(velocity, wavelet, recorded, source, receivers, dt=0.1, dx=1.0):
    """Least-squares misfit of a 2-D acoustic shot, fourth order in space."""
    nz, nx = velocity.shape
    old, now, new = np.zeros((nz, nx)), np.zeros((nz, nx)), np.zeros((nz, nx))
    misfit = 0.0
    for it in range(wavelet.shape[0]):
        for iz in range(2, nz - 2):
            for ix in range(2, nx - 2):
                lap = 2 * STENCIL[0] * now[iz, ix]
                for k in range(1, 3):
                    lap += STENCIL[k] * (
                        now[iz - k, ix] + now[iz + k, ix] + now[iz, ix - k] + now[iz, ix + k]
                    )
                courant = velocity[iz, ix] * dt / dx
                new[iz, ix] = 2 * now[iz, ix] - old[iz, ix] + courant**2 * lap
        new[source] += wavelet[it]
        for ir in range(len(receivers)):
            misfit += 0.5 * (new[2, receivers[ir]] - recorded[it, ir]) ** 2
        old, now, new = now, new, old
    return misfit


CASES = [
    Case(render, lambda r: (np.array([[-0.4, 0.1, 3.0, 0.9], [0.7, -0.3, 3.2, 0.7]]), 0.5, 4)),
    Case(
        natural_spline,
        lambda r: (np.cumsum(r.uniform(0.6, 1.2, 7)), r.normal(size=7), r.uniform(1.3, 5.0, 6)),
    ),
    Case(bogacki_shampine, lambda r: (1.1, -0.2, 0.25, 0.7, 3.0)),
    Case(
        waveform_misfit,
        lambda r: (
            r.uniform(2.5, 4.0, (9, 10)),
            r.normal(size=12),
            r.normal(0, 0.3, (12, 3)),
            (4, 5),
            np.array([3, 5, 7]),
        ),
        wrt=(0, 1),
    ),
]
