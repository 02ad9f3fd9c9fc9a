"""Scalar types where paths join, and where numba's rules differ from Python's."""

import sys

import numba
import numpy as np
import pytest

import enzpy

pytestmark = pytest.mark.usefixtures("uncompiled")


@pytest.fixture
def uncompiled():
    with enzpy.settings.override(jit=False, verify=True):
        yield


@numba.njit
def scaled_by_integers(x, k):
    return x * (k[0] * k[0]) + x * ((k[0] > 0) + (k[0] > 1))


def test_jitted_code_widens_integers_as_numba_does():
    k = np.array([70_000], np.int32)
    assert enzpy.value_and_grad(scaled_by_integers)(1.0, k) == (
        scaled_by_integers(1.0, k),
        49e8 + 2,
    )


@numba.njit("float64(float64, int64)")
def times_count(x, count):
    return x * count


def calls_with_a_float_count(x):
    return times_count(x, x)


def test_an_explicit_signature_casts_the_arguments():
    assert enzpy.value_and_grad(calls_with_a_float_count)(2.5) == (calls_with_a_float_count(2.5), 2)


@numba.njit
def first(x):
    return x[0]


def test_a_jitted_callee_returns_pythons_own_float():
    value, _ = enzpy.value_and_grad(lambda x: first(x))(np.ones(1, np.float32))
    assert type(value) is float


def offset_pixel(x, pixels, use_default):
    level = 200 if use_default else pixels[0]
    return (level + 60) * x


def test_a_python_int_that_meets_a_narrow_one_stays_wide():
    assert enzpy.grad(offset_pixel)(1.0, np.ones(1, np.uint8), True) == 260


def counts_signs(x, use_default):
    a = 0.5 if use_default else x[0]
    return ((a > 0) + (a > -1)) * x[1]


def test_a_sum_of_bools_that_depends_on_the_path_is_refused():
    assert enzpy.grad(counts_signs)(np.array([-0.5, 3.0]), False).tolist() == [0, 1]
    with pytest.raises(enzpy.UnsupportedError, match="Python's bools on some paths"):
        enzpy.grad(counts_signs)(np.array([-0.5, 3.0]), True)


def uses_a_refused_value(a):
    flat = a.newbyteorder()
    flat[1] *= flat[2]
    return a[0, 1]


def test_a_refusal_has_no_echo():
    with pytest.raises(enzpy.UnsupportedError) as caught:
        enzpy.grad(uses_a_refused_value)(np.ones((2, 2)))
    assert str(caught.value).count("test_types.py:") == 1


def formats_then_writes(x):
    message = f"{x}"
    x[0] = 7.0
    raise ValueError(message)


def test_a_string_shows_an_array_as_it_was():
    with pytest.raises(ValueError, match=r"\[1\.\]"):
        enzpy.grad(formats_then_writes)(np.ones(1))


def with_details(x, full_output=False):
    return (x * x, 3) if full_output else x * x


def test_a_flag_may_decide_a_type():
    for _ in range(2):
        assert enzpy.vjp(with_details, 2.0)[0] == 4.0
        assert enzpy.vjp(with_details, 2.0, True)[0] == (4.0, 3)
        assert enzpy.vjp(with_details, 2.0, False)[0] == 4.0


def test_a_zero_numerator_has_no_slope_by_a_subnormal_denominator():
    assert enzpy.grad(lambda a, b: a / b, 1)(0.0, 1e-310) == 0


def horner(coefficients, x):
    total = sys.float_info.min * 0
    for k in range(0, len(coefficients), 2)[::-1]:
        total = total * x + coefficients[k]
    return total


def test_a_range_can_be_reversed_by_a_slice():
    assert enzpy.grad(horner)(np.ones(5), 2.0).tolist() == [1, 0, 2, 0, 4]


def doubles_and_copies(x):
    for i in range(len(x)):
        x[i] *= 2
    return x.copy()


def test_a_seed_of_the_wrong_shape_is_refused_before_any_write():
    x = np.ones(3)
    with pytest.raises(enzpy.ArgumentError, match="seed"):
        enzpy.autodiff(enzpy.Reverse, doubles_and_copies, enzpy.Duplicated(x, 0 * x), seed=[1, 1])
    assert x.tolist() == [1, 1, 1]
