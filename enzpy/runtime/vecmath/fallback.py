"""A rarely taken call to libm that does not stop the loop round it from vectorising.

LLVM vectorises a loop with a conditional call only if the callee names a masked vector variant.
When no variant has the width it picks, it tests each lane and makes the scalar call for those
that need it, which is just what is wanted. So the call names a variant that is wider than any
loop will be, and that is declared but never defined.
"""

from typing import Any

from llvmlite import ir

from enzpy.runtime.vecmath.formats import FLOAT64
from enzpy.runtime.vecmath.values import Real

# LLVM's vectoriser stops at 64 lanes.
_LANES = 128
_VARIANT = "enzpy.vecmath.never_called"


def libm_where(condition: Any, name: str, x: Real, otherwise: Real) -> Real:
    """libm's float64 function `name` of x if `condition` holds, else `otherwise`."""
    builder = x.builder
    usual = builder.block
    with builder.if_then(condition, likely=False):
        wide = x.to(FLOAT64)
        call = builder.call(_wrapper(builder.module, name), [wide.value])
        result = wide.like(call).to(x.fmt)
        rare = builder.block
    merged = builder.phi(x.value.type)
    merged.add_incoming(otherwise.value, usual)
    merged.add_incoming(result.value, rare)
    return x.like(merged)


def _wrapper(module: Any, name: str) -> Any:
    """A function that calls libm. A direct call would be hoisted out of its branch."""
    symbol = f"enzpy.vecmath.libm_{name}"
    if symbol in module.globals:
        return module.globals[symbol]
    double = ir.DoubleType()
    function = ir.Function(module, ir.FunctionType(double, [double]), symbol)
    # Not internal: linking two modules would rename one copy, and the variant goes by name.
    function.linkage = "linkonce_odr"
    _declare_variant(module)
    variant = f'"vector-function-abi-variant"="_ZGV_LLVM_M{_LANES}v_{symbol}({_VARIANT})"'
    # `update`, because `add` rejects the attributes that llvmlite has not heard of.
    function.attributes.update(["cold", "noinline", "nounwind", "readnone", "willreturn", variant])
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(builder.call(module.declare_intrinsic(f"llvm.{name}", [double]), function.args))
    return function


def _declare_variant(module: Any) -> None:
    if _VARIANT in module.globals:
        return
    vector = ir.VectorType(ir.DoubleType(), _LANES)
    mask = ir.VectorType(ir.IntType(1), _LANES)
    variant = ir.Function(module, ir.FunctionType(vector, [vector, mask]), _VARIANT)
    # Nothing refers to the declaration, so it would be dropped before the vectoriser ran.
    kind = ir.ArrayType(variant.type, 1)
    keep = ir.GlobalVariable(module, kind, "llvm.compiler.used")
    keep.linkage = "appending"
    keep.section = "llvm.metadata"
    keep.initializer = ir.Constant(kind, [variant])
