"""Trusses, spacecraft, beams, fatigue, powders and robot arms."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import KW_ONLY, InitVar, dataclass, field
from enum import Enum, auto
from functools import reduce
from itertools import chain, pairwise, product
from typing import ClassVar, NamedTuple

import numpy as np

from tests.corpus.kit import Case


class Support(Enum):
    FREE = auto()
    ROLLER = auto()
    PINNED = auto()


@dataclass(frozen=True)
class Alloy:
    modulus: float
    density: float


@dataclass
class Joint:
    at: np.ndarray
    support: Support = Support.FREE
    force: np.ndarray = field(default_factory=lambda: np.zeros(2))


@dataclass
class Strut:
    start: Joint
    end: Joint
    alloy: Alloy
    area: float
    rest: float = field(init=False)

    def __post_init__(self):
        self.rest = self.length

    @property
    def length(self):
        return math.hypot(*(self.end.at - self.start.at))

    @property
    def tension(self):
        return self.alloy.modulus * self.area * (self.length / self.rest - 1)


def settle_truss(joints, struts, sweeps=6, mobility=0.01):
    """Let a truss sag under its own weight. The struts refer to the joints that move."""
    for _ in range(sweeps):
        for joint in joints.values():
            joint.force[:] = 0.0
        for strut in struts:
            pull = strut.tension / strut.length * (strut.end.at - strut.start.at)
            weight = 9.81 * strut.alloy.density * strut.area * strut.rest
            strut.start.force += pull - [0.0, weight / 2]
            strut.end.force -= pull + [0.0, weight / 2]
        for joint in joints.values():
            if joint.support is Support.ROLLER:
                joint.at[0] += mobility * joint.force[0]
            elif joint.support is not Support.PINNED:
                joint.at += mobility * joint.force
    return [strut.tension for strut in struts]


class Quaternion:
    __slots__ = ("w", "v")

    def __init__(self, w, v):
        self.w = w
        self.v = np.asarray(v, dtype=float)

    @classmethod
    def about(cls, rotation):
        angle = np.sqrt(rotation @ rotation)
        return cls(np.cos(angle / 2), np.sin(angle / 2) / angle * rotation)

    @staticmethod
    def cross(a, b):
        return np.array([a[j] * b[k] - a[k] * b[j] for j, k in ((1, 2), (2, 0), (0, 1))])

    def __mul__(self, other):
        if not isinstance(other, Quaternion):
            return NotImplemented
        v = self.w * other.v + other.w * self.v + self.cross(self.v, other.v)
        return Quaternion(self.w * other.w - self.v @ other.v, v)

    def __truediv__(self, k):
        return Quaternion(self.w / k, self.v / k)

    def __abs__(self):
        return math.sqrt(self.w**2 + self.v @ self.v)

    def __invert__(self):
        return Quaternion(self.w, -self.v)

    def __matmul__(self, vector):
        return (self * Quaternion(0, vector) * ~self).v


def pointing_error(gyro, bias, sightings, dt=0.2):
    """Dead-reckon an attitude, and compare it with the star tracker where that had a fix."""
    attitude, error = Quaternion(1, [0, 0, 0]), 0
    for tick, rate in enumerate(gyro):
        attitude *= Quaternion.about((rate - bias) * dt)
        attitude /= abs(attitude)
        if (seen := sightings.get(tick)) is not None:
            error += np.sum((attitude @ (0.0, 0.6, 0.8) - seen) ** 2)
    return error


class Shape:
    sign = 1

    def second_moment(self, axis):
        return self.own_moment + self.area * (self.centroid - axis) ** 2

    def __add__(self, other):
        return BuiltUp(self, other)


class Plate(Shape):
    def __init__(self, width, depth, base=0.0):
        self.area = width * depth
        self.centroid = base + depth / 2
        self.own_moment = width * depth**3 / 12


class Rod(Shape):
    def __init__(self, radius, centroid):
        self.radius, self.centroid = radius, centroid

    @property
    def area(self):
        return self.sign * math.pi * self.radius**2

    @property
    def own_moment(self):
        return self.area * self.radius**2 / 4


class Duct(Rod):
    sign = -1


class BuiltUp(Shape):
    def __init__(self, *parts):
        self.parts = parts
        self.area = sum(part.area for part in parts)
        self.centroid = sum(part.area * part.centroid for part in parts) / self.area

    def second_moment(self, axis):
        return sum(part.second_moment(axis) for part in self.parts)


class Section(NamedTuple):
    area: float
    inertia: float
    moduli: dict


def girder_section(flange, web, ducts):
    """Bending properties of an I-girder with tendon ducts through it."""
    thick = flange["depth"]
    top = 2 * thick + web["depth"]
    girder = Plate(**flange) + Plate(**web, base=thick) + Plate(**flange, base=top - thick)
    girder = BuiltUp(girder, *[Duct(*duct) for duct in ducts])
    inertia = girder.second_moment(girder.centroid)
    fibres = {"top": top - girder.centroid, "bottom": girder.centroid}
    return Section(girder.area, inertia, {name: inertia / y for name, y in fibres.items()})


@dataclass(order=True, slots=True)
class Cycle:
    amplitude: float
    mean: float
    count: float = 1.0

    @classmethod
    def between(cls, a, b, **extra):
        return cls(abs(a - b) / 2, (a + b) / 2, **extra)


def fatigue_damage(stress, strength, exponent, correction="goodman"):
    """Miner's sum over rainflow cycles, and the largest of them."""
    triples = zip(stress, stress[1:], stress[2:], strict=False)
    turns = [b for a, b, c in triples if (b - a) * (c - b) < 0]
    open_ends, cycles = [], []
    for point in chain([stress[0]], turns, [stress[-1]]):
        open_ends.append(point)
        while len(open_ends) >= 4:
            a, b, c, d = open_ends[-4:]
            if abs(b - c) > min(abs(a - b), abs(c - d)):
                break
            cycles.append(Cycle.between(b, c))
            del open_ends[-3:-1]
    cycles.extend(Cycle.between(a, b, count=0.5) for a, b in pairwise(open_ends))

    def equivalent(cycle):
        match correction:
            case None:
                return cycle.amplitude
            case "goodman" | "soderberg":
                return cycle.amplitude / (1 - cycle.mean / strength)
            case "gerber":
                return cycle.amplitude / (1 - (cycle.mean / strength) ** 2)
        raise ValueError(f"no mean-stress correction is called {correction!r}")

    return sum(c.count * equivalent(c) ** exponent for c in cycles), max(cycles)


def misspelt_correction(stress, strength, exponent):
    return fatigue_damage(stress, strength, exponent, "walker")[0]


GRAIN = np.dtype([("x", float, 2), ("v", float, 2), ("radius", float), ("touches", np.int32)])


@dataclass
class Contact:
    GRAVITY: ClassVar[tuple] = (0.0, -1.0)

    stiffness: float
    restitution: InitVar[float]
    _: KW_ONLY
    damping: float = 0.0

    def __post_init__(self, restitution):
        self.damping -= math.log(restitution)

    def __call__(self, overlap, closing):
        return self.stiffness * overlap**1.5 * (1 + self.damping * closing)


def shake_powder(grains, stiffness, restitution, steps=3, dt=0.04):
    """Soft spheres in a structured array, with neighbours found through a hash grid."""
    law = Contact(stiffness, restitution, damping=0.05)
    for _ in range(steps):
        cells = defaultdict(list)
        for i, (x, y) in enumerate(grains["x"]):
            cells[int(x), int(y)].append(i)
        for i, grain in enumerate(grains):
            col, row = map(int, grain["x"])
            for dc, dr in product((-1, 0, 1), repeat=2):
                for j in cells.get((col + dc, row + dr), ()):
                    gap = grain["x"] - grains[j]["x"]
                    reach = grain["radius"] + grains["radius"][j]
                    if j != i and (distance := np.sqrt(gap @ gap)) < reach:
                        closing = (grains["v"][j] - grain["v"]) @ gap / distance
                        grain["v"] += dt * law(reach - distance, closing) * gap / distance
                        grain["touches"] += 1
        grains["v"] += dt * np.array(Contact.GRAVITY)
        grains["x"] += dt * grains["v"]
    return 0.5 * np.sum(grains["radius"][:, None] ** 2 * grains["v"] ** 2)


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0

    def advance(self, distance):
        c, s = math.cos(self.heading), math.sin(self.heading)
        return self._replace(x=self.x + c * distance, y=self.y + s * distance)


@dataclass(frozen=True)
class Hinge:
    reach: float
    gearing: float = 1.0


@dataclass(frozen=True)
class Slider:
    stroke: tuple[float, float]


def tool_poses(links, programme):
    """Where a planar arm ends up for each row of joint commands."""

    def follow(pose, step):
        match step:
            case Hinge(reach, gearing=gearing), command:
                return pose._replace(heading=pose.heading + gearing * command).advance(reach)
            case Slider(stroke=(_, most)), command if command > 1:
                return pose.advance(most)
            case Slider(stroke=(least, most)), command:
                return pose.advance(least + command * (most - least))
            case other, _:
                raise TypeError(f"cannot drive a {type(other).__name__}")

    return [reduce(follow, zip(links, row, strict=True), Pose()) for row in programme]


def footbridge(r):
    steel, timber = Alloy(40.0, 0.8), Alloy(15.0, 0.3)
    joints = {
        "A": Joint(np.array([0.1, 0.2]), Support.PINNED),
        "B": Joint(np.array([2.0, 0.1])),
        "C": Joint(np.array([4.1, 0.3]), Support.ROLLER),
        "D": Joint(np.array([1.9, 1.6])),
    }
    plan = {"AB": steel, "BC": steel, "AD": timber, "CD": timber, "BD": steel}
    struts = [Strut(joints[a], joints[b], m, r.uniform(0.5, 1)) for (a, b), m in plan.items()]
    return joints, struts


def slew(r):
    return r.normal(size=(6, 3)), r.normal(0, 0.1, 3), {k: r.normal(size=3) for k in (2, 5)}


def girder(r):
    return {"width": 1.2, "depth": 0.3}, {"width": 0.4, "depth": 1.5}, [(0.1, 0.4), (0.08, 0.7)]


def load_history(r):
    return [0.2, 1.4, 2.1, -0.7, 0.9, 0.3, 3.0, -1.9, -0.4, -1.1, 2.4, 0.6], 7.0, 3.2


def powder(r):
    grains = np.zeros(5, GRAIN)
    grains["x"] = [[0.7, 0.5], [1.4, 0.6], [1.2, 1.3], [3.5, 0.5], [0.5, 1.2]]
    grains["v"] = r.normal(0, 0.3, (5, 2))
    grains["radius"] = [0.45, 0.42, 0.44, 0.3, 0.41]
    return grains, 20.0, 0.7


def arm(r):
    links = [Hinge(1.0), Slider((0.2, 0.7)), Hinge(0.6, gearing=-0.5)]
    return links, [[0.3, 0.4, 1.1], [-0.8, 1.5, 0.2]]


CASES = [
    Case(settle_truss, footbridge),
    Case(pointing_error, slew),
    Case(girder_section, girder),
    Case(fatigue_damage, load_history, label="goodman"),
    Case(fatigue_damage, lambda r: (*load_history(r), None), label="uncorrected"),
    Case(misspelt_correction, load_history, raises=ValueError),
    Case(shake_powder, powder),
    Case(tool_poses, arm),
]
