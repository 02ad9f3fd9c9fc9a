"""The time of a whole Jacobian or Hessian, beside jitted JAX."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from bench.agreement import compare, compare_with_difference
from bench.contenders import ROUNDS, Contenders, jitted
from bench.modes import hessians, jacobians
from bench.report import Report, Row
from bench.timing import best_times
from bench.workload import Function, Workload
from enzpy import Const, Forward, Reverse, grad, hessian, jacobian

WORKLOADS = jacobians.WORKLOADS + hessians.WORKLOADS
CALLS = 5  # Some take only microseconds.
JAX_NAMES = {"forward Jacobian": "jacfwd", "reverse Jacobian": "jacrev", "Hessian": "hessian"}


def ours(workload: Workload, args: Sequence[Any]) -> tuple[Contenders, Function]:
    """The calls that fill the matrix, and the function whose derivative it is."""
    f, (x, *rest) = workload.program, args
    if workload in hessians.WORKLOADS:
        return {"Hessian": partial(hessian, f, *args)}, grad(f)
    held = [Const(arg) for arg in rest]
    return {
        "forward Jacobian": lambda: jacobian(Forward, f, x, *held)[0],
        "reverse Jacobian": lambda: jacobian(Reverse, f, x, *held)[0],
    }, f


def measure(workload: Workload, use_jax: bool, report: Report) -> dict[str, float]:
    """JAX's time over enzpy's, for each kind of matrix."""
    args, ratios = workload.inputs(), {}
    calls, differentiated = ours(workload, args)
    direction = np.random.default_rng(0).normal(size=args[0].shape)
    first = next(iter(calls))
    for kind, call in calls.items():
        what, contenders = f"{kind}, {workload.name}", {"enzpy": call}
        if use_jax:
            import jax

            contenders["JAX"] = jitted(getattr(jax, JAX_NAMES[kind])(workload.peer()), args)
        seconds = best_times(contenders, rounds=ROUNDS, calls=CALLS)
        row: Row = {"matrix": kind, "workload": workload.name}
        row |= {f"{who} us": 1e6 * time for who, time in seconds.items()}
        matrix = call()
        product = np.tensordot(matrix, direction, direction.ndim)
        found = compare_with_difference(what, differentiated, args, direction, product)
        if kind != first:
            found += compare(f"{what} against the {first}", [matrix], [calls[first]()])
        if use_jax:
            found += compare(f"{what} against JAX", [matrix], [contenders["JAX"]()])
            ratios[kind] = seconds["JAX"] / seconds["enzpy"]
            row |= {"JAX/enzpy": ratios[kind], "JAX rewrite": workload.peer_style}
        report.disagreements += found
        report.add("Matrices of 100 x 100", row)
    return ratios
