"""Time loops. Each takes a vector, a count of steps, and `checkpoint` or something like it."""

import math
from dataclasses import dataclass

import numpy as np

import enzpy


def swapped_buffers(x, steps, mark):
    u, v = x.copy(), x.copy()
    for _ in mark(range(steps)):
        for i in range(1, len(u) - 1):
            v[i] = u[i] + 0.2 * x[i] * (u[i - 1] - 2 * u[i] + u[i + 1])
        u, v = v, u
    return np.sum(u * u)


def new_arrays(x, steps, mark):
    before = u = x
    for t in mark(range(steps, 0, -1)):
        before, u = u, 1.9 * u - before + 0.1 * np.sin(np.roll(u, 1) + t)
    return u @ before


def one_array_under_two_names(x, steps, mark):
    a = b = x * x
    for t in mark(range(steps)):
        a[0] = math.sin(a[0] + b[1])
        a[1:] += 0.1 * b[0] * b[1:]
        if t % 4 == 3:
            a, b = np.cos(b), a
    return a @ b


def scratch_and_records(x, steps, mark):
    u, slope, trace, energies = x.copy(), np.ones(len(x)), np.zeros(steps), []
    for t in mark(range(steps)):
        slope[1:-1] = u[2:] - u[:-2]
        u -= 0.1 * u * slope
        trace[t] = u[2] ** 2
        energies.append(u @ u)
    x[:] = 0
    return trace @ trace + sum(energies) * slope.sum()


def whole_history(x, steps, mark):
    u = np.empty((steps + 1, len(x)))
    u[0] = x
    for t in mark(range(steps)):
        u[t + 1] = np.sin(u[t]) * x
    u *= u
    return u.sum()


def growing_state(x, steps, mark):
    u, weights = x[:1], [x[1]]
    for t in mark(range(steps)):
        weights.append(math.sin(weights[-1]) * weights[t // 2])
        weights[0] += u[-1]
        u = np.append(np.cos(u), weights[-1])
    return u @ u + weights[0]


def short_steps(x, steps, mark):
    a, total = x[0], 0.0
    for t in mark(range(20 * steps)):
        a = math.sin(a * x[1]) + x[2]
        total += a * t
    return total


def short_steps_twice(x, steps, mark):
    u, v = x.copy(), x * x
    for t in mark(range(steps)):
        v[t % 5] = np.sin(u[t % 5] * v[0])
        u, v = v, u
    for t in mark(range(steps)):
        u[t % 5] *= np.cos(u[0])
    return u @ v


def unknown_length(x, steps, mark):
    u, time = x.copy(), 0.0
    while mark(time < 0.1 * steps):
        dt = 0.1 / (1 + u @ u / 10)
        u += dt * np.sin(np.roll(u, 1))
        time += dt
    a = x[0]
    for t in mark(range(10**9)):
        if t > 15 * steps:
            break
        a = math.cos(a) * u[0]
    return a * time


def nested(x, steps, mark):
    u, total = x.copy(), 0.0
    for shot in range(2):
        source = x * (shot + 1)
        for _ in mark(range(steps // 2)):
            for _ in mark(range(steps)):
                u += 0.1 * np.sin(u * source)
            total += u[shot] ** 2
    return math.sqrt(total + 1)


def _times(steps):
    for k in range(steps):
        yield 0.1 * k


def other_iterables(x, steps, mark):
    u, rows = x.copy(), np.outer(np.arange(steps), x)
    for t in mark(_times(steps)):
        u = np.sin(u + t)
    marked = mark(range(steps))
    for k, (row, t) in enumerate(zip(rows, marked, strict=True)):
        u = np.cos(u * row + k * t)
    return u @ u


@dataclass
class Spring:
    position: np.ndarray
    speed: float

    def step(self, stiffness):
        self.speed -= 0.1 * stiffness * np.sum(np.sin(self.position))
        self.position += 0.1 * self.speed


def objects_and_libraries(x, steps, mark):
    spring, matrix = Spring(x.copy(), 0.0), np.eye(len(x)) + np.outer(x, x)
    for _ in mark(range(steps)):
        spring.step(x[0])
        spring.position[:] = np.linalg.solve(matrix, spring.position)
    return spring.speed


def random_forcing(x, steps, mark):
    rng, u = np.random.default_rng(1), x.copy()
    for _ in mark(range(steps)):
        u += 0.1 * np.sin(u) * rng.normal(size=len(u))
        if rng.random() < 0.5:
            u *= rng.integers(1, 3)
    return u @ u


def unmarked(steps):
    return steps


def with_three(steps):
    return enzpy.checkpoint(steps, snapshots=3)


PROGRAMS = [
    swapped_buffers,
    new_arrays,
    one_array_under_two_names,
    scratch_and_records,
    whole_history,
    growing_state,
    short_steps,
    short_steps_twice,
    unknown_length,
    nested,
    other_iterables,
    objects_and_libraries,
    random_forcing,
]
