"""Finds numba-cuda and its device, and reads a kernel's launch configuration."""

import sys
from functools import cache
from importlib.util import find_spec
from math import prod
from typing import Any, NamedTuple

from enzpy.errors import ArgumentError, DeviceError

Extent = tuple[int, int, int]


@cache
def load() -> Any:
    """`numba.cuda`, which can compile without a GPU."""
    cure = "Install enzpy with its `cuda` extra, as in `pip install '.[cuda]'`."
    if find_spec("numba_cuda") is None:
        raise DeviceError(f"enzpy needs the package numba-cuda for a GPU.\n  {cure}")
    try:
        from numba import cuda
    except ImportError as error:
        raise DeviceError(f"numba-cuda cannot be imported: {error}\n  {cure}") from None
    return cuda


def is_simulated() -> bool:
    return hasattr(load(), "simulator_init")


@cache
def require_gpu() -> Any:
    if not load().is_available():
        reason = " ".join(str(load().cuda_error() or "there is no device").split())
        raise DeviceError(
            f"no CUDA GPU can be used here: {reason}\n"
            "  Set NUMBA_ENABLE_CUDASIM=1 to run in numba's simulator, or read the kernels with "
            "`enzpy dump --target cuda`."
        )
    return load()


def is_module(value: Any) -> bool:
    """Whether this is `numba.cuda`, or what the simulator swaps in for it during a launch."""
    return type(value).__name__ == "FakeCUDAModule" or (
        value is not None and value is sys.modules.get("numba.cuda")
    )


def name_in_module(value: Any) -> str | None:
    """For an object that was imported from `numba.cuda`, its name there."""
    is_theirs = str(getattr(value, "__module__", "")).startswith("numba.cuda")
    name = getattr(value, "__name__", None) if is_theirs else None
    return name if name and getattr(sys.modules["numba.cuda"], name, None) is value else None


def in_simulated_kernel() -> bool:
    simulator = sys.modules.get("numba.cuda.simulator.kernel")
    return simulator is not None and simulator._get_kernel_context() is not None


def is_kernel(f: Any) -> bool:
    """Whether `f` is a `@cuda.jit` function that is not only for other kernels to call."""
    if type(f).__name__ == "FakeCUDAKernel":
        return not f._device
    return type(f).__name__ == "CUDADispatcher" and not f.targetoptions.get("device")


class Launch(NamedTuple):
    """`kernel[blocks, threads, stream, shared_bytes]`, fixed: the simulator's own changes."""

    kernel: Any
    blocks: Extent
    threads: Extent
    stream: Any = 0
    shared_bytes: int = 0

    @property
    def rank(self) -> int:
        pairs = enumerate(zip(self.blocks, self.threads, strict=True), start=1)
        return max((axis for axis, pair in pairs if pair != (1, 1)), default=1)

    @property
    def size(self) -> int:
        return prod(self.blocks) * prod(self.threads)


def launch_of(f: Any) -> Launch | None:
    name = type(f).__name__ if type(f).__module__.startswith("numba.cuda") else ""
    if name == "_LaunchConfiguration":
        handle = int(getattr(f.stream, "handle", f.stream) or 0)
        stream = require_gpu().external_stream(handle) if handle else 0
        return Launch(f.dispatcher, tuple(f.griddim), tuple(f.blockdim), stream, f.sharedmem)
    if name == "ForAll":
        threads = f.thread_per_block or 256
        blocks = -(-f.ntasks // threads)
        return Launch(f.dispatcher, (blocks, 1, 1), (threads, 1, 1), f.stream, f.sharedmem)
    if name == "FakeCUDAKernel" and f.grid_dim is not None and not in_simulated_kernel():
        return Launch(f, tuple(f.grid_dim), tuple(f.block_dim), 0, f.dynshared_size)
    return f if type(f) is Launch else None


def require_launch(f: Any) -> None:
    if is_kernel(f) and launch_of(f) is None:
        raise ArgumentError(
            f"`{f.py_func.__name__}` is a kernel, so say how it is launched: "
            f"{f.py_func.__name__}[blocks, threads]"
        )


def require_current_device(address: int, name: str) -> None:
    from cuda.bindings import driver

    attribute = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    current = load().get_current_device().id
    failure, ordinal = driver.cuPointerGetAttribute(attribute, address)
    if int(failure):
        raise ArgumentError(f"{name} is not in memory that CUDA knows")
    if ordinal != current:
        raise DeviceError(
            f"{name} is on GPU {ordinal}, but the current one is GPU {current}.\n"
            f"  Keep all arrays on one GPU, and choose it with `with cuda.gpus[{ordinal}]:`."
        )
