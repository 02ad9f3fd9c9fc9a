"""How numba compiles kernels: with a short pipeline of its own passes.

Generated code needs none of numba's rewrites, and each of its variables has one type. Kernels are
lowered one by one, then linked into the entry point and optimised together, once.
"""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler, config, typed_passes, types, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.registry import cpu_target
from numba.extending import typeof_impl

from enzpy.runtime.batches import COMPARISONS, BatchType
from enzpy.runtime.kernel import Kernel
from enzpy.runtime.lowering import KernelLowering
from enzpy.runtime.primitive import Primitive, primitive_of


def compile_entry(entry: Kernel) -> Any:
    """numba's `CompileResult` for a kernel that Python calls."""
    return _compile(entry, entry.argument_types, inner=False)


def compile_inner(kernel: Kernel, *argument_types: Any) -> Any:
    """The same for one that other kernels call."""
    if argument_types not in kernel.inner_versions:
        kernel.inner_versions[argument_types] = _compile(kernel, argument_types, inner=True)
    return kernel.inner_versions[argument_types]


def _compile(kernel: Kernel, argument_types: Sequence[Any], inner: bool) -> Any:
    flags = compiler.Flags()
    flags.nrt = flags.release_gil = flags.no_cfunc_wrapper = True
    flags.no_compile = flags.no_cpython_wrapper = inner
    flags.error_model = "numpy"
    kernel.function.enzpy_kernel = kernel
    typing, target = cpu_target.typing_context, cpu_target.target_context
    with global_compiler_lock:
        library = (_InnerLibrary if inner else _EntryLibrary)(target.codegen(), kernel.__name__)
        library.enable_object_caching()
        # Level 3 would double a loop nest for each operand that might be broadcast.
        library.level = min(config.OPT, 2 if "spread" in kernel.function.__globals__ else 3)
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
    compiled = partial(compile_inner, kernel)

    def result_type(*argument_types: Any) -> Any:
        return compiled(*map(types.unliteral, argument_types)).signature.return_type

    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        callee = compiled(*map(types.unliteral, signature.args))
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, callee.signature, args)

    return Primitive(kernel.function, result_type, lower)


class _RememberingTypes:
    """A typing context that resolves each call once. numba would try every overload each time."""

    _known: dict[Any, Any] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Sequence[Any], keywords: Any) -> Any:
        if primitive_of(function):
            return self._context.resolve_function_type(function, args, keywords)
        key = (function, *map(types.unliteral, args))
        if key not in self._known:
            named = getattr(function, "typing_key", function)
            batch = next((kind for kind in key[1:] if isinstance(kind, BatchType)), None)
            if batch and named is not operator.setitem:
                result = types.boolean if named in COMPARISONS else batch
                self._known[key] = result(*key[1:])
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
        return KernelLowering


class _EntryLibrary(codegen.JITCodeLibrary):
    """Optimises once, where numba would three times."""

    level: int

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if (
                function.linkage == llvm.Linkage.linkonce_odr
                and "enzpy" in function.name
                and "libm" not in function.name
            ):
                function.linkage = llvm.Linkage.internal
                # LLVM may now drop its arguments, yet the JIT would bind later callers to it.
                function.name += ".internal"
        passes, builder = self._codegen._module_pass_manager(opt=self.level)
        passes.run(self._final_module, builder)


class _InnerLibrary(_EntryLibrary):
    """Holds an inner kernel's LLVM module until its entry point links it."""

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
