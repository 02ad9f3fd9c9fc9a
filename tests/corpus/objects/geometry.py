"""Lens design, curves, route planning and a mesh-free network."""

# ruff: noqa: B905, C408  (the programs stay as people write them)

import heapq
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from tests.corpus.kit import Case


@dataclass(frozen=True, slots=True)
class Vec:
    x: float
    y: float
    z: float

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return self + -1 * other

    def __mul__(self, k):
        return Vec(k * self.x, k * self.y, k * self.z)

    __rmul__ = __mul__

    def dot(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z


def refract(origin, ray, surface, index):
    """The ray after a spherical surface, or None if it misses or is totally reflected."""
    radius = surface["radius"]
    offset = origin - Vec(0, 0, surface["z"] + radius)
    half = offset.dot(ray)
    reach = half**2 - offset.dot(offset) + radius**2
    if reach < 0:
        return None
    t = -half - sqrt(reach) if radius > 0 else -half + sqrt(reach)
    normal = (offset + ray * t) * (1 / radius)
    eta, cosine = index / surface["index"], -normal.dot(ray)
    k = 1 - eta**2 * (1 - cosine**2)
    return None if k < 0 else (origin + t * ray, eta * ray + (eta * cosine - sqrt(k)) * normal)


def spot_size(surfaces, screen, tilt):
    """RMS blur of a tilted beam on a screen behind a lens."""
    hits = []
    for x, y in [(x, y) for x in (0.0, 0.8) for y in (-0.9, 0.1, 0.9, 9.0)]:
        state, index = (Vec(x, y, -1.0), Vec(0, tilt, sqrt(1 - tilt**2))), 1.0
        for surface in surfaces:
            state = refract(*state, surface, index)
            if state is None:
                break
            index = surface["index"]
        else:
            point, ray = state
            hits.append(point + ray * ((screen - point.z) / ray.z))
    centre = sum(hits, Vec(0, 0, 0)) * (1 / len(hits))
    return sqrt(sum((p - centre).dot(p - centre) for p in hits) / len(hits))


def basis(i, degree, knots, u):
    if degree == 0:
        return 1.0 if knots[i] <= u < knots[i + 1] else 0.0
    value = 0.0
    if (width := knots[i + degree] - knots[i]) > 0:
        value += (u - knots[i]) / width * basis(i, degree - 1, knots, u)
    if (width := knots[i + degree + 1] - knots[i + 1]) > 0:
        value += (knots[i + degree + 1] - u) / width * basis(i + 1, degree - 1, knots, u)
    return value


def nurbs_length(control, weights, inner_knots, degree=2, samples=9):
    """Length of the polyline through samples of a clamped rational B-spline."""
    knots = [0.0] * (degree + 1) + list(inner_knots) + [1.0] * (degree + 1)

    def point(u):
        blend = [w * basis(i, degree, knots, u) for i, w in enumerate(weights)]
        return tuple(sum(b * c for b, c in zip(blend, axis)) / sum(blend) for axis in zip(*control))

    points = [point((k + 0.5) / samples) for k in range(samples)]
    return sum(
        sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2) for (x0, y0), (x1, y1) in zip(points, points[1:])
    )


def shortest_times(roads, origin):
    best, queue, settled = {origin: 0.0}, [(0.0, origin)], set()
    while queue:
        time, town = heapq.heappop(queue)
        if town in settled:
            continue
        settled.add(town)
        for neighbour, minutes in roads.get(town, {}).items():
            if time + minutes < best.get(neighbour, inf):
                best[neighbour] = time + minutes
                heapq.heappush(queue, (best[neighbour], neighbour))
    return best


def accessibility(roads, jobs, decay, home="ash"):
    """Jobs within reach of `home`, discounted by the shortest travel time."""
    times = shortest_times(roads, home)
    return sum(n * np.exp(-decay * times[town]) for town, n in jobs.items() if town in times)


ACTIVATIONS = {"tanh": np.tanh, "sine": np.sin, "softplus": lambda z: np.log1p(np.exp(z))}


class Dense:
    def __init__(self, weight, bias, activation=None):
        self.weight, self.bias, self.activation = weight, bias, activation

    def __call__(self, x):
        z = x @ self.weight + self.bias
        return ACTIVATIONS[self.activation](z) if self.activation else z


class DistanceField:
    def __init__(self, *layers):
        self.layers = list(layers)

    def __call__(self, x):
        for layer in self.layers:
            x = layer(x)
        return x.squeeze(-1)

    def parameters(self):
        return [p for layer in self.layers for p in (layer.weight, layer.bias)]


def eikonal_loss(model, surface, probes, h=1e-2):
    """Fit a signed distance field: zero on the surface, unit slope elsewhere."""
    slopes = [(model(probes + e) - model(probes - e)) / (2 * h) for e in h * np.eye(2)]
    losses = {
        "surface": np.mean(model(surface) ** 2),
        "slope": 0.1 * np.mean((np.hypot(*slopes) - 1) ** 2),
        "decay": 1e-3 * sum((p**2).sum() for p in model.parameters()),
    }
    return sum(losses.values())


def doublet(r):
    rows = [(0.0, 6.1, 1.52), (0.6, -4.5, 1.62), (0.9, -13.0, 1.0)]
    return [dict(z=z, radius=radius, index=n) for z, radius, n in rows], 9.0, 0.05


def county(r):
    roads = {
        "ash": {"birch": 7.3, "cedar": 9.1, "fir": 14.6},
        "birch": {"cedar": 10.2, "dale": 15.5},
        "cedar": {"dale": 11.4, "fir": 2.3},
        "fir": {"elm": 9.7},
        "dale": {"elm": 6.2},
    }
    return roads, {"birch": 3.0, "dale": 8.0, "elm": 5.0, "island": 2.0}, 0.08


def field_fit(r):
    plan = [(2, 5, "sine"), (5, 4, "softplus"), (4, 1, None)]
    layers = [Dense(r.normal(size=(m, n)), r.normal(size=n), kind) for m, n, kind in plan]
    return DistanceField(*layers), r.normal(size=(6, 2)), r.normal(size=(5, 2))


CASES = [
    Case(spot_size, doublet),
    Case(
        nurbs_length,
        lambda r: (
            [(0.0, 0.0), (1.0, 2.0), (2.5, 1.5), (3.0, -1.0), (4.5, 0.5)],
            r.uniform(0.6, 1.6, 5),
            (0.33, 0.68),
        ),
    ),
    Case(accessibility, county),
    Case(eikonal_loss, field_fit, wrt=(0, 1)),
]
