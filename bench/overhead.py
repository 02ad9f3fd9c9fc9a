"""The cost of a call whose work is negligible."""

from collections.abc import Callable

import numpy as np

import enzpy
from bench.agreement import compare
from bench.report import Report
from bench.timing import best_times
from bench.workload import Array
from enzpy import Active, Duplicated, Reverse, autodiff

GRAD = "grad(f)(x)"
AUTODIFF = "autodiff(Reverse, f, Duplicated(x, dx), Active(a))"
JAX = "jax.jit(jax.grad(f))(x).block_until_ready()"


def squares(x: Array) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * x[i]
    return total


def scaled_squares(x: Array, a: float) -> float:
    total = 0.0
    for i in range(len(x)):
        total += a * x[i] * x[i]
    return total


def jax_contender(x: Array) -> Callable[[], object]:
    import jax
    import jax.numpy as jnp

    gradient = jax.jit(jax.grad(lambda x: jnp.sum(x * x)))
    placed = jax.device_put(x)  # JAX's best case: nothing to convert on each call.
    return lambda: gradient(placed).block_until_ready()


def run(use_jax: bool) -> Report:
    x, dx, a = np.array([1.0, 2.0, 3.0, 4.0]), np.zeros(4), 1.5
    gradient = enzpy.grad(squares)
    contenders: dict[str, Callable[[], object]] = {
        GRAD: lambda: gradient(x),
        AUTODIFF: lambda: autodiff(Reverse, scaled_squares, Duplicated(x, dx), Active(a)),
    }
    if use_jax:
        contenders[JAX] = jax_contender(x)
    times = best_times(contenders, rounds=30, calls=1000)
    micros = {call: 1e6 * seconds for call, seconds in times.items()}

    report = Report()
    for call, time in micros.items():
        report.add("Call overhead on four elements", {"call": call, "microseconds": time})
    report.at_most("grad, microseconds", micros[GRAD], 3.0)
    if use_jax:
        report.at_most("grad against JAX, microseconds", micros[GRAD], micros[JAX])
    report.at_most("autodiff, microseconds", micros[AUTODIFF], 8.0)

    dx[:] = 0.0
    ((_, da),) = autodiff(Reverse, scaled_squares, Duplicated(x, dx), Active(a))
    report.disagreements += compare(GRAD, [gradient(x)], [2 * x])
    report.disagreements += compare(AUTODIFF, [dx, da], [2 * a * x, x @ x])
    return report
