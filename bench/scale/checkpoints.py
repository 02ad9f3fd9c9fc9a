"""Time against memory. Each long run has a process of its own, whose peak the system reports."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import enzpy
from bench.agreement import compare, compare_with_slope
from bench.report import Report
from bench.scale import burgers
from bench.timing import best_times

CELLS, STEPS, SHORT = 100_000, 10_000, 200
MOST_MEGABYTES = 1000
MOST_PER_STEP = 2.5
MOST_FOR_TEN_TIMES_THE_STEPS = 2.0
SETTINGS: dict[str, tuple[int | None, str | None]] = {
    "snapshots=10": (10, None),
    "snapshots=20": (20, None),
    "default": (None, None),
    "snapshots=150": (150, None),
    "no mark, memory='500 MB'": (None, "500 MB"),
}


class Run(NamedTuple):
    seconds: dict[str, float]  # for each step
    peak_megabytes: float
    disagreements: list[str]


def peak_megabytes() -> float:
    """Not from getrusage, whose peak starts at that of the parent."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def long_run(snapshots: int | None, memory: str | None) -> Run:
    start = burgers.waves(CELLS)
    call = partial(enzpy.value_and_grad(burgers.marked), start, STEPS, snapshots)
    if memory:
        call = partial(enzpy.value_and_grad(burgers.plain, memory=memory), start, STEPS)
    value, gradient = call()
    peak = peak_megabytes()

    short = partial(enzpy.value_and_grad(burgers.plain), start, SHORT)
    seconds = {"short": best_times({"": short}, rounds=10)[""] / SHORT}
    seconds["long"] = best_times({"": call}, rounds=1)[""] / STEPS
    seconds["short"] = min(seconds["short"], best_times({"": short}, rounds=10)[""] / SHORT)
    wrong = compare("checkpointed value", [value], [burgers.plain(start, STEPS)])
    wrong += compare_with_slope("checkpointed", burgers.plain, [start, STEPS], [0], [gradient])
    return Run(seconds, peak, wrong)


def measure_time(report: Report) -> None:
    title = f"{STEPS:,} steps of {CELLS:,} cells, beside {SHORT} steps with a plain tape"
    for name, setting in SETTINGS.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            seconds, peak, wrong = process.submit(long_run, *setting).result()
        ratio = seconds["long"] / seconds["short"]
        times = {f"{run} µs/step": 1e6 * time for run, time in seconds.items()}
        report.add(title, {"setting": name, "peak MB": round(peak), **times, "long/short": ratio})
        report.disagreements += wrong
        if setting[0] is None:
            report.at_most(f"peak MB, {name}", peak, MOST_MEGABYTES)
            report.at_most(f"cost of a step / a short run's, {name}", ratio, MOST_PER_STEP)


def measure_growth(report: Report) -> None:
    start, sizes = burgers.waves(CELLS), []
    for steps in (STEPS // 100, STEPS // 10, STEPS):
        sizes.append(enzpy.explain(burgers.marked, start, steps).stored_bytes)
        full = round(steps * start.nbytes / 1e6)
        row = {"steps": steps, "snapshots MB": sizes[-1] / 1e6, "plain tape MB": full}
        report.add("What the default keeps", dict(row))
    growth = max(sizes[1] / sizes[0], sizes[2] / sizes[1])
    report.at_most("snapshots of ten times the steps", growth, MOST_FOR_TEN_TIMES_THE_STEPS)
