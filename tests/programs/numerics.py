"""Wavelets, transfer functions, tree codes, line shapes, meshes and block factorisation."""

import math
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
from numba import njit
from numba.typed import List

from tests.corpus.kit import Case


def shrink_in_place(signal, thresholds):
    """Lift to a Haar basis, shrink the details and lift back. Returns the energy removed."""
    if len(signal) < 2 or not thresholds:
        return 0.0
    threshold, *coarser = thresholds
    smooth, detail = signal[::2], signal[1::2]
    detail -= smooth
    smooth += detail / 2
    before = detail @ detail
    detail *= detail**2 / (detail**2 + threshold**2)
    removed = before - detail @ detail + shrink_in_place(smooth, coarser)
    smooth -= detail / 2
    detail += smooth
    return removed


class Polynomial:
    def __init__(self, *coefficients):
        self.coefficients = list(coefficients)

    def __len__(self):
        return len(self.coefficients)

    def __getitem__(self, power):
        return self.coefficients[power]

    def __add__(self, other):
        other = other if isinstance(other, Polynomial) else Polynomial(other)
        return Polynomial(*(a + b for a, b in zip_longest(self, other, fillvalue=0.0)))

    def __mul__(self, other):
        if isinstance(other, int | float):
            return Polynomial(*[other * c for c in self])
        terms = [0.0] * (len(self) + len(other) - 1)
        for i, a in enumerate(self):
            for j, b in enumerate(other):
                terms[i + j] += a * b
        return Polynomial(*terms)

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, n):
        return Polynomial(1.0) if n == 0 else self * self ** (n - 1)

    def __call__(self, s):
        return sum(c * s**power for power, c in enumerate(self.coefficients))


def sensitivity_peak(gains, lags, frequencies, order=2):
    """How much a PI loop around some lags amplifies noise, and its characteristic polynomial."""
    s = Polynomial(0.0, 1.0)
    open_loop = s * math.prod((lag * s + 1) ** order for lag in lags)
    closed_loop = open_loop + (gains["integral"] + gains["proportional"] * s)
    return max(abs(open_loop(1j * w) / closed_loop(1j * w)) for w in frequencies), closed_loop


@dataclass
class Cell:
    mass: float
    centre: np.ndarray
    size: float = 0.0
    left: "Cell | None" = None
    right: "Cell | None" = None


def build_cells(stars, axis=0):
    if len(stars) == 1:
        return Cell(*stars[0])
    stars = sorted(stars, key=lambda star: star[1][axis])
    half = len(stars) // 2
    left, right = build_cells(stars[:half], 1 - axis), build_cells(stars[half:], 1 - axis)
    mass, apart = left.mass + right.mass, right.centre - left.centre
    size = math.sqrt(apart @ apart) + (left.size + right.size) / 2
    return Cell(mass, left.centre + right.mass / mass * apart, size, left, right)


def pull_of(cell, point, softening, opening):
    offset = cell.centre - point
    r2 = offset @ offset + softening**2
    if cell.left is None or cell.size**2 < opening**2 * r2:
        return cell.mass * offset / r2**1.5
    return sum(pull_of(half, point, softening, opening) for half in (cell.left, cell.right))


def cluster_accelerations(masses, positions, softening, opening=0.7):
    """Barnes and Hut's method, on a tree that halves the stars along alternate axes."""
    root = build_cells(list(zip(masses, positions, strict=True)))
    return np.stack([pull_of(root, point, softening, opening) for point in positions])


class DiffractionFit:
    """Chi-squared of a powder pattern, to hand to a minimiser."""

    __name__ = "diffraction_fit"

    def __init__(self, angles, counts, **fixed):
        self.angles, self.counts, self.fixed = angles, counts, fixed

    @staticmethod
    def gaussian(u):
        return np.exp(-math.log(2) * u**2)

    @staticmethod
    def lorentzian(u):
        return 1 / (1 + u**2)

    def peak(self, centre, height, width, mixing=0.0):
        u = (self.angles - centre) / width
        return height * (mixing * self.lorentzian(u) + (1 - mixing) * self.gaussian(u))

    def __call__(self, peaks, *background):
        model = sum(c * self.angles**n for n, c in enumerate(background))
        for peak in peaks:
            model = model + self.peak(**{**self.fixed, **peak})
        return float(np.sum((model - self.counts) ** 2 / self.counts))


ANGLES = np.linspace(1.0, 3.0, 9)
QUARTZ = DiffractionFit(ANGLES, 2.0 + np.sin(4 * ANGLES), width=0.3, mixing=0.4)


@njit
def outline(vertices, face):
    corners = List()
    for index in face:
        corners.append(vertices[index])
    corners.append(corners[0])
    return corners


@njit
def tissue_energy(vertices, faces, preferred_areas, tension):
    """The vertex model of an epithelium, whose cells have different numbers of sides."""
    energies = List()
    for cell, face in enumerate(faces):
        corners = outline(vertices, face)
        area = perimeter = 0.0
        for k in range(len(corners) - 1):
            p, q = corners[k], corners[k + 1]
            area += (p[0] * q[1] - p[1] * q[0]) / 2
            perimeter += math.hypot(q[0] - p[0], q[1] - p[1])
        energies.append((area - preferred_areas[cell]) ** 2 + tension * perimeter**2)
    return sum(energies) + max(energies)


def solve_lower(lower, rows):
    """Overwrite `rows` with `rows @ inv(lower).T`."""
    if (n := len(lower)) == 1:
        rows /= lower[0, 0]
        return
    k = n // 2
    solve_lower(lower[:k, :k], rows[:, :k])
    rows[:, k:] -= rows[:, :k] @ lower[k:, :k].T
    solve_lower(lower[k:, k:], rows[:, k:])


def factorise(a):
    if (n := len(a)) == 1:
        a[0, 0] = math.sqrt(a[0, 0])
        return
    k = n // 2
    factorise(a[:k, :k])
    solve_lower(a[:k, :k], a[k:, :k])
    a[k:, k:] -= a[k:, :k] @ a[k:, :k].T
    factorise(a[k:, k:])


def survey_evidence(kernel, transects):
    """A Gaussian process's negative log evidence, by a Cholesky factorisation in blocks."""
    sites, readings = zip(*chain.from_iterable(transects), strict=True)
    scale, reach, noise = kernel
    covariance = np.array([[scale * math.exp(-abs(a - b) / reach) for b in sites] for a in sites])
    covariance += noise * np.eye(len(sites))
    factorise(covariance)
    whitened = np.array([readings])
    solve_lower(covariance, whitened)
    return 0.5 * np.sum(whitened**2) + sum(math.log(row[i]) for i, row in enumerate(covariance))


def pattern(r):
    peaks = [{"centre": 1.6, "height": 1.2}, {"centre": 2.4, "height": 0.7, "width": 0.2}]
    return peaks, 1.1, 0.2


def epithelium(r):
    grid = np.array([[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1], [1, 2.0]])
    faces = List([np.array(face) for face in ([0, 1, 4, 3], [1, 2, 5, 6, 4], [3, 4, 6])])
    return grid + r.normal(0, 0.1, grid.shape), faces, r.uniform(0.5, 1.5, 3), 0.1


def survey(r):
    return (1.3, 0.9, 0.2), [[(0.1, 0.5), (0.7, 0.9), (1.6, -0.3)], [], [(2.2, -0.8), (3.1, 0.4)]]


CASES = [
    Case(shrink_in_place, lambda r: (r.normal(size=16), [0.8, 0.5, 0.3])),
    Case(
        sensitivity_peak,
        lambda r: ({"proportional": 0.8, "integral": 0.25}, [1.0, 0.3], [0.2, 0.7, 1.5]),
    ),
    Case(cluster_accelerations, lambda r: (r.uniform(1, 2, 7), r.normal(size=(7, 2)), 0.3)),
    Case(QUARTZ, pattern),
    Case(tissue_energy, epithelium),
    Case(survey_evidence, survey),
]
