"""`match`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import libcst as cst

from enzpy.frontend import names, syntax
from enzpy.frontend.branches import branch, condition
from enzpy.frontend.lowering import NO, REFUSED, YES, Lowering, lowers
from enzpy.frontend.objects import (
    classes,
    comparing,
    dicts,
    instances,
    iteration,
    list_methods,
    lists,
    subscripts,
)
from enzpy.ir.nodes import TRUE, Value
from enzpy.library.context import known
from enzpy.library.values import NONE, Raises, Scalar, Slice, Static, Symbol, Tuple, literal

Test = Callable[[], Value]


@lowers(cst.Match)
def _match(c: Lowering, node: cst.Match) -> None:
    subject = iteration.storable(c, c.lower(node.subject))

    def choose(subject: Symbol, cases: Sequence[cst.MatchCase]) -> None:
        if cases:
            case, *others = cases
            tests: list[Test] = [lambda: _matches(c, case.pattern, subject)]
            tests += [partial(condition, c, case.guard)] if case.guard else []
            branch(c, _all(c, tests), lambda: c.lower(case.body), lambda: choose(subject, others))

    if subject is not REFUSED:
        classes.by_case(c, subject, lambda option: choose(option, node.cases))


def _all(c: Lowering, tests: Sequence[Test]) -> Value:
    if len(tests) < 2:
        return tests[0]() if tests else TRUE
    return c.truth(branch(c, tests[0](), lambda: Scalar(_all(c, tests[1:])), lambda: NO))


def _matches(c: Lowering, pattern: cst.CSTNode, subject: Symbol) -> Value:
    """It binds the pattern's names too."""
    if isinstance(pattern, cst.MatchValue):
        return c.truth(comparing.compare(c, "eq", subject, c.lower(pattern.value)))
    if isinstance(pattern, cst.MatchSingleton):
        return comparing.identical(c, subject, c.lower(pattern.value))
    if isinstance(pattern, cst.MatchAs):
        inner = [partial(_matches, c, pattern.pattern, subject)] if pattern.pattern else []
        return _all(c, [*inner, lambda: _capture(c, pattern.name, lambda: subject)])
    if isinstance(pattern, cst.MatchOr):
        return _any(c, [each.pattern for each in pattern.patterns], subject)
    by_kind: Any = {cst.MatchClass: _of_class, cst.MatchMapping: _of_mapping}.get(
        type(pattern), _of_sequence
    )
    return c.truth(classes.by_case(c, subject, lambda x: Scalar(_all(c, by_kind(c, pattern, x)))))


def _any(c: Lowering, patterns: list[cst.MatchPattern], subject: Symbol) -> Value:
    first = _matches(c, patterns[0], subject)
    if len(patterns) == 1:
        return first
    return c.truth(branch(c, first, lambda: YES, lambda: Scalar(_any(c, patterns[1:], subject))))


def _capture(c: Lowering, name: cst.Name | None, value: Callable[[], Symbol]) -> Value:
    if name is not None:
        names.bind(c, syntax.name_of(name), value())
    return TRUE


def _part(c: Lowering, pattern: cst.CSTNode, value: Callable[..., Symbol], *args: object) -> Test:
    return lambda: _matches(c, pattern, value(c, *args))


def _of_sequence(
    c: Lowering, pattern: cst.MatchList | cst.MatchTuple, subject: Symbol
) -> list[Test]:
    if instances.imitated(subject):
        subject = list_methods.made_from(c, subject)
    if not isinstance(subject, Tuple) and not lists.is_list(subject):
        return [lambda: NO.value]
    parts = pattern.patterns
    star = next((n for n, part in enumerate(parts) if isinstance(part, cst.MatchStar)), None)
    length = c.invoke(Static(len), subject)
    fits = comparing.compare(
        c, "eq" if star is None else "ge", length, literal(len(parts) - (star is not None))
    )
    tests: list[Test] = [lambda: c.truth(fits)]
    for place, part in enumerate(parts):
        if isinstance(part, cst.MatchStar):
            cut = Slice(literal(place), literal(place + 1 - len(parts) or None), NONE)
            rest = lambda cut=cut: list_methods.made_from(c, subscripts.get_item(c, subject, cut))  # noqa: E731
            tests.append(lambda name=part.name, rest=rest: _capture(c, name, rest))  # type: ignore[misc]
        else:
            index = literal(place if star is None or place < star else place - len(parts))
            tests.append(_part(c, part.value, subscripts.get_item, subject, index))
    return tests


def _of_mapping(c: Lowering, pattern: cst.MatchMapping, subject: Symbol) -> list[Test]:
    if dicts.kind_of(subject) != "dict":
        return [lambda: NO.value]
    keys, tests = [c.lower(element.key) for element in pattern.elements], list[Test]()
    for key, element in zip(keys, pattern.elements, strict=True):
        tests.append(lambda key=key: dicts.contains(c, subject, key))  # type: ignore[misc]
        tests.append(_part(c, element.pattern, dicts.entry, subject, key))

    def rest() -> Symbol:
        made = c.invoke(Static(dict), subject)
        for key in keys:
            dicts.delete(c, made, key)
        return made

    return [*tests, lambda: _capture(c, pattern.rest, rest)]


def _of_class(c: Lowering, pattern: cst.MatchClass, subject: Symbol) -> list[Test]:
    cls = c.lower(pattern.cls)
    tests: list[Test] = [lambda: c.truth(classes.is_instance(c, subject, cls))]
    named = [(syntax.name_of(each.key), each.pattern) for each in pattern.kwds]
    if pattern.patterns and not instances.is_class(cls):  # as in `float(x)`
        tests.append(lambda: _matches(c, pattern.patterns[0].value, subject))
    elif pattern.patterns:
        order = known(c, names.attribute_of(c, cls, "__match_args__"), "`__match_args__`")
        if len(pattern.patterns) > len(order):
            raise Raises(TypeError, f"this class accepts {len(order)} positional sub-patterns")
        named[:0] = zip(order, (each.value for each in pattern.patterns), strict=False)
    for name, inner in named:
        tests.append(lambda name=name: c.truth(c.invoke(Static(hasattr), subject, Static(name))))  # type: ignore[misc]
        tests.append(_part(c, inner, names.attribute_of, subject, name))
    return tests
