import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from examples import symbolic_regression as example

FORMULAS = [*example.RIVALS, example.FORMULA]
DTYPES = [np.float32, np.float64, np.complex128]

IN_THE_SIMULATOR = """
import sys
import numpy as np
from examples import symbolic_regression as example

assert "numba.cuda" not in sys.modules
trees = example.encode([*example.RIVALS, example.FORMULA])
found = {}
for dtype in ("float32", "float64"):
    gradient = example.on_gpu(trees, *example.observations(5, dtype), block=3)
    found[f"losses {dtype}"], found[dtype] = gradient(example.first_guesses(4, dtype))
np.savez(sys.argv[1], **found)
"""


def written_out(constants, x, y):
    """The losses of `FORMULAS`, without the interpreter."""
    (a, b, c, d), (x0, x1) = constants, x.T
    values = [
        a[0] * x0 + a[1] * x1 + a[2],
        b[0] * np.cos(x1 * b[1]) - b[2] * x0,
        (c[0] * x1 + c[1]) / (x0 * x0 + np.exp(c[2])),
        d[0] * np.exp(d[1] * x0) * np.sin(x1 + d[2]) + d[3],
    ]
    return np.sum(abs(values - y) ** 2, axis=1)


def finite_differences(constants, x, y):
    constants = constants.astype(np.result_type(constants, float))
    slopes = np.zeros_like(constants)
    for k, step in enumerate(1e-6 * np.eye(constants.shape[1])):
        for unit in (1, 1j) if np.iscomplexobj(constants) else (1,):
            up, down = (written_out(constants + sign * unit * step, x, y) for sign in (1, -1))
            slopes[:, k] += unit * (up - down) / 2e-6
    return slopes


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_tree_has_its_gradient_and_the_formula_is_recovered(dtype):
    x, y = example.observations(40, dtype)
    constants = example.first_guesses(len(FORMULAS), dtype)
    losses, gradients = example.on_cpu(example.encode(FORMULAS), x, y)(constants)
    tolerance = 1e-4 if dtype is np.float32 else 1e-6
    assert gradients.dtype == dtype
    np.testing.assert_allclose(losses, written_out(constants, x, y), rtol=tolerance)
    np.testing.assert_allclose(gradients, finite_differences(constants, x, y), rtol=tolerance)

    formula, fitted = example.main(dtype, starts=3, points=48)
    assert formula == example.FORMULA
    assert fitted.dtype == dtype
    truth = example.COMPLEX_TRUTH if dtype is np.complex128 else example.TRUTH
    np.testing.assert_allclose(fitted, truth, atol=1e-3)


@pytest.mark.parametrize("formula", ["c +", "sin", "c x0", "c " * 17 + "+ " * 16])
def test_a_formula_that_misuses_the_stack_is_refused(formula):
    with pytest.raises(ValueError, match="stack"):
        example.encode([formula])


def test_one_launch_gives_what_the_cpu_does(tmp_path):
    subprocess.run(
        [sys.executable, "-c", IN_THE_SIMULATOR, tmp_path / "found.npz"],
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"},
        cwd=Path(__file__).parent.parent,
        check=True,
    )
    gradient = example.on_cpu(example.encode(FORMULAS), *example.observations(5, float))
    losses, gradients = gradient(example.first_guesses(len(FORMULAS), float))
    with np.load(tmp_path / "found.npz") as found:
        for dtype, tolerance in (("float32", 1e-4), ("float64", 1e-12)):
            assert found[dtype].dtype == dtype
            np.testing.assert_allclose(found[f"losses {dtype}"], losses, rtol=tolerance)
            np.testing.assert_allclose(found[dtype], gradients, rtol=tolerance)


def test_numba_compiles_the_kernel_as_it_is_written():
    """The simulator accepts calls that a device does not have."""
    from numba import cuda, float32, int32

    from enzpy.runtime.gpu.ptx import compiling_for

    trees, rows, vector = (int32[:, ::1], int32[:, ::1], int32[::1]), float32[:, ::1], float32[::1]
    kernel = example.squared_errors_kernel().py_func
    with compiling_for((9, 0)):
        ptx, _ = cuda.compile_ptx(kernel, (*trees, rows, rows, vector, vector), cc=(9, 0))
    assert "add.f32" in ptx
