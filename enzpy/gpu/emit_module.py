"""Writes the module for a GPU: its kernels, and host functions that stay in Python."""

import libcst as cst

from enzpy.backend import tree
from enzpy.backend.emit_function import WORKSPACE, FunctionWriter, dtype
from enzpy.backend.emit_helpers import numba_type
from enzpy.backend.emit_module import ModuleWriter
from enzpy.backend.tree import Expression, Statement
from enzpy.backend.wrapping import wrapped
from enzpy.gpu.emit_kernel import STATUS, Errors, KernelWriter
from enzpy.interface import Generated, Shadow
from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import walk
from enzpy.ir.types import INT, BufferType

_HEADER = '''"""The derivative of `{name}` for a GPU, written by enzpy.

`d_x` is the derivative of the result by `x`, and `x_tape` keeps `x` for the reverse sweep.
In forward mode `x_dot` is the tangent of `x`.
`gpu.times(a, b)` is `a * b`, except that zero times anything is zero.
A thread that fails leaves the number of its error in `status`, and the host raises that.
"""
'''


def emit(
    name: str,
    kernels: list[Function],
    entries: list[Function],
    primal: list[Value],
    shadows: tuple[Shadow, ...],
    saved: int,
) -> Generated:
    """The entries are host functions, or else device functions for a user's kernel to call."""
    module = ModuleWriter(set())
    module.names.taken.update(["cuda", "gpu", "len", STATUS, "ERRORS"])
    errors: Errors = {}
    for each in (*entries, *kernels):
        module.function_names[each] = module.names.fresh(each.name)
    definitions = [_on_device(module, each, errors) for each in kernels]
    definitions += [
        _on_device(module, each, errors) if each.target == "thread" else _on_host(module, each)
        for each in entries
    ]
    imports = module.imports().replace("as np\n", "as np\nfrom numba import cuda\n")
    rows = "".join(f"    {n}: ({error}, {text!r}),\n" for (error, text), n in errors.items())
    imports += f"\nERRORS = {{\n{rows}}}\n" * bool(rows)
    body = wrapped(cst.Module([*module.helpers.statements, *definitions]).code)
    return Generated(
        text=_HEADER.format(name=tree.Names().fresh(name)) + imports + body,
        entries=tuple(module.function_names[entry] for entry in entries),
        shadows=shadows,
        reloaded=tuple(n for n, param in enumerate(primal) if param in entries[-1].params),
        calls_python=bool(module.helpers.statements),
        slots=len(module.slots),
        tape_slots=tuple(sorted(module.tape_slots)),
        classes=tuple((name, path) for path, name in module.helpers.classes.items()),
        saved=saved,
        on_gpu=True,
    )


def _on_device(module: ModuleWriter, function: Function, errors: Errors) -> cst.FunctionDef:
    writer, is_kernel = KernelWriter(module, function, errors), function.target != "thread"
    body = writer.body(always_tuple=not is_kernel)
    typed = list(zip(writer.parameters, (param.type for param in function.params), strict=True))
    options = {}
    if writer.may_fail and is_kernel:
        typed.insert(0, (STATUS, BufferType(INT, 1)))
        options["errors"] = tree.name("ERRORS")
    if writer.dynamic:
        options["shared_arrays"] = tree.literal(len(writer.dynamic))
    params = [cst.Param(cst.Name(n), cst.Annotation(numba_type(t).node)) for n, t in typed]
    decorator = tree.call("gpu.kernel", **options) if is_kernel else tree.name("gpu.function")
    module.imported.add("gpu")
    return tree.define(module.function_names[function], cst.Parameters(params), body, decorator)


def _on_host(module: ModuleWriter, function: Function) -> cst.FunctionDef:
    for op in (op for op in walk(function.body.ops) if op.code == "host"):
        module.helpers.define(op)
    writer = _HostWriter(module, function)
    params = cst.Parameters([cst.Param(cst.Name(n)) for n in (WORKSPACE, *writer.parameters)])
    return tree.define(
        module.function_names[function], params, writer.body(True), tree.name("kernel")
    )


class _HostWriter(FunctionWriter):
    """`ws` makes the arrays, whose elements the host can reach one by one."""

    def expression(self, op: Op) -> Expression:
        args = list(map(self.value, op.args)) if op.code not in opcodes.PURE else []
        if op.code == "launch":
            args.insert(0, tree.name(self.module.function_names[op.attrs["callee"]]))
        elif op.code == "combined":
            args.append(tree.literal(op.attrs["how"]))
        elif op.code in opcodes.MAKES_BUFFER:
            return self.array(op, args)
        elif op.code not in ("thread_count", "duplicate"):
            return super().expression(op)
        return tree.call(f"{WORKSPACE}.{op.code}", *args)

    def array(self, op: Op, args: list[Expression]) -> Expression:
        type_, maker = op.result.buffer_type, op.code
        if op.code == "shadow_of":
            first = args.pop(0)
        else:
            first = tree.literal(None) if op.attrs["slot"] is None else self.module.slot(op)
            maker = maker if maker != "alloc" else "zeros" if op.attrs["zeroed"] else "empty"
        order = [tree.literal("F")] * (type_.layout == "F")
        return tree.call(
            f"{WORKSPACE}.{maker}", first, tree.grouped(args), dtype(type_.element), *order
        )

    def statement(self, op: Op) -> list[Statement]:
        return [tree.line(self.expression(op))] if op.code == "launch" else super().statement(op)
