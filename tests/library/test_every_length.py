"""Routines whose loops have edges that the table's few lengths do not reach."""

import itertools

import numpy as np
import pytest

from tests.library.harness import check, modes


def _with_ties(rng, n):
    return rng.choice([np.nan, -np.inf, -1.0, -0.0, 0.0, 2.0, 3.0, np.inf], n)


@modes("optimised", "compiled")
def test_sorting_is_stable(mode):
    rng = np.random.default_rng(0)
    check("np.argsort(a, stable=True)", *((_with_ties(rng, n),) for n in (*range(35), 257)))


@modes("optimised", "compiled")
def test_searching_finds_both_ends_of_a_run(mode):
    rng = np.random.default_rng(0)
    rows = [(np.sort(_with_ties(rng, n)), _with_ties(rng, 30)) for n in range(20)]
    check("np.searchsorted(a, b), np.searchsorted(a, b, 'right')", *rows)


@modes("optimised")
@pytest.mark.parametrize("function", ["convolve", "correlate"])
def test_convolutions_are_centred_as_in_numpy(mode, function):
    rng = np.random.default_rng(0)
    sizes = [*itertools.product(range(1, 7), repeat=2), (2050, 4), (3, 1024)]
    rows = [(rng.integers(-9, 9, n), rng.integers(-9, 9, m)) for n, m in sizes]
    check(", ".join(f"np.{function}(a, b, {m!r})" for m in ("full", "same", "valid")), *rows)
