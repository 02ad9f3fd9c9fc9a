"""Writes the body of one function as Python."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from enzpy.backend import tree
from enzpy.backend.tree import Expression, Statement
from enzpy.backend.variables import Variables
from enzpy.errors import Position
from enzpy.ir import opcodes
from enzpy.ir.naming import name_for
from enzpy.ir.nodes import ENDLESS, ZERO, Block, Const, For, Function, If, Loop, Op, Value, While
from enzpy.ir.traverse import walk
from enzpy.ir.types import BOOL, FLOAT, INT, ScalarType, element_of
from enzpy.optimize.peephole import offset_of
from enzpy.runtime.workspace import SHADOW_SLOT

if TYPE_CHECKING:
    from enzpy.backend.emit_module import ModuleWriter

WORKSPACE = "ws"
_NEEDS_WORKSPACE = (
    opcodes.MAKES_BUFFER
    | opcodes.PUSHES
    | opcodes.POPS
    | {"host", "python", "new_id", "release", "tape_top", "rewind", "reserve", "claim"}
)
_EFFECTS = ("check", "host", "python", "call", "push", "release", "add_product", "native")
_SAME_OPERATOR = {"plus": "add", "powi": "pow"}


def uses_workspace(function: Function) -> bool:
    return function.threads is not None or any(
        op.code in _NEEDS_WORKSPACE
        or "workspace" in op.attrs
        or (op.code == "call" and uses_workspace(op.attrs["callee"]))
        for op in walk(function.body.ops)
    )


def dtype(type_: ScalarType) -> Expression:
    if type_.width:
        return tree.name(str(type_))
    return tree.name("np.bool_" if type_ == BOOL else f"np.{type_}")


class FunctionWriter:
    def __init__(self, module: ModuleWriter, function: Function) -> None:
        self.module, self.function = module, function
        self.variables = Variables(function)
        self._identifiers = tree.Names(module.names.taken)
        self._names: dict[Value, str] = {}
        self._cited: tuple[str, int] | None = None
        self.parameters = [self.name_of(param) for param in function.params]

    def body(self, always_tuple: bool) -> list[Statement]:
        block = self.function.body
        statements = self.statements(block)
        results = [self.value(value) for value in block.yields]
        if results or always_tuple:
            single = len(results) == 1 and not always_tuple
            statements.append(
                tree.line(cst.Return((results[0] if single else tree.grouped(results, True)).node))
            )
        return statements

    def name_of(self, value: Value) -> str:
        variable = self.variables.variable(value)
        if variable not in self._names:
            wish = variable.name or value.name or name_for(variable)
            self._names[variable] = self._identifiers.fresh(wish)
        return self._names[variable]

    def value(self, value: Value) -> Expression:
        if isinstance(value, Const):
            plain = tree.literal(value.value)
            return (
                plain
                if value.type in (BOOL, INT, FLOAT)
                else tree.call(dtype(value.scalar_type), plain)
            )
        if value in self.variables.inlined:
            return self.expression(self.variables.inlined[value])
        return tree.name(self.name_of(value))

    def signed(self, value: Value) -> tuple[str, Expression]:
        """`value` as something to add or to subtract."""
        op = self.variables.inlined.get(value)
        return (
            ("sub", self.value(op.args[0]))
            if op and op.code == "neg"
            else ("add", self.value(value))
        )

    def expression(self, op: Op) -> Expression:
        code = op.code
        if code == "plus":
            sign, term = self.signed(op.args[1])
            return tree.operate(sign, self.value(op.args[0]), term)
        args = [self.value(arg) for arg in op.args]
        if code == "load":
            return tree.subscript(args[0], args[1:])
        if code in ("dim", "stride"):
            field = tree.attribute(args[0], "shape" if code == "dim" else "strides")
            return tree.subscript(field, [tree.literal(op.attrs["axis"])])
        if code in ("window", "settle"):
            rank, name = (
                op.args[0].buffer_type.rank,
                code + "_for_sums" * bool(op.attrs.get("zeroed")),
            )
            return self.module.runtime(
                name, args[0], tree.grouped(args[1 : 1 + rank]), *args[1 + rank :]
            )
        if code == "reshaped":
            return self.module.runtime(code, args[0], tree.grouped(args[1:]))
        if code in _NEEDS_WORKSPACE:
            return self.storage(op, args)
        if code == "special" and "own" in op.attrs:
            return self.module.runtime(op.attrs["name"], *args)
        if code == "special":
            return self.module.runtime(code, tree.literal(op.attrs["name"]), *args)
        if code == "lane":
            return self.module.runtime(code, *args)
        if code in opcodes.ON_BATCHES:
            layout = [tree.literal(op.result.buffer_type.layout)] if code == "batched" else []
            return self.module.runtime(code, dtype(element_of(op.result.type)), *args, *layout)
        if not isinstance(type_ := op.result.type, ScalarType):
            if code == "select":
                return tree.conditional(*args)
            return self.module.runtime(
                "relayout", *args, tree.literal(type_.rank), tree.literal(type_.layout)
            )
        if code == "cast":
            return self.cast(args[0], op.args[0].scalar_type, type_)
        if code in ("pow", "powi") and not opcodes.is_product(op):
            return self.module.runtime(code, *args)
        code = _SAME_OPERATOR.get(code, code)
        if code in tree.OPERATORS:
            result = tree.operate(code, *args)
        else:
            result = tree.call("abs", *args) if code == "abs" else self.module.runtime(code, *args)
        widens = (type_.is_integer and type_ != INT) or code == "polygamma"  # as numba computes it
        widens |= code == "pow" and type_ != FLOAT  # as NumPy does, with an int64 exponent
        return tree.call(dtype(type_), result) if widens else result

    def cast(self, value: Expression, source: ScalarType, to: ScalarType) -> Expression:
        if to.width:
            return self.module.runtime("converted", dtype(to), value)
        if to == BOOL:
            return tree.operate("ne", value, tree.literal(0))
        if source.is_float and to.is_integer:
            value = self.module.runtime("truncate", value)
            if to == INT:
                return value
        return tree.call(dtype(to), value)

    def storage(self, op: Op, args: list[Expression]) -> Expression:
        runtime, workspace = self.module.runtime, tree.name(WORKSPACE)
        if op.code in ("new_id", "release"):
            self.module.tape_slots.add(SHADOW_SLOT)
            return runtime(op.code, workspace, *args)
        if op.code in ("push", "tape_top", "rewind"):
            return runtime(op.code, workspace, self.module.slot(op), *args)
        if op.code == "reserve":
            parts = self.module.slot(op), tree.grouped(args), dtype(op.attrs["element"])
            return runtime("reserve", workspace, *parts)
        if op.code == "claim":
            return runtime("claim", workspace, self.module.family(op), *args)
        if op.code == "pop":
            name = "pop_once" if "once" in op.attrs else "pop"
            return runtime(name, workspace, self.module.slot(op), dtype(op.result.scalar_type))
        type_ = op.result.buffer_type
        element = dtype(type_.element)
        if op.code == "pool_now":
            slots = self.module.slot(op), self.module.family(op)
            name = "zeroed_pool" if op.attrs["zeroed"] else "pool"
            return runtime(name, workspace, *slots, tree.grouped([tree.literal(1), *args]), element)
        if op.code == "shadow_of":
            return runtime("shadow_of", workspace, args[0], tree.grouped(args[1:]), element)
        shape = tree.grouped(args[:: -1 if type_.layout == "F" else 1])
        maker = op.code if op.code != "alloc" else "zeros" if op.attrs["zeroed"] else "empty"
        if op.attrs["slot"] is None:
            array = runtime(f"heap_{maker}", shape, element)
        else:
            array = runtime(maker, workspace, self.module.slot(op), shape, element)
        return tree.attribute(array, "T") if type_.layout == "F" else array

    def statements(self, block: Block, targets: list[Value] | None = None) -> list[Statement]:
        written: list[Statement] = []
        for op in block.ops:
            if op.code == "turn":
                self._cited = None
            elif op.code != "distinct" and not (op.results and op.result in self.variables.inlined):
                written += self.cited(op.position, op)
        if targets:
            last = next(
                (op for op in reversed(block.ops) if op.results and op.result in block.yields), None
            )
            copies = self.copy(targets, block.yields)
            written += self.with_comment(
                self.citation(last.position) if last and copies else [], copies
            )
        return written

    def citation(self, position: Position | None) -> list[cst.EmptyLine]:
        if position is None or self._cited == (position.file, position.line):
            return []
        self._cited = position.file, position.line
        return [tree.comment(f"{position.brief}: {position.text.strip()[:160]}")]

    def with_comment(self, comment: list[cst.EmptyLine], lines: list[Statement]) -> list[Statement]:
        return [lines[0].with_changes(leading_lines=comment), *lines[1:]] if comment else lines

    def cited(self, position: Position | None, op: Op) -> list[Statement]:
        comment = self.citation(position)
        return self.with_comment(comment, self.statement(op))

    def copy(self, targets: list[Value], sources: list[Value]) -> list[Statement]:
        variable = self.variables.variable
        pairs = [
            (t, s) for t, s in zip(targets, sources, strict=True) if variable(t) is not variable(s)
        ]
        if len(pairs) > 1 and not all(isinstance(source, Const) for _, source in pairs):
            sides = ([self.value(value) for value in side] for side in zip(*pairs, strict=True))
            return [tree.assign(*(tree.grouped(side, bare=True) for side in sides))]
        return [tree.assign(self.value(target), self.value(source)) for target, source in pairs]

    def statement(self, op: Op) -> list[Statement]:
        if isinstance(op, If):
            return [self.branch(op)]
        if isinstance(op, Loop):
            return self.copy(op.carried, op.inits) + (
                self.for_loop(op) if isinstance(op, For) else self.while_loop(op)
            )
        if op.attrs.get("atomic"):
            buffer, *index, term = map(self.value, op.args)
            return [tree.line(self.module.runtime("atomic_add", buffer, tree.grouped(index), term))]
        if op.code in opcodes.WRITES:
            cell = tree.subscript(
                self.value(op.args[0]), [self.value(i) for i in opcodes.indices(op)]
            )
            if op.code == "store":
                return [tree.assign(cell, self.value(op.args[-1]))]
            sign, term = self.signed(op.args[-1])
            return [
                tree.assign(cell, tree.operate(sign, cell, term))
                if op.attrs.get("ordered")
                else tree.update(cell, sign, term)
            ]
        if self.variables.is_update(op):
            return [
                *self.copy(op.results, op.args[:1]),
                tree.update(self.value(op.result), *self.signed(op.args[1])),
            ]
        value = self.effect(op) if op.code in _EFFECTS else self.expression(op)
        targets = [tree.name(self.name_of(result)) for result in op.results]
        if not targets:
            return [tree.line(value)]
        is_single = len(targets) == 1 and op.code != "python"
        return [tree.assign(targets[0] if is_single else tree.grouped(targets, bare=True), value)]

    def effect(self, op: Op) -> Expression:
        args, workspace = [self.value(arg) for arg in op.args], tree.name(WORKSPACE)
        if op.code == "check":
            message = [] if op.attrs["message"] is None else [tree.literal(op.attrs["message"])]
            return self.module.runtime(
                "require", *args, self.module.exception(op.attrs["error"]), *message
            )
        if op.code == "add_product":
            return self.product(op, args)
        if op.code == "native":
            for place, text in op.attrs["texts"]:
                args.insert(place, tree.literal(text))
            leading = [workspace] * ("workspace" in op.attrs)
            return self.module.runtime(op.attrs["function"], *leading, *args)
        if op.code in ("host", "python"):
            return tree.call(self.module.helpers.name_of(op), workspace, *args)
        if op.code == "call":
            callee = op.attrs["callee"]
            return tree.call(
                self.module.function_names[callee], *[workspace] * uses_workspace(callee), *args
            )
        return self.storage(op, args)

    def product(self, op: Op, args: list[Expression]) -> Expression:
        matrices = []
        for place, buffer in enumerate(op.args):
            if buffer.is_buffer:
                rank = buffer.buffer_type.rank
                parts = (args[place + 1 + n * rank :][:rank] for n in range(3))
                matrices.append(
                    self.module.runtime("matrix", args[place], *map(tree.grouped, parts))
                )
        verb = "subtract" if op.attrs["negated"] else "add"
        name = f"{verb}_{'times' if op.attrs['guarded'] else 'product'}"
        return self.module.runtime(name, *matrices, tree.grouped(args[:3]))

    def branch(self, op: If) -> cst.If:
        test = self.value(op.condition)
        then, otherwise = (self.statements(block, op.results) for block in op.blocks)
        if otherwise and not then:
            test, then, otherwise = tree.operate("not", test), otherwise, []
        if len(otherwise) == 1 and isinstance(otherwise[0], cst.If):
            return cst.If(test.node, tree.suite(then), otherwise[0])
        return cst.If(
            test.node, tree.suite(then), cst.Else(tree.suite(otherwise)) if otherwise else None
        )

    def minus_one(self, value: Value) -> Expression:
        base, offset = (
            offset_of(value)
            if isinstance(value, Const) or value in self.variables.inlined
            else (value, 0)
        )
        if base is None:
            return tree.literal(offset - 1)
        if offset == 1:
            return self.value(base)
        return tree.operate(
            "add" if offset > 1 else "sub", self.value(base), tree.literal(abs(offset - 1))
        )

    def for_loop(self, op: For) -> list[Statement]:
        if op.descending:
            bounds = [self.minus_one(op.stop), self.minus_one(op.start), tree.literal(-1)]
        else:
            bounds = [self.value(op.start), self.value(op.stop)][op.start is ZERO :]
        counter, indices = self.value(op.counter), tree.call("range", *bounds)
        if op.attrs.get("simd"):
            indices = self.module.runtime("lanes" if "lanes" in op.attrs else "simd", indices)
        elif "rare" in op.attrs:
            indices = self.module.runtime("rarely", indices)
        return [
            cst.For(counter.node, indices.node, tree.suite(self.statements(op.body, op.carried)))
        ]

    def while_loop(self, op: Loop) -> list[Statement]:
        assert isinstance(op, While)
        test, counter = self.value(op.carried[0]), self.value(op.counter)
        counts = (
            op.stop is not ENDLESS or self.variables.uses[op.counter] or self.variables.uses[op.end]
        )
        if op.stop is not ENDLESS:
            test = tree.operate("and", test, tree.operate("lt", counter, self.value(op.stop)))
        body = self.statements(op.body, op.carried)
        if not counts:
            return [cst.While(test.node, tree.suite(body))]
        body.append(tree.update(counter, "add", tree.literal(1)))
        return [tree.assign(counter, self.value(op.start)), cst.While(test.node, tree.suite(body))]
