"""Arrays in a GPU's memory: numba's, or any with `__cuda_array_interface__`."""

import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache, cached_property
from math import prod
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from enzpy.devices import driver
from enzpy.errors import ArgumentError

BLOCK, MOST_BLOCKS = 256, 1024  # for the kernels that enzpy shapes itself
_ALIGNMENT = 16


def is_device_array(value: Any) -> bool:
    cls = type(value)
    if cls is DeviceArray or hasattr(cls, "__cuda_ndarray__"):
        return True
    if hasattr(cls, "__cuda_array_interface__"):  # PyTorch and JAX have it for all their arrays
        platform = getattr(getattr(value, "device", None), "platform", None)
        return bool(getattr(value, "is_cuda", platform != "cpu"))
    return bool(cls.__dictoffset__) and "__cuda_array_interface__" in getattr(value, "__dict__", ())


class DeviceArray:
    """`outline` has the array's address and strides. Reading its elements would crash."""

    def __init__(self, outline: np.ndarray, owner: Any, stream: Any = 0, given: Any = None) -> None:
        self.outline, self.owner, self.stream, self.given = outline, owner, stream, given
        self.shape, self.strides, self.dtype = outline.shape, outline.strides, outline.dtype
        self.ndim, self.size, self.flags = outline.ndim, outline.size, outline.flags

    @classmethod
    def of(cls, given: Any, stream: Any = 0, name: str = "an array") -> "DeviceArray":
        """The same memory."""
        if type(given) is cls:
            return given
        cuda, is_numbas = driver.require_gpu(), hasattr(type(given), "__cuda_ndarray__")
        if is_numbas and driver.is_simulated():
            return cls(given._ary, given, stream, given)
        plain = given.detach() if getattr(given, "requires_grad", False) else given
        described = plain.__cuda_array_interface__
        if described.get("mask") is not None:
            raise ArgumentError(f"{name} has a mask, which enzpy cannot take")
        array = cls(_outline_from(described), plain, stream, given)
        if array.size and driver.is_simulated():
            _require_in_host_memory(described["data"][0], name)
        elif array.size:
            driver.require_current_device(described["data"][0], name)
            array.native = plain if is_numbas else cuda.as_cuda_array(plain)  # waits for its stream
        return array

    @classmethod
    def empty(
        cls, shape: Sequence[int], dtype: Any, stream: Any, order: str = "C"
    ) -> "DeviceArray":
        cuda, shape = driver.require_gpu(), tuple(max(int(length), 0) for length in shape)
        try:
            flat = cuda.device_array(max(prod(shape), 1), dtype, stream=stream)
        except Exception as error:
            if "OUT_OF_MEMORY" not in str(error) and not isinstance(error, ValueError):
                raise
            size = prod(shape) * np.dtype(dtype).itemsize
            raise MemoryError(f"enzpy cannot allocate {size:,} bytes on the GPU") from None
        cells = flat._ary if driver.is_simulated() else _outline_from(flat.__cuda_array_interface__)
        return cls(cells[: prod(shape)].reshape(shape, order=order), flat, stream)  # type: ignore[call-overload]

    @classmethod
    def from_host(cls, host: np.ndarray, stream: Any) -> "DeviceArray":
        array = cls.empty(host.shape, host.dtype, stream)
        if host.size:
            array.owner.copy_to_device(
                np.require(host, requirements=["C", "A", "W"]).ravel(), stream=stream
            )
        return array

    @cached_property
    def native(self) -> Any:
        """What a kernel takes."""
        if driver.is_simulated():
            from numba.cuda.cudadrv.devicearray import FakeCUDAArray

            return FakeCUDAArray(self.outline)
        described = self.outline.__array_interface__ | {"version": 3}
        if not self.size:
            described["data"] = 0, False
        return driver.load().from_cuda_array_interface(described, owner=self.owner)

    def exported(self, like: Any) -> Any:
        """For the user, in the library that `like` comes from."""
        if self.given is not None:
            return self.given
        library = type(like).__module__.partition(".")[0]
        if library == "torch":
            return sys.modules[library].as_tensor(self.native, device=like.device)
        return sys.modules[library].asarray(self.native) if library == "cupy" else self.native

    def zeros_like(self) -> "DeviceArray":
        order = "F" if self.flags.f_contiguous else "C"
        zeros = DeviceArray.empty(self.shape, self.dtype, self.stream, order)
        zeros[...] = 0
        return zeros

    def copy(self) -> "DeviceArray":
        copy = DeviceArray.empty(self.shape, self.dtype, self.stream)
        copy[...] = self
        return copy

    def reshape(self, shape: Sequence[int]) -> "DeviceArray":
        if not self.flags.c_contiguous:
            raise ArgumentError("on a GPU, the shadow of an array in C order must be in C order")
        return DeviceArray(self.outline.reshape(shape), self.owner, self.stream)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """A copy on the host, once the stream has got this far."""
        if not self.size:
            return np.empty(self.shape, dtype or self.dtype)
        flat = self if self.flags.c_contiguous else self.copy()
        flat = flat if flat.ndim == 1 else flat.reshape([self.size])
        host: np.ndarray = flat.native.copy_to_host(stream=self.stream)
        synchronize(self.stream)
        return host.reshape(self.shape).astype(dtype or self.dtype, copy=False)

    def __getitem__(self, index: Any) -> Any:
        """One element, or a view if the index holds `...`."""
        index = index if isinstance(index, tuple) else (index,)
        if ... in index:
            return DeviceArray(self.outline[index], self.owner, self.stream)
        return np.asarray(self[*index, ...])[()]

    def __setitem__(self, index: Any, value: Any) -> None:
        target = (
            self if index is ... else self[*(index if isinstance(index, tuple) else [index]), ...]
        )
        if driver.is_simulated():
            target.outline[...] = outline_of(value)
        elif target.size:
            is_array = type(value) is DeviceArray
            source = value._with_an_axis().native if is_array else self.dtype.type(value)
            blocks = min(-(-target.size // BLOCK), MOST_BLOCKS)
            kernel = assigning_kernels()[is_array]
            configured(kernel, blocks, BLOCK, self.stream)(target._with_an_axis().native, source)

    def _with_an_axis(self) -> "DeviceArray":
        return self if self.ndim else self[None, ...]

    def __str__(self) -> str:
        return str(np.asarray(self))

    def __repr__(self) -> str:
        return f"<{self.dtype}{list(self.shape)} on a GPU>"


def outline_of(value: Any) -> Any:
    """What NumPy can ask about layout and overlap. A value on the host is its own."""
    return getattr(value, "outline", value)


def mirrored(arrays: Sequence[Any], stream: Any, copy: bool) -> list[DeviceArray]:
    """New arrays with the strides and the overlap of these, which may be on the host.

    They have their contents, or else zeros.
    """
    outlines = list(map(outline_of, arrays))
    spans = [byte_bounds(outline) for outline in outlines]
    origin = min(low for low, _ in spans) // _ALIGNMENT * _ALIGNMENT
    block = DeviceArray.empty([max(high for _, high in spans) - origin], np.uint8, stream)
    found = []
    for array, x in zip(arrays, outlines, strict=True):
        if not x.flags.aligned:
            raise ArgumentError("a GPU cannot take arrays that overlap and are not aligned")
        view = np.ndarray(x.shape, x.dtype, block.outline, x.ctypes.data - origin, x.strides)
        found.append(DeviceArray(view, block.owner, stream))
        is_uploaded = copy and type(array) is not DeviceArray
        found[-1][...] = (
            DeviceArray.from_host(array, stream) if is_uploaded else array if copy else 0
        )
    return found


def _outline_from(described: dict[str, Any]) -> np.ndarray:
    if not prod(described["shape"]):
        return np.empty(described["shape"], described["typestr"])
    fields = {key: described.get(key) for key in ("shape", "typestr", "data", "strides")}
    fields["shape"] = tuple(described["shape"])
    return np.asarray(SimpleNamespace(__array_interface__=fields | {"version": 3}))


def _require_in_host_memory(address: int, name: str) -> None:
    """The system, unlike this process, survives reading a bad address."""
    reader, writer = os.pipe()
    try:
        os.write(
            writer, _outline_from({"shape": [1], "typestr": "|u1", "data": (address, True)}).data
        )
    except OSError:
        raise ArgumentError(f"{name} is on a real GPU, which the simulator cannot read") from None
    finally:
        os.close(reader)
        os.close(writer)


def synchronize(stream: Any) -> None:
    if not driver.is_simulated():
        (stream or driver.load().default_stream()).synchronize()


def configured(kernel: Any, *configuration: Any) -> Any:
    with warnings.catch_warnings():  # numba objects to a small grid, which the user did not choose
        warnings.simplefilter("ignore")
        return kernel[configuration]


@cache
def assigning_kernels() -> tuple[Any, Any]:
    cuda = driver.load()

    def fill(target: Any, value: Any) -> None:
        for i in range(cuda.grid(1), target.size, cuda.gridsize(1)):
            target.flat[i] = value

    def copy(target: Any, source: Any) -> None:
        for i in range(cuda.grid(1), target.size, cuda.gridsize(1)):
            target.flat[i] = source.flat[i]

    return cuda.jit(fill), cuda.jit(copy)
