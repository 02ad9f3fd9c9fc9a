"""The time of a gradient of whole-array code, beside plain NumPy, JAX and PyTorch."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from bench.agreement import compare, compare_with_slope
from bench.arrays import WORKLOADS, distances, fresh
from bench.contenders import (
    ROUNDS,
    Contenders,
    compare_results,
    jax_contender,
    tabulate,
    torch_contender,
)
from bench.report import Report, Row
from bench.timing import best_times
from bench.workload import Workload
from enzpy import UnsupportedError, value_and_grad

LEAST_MEAN_OVER_JAX = 2.2
LEAST_OVER_JAX = 0.9
MOST_FIRST_CALL_SECONDS = 5.0
MANY_POINTS = 4000

Seconds = dict[str, dict[str, float]]


def check(workload: Workload, args: Sequence[Any], contenders: Contenders) -> list[str]:
    """Check each differentiator against plain NumPy, and enzpy against each peer."""
    results = {who: call() for who, call in contenders.items()}
    plain = results.pop("NumPy")
    messages = []
    for who, (value, gradients) in results.items():
        what = f"{workload.name}, {who}"
        messages += compare(f"{what}, value against NumPy", [value], [plain])
        messages += compare_with_slope(what, workload.program, args, workload.argnums, gradients)
    first = next(iter(results), None)
    for who in list(results)[1:]:
        what = f"{workload.name}, {first} against {who}"
        messages += compare_results(what, results[first], results[who])
    return messages


def measure(workload: Workload, use_jax: bool, use_torch: bool, report: Report) -> dict[str, float]:
    args = workload.inputs()
    contenders: Contenders = {"NumPy": partial(workload.program, *args)}
    ours = partial(value_and_grad(workload.program, workload.argnums), *args)
    try:
        ours()
    except UnsupportedError as error:
        report.disagreements.append(f"{workload.name}: enzpy refuses it: {error}")
    else:
        contenders["enzpy"] = ours
    if use_jax:
        contenders["JAX"] = jax_contender(workload, args)
    if use_torch:
        contenders["PyTorch"] = torch_contender(workload, args)
    seconds = best_times(contenders, rounds=ROUNDS)
    # Checked last, so that state left behind by repeated calls would show.
    report.disagreements += check(workload, args, contenders)
    return seconds


def judge_speed(report: Report, seconds: Seconds) -> None:
    means = tabulate(report, "value_and_grad, beside the NumPy function alone", seconds, "NumPy")
    if "JAX/enzpy" in means:
        ratios = {name: t["JAX"] / t["enzpy"] for name, t in seconds.items() if "enzpy" in t}
        worst = min(ratios, key=ratios.__getitem__)
        what = "JAX / value_and_grad"
        report.at_least(f"{what}, mean of {len(ratios)}", means["JAX/enzpy"], LEAST_MEAN_OVER_JAX)
        report.at_least(f"{what}, least ({worst})", ratios[worst], LEAST_OVER_JAX)


def judge_memory(report: Report) -> None:
    growth = fresh.memory_growth(distances.WORKLOAD, MANY_POINTS)
    row: Row = {"workload": "distances", "n": MANY_POINTS, "n x n floats": 8 * MANY_POINTS**2}
    row["growth"] = "not measured on this system" if growth is None else growth
    report.add("Peak resident memory of one call, in bytes", row)
    if growth is not None:
        # Even an n x n array of booleans would be twice this.
        report.at_most("distances, bytes of peak memory", growth, MANY_POINTS**2 // 2)


def run(workloads: Sequence[Workload], use_jax: bool, use_torch: bool) -> Report:
    report = Report()
    seconds = {w.name: measure(w, use_jax, use_torch, report) for w in workloads}
    judged = {workload.name for workload in WORKLOADS}
    judge_speed(report, {name: times for name, times in seconds.items() if name in judged})
    extras = {name: times for name, times in seconds.items() if name not in judged}
    tabulate(report, "The same with short axes, which have no targets", extras, "NumPy")

    compiled = [workload for workload in workloads if "enzpy" in seconds[workload.name]]
    for workload in compiled:
        first_call = fresh.first_call_seconds(workload)
        row: Row = {"workload": workload.name, "first call, s": first_call}
        if use_jax:
            row["JAX rewrite"] = workload.peer_style
        if use_torch:
            row["PyTorch rewrite"] = workload.torch_style
        report.add("First call in a fresh process with an empty cache", row)
        if workload.name in judged:
            what = f"first call, {workload.name}, seconds"
            report.at_most(what, first_call, MOST_FIRST_CALL_SECONDS)
    if distances.WORKLOAD in compiled:
        judge_memory(report)
    return report
