"""Calls. A library function is looked up; the user's own is lowered in place."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import libcst as cst
import numpy as np

from enzpy import kinds, limits
from enzpy.frontend import boxes, jitted, syntax
from enzpy.frontend.annotated import Annotated
from enzpy.frontend.branches import lower_statements, unless
from enzpy.frontend.lowering import (
    NO,
    REFUSED,
    RESULT,
    RETURNED,
    SKIP,
    STOP,
    Frame,
    Lowering,
    lowers,
)
from enzpy.frontend.names import bind, is_absent
from enzpy.frontend.python import objects
from enzpy.frontend.routines import api
from enzpy.frontend.source import Source, read_source
from enzpy.library import ordering, sequences
from enzpy.library.complexes.declared import require_declared
from enzpy.library.merge import CONFLICT_ADVICE, Conflict
from enzpy.library.messages import Raisable, is_exception_class
from enzpy.library.registry import EXACT_LAYOUT, FUNCTIONS, LIBRARY_ADVICE, signature
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Method,
    Opaque,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    Untyped,
    is_none,
    known,
    literal,
)

Definition = cst.FunctionDef | cst.Lambda
S = TypeVar("S", bound=Symbol)
Keywords = dict[str, Symbol]
# These look at their caller or at where an array lies, and Python would get neither right.
_SEE_THE_CALLER = frozenset(
    [f"builtins.{name}" for name in "eval exec locals globals vars dir super id".split()]
    + ["sys._getframe", "inspect.currentframe", "numpy.shares_memory", "numpy.may_share_memory"]
    + ["numpy.lib.stride_tricks.as_strided", "numpy.frombuffer", "builtins.memoryview"]
)


@dataclass(frozen=True, eq=False)
class Closure(Symbol):
    """A function defined inside another. It reads that one's variables when it is called."""

    node: Definition
    frame: Frame
    defaults: dict[str, Symbol]

    def describe(self) -> str:
        return "a function"


@lowers(cst.Lambda, cst.FunctionDef)
def _define(c: Lowering, node: Definition) -> Symbol:
    given = [param for param in syntax.parameters(node) if param.default]
    closure = Closure(
        node, c.frame, {syntax.name_of(p.name): c.lower(p.default) for p in given if p.default}
    )
    if isinstance(node, cst.FunctionDef):
        bind(c, syntax.name_of(node.name), REFUSED if node.decorators else closure)
        if node.decorators:
            raise Refusal(
                "a decorator on a nested function is not supported", "Define it at module level."
            )
    return closure


def _meaning(callee: Symbol) -> Callable[..., Symbol] | None:
    if isinstance(callee, Static) and callee.path is None and callable(callee.object):
        return api.meaning_of(callee.object) or FUNCTIONS.get(callee.object)
    return None


def _is_callable(callee: Symbol) -> bool:
    if isinstance(callee, Static):
        sees_frame = kinds.library_name(callee.object) in _SEE_THE_CALLER
        return (callable(callee.object) and not sees_frame) or is_none(callee)
    if isinstance(callee, Opaque):
        return callable(callee.sample)
    return isinstance(callee, Closure | Method | Handle) or callee is REFUSED


@lowers(cst.Call)
def _call(c: Lowering, node: cst.Call) -> Symbol:
    is_used, c.callee = node is not c.discarded, node.func
    callee = c.lower(node.func)
    if not _is_callable(callee):
        c.report(Refusal(f"calling {callee.describe()} is not supported", LIBRARY_ADVICE))
        callee = REFUSED
    args: list[Symbol] = []
    keywords: Keywords = {}
    for arg in sorted(node.args, key=lambda arg: arg.keyword is not None):  # Python's order
        if arg.star == "**":
            raise Refusal("`**` in a call is not supported", "Name each keyword argument.")
        value = c.lower(arg.value)
        if arg.keyword:
            keywords[syntax.name_of(arg.keyword)] = value
        else:
            args += sequences.items_of(c, value) if arg.star else [value]
    return REFUSED if callee is REFUSED else call(c, callee, args, keywords, is_used)


@lowers(Method)
def _call_passed(c: Lowering, callee: Symbol, args: list[Symbol], keywords: Keywords) -> Symbol:
    """A library function's call of the function that it was given."""
    if callee is REFUSED or not _is_callable(callee):
        raise Refusal(f"calling {callee.describe()} is not supported", LIBRARY_ADVICE)
    return call(c, callee, args, keywords)


def call(
    c: Lowering, callee: Symbol, args: list[Symbol], keywords: Keywords, is_used: bool = True
) -> Symbol:
    c.is_used = is_used
    function, first = getattr(callee, "object", None), args[0] if args else NONE
    if function is isinstance and isinstance(first, Annotated) and len(args) == 2:
        classes = known(c, args[1], "the class")
        return Scalar(first.is_instance(c, classes if type(classes) is tuple else (classes,)))
    if objects.is_object(first) and len(args) == 1 and objects.is_conversion(function):
        return objects.convert(c, function, first)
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


def _runs_in_python(callee: Static) -> bool:
    function = callee.object
    is_users = callee.path is not None and kinds.python_function(function)
    is_special = type(function) is np.vectorize or is_exception_class(function) or function is None
    return not (is_users or is_special or _meaning(callee))


def _call_compiled(c: Lowering, callee: Symbol, args: list[Symbol], keywords: Keywords) -> Symbol:
    if isinstance(callee, Closure):
        frame = callee.frame
        inner = _frame(c, callee.node, frame.source, frame.function, frame)
        return _run(
            c, inner, bind_arguments(callee.node, args, keywords, callee.defaults.get), False
        )
    if isinstance(callee, Method):
        return _call_library(c, callee.function, callee.name, [callee.receiver, *args], keywords)
    assert isinstance(callee, Static)
    if type(callee.object) is np.vectorize:
        plain, otypes = (
            c.environment.read_from(callee, "attribute", "pyfunc", "f"),
            callee.object.otypes,
        )
        letters = otypes and "".join(np.dtype(each).char for each in otypes)
        return call(c, FUNCTIONS[np.vectorize](c, plain, literal(letters)), args, keywords)
    if meaning := _meaning(callee):
        result = _call_library(c, meaning, callee.describe(), args, keywords)
        return boxes.boxed(c, result) if callee.object is np.where else result
    if is_exception_class(callee.object):
        return Raisable(callee, tuple(args), keywords)
    if is_none(callee):
        raise Raises(TypeError, "None is not callable")
    return call_function(c, callee, args, keywords)


def _call_library(
    c: Lowering, meaning: Callable[..., Symbol], name: str, args: list[Symbol], keywords: Keywords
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
    require_declared(meaning, name, args, keywords)
    try:
        result = meaning(c, *args, **keywords)
    except Raises:  # a value of unknown type may well be what Python expects here
        for unknown in _found_in(Tuple((*args, *keywords.values())), Handle):
            raise Untyped(unknown) from None
        raise
    if meaning in EXACT_LAYOUT:
        return result
    return _doubting_order(result, list(_found_in(Tuple((*args, *keywords.values())), Array)))


def _found_in(value: Symbol, cls: type[S]) -> Iterator[S]:
    if isinstance(value, cls):
        yield value
    for item in value.items if isinstance(value, Tuple) else ():
        yield from _found_in(item, cls)


def _doubting_order(result: Symbol, operands: list[Array]) -> Symbol:
    """Each of NumPy's functions has its own way to lay out a result, unless all is in C order."""
    if isinstance(result, Tuple):
        return replace(result, items=tuple(_doubting_order(x, operands) for x in result.items))
    if isinstance(result, Array) and all(result.buffer is not x.buffer for x in operands):
        return replace(result, order_known=all(map(ordering.is_c_ordered, (result, *operands))))
    return result


@lowers(Static)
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

    bound = bind_arguments(source.node, args, keywords, default)
    kind = kinds.kind_of(callee.object)
    is_jitted = isinstance(kind, kinds.FunctionKind) and kind.jitted
    result_type, *types = getattr(kind, "signature", ()) or [""]
    for name, declared in zip(code.co_varnames, types, strict=False):
        bound[name] = jitted.as_declared(c, bound[name], declared)
    result = _run(c, _frame(c, source.node, source, callee, None), bound, is_jitted)
    result = jitted.as_declared(c, result, result_type)
    returns_to_python = (
        is_jitted and c.frames and not c.wrapping and hasattr(callee.object, "py_func")
    )
    return jitted.as_python(c, result) if returns_to_python else result


def _name_of(node: Definition) -> str:
    return syntax.name_of(node.name) if isinstance(node, cst.FunctionDef) else "<lambda>"


def _frame(
    c: Lowering, node: Definition, source: Source, function: Static, enclosing: Frame | None
) -> Frame:
    caller = c.position if c.frames else None
    return Frame(
        _name_of(node), source, c.about(syntax.scope_of, node), function, enclosing, caller, node
    )


def bind_arguments(
    node: Definition,
    args: list[Symbol],
    keywords: Keywords,
    default: Callable[[str], Symbol | None],
) -> dict[str, Symbol]:
    params, function = node.params, _name_of(node)
    only_placed, either, only_named = (
        [syntax.name_of(param.name) for param in group]
        for group in (params.posonly_params, params.params, params.kwonly_params)
    )
    placed = only_placed + either
    bound = dict(zip(placed, args, strict=False))
    if isinstance(params.star_arg, cst.Param):
        bound[syntax.name_of(params.star_arg.name)] = Tuple(tuple(args[len(placed) :]))
    elif len(args) > len(placed):
        raise Raises(
            TypeError,
            f"{function}() takes {len(placed)} positional arguments but {len(args)} were given",
        )
    if params.star_kwarg:
        raise Refusal(
            f"`{function}` takes `**` arguments, which is not supported",
            "Name each keyword argument.",
        )
    for name, value in keywords.items():
        if name not in either + only_named or name in bound:
            raise Raises(TypeError, f"{function}() got an unexpected or repeated argument {name!r}")
        bound[name] = value
    for name in placed + only_named:
        found = bound.get(name) or default(name)
        if found is None:
            raise Raises(TypeError, f"{function}() is missing the argument {name!r}")
        bound[name] = found
    return bound


def _run(c: Lowering, frame: Frame, arguments: dict[str, Symbol], wraps: bool) -> Symbol:
    if sum(active.node is frame.node for active in c.frames) > 2:
        raise Refusal(
            f"`{frame.name}` calls itself, and recursion is not supported", "Write it as a loop."
        )
    c.limit(len(c.frames), limits.CALL_DEPTH, "nested calls")
    wrapping, c.wrapping = c.wrapping, c.wrapping or wraps
    c.frames.append(frame)
    try:
        frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), NO))
        for name, value in arguments.items():
            bind(c, name, value)
        result = _body(c, frame)
    finally:
        c.frames.pop()
        c.wrapping = wrapping
    if isinstance(result, Conflict) and result is not REFUSED:
        c.report(Refusal(f"the result of `{frame.name}` is {result.reason}", CONFLICT_ADVICE))
        return REFUSED
    return result


def _body(c: Lowering, frame: Frame) -> Symbol:
    node = frame.node
    assert isinstance(node, Definition)
    if frame.scope.generator:
        return c.lower(frame.scope.generator)
    if isinstance(node, cst.Lambda):
        return c.lower(node.body)
    if node.asynchronous:
        raise Refusal("`async` functions are not supported", "Use an ordinary function.")
    lower_statements(c, syntax.statements(node.body))
    unless(c, SKIP, lambda: frame.variables.update({RESULT: NONE}))
    return frame.variables[RESULT]
