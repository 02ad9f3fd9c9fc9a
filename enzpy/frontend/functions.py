"""The user's functions: their definitions, their arguments, and their bodies, lowered in place."""

from collections.abc import Callable

import libcst as cst

from enzpy import limits
from enzpy.frontend import syntax
from enzpy.frontend.branches import lower_statements, unless
from enzpy.frontend.heap.state import Variables
from enzpy.frontend.lowering import (
    NO,
    REFUSED,
    RESULT,
    RETURNED,
    SKIP,
    STOP,
    Closure,
    Frame,
    Lowering,
    lowers,
)
from enzpy.frontend.names import bind
from enzpy.frontend.objects import dicts
from enzpy.library.merge import CONFLICT_ADVICE
from enzpy.library.references import Conflict
from enzpy.library.values import NONE, Raises, Refusal, Static, Symbol, Tuple, Undecided

Definition = cst.FunctionDef | cst.Lambda
Keywords = dict[str, Symbol]


def closure(c: Lowering, node: Definition, defaults: Keywords) -> Closure:
    """It keeps the frames whose variables it will read when it is called."""
    frame, own = c.frame, c.about(syntax.scope_of, node)
    around = zip((frame.scope, *frame.code.scopes), (frame.ref, *frame.code.parts[1:]), strict=True)
    free = own.mentioned - own.locals
    needed = [(scope, ref) for scope, ref in around if free & (scope.locals | scope.declared)]
    given = Tuple(tuple(defaults.values()), "defaults", tuple(defaults))
    scopes, refs = tuple(x for x, _ in needed), (x for _, x in needed)
    return Closure((given, *refs), node, frame.code.source, frame.function, scopes)


@lowers(cst.Lambda, cst.FunctionDef)
def _define(c: Lowering, node: Definition) -> Symbol:
    decorators = [c.lower(x.decorator) for x in getattr(node, "decorators", ())]
    given = ((syntax.name_of(x.name), x.default) for x in syntax.parameters(node))
    made: Symbol = closure(c, node, {name: c.lower(value) for name, value in given if value})
    if isinstance(node, cst.FunctionDef):
        bind(c, syntax.name_of(node.name), REFUSED)
        for decorator in reversed(decorators):
            made = c.invoke(decorator, made)
        bind(c, syntax.name_of(node.name), made)
    return made


def bind_arguments(
    c: Lowering,
    code: Closure,
    args: list[Symbol],
    keywords: Keywords,
    default: Callable[[str], Symbol | None],
) -> Keywords:
    params, function = code.node.params, code.name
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
    others = []
    for name, value in keywords.items():
        if name in either + only_named and name not in bound:
            bound[name] = value
        elif params.star_kwarg and name not in either + only_named:
            others.append((Static(name), value))
        else:
            raise Raises(TypeError, f"{function}() got an unexpected or repeated argument {name!r}")
    if params.star_kwarg:
        bound[syntax.name_of(params.star_kwarg.name)] = dicts.new(c, "dict", [*others])
    for name in placed + only_named:
        found = bound.get(name) or default(name)
        if found is None:
            raise Raises(TypeError, f"{function}() is missing the argument {name!r}")
        bound[name] = found
    return bound


def new_frame(c: Lowering, code: Closure) -> Frame:
    scope, parent = c.about(syntax.scope_of, code.node), c.frame if c.frames else None
    ref = c.heap.born_at((c.site, code.node), "frame", captured=scope.captured)
    route = (*parent.route, c.node) if parent and code.function.path is None else ()
    caller = c.position if parent else None
    if parent and code.is_implicit:
        route = (*parent.route, c.node)
    return Frame(code, scope, ref, Variables(c.heap, ref), caller, parent, route)


def run(c: Lowering, frame: Frame, arguments: Keywords) -> Symbol:
    c.limit(len(c.frames), limits.CALL_DEPTH, "nested calls")
    c.frames.append(frame)
    try:
        frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), NO))
        for name, value in arguments.items():
            bind(c, name, value)
        result = _body(c, frame)
    finally:
        c.frames.pop()
    if isinstance(result, Conflict) and result is not REFUSED:
        problem = f"the result of `{frame.code.name}` is {result.reason}"
        c.report(Undecided(problem, CONFLICT_ADVICE, *result.cures))
        return REFUSED
    return result


def _body(c: Lowering, frame: Frame) -> Symbol:
    node = frame.code.node
    if isinstance(node, cst.Lambda):
        return c.lower(node.body)
    if node.asynchronous:
        raise Refusal("`async` functions are not supported", "Use an ordinary function.")
    lower_statements(c, syntax.statements(node.body))
    if frame.consumer:
        return NONE
    unless(c, SKIP, lambda: frame.variables.update({RESULT: NONE}))
    return frame.variables[RESULT]
