"""What a generated host function asks of the GPU."""

from collections.abc import Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from enzpy.devices.arrays import BLOCK, MOST_BLOCKS, DeviceArray, configured
from enzpy.devices.driver import Launch
from enzpy.runtime import gpu
from enzpy.runtime.gpu.kernels import DeviceKernel
from enzpy.runtime.threads.plan import COMBINERS
from enzpy.runtime.workspace import Workspace

_STATUS_SLOT = -1
_WARP = 32


class DeviceWorkspace(Workspace):
    """Its arrays stay for the next call, as allocating on a GPU is slow."""

    def __init__(self) -> None:
        super().__init__()
        self.users: Launch | None = None  # the launch that is being differentiated
        self.stream: Any = 0
        self._kept: dict[Any, DeviceArray] = {}

    def prepare(self, users: Launch | None, stream: Any) -> None:
        self.users, self.stream = users, stream
        for array in self._kept.values():
            array.stream = stream

    @property
    def holds_arrays(self) -> bool:
        return bool(self._kept)

    def empty(self, slot: Any, shape: Sequence[int], dtype: Any, order: str = "C") -> Any:
        """With no slot, an array that the caller may keep."""
        found, shape = self._kept.get(slot), tuple(max(int(length), 0) for length in shape)
        if found is None or found.shape != shape:
            self._kept.pop(slot, None)  # first, to make room
            found = DeviceArray.empty(shape, dtype, self.stream, order)
            self._kept.update({} if slot is None else {slot: found})
        return found

    def zeros(self, *described: Any) -> Any:
        array = self.empty(*described)
        array[...] = 0
        return array

    def push_frame(self, slot: int, *described: Any) -> Any:
        frame = self.empty((slot, self.tops.get(slot, 0)), *described)
        self.push(slot, frame)
        return frame

    def pop_frame(self, slot: int, *_: Any) -> Any:
        return self.pop(slot)

    def shadow_of(self, number: int, shape: Sequence[int], dtype: Any) -> Any:
        if number >= 0:
            return np.empty((0,) * len(shape), dtype)
        if number not in self.shadows:
            self.shadows[number] = self.zeros(None, shape, dtype)
        return self.shadows[number].reshape(shape)

    @staticmethod
    def duplicate(array: DeviceArray) -> DeviceArray:
        return array.copy()

    def thread_count(self, trips: int = 1) -> int:
        """Whole warps, for up to as many iterations as fill the GPU."""
        if self.users is not None:
            return self.users.size
        unit = 1 if trips <= _WARP else _WARP if trips <= BLOCK else BLOCK
        return min(-(-max(int(trips), 1) // unit) * unit, BLOCK * MOST_BLOCKS)

    def launch(self, kernel: DeviceKernel, threads: int, *args: Any) -> None:
        own = (-(-int(threads) // BLOCK), 1, 1), (min(int(threads), BLOCK), 1, 1)
        _, blocks, block, _, shared_bytes = self.users or Launch(kernel, *own)
        status = [self._status()] if kernel.errors else []
        pairs = zip((*status, *args), kernel.argument_types, strict=True)
        if threads:
            dispatcher, shared_bytes = (
                kernel.for_blocks_of(prod(block)),
                shared_bytes * kernel.shared_arrays,
            )
            passed = [self._passed(*pair) for pair in pairs]
            with gpu.launching():
                configured(dispatcher, blocks, block, self.stream, shared_bytes)(*passed)
        if kernel.errors and (number := np.asarray(status[0])[0]):
            status[0][...] = 0
            error, message = kernel.errors[number]
            raise error(message)

    def _status(self) -> Any:
        """It is zero between launches."""
        return self._kept.get(_STATUS_SLOT) or self.zeros(_STATUS_SLOT, [1], np.int64)

    def _passed(self, value: Any, kind: Any) -> Any:
        if isinstance(value, np.ndarray):  # one that is not to be used
            value = DeviceArray.empty(value.shape, value.dtype, self.stream)
        return value.native if type(value) is DeviceArray else np.dtype(str(kind)).type(value)

    def combined(self, by_block: DeviceArray, threads: int, how: str) -> Any:
        found = np.asarray(by_block)[: None if self.users else -(-int(threads) // BLOCK)]
        if how == "add":
            return found.dtype.type(
                found.sum(dtype=np.float64 if found.dtype.kind == "f" else None)
            )
        return found[0] if how == "only" else reduce(COMBINERS[how], found)
