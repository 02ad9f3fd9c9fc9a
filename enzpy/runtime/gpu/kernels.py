"""The decorators of generated device code."""

from collections.abc import Callable
from functools import partial
from typing import Any

from enzpy.devices import driver

_REGISTERS_OF_A_BLOCK, _MOST_REGISTERS = 65_536, 255
Errors = dict[int, tuple[type[Exception], str]]


class DeviceKernel:
    """It takes an array for its status first, if it has `errors`."""

    def __init__(self, python: Any, errors: Errors | None, shared_arrays: int) -> None:
        self.python, self.errors, self.shared_arrays = python, errors, shared_arrays
        self.__name__, self._dispatchers = python.__name__, dict[int, Any]()

    @property
    def argument_types(self) -> tuple[Any, ...]:
        return tuple(self.python.__annotations__.values())

    def for_blocks_of(self, threads: int) -> Any:
        """An adjoint needs more registers than its primal, yet must run in blocks as large."""
        limit = min(_REGISTERS_OF_A_BLOCK // (-(-threads // 128) * 128) // 8 * 8, _MOST_REGISTERS)
        if limit not in self._dispatchers:
            is_limited = limit < _MOST_REGISTERS and not driver.is_simulated()
            options = {"max_registers": limit} if is_limited else {}
            self._dispatchers[limit] = driver.load().jit(**options)(self.python)
        return self._dispatchers[limit]


def kernel(errors: Errors | None = None, shared_arrays: int = 1) -> Callable[[Any], DeviceKernel]:
    """`shared_arrays` share the dynamic shared memory, so the launch asks for that much more."""
    return partial(DeviceKernel, errors=errors, shared_arrays=shared_arrays)


def function(python: Any) -> Any:
    return driver.load().jit(device=True)(python)
