"""The device code that only a real GPU runs must at least compile."""

import numba as nb
import pytest
from numba import cuda

from enzpy.devices.arrays import assigning_kernels
from enzpy.runtime import gpu
from enzpy.runtime.gpu import hardware
from tests.gpu.compiling import compile_kernel

REALS = pytest.mark.parametrize("real", [nb.float32, nb.float64], ids=str)
OPERANDS = {
    **dict.fromkeys([*hardware._UNARY, "signbit", "truncate"], "x[0]"),
    **dict.fromkeys(hardware._BINARY, "x[0], x[1]"),
    **dict.fromkeys(["ldexp", "powi", "polygamma"], "x[0], n"),
    "fma": "x[0], x[1], x[2]",
}
OTHERS = "add_anywhere add_by_warp are_apart launching stop take without_axes".split()


def test_the_table_is_complete():
    assert {*OPERANDS, *OTHERS} == {*hardware.__all__}


def compile_calls(names, real):
    """All in one kernel, which costs a fraction of one for each."""
    lines = [f"out[{k}] = gpu.{name}({OPERANDS[name]})" for k, name in enumerate(names)]
    namespace = {"gpu": gpu, "__name__": __name__}
    exec("def calls(x, n, out):\n    " + "\n    ".join(lines), namespace)
    binary = compile_kernel(namespace["calls"], (real[::1], nb.int64, real[::1]))
    assert len(binary.instructions(r"^st\.(global\.)?[fbu](32|64)")) >= len(names)
    return binary


def test_maths_in_float64():
    assert compile_calls(OPERANDS, nb.float64).doubles


def test_maths_in_float32():
    in_double = ["sin", "cos", "tan", "polygamma"]  # wholly, or for large arguments
    assert compile_calls(in_double, nb.float32).doubles
    assert not compile_calls([x for x in OPERANDS if x not in in_double], nb.float32).doubles


def updates(x, y):
    i = cuda.grid(1)
    if not gpu.are_apart(x, y):
        gpu.stop(ValueError, "they overlap")
    gpu.add_by_warp(x, 0, gpu.take(y, (i, 0)))
    gpu.add_anywhere(y, (i, 1), gpu.without_axes(x)[()])


@REALS
def test_updates(real):
    binary = compile_kernel(updates, (real[::1], real[:, ::1]))
    assert binary.instructions("^shfl")
    assert binary.instructions(rf"exch\.b{real.bitwidth}")
    assert {name[-3:] for name in binary.float_atomics} == {f"f{real.bitwidth}"}


@pytest.mark.parametrize("array", [nb.float32[::1], nb.float64[:, :], nb.int64[::1, :]], ids=str)
def test_assigning_kernels(array):
    fill, copy = assigning_kernels()
    source = array.copy(layout="A")
    for kernel, given in ((fill, array.dtype), (copy, source)):
        binary = compile_kernel(kernel.py_func, (array, given))
        assert binary.instructions(r"^st\.")
        assert binary.spilled_bytes == 0
