"""Finds the races of uncompiled parts by logging their accesses, so no luck in timing is needed."""

import contextlib
import sys
from collections import defaultdict
from unittest import mock

import numpy as np

from enzpy.runtime.kernel import Kernel
from enzpy.runtime.threads import plan, team


class Race(Exception):
    pass


class Logged(np.ndarray):
    """A view that tells the running launch which cells are touched through it."""

    launch = None

    def note(self, action, index=...):
        if Logged.launch:
            Logged.launch.note(self, index, action)

    def __getitem__(self, index):
        found = super().__getitem__(index)
        if not (isinstance(found, np.ndarray) and np.may_share_memory(found, self)):
            self.note("atomic" if _in_atomic_add() else "read", index)
        return found

    def __setitem__(self, index, value):
        self.note("atomic" if _in_atomic_add() else "write", index)
        super().__setitem__(index, _plain(value, "read"))

    def copy(self, order="C"):
        return _plain(self, "read").copy(order)

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        if "out" in options:
            options["out"] = tuple(_plain(x, "write") for x in options["out"])
        return getattr(ufunc, method)(*(_plain(x, "read") for x in inputs), **options)


def _in_atomic_add():
    return sys._getframe(2).f_code.co_name == "atomic_add"


def _plain(value, action):
    if not isinstance(value, Logged):
        return value
    value.note(action)
    return value.view(np.ndarray)


class Launch:
    def __init__(self):
        self.part = None
        self.touches = {action: defaultdict(set) for action in ("read", "write", "atomic")}
        self._addresses = {}  # it keeps each array alive, or a later part might get its memory

    def note(self, array, index, action):
        if id(array) not in self._addresses:
            axes = np.indices(array.shape, sparse=True)
            offsets = sum(axis * stride for axis, stride in zip(axes, array.strides, strict=True))
            self._addresses[id(array)] = array, np.asarray(array.ctypes.data + offsets)
        for address in self._addresses[id(array)][1][index].ravel().tolist():
            self.touches[action][address].add(self.part)

    def check(self):
        for change, other in (
            ("write", "write"),
            ("write", "read"),
            ("write", "atomic"),
            ("atomic", "read"),
        ):
            for address, parts in self.touches[change].items():
                others = self.touches[other].get(address)
                if others and len(parts | others) > 1:
                    raise Race(f"one cell has a {change} in {parts} and a {other} in {others}")


def _run_last_first(tasks):
    launch = Logged.launch = Launch()
    call, results, errors = Kernel.__call__, {}, {}

    def call_logged(kernel, *args):
        return call(kernel, *(x.view(Logged) if type(x) is np.ndarray else x for x in args))

    with mock.patch.object(Kernel, "__call__", call_logged):
        for launch.part in reversed(range(len(tasks))):
            try:
                results[launch.part] = tasks[launch.part]()
            except Exception as error:
                errors[launch.part] = error
    Logged.launch = None
    launch.check()
    if errors:
        raise errors[min(errors)]  # as the pool does
    return launch, [results[part] for part in range(len(tasks))]


@contextlib.contextmanager
def watched(threads=3):
    """Cuts even the shortest loops, and raises `Race`. Gives a list that gains each launch."""
    launches = []

    def run_together(tasks):
        launch, results = _run_last_first(tasks)
        launches.append(launch)
        return results

    with (
        mock.patch.object(plan, "run_together", run_together),
        mock.patch.multiple(team, GRAIN=1, thread_count=lambda: threads),
    ):
        yield launches
