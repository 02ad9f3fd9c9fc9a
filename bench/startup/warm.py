"""The whole life of a process that finds its compiled code in the disk cache."""

from functools import partial

from bench.report import Report
from bench.startup import programs
from bench.startup.process import workspace
from bench.timing import best_times

MOST_EXTRA_SECONDS = 0.3

ENZPY = "enzpy.grad(f)"
NUMBA = "numba.njit(cache=True)(f)"
SCRIPTS = {
    ENZPY: """
import enzpy, numpy, program
print(enzpy.grad(program.model)(numpy.array(POINT)).tolist())
""",
    NUMBA: """
import numba, numpy, program
print(numba.njit(cache=True)(program.model)(numpy.array(POINT)))
""",
}


def run() -> Report:
    report = Report()
    with workspace(programs.realistic()) as space:
        contenders = {name: partial(space.run, script) for name, script in SCRIPTS.items()}
        seconds = best_times(contenders, rounds=5)
        report.disagreements += space.check("warm start", contenders[ENZPY]())
    for name, time in seconds.items():
        report.add("Whole process with a warm cache", {"first call of": name, "seconds": time})
    report.at_most("seconds more than numba", seconds[ENZPY] - seconds[NUMBA], MOST_EXTRA_SECONDS)
    return report
