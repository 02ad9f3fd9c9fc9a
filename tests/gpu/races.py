"""Finds races from a log of every access, whether or not they happened to spoil the result.

It takes over the simulator's launches. Threads take turns in a fixed order, from one barrier to
the next, so a run is repeatable. The order is backwards, and fresh memory holds NaN, because the
plain simulator hides what depends on either.
"""

import sys
import threading
from collections import defaultdict
from contextlib import contextmanager
from itertools import combinations
from typing import NamedTuple
from unittest import mock

import numpy as np


class RaceError(AssertionError):
    pass


class Access(NamedTuple):
    how: str  # "read", "write", or "atomic" and its operation
    block: tuple
    thread: tuple
    epoch: int  # the number of barriers that the thread has passed
    value: object

    def __str__(self):
        return f"{self.how} by thread {self.thread} of block {self.block} in epoch {self.epoch}"


def _collide(a, b, same_stores):
    if a.block == b.block and (a.thread == b.thread or a.epoch != b.epoch):
        return False
    if a.how == b.how == "write":
        return not (same_stores and a.value == b.value)
    return a.how != b.how  # An atomic add does not commute with an exchange, for one.


class _Log:
    def __init__(self):
        self.cells, self.names = defaultdict(dict), {}

    def watch(self, name, array):
        """Cells go by address, so that views and aliases meet."""
        addresses = np.full(array.shape, array.ctypes.data)
        for index, stride in zip(np.indices(array.shape, sparse=True), array.strides, strict=True):
            addresses += index * stride
        return _Watched(self, name, array, addresses)

    def add(self, name, address, how, value=None):
        me = threading.current_thread()
        self.cells[address][Access(how, me.block, me.place, me.epoch, value)] = name

    def require_no_race(self, kernel, same_stores):
        for accesses in self.cells.values():
            if len({a.how for a in accesses}) == 1 and next(iter(accesses)).how != "write":
                continue
            for a, b in combinations(accesses, 2):
                if _collide(a, b, same_stores):
                    raise RaceError(f"{kernel} races on {accesses[a]}: {a}, and {b}")


class _Watched:
    """Has only what a kernel's array has, so that no access can go round the log."""

    def __init__(self, log, name, array, addresses):
        self._log, self._name, self._ary, self._addresses = log, name, array, addresses
        self.shape, self.size, self.ndim = array.shape, array.size, array.ndim
        self.dtype, self.strides = array.dtype, array.strides

    def _view(self, take):
        return _Watched(self._log, self._name, take(self._ary), take(self._addresses))

    def __len__(self):
        return len(self._ary)

    @property
    def flat(self):
        assert self._ary.flags.c_contiguous
        return self.reshape(-1)

    def reshape(self, shape):
        return self._view(lambda x: x.reshape(shape))

    def note(self, index, how, value=None):
        self._log.add(self._name, int(self._addresses[index]), how, value)

    def __getitem__(self, index):
        value = self._ary[index]
        if isinstance(value, np.ndarray):
            return self._view(lambda x: x[index])
        self.note(index, "read")
        return value

    def __setitem__(self, index, value):
        self._ary[index] = value
        self.note(index, "write", self._ary[index])


class _Atomics:
    def __init__(self, plain):
        self._plain = plain

    def __getattr__(self, how):
        def atomic(array, index, *operands):
            if isinstance(array, _Watched):
                array.note(index, f"atomic {how.replace('sub', 'add')}")
            return getattr(self._plain, how)(getattr(array, "_ary", array), index, *operands)

        return atomic


def _unwritten(shape, dtype):
    dtype = np.dtype(getattr(dtype, "name", dtype))
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = 0xFF if dtype.kind == "f" else 0x55
    return array


class _Local:
    array = staticmethod(_unwritten)


class _Shared:
    """Each block has its own."""

    def __init__(self, log, dynamic_bytes):
        self._log, self._bytes, self._arrays = log, dynamic_bytes, {}

    def array(self, shape, dtype):
        caller, block = sys._getframe(1), threading.current_thread().block
        if shape == 0:
            cells = self._arrays.setdefault(block, np.full(self._bytes, 0xFF, np.uint8))
            dtype = np.dtype(getattr(dtype, "name", dtype))
            whole = cells[: self._bytes - self._bytes % dtype.itemsize].view(dtype)
            return self._log.watch("dynamic shared memory", whole)
        key = block, caller.f_code, caller.f_lasti
        if key not in self._arrays:
            name = f"the shared array of line {caller.f_lineno}"
            self._arrays[key] = self._log.watch(name, _unwritten(shape, dtype))
        return self._arrays[key]


class _Thread(threading.Thread):
    def __init__(self, work, block, place):
        from numba.cuda.simulator.kernelapi import Dim3

        super().__init__(daemon=True)
        self.work, self.block, self.place, self.epoch = work, block, place, 0
        self.blockIdx, self.threadIdx = Dim3(*block), Dim3(*place)
        self.barrier = self.error = None
        self.is_abandoned = False
        self._turn, self._pause = threading.Lock(), threading.Lock()
        self._turn.acquire()
        self._pause.acquire()

    def run(self):
        try:
            self.work()
        except Exception as error:
            self.error = error
        finally:
            self.barrier = None
            self._pause.release()

    def syncthreads(self):
        caller = sys._getframe(2)
        self.barrier = caller.f_code.co_name, caller.f_lineno
        self._pause.release()
        self._turn.acquire()
        if self.is_abandoned:
            raise SystemExit
        self.epoch += 1

    def advance(self):
        """To the next barrier, or to the end."""
        if self.barrier:
            self._turn.release()
        else:
            self.start()
        self._pause.acquire()
        if self.error:
            raise self.error


def _run_block(name, work, block, shape):
    threads = [_Thread(work, block, place) for place in np.ndindex(*shape)][::-1]
    try:
        while True:
            for thread in threads:
                thread.advance()
            barriers = {thread.barrier for thread in threads}
            if barriers == {None}:
                return
            if len(barriers) > 1:
                raise RaceError(f"{name} has a divergent barrier: threads stop at {barriers}")
    finally:
        for thread in (thread for thread in threads if thread.barrier):
            thread.is_abandoned = True
            thread.advance()


def _launch(kernel, args, same_stores):
    from numba.cuda.simulator import kernelapi
    from numba.cuda.simulator.kernel import _push_kernel_context

    log, code = _Log(), kernel.py_func.__code__
    arrays = [getattr(arg, "_ary", arg) for arg in args]
    passed = [
        log.watch(f"`{name}`", x) if isinstance(x, np.ndarray) else x
        for name, x in zip(code.co_varnames, arrays, strict=False)
    ]
    module = kernelapi.FakeCUDAModule(kernel.grid_dim, kernel.block_dim, 0)
    module._shared, module._local = _Shared(log, kernel.dynshared_size), _Local()
    module._atomic = _Atomics(module.atomic)
    with _push_kernel_context(module), kernelapi.swapped_cuda_module(kernel.py_func, module):
        for block in reversed(list(np.ndindex(*kernel.grid_dim))):
            _run_block(code.co_name, lambda: kernel.py_func(*passed), block, kernel.block_dim)
    log.require_no_race(code.co_name, same_stores)
    return code.co_name


@contextmanager
def detecting_races(same_stores=False):
    """Gives the names of the kernels launched. `same_stores` lets threads store equal values."""
    from numba import cuda
    from numba.cuda.simulator.kernel import FakeCUDAKernel, _get_kernel_context

    plain_call, launched = FakeCUDAKernel.__call__, []

    def call(kernel, *args):
        if _get_kernel_context() is not None:
            return plain_call(kernel, *args)
        return launched.append(_launch(kernel, args, same_stores))

    def device_array(shape, dtype=np.float64, stream=0):
        return cuda.to_device(_unwritten(shape, dtype))

    with (
        mock.patch.object(FakeCUDAKernel, "__call__", call),
        mock.patch.object(cuda, "device_array", device_array),
    ):
        yield launched
