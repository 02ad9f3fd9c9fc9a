"""What cannot be done on a GPU is refused in words that say what to do."""

import inspect
import os
import subprocess
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from numba import cuda

import enzpy
from bench.gpu.kernels import gather, newton, saxpy
from enzpy import Const, Duplicated, Reverse, UnsupportedError, autodiff, grad
from enzpy.devices import driver
from enzpy.errors import ArgumentError, DeviceError
from tests.gpu.functions import row_norms
from tests.gpu.modes import on_device


def ones(size=4):
    return Duplicated(np.ones(size), np.ones(size))


def run_python(code):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "NUMBA_ENABLE_CUDASIM": "0"}
    command = [sys.executable, "-c", inspect.cleandoc(code)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_cuda_is_imported_only_when_needed_and_its_absence_explained():
    printed = run_python("""
        import sys, numpy, enzpy
        enzpy.make_zero([numpy.ones(2), 1.0])
        assert "numba.cuda" not in sys.modules

        class Array:
            __cuda_array_interface__ = {"shape": (0,), "typestr": "<f8", "data": (0, False)}

        def attempt():
            try:
                enzpy.grad(lambda x: x.sum())(Array())
            except enzpy.EnzpyError as error:
                print(type(error).__name__, repr(str(error)))

        from unittest import mock
        with mock.patch.dict(sys.modules, numba_cuda=None):
            attempt()
        attempt()
    """)
    no_extra, no_gpu = printed.splitlines()
    assert no_extra.startswith("DeviceError") and "`cuda` extra" in no_extra
    assert no_gpu.startswith("DeviceError") and "no CUDA GPU" in no_gpu
    assert "NUMBA_ENABLE_CUDASIM=1" in no_gpu


@pytest.mark.on_device
def test_a_host_array_beside_a_device_array():
    with pytest.raises(DeviceError, match=r"(?s)`w` is on the host.*cuda\.to_device\(w\)"):
        grad(row_norms)(on_device(np.ones((2, 3))), np.ones(3))


@pytest.mark.on_device
def test_a_shadow_on_another_device():
    x = Duplicated(on_device(np.ones(4)), np.zeros(4))
    with pytest.raises(DeviceError, match="`x` and its shadow are not on the same device"):
        autodiff(Reverse, saxpy[1, 4], Const(1.0), x, ones())


def test_an_array_on_another_gpu():
    with (
        mock.patch("numba.cuda.get_current_device", lambda: SimpleNamespace(id=0)),
        mock.patch("cuda.bindings.driver.cuPointerGetAttribute", lambda *_: (0, 1)),
        pytest.raises(DeviceError, match="`x` is on GPU 1, but the current one is GPU 0"),
    ):
        driver.require_current_device(4096, "`x`")


@pytest.mark.on_device
@pytest.mark.parametrize("bad", [4, -5])
def test_an_index_out_of_range(bad):
    with pytest.raises(IndexError, match=r"kernels\.py:\d+"):
        autodiff(Reverse, gather[2, 2], ones(), Const(np.array([0, 1, bad, 2])), ones())
    x = ones()
    autodiff(Reverse, gather[2, 2], x, Const(np.array([0, 1, 1, 2])), ones())
    np.testing.assert_allclose(x.dval, 1 + np.e * np.array([1, 2, 1, 0]))


@pytest.mark.on_device
def test_a_tape_that_outgrows_its_trial_run():
    from enzpy.runtime.gpu.workspace import DeviceWorkspace

    x, launch = on_device(np.ones(4)), DeviceWorkspace.launch

    def then_lengthen(workspace, kernel, *args):
        launch(workspace, kernel, *args)
        if kernel.__name__.endswith("_trial"):
            x.copy_to_device(np.full(4, 1e6))

    with (
        mock.patch.object(DeviceWorkspace, "launch", then_lengthen),
        pytest.raises(MemoryError, match=r"kernels\.py:\d+: a thread's tape outgrew"),
    ):
        autodiff(Reverse, newton[2, 2], Duplicated(x, enzpy.make_zero(x)), ones())


@pytest.mark.on_device
def test_a_kernel_without_a_launch():
    with pytest.raises(ArgumentError, match=r"saxpy\[blocks, threads\]"):
        autodiff(Reverse, cuda.jit(saxpy.py_func), Const(1.0), ones(), ones())


@cuda.jit
def barrier_in_a_branch(x):
    if cuda.threadIdx.x < 2:
        cuda.syncthreads()  # refused
    x[cuda.grid(1)] *= 2


@cuda.jit
def barrier_after_a_return(x):
    if cuda.grid(1) >= x.size:
        return
    cuda.syncthreads()  # refused
    x[cuda.grid(1)] *= 2


@cuda.jit
def barrier_in_a_loop(x):
    while x[cuda.grid(1)] < 9:
        x[cuda.grid(1)] *= 2
        cuda.syncthreads()  # refused


@cuda.jit
def shuffle(x):
    x[0] = cuda.shfl_sync(0xFFFFFFFF, x[1], 0)  # refused


@cuda.jit
def grid_barrier(x):
    cuda.cg.this_grid().sync()  # refused


@cuda.jit
def atomic_maximum(x):
    cuda.atomic.max(x, 0, x[1])  # refused


@cuda.jit
def running_total(x):
    x[2] = cuda.atomic.add(x, 0, x[1])  # refused


REFUSALS = {
    barrier_in_a_branch: "barrier is divergent",
    barrier_after_a_return: "barrier is divergent",
    barrier_in_a_loop: "barrier is divergent",
    shuffle: "`cuda.shfl_sync` is not supported",
    grid_barrier: "`cuda.cg` is not supported",
    atomic_maximum: "this atomic has no derivative",
    running_total: "this atomic has no derivative",
}


@pytest.mark.parametrize("kernel", REFUSALS, ids=lambda kernel: kernel.py_func.__name__)
def test_a_refusal_names_the_line(kernel):
    lines, first = inspect.getsourcelines(kernel.py_func)
    (line,) = (number for number, text in enumerate(lines, first) if "# refused" in text)
    with pytest.raises(UnsupportedError, match=rf"test_errors\.py:{line}: .*{REFUSALS[kernel]}"):
        enzpy.source(Reverse, kernel, ones())
