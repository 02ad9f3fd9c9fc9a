"""Matches the arguments on the command line with the function's parameters."""

import inspect
from inspect import Parameter
from typing import Any

from enzpy.cli import inference, samples
from enzpy.cli.errors import CommandError
from enzpy.cli.spelling import Given
from enzpy.data import kinds
from enzpy.data.kinds import Absent
from enzpy.marks.annotations import Annotation, Const

_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def bind(f: Any, given: list[Given]) -> tuple[list[Annotation], tuple[str, ...]]:
    """The annotated sample arguments, and the names of those at the end that go by keyword.

    An argument whose activity was not given is a bare `Annotation`, for the mode to settle.
    """
    function = _declaration(f)
    is_bound = kinds.python_function(f) is None  # a method, a callable object or a partial
    parameters = inspect.signature(f if is_bound else function, follow_wrapped=is_bound).parameters
    named, surplus = _match(function.__name__, list(parameters.values()), given)
    positional_only = {name for name, p in parameters.items() if p.kind is p.POSITIONAL_ONLY}
    placed: list[Annotation] = []
    keywords: dict[str, Annotation] = {}
    unknown, skipped = [], False
    for position, (name, parameter) in enumerate(parameters.items()):
        if parameter.kind in _VARIADIC:
            continue
        if name not in named and parameter.default is not Parameter.empty:
            if positional_only & named.keys():  # no keyword can reach those that are left
                placed.append(Const(parameter.default))
            else:
                skipped = True
            continue
        _, activity, sample, _ = named.pop(name, Given())
        if sample is Absent:
            sample = inference.infer(f, position, parameter, function.__globals__)
        if sample is Absent:
            unknown.append(name)
        elif skipped or parameter.kind is Parameter.KEYWORD_ONLY:
            keywords[name] = _annotated(sample, activity)
        else:
            placed.append(_annotated(sample, activity))
    if unknown:
        raise _untyped(unknown)
    if any(each.sample is Absent for each in (*surplus, *named.values())):
        raise CommandError("an argument for *args or **kwargs needs a type, as in dup:f64[:]")
    placed += [_annotated(each.sample, each.activity) for each in surplus]
    keywords |= {name: _annotated(it.sample, it.activity) for name, it in named.items()}
    return [*placed, *keywords.values()], tuple(keywords)


def _annotated(sample: Any, activity: type[Annotation] | None) -> Annotation:
    return samples.annotated(sample, activity or Annotation)


def _declaration(f: Any) -> Any:
    """The function that names the parameters: a decorator's `(*args, **kwargs)` does not."""

    def names_some(function: Any) -> bool:
        code = function.__code__
        named = code.co_argcount + code.co_kwonlyargcount
        return named > 0 or not inspect.isfunction(function.__wrapped__)

    function: Any = kinds.python_function(f) or kinds.named_function(f)
    return inspect.unwrap(function, stop=names_some)


def _match(
    function: str, parameters: list[Parameter], given: list[Given]
) -> tuple[dict[str, Given], list[Given]]:
    """The arguments by name, and those left over for `*args`."""
    present = {parameter.kind for parameter in parameters}
    names = [p.name for p in parameters if p.kind not in _VARIADIC]
    slots = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    unnamed = [each for each in given if each.name is None]
    if len(unnamed) > len(slots) and Parameter.VAR_POSITIONAL not in present:
        raise CommandError(
            f"too many arguments without a name: `{function}` takes ({', '.join(slots)})"
        )
    named = dict(zip(slots, unnamed, strict=False))
    for each in given:
        if each.name is None:
            continue
        if each.name in named:
            raise CommandError(f"`{each.name}` is given twice")
        if each.name not in names and Parameter.VAR_KEYWORD not in present:
            raise CommandError(
                f"`{function}` has no parameter `{each.name}`: it takes ({', '.join(names)})"
            )
        named[each.name] = each
    return named, unnamed[len(slots) :]


def _untyped(names: list[str]) -> CommandError:
    first = names[0]
    return CommandError(
        f"cannot tell the type of {', '.join(f'`{name}`' for name in names)}.\n"
        f"  Give it as NAME=[ACTIVITY:]TYPE, such as '{first}=dup:f64[:,:]', {first}=active:float "
        f"or {first}=int, or annotate the parameter."
    )
