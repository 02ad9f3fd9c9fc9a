"""A wrong call of `autodiff` is refused before anything is written, also after right ones."""

import numpy as np
import pytest

import enzpy
from enzpy import (
    Active,
    ArgumentError,
    Const,
    Duplicated,
    DuplicatedNoNeed,
    MixedDuplicated,
    Reverse,
    autodiff,
)
from tests.api.common import CALLS, Model, predict, product, read_only, same, squares, vec


def update(out, x, a):
    for i in range(2):
        out[i] = a * x[i]
    return out[0]


# In place of `Duplicated(x, dx)`, given the other array and its shadow.
WRONG_ARRAYS = {
    "shorter": (lambda x, out, dout: Duplicated(x, vec(0)), r"shape \(1,\)"),
    "longer": (lambda x, out, dout: Duplicated(x, vec(0, 0, 0)), r"shape \(3,\)"),
    "rank": (lambda x, out, dout: Duplicated(x, np.zeros((2, 1))), r"shape \(2, 1\)"),
    "float32": (lambda x, out, dout: Duplicated(x, np.zeros(2, "f")), "float32"),
    "integers": (lambda x, out, dout: Duplicated(x, np.zeros(2, int)), "int64"),
    "swapped": (lambda x, out, dout: Duplicated(x, np.zeros(2, x.dtype.newbyteorder())), "f8"),
    "list": (lambda x, out, dout: Duplicated(x, [0.0, 0.0]), "list"),
    "none": (lambda x, out, dout: Duplicated(x, None), "None"),
    "masked": (lambda x, out, dout: Duplicated(x, np.ma.zeros(2)), "MaskedArray"),
    "read-only": (lambda x, out, dout: Duplicated(x, read_only(x)), "read-only"),
    "own primal": (lambda x, out, dout: Duplicated(x, x), "shares memory"),
    "view of primal": (lambda x, out, dout: Duplicated(x, x[::-1]), "shares memory"),
    "other primal": (lambda x, out, dout: Duplicated(x, out), "shares memory"),
    "other shadow": (lambda x, out, dout: Duplicated(x, dout), "same way"),
    "primal is a shadow": (lambda x, out, dout: Duplicated(dout, vec(0, 0)), "shares memory"),
    "integer primal": (lambda x, out, dout: Duplicated(np.array([1, 2]), x), "pass a float"),
    "scalar primal": (lambda x, out, dout: Duplicated(1.0, 0.0), "use Active"),
    "no need": (lambda x, out, dout: DuplicatedNoNeed((1.0, 2.0), (0.0, 0.0)), "MixedDuplicated"),
    "active": (lambda x, out, dout: Active(x), "use Duplicated"),
    "bare": (lambda x, out, dout: x, "Const, Active or Duplicated"),
    "class": (lambda x, out, dout: Duplicated, "wrap a value"),
    "twice": (lambda x, out, dout: Duplicated(Const(x), x), "exactly one annotation"),
}


@pytest.mark.parametrize("how", WRONG_ARRAYS)
def test_a_wrong_array_argument(both, how):
    make, message = WRONG_ARRAYS[how]
    for _ in CALLS:
        x, dx, out, dout = vec(1, 2), vec(0, 0), vec(7, 7), vec(1, 1)
        with pytest.raises(ArgumentError, match=message) as caught:
            autodiff(Reverse, update, Duplicated(out, dout), make(x, out, dout), Active(3.0))
        assert "`x`" in str(caught.value)
        same((x, out, dout), (vec(1, 2), vec(7, 7), vec(1, 1)))
        found = autodiff(Reverse, update, Duplicated(out, dout), Duplicated(x, dx), Active(3.0))
        same((found, dx), (((None, None, 4.0),), vec(6, 3)))


@pytest.mark.parametrize(
    "wrong", [Active(3), Active(True), Active(None), Active(vec(3)), Active((3.0, vec(3))), 3.0]
)
def test_a_wrong_scalar_argument(wrong):
    for _ in CALLS:
        with pytest.raises(ArgumentError, match="`b`"):
            autodiff(Reverse, product, Active(2.0), wrong)
        same(autodiff(Reverse, product, Active(2.0), Active(3.0)), ((3.0, 2.0),))


@pytest.mark.parametrize(
    "right, wrong",
    [(np.array([3]), vec(3)), ((3,), (3.0,))],
    ids=["array", "tuple"],
)
def test_a_bare_argument_that_comes_to_hold_floats(right, wrong):
    def f(a, b):
        return a

    for _ in CALLS:
        autodiff(Reverse, f, Active(2.0), right)
        with pytest.raises(ArgumentError, match="`b` holds floats"):
            autodiff(Reverse, f, Active(2.0), wrong)


@pytest.mark.parametrize(
    "cls, shadow, message",
    [
        (Duplicated, (0.0, vec(0, 0), 2), "MixedDuplicated"),
        (MixedDuplicated, (0.0, vec(0, 0)), "of 3"),
        (MixedDuplicated, vec(0, 0, 0), "of 3"),
        (MixedDuplicated, (None, vec(0, 0), 2), "item 0.*a float"),
        (MixedDuplicated, (0.0, vec(0), 2), "weights.*shape"),
    ],
)
def test_a_wrong_structure(cls, shadow, message):
    model = Model(2.0, vec(1, 2), 2)
    for _ in CALLS:
        with pytest.raises(ArgumentError, match=message) as caught:
            autodiff(Reverse, predict, cls(model, shadow))
        assert "`model" in str(caught.value)
        autodiff(Reverse, predict, MixedDuplicated(model, enzpy.make_zero(model)))


def test_a_shadow_that_is_a_global_of_the_function():
    table = vec(3)

    def f(x):
        return x[0] * table[0]

    for _ in CALLS:
        autodiff(Reverse, f, Duplicated(vec(1), vec(0)))
        with pytest.raises(ArgumentError, match="`x` shares memory with `table`"):
            autodiff(Reverse, f, Duplicated(vec(1), table))


def overwrite(x):
    x[0] = x[1] * x[1]
    return x[0], squares(x)


@pytest.mark.parametrize(
    "seed, message",
    [
        (None, "needs a seed"),
        (1.0, "a tuple of 2"),
        ((1.0,), "a tuple of 2"),
        ((1.0, 1.0), "item 1.*1-D array"),
        ((1.0, None), "item 1"),
        ((vec(1), vec(1, 1)), "item 0.*a real number"),
        ((1j, vec(1, 1)), "item 0.*a real number"),
        (("1", vec(1, 1)), "item 0.*a real number"),
    ],
)
def test_a_wrong_seed(seed, message):
    for _ in CALLS:
        x, dx = vec(1, 2), vec(1, 1)
        with pytest.raises(ArgumentError, match=message):
            autodiff(Reverse, overwrite, Duplicated(x, dx), seed=seed)
        same((x, dx), (vec(1, 2), vec(1, 1)))
        autodiff(Reverse, overwrite, Duplicated(x, dx), seed=(1.0, vec(1, 1)))


@pytest.mark.parametrize("length", [1, 3])
def test_a_seed_of_another_length_leaves_the_shadow(both, length):
    # A result's length is known only once the function has run.
    dx = vec(1, 1)
    with pytest.raises(ArgumentError, match="seed"):
        autodiff(Reverse, squares, Duplicated(vec(1, 2), dx), seed=np.ones(length))
    same(dx, vec(1, 1))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: autodiff(product, Active(1.0), Active(2.0)), "must be a mode"),
        (lambda: autodiff("Reverse", product, Active(1.0), 2), "must be a mode"),
        (lambda: autodiff(enzpy.ReverseSplitNoPrimal, product, Active(1.0), 2), "autodiff_thunk"),
        (lambda: autodiff(Reverse, None, Active(1.0)), "not callable"),
        (lambda: autodiff(Reverse, product, MixedDuplicated, Active(1.0), 2), "return's activity"),
        (lambda: autodiff(Reverse, product, Const, Active(1.0), 2, seed=1.0), "takes no seed"),
        (lambda: autodiff(Reverse, lambda a: None, Active(1.0), seed=1.0), "takes no seed"),
    ],
)
def test_a_wrong_mode_function_or_activity(call, message):
    for _ in CALLS:
        with pytest.raises(ArgumentError, match=message):
            call()


@pytest.mark.parametrize("count", [1, 3])
def test_a_wrong_number_of_arguments(count):
    for _ in CALLS:
        autodiff(Reverse, product, Active(1.0), Active(1.0))
        with pytest.raises(TypeError, match=r"product\(\)"):
            autodiff(Reverse, product, *[Active(1.0)] * count)


def test_errors_derive_from_one_class():
    assert issubclass(ArgumentError, enzpy.EnzpyError)
    assert issubclass(enzpy.UnsupportedError, enzpy.EnzpyError)
