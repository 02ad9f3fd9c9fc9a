"""The three comparisons of the section `objects`."""

from dataclasses import astuple
from functools import partial

import numpy as np

import enzpy
from bench.agreement import compare, compare_with_slope
from bench.contenders import ROUNDS, compare_results
from bench.objects import orbit
from bench.objects.minors import determinant
from bench.report import Report
from bench.startup.process import workspace
from bench.timing import best_times

MOST_OVER_FLOATS = 1.2
MOST_OVER_PRIMAL = 8.0
MOST_OVER_SHORT_LIST = 1.2

FLOATS = "bare floats"
VECTORS = {"frozen dataclass": orbit.FrozenVector, "plain class": orbit.PlainVector}
ORDER = 8
SHORT, LONG = 10, 10_000
COLD_ROUNDS = 3

# `model` lets the sum of the arrays' gradients be checked as the gradient in `x`.
LIST_PROGRAM = """
import math

import numpy as np


def roughness(traces):
    total = 0.0
    for trace in traces:
        for i in range(1, len(trace)):
            total += math.sin(trace[i - 1]) * trace[i] ** 2
    return total


def shifted(x):
    return [x + shift for shift in np.linspace(0.0, 1.0, {length})]


def model(x):
    return roughness(shifted(x))
"""
LIST_SCRIPT = """
import json
from time import perf_counter

import enzpy, numba, numpy, program

traces = program.shifted(numpy.array(POINT))
start = perf_counter()
gradients = enzpy.grad(program.roughness)(traces)
print(json.dumps([perf_counter() - start, sum(gradients).tolist()]))
"""


def measure_classes(report: Report) -> None:
    parameters = orbit.Parameters()
    args = (*astuple(parameters), orbit.STEPS)
    argnums = tuple(range(len(args) - 1))
    contenders = {FLOATS: partial(enzpy.value_and_grad(orbit.with_floats, argnums), *args)}
    for name, vector in VECTORS.items():
        gradient = enzpy.value_and_grad(orbit.with_objects)
        contenders[name] = partial(gradient, parameters, vector, orbit.STEPS)
    seconds = best_times(contenders, rounds=ROUNDS)

    expected = contenders[FLOATS]()
    report.disagreements += compare(f"{FLOATS}, value", [expected[0]], [orbit.with_floats(*args)])
    report.disagreements += compare_with_slope(
        FLOATS, orbit.with_floats, args, argnums, expected[1]
    )
    title = f"Value and gradient of an orbit of {orbit.STEPS:,} steps"
    report.add(title, {"vectors": FLOATS, "enzpy ms": 1e3 * seconds[FLOATS]})
    for name in VECTORS:
        value, slopes = contenders[name]()
        report.disagreements += compare_results(name, (value, astuple(slopes)), expected)
        ratio = seconds[name] / seconds[FLOATS]
        report.add(title, {"vectors": name, "enzpy ms": 1e3 * seconds[name], "/ floats": ratio})
        report.at_most(f"{name} / {FLOATS}", ratio, MOST_OVER_FLOATS)


def measure_recursion(report: Report) -> None:
    a = np.random.default_rng(0).normal(size=(ORDER, ORDER))
    gradient = partial(enzpy.value_and_grad(determinant), a)
    seconds = best_times({"njit": partial(determinant, a), "enzpy": gradient}, rounds=ROUNDS)

    name = f"determinant by minors, {ORDER} x {ORDER}"
    value, slopes = gradient()
    cofactors = np.linalg.det(a) * np.linalg.inv(a).T
    report.disagreements += compare_results(name, (value, [slopes]), (determinant(a), [cofactors]))
    ratio = seconds["enzpy"] / seconds["njit"]
    milliseconds = {f"{who} ms": 1e3 * time for who, time in seconds.items()}
    report.add("Recursion", {"workload": name, **milliseconds, "enzpy/njit": ratio})
    report.at_most("recursive gradient / njit", ratio, MOST_OVER_PRIMAL)


def first_call(report: Report, length: int) -> float:
    with workspace(LIST_PROGRAM.format(length=length)) as space:
        seconds, gradient = space.run(LIST_SCRIPT)
        report.disagreements += space.check(f"list of {length:,} arrays", gradient)
    return seconds


def measure_lists(report: Report) -> None:
    rounds = [{n: first_call(report, n) for n in (SHORT, LONG)} for _ in range(COLD_ROUNDS)]
    best = {n: min(seconds[n] for seconds in rounds) for n in (SHORT, LONG)}
    title = "First gradient over a list with an empty cache, in seconds"
    for length, seconds in best.items():
        report.add(title, {"arrays": length, "first call": seconds})
    ratio = best[LONG] / best[SHORT]
    report.at_most(f"first call, {LONG:,} arrays / {SHORT}", ratio, MOST_OVER_SHORT_LIST)


def run() -> Report:
    report = Report()
    measure_classes(report)
    measure_recursion(report)
    measure_lists(report)
    return report
