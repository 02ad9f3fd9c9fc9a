"""Writes `run`, the function that makes a printed module usable by itself."""

from typing import Any

import libcst as cst
import numpy as np

from enzpy import interface
from enzpy.backend import tree
from enzpy.backend.emit_module import RESERVED
from enzpy.backend.tree import Expression
from enzpy.interface import Generated, Interface, Request
from enzpy.kinds import ArrayKind

_LARGEST_LITERAL = 1000
_NOTE = '''"""Returns {returns}.

    Each shadow `d_x` is updated in place.
    Keyword defaults are the globals, closure variables and defaults as they were when printed.
    """'''


def _literal(value: Any, kind: Any) -> Expression | None:
    if not isinstance(kind, ArrayKind):
        return tree.literal(np.asarray(value).item())
    if not 0 < value.size <= _LARGEST_LITERAL:
        return None
    order = {"order": tree.literal("F")} if kind.layout == "F" else {}
    return tree.call("np.array", tree.literal(value.tolist()), tree.literal(kind.dtype), **order)


def driver(generated: Generated, described: Interface, request: Request, values: list[Any]) -> str:
    names = tree.Names({*RESERVED, *generated.entries, "session", "value"})
    inputs = [names.fresh(given.name) for given in described.inputs]
    placed, named, shadows = [], [], {}

    def parameter(name: str, default: Expression | None = None) -> cst.Param:
        return (
            cst.Param(cst.Name(name), default=default.node, equal=tree.TIGHT_EQUAL)
            if default
            else cst.Param(cst.Name(name))
        )

    for number, (name, given) in enumerate(zip(inputs, described.inputs, strict=True)):
        if given.argument is None:
            named.append(parameter(name, _literal(values[number], given.kind)))
        else:
            placed.append(parameter(name))
        if number in generated.shadowed and given.active:
            placed.append(parameter(shadow := names.fresh(f"d_{name}")))
            shadows[number] = tree.name(shadow)
        elif number in generated.shadowed:
            shadows[number] = tree.call("np.zeros_like", tree.name(name))
    outputs = list(
        filter(
            interface.takes_seed,
            interface.result_leaves(interface.seeded_part(described.result, request.seeded)),
        )
    )
    seeds = [names.fresh("seed") for _ in outputs]
    unit = len(outputs) == 1 and not isinstance(outputs[0], ArrayKind)
    placed += [parameter(seed, tree.literal(1.0) if unit else None) for seed in seeds]

    def call(entry: int, numbers: Any, *more: Expression) -> Expression:
        return tree.call(
            "session.call",
            tree.name(generated.entries[entry]),
            *(tree.name(inputs[n]) for n in numbers),
            *more,
        )

    returns = "the value, then " * request.with_primal + "the derivatives of the active scalars"
    session = tree.call("Session", tree.call("globals"), slots=tree.literal(generated.slots))
    body = [
        tree.line(Expression(cst.SimpleString(_NOTE.format(returns=returns)))),
        cst.parse_statement("from enzpy.runtime import Session"),
        tree.assign(tree.name("session"), session),
    ]
    result = call(-1, generated.reloaded, *shadows.values(), *map(tree.name, seeds))
    if request.split:
        body.append(tree.assign(tree.name("value"), call(0, range(len(inputs)))))
        result = tree.operate("add", tree.name("value"), result)
    body.append(tree.line(cst.Return(result.node)))
    return cst.Module([tree.define("run", cst.Parameters(placed, kwonly_params=named), body)]).code
