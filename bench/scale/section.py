"""The section `scale`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from bench import machine
from bench.report import Report
from bench.scale import checkpoints

LEAST_SHARE_OF_SCALING = 0.85
MPIEXEC = Path(sys.executable).with_name("mpiexec")
ON_THIS_MACHINE = ["-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]


def on_ranks(count: int, report: Report) -> dict[str, float]:
    program = [sys.executable, "-m", "mpi4py", "-m", "bench.scale.ranks"]
    with machine.children_on(count):
        output = subprocess.check_output(
            [str(MPIEXEC), *ON_THIS_MACHINE, "-n", str(count), *program],
            env=os.environ | {"NUMBA_NUM_THREADS": "1"},
            timeout=600,
        )
    seconds, wrong = json.loads(output)
    report.disagreements += wrong
    return dict(seconds)


def measure_ranks(report: Report) -> None:
    one, two = on_ranks(1, report), on_ranks(2, report)
    gains = {name: one[name] / two[name] for name in one}
    for name, gain in gains.items():
        times = {"1 rank ms": 1e3 * one[name], "2 ranks ms": 1e3 * two[name]}
        report.add("A solver with halos", {"call": name, **times, "one/two": gain})
    share = gains["gradient"] / gains["primal"]
    report.at_least("the gradient's gain on 2 ranks / the primal's", share, LEAST_SHARE_OF_SCALING)


def run() -> Report:
    report = Report()
    checkpoints.measure_time(report)
    checkpoints.measure_growth(report)
    if MPIEXEC.exists() and machine.core_count() > 1:
        measure_ranks(report)
    else:
        report.add("A solver with halos", {"not run": "it needs two cores and the extra `bench`"})
    return report
