"""Enzyme for Python: derivatives of unmodified Python, NumPy and numba code."""

from enzpy import settings
from enzpy.annotations import (
    Active,
    Const,
    Duplicated,
    DuplicatedNoNeed,
    MixedDuplicated,
    Reverse,
    ReverseSplitModified,
    ReverseSplitNoPrimal,
    ReverseSplitWithPrimal,
    ReverseWithPrimal,
    stop_gradient,
)
from enzpy.api.autodiff import autodiff
from enzpy.api.gradients import grad, gradient, gradient_, value_and_grad, vjp
from enzpy.api.inspection import source
from enzpy.api.thunks import autodiff_thunk
from enzpy.errors import ArgumentError, EnzpyError, UnsupportedError
from enzpy.shadows import make_zero, make_zero_

__all__ = [
    "Active",
    "ArgumentError",
    "Const",
    "Duplicated",
    "DuplicatedNoNeed",
    "EnzpyError",
    "MixedDuplicated",
    "Reverse",
    "ReverseSplitModified",
    "ReverseSplitNoPrimal",
    "ReverseSplitWithPrimal",
    "ReverseWithPrimal",
    "UnsupportedError",
    "autodiff",
    "autodiff_thunk",
    "grad",
    "gradient",
    "gradient_",
    "make_zero",
    "make_zero_",
    "settings",
    "source",
    "stop_gradient",
    "value_and_grad",
    "vjp",
]
