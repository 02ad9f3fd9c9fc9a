"""Elementary functions that LLVM can vectorise, where a call to libm would keep a loop scalar.

Uncompiled, each is NumPy's function. In numba's CPU code it takes float32 or float64 scalars
and returns the same type. Subnormals, signed zeros, infinities and NaN behave as in NumPy, but
nothing warns or raises. On one CPU a result has the same bits in any loop, vectorised or not,
except for the sign and payload of a NaN.

The error bounds are measured, with and without FMA: on every float32 that does not go to libm,
and on some 15 million float64 values for each function. `pow` has five million pairs of each type.
`erf` has the tests' samples and, with FMA, each float32 from 1e-4 up and 40,000 float64 values.
"""

import math
from typing import Any

import numpy as np
from numba import types

from enzpy.runtime.vecmath import exponential, logarithm, power, trigonometric
from enzpy.runtime.vecmath.lowering import compiled_as

__all__ = ["cos", "erf", "exp", "expm1", "log", "log1p", "pow", "powi", "sin", "tanh"]


@compiled_as(exponential.exp)
def exp(x: Any) -> Any:
    """e**x, within 1 ulp."""
    return np.exp(x)


@compiled_as(exponential.expm1)
def expm1(x: Any) -> Any:
    """e**x - 1, within 1.6 ulp."""
    return np.expm1(x)


@compiled_as(logarithm.log)
def log(x: Any) -> Any:
    """The natural logarithm, within 1 ulp."""
    return np.log(x)


@compiled_as(logarithm.log1p)
def log1p(x: Any) -> Any:
    """log(1 + x), within 1 ulp."""
    return np.log1p(x)


@compiled_as(power.pow, second=types.Float)
def pow(x: Any, y: Any) -> Any:
    """x**y, within 0.9 ulp, so a power that is itself a float comes out exactly."""
    # Not np.power, which takes a square root for y = 0.5, and so differs at -0.0 and -inf.
    return np.result_type(x).type(x) ** y


@compiled_as(power.powi, second=types.int64)
def powi(x: Any, n: Any) -> Any:
    """x**n for an int64 n: by products, within |n| ulp, for |n| < 16. Beyond that it is libm's."""
    return pow(x, np.result_type(x).type(n))


@compiled_as(trigonometric.sin)
def sin(x: Any) -> Any:
    """The sine, within 1.6 ulp for |x| <= 2**23. Beyond that it is libm's, in float64."""
    return np.sin(x)


@compiled_as(trigonometric.cos)
def cos(x: Any) -> Any:
    """The cosine, within 1.6 ulp for |x| <= 2**23. Beyond that it is libm's, in float64."""
    return np.cos(x)


@compiled_as(exponential.tanh)
def tanh(x: Any) -> Any:
    """The hyperbolic tangent, within 2.7 ulp."""
    return np.tanh(x)


@compiled_as(exponential.erf)
def erf(x: Any) -> Any:
    """The error function, within 2 ulp. NumPy has none, so uncompiled it is Python's."""
    return np.result_type(x).type(math.erf(x))
