"""The time of a network's loss, of its gradient and of compiling that, beside JAX and PyTorch."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import bench
import enzpy
from bench.agreement import compare
from bench.contenders import ROUNDS, Result, compare_results, tabulate
from bench.networks import vit
from bench.networks.network import Network
from bench.networks.peers import Runner, jax_runner, leaves, mapped, torch_runner
from bench.report import Report
from bench.startup.process import workspace
from bench.timing import best_times

MOST_FIRST_CALL_SECONDS = 60.0
ACROSS_KINKS = 0.05
FEW_BLOCKS = 2
MOST_GROWTH_WITH_BLOCKS = 1.25

FIRST_CALL = """
import sys
from time import perf_counter

sys.path.append({root!r})
import enzpy
from bench.networks import NETWORKS

(network,) = (each for each in NETWORKS if each.name == {name!r})
args = network.inputs(*{options!r})
start = perf_counter()
enzpy.value_and_grad(network.loss)(*args)
print(perf_counter() - start)
"""


def first_call_seconds(network: Network, *options: Any) -> float:
    root = str(Path(bench.__file__).parent.parent)
    with workspace("") as space:
        return space.run(FIRST_CALL.format(root=root, name=network.name, options=options))


def enzpy_runner(network: Network, *args: Any) -> Runner:
    """With every argument constant, `ForwardWithPrimal` compiles the loss and nothing else."""
    constants = map(enzpy.Const, args)
    forward = partial(enzpy.autodiff, enzpy.ForwardWithPrimal, network.loss, *constants)
    gradient = partial(enzpy.value_and_grad(network.loss), *args)

    def result() -> Result:
        value, slopes = gradient()
        return value, leaves(slopes)

    return Runner(lambda: forward()[1], gradient, result)


def runners_for(
    network: Network, args: Sequence[Any], use_jax: bool, use_torch: bool
) -> dict[str, Runner]:
    runners = {"enzpy": enzpy_runner(network, *args)}
    if use_jax:
        runners["JAX"] = jax_runner(network, *args)
    if use_torch:
        runners["PyTorch"] = torch_runner(network, *args, channels_last=False)
        runners["PyTorch, channels last"] = torch_runner(network, *args, channels_last=True)
    return runners


def in_double(x: np.ndarray) -> np.ndarray:
    return x.astype(float) if x.dtype == np.float32 else x


def compare_across_kinks(what: str, got: Sequence[Any], expected: Sequence[Any]) -> list[str]:
    errors = [
        np.linalg.norm(np.asarray(a) - b) / np.linalg.norm(b)
        for a, b in zip(got, expected, strict=True)
    ]
    worst = np.max(errors)
    return [] if worst <= ACROSS_KINKS else [f"{what}: off by {worst:.3g} of a gradient's norm"]


def check(network: Network, args: Sequence[Any], runners: dict[str, Runner]) -> list[str]:
    """All that was timed is compared with enzpy in float64, and that with the peers in float64.

    In float32, rounding moves a few units across a kink, and each changes all the gradients below.
    """
    wide = mapped(in_double, list(args))
    exact = runners_for(network, wide, "JAX" in runners, "PyTorch" in runners)
    truth, plain, messages = exact["enzpy"].result(), network.loss(*args), []
    for who, runner in runners.items():
        what, (value, slopes) = f"{network.name}, {who}", runner.result()
        messages += compare(f"{what}, loss against NumPy", [runner.forward(), value], [plain] * 2)
        judge = compare_across_kinks if network.has_kinks else compare
        messages += judge(f"{what}, gradient", slopes, [x.astype(np.float32) for x in truth[1]])
        if who != "enzpy":
            messages += compare_results(f"{what} in float64", exact[who].result(), truth)
    return messages


def with_best_layout(seconds: dict[str, float]) -> dict[str, float]:
    best: dict[str, float] = {}
    for who, time in seconds.items():
        name = who.partition(",")[0]
        best[name] = min(time, best.get(name, np.inf))
    return best


def measure(
    network: Network, use_jax: bool, use_torch: bool, report: Report
) -> tuple[dict[str, float], dict[str, float]]:
    args = network.inputs()
    runners = runners_for(network, args, use_jax, use_torch)
    forwards = {who: runner.forward for who, runner in runners.items()}
    forward = best_times({"NumPy": partial(network.loss, *args), **forwards}, rounds=ROUNDS)
    gradient = best_times({who: each.gradient for who, each in runners.items()}, rounds=ROUNDS)
    # Checked last, so that state left behind by repeated calls would show.
    report.disagreements += check(network, args, runners)
    return with_best_layout(forward), with_best_layout(gradient)


def judge_compiling(networks: Sequence[Network], report: Report) -> None:
    title = "First gradient in a fresh process with an empty cache"
    for network in networks:
        seconds = first_call_seconds(network)
        report.add(title, {"workload": network.name, "first call, s": seconds})
        report.at_most(f"first call, {network.name}, seconds", seconds, MOST_FIRST_CALL_SECONDS)
        if network is vit.NETWORK:
            few = first_call_seconds(network, FEW_BLOCKS)
            name = f"{network.name}, {FEW_BLOCKS} blocks"
            report.add(title, {"workload": name, "first call, s": few})
            what = f"first call, {vit.BLOCKS} blocks / {FEW_BLOCKS} blocks"
            report.at_most(what, seconds / few, MOST_GROWTH_WITH_BLOCKS)


def run(networks: Sequence[Network], use_jax: bool, use_torch: bool) -> Report:
    report, forward, gradient = Report(), {}, {}
    for network in networks:
        forward[network.name], times = measure(network, use_jax, use_torch, report)
        gradient[network.name] = times
        if peers := [time for who, time in times.items() if who != "enzpy"]:
            what = f"value_and_grad / the faster peer, {network.name}"
            report.at_most(what, times["enzpy"] / min(peers), network.most_over_peers)
    tabulate(report, "The loss alone: ForwardWithPrimal on constants", forward, "NumPy")
    tabulate(report, "value_and_grad", gradient, "NumPy")
    judge_compiling(networks, report)
    return report
