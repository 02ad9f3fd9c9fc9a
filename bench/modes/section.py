"""Each of the other modes beside what it would replace, and whole matrices beside JAX."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import geometric_mean

from bench import arrays, loops
from bench.loops.section import compile_primal
from bench.modes import matrices, passes
from bench.report import Report
from bench.workload import Workload

FAMILIES = {"loops": loops.WORKLOADS, "arrays": arrays.WORKLOADS}
WORKLOADS = loops.WORKLOADS + arrays.WORKLOADS + matrices.WORKLOADS

# Each table's title, what it times, what beside, and the target for their ratio.
TABLES = (
    ("ForwardWithPrimal, beside @njit for loops and NumPy for arrays", "forward", "primal", 2.0),
    ("hvp beside grad, both in the first argument", "hvp", "grad", 3.0),
    ("A forward batch of 8, beside single passes", "forward batch", "8 forward", 0.5),
    ("A reverse batch of 8, beside single passes", "reverse batch", "8 reverse", 0.5),
)


def tabulate(report: Report, seconds: dict[str, dict[str, float]]) -> None:
    groups = {
        family: names
        for family, members in FAMILIES.items()
        if (names := [workload.name for workload in members if workload.name in seconds])
    }
    for title, timed, beside, most in TABLES:
        ratios = {name: times[timed] / times[beside] for name, times in seconds.items()}
        for name, times in seconds.items():
            milliseconds = {f"{who} ms": 1e3 * times[who] for who in (beside, timed)}
            report.add(title, {"workload": name, **milliseconds, "ratio": ratios[name]})
        for group, names in (groups | {"all": list(seconds)}).items():
            mean = geometric_mean(ratios[name] for name in names)
            report.add(title, {"workload": f"geometric mean, {group}", "ratio": mean})
        report.at_most(f"{timed} / {beside}, mean of {len(ratios)}", mean, most)


@contextmanager
def failing_alone(workload: Workload, report: Report) -> Iterator[None]:
    """An exception fails the run, but the other workloads are still measured."""
    try:
        yield
    except Exception as error:
        report.disagreements.append(f"{workload.name}: {type(error).__name__}: {error!s:.800}")


def run(workloads: Sequence[Workload], use_jax: bool) -> Report:
    report, seconds = Report(), {}
    for workload in (w for w in workloads if w not in matrices.WORKLOADS):
        primal = compile_primal(workload) if workload in loops.WORKLOADS else workload.program
        with failing_alone(workload, report):
            seconds[workload.name] = passes.measure(workload, primal, report)
    if seconds:
        tabulate(report, seconds)
    over_jax: dict[str, list[float]] = {}
    for workload in (w for w in workloads if w in matrices.WORKLOADS):
        with failing_alone(workload, report):
            for kind, ratio in matrices.measure(workload, use_jax, report).items():
                over_jax.setdefault(kind, []).append(ratio)
    for kind, ratios in over_jax.items():
        report.at_least(f"JAX / enzpy, {kind}, mean of {len(ratios)}", geometric_mean(ratios), 1.0)
    return report
