"""When workers start and how many, seen in a new process with the real grain."""

import json
import os
import subprocess
import sys
from pathlib import Path

SCRIPT = """
import json, os, threading
import numba, numpy as np
import enzpy

def total(x):
    s = 0.0
    for i in numba.prange(len(x)):
        s += x[i] * x[i]
    return s

def observe(size):
    # Each 1 that is added to 2**54 is lost, so the sum tells where the first part ends.
    x = np.ones(size)
    x[0] = 2.0**27
    value, dx = gradient(x)
    assert np.array_equal(dx, 2 * x)
    workers = sum(each.name.startswith("enzpy") for each in threading.enumerate())
    return {"parts": round(size / (size - (value - 2.0**54))), "workers": workers}

gradient, large = enzpy.value_and_grad(total), 1_200_000
found = {"small": observe(1000), "large": observe(large)}
if hasattr(os, "fork"):
    if (child := os.fork()) == 0:
        os._exit(0 if observe(large) == found["large"] else 1)
    assert os.waitpid(child, 0)[1] == 0, "the child differs from its parent"
for count in (2, 1, 3):
    numba.set_num_threads(count)
    found[f"set to {count}"] = observe(large)
print(json.dumps(found))
"""


def test_workers_start_late_follow_numba_and_survive_a_fork(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    output = subprocess.check_output([sys.executable, script], env=environment, timeout=300)
    assert json.loads(output) == {
        "small": {"parts": 1, "workers": 0},
        "large": {"parts": 3, "workers": 2},
        "set to 2": {"parts": 2, "workers": 2},
        "set to 1": {"parts": 1, "workers": 2},
        "set to 3": {"parts": 3, "workers": 2},
    }
