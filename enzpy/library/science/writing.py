"""Registers library functions that are written as ordinary Python."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

from enzpy.library.context import Context, known
from enzpy.library.registry import TAKE_COMPLEX, TAKE_OBJECTS, Meaning, implements
from enzpy.library.science import tools  # noqa: F401
from enzpy.library.values import Array, Refusal, Static, Symbol, Tuple, literal


def _in_unknown_order(value: Symbol) -> Symbol:
    if isinstance(value, Tuple):
        return replace(value, items=tuple(map(_in_unknown_order, value.items)))
    return replace(value, order_known=False) if isinstance(value, Array) else value


def written_as(
    source: Callable[..., Any],
    *functions: Any,
    takes_complex: bool = True,
    in_c_order: bool = False,
) -> None:
    """`source` has the parameters that are supported. Those annotated `bool` are specialised on.

    `in_c_order` says that operands in C order give results in C order.
    """
    declared = inspect.signature(source)

    def meaning(c: Context, *args: Symbol, **keywords: Symbol) -> Symbol:
        bound = declared.bind(*args, **keywords)
        for name, value in bound.arguments.items():
            if name.startswith("overwrite") and not c.is_used and known(c, value, f"`{name}`"):
                problem = f"`{name}` is not supported as a way to get the result"
                raise Refusal(problem, "Use what the call returns.")
            if declared.parameters[name].annotation is bool:
                bound.arguments[name] = literal(bool(known(c, value, f"`{name}`")))
        found = c.inline(source, *bound.args, **bound.kwargs)
        return found if in_c_order else _in_unknown_order(found)

    _describe(meaning, source, declared)
    implements(*functions, exact_layout=not in_c_order)(meaning)
    TAKE_COMPLEX.update([meaning] * takes_complex)


def written_with_objects(
    source: Callable[..., Any], *functions: Any, first: tuple[Any, ...] = ()
) -> None:
    """`source` takes and gives lists and objects as themselves. `first` precede the arguments."""

    def meaning(c: Context, *args: Symbol, **keywords: Symbol) -> Symbol:
        return c.invoke(Static(source), *map(literal, first), *args, **keywords)

    _describe(meaning, source, inspect.signature(partial(source, *first)))
    TAKE_OBJECTS.add(implements(*functions)(meaning))


def _describe(meaning: Meaning, source: Callable[..., Any], declared: inspect.Signature) -> None:
    context = inspect.Parameter("_context", inspect.Parameter.POSITIONAL_ONLY)
    vars(meaning).update(
        __signature__=declared.replace(parameters=[context, *declared.parameters.values()]),
        source=source,
    )


def written_in(
    sources: ModuleType,
    library: ModuleType,
    register: Callable[..., None] = written_as,
    **options: bool,
) -> None:
    """Each public function of `sources` stands for its namesake, if this version has one."""
    for name, source in vars(sources).items():
        is_own = inspect.isfunction(source) and source.__module__ == sources.__name__
        if is_own and not name.startswith("_"):
            register(source, getattr(library, name, None), **options)
