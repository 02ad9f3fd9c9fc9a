"""Compiled derivatives share a JIT with the user's numba code."""

import subprocess
import sys

SCRIPT = """
import math
import numba
import enzpy
from enzpy.runtime import polygamma

def f(x):
    return math.lgamma(x) * math.gamma(2 * x) + math.lgamma(3 * x) * math.gamma(4 * x)

def trigamma(x, order):
    return polygamma(x, order) + polygamma(-x, order)

enzpy.hessian(f, 2.5)
print(abs(numba.njit(trigamma)(0.3, 1) - trigamma(0.3, 1)) < 1e-12)
"""


def test_a_specialised_copy_of_a_runtime_function_serves_no_later_caller(tmp_path):
    """In a new process, as the first definition of a name wins, and a wrong one may not return."""
    script = tmp_path / "both.py"
    script.write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, script], text=True, timeout=300) == "True\n"
