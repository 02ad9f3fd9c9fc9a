"""How many steps run again, and how much is kept."""

import re
from functools import cache
from math import comb

import numpy as np
import pytest

import enzpy
from enzpy import checkpoint, grad
from enzpy.runtime import snapshots
from enzpy.runtime.kernel import Kernel
from enzpy.testing import tape_bytes


@cache
def fewest_advances(steps, count):
    """By trying every place for the second snapshot."""
    if steps == 1 or count == 1:
        return steps * (steps - 1) // 2
    return min(
        m + fewest_advances(steps - m, count - 1) + fewest_advances(m, count)
        for m in range(1, steps)
    )


def binomial_optimum(steps, count):
    runs = next(r for r in range(steps + 1) if comb(count + r, r) >= steps)
    return runs * steps - comb(count + runs, count + 1)


def scheduled_advances(steps, count):
    if steps == 1:
        return 0
    m = int(snapshots.next_snapshot(steps, count))
    return m + scheduled_advances(steps - m, count - 1) + scheduled_advances(m, count)


@pytest.mark.parametrize("count", [1, 2, 3, 7, 50])
def test_the_schedule_is_the_best(count):
    for steps in range(1, 41):
        best = fewest_advances(steps, count)
        assert scheduled_advances(steps, count) == best == binomial_optimum(steps, count)
    assert scheduled_advances(700, count + 1) == binomial_optimum(700, count + 1)


def counted(x, steps, count):
    for _ in checkpoint(range(steps), count):
        x[:] = np.tan(x) / 2
    return x.sum()


def uncounted(x, steps, count):
    while checkpoint(steps > 0, count):
        x[:] = np.tan(x) / 2
        steps -= 1
    return x.sum()


@pytest.fixture
def runs_of_a_step(monkeypatch):
    """Counts the calls of the loops that hold the tangent, as the generated code makes them."""
    runs, call = [], Kernel.__call__

    def counting(kernel, *args):
        runs.extend([kernel.__name__] * ("tan" in kernel.function.__code__.co_names))
        return call(kernel, *args)

    monkeypatch.setattr(Kernel, "__call__", counting)

    def count(f, *args):
        runs.clear()
        enzpy.value_and_grad(f)(np.full(3, 0.5), *args)
        return len(runs)

    return count


@pytest.mark.parametrize("steps, count", [(1, 1), (10, 1), (10, 3), (36, 2), (100, 5), (12, 30)])
def test_generated_code_runs_as_few_steps_as_it_can(steps, count, runs_of_a_step):
    # Each step runs once beside its reverse. The last one also runs for the function's result.
    advances = binomial_optimum(steps, count)
    assert runs_of_a_step(counted, steps, count) == advances + steps + 1
    assert runs_of_a_step(uncounted, steps, count) == advances + 2 * steps


def test_a_snapshot_holds_only_what_carries_from_step_to_step():
    def f(x, table, steps):
        u, flux, history = x.copy(), np.zeros(len(x)), np.zeros((steps, len(x)))
        for t in checkpoint(range(steps), snapshots=4):
            flux[1:] = u[1:] * u[:-1] * table[1:]
            u -= 0.1 * flux * flux
            history[t] = u
        return history.sum()

    x = np.full(200, 0.5)
    text = enzpy.source(enzpy.Reverse, f, enzpy.Duplicated(x, 0 * x), enzpy.Const(x), 30)
    assert set(re.findall(r"(\w+)_snapshot = push_frame", text)) == {"u"}
    assert tape_bytes(f, x, x, 30) < 10 * x.nbytes


def test_ten_times_the_steps_take_at_most_twice_the_snapshots():
    counts = [snapshots.snapshot_count(None, 10**power, 0, 0, 1000) for power in range(1, 10)]
    assert all(a <= b <= 2 * a for a, b in zip(counts, counts[1:], strict=False))


@pytest.mark.parametrize("size, expected", [(10**4, 8), (10**5, 1), (1, 500)])
def test_a_budget_sets_the_count(size, expected):
    assert snapshots.snapshot_count(None, 500, 0, 10**5, size) == expected


def test_a_budget_holds_for_shots_of_many_steps(compiled):
    def f(x, steps):
        total = 0.0
        for shot in range(3):
            u = x * shot
            for _ in range(steps):
                u += 0.01 * np.sin(u * x)
            total += u @ u
        return np.sqrt(total)

    x = np.linspace(0, 1, 1000)
    slope = grad(f, memory="400 kB")(x, 300)  # the tape would take 7 MB
    with enzpy.settings.override(jit=False):
        np.testing.assert_allclose(slope[-1] * f(x, 300), grad(f)(x[-1:], 300) * f(x[-1:], 300))
    with pytest.raises(MemoryError, match=r"`memory` allows 20 kB"):
        grad(f, memory="20 kB")(x, 300)


def test_a_budget_finds_a_time_loop_with_a_moving_source():
    def f(u, steps):
        for t in range(steps):
            u[:] = np.sin(u)
            u[t] += 0.1
        return u @ u

    x = np.linspace(0, 1, 60)
    assert enzpy.explain(f, x, 50, memory="8 kB").stored_bytes < 8000
    np.testing.assert_allclose(grad(f, memory="8 kB")(x, 50), grad(f)(x, 50), rtol=1e-13)
