"""Enzyme for Python: derivatives of unmodified Python, NumPy and numba code."""

from enzpy import nn, settings
from enzpy.annotations import (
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
from enzpy.api.annotating import guess_activity, onehot
from enzpy.api.autodiff import autodiff
from enzpy.api.deferred import autodiff_deferred
from enzpy.api.directional import hvp, jvp
from enzpy.api.explaining import explain
from enzpy.api.gradients import grad, gradient, gradient_, value_and_grad, vjp
from enzpy.api.inspection import source
from enzpy.api.jacobians import hessian, jacobian
from enzpy.api.thunks import autodiff_thunk
from enzpy.checkpoints import checkpoint
from enzpy.errors import ArgumentError, DeviceError, EnzpyError, MissingRuleError, UnsupportedError
from enzpy.meters import progress
from enzpy.rules import inactive, with_partials, with_rules
from enzpy.shadows import make_zero, make_zero_
from enzpy.spares import release_memory
from enzpy.vectors import flatten

__all__ = [
    "Active",
    "MissingRuleError",
    "inactive",
    "with_partials",
    "with_rules",
    "BatchDuplicated",
    "BatchDuplicatedNoNeed",
    "Forward",
    "ForwardWithPrimal",
    "ReverseHolomorphic",
    "ReverseHolomorphicWithPrimal",
    "ReverseSplitWidth",
    "hvp",
    "jvp",
    "hessian",
    "jacobian",
    "guess_activity",
    "onehot",
    "ArgumentError",
    "Const",
    "DeviceError",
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
    "autodiff_deferred",
    "autodiff_thunk",
    "checkpoint",
    "explain",
    "flatten",
    "grad",
    "gradient",
    "gradient_",
    "make_zero",
    "make_zero_",
    "nn",
    "progress",
    "release_memory",
    "settings",
    "source",
    "stop_gradient",
    "value_and_grad",
    "vjp",
]
