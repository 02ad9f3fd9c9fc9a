"""Teach numba to type a function and lower it straight to LLVM IR."""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from enzpy.runtime.vecmath.formats import FLOAT32, FLOAT64, Format
from enzpy.runtime.vecmath.values import Real

Formula = Callable[..., Real]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_FORMATS = {types.float32: FLOAT32, types.float64: FLOAT64}


def compiled_as(formula: Formula, second: Any = None) -> Callable[[_Function], _Function]:
    """Make numba compile calls of the decorated function, on a float scalar, as `formula`.

    A `second` argument may be `types.Float`, for a float like the first, or `types.int64`.
    """

    def unary(x: Any) -> Any:
        return x if x in _FORMATS else None

    def binary(x: Any, y: Any) -> Any:
        wanted = x if second is types.Float else second
        return x(x, wanted) if x in _FORMATS and types.unliteral(y) == wanted else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fmt, kinds = _FORMATS[signature.return_type], [arg.type for arg in args]
        return builder.call(_define(builder.module, formula, fmt, kinds, has_fma(context)), args)

    def register(function: _Function) -> _Function:
        type_callable(function)(lambda context: binary if second else unary)
        lower_builtin(function, types.Float, *([second] if second else []))(lower)
        return function

    return register


def has_fma(context: Any) -> bool:
    """Whether numba's target CPU has FMA. Without it llvm.fma is a slow library call."""
    # numba keys its cache on this same tuple.
    triple, _, features = context.codegen().magic_tuple()
    return triple.startswith(("aarch64", "arm64", "powerpc64")) or "+fma" in features.split(",")


def _define(module: Any, formula: Formula, fmt: Format, kinds: list[Any], fused: bool) -> Any:
    """The module's one copy of `formula`, which LLVM inlines into every caller."""
    symbol = f"enzpy.vecmath.{formula.__name__}.f{fmt.width}"
    if symbol in module.globals:
        return module.globals[symbol]
    function = ir.Function(module, ir.FunctionType(kinds[0], kinds), symbol)
    function.linkage = "internal"
    function.attributes.add("alwaysinline")
    builder = ir.IRBuilder(function.append_basic_block())
    args = [Real(builder, a, fmt, fused) if a.type == kinds[0] else a for a in function.args]
    builder.ret(formula(*args).value)
    function.blocks = [_SealedBlock(block) for block in function.blocks]
    return function


class _SealedBlock:
    """A basic block that prints as usual but shows numba no instructions.

    Under `fastmath=True`, which a function can inherit from its caller, numba flags every float
    instruction of the module. LLVM would then cancel the rounding steps that the formulas rely on.
    """

    instructions = ()

    def __init__(self, block: Any) -> None:
        self.descr = block.descr
