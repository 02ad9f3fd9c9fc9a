"""numba's lowering, adjusted to what `Kernel` promises."""

import operator
from typing import Any

from numba.core import cgutils, ir, lowering, types

from enzpy.runtime import batches, memory, vecmath
from enzpy.runtime.loops import LoopHints
from enzpy.runtime.primitive import call_c, primitive_of
from enzpy.runtime.scalar import lower_power
from enzpy.runtime.slots import BYTES, I64

_REORDER = ("reassoc", "contract", "nsz")
_FLOAT_INSTRUCTIONS = {
    operator.add: ("fadd", ()),
    operator.sub: ("fsub", ()),
    operator.mul: ("fmul", ()),
    operator.truediv: ("fdiv", ()),
    operator.iadd: ("fadd", _REORDER),
    operator.isub: ("fsub", _REORDER),
}
_VIEWS = (memory.relayout, memory.reshaped, batches.batched)
_IN_WORKSPACE = (memory.empty, memory.zeros, memory.push_frame, memory.pop_frame, memory.shadow_of)
_VECMATH = [getattr(vecmath, name) for name in vecmath.__all__]
_MOST_INLINED_MATH = 6
_DATA, _SHAPE, _STRIDES = 4, 5, 6  # an array's fields, after meminfo, parent, nitems and itemsize


def _holds_array(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_holds_array, kind))
    return isinstance(kind, types.Array)


class KernelLowering(lowering.Lower):
    _singly_assigned_vars: set[str]

    def init(self) -> None:
        super().init()
        features = self.context.codegen().magic_tuple()[2]
        self.hints = LoopHints(self.module, self.blocks, "+avx512vl" in features.split(","))
        self.labels = {id(block): label for label, block in self.blocks.items()}
        made = [
            primitive_of(self.typeof(call.func.name))
            for call, signature in self.fndesc.calltypes.items()
            if isinstance(call, ir.Expr)
            and call.op == "call"
            and _holds_array(signature.return_type)
        ]
        self.kernel = self.func_ir.func_id.func.enzpy_kernel
        math_calls = sum(map(self._calls_vecmath, self.fndesc.calltypes))
        self.has_much_math = self.kernel.separate or math_calls > _MOST_INLINED_MATH
        # A function that only borrows its arrays has no references to count.
        borrows = set(made) <= {*_VIEWS, *_IN_WORKSPACE}
        self.counts_references = _holds_array(self.fndesc.restype) or not borrows

    def incref(self, kind: Any, value: Any) -> None:
        if self.counts_references:
            super().incref(kind, value)

    def decref(self, kind: Any, value: Any) -> None:
        if self.counts_references:
            super().decref(kind, value)

    def _find_singly_assigned_variable(self) -> None:
        super()._find_singly_assigned_variable()
        self._singly_assigned_vars = {  # `post_lower` finds each array in its stack slot
            name for name in self._singly_assigned_vars if not _holds_array(self.typeof(name))
        }

    def post_lower(self) -> None:
        """numba releases nothing when a function raises. A slot that holds no array is zero."""
        super().post_lower()
        held = [name for name in self.varmap if _holds_array(self.typeof(name))]
        failures = [
            block
            for block in self.function.blocks
            if (last := block.terminator) is not None
            and last.opname == "ret"
            and getattr(last.return_value, "constant", None) != 0
        ]
        if not self.counts_references or not failures:
            return
        cleanup = self.builder.append_basic_block("cleanup")
        self.builder.position_at_end(cleanup)
        status = self.builder.phi(self.function.return_value.type)
        for name in held:
            self.decref(self.typeof(name), self.builder.load(self.varmap[name]))
        self.builder.ret(status)
        for block in failures:
            status.add_incoming(block.instructions.pop().return_value, block)
            block.terminator = None
            self.builder.position_at_end(block)
            self.builder.branch(cleanup)

    def setup_function(self, fndesc: Any) -> None:
        super().setup_function(fndesc)
        if self.kernel.separate:
            self.function.attributes.add("noinline")
        flat = iter(self.call_conv.get_arguments(self.function))
        for name, kind in zip(fndesc.args, fndesc.argtypes, strict=True):
            fields = [next(flat) for _ in self.context.get_arg_packer([kind]).argument_types]
            if isinstance(kind, types.Array) and name not in self.kernel.overlapping:
                fields[_DATA].add_attribute("noalias")

    def post_block(self, block: Any) -> None:
        super().post_block(block)
        self.hints.end_block(self.labels[id(block)], self.builder.block.terminator)

    def _element(self, array: Any, index: Any) -> tuple[Any, int | None]:
        """The address of an element, and its alignment if that is not the usual one."""
        kind, builder, whole = self.typeof(array.name), self.builder, self.loadvar(array.name)
        indices = [self.loadvar(index.name)]
        if isinstance(kind, types.CPointer):
            return builder.gep(whole, indices, inbounds=True), None
        if isinstance(self.typeof(index.name), types.BaseTuple):
            indices = cgutils.unpack_tuple(builder, indices[0], kind.ndim)

        def step(field: int, axis: int) -> Any:
            # The maximum changes nothing, but LLVM would bet on a bare unknown step being 1.
            bare = builder.extract_value(whole, [field, axis])
            return call_c(builder, "llvm.smax.i64", I64, [bare, I64(-(2**62))])

        data, offset = builder.extract_value(whole, _DATA), I64(0)
        if kind.layout == "A":
            for axis, position in enumerate(indices):
                offset = builder.add(offset, builder.mul(position, step(_STRIDES, axis)))
            place = builder.gep(builder.bitcast(data, BYTES), [offset], inbounds=True)
            return builder.bitcast(place, data.type), 1
        for number, axis in enumerate(range(kind.ndim)[:: 1 if kind.layout == "C" else -1]):
            if number:
                offset = builder.mul(offset, step(_SHAPE, axis), flags=["nsw"])
            offset = builder.add(offset, indices[axis], flags=["nsw"]) if number else indices[axis]
        return builder.gep(data, [offset], inbounds=True), batches.alignment(kind.dtype)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> None:
        model = self.context.data_model_manager[self.typeof(target.name).dtype]
        stored = model.as_data(self.builder, self.loadvar(value.name))
        self.hints.mark_access(self.builder.store(stored, *self._element(target, index)))

    def lower_expr(self, result: Any, expr: Any) -> Any:
        if expr.op == "getitem" and isinstance(
            self.typeof(expr.value.name), types.Array | types.CPointer
        ):
            place, alignment = self._element(expr.value, expr.index)
            loaded = self.builder.load(place, align=alignment)
            self.hints.mark_access(loaded)
            if result == types.boolean:
                return self.builder.icmp_unsigned("!=", loaded, loaded.type(0))
            return loaded
        if expr.op == "unary" and isinstance(result, batches.BatchType):
            return batches.lower_operator(self.builder, expr.fn, [self.loadvar(expr.value.name)])
        if expr.op in ("binop", "inplace_binop"):
            lowered = self._arithmetic(result, expr)
            if lowered is not None:
                return lowered
        if expr.op == "call" and (callee := primitive_of(self.typeof(expr.func.name))):
            self.hints.enter(callee)
            args = [self.loadvar(arg.name) for arg in expr.args]
            if expr.vararg:  # Python passes more than 30 arguments as a tuple
                args += cgutils.unpack_tuple(self.builder, self.loadvar(expr.vararg.name))
            lowered = callee.lower(self.context, self.builder, self.fndesc.calltypes[expr], args)
            if callee in _VIEWS:
                self.incref(result, lowered)
            return lowered
        lowered = super().lower_expr(result, expr)
        if self._calls_vecmath(expr) and self.hints.in_simd:
            self.hints.mark_long_chain(result.bitwidth)
        elif self._calls_vecmath(expr) and self.has_much_math:
            lowered.attributes.add("noinline")  # each copy costs compile time, and gains little
        return lowered

    def _calls_vecmath(self, expr: Any) -> bool:
        is_call = isinstance(expr, ir.Expr) and expr.op == "call"
        return is_call and getattr(self.typeof(expr.func.name), "typing_key", None) in _VECMATH

    def _arithmetic(self, result: Any, expr: Any) -> Any:
        left, right = self.loadvar(expr.lhs.name), self.loadvar(expr.rhs.name)
        if isinstance(result, batches.BatchType):
            vector = self.context.get_value_type(result)
            left, right = (batches.spread_to(self.builder, x, vector) for x in (left, right))
        elif isinstance(self.typeof(expr.lhs.name), batches.BatchType):
            return batches.lower_operator(self.builder, expr.fn, [left, right])
        if isinstance(result, types.Float | batches.BatchType):
            if expr.fn is operator.pow:
                return lower_power(self.builder, left, self.typeof(expr.rhs.name).literal_value)
            if expr.fn in _FLOAT_INSTRUCTIONS:
                instruction, flags = _FLOAT_INSTRUCTIONS[expr.fn]
                return getattr(self.builder, instruction)(left, right, flags=flags)
        varies = not isinstance(self.typeof(expr.rhs.name), types.Literal)
        is_index = result == types.int64 and left.type == right.type == I64
        if expr.fn is operator.mod and is_index and varies:
            return self._modulo(left, right, result, expr)
        return None

    def _modulo(self, left: Any, right: Any, result: Any, expr: Any) -> Any:
        """A periodic index is nearly always in range already, and a division is slow."""
        builder = self.builder
        positive = call_c(builder, "llvm.smax.i64", I64, [right, I64(0)])
        found = cgutils.alloca_once_value(builder, left)
        with builder.if_then(builder.icmp_unsigned(">=", left, positive), likely=False):
            builder.store(super().lower_expr(result, expr), found)
        return builder.load(found)
