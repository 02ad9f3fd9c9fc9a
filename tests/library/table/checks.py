"""Compares one row with NumPy: value, dtype, shape, effect on the arguments, and derivative."""

import ast
import textwrap
import warnings
from typing import NamedTuple

import numpy as np
import pytest

import enzpy
from tests.library.harness import NAMESPACE, define, outcome, run
from tests.library.table.samples import SAMPLES

_STEP = 1e-6


class Row(NamedTuple):
    code: str
    note: str

    @classmethod
    def parse(cls, line):
        code, _, note = line.partition("  # ")
        assert note in ("", "exact", "refused"), line
        return cls(code, note)

    @property
    def tree(self):
        return ast.parse(textwrap.dedent(self.code))

    @property
    def names(self):
        used = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}
        return [name for name in SAMPLES if name in used]

    @property
    def has_several_cases(self):
        result = getattr(self.tree.body[-1], "value", None)
        items = result.elts if isinstance(result, ast.Tuple) else []
        return sum(not isinstance(item, ast.Name) for item in items) > 1

    def function(self):
        lines = textwrap.dedent(self.code).strip().replace("; ", "\n").splitlines()
        if isinstance(self.tree.body[-1], ast.Expr):
            lines[-1] = f"return {lines[-1]}"
        body = "".join(f"    {line}\n" for line in lines)
        assert not NAMESPACE.keys() & SAMPLES.keys()
        return define(f"def f({', '.join(self.names)}):\n{body}")


def _is_float(x):
    """Real or complex."""
    return (
        isinstance(x, float | complex | np.generic | np.ndarray) and np.result_type(x).kind in "fc"
    )


def as_given(x):
    return x.copy() if isinstance(x, np.ndarray) else x


def _with_floats_as(dtype, x):
    if not isinstance(x, np.ndarray) or not _is_float(x):
        return x
    return x.astype(np.result_type(dtype, 1j) if np.iscomplexobj(x) else dtype)


def _scattered(x):
    """In Fortran order if it is a matrix, and with gaps if it is a vector."""
    if not isinstance(x, np.ndarray):
        return x
    return np.repeat(x, 2)[::2] if x.ndim == 1 else x.copy("F")


def single_and_scattered(x):
    return _scattered(_with_floats_as(np.float32, x))


def _leaves(value):
    if isinstance(value, tuple | list):
        return [leaf for item in value for leaf in _leaves(item)]
    return [value]


def _assert_same(found, expected, tolerance):
    if isinstance(expected, tuple | list):
        assert isinstance(found, list if isinstance(expected, list) else tuple)
        for pair in zip(found, expected, strict=True):
            _assert_same(*pair, tolerance)
        return
    assert type(found) is type(expected)
    if _is_float(expected):
        np.testing.assert_allclose(found, expected, tolerance, tolerance, strict=True)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def _random_like(x, rng):
    real = rng.normal(size=np.shape(x))
    return real + 1j * rng.normal(size=np.shape(x)) if np.iscomplexobj(x) else real


def _seed_like(value, rng):
    """Zero where the value is not finite, which has no finite difference."""
    if isinstance(value, tuple | list):
        return [_seed_like(item, rng) for item in value]
    return _random_like(value, rng) * np.isfinite(value) if _is_float(value) else 0


def _slope(f, args, place, direction, seed, lay_out):
    def weighed(step):
        moved = [_with_floats_as(np.float64, x) for x in args]
        moved[place] = moved[place] + step * direction
        moved[place] = (
            np.asarray(moved[place]) if isinstance(args[place], np.ndarray) else moved[place]
        )
        pairs = zip(_leaves(f(*map(lay_out, moved))), _leaves(seed), strict=True)
        return sum(np.sum(np.where(w, x * np.conj(w), 0)).real for x, w in pairs if _is_float(x))

    return (weighed(_STEP) - weighed(-_STEP)) / (2 * _STEP)


def _assert_derivative(f, args, value, is_single):
    tolerance, lay_out = (1e-4, _scattered) if is_single else (1e-6, as_given)
    rng = np.random.default_rng(0)
    seed = _seed_like(value, rng)
    gradients = enzpy.vjp(f, *args)[1](seed)
    for place, (x, gradient) in enumerate(zip(args, gradients, strict=True)):
        if _is_float(x):
            assert (np.shape(gradient), np.result_type(gradient)) == (
                np.shape(x),
                np.result_type(x),
            )
            direction = _random_like(x, rng)
            scale = max(1, np.sum(np.abs(gradient * direction)))
            slope = _slope(f, args, place, direction, seed, lay_out)
            wanted = pytest.approx(slope, abs=tolerance * scale)
            assert np.vdot(gradient, direction).real == wanted, (
                f"the derivative by argument {place}"
            )


def builtin_class(error):
    return next(c for c in type(error).__mro__ if c.__module__ == "builtins")


def check(row, prepare=as_given, samples=SAMPLES):
    f, is_single = row.function(), prepare is single_and_scattered
    ours, theirs, again = ([prepare(samples[name]) for name in row.names] for _ in range(3))
    if row.note == "refused":
        with pytest.raises(enzpy.UnsupportedError, match=r"\.py:\d+"):
            run(f, *ours)
        return
    with warnings.catch_warnings(action="ignore"):
        expected = outcome(f, *theirs)
        if isinstance(expected, Exception):
            assert not isinstance(expected, NameError | AttributeError), expected
            assert not row.has_several_cases, f"this error hides the other cases: {expected!r}"
            with pytest.raises(builtin_class(expected)):
                run(f, *ours)
            return
        _assert_same([run(f, *ours), ours], [expected, theirs], 1e-5 if is_single else 1e-12)
        if (
            row.note != "exact"
            and any(map(_is_float, again))
            and any(map(_is_float, _leaves(expected)))
        ):
            _assert_derivative(f, again, expected, is_single)
