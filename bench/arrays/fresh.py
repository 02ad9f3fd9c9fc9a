"""What only a fresh process can show of a workload: its first call, and its peak memory."""

import sys
from pathlib import Path
from typing import Any

import bench
from bench.startup.process import workspace
from bench.workload import Workload

PROGRAM = """
import sys

sys.path.append({root!r})
import enzpy
from {module} import WORKLOAD

inputs = WORKLOAD.inputs
gradient = enzpy.value_and_grad(WORKLOAD.program, WORKLOAD.argnums)
"""

FIRST_CALL = """
from time import perf_counter
from program import gradient, inputs

args = inputs()
start = perf_counter()
gradient(*args)
print(perf_counter() - start)
"""

# Not getrusage: its peak starts at that of the parent, which holds JAX and PyTorch.
MEMORY = """
from contextlib import suppress
from pathlib import Path
from program import gradient, inputs

def status(field):
    text = Path("/proc/self/status").read_text()
    return 1024 * int(text.partition(field + ":")[2].split()[0])

gradient(*inputs({size} // 40))
args = inputs({size})
with suppress(OSError):  # Forgets the compiler's peak. Failing that, the growth is overstated.
    Path("/proc/self/clear_refs").write_text("5")
before = status("VmRSS")
gradient(*args)
print(status("VmHWM") - before)
"""


def run(workload: Workload, script: str) -> Any:
    root = str(Path(bench.__file__).parent.parent)
    with workspace(PROGRAM.format(root=root, module=workload.program.__module__)) as space:
        return space.run(script)


def first_call_seconds(workload: Workload) -> float:
    return run(workload, FIRST_CALL)


def memory_growth(workload: Workload, size: int) -> int | None:
    """The bytes by which a call on `inputs(size)` raises resident memory, once it is compiled."""
    return run(workload, MEMORY.format(size=size)) if sys.platform == "linux" else None
