"""Calls. A library function is looked up; the user's own is lowered in place."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import libcst as cst
import numpy as np

from enzpy.data import kinds
from enzpy.frontend import boxes, functions, generators, jitted, recursion, syntax
from enzpy.frontend.branches import each_case
from enzpy.frontend.functions import Keywords
from enzpy.frontend.lowering import REFUSED, Closure, Lowering, lowers
from enzpy.frontend.objects import dicts, for_numpy, instances, iteration, lists, snapshots
from enzpy.frontend.python import objects
from enzpy.frontend.routines import api
from enzpy.frontend.routines.meanings import Transformed
from enzpy.frontend.routines.regions import floats_in
from enzpy.frontend.source import read_source
from enzpy.library import ordering, science, sequences
from enzpy.library.complexes.declared import require_declared
from enzpy.library.context import known
from enzpy.library.convert import present
from enzpy.library.messages import Raisable, is_exception_class
from enzpy.library.references import OneOf, Packed, Partial, Ref, Row
from enzpy.library.registry import EXACT_LAYOUT, FUNCTIONS, LIBRARY_ADVICE, TAKE_OBJECTS, signature
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Method,
    Opaque,
    Optional,
    Raises,
    Refusal,
    Static,
    Symbol,
    Tuple,
    Undecided,
    Untyped,
    found_in,
    is_absent,
    is_none,
    literal,
)

# These look at their caller or at where an array lies, and Python would get neither right.
_SEE_THE_CALLER = frozenset(
    [f"builtins.{name}" for name in "eval exec locals globals dir id".split()]
    + ["sys._getframe", "inspect.currentframe", "numpy.shares_memory", "numpy.may_share_memory"]
    + ["numpy.lib.stride_tricks.as_strided", "numpy.frombuffer", "builtins.memoryview"]
)


_CALLABLE = (Closure, Method, Handle, Partial, OneOf, Optional, Ref, Row, Packed, Tuple)


def _meaning(callee: Symbol) -> Callable[..., Symbol] | None:
    if isinstance(callee, Static) and callee.path is None and callable(callee.object):
        science.load_parts()
        return api.meaning_of(callee.object) or FUNCTIONS.get(callee.object)
    return None


def _is_callable(callee: Symbol) -> bool:
    if isinstance(callee, Static):
        sees_frame = kinds.library_name(callee.object) in _SEE_THE_CALLER
        return (callable(callee.object) and not sees_frame) or is_none(callee)
    if isinstance(callee, Opaque):
        return callable(callee.sample)
    return isinstance(callee, _CALLABLE) or callee is REFUSED


@lowers(cst.Call)
def _call(c: Lowering, node: cst.Call) -> Symbol:
    is_used, c.callee = node is not c.discarded, node.func
    callee = c.lower(node.func)
    if not _is_callable(callee):
        c.report(Refusal(f"calling {callee.describe()} is not supported", LIBRARY_ADVICE))
        callee = REFUSED
    args: list[Symbol] = []
    keywords: Keywords = {}
    placed = [arg.star for arg in node.args if not arg.keyword]
    is_transposing = getattr(callee, "object", None) is zip and placed == ["*"]
    for arg in sorted(node.args, key=lambda arg: arg.keyword is not None):  # Python's order
        value = c.lower(arg.value)
        pairs = [(syntax.name_of(arg.keyword), value)] if arg.keyword else []
        for name, each in _unpacked(c, value) if arg.star == "**" else pairs:
            if name in keywords:
                raise Raises(TypeError, f"got multiple values for keyword argument {name!r}")
            keywords[name] = each
        if not arg.keyword and arg.star != "**":
            args += sequences.items_of(c, value) if arg.star and not is_transposing else [value]
    if is_transposing and keywords.keys() <= {"strict"}:
        return iteration.transposed(c, *args, **keywords)
    return REFUSED if callee is REFUSED else call(c, callee, args, keywords, is_used)


def _unpacked(c: Lowering, table: Symbol) -> list[tuple[str, Symbol]]:
    if dicts.kind_of(table := present(c, table)) != "dict":
        raise Refusal(f"`**` of {table.describe()} is not supported", "Use a dict.")
    names = sequences.items_of(c, table)
    return [(known(c, name, "a keyword"), dicts.entry(c, table, name)) for name in names]


@lowers("call back")
def _call_passed(c: Lowering, callee: Symbol, args: list[Symbol], keywords: Keywords) -> Symbol:
    """A library function's call of the function that it was given."""
    if callee is REFUSED or not _is_callable(callee):
        raise Refusal(f"calling {callee.describe()} is not supported", LIBRARY_ADVICE)
    callee, *args = (snapshots.revived(c, x, sealed=True) for x in (callee, *args))
    named = {name: snapshots.revived(c, x, sealed=True) for name, x in keywords.items()}
    return snapshots.as_values(c, call(c, callee, args, named), as_arrays=True)


@lowers("inline")
def _inline(c: Lowering, function: Any, args: list[Symbol], keywords: Keywords) -> Symbol:
    return snapshots.plain(c, call_function(c, Static(function), args, keywords))


@lowers("call")
def call(
    c: Lowering, callee: Symbol, args: list[Symbol], keywords: Keywords, is_used: bool = True
) -> Symbol:
    c.is_used = is_used
    function, first = getattr(callee, "object", None), args[0] if args else NONE
    if isinstance(callee, Optional):
        return call(c, present(c, callee), args, keywords, is_used)
    if isinstance(callee, Partial):
        placed = len(callee.parts) - len(callee.keywords)
        named = dict(zip(callee.keywords, callee.parts[placed:], strict=True)) | keywords
        return call(c, callee.parts[0], [*callee.parts[1:placed], *args], named, is_used)
    if isinstance(callee, Ref | Row | Packed | Tuple | OneOf):
        if method := instances.special(c, callee, "__call__"):
            return call(c, method, args, keywords, is_used)
        if not isinstance(callee, OneOf):
            raise Raises(TypeError, f"{callee.describe()} is not callable")
        return each_case(c, callee, lambda option: call(c, option, args, keywords, is_used))
    if callee is REFUSED:
        return REFUSED
    if objects.is_object(first) and len(args) == 1 and objects.is_conversion(function):
        return objects.convert(c, function, first)
    if (
        isinstance(callee, Opaque)
        and hasattr(callee.sample, "cache_info")
        and _holds_floats(c, args, keywords)
    ):
        inner = c.environment.read((*callee.path, ("inner", "__wrapped__")), "f")
        return call(c, inner, args, keywords, is_used)  # a cached value would have no derivative
    if isinstance(callee, Opaque) and (method := objects.as_compiled_method(c, callee)):
        return call(c, method, args, keywords, is_used)
    if objects.is_object(callee) or (isinstance(callee, Static) and _runs_in_python(callee)):
        return objects.call(c, callee, args, keywords, is_used)
    if not c.lenient or not isinstance(callee, Static) or not (callee.path or callee.origin):
        return _call_compiled(c, callee, args, keywords)
    found = c.tentatively(lambda: _call_compiled(c, callee, args, keywords), unless_undecided=True)
    reason = c.last_refusal
    try:
        return found or objects.call(
            c, callee, args, keywords, is_used, reason=reason.partition("\n")[0]
        )
    except Refusal:  # Python cannot run it either, and the first reason is the one to cure
        c.refusals.append(reason)
        c.spoiled += 1
        return REFUSED


def _holds_floats(c: Lowering, args: list[Symbol], keywords: Keywords) -> bool:
    return bool(floats_in(snapshots.as_values(c, Tuple((*args, *keywords.values())), True)))


def _runs_in_python(callee: Static) -> bool:
    function = callee.object
    is_ours = str(getattr(function, "__module__", "")).startswith(("enzpy.library.", "enzpy.nn."))
    has_source = (callee.path is not None or is_ours) and kinds.python_function(function)
    is_users = has_source or instances.is_class(callee)
    is_special = type(function) is np.vectorize or is_exception_class(function) or function is None
    return not (is_users or is_special or _meaning(callee))


def _call_compiled(c: Lowering, callee: Symbol, args: list[Symbol], keywords: Keywords) -> Symbol:
    if isinstance(callee, Closure):
        defaults = callee.parts[0]
        assert isinstance(defaults, Tuple)
        default = dict(zip(defaults.fields, defaults.items, strict=True)).get
        return _enter(c, callee, functions.bind_arguments(c, callee, args, keywords, default))
    if isinstance(callee, Method):
        given = [callee.receiver, *args]
        if callee.takes_objects:
            return callee.function(c, *given, **keywords)
        return _call_library(
            c, callee.function, callee.name, given, keywords, isinstance(callee, Transformed)
        )
    assert isinstance(callee, Static)
    if type(callee.object) is np.vectorize:
        plain, otypes = (
            c.environment.read_from(callee, "attribute", "pyfunc", "f"),
            callee.object.otypes,
        )
        letters = otypes and "".join(np.dtype(each).char for each in otypes)
        return call(c, FUNCTIONS[np.vectorize](c, plain, literal(letters)), args, keywords)
    if meaning := _meaning(callee):
        result = for_numpy.instead(c, callee.object, args, keywords)
        is_ours = api.meaning_of(callee.object) is not None
        result = result or _call_library(c, meaning, callee.describe(), args, keywords, is_ours)
        return boxes.boxed(c, result) if callee.object is np.where else result
    if is_exception_class(callee.object):
        return Raisable(callee, tuple(snapshots.for_message(c, arg) for arg in args), keywords)
    if instances.is_class(callee):
        return instances.instantiate(c, callee, args, keywords)
    if is_none(callee):
        raise Raises(TypeError, "None is not callable")
    return call_function(c, callee, args, keywords)


def _call_library(
    c: Lowering,
    meaning: Callable[..., Symbol],
    name: str,
    args: list[Symbol],
    keywords: Keywords,
    is_ours: bool = False,
) -> Symbol:
    accepted = signature(meaning).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    for keyword in (k for k in keywords if k not in accepted and not takes_any):
        raise Refusal(f"the argument `{keyword}` of {name} is not supported", "Leave it out.")
    try:
        signature(meaning).bind(c, *args, **keywords)
    except TypeError as error:
        raise Refusal(
            f"this call of {name} is not supported: {error}", "Use its plain form."
        ) from None
    if meaning in TAKE_OBJECTS:
        return meaning(c, *args, **keywords)
    given = [*args, *keywords.values()]
    for place, choice in enumerate(() if is_ours else given):
        if isinstance(choice, OneOf) and not lists.is_list(choice):

            def with_option(option: Symbol, place: int = place) -> Symbol:
                new = [*given[:place], option, *given[place + 1 :]]
                return _call_library(c, meaning, name, *_split(new, keywords))

            return each_case(c, choice, with_option)
    try:
        values = [(snapshots.as_values if is_ours else snapshots.plain)(c, x) for x in given]
        return snapshots.revived(c, _on_values(c, meaning, name, *_split(values, keywords)))
    except Undecided as refusal:
        in_memory = snapshots.in_memory(c, Tuple(tuple(given)))
        refusal.cures += tuple(
            cure for items in in_memory for cure in lists.cures_for_length(items)
        )
        raise


def _split(given: list[Symbol], keywords: Keywords) -> tuple[list[Symbol], Keywords]:
    placed = len(given) - len(keywords)
    return given[:placed], dict(zip(keywords, given[placed:], strict=True))


def _on_values(
    c: Lowering, meaning: Callable[..., Symbol], name: str, args: list[Symbol], keywords: Keywords
) -> Symbol:
    require_declared(meaning, name, args, keywords)
    try:
        result = meaning(c, *args, **keywords)
    except Raises:  # a value of unknown type may well be what Python expects here
        for unknown in found_in(Tuple((*args, *keywords.values())), Handle):
            raise Untyped(unknown) from None
        raise
    if meaning in EXACT_LAYOUT:
        return result
    return _doubting_order(result, list(found_in(Tuple((*args, *keywords.values())), Array)))


def _doubting_order(result: Symbol, operands: list[Array]) -> Symbol:
    """Each of NumPy's functions has its own way to lay out a result, unless all is in C order."""
    if isinstance(result, Tuple):
        return replace(result, items=tuple(_doubting_order(x, operands) for x in result.items))
    if isinstance(result, Array) and all(result.buffer is not x.buffer for x in operands):
        return replace(result, order_known=all(map(ordering.is_c_ordered, (result, *operands))))
    return result


def call_function(c: Lowering, callee: Static, args: list[Symbol], keywords: Keywords) -> Symbol:
    if kinds.has_recipe(callee.object):
        return _call_compiled(c, api.from_recipe(c, callee), args, keywords)
    loops = getattr(kinds.kind_of(callee.object), "loops", None)
    if loops is None:
        return _call_body(c, callee, args, keywords)
    return jitted.as_ufunc(
        c, loops, lambda *items: _call_body(c, callee, list(items), {}), args, keywords
    )


def _call_body(c: Lowering, callee: Static, args: list[Symbol], keywords: Keywords) -> Symbol:
    function = kinds.python_function(callee.object)
    assert function is not None
    source = read_source(function)
    if function is not callee.object and getattr(callee.object, "locals", None):
        problem = f"`{function.__name__}` gives numba the types of its locals"
        raise Refusal(f"{problem}, which is not supported", "Convert with `np.float32(...)`.")
    code = function.__code__

    def default(name: str) -> Symbol | None:
        place = code.co_varnames.index(name) - code.co_argcount
        action, key = ("default", place) if place < 0 else ("keyword default", name)
        value = c.environment.read_from(callee, action, key, name)
        return None if is_absent(value) else value

    closure = Closure((Tuple(()),), source.node, source, callee)
    bound = functions.bind_arguments(c, closure, args, keywords, default)
    kind = kinds.kind_of(callee.object)
    is_jitted = isinstance(kind, kinds.FunctionKind) and kind.jitted
    result_type, *types = getattr(kind, "signature", ()) or [""]
    for name, declared in zip(code.co_varnames, types, strict=False):
        bound[name] = jitted.as_declared(c, bound[name], declared)
    with c.setting(wrapping=c.wrapping or is_jitted):
        result = _enter(c, closure, bound)
    result = jitted.as_declared(c, result, result_type)
    returns_to_python = (
        is_jitted and c.frames and not c.wrapping and hasattr(callee.object, "py_func")
    )
    return jitted.as_python(c, result) if returns_to_python else result


def _enter(c: Lowering, code: Closure, arguments: Keywords) -> Symbol:
    if c.about(syntax.scope_of, code.node).is_generator:
        return generators.new(c, code, arguments)
    return recursion.call(c, code, arguments)
