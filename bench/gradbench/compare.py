"""Time enzpy beside GradBench's hand-written C++ and JAX, or have its evals judge all twelve.

It needs a checkout of GradBench whose tool `manual` is built, and that project's Python packages.
"""

import argparse
import math
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from bench import machine
from bench.agreement import compare
from bench.gradbench import protocol, relay
from bench.report import Report, Row

ROUNDS, SECONDS = 5, 0.3
MOST_IN_ANY_ROW = 1.5
TOOLS = {
    "enzpy": relay.OURS,
    "C++": ["-m", "gradbench.cpp", "manual"],
    "JAX": ["-m", "bench.gradbench.peers"],
}
ROWS = {
    "gmm d=10, k=25": ("gmm", "-d 10 -k 25"),
    "gmm d=32, k=25": ("gmm", "-d 32 -k 25"),
    "lstm l=4, c=4096": ("lstm", "-l 4 -c 4096"),
    "llsq n=4096, m=128": ("llsq", "-n 4096"),
    "lse n=160000": ("lse", "-n 160000"),
    "ode n=1000, s=100": ("ode", "-n 1000 -s 100"),
    "det 8 x 8": ("det", "-l 8"),
    "ba, 204,472 observations": ("ba", "--min 4 --max 4"),
}
LEFT_OUT = {("ode", "C++"), ("det", "JAX")}  # a closed form, and a recursion that it cannot trace
ONCE = ["--min-seconds", "0"]


def parts(output: Any) -> list[np.ndarray]:
    found = [output[key] for key in sorted(output)] if isinstance(output, dict) else [output]
    return [np.array(part, float) for part in found]


def judged(checkout: Path, name: str, options: list[str], tool: relay.Peer, report: Report) -> Any:
    cases = relay.cases(checkout, name, [*options, *ONCE * (name != "hello")], tool)
    report.disagreements += [f"{name}: {case.error}" for case in cases if case.error]
    return cases


def measure(checkout: Path, title: str, tools: dict[str, relay.Peer], report: Report) -> float:
    """Returns enzpy's time over that of the better peer."""
    name, options = ROWS[title]
    message, ours, _ = judged(checkout, name, options.split(), tools["enzpy"], report)[-1]
    message["input"] |= {"min_runs": 3, "min_seconds": SECONDS}
    best = {tool: math.inf for tool in tools if (name, tool) not in LEFT_OUT}
    for _ in range(ROUNDS):
        for tool in best:
            response = tools[tool].ask(message)
            if not response["success"]:
                raise RuntimeError(f"{tool} failed on {title}: {response['error']}")
            runs = (x["nanoseconds"] for x in response["timings"] if x["name"] == "evaluate")
            best[tool] = min(best[tool], min(runs) / 1e6)
            outputs = parts(ours["output"]), parts(response["output"])
            report.disagreements += compare(f"{title}, {tool}", *outputs)
    ratio = best["enzpy"] / min(time for tool, time in best.items() if tool != "enzpy")
    row: Row = {"eval": title, **{f"{tool} ms": best.get(tool) for tool in tools}}
    report.add("Derivatives", row | {"enzpy/best": ratio})
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.gradbench.compare", description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--judge", action="store_true", help="run each eval whole; time nothing")
    parser.add_argument("-k", metavar="TEXT", default="", help="keep the names that contain TEXT")
    options, rest = parser.parse_known_args()
    checkout, report = options.checkout.resolve(), Report()
    machine.pin()
    with ExitStack() as stack:
        names = ["enzpy"] if options.judge else TOOLS
        tools = {x: stack.enter_context(relay.started(checkout, TOOLS[x])) for x in names}
        for name in (x for x in protocol.EVALS if options.judge and options.k in x):
            cases = judged(checkout, name, rest, tools["enzpy"], report)
            accepted = sum(not case.error for case in cases)
            report.add("Judged", {"eval": name, "cases": len(cases), "accepted": accepted})
        titles = [x for x in ROWS if not options.judge and options.k in x]
        if ratios := [measure(checkout, title, tools, report) for title in titles]:
            report.at_most("enzpy / the better peer, mean", geometric_mean(ratios), 1.0)
            report.at_most("enzpy / the better peer, worst row", max(ratios), MOST_IN_ANY_ROW)
    print(report)
    return int(bool(report.disagreements))


if __name__ == "__main__":
    sys.exit(main())
