"""The table again, with complex samples. Each case must agree with NumPy, or be refused.

Each function that is declared to take complex numbers runs its first case that gives it some.
`ENZPY_TEST_COMPLEX=all` runs every case, also with real and complex samples mixed.
"""

import ast
import builtins
import os
import zlib
from collections import defaultdict

import pytest

import enzpy
import enzpy.frontend.trace  # it fills the registry
from enzpy.frontend import calls
from enzpy.frontend.objects import snapshots
from enzpy.library import registry
from enzpy.library.complexes import declared
from tests.library.harness import NAMESPACE, outcome, run
from tests.library.table import checks
from tests.library.table.samples import COMPLEX_SAMPLES, SAMPLES
from tests.library.test_table import ROWS

_COMPILED_ONE_IN = 100


def cases_of(row):
    """A row for each of its results, so that one which is refused does not hide the others."""
    if not row.has_several_cases:
        return [row]
    *setup, last = row.tree.body
    codes = ("; ".join(map(ast.unparse, [*setup, item])) for item in last.value.elts)
    return [row._replace(code=code) for code in codes]


def _named_by(node):
    if isinstance(node, ast.Attribute):
        return getattr(_named_by(node.value), node.attr, None)
    return isinstance(node, ast.Name) and {**vars(builtins), **NAMESPACE}.get(node.id)


def _meanings_in(case):
    """Each with its spelling."""
    for node in (node.func for node in ast.walk(case.tree) if isinstance(node, ast.Call)):
        meaning = registry.FUNCTIONS.get(_named_by(node))
        if meaning := meaning or registry.ARRAY_METHODS.get(getattr(node, "attr", None)):
            yield meaning, ast.unparse(node)


CASES = [case for row in ROWS if row.values[0].note != "refused" for case in cases_of(*row.values)]
USES, SPELLINGS = defaultdict(list), {}
for _case in CASES:
    for _meaning, _spelling in _meanings_in(_case):
        USES[_meaning].append(_case)
        SPELLINGS.setdefault(_meaning, _spelling)


def compare(case, complex_names):
    """Whether it gave a value. If not, it raised as NumPy does, or was refused with its line."""
    samples = {**SAMPLES, **{name: COMPLEX_SAMPLES[name] for name in complex_names}}
    lot = zlib.crc32(case.code.encode())
    prepare = checks.single_and_scattered if lot % 4 == 1 else checks.as_given
    f, arguments = case.function(), lambda: [prepare(samples[name]) for name in case.names]
    expected = outcome(f, *arguments())
    with enzpy.settings.override(jit=lot % _COMPILED_ONE_IN == 0, optimize=lot % 3 != 1):
        try:
            if not isinstance(expected, Exception):
                checks.check(case, prepare, samples)
                return True
            # A row with a wrong shape may now have a wrong dtype too. Either may come first.
            errors = expected, outcome(f, *(prepare(SAMPLES[name]) for name in case.names))
            classes = tuple(checks.builtin_class(x) for x in errors if isinstance(x, Exception))
            with pytest.raises((*classes, enzpy.UnsupportedError)):
                run(f, *arguments())
        except enzpy.UnsupportedError as refusal:
            assert ".py:" in str(refusal)
    return False


def _inexact_in(case):
    return [name for name in case.names if name in COMPLEX_SAMPLES]


@pytest.fixture
def given_complex(monkeypatch):
    """The meanings that have been called with complex numbers."""
    seen = set()

    def recording(meaning, name, args, keywords):
        if declared.is_complex_call(meaning, args, keywords):
            seen.update([meaning, getattr(meaning, "__wrapped__", None)])
        declared.require_declared(meaning, name, args, keywords)

    def recording_intrinsics(c, meaning, name, args, keywords, *rest):
        if meaning in registry.TAKE_OBJECTS:  # these are not gated, and take lists as themselves
            contents = [snapshots.whole(c, x) for x in args]
            seen.update([meaning] * declared.is_complex_call(meaning, contents, keywords))
        return call_library(c, meaning, name, args, keywords, *rest)

    call_library = calls._call_library
    monkeypatch.setattr(calls, "require_declared", recording)
    monkeypatch.setattr(calls, "_call_library", recording_intrinsics)
    return seen


_PUBLIC = declared.declared() - {registry.FUNCTIONS[function] for function in declared.INTERNAL}


def test_every_declared_function_has_a_row():
    tables = {**registry.FUNCTIONS, **registry.ARRAY_METHODS}
    assert [name for name, meaning in tables.items() if meaning in _PUBLIC - USES.keys()] == []


@pytest.mark.sampled(6)
@pytest.mark.parametrize("meaning", [each for each in USES if each in _PUBLIC], ids=SPELLINGS.get)
def test_declared_function(meaning, given_complex):
    for case in sorted(USES[meaning], key=lambda case: not _inexact_in(case)):
        given_complex.clear()
        if compare(case, _inexact_in(case)) and meaning in given_complex:
            return
    pytest.fail("no row gives it complex numbers and gets a value")


def _mixtures(case):
    names = _inexact_in(case)
    return [names, *([name] for name in names if len(names) > 1)] if names else []


def _without_calls(case):
    return not any(isinstance(node, ast.Call) for node in ast.walk(case.tree))


if os.environ.get("ENZPY_TEST_COMPLEX") == "all":
    _SWEPT = [(case, names) for case in CASES for names in _mixtures(case)]
else:  # operators, attributes and subscripts need no declaration
    _SWEPT = [
        (case, names) for case in CASES if _without_calls(case) for names in _mixtures(case)[:1]
    ][::4]


@pytest.mark.parametrize(
    "case, names", _SWEPT, ids=[f"{case.code} at {' '.join(names)}" for case, names in _SWEPT]
)
def test_case(case, names):
    compare(case, names)
