"""Compiles generated device code with no GPU at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any
from unittest import mock

from enzpy.devices import driver
from enzpy.errors import DeviceError
from enzpy.runtime.gpu.kernels import DeviceKernel


@contextmanager
def compiling_for(capability: tuple[int, int]) -> Iterator[None]:
    """numba asks the driver which GPU a device function is for."""
    if driver.is_simulated():
        raise DeviceError("the simulator cannot make PTX; unset NUMBA_ENABLE_CUDASIM")
    device = SimpleNamespace(compute_capability=capability)
    with mock.patch("numba.cuda.dispatcher.get_current_device", lambda: device):
        yield


def ptx_of(namespace: dict[str, Any], capability: tuple[int, int]) -> dict[str, str]:
    """For each kernel of a generated module, by name."""
    kernels = {name: x for name, x in namespace.items() if isinstance(x, DeviceKernel)}
    with compiling_for(capability):
        return {
            name: driver.load().compile_ptx(kernel.python, kernel.argument_types, cc=capability)[0]
            for name, kernel in kernels.items()
        }
