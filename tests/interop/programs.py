"""Importable, so that `pickle` can send them by name. Some also run on tensors and JAX arrays."""

import math
from dataclasses import dataclass

import numpy as np

import enzpy


def cubes(x, scale=1.0):
    total = 0.0
    for i in range(len(x)):
        total += scale * x[i] ** 3
    return total


def diffuse(u, rate, steps=3):
    """It writes to `u`, and returns it."""
    for _ in range(steps):
        for i in range(1, len(u) - 1):
            u[i] += rate * u[i] * (u[i - 1] - 2 * u[i] + u[i + 1])
    return u


def products(x, y):
    return x * y * x


def summary(p, count):
    z = p["w"] * p["inner"][0] ** 2
    return {"z": z, "totals": (z.sum() * p["inner"][1], count + 1), "label": "fit"}


def mixed(z, x):
    return z * z * x + z.conj(), (z.real * z.imag).sum()


def rosenbrock(x, a=100.0):
    return np.sum(a * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


@dataclass
class Spring:
    stiffness: object
    rest: object

    def energy(self, x):
        return (self.stiffness * (x - self.rest) ** 2).sum()

    __call__ = energy


def spring_energy(spring, x):
    return spring.energy(x)


def opaque_sine(x):
    return math.sin(x)


def steep(x):
    return 10.0


with_a_rule = enzpy.with_partials(opaque_sine, steep)


@enzpy.grad
def decorated(x):
    return x**3
