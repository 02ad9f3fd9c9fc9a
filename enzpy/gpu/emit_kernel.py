"""Writes what one thread does, as Python that numba-cuda compiles."""

from functools import reduce
from typing import Any

import libcst as cst

from enzpy.backend import tree
from enzpy.backend.emit_function import FunctionWriter
from enzpy.backend.emit_helpers import numba_type
from enzpy.backend.emit_module import ModuleWriter
from enzpy.backend.tree import Expression, Statement
from enzpy.ir import opcodes
from enzpy.ir.nodes import FALSE, Const, Function, Op

STATUS = "status"
Errors = dict[tuple[str, str], int]  # the number that a thread leaves for each error and message
_REGISTERS = {
    "thread_index": "threadIdx",
    "block_index": "blockIdx",
    "block_size": "blockDim",
    "grid_size": "gridDim",
}
_OF_MANY = ("min", "max", "minimum", "maximum", "broadcast")


class _OnDevice:
    """The module, with the GPU's runtime in place of the host's."""

    def __init__(self, module: ModuleWriter) -> None:
        self.names = module.names

    def runtime(self, function: str, *args: Expression) -> Expression:
        if function in _OF_MANY:
            return reduce(lambda a, b: tree.call(f"gpu.{function}", a, b), args)
        return (
            tree.conditional(*args) if function == "select" else tree.call(f"gpu.{function}", *args)
        )


class KernelWriter(FunctionWriter):
    def __init__(self, module: ModuleWriter, function: Function, errors: Errors) -> None:
        on_device: Any = _OnDevice(module)
        super().__init__(on_device, function)
        self.host, self.errors, self.may_fail = module, errors, False
        self.dynamic = [op for op in function.body.ops if _is_dynamic(op)]

    def expression(self, op: Op) -> Expression:
        first = op.args[0] if op.args else None
        if op.code in _REGISTERS and isinstance(first, Const):
            register = tree.name(f"cuda.{_REGISTERS[op.code]}.{'xyz'[first.value]}")
            return tree.call("np.int64", register)
        if op.code == "shared_length" and isinstance(first, Const):
            unit = tree.name(f"nb.int{8 * first.value}")
            length = tree.call("len", tree.call("cuda.shared.array", tree.literal(0), unit))
            return tree.operate("floordiv", length, tree.literal(max(len(self.dynamic), 1)))
        if op.code == "position":
            return tree.call(f"gpu.{op.attrs['kind']}_number")
        if op.code == "across_block":
            return tree.call(f"gpu.block_{op.attrs['how']}", *map(self.value, op.args))
        if op.code == "alloc":
            return self.array(op)
        if op.code == "load" and "exchange" in op.attrs:
            return tree.call("gpu.take", *self.cell(op))
        return self.value(op.args[0]) if op.code == "relayout" else super().expression(op)

    def array(self, op: Op) -> Expression:
        maker = f"cuda.{op.attrs.get('space', 'local')}.array"
        element, shape = numba_type(op.result.buffer_type.element), list(map(self.value, op.args))
        if op in self.dynamic:
            place = self.dynamic.index(op)
            ends = [tree.operate("mul", tree.literal(n), shape[0]).node for n in (place, place + 1)]
            whole = tree.call(maker, tree.literal(0), element).node
            return Expression(cst.Subscript(whole, [cst.SubscriptElement(cst.Slice(*ends))]))
        lengths = tree.grouped(shape) if len(shape) > 1 else [*shape, tree.literal(1)][0]
        array = tree.call(maker, lengths, element)
        return array if shape else tree.call("gpu.without_axes", array)

    def cell(self, access: Op) -> list[Expression]:
        index = list(map(self.value, opcodes.indices(access)))
        return [self.value(access.args[0]), index[0] if len(index) == 1 else tree.grouped(index)]

    def statement(self, op: Op) -> list[Statement]:
        if op.code == "barrier":
            return [tree.line(tree.call("cuda.syncthreads"))]
        if op.code == "check":
            return [self.check(op)]
        if op.code == "accumulate" and "owned" not in op.attrs and not self.is_local(op):
            update = tree.call(self.atomic(op), *self.cell(op), self.value(op.args[-1]))
            return [tree.assign(self.value(op.result), update) if op.results else tree.line(update)]
        if op.code == "alloc" and op.attrs["zeroed"]:
            return [
                *super().statement(op),
                tree.line(tree.call("gpu.clear", self.value(op.result))),
            ]
        return super().statement(op)

    def is_local(self, access: Op) -> bool:
        return bool(access.args[0].made_by("alloc")) and not opcodes.is_shared(access.args[0])

    def atomic(self, op: Op) -> str:
        how = op.attrs.get("how")
        if how is not None:
            return f"cuda.atomic.{how}"
        if self.function.target == "thread":
            return "gpu.add_anywhere"
        return "gpu.add_by_warp" if "common" in op.attrs else "cuda.atomic.add"

    def check(self, op: Op) -> Statement:
        name, message = op.attrs["error"], op.attrs["message"] or ""
        error, self.may_fail = self.host.exception(name), True
        if self.function.target == "thread":
            failure = [tree.line(tree.call("gpu.stop", error, tree.literal(message)))]
        else:
            number = self.errors.setdefault((name, message), len(self.errors) + 1)
            report = tree.call("gpu.fail", tree.name(STATUS), tree.literal(number))
            failure = [tree.line(cst.Return(report.node))]
        test = (
            tree.literal(True)
            if op.args[0] is FALSE
            else tree.operate("not", self.value(op.args[0]))
        )
        return cst.If(test.node, tree.suite(failure))


def _is_dynamic(op: Op) -> bool:
    return op.code == "alloc" and any(length.made_by("shared_length") for length in op.args)
