"""Runs source text under plain Python and under enzpy, and compares all that can be observed."""

import atexit
import cmath
import itertools
import math
import operator
import shutil
import tempfile
import textwrap
from pathlib import Path

import numba
import numpy as np
import pytest
import scipy.linalg
import scipy.special
import scipy.stats

import enzpy
from enzpy import Const, ReverseWithPrimal, UnsupportedError

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
TYPES = [bool, int, float, np.bool_, np.float32, np.float64, *INTEGERS]
NAMESPACE = {
    "np": np,
    "math": math,
    "cmath": cmath,
    "operator": operator,
    "numba": numba,
    "enzpy": enzpy,
    "scipy": scipy,
    "la": scipy.linalg,
    "sp": scipy.special,
    "st": scipy.stats,
}
SPECIAL = [0.0, -0.0, math.inf, -math.inf, math.nan]

_FOLDER = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, _FOLDER, ignore_errors=True)
_serial = itertools.count()


def modes(*names):
    names = names or ("unoptimised", "optimised", "compiled")
    return pytest.mark.parametrize("mode", names, indirect=True)


def cases(names, uncompiled, compiled):
    """Every case runs uncompiled. Compiling is slow, so that is for a chosen few."""
    turns = itertools.cycle(["optimised", "unoptimised"])
    rows = [(next(turns), *case) for case in uncompiled]
    rows += [(f"compiled{' unoptimised' * (n % 3 == 2)}", *case) for n, case in enumerate(compiled)]
    return pytest.mark.parametrize(f"mode, {names}", rows, indirect=["mode"], ids=_label)


def _label(value):
    if isinstance(value, type):
        return f"np.{value.__name__}" if issubclass(value, np.generic) else value.__name__
    return None


def samples(type_):
    """Ordinary values of a type, and those at its edges."""
    if type_ in (bool, np.bool_):
        return [type_(False), type_(True)]
    if type_ in (float, np.float32, np.float64):
        limits = np.finfo(type_)
        edges = [limits.max, -limits.max / 3, limits.smallest_subnormal, limits.tiny, 2.0**53]
        return [type_(x) for x in [*SPECIAL, 1, -1, 0.5, 0.1, -2.5, 3, 7.75, -1e-9, 300.7, *edges]]
    limits = np.iinfo(type_)
    wanted = [0, 1, -1, 2, 3, -7, 8, 63, 64, 300, 2**53 + 1, limits.min, limits.max]
    return [type_(x) for x in wanted if limits.min <= x <= limits.max]


def grid(*types):
    return list(itertools.product(*map(samples, types)))


def define(source, **names):
    """The function `f` that `source` defines."""
    path = _FOLDER / f"case{next(_serial)}.py"
    path.write_text(textwrap.dedent(source), encoding="utf-8")
    namespace = {**NAMESPACE, **names}
    exec(compile(path.read_text(encoding="utf-8"), str(path), "exec"), namespace)
    return namespace["f"]


def parameters(count):
    return ", ".join("abcd"[:count])


def function_of(expression, count, **names):
    return define(f"def f({parameters(count)}):\n    return {expression}\n", **names)


def run(f, *args):
    return enzpy.autodiff(ReverseWithPrimal, f, Const, *map(Const, args))[1]


def outcome(function, *args):
    try:
        return function(*args)
    except Exception as error:
        return error


def agrees(found, expected, ulps=0):
    """Whether enzpy's outcome is Python's, but for the differences that enzpy states."""
    undefined = isinstance(found, float) and not math.isfinite(found)
    if isinstance(expected, Exception):
        excused = undefined and isinstance(expected, ArithmeticError | ValueError)
        # NumPy raises private subclasses of the built-in exceptions.
        public = next(c for c in type(expected).__mro__ if not c.__module__.startswith("numpy"))
        return excused or type(found) is public
    if type(expected) is complex:
        return undefined
    if type(expected) is int and not -(2**63) <= expected < 2**63:
        return isinstance(found, UnsupportedError) and "64 bits" in str(found)
    if type(found) is not type(expected):
        return False
    if isinstance(expected, tuple | list):
        pairs = zip(found, expected, strict=False)
        return len(found) == len(expected) and all(agrees(x, y, ulps) for x, y in pairs)
    if isinstance(expected, np.ndarray):
        alike = (found.shape, found.dtype) == (expected.shape, expected.dtype)
        return alike and agrees(list(found.flat), list(expected.flat), ulps)
    if not isinstance(expected, float | np.floating):
        return found == expected
    if found == expected:
        return np.signbit(found) == np.signbit(expected)
    if not (math.isfinite(found) and math.isfinite(expected)):
        return math.isnan(found) and math.isnan(expected)
    return abs(found - expected) <= ulps * np.spacing(abs(expected) / 2) * 2


def report(faults):
    """Fail with a few faults of each expression."""
    by_expression = {}
    for expression, row, found, expected in faults:
        line = f"{expression} at {row}: {repr(found)[:200]}, not {repr(expected)[:200]}"
        by_expression.setdefault(expression, []).append(line)
    if faults:
        lines = [line for group in by_expression.values() for line in group[:3]]
        pytest.fail("\n".join(lines), pytrace=False)


def _plain(expression, count):
    return eval(f"lambda {parameters(count)}: {expression}", NAMESPACE)


def check_scalars(expressions, rows, ulps=0, oracle=_plain):
    """Compare scalar expressions in `a`, `b`, ... at each row of arguments.

    They share one function, to be compiled once. Each has a switch, so that one which raises can
    run alone. A bool joins with any scalar and leaves its type alone. `oracle` makes the plain
    function of an expression, which gives NotImplemented where there is nothing to compare.
    """
    count, faults = len(rows[0]), []
    items = "".join(f"        ({e}) if on[{n}] else False,\n" for n, e in enumerate(expressions))
    f = define(f"def f(on, {parameters(count)}):\n    return (\n{items}    )\n")
    functions = [oracle(expression, count) for expression in expressions]
    places = range(len(expressions))
    run(f, (False,) * len(expressions), *rows[0])  # a refusal of the whole ends the test here
    for row in rows:
        expected = [outcome(function, *row) for function in functions]
        wanted = [n for n in places if expected[n] is not NotImplemented]
        quiet = [n for n in wanted if agrees(expected[n], expected[n])]
        quiet = [n for n in quiet if not isinstance(expected[n], Exception)]
        groups = [quiet, *([n] for n in wanted if n not in quiet)]
        for group in groups:
            found = outcome(run, f, tuple(n in group for n in places), *row)
            if isinstance(found, Exception) and len(group) > 1:
                groups += [[n] for n in group]
                continue
            for n in group:
                one = found if isinstance(found, Exception) else found[n]
                if not agrees(one, expected[n], ulps):
                    faults.append((expressions[n], row, one, expected[n]))
    report(faults)


def accepted(expressions, row):
    """The expressions whose types NumPy or Python accept, and that need no float16."""
    found = [outcome(_plain(expression, len(row)), *row) for expression in expressions]
    pairs = zip(expressions, found, strict=True)
    return [e for e, value in pairs if not isinstance(value, TypeError | np.float16)]


def _copies(row):
    return [x.copy("K") if isinstance(x, np.ndarray) and x.flags.forc else x for x in row]


def check_function(f, rows, ulps=0, label="f"):
    """Compare results, exceptions and what becomes of the arguments."""
    faults = []
    for row in rows:
        ours, theirs = _copies(row), _copies(row)
        found, expected = outcome(run, f, *ours), outcome(f, *theirs)
        if not agrees(found, expected, ulps):
            faults.append((label, row, found, expected))
        elif not isinstance(expected, Exception) and not agrees(ours, theirs, ulps):
            faults.append((f"the arguments of {label}", row, ours, theirs))
    report(faults)


def check(expression, *rows, ulps=0):
    rows = rows or [()]
    check_function(function_of(expression, len(rows[0])), rows, ulps, expression)


def check_refused(expression, *row, match=None):
    with pytest.raises(UnsupportedError, match=match):
        run(function_of(expression, len(row)), *row)
