"""Progress, Ctrl-C, and the memory that is kept between calls."""

import math
import os
import signal
import threading

import numpy as np
import pytest

import enzpy
from enzpy import checkpoint, grad
from enzpy.runtime import room

pytestmark = pytest.mark.usefixtures("compiled")


def marked(x, steps):
    u = x.copy()
    for _ in checkpoint(range(steps)):
        u += 1e-9 * np.sin(u)
    return u.sum()


def endless(a):
    total = 0.0
    while total < 1e30:
        total += math.sin(a)
    return a * a + total // 1


def taped(x, steps):
    u = x.copy()
    for _ in range(steps):
        u *= u
    return u.sum()


@pytest.mark.parametrize("f, args", [(marked, (np.ones(1000), 10**12)), (endless, (0.5,))])
def test_ctrl_c_stops_a_gradient(f, args):
    def press_once(*_):
        if not pressed:
            pressed.append(threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT)))
            pressed[0].start()

    pressed, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), enzpy.progress(press_once):
            enzpy.value_and_grad(f)(*args)
    finally:
        signal.signal(signal.SIGINT, before)
    np.testing.assert_allclose(grad(marked)(np.zeros(3), 2), 1 + 2e-9, rtol=1e-12)


def test_progress_rises_through_both_sweeps(capsys):
    reports = []
    with enzpy.progress(lambda *report: reports.append(report)):
        grad(marked)(np.ones(4000), 10_000)
    line = marked.__code__.co_firstlineno + 2
    names = [f"{sweep} test_long_runs.py:{line}" for sweep in ("forward", "reverse")]
    assert reports == sorted(reports) and [*dict(reports)] == names
    assert all(0 < fraction <= 1 for _, fraction in reports)
    with enzpy.progress():
        grad(marked)(np.ones(4000), 10_000)
    assert names[1] in capsys.readouterr().err
    count = len(reports)
    grad(marked)(np.ones(4000), 10_000)
    assert len(reports) == count and not capsys.readouterr().err


def test_a_report_may_take_a_gradient_of_its_own():
    slopes = []

    def report(*_):
        if not slopes:
            slopes.append(grad(marked)(np.ones(4000), 10_000))

    with enzpy.progress(report):
        outer = grad(marked)(np.ones(4000), 10_000)
    np.testing.assert_array_equal(slopes, [outer])


def test_progress_rises_through_loops_within_loops():
    def shots(x, count, steps):
        total = 0.0
        for shot in range(count):
            total += marked(x * shot, steps)
        return total

    reports = []
    with enzpy.progress(lambda _, fraction: reports.append(fraction)):
        grad(shots)(np.ones(4000), 3, 10_000)
    assert reports == sorted(reports) and len(set(reports)) > 3 and 2 / 3 <= reports[-1] < 1


def test_a_tape_too_large_names_its_loop_its_size_and_the_cure():
    with pytest.raises(MemoryError) as caught:
        grad(taped)(np.ones(10**5), 10**9)
    line = taped.__code__.co_firstlineno + 2
    for part in (
        f"test_long_runs.py:{line}:",
        "in range(steps)",
        "800 TB",
        "checkpoint",
        "memory=",
    ):
        assert part in str(caught.value)


def test_a_shortage_counts_every_tape_of_the_loop():
    def two_tapes(x, steps):
        u, v = x.copy(), x + 1
        for _ in range(steps):
            u *= v
            v *= np.sin(u[::-1])
        return u.sum()

    each_step = enzpy.explain(two_tapes, np.ones(1000), 1).stored_bytes
    assert each_step >= 16_000
    with pytest.raises(MemoryError, match=f"at least {each_step // 1000} TB"):
        grad(two_tapes)(np.ones(1000), 10**9)


def test_memory_that_is_not_written_yet_counts(monkeypatch):
    monkeypatch.setattr(room, "available", lambda: 1000)
    monkeypatch.setattr(room, "resident", lambda: 5000)
    enzpy.release_memory()
    gauge = room.Gauge()
    assert gauge.allow(0, held=0, wanted=600) >= 600
    assert gauge.allow(0, held=600, wanted=1200) < 1200


def test_a_containers_limit_counts(monkeypatch, tmp_path):
    files = {"memory.max": "9000000", "memory.current": "7000000"}
    for name, text in (files | {"memory.stat": "anon 1\ninactive_file 2000000\n"}).items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(room, "_GROUPS", tmp_path)
    with pytest.raises(MemoryError, match="at least 80.* MB, and only 3"):
        enzpy.release_memory()
        grad(taped)(np.ones(10**4), 1000)


def test_what_is_kept_is_bounded_and_can_be_released(monkeypatch):
    x = np.ones(10**4)
    enzpy.release_memory()
    grad(taped)(x, 100)
    assert 8e6 <= enzpy.release_memory() < 1e7
    assert enzpy.release_memory() == 0
    monkeypatch.setattr(room, "KEPT", 2 * 10**7)
    tapes = [enzpy.vjp(taped, x, 100) for _ in range(4)]
    del tapes
    assert 1.6e7 <= enzpy.release_memory() <= 2e7
    np.testing.assert_array_equal(grad(taped)(x, 400), 2.0**400)
    assert enzpy.release_memory() == 0
