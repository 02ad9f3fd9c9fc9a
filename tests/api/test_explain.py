import math

import numpy as np
import pytest

import enzpy
from enzpy import Const, Duplicated, checkpoint, explain
from enzpy.testing import tape_bytes

CELLS = 100


def step(u, v, k):
    for i in range(1, len(u) - 1):
        flux = k[i] * (u[i - 1] - 2 * u[i] + u[i + 1])
        v[i] = u[i] + flux - 0.01 * math.sin(u[i])


def loss(k, start, steps):
    u, v = start.copy(), start.copy()
    weight = np.linspace(0, 1, len(u))
    for _ in range(steps):
        step(u, v, k)
        u, v = v, u
    return np.sum(weight * u)


def simulate(k, u, steps):
    for _ in checkpoint(range(steps), snapshots=5):
        u *= np.tanh(k * u)
    return u


def line_with(explanation, text):
    (line,) = (line for line in explanation.lines if text in line.text)
    return line


def arguments(steps, cells=CELLS):
    return np.full(cells, 0.1), np.linspace(0, 1, cells), steps


def test_each_line_tells_what_is_active_stored_and_recomputed():
    found = explain(loss, *arguments(50))
    assert "flux" in line_with(found, "flux =").active
    assert not line_with(found, "weight =").active
    assert line_with(found, "math.sin").recomputed
    (stored,) = line_with(found, "for i in").stored
    assert (stored.kind, stored.bytes) == ("tape", 50 * CELLS * 8)
    assert found.stored_bytes == tape_bytes(loss, *arguments(50))
    for part in ("stores 40 kB", "active: flux", "(40 kB)", "recomputed", "weight = np.linspace"):
        assert part in str(found)


def test_it_takes_a_gradient_function_or_annotations():
    k, start, steps = arguments(50)
    by_start = explain(loss, k, start, steps, argnums=1)
    assert by_start != explain(loss, k, start, steps)
    assert by_start == explain(enzpy.grad(loss, 1), k, start, steps)
    shadow = np.zeros(CELLS)
    annotated = explain(loss, Const(k), Duplicated(start, shadow), steps)
    assert annotated.stored_bytes == by_start.stored_bytes and not shadow.any()


def test_an_array_result_and_a_checkpointed_loop():
    k, u, steps = arguments(1000)
    loop = line_with(explain(simulate, k, u, steps), "checkpoint(")
    assert loop.loop == "checkpointed"
    assert 5 <= sum(x.bytes for x in loop.stored if x.kind == "snapshot") // (8 * CELLS) <= 8
    np.testing.assert_array_equal(u, arguments(0)[1])


@pytest.mark.usefixtures("compiled")
def test_a_tape_that_does_not_fit_has_its_size_and_a_budget_cures_it():
    found = explain(loss, *arguments(10**10, cells=1000))
    assert not found.fits and found.stored_bytes == 8 * 10**13
    assert "at least 80 TB" in str(found)
    within = explain(loss, *arguments(10**4, cells=1000), memory="1 MB")
    assert within.fits and 0 < within.stored_bytes <= 10**6


def test_bad_argnums_are_an_error():
    with pytest.raises(enzpy.ArgumentError, match="argnums is 3"):
        explain(loss, *arguments(5), argnums=3)
