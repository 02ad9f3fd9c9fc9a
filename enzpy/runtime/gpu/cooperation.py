"""What the threads of a block do together."""

from typing import Any

from numba import cuda

from enzpy.runtime.gpu import scalars
from enzpy.runtime.gpu.kernels import function

_WARP = 32
_COMBINERS = {
    "add": function(lambda a, b: a + b),
    "mul": function(lambda a, b: a * b),
    "and": function(lambda a, b: a & b),
    "or": function(lambda a, b: a | b),
    **{name: getattr(scalars, name) for name in "min max minimum maximum highest lowest".split()},
}
__all__ = ["block_number", "clear", "fail", "thread_in_block_number", "thread_number"]


@function
def _block_size() -> int:
    return cuda.blockDim.x * cuda.blockDim.y * cuda.blockDim.z


@function
def thread_in_block_number() -> int:
    row = cuda.threadIdx.z * cuda.blockDim.y + cuda.threadIdx.y
    return row * cuda.blockDim.x + cuda.threadIdx.x


@function
def block_number() -> int:
    return (cuda.blockIdx.z * cuda.gridDim.y + cuda.blockIdx.y) * cuda.gridDim.x + cuda.blockIdx.x


@function
def thread_number() -> int:
    return block_number() * _block_size() + thread_in_block_number()


@function
def clear(shared: Any) -> None:
    for i in range(thread_in_block_number(), shared.size, _block_size()):
        shared.flat[i] = 0
    cuda.syncthreads()


@function
def fail(status: Any, number: int) -> None:
    cuda.atomic.max(status, 0, number)


def _reduction(combine: Any) -> Any:
    def across_block(cells: Any, value: Any) -> Any:
        """The first thread gets the total. It takes no shuffles, which the simulator lacks."""
        me, count = thread_in_block_number(), _block_size()
        cells[me] = value
        cuda.syncthreads()
        if me < _WARP:
            for other in range(me + _WARP, count, _WARP):
                cells[me] = combine(cells[me], cells[other])
        cuda.syncthreads()
        if me == 0:
            for other in range(1, min(count, _WARP)):
                cells[0] = combine(cells[0], cells[other])
            value = cells[0]
        cuda.syncthreads()
        return value

    return function(across_block)


for _how, _combine in _COMBINERS.items():
    globals()[f"block_{_how}"] = _reduction(_combine)
    __all__.append(f"block_{_how}")
