"""Writes the generated module: imports, Python helpers, kernels and entry points."""

import inspect
import textwrap

import libcst as cst

from enzpy import runtime
from enzpy.backend import tree
from enzpy.backend.emit_function import WORKSPACE, FunctionWriter, dtype, uses_workspace
from enzpy.backend.emit_helpers import Helpers, numba_type
from enzpy.backend.outline import outline
from enzpy.backend.supervision import what_is_held
from enzpy.backend.tree import Expression
from enzpy.backend.wrapping import wrapped
from enzpy.interface import Generated, Shadow
from enzpy.ir.nodes import Function, Op, Slot, Value
from enzpy.ir.traverse import walk
from enzpy.ir.types import INT, ScalarType, element_of
from enzpy.reporting.notes import Notes
from enzpy.runtime.workspace import SHADOW_SLOT

_RUNTIME = [name for name, value in vars(runtime).items() if not inspect.ismodule(value)]
RESERVED = frozenset({*_RUNTIME, *tree.BUILTIN_NAMES, "np", "nb", "run", WORKSPACE})
_INLINE_UP_TO = 600  # operations; beyond this, LLVM is slow if it inlines everything
_WORTH_A_CALL = 30
_HEADER = '''"""The derivative of `{name}`, written by enzpy.

`d_x` is the derivative of the result by `x`, and `x_tape` keeps `x` for the reverse sweep.
In forward mode `x_dot` is the tangent of `x`.
`ws` is the workspace that holds tapes and temporary arrays between calls. Now and then
`poll(ws, loop, counter, start, stop, cost)` reports progress and lets Ctrl-C through.
`times(a, b)` is `a * b`, except that zero times anything is zero. A `+=` may be reordered,
and the iterations of a `simd` loop may run at once.
"""
'''


def emit(
    name: str,
    callees: list[Function],
    entries: list[Function],
    primal: list[Value],
    shadows: tuple[Shadow, ...],
    notes: Notes,
) -> Generated:
    """`entries` is one function or its two passes, and `primal` the parameters that are inputs.

    `callees` are the functions that they call, each after its own.
    """
    batches = {
        type_
        for entry in entries
        for op in walk(entry.body.ops)
        for result in op.results
        if (type_ := element_of(result.type)).width
    }
    size = sum(1 for entry in (*callees, *entries) for _ in walk(entry.body.ops))
    writer, held = ModuleWriter(batches), what_is_held([*entries, *callees])
    inner = [each for callee in callees for each in (*outline([callee]), callee)] + outline(entries)
    for each in (*entries, *inner):
        writer.function_names[each] = writer.names.fresh(each.name)
    outermost = {op.attrs.get("callee") for entry in entries for op in walk(entry.body.ops)}
    large = {each for each in inner if sum(1 for _ in walk(each.body.ops)) > _WORTH_A_CALL}
    separate = outermost | large if size > _INLINE_UP_TO else set()
    # LLVM would optimise a nest of nests all over again at each level that it is inlined into.
    separate |= {
        each
        for each in large
        if each in outermost and any(op.code == "call" for op in walk(each.body.ops))
    }
    # Threads need a copy of their own. A second one pays only where a loop makes many short calls.
    shared = (op.attrs.get("callee") for entry in (*entries, *callees) for op in entry.body.ops)
    separate |= {each for each in shared if each and each.threads is not None}
    definitions = [writer.kernel(each, False, each in separate) for each in inner]
    definitions += [writer.kernel(entry, True, False) for entry in entries]
    header = _HEADER.format(name=tree.Names().fresh(name))
    body = wrapped(cst.Module([*writer.constants, *writer.helpers.statements, *definitions]).code)
    numbered = (held[x]._replace(slot=n) for x, n in writer.slots.items() if x and x in held)
    return Generated(
        text=header + writer.imports() + body,
        entries=tuple(writer.function_names[entry] for entry in entries),
        shadows=shadows,
        reloaded=tuple(
            number for number, param in enumerate(primal) if param in entries[-1].params
        ),
        calls_python=bool(writer.helpers.statements),
        slots=len(writer.slots),
        tape_slots=tuple(sorted(writer.tape_slots)),
        classes=tuple((name, path) for path, name in writer.helpers.classes.items()),
        notes=notes._replace(held=tuple(numbered)),
    )


class ModuleWriter:
    def __init__(self, batches: set[ScalarType]) -> None:
        self.names = tree.Names({*RESERVED, *map(str, batches)})
        self.function_names: dict[Function, str] = {}
        self.slots: dict[Slot | None, int] = {None: SHADOW_SLOT}
        self.tape_slots: set[int] = set()
        self.imported = {"kernel"}
        self.helpers = Helpers(self.names, self.imported)
        self.constants = [
            tree.assign(
                dtype(type_),
                self.runtime("batch_of", dtype(type_._replace(width=0)), tree.literal(type_.width)),
            ).with_changes(leading_lines=[cst.EmptyLine()])
            for type_ in sorted(batches)
        ]

    def imports(self) -> str:
        names = textwrap.fill(
            ", ".join(sorted(self.imported)) + ",",
            96,
            initial_indent="    ",
            subsequent_indent="    ",
        )
        standard = "\nimport sys\n" * self.helpers.needs_sys
        libraries = "\nimport numba as nb\nimport numpy as np\n"
        return f"{standard}{libraries}\nfrom enzpy.runtime import (\n{names}\n)\n"

    def runtime(self, function: str, *args: Expression) -> Expression:
        self.imported.add(function)
        return tree.call(function, *args)

    def exception(self, name: str) -> Expression:
        if hasattr(runtime, name):
            self.imported.add(name)
        return tree.name(name)

    def family(self, op: Op) -> Expression:
        """The slot that holds the length of some pools. It is rewound after each call."""
        self.tape_slots.add(SHADOW_SLOT)
        return tree.literal(self.slots.setdefault(op.attrs["family"], len(self.slots)))

    def slot(self, op: Op) -> Expression:
        number = self.slots.setdefault(op.attrs["slot"], len(self.slots))
        if op.code != "alloc" or op.attrs.get("tape"):
            self.tape_slots.add(number)
        return tree.literal(number)

    def kernel(self, function: Function, is_entry: bool, separate: bool) -> cst.FunctionDef:
        for op in walk(function.body.ops):  # named first, so that no variable hides them
            if op.code in ("host", "python"):
                self.helpers.define(op)
        writer = FunctionWriter(self, function)
        typed = list(zip(writer.parameters, (param.type for param in function.params), strict=True))
        if is_entry or uses_workspace(function):
            typed.insert(0, (WORKSPACE, INT))
        params = [
            cst.Param(cst.Name(n), cst.Annotation(numba_type(t).node) if is_entry else None)
            for n, t in typed
        ]
        options = {}
        shared = {value for group in function.overlaps for value in group}
        if overlapping := [
            n for n, p in zip(writer.parameters, function.params, strict=True) if p in shared
        ]:
            options["overlapping"] = tree.grouped(map(tree.literal, overlapping))
        if separate:
            options["separate"] = tree.literal(True)
        decorator = tree.call("kernel", **options) if options else tree.name("kernel")
        decorators = [decorator]
        if function.threads is not None:
            self.imported.add("in_threads")
            plan = {name: self.option(value, writer) for name, value in function.threads.items()}
            decorators.insert(0, tree.call("in_threads", **plan))
        name, body = self.function_names[function], writer.body(is_entry)
        return tree.define(name, cst.Parameters(params), body, *decorators)

    def option(self, value: object, writer: FunctionWriter) -> Expression:
        if isinstance(value, dict):
            pairs = ([self.option(x, writer).node for x in pair] for pair in value.items())
            return Expression(cst.Dict([cst.DictElement(*pair) for pair in pairs]))
        if isinstance(value, Slot):
            return tree.literal(self.slots.setdefault(value, len(self.slots)))
        return tree.literal(writer.name_of(value) if isinstance(value, Value) else value)
