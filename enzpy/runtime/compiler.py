"""How numba compiles kernels: a short pipeline, and a lowering that uses what `Kernel` promises.

Generated code needs none of numba's rewrites, and each of its variables has one type. Kernels are
lowered one by one, then linked into the entry point and optimised together, once.
"""

import operator
from collections.abc import Sequence
from functools import cache
from typing import Any

from numba.core import cgutils, codegen, compiler, ir, lowering, typed_passes, types, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.registry import cpu_target
from numba.extending import typeof_impl

from enzpy.runtime import memory
from enzpy.runtime.kernel import Kernel
from enzpy.runtime.primitive import Primitive
from enzpy.runtime.scalar import lower_power

_REORDER = ("reassoc", "contract", "nsz")
_UNCOUNTED = (memory.empty, memory.zeros, memory.push_frame, memory.pop_frame, memory.shadow_of)
_FIELDS_BEFORE_DATA = 4  # an array argument is passed as meminfo, parent, nitems, itemsize, data


def compile_entry(entry: Kernel) -> Any:
    """numba's `CompileResult` for a kernel that Python calls."""
    return _compile(entry, entry.argument_types, inner=False)


def _compile(kernel: Kernel, argument_types: Sequence[Any], inner: bool) -> Any:
    flags = compiler.Flags()
    flags.nrt = flags.release_gil = flags.no_cfunc_wrapper = True
    flags.no_compile = flags.no_cpython_wrapper = inner
    flags.error_model = "numpy"
    kernel.function.enzpy_kernel = kernel
    typing, target = cpu_target.typing_context, cpu_target.target_context
    with global_compiler_lock:
        library = _UnoptimisedLibrary(target.codegen(), kernel.__name__) if inner else None
        arguments = tuple(argument_types)
        return compiler.compile_extra(
            typing, target, kernel.function, arguments, None, flags, {}, library, _Compiler
        )


@typeof_impl.register(Kernel)
def _typeof_kernel(kernel: Kernel, _: Any) -> Any:
    if kernel.numba_type is None:
        kernel.numba_type = types.Function(_callable_from_kernels(kernel).template)
    return kernel.numba_type


def _callable_from_kernels(kernel: Kernel) -> Primitive:
    @cache
    def compiled(*argument_types: Any) -> Any:
        return _compile(kernel, argument_types, inner=True)

    def result_type(*argument_types: Any) -> Any:
        return compiled(*map(types.unliteral, argument_types)).signature.return_type

    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        callee = compiled(*map(types.unliteral, signature.args))
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, callee.signature, args)

    return Primitive(kernel.function, result_type, lower)


def _holds_array(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_holds_array, kind))
    return isinstance(kind, types.Array)


class _Lower(lowering.Lower):
    def init(self) -> None:
        super().init()
        calls = [
            (self.typeof(call.func.name), signature)
            for call, signature in self.fndesc.calltypes.items()
            if isinstance(call, ir.Expr) and call.op == "call"
        ]
        # A function that only borrows its arrays has no references to count.
        self.counts_references = _holds_array(self.fndesc.restype) or any(
            _holds_array(signature.return_type) and _primitive_of(callee) not in _UNCOUNTED
            for callee, signature in calls
        )

    def incref(self, kind: Any, value: Any) -> None:
        if self.counts_references:
            super().incref(kind, value)

    def decref(self, kind: Any, value: Any) -> None:
        if self.counts_references:
            super().decref(kind, value)

    def setup_function(self, fndesc: Any) -> None:
        super().setup_function(fndesc)
        kernel = self.func_ir.func_id.func.enzpy_kernel
        if kernel.separate:
            self.function.attributes.add("noinline")
        flat = iter(self.call_conv.get_arguments(self.function))
        for name, kind in zip(fndesc.args, fndesc.argtypes, strict=True):
            width = len(self.context.get_arg_packer([kind]).argument_types)
            fields = [next(flat) for _ in range(width)]
            if isinstance(kind, types.Array) and name not in kernel.overlapping:
                fields[_FIELDS_BEFORE_DATA].add_attribute("noalias")

    def _element(self, array: Any, index: Any) -> tuple[Any, Any]:
        kind, builder = self.typeof(array.name), self.builder
        indices = self.loadvar(index.name)
        if isinstance(self.typeof(index.name), types.BaseTuple):
            indices = cgutils.unpack_tuple(builder, indices, kind.ndim)
        else:
            indices = [indices]
        whole = self.loadvar(array.name)
        data = builder.extract_value(whole, _FIELDS_BEFORE_DATA)
        if kind.layout == "A":
            offset = memory.I64(0)
            for axis, position in enumerate(indices):
                stride = builder.extract_value(whole, [_FIELDS_BEFORE_DATA + 2, axis])
                offset = builder.add(offset, builder.mul(position, stride))
            place = builder.gep(builder.bitcast(data, memory.BYTES), [offset], inbounds=True)
            return builder.bitcast(place, data.type), 1  # such arrays may be unaligned
        axes = range(kind.ndim) if kind.layout == "C" else reversed(range(kind.ndim))
        offset = None
        for axis in axes:
            if offset is None:
                offset = indices[axis]
            else:
                length = builder.extract_value(whole, [_FIELDS_BEFORE_DATA + 1, axis])
                offset = builder.mul(offset, length, flags=["nsw"])
                offset = builder.add(offset, indices[axis], flags=["nsw"])
        return (data if offset is None else builder.gep(data, [offset], inbounds=True)), None

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> None:
        element = self.typeof(target.name).dtype
        self.context.pack_value(
            self.builder, element, self.loadvar(value.name), *self._element(target, index)
        )

    def lower_expr(self, result: Any, expr: Any) -> Any:
        if expr.op == "getitem" and isinstance(self.typeof(expr.value.name), types.Array):
            return self.context.unpack_value(
                self.builder, result, *self._element(expr.value, expr.index)
            )
        if expr.op in ("binop", "inplace_binop") and isinstance(result, types.Float):
            lowered = self._float_arithmetic(expr)
            if lowered is not None:
                return lowered
        if expr.op == "binop" and expr.fn is operator.mod and result == types.int64:
            return self._modulo(result, expr)
        if expr.op == "call" and (callee := _primitive_of(self.typeof(expr.func.name))):
            args = [self.loadvar(arg.name) for arg in expr.args]
            return callee.lower(self.context, self.builder, self.fndesc.calltypes[expr], args)
        return super().lower_expr(result, expr)

    def _modulo(self, result: Any, expr: Any) -> Any:
        """A periodic index is nearly always in range already, and a division is slow."""
        builder = self.builder
        left, right = self.loadvar(expr.lhs.name), self.loadvar(expr.rhs.name)
        if left.type != memory.I64 or right.type != memory.I64:
            return super().lower_expr(result, expr)
        positive = builder.select(
            builder.icmp_signed(">", right, right.type(0)), right, right.type(0)
        )
        found = cgutils.alloca_once_value(builder, left)
        with builder.if_then(builder.icmp_unsigned(">=", left, positive), likely=False):
            builder.store(super().lower_expr(result, expr), found)
        return builder.load(found)

    def _float_arithmetic(self, expr: Any) -> Any:
        left, right = self.loadvar(expr.lhs.name), self.loadvar(expr.rhs.name)
        if expr.fn is operator.pow:
            known = getattr(self.typeof(expr.rhs.name), "literal_value", None)
            return lower_power(self.builder, left, right, known)
        if expr.fn is operator.iadd:
            return self.builder.fadd(left, right, flags=_REORDER)
        if expr.fn is operator.isub:
            return self.builder.fsub(left, right, flags=_REORDER)
        plain = _FLOAT_INSTRUCTIONS.get(expr.fn)
        return getattr(self.builder, plain)(left, right) if plain else None


_FLOAT_INSTRUCTIONS = {
    operator.add: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}


def _primitive_of(callee: Any) -> Primitive | None:
    key = callee.typing_key if isinstance(callee, types.Function) else None
    return key if isinstance(key, Primitive) else None


class _RememberingTypes:
    """A typing context that resolves each call once. numba would try every overload each time."""

    _known: dict[Any, Any] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Sequence[Any], keywords: Any) -> Any:
        if _primitive_of(function):
            return self._context.resolve_function_type(function, args, keywords)
        key = (function, *map(types.unliteral, args))
        if key not in self._known:
            if function is operator.pow:  # numba would widen float32 ** int64
                self._known[key] = key[1](*key[1:])
            else:
                self._known[key] = self._context.resolve_function_type(function, key[1:], keywords)
        return self._known[key]


@register_pass(mutates_CFG=True, analysis_only=False)
class _InferTypes(typed_passes.NopythonTypeInference):
    _name = "enzpy_infer_types"

    def run_pass(self, state: Any) -> Any:
        context, state["typingctx"] = state.typingctx, _RememberingTypes(state.typingctx)
        try:
            return super().run_pass(state)
        finally:
            state["typingctx"] = context


@register_pass(mutates_CFG=True, analysis_only=False)
class _LowerKernel(typed_passes.BaseNativeLowering):
    _name = "enzpy_lower_kernel"

    @property
    def lowering_class(self) -> type:
        return _Lower


class _UnoptimisedLibrary(codegen.JITCodeLibrary):
    """Holds an inner kernel's LLVM module until its entry point links it."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = PassManager("enzpy")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            _InferTypes,
            typed_passes.IRLegalization,
            _LowerKernel,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(step)
        passes.finalize()
        return [passes]
