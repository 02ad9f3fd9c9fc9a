"""Types and lowers a call of one of enzpy's functions, and says where a refused one is."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from numba.core import errors, types
from numba.core.registry import cpu_target

from enzpy.api.deferred import functions
from enzpy.api.deferred.frame import Plan, call_plan
from enzpy.api.deferred.numba_types import Function
from enzpy.errors import ArgumentError, EnzpyError


@contextmanager
def _located() -> Iterator[str]:
    """numba lets through an error that is not its own, so the user reads enzpy's as it is."""
    place = errors.loc_info.get("loc")
    where = f"\n  in the compiled call at {place.filename}:{place.line}" if place else ""
    try:
        yield where
    except EnzpyError as error:
        raise type(error)(f"{error}{where}") from None


def _plan(function: Function, names: Sequence[str], kinds: Sequence[Any], is_final: bool) -> Plan:
    """The last arguments are passed by `names`. The plan takes them all by position."""
    placed = len(kinds) - len(names)

    def bind(values: Sequence[Any]) -> inspect.BoundArguments:
        named = dict(zip(names, values[placed:], strict=True))
        try:
            return inspect.signature(function.value).bind(*values[:placed], **named)
        except TypeError as error:
            raise ArgumentError(f"{function.name}: {error}") from None

    bound = bind(kinds)
    found = functions.plan(function.value, list(bound.args), bound.kwargs, is_final)

    def emit(frame: Any, *values: Any) -> Any:
        given = bind(values)
        return found.emit(frame, *given.args, **given.kwargs)

    return Plan(found.result, emit)


def signature_of(function: Function, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    kinds = [*args, *keywords.values()]
    if any(kind == types.unknown or not kind.is_precise() for kind in kinds):
        return None
    with _located():
        result = _plan(function, list(keywords), kinds, is_final=False).result
    # numba cannot fold keywords after `*args`, so each call gets parameters of its own.
    names = [*(f"_{place}" for place in range(len(args))), *keywords]
    parameters = [inspect.Parameter(n, inspect.Parameter.POSITIONAL_OR_KEYWORD) for n in names]
    signature = result(*kinds).replace(pysig=inspect.Signature(parameters))
    _define_lowering(function, function.get_impl_key(signature), tuple(keywords))
    return signature


@cache
def _define_lowering(function: Function, key: Any, names: tuple[str, ...]) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        with _located() as where:
            plan = _plan(function, names, signature.args, is_final=True)
            assert plan.result == signature.return_type
            return call_plan(context, builder, plan, signature.args, args, where)

    cpu_target.target_context.insert_func_defn([(lower, key, (types.VarArg(types.Any),))])
