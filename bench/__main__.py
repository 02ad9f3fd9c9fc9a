"""Time enzpy on one core, or on two in the sections `threads` and `scale`.

A missed target is reported; only a wrong result fails the run.
"""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from bench import machine
from bench.report import Report

SECTIONS = (
    "loops",
    "arrays",
    "networks",
    "sparse",
    "modes",
    "trees",
    "objects",
    "threads",
    "scale",
    "overhead",
    "compile",
    "warm",
)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "-k",
        metavar="TEXT",
        default="",
        help="keep the workloads whose name contains TEXT; without --only, run just those",
    )
    parser.add_argument(
        "--only", choices=SECTIONS, action="append", help="run this section; may be repeated"
    )
    parser.add_argument("--no-jax", action="store_true", help="leave out the comparison with JAX")
    parser.add_argument("--no-torch", action="store_true", help="leave out PyTorch")
    parser.add_argument("--json", metavar="FILE", type=Path, help="also write the results to FILE")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"cannot write a file at {options.json}")

    machine.pin()
    # These import NumPy, which must see the thread settings.
    from bench import arrays, loops, networks, overhead, trees
    from bench.arrays import section as arrays_section
    from bench.arrays import short_axes
    from bench.loops import section as loops_section
    from bench.modes import section as modes_section
    from bench.networks import section as networks_section
    from bench.objects import section as objects_section
    from bench.scale import section as scale_section
    from bench.sparse import section as sparse_section
    from bench.startup import cold, warm
    from bench.threads import section as threads_section

    suites = {
        "loops": loops.WORKLOADS,
        "arrays": arrays.WORKLOADS + short_axes.WORKLOADS,
        "networks": networks.NETWORKS,
        "modes": modes_section.WORKLOADS,
    }
    chosen = {name: [w for w in suite if options.k in w.name] for name, suite in suites.items()}
    sections = options.only or (list(suites) if options.k else SECTIONS)
    sections = [section for section in sections if section not in suites or chosen[section]]
    if not sections:
        known = (w.name for section in options.only or suites for w in suites[section])
        names = ", ".join(dict.fromkeys(known))
        parser.error(f"no workload matches {options.k!r}; there are {names}")

    use_jax = not options.no_jax and not {*suites, "overhead"}.isdisjoint(sections)
    use_torch = not options.no_torch and not {"arrays", "networks", "sparse"}.isdisjoint(sections)
    for peer, used, configure in (
        ("jax", use_jax, machine.configure_jax),
        ("torch", use_torch, machine.configure_torch),
    ):
        if used and find_spec(peer) is None:
            parser.error(f"{peer} is missing: run pip install '.[bench]', or pass --no-{peer}")
        if used:
            configure()
    runners: dict[str, Callable[[], Report]] = {
        "loops": lambda: loops_section.run(chosen["loops"], use_jax),
        "arrays": lambda: arrays_section.run(chosen["arrays"], use_jax, use_torch),
        "networks": lambda: networks_section.run(chosen["networks"], use_jax, use_torch),
        "modes": lambda: modes_section.run(chosen["modes"], use_jax),
        "sparse": lambda: sparse_section.run(use_torch),
        "trees": trees.run,
        "objects": objects_section.run,
        "threads": threads_section.run,
        "scale": scale_section.run,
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
