"""Enzyme for Python: derivatives of unmodified Python, NumPy and numba code."""

from enzpy import nn, settings
from enzpy.api.annotating import guess_activity, onehot
from enzpy.api.autodiff import autodiff
from enzpy.api.deferred import autodiff_deferred
from enzpy.api.directional import hvp, jvp
from enzpy.api.explaining import explain
from enzpy.api.gradients import grad, gradient, gradient_, value_and_grad, vjp
from enzpy.api.inspection import source
from enzpy.api.jacobians import hessian, jacobian
from enzpy.api.thunks import autodiff_thunk
from enzpy.data.shadows import make_zero, make_zero_
from enzpy.data.vectors import flatten
from enzpy.errors import ArgumentError, DeviceError, EnzpyError, MissingRuleError, UnsupportedError
from enzpy.marks.annotations import (
    Active,
    BatchDuplicated,
    BatchDuplicatedNoNeed,
    Const,
    Duplicated,
    DuplicatedNoNeed,
    Forward,
    ForwardWithPrimal,
    MixedDuplicated,
    Reverse,
    ReverseHolomorphic,
    ReverseHolomorphicWithPrimal,
    ReverseSplitModified,
    ReverseSplitNoPrimal,
    ReverseSplitWidth,
    ReverseSplitWithPrimal,
    ReverseWithPrimal,
    stop_gradient,
)
from enzpy.marks.checkpoints import checkpoint
from enzpy.marks.rules import inactive, with_partials, with_rules
from enzpy.reporting.meters import progress
from enzpy.spares import release_memory

__all__ = [
    "Active",
    "ArgumentError",
    "BatchDuplicated",
    "BatchDuplicatedNoNeed",
    "Const",
    "DeviceError",
    "Duplicated",
    "DuplicatedNoNeed",
    "EnzpyError",
    "Forward",
    "ForwardWithPrimal",
    "MissingRuleError",
    "MixedDuplicated",
    "Reverse",
    "ReverseHolomorphic",
    "ReverseHolomorphicWithPrimal",
    "ReverseSplitModified",
    "ReverseSplitNoPrimal",
    "ReverseSplitWidth",
    "ReverseSplitWithPrimal",
    "ReverseWithPrimal",
    "UnsupportedError",
    "autodiff",
    "autodiff_deferred",
    "autodiff_thunk",
    "checkpoint",
    "explain",
    "flatten",
    "grad",
    "gradient",
    "gradient_",
    "guess_activity",
    "hessian",
    "hvp",
    "inactive",
    "jacobian",
    "jvp",
    "make_zero",
    "make_zero_",
    "nn",
    "onehot",
    "progress",
    "release_memory",
    "settings",
    "source",
    "stop_gradient",
    "value_and_grad",
    "vjp",
    "with_partials",
    "with_rules",
]
