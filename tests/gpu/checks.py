"""The three checks that every generated kernel goes through."""

import linecache
from contextlib import contextmanager
from unittest import mock

from enzpy import settings
from tests.gpu.compiling import compile_module
from tests.gpu.races import detecting_races


@contextmanager
def recording_modules():
    """Gives the texts of the generated modules whose kernels are launched."""
    from enzpy.runtime.gpu.workspace import DeviceWorkspace

    texts, launch = set(), DeviceWorkspace.launch

    def recording(workspace, kernel, *args):
        texts.add("".join(linecache.getlines(kernel.python.__code__.co_filename)))
        launch(workspace, kernel, *args)

    with mock.patch.object(DeviceWorkspace, "launch", recording):
        yield texts


def _plainly(check, *args):
    with settings.override(verify=True), recording_modules() as texts:
        check(*args)
    return texts


def _watched(same_stores, check, *args):
    with detecting_races(same_stores) as launched:
        texts = _plainly(check, *args)
    assert launched
    return texts


def examine(device, simulator, check, *args, same_stores=False):
    """Runs `check` plainly and under the race detector, and compiles all that it generated."""
    texts = device(_plainly, check, *args) | simulator(_watched, same_stores, check, *args)
    binaries = [pair for text in sorted(texts) for pair in compile_module(text).items()]
    assert binaries
    for name, binary in binaries:  # `pytest -rP` shows this
        print(f"{name}: {binary.registers} registers, {binary.spilled_bytes} bytes spilled")
    assert not [name for name, binary in binaries if binary.spilled_bytes]
    return binaries
