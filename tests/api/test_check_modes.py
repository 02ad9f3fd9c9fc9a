"""`check_gradient` in each mode: it passes what is right, and fails what is wrong."""

import math

import numpy as np
import pytest

from enzpy import ArgumentError, Const, settings, stop_gradient
from enzpy.errors import MissingRuleError
from enzpy.testing import check_gradient, passes
from tests.api.common import Model, predict, product, sum_squares, vec

MODES = ("reverse", "forward", "batch", "second")


@pytest.fixture(autouse=True)
def uncompiled():
    with settings.override(jit=False):
        yield


def scale(x, a):
    for i in range(len(x)):
        x[i] *= a * a


def fill(out, x):
    for i in range(len(x)):
        out[i + 1] = math.sin(x[i])


def rotate(z, w):
    z[0] *= w
    return z[0] * np.conj(z[1]), abs(w)


def wrong_write(x, a):
    total = x[0] * a
    x[0] = x[0] * stop_gradient(a)
    return total


@pytest.mark.parametrize(
    "f, args",
    [
        (product, (2.0, 3.0)),
        (sum_squares, (vec(1, 2).astype("f"),)),
        (predict, (Model(2.0, vec(1, 2), 2),)),
        (lambda p, n: [p[0] * p[1], (n, None, p[0] ** n)], ([vec(1, 2), 3.0], 2)),
        (lambda a, b: a * a * stop_gradient(b), (2.0, Const(3.0))),
        (scale, (vec(1, 2), 1.0)),
        (fill, (vec(np.inf, np.nan, 0), vec(1, 2))),
        (rotate, (np.array([1 + 2j, 3 - 1j]), 0.5 + 2j)),
        (lambda a: np.exp(1j * a), (0.7,)),
    ],
)
def test_right_derivatives_pass_in_every_mode(f, args):
    before = [np.copy(arg) for arg in args if isinstance(arg, np.ndarray)]
    check_gradient(f, *args, modes=MODES)
    for kept, arg in zip(before, (a for a in args if isinstance(a, np.ndarray)), strict=True):
        np.testing.assert_array_equal(arg, kept)


@pytest.mark.parametrize("mode", MODES)
def test_failure_names_the_mode_and_the_argument(mode):
    with pytest.raises(AssertionError, match=f"in [a-z ]*{mode} mode, the slope by `b`"):
        check_gradient(lambda a, b: a * a + b * stop_gradient(b), 2.0, 3.0, modes=mode)


@pytest.mark.parametrize("mode", MODES)
def test_final_contents_are_checked(mode):
    # With `a` at 1 the write changes nothing, but its derivative is still wrong.
    with pytest.raises(AssertionError, match=f"{mode} mode.* by `a`.* final contents of `x`"):
        check_gradient(wrong_write, vec(2), 1.0, modes=[mode])


def test_written_argument_is_checked_unless_it_is_const():
    with pytest.raises(AssertionError, match="final contents of `x`"):
        check_gradient(wrong_write, vec(2), 3.0, argnums=1)
    check_gradient(wrong_write, Const(vec(2)), 3.0, modes=MODES)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "f",
    [
        lambda z: z.real**2 + stop_gradient(z.imag) * z.imag,
        lambda z: z * z + 1j * abs(z) * stop_gradient(abs(z)),
    ],
)
def test_imaginary_parts_are_checked(f, mode):
    with pytest.raises(AssertionError, match=f"{mode} mode, the slope by `z`"):
        check_gradient(f, 1 + 2j, modes=mode)


def test_only_second_mode_sees_a_wrong_curvature():
    def linearised(x, a):
        x0, a0 = stop_gradient(x), stop_gradient(a)
        return x0 * a + x * a0 - x0 * a0

    check_gradient(linearised, vec(1, 2), 3.0, modes=MODES[:3])
    with pytest.raises(AssertionError, match="second mode, the slope by `a` of the slope by `x`"):
        check_gradient(linearised, vec(1, 2), 3.0, modes="second")


def faulty(monkeypatch, before=None, after=None):
    """Stands in for a wrong rule, which may be wrong in one mode only."""
    autodiff = passes.autodiff

    def call(mode, f, *args, **options):
        if before:
            before(mode, args[0])
        outcome = autodiff(mode, f, *args, **options)
        if after:
            after(mode, args[0])
        return outcome

    monkeypatch.setattr(passes, "autodiff", call)


def wobble(x):
    x[0] = math.sin(x[0])


@pytest.mark.parametrize("direction", ["forward", "reverse"])
def test_last_lane_of_each_batch_is_checked(monkeypatch, direction):
    right = getattr(passes, f"{direction}_batch")

    def spoilt(*args):
        values, lanes = right(*args)
        shadows = lanes[-1].final if direction == "forward" else lanes[-1]
        shadows[0] *= 1.001
        return values, lanes

    monkeypatch.setattr(passes, f"{direction}_batch", spoilt)
    check_gradient(wobble, vec(1))
    with pytest.raises(AssertionError, match=f"in {direction} batch mode, the slope by `x`"):
        check_gradient(wobble, vec(1), modes="batch")


def test_overwriting_a_shadow_is_caught(monkeypatch):
    faulty(monkeypatch, before=lambda mode, arg: arg.dval.fill(0))
    with pytest.raises(AssertionError, match="`x` is not added to the shadow"):
        check_gradient(sum_squares, vec(1, 2), modes="reverse")


def test_writing_what_is_only_read_is_caught(monkeypatch):
    faulty(monkeypatch, after=lambda mode, arg: (arg.dval if mode.forward else arg.val).fill(0))
    with pytest.raises(AssertionError, match="`x` is only read, but its tangent changes"):
        check_gradient(sum_squares, vec(1, 2), modes="forward")
    with pytest.raises(AssertionError, match="final contents of `x` differ"):
        check_gradient(sum_squares, vec(1, 2), modes="reverse")


def without_rules(monkeypatch, *missing):
    def refuse(mode, arg):
        if ("forward" if mode.forward else "reverse") in missing:
            raise MissingRuleError("no rule")

    faulty(monkeypatch, before=refuse)


@pytest.mark.parametrize("missing, other", [("forward", "reverse"), ("reverse", "forward")])
def test_default_skips_a_mode_without_a_rule(monkeypatch, missing, other):
    without_rules(monkeypatch, missing)
    check_gradient(product, 2.0, 3.0)
    with pytest.raises(AssertionError, match=f"in {other} mode"):
        check_gradient(lambda a: a * stop_gradient(a), 2.0)
    with pytest.raises(MissingRuleError):
        check_gradient(product, 2.0, 3.0, modes=("reverse", "forward"))


def test_default_needs_one_mode(monkeypatch):
    without_rules(monkeypatch, "forward", "reverse")
    with pytest.raises(MissingRuleError):
        check_gradient(product, 2.0, 3.0)


@pytest.mark.parametrize("modes", [(), "sideways", ["reverse", "judge"], 3])
def test_unknown_modes_are_refused(modes):
    with pytest.raises(ArgumentError, match="modes takes"):
        check_gradient(product, 2.0, 3.0, modes=modes)
