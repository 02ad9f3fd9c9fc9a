"""The time of a gradient beside the `@njit` primal and beside JAX, and the size of its tape."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import geometric_mean
from typing import Any

import numba
from numba.extending import register_jitable

from bench.agreement import compare, compare_with_slope
from bench.report import Report, Row
from bench.timing import best_times
from bench.workload import Function, Workload
from enzpy import grad, testing, value_and_grad

ROUNDS = 15
MOST_OVER_PRIMAL = 2.2
LEAST_OVER_JAX = 2.5

Contenders = dict[str, Callable[[], Any]]


def compile_primal(workload: Workload) -> Function:
    for callee in workload.callees:
        register_jitable(callee)
    compiled = numba.njit(workload.program)

    def primal(*args: Any) -> float:
        # A gradient leaves its arguments alone, so the primal pays for the same copies.
        return compiled(*(a.copy() if i in workload.overwrites else a for i, a in enumerate(args)))

    return primal


def jax_contenders(workload: Workload, args: Sequence[Any]) -> Contenders:
    import jax

    static = [i for i, arg in enumerate(args) if isinstance(arg, int)]
    placed = [arg if i in static else jax.device_put(arg) for i, arg in enumerate(args)]

    def contender(transform: Function) -> Callable[[], Any]:
        jitted = jax.jit(transform(workload.peer(), workload.argnums), static_argnums=static)
        return lambda: jax.block_until_ready(jitted(*placed))

    return {"jax": contender(jax.value_and_grad), "jax grad": contender(jax.grad)}


def check(
    workload: Workload, primal: Function, args: Sequence[Any], contenders: Contenders
) -> list[str]:
    name = workload.name
    value, gradients = contenders["enzpy"]()
    messages = compare(f"{name}, value against njit", [value], [primal(*args)])
    messages += compare(f"{name}, grad against value_and_grad", contenders["grad"](), gradients)
    messages += compare_with_slope(name, primal, args, workload.argnums, gradients)
    if "jax" in contenders:
        jax_value, jax_gradients = contenders["jax"]()
        messages += compare(f"{name}, value against JAX", [value], [jax_value])
        messages += compare(f"{name}, gradient against JAX", gradients, jax_gradients)
    return messages


def measure(workload: Workload, use_jax: bool, report: Report) -> dict[str, float]:
    args = workload.inputs()
    primal = compile_primal(workload)
    contenders: Contenders = {
        "njit": partial(primal, *args),
        "enzpy": partial(value_and_grad(workload.program, workload.argnums), *args),
        "grad": partial(grad(workload.program, workload.argnums), *args),
    }
    if use_jax:
        contenders |= jax_contenders(workload, args)
    seconds = best_times(contenders, rounds=ROUNDS)
    # Checked last, so that state left behind by repeated calls would show.
    report.disagreements += check(workload, primal, args, contenders)
    return seconds


def tabulate(
    report: Report, title: str, seconds: dict[str, dict[str, float]], ours: str, theirs: str
) -> dict[str, float]:
    """Add a table of contender `ours` beside `theirs`, and return the mean of each ratio."""
    ratios: dict[str, list[float]] = {}
    for name, times in seconds.items():
        milliseconds = {"njit ms": 1e3 * times["njit"], "enzpy ms": 1e3 * times[ours]}
        quotients = {"enzpy/njit": times[ours] / times["njit"]}
        if theirs in times:
            milliseconds["JAX ms"] = 1e3 * times[theirs]
            quotients["JAX/enzpy"] = times[theirs] / times[ours]
        report.add(title, {"workload": name, **milliseconds, **quotients})
        for heading, quotient in quotients.items():
            ratios.setdefault(heading, []).append(quotient)
    means = {heading: geometric_mean(column) for heading, column in ratios.items()}
    report.add(title, {"workload": "geometric mean", **means})
    return means


def run(workloads: Sequence[Workload], use_jax: bool) -> Report:
    report = Report()
    seconds = {workload.name: measure(workload, use_jax, report) for workload in workloads}
    means = tabulate(report, "value_and_grad", seconds, "enzpy", "jax")
    tabulate(
        report, "grad, which may skip work that only the value needs", seconds, "grad", "jax grad"
    )
    over = f"mean of {len(workloads)}"
    report.at_most(f"value_and_grad / njit, {over}", means["enzpy/njit"], MOST_OVER_PRIMAL)
    if use_jax:
        report.at_least(f"JAX / value_and_grad, {over}", means["JAX/enzpy"], LEAST_OVER_JAX)

    for workload in workloads:
        tape = testing.tape_bytes(workload.program, *workload.inputs(), argnums=workload.argnums)
        row: Row = {"workload": workload.name, "tape bytes": tape}
        if use_jax:
            row["JAX rewrite"] = workload.peer_style
        report.add("Peak tape of one value_and_grad call", row)
        if workload.tape_limit is not None:
            report.at_most(f"tape bytes, {workload.name}", tape, workload.tape_limit)
    return report
