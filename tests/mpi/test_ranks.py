"""MPI starts only in the ranks, never in the process that runs the tests."""

import re
from pathlib import Path

import pytest

from tests.mpi.launch import run_ranks

NAMES = re.findall(r"def (\w+)\(x, comm\)", Path(__file__).with_name("programs.py").read_text())
MODES = ["reverse", "split", "forward", "hvp"]


def compare(ranks, cases, jit):
    output = run_ranks(ranks, "-m", "tests.mpi.compare", *cases, jit=jit)
    assert output.count("passed") == len(cases)


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_a_solver_with_halos_has_the_serial_gradient(ranks):
    assert f"the serial gradient on {ranks}" in run_ranks(ranks, "-m", "tests.mpi.solver")


def test_each_call_in_one_mode_or_another():
    modes = ["reverse", "forward", "reverse", "split"]
    compare(2, [f"{modes[n % 4]}:{name}" for n, name in enumerate(NAMES)], jit=False)


@pytest.mark.sampled(1000)
@pytest.mark.parametrize("ranks, jit", [(3, False), (2, True)])
@pytest.mark.parametrize("mode", MODES)
def test_each_call_in_each_mode(mode, ranks, jit):
    compare(ranks, [f"{mode}:{name}" for name in NAMES], jit)


def test_mistakes_are_errors():
    assert run_ranks(2, "-m", "tests.mpi.mistakes", jit=False).count("refused") == 2
