"""Which library functions take complex numbers. All others refuse them.

A meaning that was written for real numbers may lack a conjugate, or drop an imaginary part, and
still compile. So add a name here only once it is right: the tests then demand a row that shows it.
"""

import builtins
import cmath
import math
import operator
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, hermite, hermite_e, laguerre, legendre, polynomial

from enzpy.library import composites
from enzpy.library.algorithms import calculus, polynomials
from enzpy.library.convert import REAL_ADVICE
from enzpy.library.registry import (
    ARRAY_METHODS,
    FUNCTIONS,
    TAKE_COMPLEX,
    UFUNC_METHODS,
    Meaning,
    signature,
)
from enzpy.library.values import Array, Refusal, Scalar, Static, Symbol
from enzpy.marks.annotations import stop_gradient

_NUMPY = """
absolute add arccos arccosh arcsin arcsinh arctan arctanh conjugate cos cosh divide equal exp exp2
expm1 float_power isfinite isinf isnan log log10 log1p log2 logical_and logical_not logical_or
logical_xor multiply negative not_equal positive power reciprocal rint sign sin sinh sqrt square
subtract tan tanh

allclose angle array_equal array_equiv imag isclose iscomplex iscomplexobj isreal isrealobj
nan_to_num real real_if_close round sinc where

array asarray ascontiguousarray asfortranarray astype complex64 complex128 copy dtype empty
empty_like finfo full full_like linspace logspace meshgrid ones ones_like vander zeros zeros_like
can_cast isscalar ndim result_type shape size

all any average corrcoef count_nonzero cov cumprod cumsum cumulative_prod cumulative_sum mean
nancumprod nancumsum nanmean nanprod nanstd nansum nanvar prod std sum var

cross diag diag_indices_from diagflat diagonal dot einsum eye fill_diagonal identity inner kron
matmul matvec outer tensordot trace tri tril tril_indices_from triu triu_indices_from vdot vecdot
vecmat

broadcast_arrays broadcast_to expand_dims flip fliplr flipud matrix_transpose moveaxis ravel reshape
roll rollaxis rot90 squeeze swapaxes transpose

append array_split atleast_1d atleast_2d atleast_3d block column_stack concatenate delete dsplit
dstack hsplit hstack insert pad repeat resize row_stack split stack tile trim_zeros unstack vsplit
vstack

argwhere choose compress copyto extract flatnonzero ndenumerate nonzero place put put_along_axis
putmask select take take_along_axis

convolve correlate diff ediff1d gradient interp trapezoid trapz
polyadd polyder polyint polymul polysub polyval
apply_along_axis apply_over_axes fromfunction piecewise
"""
_SERIES = "add sub der val val2d val3d grid2d grid3d vander"
_FAMILIES = {
    polynomial: "poly",
    chebyshev: "cheb",
    legendre: "leg",
    laguerre: "lag",
    hermite: "herm",
    hermite_e: "herme",
}
_NAMES: list[tuple[Any, str]] = [
    (np, _NUMPY),
    (np.linalg, "cross diagonal matrix_norm matrix_transpose multi_dot norm outer trace"),
    (np.linalg, "vector_norm"),
    (np.lib.stride_tricks, "sliding_window_view"),
    (polynomial, "polyfromroots polymul"),
    *((home, prefix + name) for home, prefix in _FAMILIES.items() for name in _SERIES.split()),
    (builtins, "abs all any bool complex enumerate len list pow print repr reversed str sum"),
    (builtins, "tuple zip"),
    (cmath, "acos acosh asin asinh atan atanh cos cosh exp isclose isfinite isinf isnan log log10"),
    (cmath, "phase polar sin sinh sqrt tan tanh"),
    (math, "prod sumprod"),
    (operator, "abs add eq matmul mul ne neg not_ pos pow sub truediv"),
]
# These need no row: a user does not give them numbers.
INTERNAL = [np.vectorize, composites.graft, calculus.difference, polynomials.recurrence]
# Other methods share their meaning with a function. Those of ufuncs go by the ufunc.
_METHODS = "astype compress conj copy fill flatten item put reshape tolist transpose view"


@cache
def declared() -> frozenset[Meaning]:
    """Some of the names are missing from some versions of Python and NumPy."""
    named = [vars(home).get(name) for home, names in _NAMES for name in names.split()]
    functions = (
        FUNCTIONS[function]
        for function in (*named, stop_gradient, *INTERNAL)
        if function is not None
    )
    methods = (ARRAY_METHODS[name] for name in _METHODS.split())
    return frozenset([*functions, *methods])


def _holds_complex(value: object) -> bool:
    if isinstance(value, Scalar | Array):
        return (value.type if isinstance(value, Scalar) else value.element).is_complex
    return any(map(_holds_complex, _contents(value)))


def _contents(value: object) -> Iterator[object]:
    if isinstance(value, Symbol) and not isinstance(value, Static):
        yield from vars(value).values()
    elif isinstance(value, tuple | list):
        yield from value


def _names_complex(dtype: Symbol | None) -> bool:
    """numba's types have the same names as NumPy's."""
    given = dtype.object if isinstance(dtype, Static) else None
    with suppress(TypeError, ValueError):
        return np.dtype(str(given) if "numba" in type(given).__module__ else given).kind == "c"
    return False


def is_complex_call(meaning: Meaning, args: list[Symbol], keywords: Mapping[str, Symbol]) -> bool:
    """Whether an operand, `out` or `dtype` is complex."""
    dtype = signature(meaning).bind(None, *args, **keywords).arguments.get("dtype")
    return _holds_complex([*args, *keywords.values()]) or _names_complex(dtype)


def _takes_complex(meaning: Meaning, args: list[Symbol]) -> bool:
    if meaning in UFUNC_METHODS.values():
        assert isinstance(args[0], Static)
        return FUNCTIONS[args[0].object] in declared()
    if meaning in FUNCTIONS.values() or meaning in ARRAY_METHODS.values():
        return meaning in declared() or meaning in TAKE_COMPLEX
    # What is in no table is a scalar's method, or else only hands its arguments on.
    inner = getattr(meaning, "__wrapped__", None)
    return inner is None or _takes_complex(inner, args)


def require_declared(
    meaning: Meaning, name: str, args: list[Symbol], keywords: Mapping[str, Symbol]
) -> None:
    if is_complex_call(meaning, args, keywords) and not _takes_complex(meaning, args):
        raise Refusal(f"{name} is not supported on complex numbers", REAL_ADVICE)
