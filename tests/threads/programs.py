"""A program for each way of sharing a loop, with the options that its reverse loop must have.

Each returns a scalar that is not linear in its first argument.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import prange

SHARED, DEPENDENT = {}, {}


def uniform(*shape):
    return np.random.default_rng(0).uniform(0.5, 1.5, shape)


def indices(below, count):
    return np.random.default_rng(1).integers(below, size=count)


@dataclass(frozen=True)
class Case:
    f: object
    args: tuple
    has: frozenset = frozenset()
    lacks: frozenset = frozenset()


def shared(*args, has="", lacks=""):
    def register(f):
        SHARED[f.__name__] = Case(f, args, frozenset(has.split()), frozenset(lacks.split()))
        return f

    return register


def dependent(*args):
    def register(f):
        DEPENDENT[f.__name__] = Case(f, args)
        return f

    return register


@shared(uniform(20), lacks="seam copies atomic")
def owned(x):
    y = np.empty_like(x)
    for i in prange(len(x)):
        y[i] = x[i] * math.sin(x[i])
    return np.sum(y) ** 2


@shared(uniform(40, 5), 3, has="seam", lacks="copies atomic")
def stencil(x, steps):
    u, new = x.copy(), x.copy()
    for _ in range(steps):
        for i in prange(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                new[i, j] = u[i, j] + 0.1 * u[i - 1, j] * (u[i + 1, j] - u[i, j - 1] * u[i, j + 1])
        u, new = new, u
    return np.sum(u * u)


@shared(uniform(40, 4), has="seam", lacks="copies atomic")
def periodic(u):
    n, m = u.shape
    total = 0.0
    for i in prange(n):
        for j in range(m):
            total += u[(i + 1) % n, j] * u[i - 1, j] * u[i, (j + 1) % m]
    return total


@shared(uniform(40, 4), has="seam", lacks="copies atomic")
def clamped(u):
    n, m = u.shape
    total = 0.0
    for i in prange(n):
        for j in range(m):
            total += u[min(i + 1, n - 1), j] * u[max(i - 1, 0), j] * u[i, j]
    return total


@shared(uniform(60), 12, 5, lacks="seam copies atomic")
def flat(x, rows, n):
    y = np.zeros_like(x)
    for i in prange(rows):
        for j in range(n):
            y[i * n + j] = x[i * n + j] ** 2
    return np.log(np.sum(y))


@shared(uniform(3, 4), indices(3, 50), indices(4, 50), has="copies")
def gather(x, rows, columns):
    total = 0.0
    for i in prange(len(rows)):
        total += math.sin(x[rows[i], columns[i]] * i)
    return total


# Too long to copy for so few iterations, which all add to its first cells.
@shared(uniform(3000), indices(3, 50), has="atomic")
def sparse_gather(x, index):
    total = 0.0
    for i in prange(len(index)):
        total += math.tan(0.5 * x[index[i]]) * math.erf(x[index[i]])
    return total


@shared(uniform(40), indices(4, 40), lacks="copies atomic")
def histogram(x, bins):
    counts = np.zeros(4)
    for i in prange(len(x)):
        counts[bins[i]] += math.exp(x[i])
    return np.sum(counts**2)


@shared(uniform(20), has="reductions")
def sums(x):
    a, total, count = x[0] * x[1], 1.5, 0
    for i in prange(len(x)):
        total -= a * x[i] ** 2
        count += x[i] > 0.8
    return math.sin(total / count)


@shared(uniform(20), lacks="seam copies atomic")
def counted(x):
    total, count = 0.0, 0
    for i in prange(len(x)):
        if x[i] > 0.8:
            total -= x[i] ** 2
            count += 1
    return math.sin(total / count)


@shared(uniform(20), lacks="seam copies atomic")
def conditional_sum(x):
    total = 0.0
    for i in prange(len(x)):
        if x[i] > 0.8:
            total += x[i] ** 2
    return math.sin(total)


@shared(uniform(20), uniform(20)[::-1] - 2)
def constant_reductions(x, w):
    total, factor, high, low = 0.0, 2.0, -np.inf, np.inf
    for i in prange(len(x)):
        total += x[i] ** 2
        factor *= w[i]
        high, low = max(high, w[i]), min(low, -w[i])
    return math.log(total) * factor * high * low


@shared(uniform(60) ** 8, has="pops")
def newton(x):
    roots = np.empty_like(x)
    for i in prange(len(x)):
        y = x[i] + 1
        while abs(y * y - x[i]) > 1e-12:
            y = 0.5 * (y + x[i] / y)
        roots[i] = y
    return np.sum(roots) ** 2


@shared(uniform(14, 3), has="rounds copies")
def triangle(x):
    energy = 0.0
    for i in prange(len(x)):
        for j in range(i):
            squared = 0.1
            for k in range(3):
                squared += (x[i, k] - x[j, k]) ** 2
            energy += 1 / math.sqrt(squared)
    return energy


@shared(uniform(9, 7), lacks="seam copies atomic")
def nested(x):
    total = 0.0
    for i in prange(x.shape[0]):
        row = 0.0
        for j in prange(x.shape[1]):
            row += x[i, j] ** 2
        total += math.sqrt(row)
    return total


@shared(uniform(4, 4), uniform(12, 4, 3), has="copies")
def matrix_products(w, batch):
    total = 0.0
    for i in prange(len(batch)):
        total += np.sum(np.sin(w @ batch[i]))
    return total


@shared(uniform(12, 5), lacks="seam copies atomic")
def temporaries(x):
    total = 0.0
    for i in prange(len(x)):
        powers = np.ones(x.shape[1] + 1)
        for j in range(x.shape[1]):
            powers[j + 1] = powers[j] * x[i, j]
        total += np.sum(np.exp(-powers)) ** 2
    return total


@shared(uniform(30, 20), lacks="seam atomic")
def whole_arrays(x):
    return np.log(np.sum(np.sin(x) * np.exp(-x)))


@dependent(uniform(20))
def recurrence(x):
    y = x.copy()
    for i in prange(1, len(y)):
        y[i] = math.sin(y[i - 1]) * y[i]
    return y[-1]


@dependent(uniform(20))
def reads_ahead(x):
    y = np.sin(x)
    for i in prange(len(y) - 1):
        y[i] = y[i + 1] * y[i]
    return np.sum(y * y)


@dependent(uniform(20))
def carried_scalar(x):
    state = 0.3
    for i in prange(len(x)):
        state = state * 0.9 + x[i] ** 2
    return state


@dependent(uniform(20))
def running_sum(x):
    total, y = 0.0, np.empty_like(x)
    for i in prange(len(x)):
        total += x[i]
        y[i] = total
    return np.sum(y * y)


@dependent(uniform(20), indices(4, 20))
def last_write_wins(x, bins):
    y = np.zeros(4)
    for i in prange(len(x)):
        y[bins[i]] = x[i]
    return np.sum(y * y)


@dependent(uniform(20))
def overlapping_views(x):
    y = x.copy()
    source, target = y[:-1], y[1:]
    for i in prange(len(source)):
        target[i] = math.cos(source[i])
    return np.sum(y * y)


@dependent(uniform(20), 8, 1)
def overlapping_rows(x, rows, step):
    y = x.copy()
    for i in prange(rows):
        for j in range(3):
            y[i * step + j] = math.sin(y[i * step + j]) + i
    return np.sum(y * y)


# The derivatives of these reductions depend on the partial results.
@dependent(uniform(20))
def product(x):
    total = 2.0
    for i in prange(len(x)):
        total *= x[i]
    return total


@dependent(uniform(20))
def extrema(x):
    high, low = -np.inf, np.inf
    for i in prange(len(x)):
        high = max(high, x[i] ** 2)
        low = min(low, math.sin(x[i]))
    return high * low
