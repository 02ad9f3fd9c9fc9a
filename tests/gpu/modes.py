"""Checks a case in each mode against finite differences of the program itself, in float64."""

from functools import cache

import numpy as np
from numba import cuda
from numpy.testing import assert_allclose

from enzpy import (
    Active,
    Const,
    Duplicated,
    ForwardWithPrimal,
    ReverseSplitWithPrimal,
    ReverseWithPrimal,
    autodiff,
    autodiff_thunk,
)
from tests.gpu.cases import CASES

_STEP = 1e-6


def is_float(value):
    return np.asarray(value).dtype.kind == "f"


def on_device(value):
    return cuda.to_device(value.copy()) if isinstance(value, np.ndarray) else value


def on_host(value):
    return value.copy_to_host() if hasattr(value, "copy_to_host") else value


def _random_like(value, random):
    if not is_float(value):
        return None
    drawn = random.normal(size=np.shape(value))
    return drawn.astype(value.dtype) if np.ndim(value) else type(value)(drawn)


class Reference:
    """The final arguments and the result, and how they move along one random direction."""

    def __init__(self, case):
        self.case, random = case, np.random.default_rng(1)
        self.tolerance = 2e-5 if case.is_single else 1e-7
        self.direction = [_random_like(arg, random) for arg in case.args]
        *self.final, self.value = self._run(0.0)
        ends = zip(self._run(_STEP), self._run(-_STEP), strict=True)
        *self.slopes, self.slope = [(a - b) / (2 * _STEP) if is_float(a) else None for a, b in ends]

    def _run(self, step):
        args = [
            np.copy(x)[()] if dx is None else np.float64(x) + step * np.float64(dx)
            for x, dx in zip(self.case.args, self.direction, strict=True)
        ]
        args = list(map(on_device, args)) if self.case.launch else args
        value = self.case._replace(program=self.case.twin or self.case.program).launched()(*args)
        return [*map(on_host, args), value]

    def require_close(self, got, expected):
        if expected is None:
            assert got is None
        else:
            scale = np.max(np.abs(expected))
            assert_allclose(on_host(got), expected, rtol=0, atol=self.tolerance * scale)

    def require_final(self, annotated, value):
        for arg, expected in zip(annotated, self.final, strict=True):
            self.require_close(arg.val, expected)
        self.require_close(value, self.value)

    def draw_seeds(self, draw=0):
        """For the final state of each array, and for the result."""
        random = np.random.default_rng([2, draw])
        seeds = [_random_like(x, random) if np.ndim(x) else None for x in self.case.args]
        return seeds, None if self.value is None else float(random.normal())

    def require_adjoint(self, seeds, seed, annotated, scalars):
        """Seeds times slopes must equal derivatives times the direction."""
        got = [on_host(getattr(x, "dval", d)) for x, d in zip(annotated, scalars, strict=True)]
        pairs = [*zip([*seeds, seed], [*self.slopes, self.slope], strict=True)]
        expected = np.concatenate([np.ravel(w * slope) for w, slope in pairs if w is not None])
        terms = [
            np.float64(d) * dx for d, dx in zip(got, self.direction, strict=True) if d is not None
        ]
        scale = np.linalg.norm(expected)
        assert_allclose(
            sum(map(np.sum, terms)), expected.sum(), rtol=0, atol=self.tolerance * scale
        )


@cache
def reference_for(name):
    return Reference(CASES[name])


def _for_reverse(values, seeds):
    def annotate(x, seed):
        if seed is not None:
            return Duplicated(x, on_device(seed))
        return Active(x) if isinstance(x, float | np.floating) else Const(x)

    return list(map(annotate, values, seeds))


def check_reverse(name):
    case, reference = CASES[name], reference_for(name)
    seeds, seed = reference.draw_seeds()
    annotated = _for_reverse(map(on_device, case.args), seeds)
    scalars, value = autodiff(ReverseWithPrimal, case.launched(), *annotated, seed=seed)
    reference.require_final(annotated, value)
    reference.require_adjoint(seeds, seed, annotated, scalars)


def check_split(name):
    case, reference = CASES[name], reference_for(name)
    values, (seeds, seed) = list(map(on_device, case.args)), reference.draw_seeds()
    annotated, returns = _for_reverse(values, seeds), Const if seed is None else Active
    forward, reverse = autodiff_thunk(
        ReverseSplitWithPrimal, case.launched(), returns, *map(type, annotated)
    )
    tape, value, _ = forward(*annotated)
    reference.require_final(annotated, value)
    arrays = [(x, arg) for x, arg in zip(values, case.args, strict=True) if np.ndim(arg)]
    spoiled = [np.full_like(arg, np.nan if is_float(arg) else 99) for _, arg in arrays]
    for (x, _), junk in zip(arrays, spoiled, strict=True):
        x.copy_to_device(junk)
    for draw in (1, 2):
        seeds, seed = reference.draw_seeds(draw)
        annotated = _for_reverse(values, seeds)
        (scalars,) = reverse(*annotated, *[seed] * (seed is not None), tape)
        reference.require_adjoint(seeds, seed, annotated, scalars)
    for (x, _), junk in zip(arrays, spoiled, strict=True):
        np.testing.assert_array_equal(on_host(x), junk, "the reverse pass wrote a primal")


def check_forward(name):
    case, reference = CASES[name], reference_for(name)
    annotated = [
        Const(on_device(x)) if dx is None else Duplicated(on_device(x), on_device(dx))
        for x, dx in zip(case.args, reference.direction, strict=True)
    ]
    tangent, value = autodiff(ForwardWithPrimal, case.launched(), *annotated)
    reference.require_final(annotated, value)
    reference.require_close(tangent, reference.slope)
    for arg, slope in zip(annotated, reference.slopes, strict=True):
        reference.require_close(getattr(arg, "dval", None), slope)


MODES = {"reverse": check_reverse, "split": check_split, "forward": check_forward}
