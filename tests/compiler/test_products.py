"""Matrix products, compiled: by BLAS, and by loops where BLAS would not do."""

import subprocess
import sys

import numpy as np
import pytest

import enzpy
import enzpy.testing
from tests.compiler.generated import code, count

RNG = np.random.default_rng(0)
SIDES = [
    (9, 11, 13),
    (2, 3, 2),
    (1, 40, 30),
    (40, 1, 30),
    (40, 30, 1),
    (1, 300, 1),
    (0, 9, 40),
    (30, 0, 30),
]


def product(a, b):
    return a @ b


def inner_part(a, b):
    return a[1:-1, 1:] @ b[:-1, 2:]


def test_adjoints_accumulate_into_the_shadows():
    lines = code(product, np.ones((2, 2)), np.ones((2, 2)))
    assert count(lines, "add_times(matrix(d_a") == 1


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("orders", ["CC", "FC", "CF"])
def test_every_size_and_order(dtype, orders):
    tolerance = 100 * np.finfo(dtype).eps
    for m, k, n in SIDES:
        a, b = (
            RNG.normal(size=s).astype(dtype, order=o)
            for s, o in zip(((m, k), (k, n)), orders, strict=True)
        )
        seed = RNG.normal(size=(m, n)).astype(dtype)
        value, pullback = enzpy.vjp(product, a, b)
        for pair in zip((value, *pullback(seed)), (a @ b, seed @ b.T, a.T @ seed), strict=True):
            np.testing.assert_allclose(*pair, tolerance, tolerance, strict=True)


def test_parts_of_matrices():
    a, b = RNG.normal(size=(12, 10)), RNG.normal(size=(10, 14))
    enzpy.testing.check_gradient(inner_part, a, b, argnums=(0, 1))


@pytest.mark.parametrize("jit", [True, False])
@pytest.mark.parametrize("side", [3, 12])
def test_zero_times_infinity_is_zero_in_a_derivative(side, jit):
    a, b = RNG.normal(size=(2, side, side))
    seed, tame = np.ones((side, side)), b.copy()
    seed[:, 1], b[0, 1], b[2, 1] = 0, np.inf, np.nan
    with enzpy.settings.override(jit=jit):
        value, pullback = enzpy.vjp(product, a, b)
        np.testing.assert_allclose(pullback(seed)[0], seed @ tame.T)
        assert np.isnan(value[:, 1]).all()
        seed[0, 1] = 1
        found = pullback(seed)[0]
        assert found[0, 0] == np.inf and np.isnan(found[0, 2])
        np.testing.assert_allclose(found[1:], seed[1:] @ tame.T)
        seed[1, 2] = -np.inf
        a[1, 0] = 0
        assert np.isinf(enzpy.vjp(product, a, tame)[1](seed)[1][:, 2]).tolist() == [
            k > 0 for k in range(side)
        ]


def test_cached_code_finds_blas_in_a_new_process(tmp_path):
    script = tmp_path / "square.py"
    script.write_text(
        "import sys\nimport numpy as np\nimport enzpy\n"
        "def f(a):\n    return np.sum(a @ a)\n"
        "print(enzpy.grad(f)(np.ones((9, 9)))[0, 0], 'libcst' in sys.modules)\n"
    )
    runs = [subprocess.check_output([sys.executable, script], text=True) for _ in range(2)]
    assert runs == ["18.0 True\n", "18.0 False\n"]
