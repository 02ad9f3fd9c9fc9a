"""A rarely taken call to libm that does not stop the loop round it from vectorising.

LLVM vectorises a loop with a conditional call only if the callee names a masked vector variant.
When no variant has the width it picks, it tests each lane and makes the scalar call for those
that need it, which is just what is wanted. So the call names a variant that is wider than any
loop will be, and that is declared but never defined.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from enzpy.runtime.vecmath.formats import FLOAT64
from enzpy.runtime.vecmath.values import Real

# LLVM's vectoriser stops at 64 lanes.
_LANES = 128
_VARIANTS = {1: "enzpy.vecmath.never_called_unary", 2: "enzpy.vecmath.never_called_binary"}


def libm_where(
    condition: Any, name: str, arguments: Callable[[], list[Real]], otherwise: Real
) -> Real:
    """libm's float64 function `name` of `arguments()` if `condition` holds, else `otherwise`."""
    builder = otherwise.builder
    usual = builder.block
    with builder.if_then(condition, likely=False):
        wide = [argument.to(FLOAT64) for argument in arguments()]
        call = builder.call(_wrapper(builder.module, name, len(wide)), [x.value for x in wide])
        result = wide[0].like(call).to(otherwise.fmt)
        rare = builder.block
    merged = builder.phi(otherwise.value.type)
    merged.add_incoming(otherwise.value, usual)
    merged.add_incoming(result.value, rare)
    return otherwise.like(merged)


def _wrapper(module: Any, name: str, arity: int) -> Any:
    """A function that calls libm. A direct call would be hoisted out of its branch."""
    symbol = f"enzpy.vecmath.libm_{name}"
    if symbol in module.globals:
        return module.globals[symbol]
    double = ir.DoubleType()
    function = ir.Function(module, ir.FunctionType(double, [double] * arity), symbol)
    # Not internal: linking two modules would rename one copy, and the variant goes by name.
    function.linkage = "linkonce_odr"
    _declare_variants(module)
    mangled = f"_ZGV_LLVM_M{_LANES}{'v' * arity}_{symbol}({_VARIANTS[arity]})"
    variant = f'"vector-function-abi-variant"="{mangled}"'
    # `update`, because `add` rejects the attributes that llvmlite has not heard of.
    function.attributes.update(["cold", "noinline", "nounwind", "readnone", "willreturn", variant])
    builder = ir.IRBuilder(function.append_basic_block())
    intrinsic = module.declare_intrinsic(f"llvm.{name}", [double], function.ftype)
    builder.ret(builder.call(intrinsic, function.args))
    return function


def _declare_variants(module: Any) -> None:
    if _VARIANTS[1] in module.globals:
        return
    vector = ir.VectorType(ir.DoubleType(), _LANES)
    mask = ir.VectorType(ir.IntType(1), _LANES)
    pointer = ir.IntType(8).as_pointer()
    variants = [
        ir.Function(module, ir.FunctionType(vector, [vector] * arity + [mask]), symbol)
        for arity, symbol in _VARIANTS.items()
    ]
    # Nothing refers to the declarations, so they would be dropped before the vectoriser ran.
    kind = ir.ArrayType(pointer, len(variants))
    keep = ir.GlobalVariable(module, kind, "llvm.compiler.used")
    keep.linkage = "appending"
    keep.section = "llvm.metadata"
    keep.initializer = ir.Constant(kind, [variant.bitcast(pointer) for variant in variants])
