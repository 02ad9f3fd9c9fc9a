"""Checks that the contenders agree, and then times them."""

from collections.abc import Sequence

from bench.agreement import compare
from bench.contenders import ROUNDS, Contenders, compare_results, tabulate
from bench.gpu.contenders import Gradient, Primal, jax_contender, on_host, torch_contender
from bench.gpu.workloads import WORKLOADS, Problem, uniform
from bench.report import Report
from bench.timing import best_times
from bench.workload import Single

MOST_OVER_PRIMAL = 3.0


def _peers(problem: Problem, seed: Single, wanted: Sequence[str], smoke: bool) -> Contenders:
    found = {"JAX": jax_contender(problem, seed)} if "jax" in wanted else {}
    if "torch" in wanted:
        device, backend = ("cpu", "aot_eager") if smoke else ("cuda", "inductor")
        found["PyTorch eager"] = torch_contender(problem, seed, device, None)
        found["PyTorch compiled"] = torch_contender(problem, seed, device, backend)
    return found


def _checked(name: str, wanted: Sequence[str], smoke: bool, report: Report) -> Contenders:
    """Only the first call of each is checked, as later ones add to the output."""
    problem = WORKLOADS[name](smoke)
    seed = uniform(1, *problem.args[-1].shape)[0]
    primal, gradient = Primal(problem), Gradient(problem, seed)
    peers, ours = _peers(problem, seed, wanted, smoke), on_host(gradient.afresh())
    messages = compare(f"{name}, output against the kernel's", [ours[0]], [primal().copy_to_host()])
    for who, call in peers.items():
        messages += compare_results(f"{name} against {who}", ours, on_host(call()))
    report.disagreements += messages
    checked, verdict = ", ".join(["the kernel's output", *peers]), "NO" if messages else "yes"
    report.add("Agreement", {"workload": name, "checked against": checked, "agrees": verdict})
    return {"kernel": primal, "autodiff": gradient.alone, "enzpy": gradient.afresh, **peers}


def run(names: Sequence[str], wanted: Sequence[str], smoke: bool) -> Report:
    """A smoke run goes through the timing too, once, and throws the times away."""
    report = Report()
    seconds = {
        name: best_times(_checked(name, wanted, smoke, report), rounds=1 if smoke else ROUNDS)
        for name in names
    }
    _tabulate(Report() if smoke else report, seconds)
    return report


def _tabulate(report: Report, seconds: dict[str, dict[str, float]]) -> None:
    alone = {name: {"kernel": x["kernel"], "enzpy": x["autodiff"]} for name, x in seconds.items()}
    tabulate(report, "Both sweeps, against the kernel", alone, "kernel")
    for name, times in seconds.items():
        ratio = times["autodiff"] / times["kernel"]
        report.at_most(f"gradient / kernel, {name}", ratio, MOST_OVER_PRIMAL)
        if "PyTorch eager" in times:
            times["PyTorch"] = min(times["PyTorch eager"], times["PyTorch compiled"])
    title = "With shadows reset, against the peers (PyTorch: the faster of eager and compiled)"
    tabulate(report, title, seconds, "kernel")
