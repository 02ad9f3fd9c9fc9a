"""A workload's peers as calls to time, and the table that sets them beside enzpy."""

from collections.abc import Callable, Sequence
from statistics import geometric_mean
from typing import Any

import numpy as np

from bench.agreement import compare
from bench.report import Report
from bench.workload import Function, Workload

ROUNDS = 15

Contender = Callable[[], Any]
Contenders = dict[str, Contender]
Result = tuple[Any, Sequence[Any]]  # the value and the gradients


def jitted(function: Function, args: Sequence[Any]) -> Contender:
    import jax

    static = [i for i, arg in enumerate(args) if isinstance(arg, int)]
    placed = [arg if i in static else jax.device_put(arg) for i, arg in enumerate(args)]
    compiled = jax.jit(function, static_argnums=static)
    return lambda: jax.block_until_ready(compiled(*placed))


def jax_contender(workload: Workload, args: Sequence[Any], with_value: bool = True) -> Contender:
    import jax

    transform = jax.value_and_grad if with_value else jax.grad
    return jitted(transform(workload.peer(), workload.argnums), args)


def torch_contender(workload: Workload, args: Sequence[Any]) -> Contender:
    import torch

    assert workload.torch_peer is not None
    peer = workload.torch_peer()
    placed = [arg if isinstance(arg, int) else torch.tensor(np.asarray(arg)) for arg in args]
    leaves = [placed[i].requires_grad_() for i in workload.argnums]

    def value_and_grad() -> Result:
        value = peer(*placed)
        return value.detach(), torch.autograd.grad(value, leaves)

    return value_and_grad


def compare_results(what: str, got: Result, expected: Result) -> list[str]:
    messages = compare(f"{what}, value", [got[0]], [expected[0]])
    return messages + compare(f"{what}, gradient", got[1], expected[1])


def tabulate(
    report: Report, title: str, seconds: dict[str, dict[str, float]], primal: str
) -> dict[str, float]:
    """Add a table of enzpy beside `primal` and the peers, and return the mean of each ratio."""
    pairs = [("enzpy", primal), ("JAX", "enzpy"), ("PyTorch", "enzpy")]
    ratios: dict[str, list[float]] = {}
    for name, times in seconds.items():
        present = [who for who in (primal, "enzpy", "JAX", "PyTorch") if who in times]
        milliseconds = {f"{who} ms": 1e3 * times[who] for who in present}
        quotients = {f"{a}/{b}": times[a] / times[b] for a, b in pairs if a in times and b in times}
        report.add(title, {"workload": name, **milliseconds, **quotients})
        for heading, quotient in quotients.items():
            ratios.setdefault(heading, []).append(quotient)
    means = {heading: geometric_mean(column) for heading, column in ratios.items()}
    if means:
        report.add(title, {"workload": "geometric mean", **means})
    return means
