"""The time of the first gradient call when nothing is cached."""

from bench.report import Report, Row
from bench.startup import programs
from bench.startup.process import workspace

SIZES = (30, 100, 300, 1000)
STYLES = {"loop nests": programs.loop_nests, "straight line": programs.straight_line}
MOST_SECONDS = 3.0
# "About linear": a line of the largest program may cost this much more than one of the next.
# Smaller programs make a poor baseline, since fixed costs would hide any growth.
MOST_GROWTH = 1.5

SCRIPT = """
import json
from time import perf_counter

imports = {}
for name in ("numpy", "numba", "enzpy"):
    start = perf_counter()
    __import__(name)
    imports[name] = perf_counter() - start

import enzpy, numpy, program

start = perf_counter()
gradient = enzpy.grad(program.model)(numpy.array(POINT))
print(json.dumps([imports, perf_counter() - start, gradient.tolist()]))
"""


def measure(report: Report, name: str, lines: int, source: str) -> float:
    with workspace(source) as space:
        imports, seconds, gradient = space.run(SCRIPT)
        report.disagreements += space.check(f"{name}, {lines} lines", gradient)
    row: Row = {"program": name, "lines": lines, "first call": seconds}
    row["per 100 lines"] = 100 * seconds / lines
    row |= {f"import {package}": time for package, time in imports.items()}
    report.add("First gradient with an empty cache, in seconds", row)
    return seconds


def run() -> Report:
    report = Report()
    realistic = measure(report, "realistic", 30, programs.realistic())
    report.at_most("realistic, 30 lines, seconds", realistic, MOST_SECONDS)
    for style, generate in STYLES.items():
        seconds = {lines: measure(report, style, lines, generate(lines)) for lines in SIZES}
        report.at_most(f"{style}, 30 lines, seconds", seconds[30], MOST_SECONDS)
        smaller, largest = SIZES[-2:]
        growth = (seconds[largest] / largest) / (seconds[smaller] / smaller)
        report.at_most(f"{style}, time per line at {largest} / at {smaller}", growth, MOST_GROWTH)
    return report
