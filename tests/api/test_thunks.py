"""Split mode."""

import copy

import numpy as np
import pytest

from enzpy import (
    Active,
    ArgumentError,
    Const,
    Duplicated,
    DuplicatedNoNeed,
    MixedDuplicated,
    Reverse,
    ReverseSplitModified,
    ReverseSplitNoPrimal,
    ReverseSplitWithPrimal,
    autodiff_thunk,
    make_zero,
    source,
)
from tests.api.common import (
    CALLS,
    Model,
    dot,
    predict,
    product,
    same,
    scaled,
    square_in_place,
    square_into,
    squares,
    sum_squares,
    vec,
)

SPLIT = ReverseSplitWithPrimal


@pytest.mark.parametrize("mode, expected", [(SPLIT, 10.0), (ReverseSplitNoPrimal, None)], ids=repr)
def test_an_active_return(mode, expected):
    forward, reverse = autodiff_thunk(mode, scaled, Active, Duplicated, Active, Const)
    dx = vec(1, 1)
    args = Duplicated(vec(1, 2), dx), Active(2.0), Const(2)
    tape, value, shadow = forward(*args)
    same((value, shadow, dx), (expected, None, vec(1, 1)))
    same(reverse(*args, 10.0, tape), ((None, 50.0, None),))
    same(dx, vec(41, 81))


def test_an_active_return_takes_a_seed_of_any_structure():
    forward, reverse = autodiff_thunk(SPLIT, lambda x: (squares(x), x[0]), Active, Duplicated)
    arg, seed = Duplicated(vec(2, 3), vec(0, 0)), (vec(1, 10), 100.0)
    tape, value, _ = forward(arg)
    same(value, (vec(4, 9), 2.0))
    reverse(arg, seed, tape)
    same((arg.dval, seed), (vec(104, 60), (vec(1, 10), 100.0)))


@pytest.mark.parametrize("cls", [Duplicated, DuplicatedNoNeed])
def test_a_const_return_takes_no_seed(cls):
    forward, reverse = autodiff_thunk(SPLIT, square_in_place, Const, cls)
    arg = cls(vec(2, 3), vec(0, 0))
    tape, value, shadow = forward(arg)
    arg.dval[:] = 1, 10
    same((value, shadow, reverse(arg, tape), arg.dval), (13.0, None, ((None,),), vec(4, 60)))


@pytest.mark.parametrize("mode", [SPLIT, ReverseSplitNoPrimal], ids=repr)
@pytest.mark.parametrize("returns", [Duplicated, DuplicatedNoNeed])
def test_a_duplicated_return_gives_a_shadow_to_fill(mode, returns):
    forward, reverse = autodiff_thunk(mode, squares, returns, Duplicated)
    arg = Duplicated(vec(2, 3), vec(0, 0))
    tape, value, shadow = forward(arg)
    same((value, shadow), (vec(4, 9) if mode is SPLIT else None, vec(0, 0)))
    shadow[:] = 1, 10
    reverse(arg, tape)
    same(arg.dval, vec(4, 60))


def test_mixed_duplicated():
    forward, reverse = autodiff_thunk(SPLIT, predict, Active, MixedDuplicated)
    model = Model(2.0, vec(1, 2), 2)
    arg = MixedDuplicated(model, make_zero(model))
    reverse(arg, 1.0, forward(arg)[0])
    same(arg.dval, Model(5.0, vec(4, 8), 2))


def test_arguments_results_and_globals_may_be_overwritten_between_the_passes(both, load):
    module = load("""
        import numpy as np
        GAIN, TABLE = 2.0, np.array([3.0, 5.0])
        def f(x, order):
            y = np.empty(2)
            for i in range(2):
                y[i] = GAIN * TABLE[i] * x[order[i]]
            return y, y[0] * y[1]
    """)
    forward, reverse = autodiff_thunk(SPLIT, module.f, Active, Duplicated, Const)
    x, dx, order = vec(1, 2), vec(0, 0), np.array([1, 0])
    tape, (y, _), _ = forward(Duplicated(x, dx), order)
    x[:] = y[:] = module.TABLE[:] = np.nan
    order[:], module.GAIN, module.TABLE = 99, "gone", None
    reverse(Duplicated(x, dx), order, (vec(0, 0), 1.0), tape)
    same(dx, vec(120, 60))


def test_reverse_never_writes_a_primal(both):
    forward, reverse = autodiff_thunk(SPLIT, square_in_place, Active, Duplicated)
    arg = Duplicated(vec(2, 3), vec(0, 0))
    tape = forward(arg)[0]
    same(arg.val, vec(4, 9))
    arg.val[0] = -1
    reverse(arg, 1.0, tape)
    same((arg.val, arg.dval), (vec(-1, 9), vec(4, 6)))


def test_many_live_tapes_are_each_reversed_twice_with_other_shadows(both):
    forward, reverse = autodiff_thunk(SPLIT, square_in_place, Active, Duplicated)
    unused = {n: np.zeros(n) for n in range(1, 30)}
    tapes = {n: forward(Duplicated(np.full(n, float(n)), unused[n]))[0] for n in unused}
    for seed in (1.0, 10.0):
        for n in np.random.default_rng(0).permutation(list(tapes)):
            dx = np.zeros(2 * n)[::2]
            reverse(Duplicated(np.zeros(n), dx), seed, tapes[n])
            same((dx, unused[n]), (np.full(n, 2 * n * seed), np.zeros(n)))


def test_a_dropped_tape_leaves_nothing_for_the_next(both):
    forward, reverse = autodiff_thunk(SPLIT, square_in_place, Active, Duplicated)
    for _ in CALLS:
        forward(Duplicated(vec(7, 8, 9), vec(0, 0, 0)))
        arg = Duplicated(vec(2), vec(0))
        reverse(arg, 1.0, forward(arg)[0])
        same(arg.dval, vec(4))


def test_modified_flags_free_only_the_flagged_arguments(both):
    mode = ReverseSplitModified(SPLIT, (False, True))
    forward, reverse = autodiff_thunk(mode, dot, Active, Duplicated, Duplicated)
    x, y = Duplicated(vec(1, 2), vec(0, 0)), Duplicated(vec(3, 4), vec(0, 0))
    tape = forward(x, y)[0]
    y.val[:] = np.nan
    reverse(x, y, 1.0, tape)
    same((x.dval, y.dval), (vec(3, 4), vec(1, 2)))


def test_a_promise_does_not_cover_what_the_function_itself_overwrites():
    mode = ReverseSplitModified(SPLIT, [False])
    forward, reverse = autodiff_thunk(mode, square_in_place, Active, Duplicated)
    arg = Duplicated(vec(2, 3), vec(0, 0))
    reverse(arg, 1.0, forward(arg)[0])
    same(arg.dval, vec(4, 6))


def test_a_promise_makes_the_tape_smaller():
    arg = Duplicated(vec(1, 2), vec(0, 0))
    promised = ReverseSplitModified(SPLIT, [False])
    assert " = empty(ws" in source(SPLIT, sum_squares, arg)
    assert " = empty(ws" not in source(promised, sum_squares, arg)


def test_overlapping_arguments():
    forward, reverse = autodiff_thunk(SPLIT, square_into, Const, Duplicated, Duplicated)
    x, dx = vec(2, 0, 0), vec(0, 0, 1)
    args = Duplicated(x[1:], dx[1:]), Duplicated(x[:-1], dx[:-1])
    tape = forward(*args)[0]
    with pytest.raises(ArgumentError, match="same way"):
        reverse(args[0], Duplicated(x[:-1], vec(0, 0)), tape)
    reverse(*args, tape)
    same(dx, vec(32, 0, 0))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: autodiff_thunk(Reverse, product, Active, Active, Active), "not a split mode"),
        (lambda: autodiff_thunk(SPLIT, product, Active, Active, Active(1.0)), "`b`"),
        (lambda: autodiff_thunk(SPLIT, product, None, Active, Active), "return's activity"),
        (lambda: autodiff_thunk(SPLIT, product, vec(1, 2), Active, Active), "return's activity"),
        (lambda: ReverseSplitModified(Reverse, [True]), "takes a split mode"),
        (
            lambda: autodiff_thunk(ReverseSplitModified(SPLIT, [1, 1]), squares, Active, Const),
            "2 flags for 1",
        ),
        (lambda: autodiff_thunk(SPLIT, product, Active, Active, Active)[0](Active(1.0)), "takes 2"),
        (lambda: autodiff_thunk(SPLIT, squares, Active, Duplicated)[0](Const(vec(1))), "`x`"),
        (
            lambda: autodiff_thunk(SPLIT, sum_squares, Duplicated, Const)[0](Const(vec(1))),
            "make the return Active",
        ),
    ],
)
def test_wrong_thunks(call, message):
    with pytest.raises(ArgumentError, match=message):
        call()


def test_wrong_reverse_calls_spoil_neither_the_shadow_nor_the_tape(both):
    forward, reverse = autodiff_thunk(SPLIT, squares, Active, Duplicated)
    arg, seed, other = Duplicated(vec(2, 3), vec(0, 0)), vec(1, 10), vec(5, 6)
    tape = forward(arg)[0]
    others = [(SPLIT, sum_squares), (ReverseSplitNoPrimal, squares)]
    foreign = [autodiff_thunk(mode, f, Active, Duplicated)[0](arg)[0] for mode, f in others]
    for wrong, message in [
        ((arg, tape), "the seed, then the tape"),
        ((arg, tape, seed), "then the tape"),
        ((), "then the tape"),
        *(((arg, seed, each), "another function") for each in foreign),
        ((Duplicated(vec(1, 2, 3), vec(0, 0, 0)), seed, tape), "`x`.*shape"),
        ((Duplicated(arg.val, arg.val), seed, tape), "`x` shares memory"),
        ((Duplicated(other, other), seed, tape), "`x` shares memory"),
        ((Duplicated((vec(1), vec(1)), (vec(0), vec(0))), seed, tape), "`x`.*structure"),
        ((arg, 1.0, tape), "1-D array"),
        ((arg, vec(1, 2, 3), tape), "seed"),
    ]:
        with pytest.raises(ArgumentError, match=message):
            reverse(*wrong)
        same((arg.dval, other), (vec(0, 0), vec(5, 6)))
    reverse(arg, seed, tape)
    same(arg.dval, vec(4, 60))


def test_a_tape_cannot_be_copied():
    tape = autodiff_thunk(SPLIT, product, Active, Active, Const)[0](Active(1.0), 2)[0]
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(tape)
