"""Makes a temporary array on the tape in the first place, where the tape would get a copy of it."""

from enzpy.analysis.aliases import Aliases
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import For, Function, Op, Value, const
from enzpy.ir.traverse import blocks_in, substitute_in
from enzpy.optimize.fusing.inlining import Formula
from enzpy.optimize.fusing.temporaries import Statements, Temporary


def tape_in_place(function: Function) -> None:
    for block in blocks_in(function.body) if function.target == "cpu" else ():
        for frame in [op for op in block.ops if op.code == "push_frame"]:
            statements = Statements(block, Aliases(function))
            if found := _copied_whole(statements, frame):
                _move_to_tape(statements, frame, *found)


def _copied_whole(statements: Statements, frame: Op) -> tuple[Value, Op, For] | None:
    """The array whose final contents `frame` gets, its allocation, and the nest that copies it."""
    ops, aliases = statements.block.ops, statements.aliases
    stores = [op for op in statements.users[frame.result] if op.code != "load"]
    nest = statements.home[stores[0]] if len(stores) == 1 else None
    if not isinstance(nest, For) or nest.results:
        return None
    formula = Formula.of(Temporary(frame, nest, []))
    load = formula and formula.store.args[-1].made_by("load")
    if not formula or not load or formula.store is not stores[0]:
        return None
    array, *index = load.args
    view = array.made_by("reshaped")
    source = (view.args[0] if view else array).made_by("alloc")
    if source is None or source not in ops or source.attrs["slot"] is None:
        return None
    if (view and view not in ops) or array.type != frame.result.type:
        return None
    shape = view.args[1:] if view else source.args
    is_whole = shape == frame.args and index == opcodes.indices(formula.store)
    changes = any(aliases.may_alias(array, x) for x in aliases.written(ops[ops.index(nest) + 1 :]))
    return (array, source, nest) if is_whole and not changes else None


def _move_to_tape(statements: Statements, frame: Op, array: Value, source: Op, nest: For) -> None:
    ops, b = statements.block.ops, Builder(position=source.position)
    if source.attrs["zeroed"]:
        with b.nest(source.args) as index:
            b.store(source.result, index, const(0, source.result.buffer_type.element))
    source.code, source.attrs = "push_frame", frame.attrs
    ops.remove(frame)
    ops.remove(nest)
    place = ops.index(source) + 1
    ops[place:place] = b.block.ops
    substitute_in(statements.block, {frame.result: array})
