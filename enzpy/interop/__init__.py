"""Bridges to PyTorch, JAX and SciPy. Neither PyTorch nor JAX is imported until it is asked for."""

from collections.abc import Callable
from typing import Any

from enzpy.api.dispatch import code_of
from enzpy.api.pickling import Picklable
from enzpy.interop.for_scipy import hess, hessp, jac
from enzpy.interop.naming import named_after
from enzpy.marks.checkpoints import Size, within_budget

__all__ = ["hess", "hessp", "jac", "to_jax", "to_torch"]


def to_torch(f: Callable[..., Any], *, memory: Size | None = None) -> Callable[..., Any]:
    """`f` on CPU tensors, as one operation in PyTorch's autograd.

    `f` sees each tensor as a NumPy array on the same memory, or as a private copy if it writes to
    it. The forward pass leaves a tape for the backward pass. `memory` is as for `grad`.
    """
    from enzpy.interop import for_torch

    code_of(f := within_budget(f, memory))
    return Picklable(named_after(f, "to_torch", for_torch.bridge(f)), to_torch, f)


def to_jax(
    f: Callable[..., Any], result: Any = None, *, memory: Size | None = None
) -> Callable[..., Any]:
    """`f` on JAX arrays, for `jit`, `vmap` and first derivatives in reverse mode.

    Unless `f` returns only scalars, `result` must say what it returns: the same structure, with
    anything that has a `shape` and a `dtype` for each array. It may be a function that makes that
    from the arguments. `memory` is as for `grad`.
    """
    from enzpy.interop import for_jax

    code_of(f := within_budget(f, memory))
    return Picklable(named_after(f, "to_jax", for_jax.bridge(f, result)), to_jax, f, result)
