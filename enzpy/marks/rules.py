"""Wrappers that tell enzpy how to treat a function. In plain Python each just calls it."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

from enzpy.data import forms, kinds
from enzpy.errors import ArgumentError
from enzpy.marks.annotations import Const

Function = Callable[..., Any]
P = ParamSpec("P")
R = TypeVar("R")


class _Inferred:
    def __repr__(self) -> str:
        return "<inferred>"


INFERRED: Any = _Inferred()


class ConstWithShadow(Const):
    """An inactive argument of a rule. Its shadow is zero, so a rule may treat it as active."""

    __slots__ = ("dval",)

    def __init__(self, val: Any, dval: Any) -> None:
        self.val, self.dval = val, dval


def wrapped(fn: Function, kind: str, options: dict[str, Any], *rules: Function | None) -> Function:
    for each in (fn, *filter(None, rules)):
        if not callable(each):
            raise ArgumentError(f"{kind} takes functions, not {type(each).__name__!r}")

    def wrapper(*args: Any, **keywords: Any) -> Any:
        return fn(*args, **keywords)

    wrapper.__name__ = wrapper.__qualname__ = type(fn).__name__
    functools.update_wrapper(wrapper, fn, updated=())
    if (numba_type := getattr(fn, "_numba_type_", None)) is not None:
        _show_to_numba(wrapper, numba_type)
    return kinds.with_recipe(
        wrapper, {"kind": kind, "name": wrapper.__name__, **options}, fn, *rules
    )


def _show_to_numba(wrapper: Any, numba_type: Any) -> None:
    """`@njit` code calls the wrapped function, through a twin that leads back to the rules."""
    jitted: Any = getattr(numba_type, "dispatcher", None)
    if hasattr(jitted, "py_func"):
        twin = type(jitted)(jitted.py_func, jitted.locals, dict(jitted.targetoptions))
        if not jitted._can_compile:
            for signature in jitted.nopython_signatures:
                twin.compile(signature)
            twin.disable_compile()
        twin.enzpy_wrapper, wrapper.enzpy_twin, numba_type = wrapper, twin, twin._numba_type_
    wrapper._numba_type_ = numba_type


def _returning(returns: Any) -> dict[str, Any]:
    if returns is INFERRED:
        return {}
    form = forms.form_of(returns)
    if isinstance(returns, type) and form == "object" and returns is not object:
        raise ArgumentError(
            "`returns` takes float, int, bool, complex, a NumPy scalar type, None, object, an "
            f"example of an array, or a tuple of those, not {returns.__name__}"
        )
    return {"returns": form}


def inactive(fn: Callable[P, R], returns: Any = INFERRED) -> Callable[P, R]:
    """`fn`, with the promise that no derivative flows through it. It may be any Python.

    `returns` gives the type of the result where enzpy cannot tell: `float`, `int`, an example such
    as `np.empty((0, 0))`, or a tuple of those.
    """
    return wrapped(fn, "inactive", _returning(returns))


def with_partials(fn: Callable[P, R], *partials: Function | None) -> Callable[P, R]:
    """`fn`, a function of numbers, with its derivative by each argument in turn.

    Each partial takes the same arguments as `fn`. None stands for one that does not exist.
    """
    if not partials:
        raise ArgumentError("with_partials needs a partial derivative for each argument")
    return wrapped(fn, "with_partials", {}, *partials)


def with_rules(
    fn: Callable[P, R],
    *,
    forward: Function | None = None,
    augmented: Function | None = None,
    reverse: Function | None = None,
    mutates: int | Iterable[int] = (),
    returns: Any = INFERRED,
) -> Callable[P, R]:
    """`fn`, with rules that enzpy uses in place of its source.

    Each rule takes the arguments as annotations, which have `.val` and `.dval`.
    `forward(*args)` returns `(value, tangent)`. `augmented(*args)` returns `(value, tape)`; without
    it the tape is the value. `reverse(*args, seed, tape)` updates the shadows of arrays, and
    returns a derivative for each argument that is a number, None for the others. `mutates` holds
    the positions of the arrays that `fn` writes, and `returns` is as for `inactive`.
    """
    if forward is None and reverse is None:
        raise ArgumentError("with_rules needs a `forward` rule, a `reverse` rule or both")
    if augmented is not None and reverse is None:
        raise ArgumentError("an `augmented` rule needs a `reverse` rule to go with it")
    places = (mutates,) if isinstance(mutates, int) else tuple(mutates)
    if not all(type(place) is int and place >= 0 for place in places):
        raise ArgumentError(f"`mutates` takes the positions of arguments, not {mutates!r}")
    options = {"mutates": places, **_returning(returns), **_parameters(fn)}
    options["arity"] = max(_required(forward), _required(augmented), _required(reverse) - 2)
    return wrapped(fn, "with_rules", options, forward, augmented, reverse)


def _parameters(fn: Function) -> dict[str, Any]:
    """The names by which a keyword argument finds its position."""
    try:
        found = list(inspect.signature(fn).parameters.values())
    except (TypeError, ValueError):
        return {}
    return {"names": tuple(p.name for p in found if p.kind <= p.POSITIONAL_OR_KEYWORD)}


def _required(rule: Function | None) -> int:
    try:
        found = inspect.signature(rule).parameters.values() if rule else ()
    except (TypeError, ValueError):
        return 0
    return sum(p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty for p in found)
