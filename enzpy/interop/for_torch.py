"""A `torch.autograd.Function` over split mode."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from enzpy.data.overlap import overlap_groups
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.interop.calls import Call
from enzpy.interop.frames import Frame
from enzpy.interop.naming import name_of

# It is private, so without it a tape lives for as long as its graph.
_graph_is_kept = getattr(torch._C._autograd, "_get_current_graph_task_keep_graph", lambda: True)


def bridge(f: Any) -> Callable[..., Any]:
    def on_tensors(*args: Any, **keywords: Any) -> Any:
        if torch.compiler.is_compiling():  # or Dynamo would trace enzpy's compiler
            return torch.compiler.disable(_applied)(f, args, keywords)
        return _applied(f, args, keywords)

    return on_tensors


def _applied(f: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    call, tensors = Call.of(f, args, keywords, torch.is_tensor, "PyTorch")
    wanted = [torch.is_grad_enabled() and tensor.requires_grad for tensor in tensors]
    frames: list[Frame] = []
    # Even if nothing is wanted: it is `apply` that notices a tangent, a tracer or `torch.func`.
    outputs = EnzpyFunction.apply(call, wanted, frames.append, *tensors)
    return frames[0].filled(outputs)


def _as_array(tensor: Any) -> np.ndarray:
    try:
        return tensor.detach().resolve_conj().resolve_neg().numpy()
    except (TypeError, RuntimeError) as error:
        raise ArgumentError(
            "to_torch takes dense tensors on the CPU, of a dtype that NumPy has; this one is "
            f"{tensor.dtype}, {tensor.layout}, on {tensor.device}"
        ) from error


def _as_tensors(leaves: Sequence[Any], in_use: Sequence[Any] = ()) -> list[Any]:
    """Autograd takes each for new memory, and may write to it. So one that is not is copied."""
    arrays = [np.asarray(leaf) for leaf in leaves]
    groups = overlap_groups([*arrays, *(x for x in in_use if isinstance(x, np.ndarray))])
    shared = {number for group in groups for number in group}
    return [
        torch.from_numpy(x.copy() if number in shared or not _is_plain(x) else x)
        for number, x in enumerate(arrays)
    ]


def _is_plain(array: np.ndarray) -> bool:
    return array.flags.writeable and array.flags.aligned and min(array.strides, default=0) >= 0


def _state(tensor: Any) -> tuple[int, int]:
    """`share_memory_` counts as no change, yet frees the memory that the tape reads."""
    return tensor._version, tensor.data_ptr()


class EnzpyFunction(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, call: Call, wanted: list[bool], report: Callable[[Frame], None], *tensors: Any
    ) -> tuple[Any, ...]:
        guarded = [not tensor.is_inference() for tensor in tensors]  # those have no version
        outcome = call.run(list(map(_as_array, tensors)), wanted, guarded)
        outputs = _as_tensors(outcome.outputs, outcome.inputs)
        report(outcome.frame)
        ctx.function, ctx.pullback = name_of(call.f), outcome.pullback
        if any(wanted):
            watched = [x for x, is_guarded in zip(tensors, guarded, strict=True) if is_guarded]
            ctx.save_for_backward(*watched)
            # PyTorch skips its own check if there are hooks on saved tensors.
            ctx.versions = [(x.detach(), _state(x)) for x in watched]
        return tuple(outputs)

    @staticmethod
    def backward(ctx: Any, *seeds: Any) -> tuple[Any, ...]:
        saved = ctx.saved_tensors  # it raises if the graph is freed
        if any(_state(tensor) != version for tensor, version in ctx.versions):
            raise RuntimeError(
                f"an argument of `{ctx.function}` has been modified by an inplace operation since "
                "the forward pass; pass a clone"
            )
        found = ctx.pullback(list(map(_as_array, seeds)))
        if not _graph_is_kept():
            ctx.pullback, ctx.versions = None, []
        made = _as_tensors([x for x in found if x is not None])
        if torch.is_grad_enabled():  # `create_graph`
            made = _NoSecondDerivative.apply(ctx.function, made, *saved, *seeds)
        rest = iter(made)
        return None, None, None, *(None if x is None else next(rest) for x in found)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        raise UnsupportedError(
            f"PyTorch's forward mode cannot pass through to_torch({ctx.function}).\n"
            "  Use reverse mode, or `enzpy.jvp` on arrays."
        )


class _NoSecondDerivative(torch.autograd.Function):
    """Ties gradients to all that they depend on, so that differentiating them fails.

    `once_differentiable` ties them only to the seeds, and would drop a penalty on a gradient.
    """

    @staticmethod
    def forward(ctx: Any, function: str, gradients: list[Any], *sources: Any) -> tuple[Any, ...]:
        ctx.function = function
        return tuple(gradients)

    @staticmethod
    def backward(ctx: Any, *seeds: Any) -> Any:
        raise UnsupportedError(
            f"PyTorch cannot differentiate twice through to_torch({ctx.function}).\n"
            f"  Take the inner derivative with enzpy: to_torch(enzpy.grad({ctx.function}))."
        )
