"""Writes the functions that stay in Python: those that print, raise or call the user's own."""

from collections.abc import Iterator

import libcst as cst

from enzpy.backend import tree
from enzpy.backend.emit_function import WORKSPACE
from enzpy.backend.tree import Expression, Statement
from enzpy.data.kinds import Path
from enzpy.errors import describe_refusal
from enzpy.ir.nodes import Op
from enzpy.ir.opcodes import ExceptionClass, Joined, Operand, Outside, Template
from enzpy.ir.types import BufferType, Type

_HOST = "host"


def numba_type(type_: Type) -> Expression:
    if not isinstance(type_, BufferType):
        return tree.name(f"nb.{'boolean' if type_.name == 'bool' else type_}")
    element = numba_type(type_.element)
    if not type_.rank:
        return tree.call("nb.types.Array", element, tree.literal(0), tree.literal(type_.layout))
    unit_stride = {"C": type_.rank - 1, "F": 0}.get(type_.layout)
    axes = [
        cst.Slice(None, None, cst.Integer("1") if axis == unit_stride else None)
        for axis in range(type_.rank)
    ]
    return Expression(cst.Subscript(element.node, list(map(cst.SubscriptElement, axes))))


class Helpers:
    def __init__(self, names: tree.Names, imported: set[str]) -> None:
        self.statements: list[Statement] = []
        self.classes: dict[Path, str] = {}
        self.needs_sys = False
        self._names, self._imported = names, imported
        self._defined: dict[Op, str] = {}
        self._uses_host = False

    def name_of(self, op: Op) -> str:
        return self._defined[op]

    def define(self, op: Op) -> None:
        values = [f"value{number}" for number in range(len(op.args))]
        self._uses_host = op.code == "python"
        verb, action = (self._call if op.code == "python" else self._message)(op, values)
        body = [tree.line(action)]
        if self._uses_host:
            self._imported.add("host_of")
            body.insert(
                0, tree.assign(tree.name(_HOST), tree.call("host_of", tree.name(WORKSPACE)))
            )
        self._imported.add("in_python")
        name = self._names.fresh(f"{verb}_line{op.position.line if op.position else ''}")
        params = cst.Parameters([cst.Param(cst.Name(param)) for param in (WORKSPACE, *values)])
        definition = tree.define(name, params, body, tree.name("in_python"))
        types = tree.grouped(numba_type(result.type) for result in op.results)
        self.statements.append(
            definition.with_changes(returns=cst.Annotation(types.node))
            if op.results
            else definition
        )
        self._defined[op] = name

    def _message(self, op: Op, values: list[str]) -> tuple[str, cst.BaseSmallStatement]:
        call, operands = op.attrs["call"], iter(values)
        args = [self._render(template, operands) for template in call.args]
        keywords = {key: self._render(template, operands) for key, template in call.keywords}
        if call.stream != "stdout":
            keywords["file"], self.needs_sys = tree.name(f"sys.{call.stream}"), True
        if call.raises is None:
            return "print", cst.Expr(tree.call("print", *args, **keywords).node)
        error = tree.call(self._exception_class(call.raises), *args, **keywords)
        return "raise", cst.Raise(error.node)

    def _call(self, op: Op, values: list[str]) -> tuple[str, cst.BaseSmallStatement]:
        call, operands = op.attrs["call"], iter(values)
        assert op.position is not None
        args = [
            self._render(call.callee, operands),
            tree.grouped([self._render(template, operands) for template in call.args]),
            tree.grouped(
                tree.grouped([tree.literal(key), self._render(template, operands)])
                for key, template in call.keywords
            ),
            tree.literal(call.form),
            tree.literal(
                describe_refusal(
                    op.position, "enzpy cannot follow this call of Python", ""
                ).rstrip()
            ),
        ]
        options = {"run": tree.name(values[-1])} if call.replayed else {}
        if call.watched:
            options["watched"] = tree.literal(True)
        if call.effect in ("unmarked", "inactive"):
            options["meddles"] = tree.literal(True)
        if call.mutable:
            options["mutable"] = tree.grouped(tree.name(values[place]) for place in call.mutable)
        return "call", cst.Return(tree.call(f"{_HOST}.call", *args, **options).node)

    def _exception_class(self, exception: ExceptionClass) -> str:
        if exception.path is None:
            return exception.name
        if exception.path not in self.classes:
            name = self.classes[exception.path] = self._names.fresh(exception.name)
            note = tree.line(
                Expression(cst.SimpleString('"""A stand-in. enzpy puts the real class here."""'))
            )
            bases = [cst.Arg(cst.Name(exception.base))]
            self.statements.append(
                cst.ClassDef(
                    cst.Name(name), tree.suite([note]), bases, leading_lines=[cst.EmptyLine()] * 2
                )
            )
        return self.classes[exception.path]

    def _object(self, number: Expression) -> Expression:
        self._uses_host = True
        return tree.subscript(tree.name(_HOST), [number])

    def _render(self, template: Template, operands: Iterator[str]) -> Expression:
        if isinstance(template, Outside):
            return self._object(tree.literal(template.number))
        if isinstance(template, Operand):
            value, name = tree.name(next(operands)), template.type_name
            self._imported.update([name] * (name == "paired"))
            return self._object(value) if name == "object" else tree.call(name, value)
        if not isinstance(template, Joined):
            return tree.literal(template)
        parts = [self._render(part, operands) for part in template.parts]
        if template.kind == "format":
            return tree.call(tree.attribute(parts[0], "format"), *parts[1:])
        if template.kind == "%":
            return tree.operate("mod", *parts)
        if template.kind == "if":
            return tree.conditional(*parts)
        if template.kind in ("list", "tuple"):
            return tree.listed(parts) if template.kind == "list" else tree.grouped(parts)
        if template.kind.startswith(f"{_HOST}."):
            self._uses_host = True
        return tree.call(template.kind, *parts) if parts else tree.name(template.kind)
