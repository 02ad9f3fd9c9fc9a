"""What is read off PTX and the assembler's log must be there to find."""

import numba as nb
from numba import cuda

from tests.gpu.compiling import assemble, compile_kernel


def widened(x):
    cuda.atomic.add(x, 0, x[1] * 0.1)


def test_doubles_and_atomics_are_seen():
    binary = compile_kernel(widened, (nb.float32[::1],))
    assert any(name.startswith("mul") for name in binary.doubles)
    assert len(binary.float_atomics) == 1


def crowded(x):
    cells = cuda.local.array(32, nb.float64)
    for k in range(32):
        cells[k] = x[k]
    cuda.syncthreads()
    for k in range(32):
        x[k] = cells[31 - k]


def test_spills_are_seen():
    roomy = compile_kernel(crowded, (nb.float64[::1],))
    assert roomy.spilled_bytes == 0
    assert assemble(roomy.ptx, "-maxrregcount=24").spilled_bytes > 0
