"""The time of a network's loss, of its gradient and of compiling that, beside JAX and PyTorch."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from bench.agreement import SINGLE_ROUNDING, STEP, compare
from bench.contenders import ROUNDS, tabulate
from bench.networks import vit
from bench.networks.compiling import empty_cache, first_call_seconds
from bench.networks.network import Network
from bench.networks.ours import enzpy_runner
from bench.networks.peers import Runner, jax_runner, leaves, mapped, torch_runner
from bench.report import Report
from bench.timing import best_times

NETWORK_ROUNDS = 7
MOST_OVER_PEERS = 1.25
MOST_FIRST_CALL_SECONDS = 60.0
OTHER_DEPTHS = (4, 24)
MOST_GROWTH_WITH_DEPTH = 1.25
# In float32, rounding moves a few units across a kink, and each changes all the gradients below.
# PyTorch's two layouts differ from each other by 0.022 on VGG-11 with batch normalisation.
ACROSS_KINKS = 0.05
COMPILING = "First gradient in a fresh process with an empty cache"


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


def error_by_differences(network: Network, args: Sequence[Any], slopes: Sequence[Any]) -> float:
    """Along one random direction, in NumPy and float64, relative to the gradient's norm."""
    rng = np.random.default_rng(0)
    parameters, *data = mapped(in_double, list(args))
    weights = data[-1] if network.is_layer else 1
    directions = [rng.normal(size=leaf.shape) for leaf in leaves(parameters)]

    def moved(step: float) -> Any:
        for leaf, direction in zip(leaves(parameters), directions, strict=True):
            leaf += step * direction
        return network.loss(*network.arguments(parameters, *data))

    expected = np.sum(weights * (moved(STEP) - moved(-2 * STEP))) / (2 * STEP)
    got = sum(map(np.vdot, slopes, directions))
    return abs(got - expected) / np.linalg.norm([np.linalg.norm(x) for x in slopes])


def check(network: Network, args: Sequence[Any], runners: dict[str, Runner]) -> list[str]:
    plain, messages = network.loss(*network.arguments(*args)), []
    ours = runners["enzpy"].result()[1]
    errors = {"finite differences": error_by_differences(network, args, ours)}
    for who, runner in runners.items():
        value, slopes = runner.result()
        what = f"{network.name}, {who}, value against NumPy"
        messages += compare(what, [runner.forward(), value], [plain] * 2)
        pairs = zip(map(np.asarray, slopes), ours, strict=True)
        errors[who] = np.max([np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in pairs])
    allowed = ACROSS_KINKS if network.has_kinks else SINGLE_ROUNDING
    return messages + [
        f"{network.name}: enzpy is {error:.3g} of a gradient's norm away from {who}"
        for who, error in errors.items()
        if not error <= allowed
    ]


def with_best_layout(seconds: dict[str, float]) -> dict[str, float]:
    best: dict[str, float] = {}
    for who, time in seconds.items():
        name = who.partition(",")[0]
        best[name] = min(time, best.get(name, np.inf))
    return best


def measure(
    network: Network, use_jax: bool, use_torch: bool, report: Report
) -> tuple[dict[str, float], dict[str, float]]:
    args, rounds = network.inputs(), ROUNDS if network.is_layer else NETWORK_ROUNDS
    runners = runners_for(network, args, use_jax, use_torch)
    plain = partial(network.loss, *network.arguments(*args))
    forwards = {who: runner.forward for who, runner in runners.items()}
    forward = best_times({"NumPy": plain, **forwards}, rounds=rounds)
    gradient = best_times({who: each.gradient for who, each in runners.items()}, rounds=rounds)
    # Checked last, so that state left behind by repeated calls would show.
    report.disagreements += check(network, args, runners)
    return with_best_layout(forward), with_best_layout(gradient)


def judge_gradient(network: Network, times: dict[str, float], report: Report) -> None:
    peers = [time for who, time in times.items() if who != "enzpy"]
    if network.is_layer and "PyTorch" in times:
        report.at_most(
            f"gradient / PyTorch, {network.name}", times["enzpy"] / times["PyTorch"], 1.0
        )
    elif peers and not network.is_layer:
        what = f"gradient / the faster peer, {network.name}"
        report.at_most(what, times["enzpy"] / min(peers), MOST_OVER_PEERS)


def judge_compiling(name: str, seconds: float, report: Report) -> None:
    report.add(COMPILING, {"workload": name, "first call, s": seconds})
    report.at_most(f"first call, {name}, seconds", seconds, MOST_FIRST_CALL_SECONDS)


def judge_growth(report: Report) -> None:
    seconds = []
    for depth in OTHER_DEPTHS:
        with empty_cache():
            seconds.append(first_call_seconds(vit.NETWORK, depth))
        judge_compiling(f"{vit.NETWORK.name}, {depth} blocks", seconds[-1], report)
    what = f"first call, {OTHER_DEPTHS[-1]} blocks / {OTHER_DEPTHS[0]} blocks"
    report.at_most(what, seconds[-1] / seconds[0], MOST_GROWTH_WITH_DEPTH)


def run(networks: Sequence[Network], use_jax: bool, use_torch: bool) -> Report:
    report, forward, gradient = Report(), {}, {}
    for network in networks:
        with empty_cache():
            judge_compiling(network.name, first_call_seconds(network), report)
            forward[network.name], times = measure(network, use_jax, use_torch, report)
        gradient[network.name] = times
        judge_gradient(network, times, report)
    if vit.NETWORK in networks:
        judge_growth(report)
    tabulate(report, "The value alone", forward, "NumPy")
    tabulate(report, "The value and the gradient", gradient, "NumPy")
    return report
