"""The gradients of a population of expression trees, beside their evaluation under `@njit`."""

from functools import partial

import numba
import numpy as np

from bench.agreement import compare, compare_with_slope
from bench.contenders import ROUNDS, tabulate
from bench.report import Report
from bench.timing import best_times
from examples import symbolic_regression as example
from examples.symbolic_regression import Array, Trees

MOST_OVER_PRIMAL = 4.0
TREES, POINTS, LEAVES = 200, 500, 12


def random_formula(rng: np.random.Generator, leaves: int) -> str:
    """Divisors and exponents are bounded, so that finite differences can check every tree."""
    if leaves == 1:
        return str(rng.choice(["c", "c", "x0", "x1"]))
    split = int(rng.integers(1, leaves))
    left, right = random_formula(rng, split), random_formula(rng, leaves - split)
    join = rng.choice(["+", "-", "*", "cos exp /"], p=[0.3, 0.3, 0.3, 0.1])
    outer = rng.choice(["", "sin", "cos", "sin exp"], p=[0.75, 0.1, 0.1, 0.05])
    return f"{left} {right} {join} {outer}"


def measure(trees: Trees, dtype: str, report: Report) -> dict[str, float]:
    x, y = example.observations(POINTS, dtype)
    constants = np.random.default_rng(1).uniform(-1, 1, (TREES, LEAVES)).astype(dtype)
    compiled = numba.njit(example.squared_errors, error_model="numpy")

    def primal(constants: Array) -> Array:
        losses = np.empty(TREES, constants.dtype)
        compiled(*trees, constants, x, y, losses)
        return losses

    gradient = partial(example.on_cpu(trees, x, y), constants)
    seconds = best_times({"njit": partial(primal, constants), "enzpy": gradient}, rounds=ROUNDS)
    losses, gradients = gradient()
    report.disagreements += compare(f"{dtype}, losses against njit", [losses], [primal(constants)])
    report.disagreements += compare_with_slope(
        dtype, lambda constants: primal(constants).sum(), [constants], [0], [gradients]
    )
    return seconds


def run() -> Report:
    report, rng = Report(), np.random.default_rng(0)
    sizes = rng.integers(3, LEAVES + 1, TREES)
    trees = example.encode([random_formula(rng, int(leaves)) for leaves in sizes])
    seconds = {dtype: measure(trees, dtype, report) for dtype in ("float64", "float32")}
    title = f"{TREES} trees of {trees.lengths.mean():.0f} nodes on average, at {POINTS} points"
    tabulate(report, title, seconds, "njit")
    for dtype, times in seconds.items():
        ratio = times["enzpy"] / times["njit"]
        report.at_most(f"losses and gradients / njit, {dtype}", ratio, MOST_OVER_PRIMAL)
    return report
