"""A `jax.custom_vjp` over host callbacks.

XLA may drop, repeat or reorder a callback, so nothing could own a tape between two of them. The
backward callback therefore runs both passes, and the residuals are just the operands.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from enzpy import interface
from enzpy.api import leaves, results
from enzpy.data import kinds
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.interface import Interface, NumberKind
from enzpy.interop.calls import Call, Outcome
from enzpy.interop.frames import is_numeric, located, taken_apart
from enzpy.interop.naming import name_of


def bridge(f: Any, result: Any) -> Callable[..., Any]:
    def on_jax_arrays(*args: Any, **keywords: Any) -> Any:
        _require_visible_arrays((args, keywords))
        call, given = Call.of(f, args, keywords, _is_operand, "JAX")
        operands = list(map(jnp.asarray, given))
        declared = result(*args, **keywords) if callable(result) else result
        return _Operation(call, operands, declared).applied(operands)

    return on_jax_arrays


def _is_operand(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) or (type(leaf) is np.ndarray and leaf.dtype in kinds.DTYPES)


def _require_visible_arrays(arguments: Any) -> None:
    for _, leaf in located(arguments):
        if isinstance(leaf, jax.Array):
            if jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.extended):
                raise ArgumentError(f"to_jax cannot pass an array of {leaf.dtype} to NumPy")
        elif any(isinstance(inner, jax.Array) for inner in jax.tree.leaves(leaf)):
            raise ArgumentError(
                f"enzpy cannot look into a {type(leaf).__name__}; pass its arrays in a tuple, a "
                "list, a dict or a plain class"
            )


def _is_declaration(leaf: Any) -> bool:
    return is_numeric(leaf) or (hasattr(leaf, "shape") and hasattr(leaf, "dtype"))


def _type_of(leaf: Any) -> Any:
    model = leaf if hasattr(leaf, "dtype") else np.asarray(leaf)
    return jax.ShapeDtypeStruct(model.shape, jax.dtypes.canonicalize_dtype(model.dtype))


class _Operation:
    """One call, for operands of these shapes and dtypes."""

    def __init__(self, call: Call, operands: Sequence[Any], declared: Any) -> None:
        self._call, self._name = call, name_of(call.f)
        self._takes = list(map(_type_of, operands))
        described = self._compile([False] * len(operands))
        declared = self._example(described) if declared is None else declared
        self._frame, outputs = taken_apart(declared, _is_declaration)
        self._gives = list(map(_type_of, outputs))
        self._rest = _other_leaves(declared)

    def _compile(self, wanted: Sequence[bool]) -> Interface:
        """Now, as a refusal in a callback would reach the user as one of XLA's errors."""
        described = self._call.compile([np.zeros(x.shape, x.dtype) for x in self._takes], wanted)
        if not described.repeatable:
            raise UnsupportedError(
                f"JAX may skip or repeat a call, but `{self._name}` prints, draws random numbers, "
                "writes to a global or calls other Python.\n"
                "  Do that outside, and pass the values in."
            )
        return described

    def _example(self, described: Interface) -> Any:
        """Types are known without a run. Shapes are not, and a run on made-up values may hang."""
        found = interface.result_leaves(described.result)
        if not all(isinstance(leaf, kinds.ScalarKind | NumberKind) for leaf in found):
            raise ArgumentError(
                f"JAX must know the shapes of the arrays that `{self._name}` returns. Give them as "
                "`result`: jax.ShapeDtypeStruct(shape, dtype), or a function of the arguments, "
                "such as `lambda x: x`"
            )
        return results.rebuild_result(described.result, itertools.repeat(0))

    def applied(self, operands: Sequence[Any]) -> Any:
        operation = jax.custom_vjp(lambda *xs: self._on_host(self._evaluate, self._gives, xs))

        def forward(*primals: Any) -> tuple[Any, Any]:
            xs = [primal.value for primal in primals]
            # Only a pytree's structure is static, so that is what says which are differentiated.
            marks = [() if primal.perturbed else None for primal in primals]
            return self._on_host(self._evaluate, self._gives, xs), (xs, marks)

        operation.defvjp(forward, self._backward, symbolic_zeros=True)
        return self._frame.filled(operation(*operands))

    def _backward(self, residuals: Any, cotangents: Sequence[Any]) -> tuple[Any, ...]:
        operands, marks = residuals
        wanted = [m is not None and _is_inexact(x) for m, x in zip(marks, operands, strict=True)]
        seeded = {
            route: seed
            for route, seed, kind in zip(self._frame.routes, cotangents, self._gives, strict=True)
            if _is_inexact(kind) and not isinstance(seed, SymbolicZero)
        }
        if not any(wanted) or not seeded:
            return (None,) * len(operands)
        self._compile(wanted)
        routes, types = list(seeded), list(itertools.compress(self._takes, wanted))

        def both_passes(*given: Any) -> list[np.ndarray]:
            outcome = self._run(given[: len(wanted)], wanted)
            assert outcome.pullback is not None
            self._as_declared(outcome)  # XLA may have dropped the forward callback, and its check
            # JAX's cotangents are the conjugates of enzpy's.
            known = dict(zip(routes, map(np.asarray, given[len(wanted) :]), strict=True))
            seeds = [
                known[route].conj() if route in known else np.zeros_like(output)
                for route, output in zip(outcome.frame.routes, outcome.outputs, strict=True)
            ]
            found = itertools.compress(outcome.pullback(seeds), wanted)
            return [np.asarray(x, kind.dtype).conj() for x, kind in zip(found, types, strict=True)]

        gradients = iter(self._on_host(both_passes, types, [*operands, *seeded.values()]))
        return tuple(next(gradients) if is_wanted else None for is_wanted in wanted)

    def _on_host(self, task: Callable[..., Any], gives: list[Any], operands: Sequence[Any]) -> Any:
        if not any(isinstance(x, jax.core.Tracer) for x in operands):
            return list(map(jnp.array, task(*operands)))  # with nothing for XLA to compile
        types = [x.dtype for x in operands]

        def checked(*given: Any) -> Any:
            if [x.dtype for x in given] != types:
                raise UnsupportedError(
                    "JAX has narrowed the arguments, as 64 bits are not enabled in its own thread."
                    '\n  Use jax.config.update("jax_enable_x64", True).'
                )
            return task(*given)

        callback = jax.custom_jvp(
            lambda *xs: jax.pure_callback(checked, gives, *xs, vmap_method="sequential")
        )
        callback.defjvp(self._refuse_tangents)
        return callback(*operands)

    def _refuse_tangents(self, *_: Any) -> Any:
        raise UnsupportedError(
            f"to_jax({self._name}) has only first derivatives, in reverse mode.\n"
            f"  Take the inner derivative with enzpy: to_jax(enzpy.grad({self._name}), ...)."
        )

    def _run(self, operands: Sequence[Any], wanted: Sequence[bool]) -> Outcome:
        # Copies: JAX's buffers are read-only, and equal values may share one.
        arrays = [np.array(x, order="C") for x in operands]
        return self._call.run(arrays, wanted, [True] * len(arrays))

    def _evaluate(self, *operands: Any) -> list[np.ndarray]:
        return self._as_declared(self._run(operands, [False] * len(operands)))

    def _as_declared(self, outcome: Outcome) -> list[np.ndarray]:
        found = dict(zip(outcome.frame.routes, outcome.outputs, strict=True))
        rest = _other_leaves(outcome.frame.filled(outcome.outputs))
        if found.keys() != set(self._frame.routes) or rest != self._rest:
            raise ArgumentError(
                f"what `{self._name}` returns does not have the structure of `result`"
            )
        return [
            self._conformed(np.asarray(found[route]), kind, leaves.name_along("`result`", route))
            for route, kind in zip(self._frame.routes, self._gives, strict=True)
        ]

    def _conformed(self, output: np.ndarray, kind: Any, name: str) -> np.ndarray:
        """Precision may differ. A float for an integer would lose its derivative."""
        is_alike = np.can_cast(output.dtype, kind.dtype, "same_kind") and (
            (output.dtype.kind == "c") == (kind.dtype.kind == "c")
        )
        if output.shape != kind.shape or not is_alike:
            raise ArgumentError(
                f"{name} is {kind.dtype} with shape {kind.shape}, but `{self._name}` returns "
                f"{output.dtype} with shape {output.shape}"
            )
        converted = output.astype(kind.dtype, copy=False)
        if not _is_inexact(kind) and not np.array_equal(converted, output):
            raise OverflowError(f"`{self._name}` returns an integer too large for {kind.dtype}")
        return converted


def _is_inexact(array: Any) -> bool:
    return jnp.issubdtype(array.dtype, jnp.inexact)


def _other_leaves(value: Any) -> dict[Any, Any]:
    """Strings and the like, which no callback can return."""
    return {route: leaf for route, leaf in located(value) if not _is_declaration(leaf)}
