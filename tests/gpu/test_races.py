"""The race detector must object to generated code that has been damaged."""

import re
from itertools import count

import numpy as np
import pytest
from numba import cuda, float64

import enzpy
from tests.gpu.cases import CASES
from tests.gpu.modes import on_device
from tests.gpu.races import RaceError, detecting_races

pytestmark = pytest.mark.simulated


def run_edited(name, pattern, replacement, which=None):
    """Runs a case's gradient with every match replaced, or only the one numbered `which`."""
    from enzpy.backend.executable import load_text
    from enzpy.devices.arrays import DeviceArray
    from enzpy.devices.driver import launch_of
    from enzpy.runtime.gpu.workspace import DeviceWorkspace

    case, numbers = CASES[name], count()
    annotated = [
        enzpy.Duplicated(x, np.ones_like(x)) if x.dtype.kind == "f" else enzpy.Const(x)
        for x in case.args
    ]
    text = enzpy.source(enzpy.Reverse, case.launched(), *annotated)
    assert re.search(pattern, text)
    text = re.sub(
        pattern, lambda m: m.expand(replacement) if which in (None, next(numbers)) else m[0], text
    )
    (entry,) = (f for key, f in load_text(text).items() if key.startswith("launch_"))
    arrays = [*case.args, *(x.dval for x in annotated if hasattr(x, "dval"))]
    workspace = DeviceWorkspace()
    workspace.prepare(launch_of(case.launched()), 0)
    with detecting_races() as launched:
        entry(workspace, *(DeviceArray.of(on_device(x)) for x in arrays))
    return launched


ATOMIC = r"cuda\.atomic\.add\((d_\w+), (\w+|\(.*?\)), (.*)\)"
BARRIER = r"(?m)(?<=  )cuda\.syncthreads\(\)$"


def test_undamaged_code_passes():
    assert run_edited("gather", ATOMIC, r"\g<0>") == ["gather_gradient"]


@pytest.mark.parametrize(("name", "array"), [("gather", "`d_x`"), ("stencil", "`d_u`")])
def test_a_removed_atomic_is_caught(name, array):
    with pytest.raises(RaceError, match=f"races on {array}"):
        run_edited(name, ATOMIC, r"\1[\2] += \3")


def test_a_removed_atomic_on_shared_memory_is_caught():
    with pytest.raises(RaceError, match="races on dynamic shared memory"):
        run_edited("dynamic_shared", ATOMIC, r"\1[\2] += \3")


@pytest.mark.parametrize("which", [0, 1], ids=["forward sweep", "reverse sweep"])
def test_a_removed_barrier_is_caught(which):
    with pytest.raises(RaceError, match="races on dynamic shared memory"):
        run_edited("dynamic_shared", BARRIER, "pass", which)


def test_a_tape_that_threads_share_is_caught():
    with pytest.raises(RaceError, match=r"races on `\w*tape"):
        run_edited("in_place", r"gpu\.thread_number\(\)", "gpu.thread_in_block_number()")


def test_a_report_is_the_same_each_time():
    messages = set()
    for _ in range(2):
        with pytest.raises(RaceError) as caught:
            run_edited("gather", ATOMIC, r"\1[\2] += \3")
        messages.add(str(caught.value))
    assert len(messages) == 1


@cuda.jit
def hand_over(a, b):
    a[cuda.grid(1)] = 1.0
    cuda.syncthreads()
    b[cuda.grid(1)] = a[1 - cuda.grid(1)]


def test_a_barrier_orders_only_its_own_block():
    with detecting_races():
        hand_over[1, 2](np.zeros(2), np.zeros(2))
        with pytest.raises(RaceError, match="races on `a`"):
            hand_over[2, 1](np.zeros(2), np.zeros(2))


def test_views_of_one_buffer_meet():
    a = np.zeros(3)
    with detecting_races(), pytest.raises(RaceError):
        hand_over[1, 2](a[:2], a[:2].view())


@cuda.jit
def peek(a, b):
    cuda.atomic.add(a, 0, 1.0)
    b[cuda.grid(1)] = a[0]


@cuda.jit
def swap(a, b):
    cuda.atomic.add(a, 0, 1.0)
    b[cuda.grid(1)] = cuda.atomic.exch(a, 0, 0.0)


@cuda.jit
def overwrite(a, b):
    a[0] = cuda.grid(1)


@cuda.jit
def leave(a, b):
    if cuda.grid(1):
        cuda.syncthreads()


@pytest.mark.parametrize(
    ("name", "message"),
    [("peek", "read"), ("swap", "exch"), ("overwrite", "write"), ("leave", "divergent")],
)
def test_other_faults_are_caught(name, message):
    with detecting_races(same_stores=True), pytest.raises(RaceError, match=message):
        globals()[name][1, 2](np.zeros(2), np.zeros(2))


@cuda.jit
def unwritten(out):
    cells = cuda.shared.array(1, float64)
    out[0] = cells[0]


def test_memory_that_was_never_written_holds_nan():
    out = np.zeros(1)
    with detecting_races():
        unwritten[1, 1](out)
    assert np.isnan(out[0])
