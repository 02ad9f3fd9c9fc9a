"""Time enzpy on one core. A missed target is reported; only a wrong result fails the run."""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from bench import machine
from bench.report import Report

SECTIONS = ("speed", "overhead", "compile", "warm")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "-k",
        metavar="TEXT",
        default="",
        help="keep the workloads whose name contains TEXT; without --only, run just speed",
    )
    parser.add_argument(
        "--only", choices=SECTIONS, action="append", help="run this section; may be repeated"
    )
    parser.add_argument("--no-jax", action="store_true", help="leave out the comparison with JAX")
    parser.add_argument("--json", metavar="FILE", type=Path, help="also write the results to FILE")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    sections = options.only or (["speed"] if options.k else SECTIONS)
    use_jax = not options.no_jax and ("speed" in sections or "overhead" in sections)
    if use_jax and find_spec("jax") is None:
        parser.error("JAX is not installed: run pip install '.[bench]', or pass --no-jax")
    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"cannot write a file at {options.json}")

    machine.pin()
    if use_jax:
        machine.configure_jax()
    # These import NumPy, which must see the thread settings.
    from bench import loops, overhead, speed
    from bench.startup import cold, warm

    workloads = [workload for workload in loops.WORKLOADS if options.k in workload.name]
    if not workloads:
        names = ", ".join(workload.name for workload in loops.WORKLOADS)
        parser.error(f"no workload matches {options.k!r}; there are {names}")
    runners: dict[str, Callable[[], Report]] = {
        "speed": lambda: speed.run(workloads, use_jax),
        "overhead": lambda: overhead.run(use_jax),
        "compile": cold.run,
        "warm": warm.run,
    }

    facts = machine.describe()
    print(", ".join(f"{name} {value}" for name, value in facts.items()))
    reports = {}
    for section in sections:
        print(f"\n== {section} ==\n", flush=True)
        reports[section] = runners[section]()
        print(reports[section], flush=True)
    if options.json:
        results = {"machine": facts} | {name: asdict(report) for name, report in reports.items()}
        options.json.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    return int(any(report.disagreements for report in reports.values()))


if __name__ == "__main__":
    sys.exit(main())
