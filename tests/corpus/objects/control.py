"""Generic integrators, controllers and vehicles built from classes and closures."""

# ruff: noqa: B905  (the programs stay as people write them)

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tests.corpus.kit import Case

TABLEAUS = {
    "midpoint": ([[], [0.5]], [0.0, 1.0]),
    "rk4": ([[], [0.5], [0.0, 0.5], [0.0, 0.0, 1.0]], [1 / 6, 1 / 3, 1 / 3, 1 / 6]),
}


def integrate(rhs: Callable, y0, times, method: str = "rk4", args: tuple = ()):
    if method not in TABLEAUS:
        raise ValueError(f"unknown method {method!r}")
    a, b = TABLEAUS[method]
    ys = [np.asarray(y0, dtype=float)]
    for t0, t1 in zip(times[:-1], times[1:]):
        h, stages = t1 - t0, []
        for row in a:
            y = ys[-1] + h * sum(c * k for c, k in zip(row, stages))
            stages.append(np.array(rhs(t0 + h * sum(row), y, *args)))
        ys.append(ys[-1] + h * sum(c * k for c, k in zip(b, stages)))
    return np.array(ys)


def predator_prey_fit(rates: dict, y0: list, counts, method="rk4"):
    def rhs(t, y, season):
        hares, lynx = y
        eaten = rates["attack"] * hares * lynx
        return [rates["birth"] * season(t) * hares - eaten, 0.4 * eaten - rates["death"] * lynx]

    swing = rates.get("swing", 0.0)
    times = np.linspace(0, 2, len(counts))
    path = integrate(rhs, y0, times, method=method, args=(lambda t: 1 + swing * math.sin(t),))
    return np.mean((np.log(path) - np.log(counts)) ** 2)


class PID:
    def __init__(self, kp, ki=0.0, kd=0.0, limits=None):
        self.kp, self.ki, self.kd = kp, ki, kd
        self.limits = limits
        self.reset()

    def reset(self):
        self._integral = 0
        self._last = None

    def __call__(self, error, dt):
        rate = 0.0 if self._last is None else (error - self._last) / dt
        self._last = error
        u = self.kp * error + self.ki * self._integral + self.kd * rate
        if self.limits is not None and not self.limits[0] < u < self.limits[1]:
            return min(max(u, self.limits[0]), self.limits[1])  # anti-windup
        self._integral += error * dt
        return u


def oven_tuning_cost(gains, setpoint, lag, delay_steps=2, dt=0.25):
    """Time-weighted squared error of a first-order plant with dead time."""
    controller = PID(*gains, limits=(0.0, 2.5))
    pipeline = [0.0] * delay_steps
    temperature, errors = 0.0, []
    for _ in range(24):
        errors.append(setpoint - temperature)
        pipeline.append(controller(errors[-1], dt))
        temperature += dt * (pipeline.pop(0) - temperature) / lag
    return sum(i * dt * e**2 for i, e in enumerate(errors))


class Tyre(NamedTuple):
    stiffness: float
    shape: float
    peak: float

    def force(self, slip: float) -> float:
        return self.peak * math.sin(self.shape * math.atan(self.stiffness * slip))


@dataclass
class Car:
    mass: float
    to_front: float
    to_rear: float
    front: Tyre
    rear: Tyre
    name: str = "test mule"
    state: np.ndarray = field(default_factory=lambda: np.zeros(4))

    @property
    def inertia(self) -> float:
        return self.mass * self.to_front * self.to_rear

    def step(self, steer: float, speed: float, dt: float) -> None:
        _, heading, sideways, yaw = self.state
        front = self.front.force(steer - math.atan2(sideways + self.to_front * yaw, speed))
        rear = self.rear.force(-math.atan2(sideways - self.to_rear * yaw, speed))
        self.state += dt * np.array(
            [
                speed * math.sin(heading) + sideways * math.cos(heading),
                yaw,
                (front * math.cos(steer) + rear) / self.mass - speed * yaw,
                (self.to_front * front - self.to_rear * rear) / self.inertia,
            ]
        )


def lane_change(car: Car, steering: np.ndarray, speed: float) -> dict[str, float]:
    yaw_rates = []
    for angle in steering:
        car.step(angle, speed, dt=0.05)
        yaw_rates += [abs(car.state[3])]
    return {"offset": car.state[0], "peak_yaw": max(yaw_rates)}


def adaptive_simpson(f, a, b, tol=1e-6, whole=None, depth=12):
    def rule(lo, hi):
        return (hi - lo) / 6 * (f(lo) + 4 * f((lo + hi) / 2) + f(hi))

    if whole is None:
        whole = rule(a, b)
    mid = (a + b) / 2
    left, right = rule(a, mid), rule(mid, b)
    if depth == 0 or abs(left + right - whole) < 15 * tol:
        return left + right + (left + right - whole) / 15
    return adaptive_simpson(f, a, mid, tol / 2, left, depth - 1) + adaptive_simpson(
        f, mid, b, tol / 2, right, depth - 1
    )


def rms_response(modes, corner, band_top):
    """Root mean square response of a modal structure to filtered white noise."""

    def resonance(frequency, damping):
        return lambda w: 1 / ((frequency**2 - w**2) ** 2 + (2 * damping * frequency * w) ** 2)

    peaks = [resonance(*mode) for mode in modes]

    def density(w):
        return sum(peak(w) for peak in peaks) / (1 + (w / corner) ** 2)

    return math.sqrt(adaptive_simpson(density, 0.0, band_top, tol=1e-4))


def census(r):
    rates = {"birth": 1.1, "attack": 0.5, "death": 0.6, "swing": 0.3}
    return rates, [3.0, 1.2], r.uniform(1, 4, (7, 2))


def proving_ground(r):
    car = Car(1.4, 1.2, 1.5, Tyre(9.0, 1.3, 7.0), Tyre(10.0, 1.4, 6.5))
    return car, 0.06 * np.sin(np.linspace(0.3, 6, 14)), 15.0


CASES = [
    Case(predator_prey_fit, census, wrt=(0, 1), label="rk4"),
    Case(predator_prey_fit, lambda r: (*census(r), "midpoint"), label="midpoint"),
    Case(oven_tuning_cost, lambda r: ((2.2, 0.8, 0.15), 1.3, 1.8)),
    Case(lane_change, proving_ground),
    Case(rms_response, lambda r: ([(1.0, 0.2), (2.3, 0.15)], 1.7, 4.0)),
]
