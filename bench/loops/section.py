"""The time of a gradient beside the `@njit` primal and beside JAX, and the size of its tape."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numba
from numba.extending import register_jitable

from bench.agreement import compare, compare_with_slope
from bench.contenders import ROUNDS, Contenders, compare_results, jax_contender, tabulate
from bench.report import Report, Row
from bench.timing import best_times
from bench.workload import Function, Workload
from enzpy import grad, testing, value_and_grad

MOST_OVER_PRIMAL = 1.6
LEAST_OVER_JAX = 3.3


def compile_primal(workload: Workload) -> Function:
    for callee in workload.callees:
        register_jitable(callee)
    compiled = numba.njit(workload.program)

    def primal(*args: Any) -> float:
        # A gradient leaves its arguments alone, so the primal pays for the same copies.
        return compiled(*(a.copy() if i in workload.overwrites else a for i, a in enumerate(args)))

    return primal


def check(
    workload: Workload, primal: Function, args: Sequence[Any], contenders: Contenders
) -> list[str]:
    name = workload.name
    value, gradients = contenders["enzpy"]()
    messages = compare(f"{name}, value against njit", [value], [primal(*args)])
    messages += compare(f"{name}, grad against value_and_grad", contenders["grad"](), gradients)
    messages += compare_with_slope(name, primal, args, workload.argnums, gradients)
    if "JAX" in contenders:
        messages += compare_results(f"{name} against JAX", (value, gradients), contenders["JAX"]())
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
        contenders["JAX"] = jax_contender(workload, args)
        contenders["JAX grad"] = jax_contender(workload, args, with_value=False)
    seconds = best_times(contenders, rounds=ROUNDS)
    # Checked last, so that state left behind by repeated calls would show.
    report.disagreements += check(workload, primal, args, contenders)
    return seconds


def run(workloads: Sequence[Workload], use_jax: bool) -> Report:
    report = Report()
    seconds = {workload.name: measure(workload, use_jax, report) for workload in workloads}
    means = tabulate(report, "value_and_grad", seconds, "njit")
    without_value = {
        name: {"njit": times["njit"], "enzpy": times["grad"]}
        | ({"JAX": times["JAX grad"]} if use_jax else {})
        for name, times in seconds.items()
    }
    tabulate(report, "grad, which may skip work that only the value needs", without_value, "njit")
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
