"""Times the programs in a process of their own, since the main one is confined to one core."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numba
import numpy as np

from bench import machine
from bench.agreement import compare, compare_with_slope
from bench.contenders import ROUNDS, Contender
from bench.report import Report
from bench.threads.programs import PROGRAMS, Program
from bench.timing import best_times
from enzpy import settings, value_and_grad

CHECKED_RUNS = 200  # a race need not show in any one of them
MOST_ON_SMALL_INPUTS = 1.1


def on_threads(count: int, call: Contender) -> Any:
    numba.set_num_threads(count)
    return call()


def measure_large(program: Program, report: Report) -> None:
    args = program.inputs(program.large)
    call = partial(value_and_grad(program.function), *args)
    without_threads = value_and_grad(program.function)

    def serial() -> Any:
        with settings.override(threads=False):
            return without_threads(*args)

    contenders: dict[str, Contender] = {
        "threads=False": serial,
        "one thread": partial(on_threads, 1, call),
        "two threads": partial(on_threads, 2, call),
    }
    seconds = best_times(contenders, rounds=ROUNDS, calls=3)
    speed_up = seconds["one thread"] / seconds["two threads"]
    times = {f"{name} ms": 1e3 * time for name, time in seconds.items()}
    row = {"workload": program.name, "size": program.large, **times, "one/two": speed_up}
    report.add("value_and_grad of large inputs", row)
    if program.target:
        report.at_least(f"one thread / two, {program.name}", speed_up, program.target)

    expected = serial()
    primal = numba.njit(program.function)
    report.disagreements += compare_with_slope(program.name, primal, args, [0], expected[1:])
    what = f"{program.name} on two threads"
    runs = (compare(what, on_threads(2, call), expected) for _ in range(CHECKED_RUNS))
    report.disagreements += next(filter(None, runs), [])


def measure_small(program: Program, report: Report) -> None:
    args = program.inputs(program.small)
    calls = {on: partial(value_and_grad(program.function), *args) for on in (False, True)}
    best = dict.fromkeys(calls, np.inf)
    numba.set_num_threads(2)
    results = {}
    for _ in range(ROUNDS):
        for on, call in calls.items():
            with settings.override(threads=on):
                best[on] = min(best[on], best_times({"": call}, rounds=2, calls=1000)[""])
                results[on] = call()
    ratio = best[True] / best[False]
    times = {"threads=False µs": 1e6 * best[False], "threads=True µs": 1e6 * best[True]}
    row = {"workload": program.name, "size": program.small, **times, "True/False": ratio}
    report.add("value_and_grad of small inputs, with two threads allowed", row)
    report.at_most(f"threads=True / False, small {program.name}", ratio, MOST_ON_SMALL_INPUTS)
    report.disagreements += compare(f"small {program.name}", results[True], results[False])


def measure() -> Report:
    report = Report()
    for program in PROGRAMS:
        measure_large(program, report)
        measure_small(program, report)
    return report


def run() -> Report:
    if machine.core_count() < 2:
        print("There is only one core, which the two threads will have to share.\n")
    fresh = multiprocessing.get_context("spawn")
    with machine.children_on(2), ProcessPoolExecutor(1, fresh) as process:
        return process.submit(measure).result()
