"""Takes device code to PTX, and on to a cubin, with no driver."""

import gc
import re
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from cuda.bindings import nvjitlink

CAPABILITY = (9, 0)


class Binary(NamedTuple):
    ptx: str
    registers: int
    spilled_bytes: int

    def instructions(self, pattern):
        """The names, such as `add.f32`, that match."""
        names = re.findall(r"^\s*(?:@!?%\w+\s+)?([a-z][\w.:]*)\s[^\n]*;", self.ptx, re.MULTILINE)
        return [name for name in names if re.search(pattern, name)]

    @property
    def float_atomics(self):
        return self.instructions(r"^(atom|red)\..*f(32|64)")

    @property
    def doubles(self):
        """All but reading a Python float, such as a global, and rounding it to float32."""
        return [
            x for x in self.instructions(r"\.f64") if x not in ("ld.param.f64", "cvt.rn.f32.f64")
        ]


def _log(handle, size_of, read):
    text = bytearray(size_of(handle))
    if text:
        read(handle, text)
    return text.decode()


def assemble(ptx, *options):
    options = ["-arch=sm_{}{}".format(*CAPABILITY), "-verbose", "-no-cache", *options]
    handle, data = nvjitlink.create(len(options), options), ptx.encode()
    try:
        nvjitlink.add_data(handle, nvjitlink.InputType.PTX, data, len(data), "kernel.ptx")
        nvjitlink.complete(handle)
        assert nvjitlink.get_linked_cubin_size(handle) > 0
        log = _log(handle, nvjitlink.get_info_log_size, nvjitlink.get_info_log)
    except nvjitlink.nvJitLinkError as error:
        error.add_note(_log(handle, nvjitlink.get_error_log_size, nvjitlink.get_error_log))
        raise
    finally:
        nvjitlink.destroy(handle)
    registers = re.findall(r"[Uu]sed (\d+) registers", log)
    spills = re.findall(r"(\d+) bytes spill", log)
    assert registers and spills, log
    return Binary(ptx, max(map(int, registers)), sum(map(int, spills)))


@contextmanager
def _without_collecting():
    """numba makes objects so fast that the collector would take a good part of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collecting()
def compile_kernel(python, signature):
    from numba import cuda

    from enzpy.runtime.gpu.ptx import compiling_for

    with compiling_for(CAPABILITY):
        return assemble(cuda.compile_ptx(python, signature, cc=CAPABILITY)[0])


@cache
@_without_collecting()
def compile_module(text):
    """Each kernel of a generated module, by name."""
    from enzpy.backend.executable import load_text
    from enzpy.runtime.gpu.ptx import ptx_of

    return {name: assemble(ptx) for name, ptx in ptx_of(load_text(text), CAPABILITY).items()}
