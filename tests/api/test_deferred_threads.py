"""Compiled callers in `prange` and in threads, and in a process of their own."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numba import njit

import enzpy
from enzpy import Active, Duplicated, Reverse, ReverseSplitWithPrimal, autodiff_deferred
from tests.api.common import same
from tests.api.deferred_programs import squared_twice

pytestmark = pytest.mark.usefixtures("compiled")
FORWARD, REVERSE = enzpy.autodiff_thunk(ReverseSplitWithPrimal, squared_twice, Active, Duplicated)


def run(tmp_path, text):
    script = tmp_path / "script.py"
    script.write_text(text)
    environment = {**os.environ, "NUMBA_NUM_THREADS": "2"}
    environment["PYTHONPATH"] = str(Path(enzpy.__file__).parent.parent)
    done = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_threads_compile_and_run_at_once():
    @njit
    def f(x):
        return squared_twice(x) * 2.0

    @njit(nogil=True)
    def caller(x):
        dx = np.zeros(len(x))
        for _ in range(200):
            pair = Duplicated(x.copy(), np.zeros(len(x)))
            autodiff_deferred(Reverse, f, pair)
            for i in range(len(x)):
                dx[i] += pair.dval[i]
        return dx

    def task(k):
        x = np.full(100 + k, float(k))
        return 200 * enzpy.grad(f)(x) if k % 3 == 0 else caller(x)

    with ThreadPoolExecutor(4) as pool:
        for k, dx in enumerate(pool.map(task, range(12))):
            same(dx, np.full(100 + k, 1600.0 * k**3))


IN_PRANGE = """
import sys, warnings
import enzpy
print(any(name in sys.modules for name in ("numba", "libcst")))
import numpy as np
from numba import njit, prange
from enzpy import *

@njit
def f(x):
    for i in range(len(x)):
        x[i] *= x[i]
    return (x * x).sum()

forward, reverse = autodiff_thunk(ReverseSplitNoPrimal, f, Active, Duplicated)

@njit(parallel=True)
def caller(rows, whole, split, wrong):
    first = Duplicated(rows[1].copy(), whole[0])
    tape = forward(first)[0]
    for k in prange(len(rows)):
        autodiff_deferred(Reverse, f, Duplicated(rows[k].copy(), whole[k, int(k == wrong) :]))
        reverse(Duplicated(first.val, split[k]), 1.0 * k, tape)

rows = np.outer(np.arange(500.0), np.ones(300))
whole, split = make_zero(rows), make_zero(rows)
caller(rows, whole, split, -1)
print(np.array_equal(whole, 4 * rows**3), np.array_equal(split, 4 * rows), "libcst" in sys.modules)

with warnings.catch_warnings(record=True) as caught:
    try:
        caller(rows, whole, split, len(rows) - 1)
        print("script.py" in str(caught[0].message))
    except SystemError as error:  # the calling thread ran that iteration itself
        print(isinstance(error.__cause__, ArgumentError))
"""


def test_prange_shares_a_tape_and_a_second_process_does_not_run_the_compiler(tmp_path):
    assert run(tmp_path, IN_PRANGE) == ["False", "True", "True", "True", "True"]
    assert run(tmp_path, IN_PRANGE) == ["False", "True", "True", "False", "True"]


AFTER_NUMBA = f"""
import numba
numba.njit(lambda: 1)()
import enzpy

@numba.njit
def deep(a):
    return {" + ".join(["a"] * 400)}

@numba.cfunc("float64(float64)")
def slope(a):
    return enzpy.autodiff_deferred(enzpy.Reverse, deep, enzpy.Active(a))[0][0]

print(slope.ctypes(1.0))
"""


def test_enzpy_may_be_imported_after_numba_has_compiled_and_takes_a_deep_program(tmp_path):
    assert run(tmp_path, AFTER_NUMBA) == ["400.0"]
