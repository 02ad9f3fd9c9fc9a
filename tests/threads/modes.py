"""Each mode as a function from a case to a list of numbers and arrays."""

import numpy as np

import enzpy
from enzpy import Active, BatchDuplicated, Const, Duplicated


def directions(x, count):
    """Shadows that start as these also show whether a gradient is added to what was there."""
    return tuple(np.random.default_rng(2).normal(size=(count, *x.shape)))


def reverse(f, x, *rest):
    (dx,) = directions(x, 1)
    _, value = enzpy.autodiff(enzpy.ReverseWithPrimal, f, Duplicated(x, dx), *map(Const, rest))
    return [value, dx]


def split(f, x, *rest, between=lambda: None):
    forward, backward = enzpy.autodiff_thunk(
        enzpy.ReverseSplitWithPrimal, f, Active, Duplicated, *[Const] * len(rest)
    )
    x, shadows = x.copy(), directions(x, 2)
    tape, value, _ = forward(Duplicated(x, np.zeros_like(x)), *map(Const, rest))
    x[...] = np.nan
    for seed, dx in zip((1.0, -2.0), shadows, strict=True):
        between()
        backward(Duplicated(x, dx), *map(Const, rest), seed, tape)
    return [value, *shadows]


def forward(f, x, *rest):
    pair = Duplicated(x, *directions(x, 1))
    return list(enzpy.autodiff(enzpy.ForwardWithPrimal, f, pair, *map(Const, rest)))


def hvp(f, x, *rest):
    return [enzpy.hvp(f, x, *directions(x, 1), *rest)]


def forward_batch(f, x, *rest):
    batch = BatchDuplicated(x, directions(x, 3))
    return list(enzpy.autodiff(enzpy.Forward, f, batch, *map(Const, rest))[0])


def reverse_batch(f, x, *rest):
    batch = BatchDuplicated(x, directions(x, 3))
    enzpy.autodiff(enzpy.Reverse, f, batch, *map(Const, rest), seed=(1.0, -2.0, 0.5))
    return list(batch.dval)


MODES = [reverse, split, forward, hvp, forward_batch, reverse_batch]


def serial(mode, f, *args):
    with enzpy.settings.override(threads=False, jit=False):
        return mode(f, *args)


def same(found, expected):
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=0, atol=1e-12 * np.max(np.abs(b)), equal_nan=False)
