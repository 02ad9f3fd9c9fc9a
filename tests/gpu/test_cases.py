"""Every case in every mode: right, free of races, and compiled without spills."""

import numba
import pytest

from tests.gpu.cases import CASES, KERNELS
from tests.gpu.checks import examine
from tests.gpu.compiling import compile_kernel
from tests.gpu.modes import MODES


@pytest.mark.sampled(4)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", CASES)
def test_case(name, mode, device, simulator):
    case = CASES[name]
    binaries = examine(device, simulator, MODES[mode], name, same_stores=case.same_stores)
    if case.is_single and not case.has_sine:
        assert not {kernel: binary.doubles for kernel, binary in binaries if binary.doubles}
    if name == "saxpy":  # One atomic adds up the derivative by the scalar, once for each block.
        assert sum(len(binary.float_atomics) for _, binary in binaries) == (mode != "forward")


@pytest.mark.parametrize("name", KERNELS)
def test_the_kernel_itself_compiles(name):
    """The simulator accepts code that a GPU would not."""
    case = KERNELS[name]
    binary = compile_kernel(
        (case.twin or case.program).py_func, tuple(map(numba.typeof, case.args))
    )
    print(f"{name}: {binary.registers} registers")
    assert binary.spilled_bytes == 0
