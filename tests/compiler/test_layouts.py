"""Optimised, compiled code gives one gradient whatever the precision or the memory layout."""

import numpy as np
import pytest

import enzpy
from enzpy.testing import check_gradient
from tests.compiler import test_passes, test_tape

RNG = np.random.default_rng(0)


def fresh_grid_each_step(u, steps):
    for t in range(steps):
        new = np.zeros_like(u) if t % 3 else u.copy()
        for j in range(1, u.shape[1]):
            for i in range(u.shape[0]):
                new[i, j] = np.sin(u[i, j - 1]) + u[i - 1, j] * u[i, j]
        u = new
    return u[1, 2] * u[-1, -1]


def row_or_vector(m, use_row):
    chosen = m[1] if use_row else np.ones(m.shape[1], m.dtype)
    for j in range(len(chosen)):
        chosen[j] *= m[0, j]
    return chosen[1] * chosen[2] + m[1, 0]


CALLS = [
    (test_tape.nonlinear_stencil, (9, 21), 3),
    (test_tape.pair_sum, (9, 3)),
    (test_tape.bodies, (19,), 2),
    (test_passes.cheapest_path, (6, 7)),
    (test_passes.periodic, (37,)),
    (fresh_grid_each_step, (9, 5), 4),
    (row_or_vector, (3, 4), True),
]
FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x[::-1], 2, axis=-1)[..., ::2][::-1],
    "single": lambda x: x.astype(np.float32),
}


def pulled_back(f, x, rest):
    value, pullback = enzpy.vjp(f, x, *rest)
    return pullback(np.ones_like(value))[0]


@pytest.mark.sampled(2)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0].__name__)
def test_the_gradient_does_not_depend_on_how_the_array_is_stored(call, form):
    f, shape, *rest = call
    x = RNG.uniform(0.2, 1.2, shape).astype(np.float32).astype(float)
    with enzpy.settings.override(jit=False, optimize=False):
        check_gradient(f, x, *rest)
        expected = pulled_back(f, x, rest)
    given = FORMS[form](x)
    found = (
        pulled_back(f, given, rest) if f is test_passes.periodic else enzpy.grad(f)(given, *rest)
    )
    assert found.dtype == given.dtype
    tolerance = 1e-4 if form == "single" else 1e-12
    np.testing.assert_allclose(found, expected, atol=tolerance * np.abs(expected).max(), rtol=0)


def test_a_function_with_hundreds_of_branches_is_compiled_in_pieces(tmp_path):
    lines = ["def f(x):", "    s = 0.1", "    for t in range(len(x)):"]
    for k in range(130):
        lines += [f"        if x[t] > {k / 130}:", f"            s = 0.9 * s + x[t - 1] * {k % 7}"]
    file = tmp_path / "branches.py"
    file.write_text("\n".join([*lines, "    return s", ""]))
    namespace = {}
    exec(compile(file.read_text(), file, "exec"), namespace)
    x = np.array([0.3, 0.95, 0.61]) + 0.001
    assert (
        enzpy.source(enzpy.Reverse, namespace["f"], enzpy.Duplicated(x, 0 * x)).count("@kernel") > 4
    )
    check_gradient(namespace["f"], x)
