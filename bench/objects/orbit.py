"""A satellite with drag, around a planet with a moon: once with classes, once with floats.

Both do the same arithmetic in the same order.
"""

import math
from dataclasses import dataclass
from typing import Self

STEPS = 50_000
DT = 2e-4


@dataclass
class Parameters:
    gravity: float = 1.0
    moon_gravity: float = 0.05
    moon_distance: float = 3.0
    drag: float = 0.01
    launch_speed: float = 1.1


@dataclass(frozen=True)
class FrozenVector:
    x: float
    y: float
    z: float

    def __add__(self, other: Self) -> "FrozenVector":
        return FrozenVector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Self) -> "FrozenVector":
        return FrozenVector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __rmul__(self, k: float) -> "FrozenVector":
        return FrozenVector(k * self.x, k * self.y, k * self.z)

    def norm(self) -> float:
        return math.sqrt(self.x * self.x + self.y * self.y + self.z * self.z)


class PlainVector:
    def __init__(self, x: float, y: float, z: float) -> None:
        self.x, self.y, self.z = x, y, z

    def __add__(self, other: Self) -> "PlainVector":
        return PlainVector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Self) -> "PlainVector":
        return PlainVector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __rmul__(self, k: float) -> "PlainVector":
        return PlainVector(k * self.x, k * self.y, k * self.z)

    def norm(self) -> float:
        return math.sqrt(self.x * self.x + self.y * self.y + self.z * self.z)


def with_objects(p: Parameters, vector: type, steps: int) -> float:
    """The final distance from the moon."""
    moon = vector(p.moon_distance, 0.5, 0.2)
    position, velocity = vector(1.0, 0.0, 0.0), vector(0.0, p.launch_speed, 0.1)
    for _ in range(steps):
        to_moon = moon - position
        acceleration = (
            p.moon_gravity / to_moon.norm() ** 3 * to_moon
            - p.gravity / position.norm() ** 3 * position
            - p.drag * velocity.norm() * velocity
        )
        velocity += DT * acceleration
        position += DT * velocity
    return (moon - position).norm()


def with_floats(
    gravity: float,
    moon_gravity: float,
    moon_distance: float,
    drag: float,
    launch_speed: float,
    steps: int,
) -> float:
    x, y, z = 1.0, 0.0, 0.0
    vx, vy, vz = 0.0, launch_speed, 0.1
    for _ in range(steps):
        mx, my, mz = moon_distance - x, 0.5 - y, 0.2 - z
        moon = moon_gravity / math.sqrt(mx * mx + my * my + mz * mz) ** 3
        planet = gravity / math.sqrt(x * x + y * y + z * z) ** 3
        air = drag * math.sqrt(vx * vx + vy * vy + vz * vz)
        vx += DT * (moon * mx - planet * x - air * vx)
        vy += DT * (moon * my - planet * y - air * vy)
        vz += DT * (moon * mz - planet * z - air * vz)
        x += DT * vx
        y += DT * vy
        z += DT * vz
    mx, my, mz = moon_distance - x, 0.5 - y, 0.2 - z
    return math.sqrt(mx * mx + my * my + mz * mz)
