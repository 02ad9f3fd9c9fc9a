"""`autodiff` inside `@njit`. Each caller also runs as plain Python, and the two must agree."""

import numpy as np
import pytest
from numba import literally, njit

import enzpy
from enzpy import (
    Active,
    BatchDuplicated,
    BatchDuplicatedNoNeed,
    Const,
    Duplicated,
    DuplicatedNoNeed,
    Forward,
    ForwardWithPrimal,
    Reverse,
    ReverseWithPrimal,
    autodiff_deferred,
    make_zero,
    make_zero_,
    stop_gradient,
)
from tests.api.common import Model, read_only, same, vec
from tests.api.deferred_programs import agree, cubes, square_into, weighted

pytestmark = pytest.mark.usefixtures("compiled")
GAIN, TABLE = 3.0, vec(1, 2, 4)


def test_in_python_it_is_autodiff():
    assert autodiff_deferred is enzpy.autodiff


def test_reverse_mode():
    @njit
    def caller(x, dx, a):
        first = autodiff_deferred(ReverseWithPrimal, weighted, Duplicated(x, dx), Active(a), len(x))
        pair = enzpy.Duplicated(x, dx)
        second = enzpy.autodiff(
            enzpy.ReverseWithPrimal, Const(weighted), Active, pair, enzpy.Active(a), 1, seed=10
        )
        return first, second, pair.dval

    found = agree(caller, vec(1, 2), vec(0, 100), 3.0)
    same(found, (((None, 5.0, None), 15.0), ((None, 10.0, None), 3.0), vec(66, 112)))


def test_forward_mode_and_a_function_that_is_an_argument():
    @njit
    def caller(f, mode, x, a):
        return autodiff_deferred(mode, f, Duplicated(x, np.ones(2)), Duplicated(a, 1), 2)

    same(agree(caller, weighted, ForwardWithPrimal, vec(1, 2), 3.0), (23.0, 15.0))


def test_an_output_is_seeded_through_its_shadow_and_a_constant_buffer_gets_a_hidden_one():
    @njit
    def through(x, scratch, out):
        square_into(x, scratch)
        square_into(scratch, out)

    @njit
    def caller(x, dx, out, dout):
        buffer = Const(np.empty(2))
        return autodiff_deferred(
            Reverse, through, Const, Duplicated(x, dx), buffer, DuplicatedNoNeed(out, dout)
        ), dx, dout  # fmt: skip

    found = caller(vec(1, 2), vec(0, 0), vec(0, 0), vec(1, 3))
    same(found, (((None, None, None),), vec(4, 96), vec(0, 0)))


def test_tuples_as_arguments_results_and_seeds():
    @njit
    def f(model, pair):
        u, v = pair
        return model.gain * u * v, (model.steps, model.weights * u.sum())

    @njit
    def caller(model, u, v):
        constant, shadows = Model(model.gain, 1.0, model.steps), make_zero((u, v))
        seed = (np.array([1, 2]), (None, np.float32(2.0)))
        found = autodiff_deferred(
            ReverseWithPrimal, f, Active(constant), Duplicated((u, v), shadows), seed=seed
        )
        return found, shadows

    found = agree(caller, Model(2.0, vec(), 7), vec(1, 2), vec(3, 4))
    same(found[0], ((Model(19.0, 6.0, None), None), (vec(6, 16), (7, 3.0))))
    same(found[1], (vec(8, 18), vec(2, 8)))


@pytest.mark.parametrize("order", ["C", "F"])
def test_batches_with_a_hidden_shadow(order):
    @njit
    def f(x, scratch, a):
        for i in range(2):
            for j in range(2):
                scratch[i, j] = a * x[i] * x[j]
        return scratch[0, 1] + 2 * scratch[1, 1]

    @njit
    def caller(x, scratch, unit):
        rows = np.zeros((3, 2))
        batch = BatchDuplicatedNoNeed(x, (rows[0], rows[1], rows[2]))
        back = autodiff_deferred(
            Reverse, f, batch, Const(scratch), Active(2.0), seed=(1.0, 2, -1.0)
        )
        along = BatchDuplicated(x, (unit, unit)), Const(scratch), BatchDuplicated(2.0, (0.0, 1.0))
        return back, rows, autodiff_deferred(Forward, f, *along)

    back, rows, along = agree(caller, vec(1, 3), np.zeros((2, 2), order=order), vec(1, 0))
    same(back, ((None, None, (21.0, 42.0, -21.0)),))
    same(rows, np.outer([1, 2, -1], vec(6, 26)))
    same(along, ((6.0, 27.0),))


def test_a_shadow_may_have_any_layout_and_lie_between_the_cells_of_its_primal():
    @njit
    def caller(x, dx):
        return autodiff_deferred(Reverse, cubes, Duplicated(x, dx))

    x, dx = np.arange(6, dtype=np.float32).reshape(2, 3), np.zeros((2, 3), np.float32, "F")
    caller(x, dx)
    same(dx, 3 * x**2)
    both = np.zeros((2, 6), np.float32)
    for x, dx in (both[:, :3], both[:, 3:]), (both[:, ::2], both[::-1, 1::2]):
        x[...], dx[...] = [[1, 2, 3], [4, 5, 6]], 0
        caller(x, dx)
        same(dx, 3 * x**2)


def test_complex_numbers():
    @njit
    def f(z, w):
        return z * w, w * w

    @njit
    def caller(z, w):
        dz = make_zero(z)
        seed = z.real, 1j
        back = autodiff_deferred(ReverseWithPrimal, f, Duplicated(z, dz), Active(w), seed=seed)
        return back, dz, autodiff_deferred(Forward, f, Duplicated(z, z + 1), Duplicated(w, 1.0))

    z, w = np.array([[1 + 2j, 3], [1j, 2]], order="F"), 2 - 1j
    _, dz, ((product, square),) = agree(caller, z, w)
    same(dz, z.real * np.conj(w))
    same((product, square), ((z + 1) * w + z, 2 * w))


def test_globals_and_cells_are_frozen_when_the_caller_is_compiled(monkeypatch):
    shift = vec(1, 1, 1)

    @njit
    def f(a):
        return GAIN * a * (TABLE[2] + shift[0]), TABLE

    def make_caller():
        return njit(lambda: autodiff_deferred(ForwardWithPrimal, f, Duplicated(1.0, 1.0)))

    early = make_caller()
    assert early()[0][0] == 15.0
    monkeypatch.setitem(globals(), "GAIN", 4.0)
    shift[0] = 2.0
    early()[1][1][:] = -1.0  # a copy, not the constant itself
    same(early()[1], (15.0, vec(1, 2, 4)))
    assert make_caller()()[0][0] == 24.0


def test_a_constant_may_decide_a_type():
    @njit
    def f(x, axis):
        return x.sum(axis)

    @njit
    def caller(x, axis):
        return autodiff_deferred(Forward, f, Duplicated(x, x + 1), Const(literally(axis)))

    same(caller(np.arange(6.0).reshape(2, 3), 1), (vec(6, 15),))


def test_types_may_widen_while_numba_infers_them():
    @njit
    def caller(x):
        a, total = 0, 0.0
        for _ in range(3):
            total += autodiff_deferred(ReverseWithPrimal, weighted, Const(x), Active(a), 2)[1]
            a += 0.5
        return total

    assert caller(vec(1, 2)) == 7.5


def test_annotations_pass_in_and_out():
    scale = Const((2.0, vec(1, 2)))

    @njit
    def caller(pair, a, flip):
        autodiff_deferred(Reverse, weighted, pair, a, 2)
        chosen = Duplicated(pair.dval[::-1], pair.val) if flip else pair
        return chosen, Active(a.val * scale.val[0] * scale.val[1][1]), Reverse

    x, dx = read_only(vec(1, 2)), vec(0, 0)
    chosen, active, mode = caller(Duplicated(x.copy(), dx), Active(3.0), True)
    assert (type(chosen), type(active), mode) == (Duplicated, Active, Reverse)
    same((chosen.val, chosen.dval, active.val), (vec(12, 6), x, 12.0))


def test_make_zero_and_stop_gradient():
    @njit
    def caller(model, x):
        zero = make_zero((model, x, 2j))
        make_zero_((x[:, 1], 0.0, 5))
        return zero, x, stop_gradient(model), make_zero(np.arange(3))

    zero, x, *_ = agree(caller, Model(2.0, vec(1, 2), 7), np.ones((2, 2), np.float32, "F"))
    same(zero, (Model(0.0, vec(0, 0), 7), np.zeros((2, 2), np.float32), 0j))
    assert zero[1].flags.f_contiguous and x.tolist() == [[1, 0], [1, 0]]


def test_the_caller_is_compiled_even_when_generated_code_is_not():
    with enzpy.settings.override(jit=False):
        caller = njit(
            lambda x: autodiff_deferred(ReverseWithPrimal, weighted, Const(x), Active(1.0), 2)
        )
        same(caller(vec(1, 2)), ((None, 5.0, None), 5.0))
