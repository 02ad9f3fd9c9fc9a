"""`pytest tests/gpu` needs no GPU. `ENZPY_TEST_GPU=1 pytest tests/gpu` runs on a real one."""

import inspect
import warnings

import pytest

from tests.gpu.worker import ON_HARDWARE, Simulator

_SIMULATOR = Simulator()


def pytest_configure(config):
    config.addinivalue_line("markers", "on_device: runs on the GPU, or else in the simulator")
    config.addinivalue_line("markers", "simulated: runs in the simulator, even beside a GPU")
    config.add_cleanup(_SIMULATOR.close)


def _on_hardware(function, /, *args, **keywords):
    from numba import cuda

    if hasattr(cuda, "simulator_init") or not cuda.is_available():
        pytest.fail("ENZPY_TEST_GPU is set, but there is no real GPU to run on", pytrace=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(Grid size|Host array used)")
        return function(*args, **keywords)


@pytest.fixture
def simulator():
    return _SIMULATOR


@pytest.fixture
def device():
    """Calls a function where it can launch kernels."""
    return _on_hardware if ON_HARDWARE else _SIMULATOR


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """A marked test may go to another process, so it takes parameters but no fixtures."""
    marks = {mark.name for mark in pyfuncitem.iter_markers()}
    if marks.isdisjoint(["on_device", "simulated"]):
        return None
    run = _on_hardware if ON_HARDWARE and "on_device" in marks else _SIMULATOR
    names = inspect.signature(pyfuncitem.obj).parameters
    run(pyfuncitem.obj, **{name: pyfuncitem.funcargs[name] for name in names})
    return True
