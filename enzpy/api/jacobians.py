"""`jacobian` and `hessian`. Compiled code fills one matrix, which is then cut into blocks."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from enzpy.annotations import Const, Forward, Mode, Reverse, as_width
from enzpy.api import batches, copies, results
from enzpy.api.autodiff import require_mode
from enzpy.api.directional import first_only
from enzpy.api.dispatch import Site, Specialization
from enzpy.interface import Request

_USUAL_CHUNK, _LARGEST_CHUNK = 8, 64
_FEW_PASSES = 4  # a mode that needs no more is not worth comparing with the other
_COST_OF_REVERSE = 2  # in forward passes


def width_for(chunk: Any, floats: int = _USUAL_CHUNK) -> int:
    """The default has few values, so that a new size seldom compiles again."""
    if chunk is None:
        return _USUAL_CHUNK if floats > 1 else 1
    return min(as_width(chunk, "`chunk`"), _LARGEST_CHUNK)


def _count(value: Any) -> int:
    sizes: list[int] = []
    results.shaped_like(value, lambda leaf: sizes.append(np.size(leaf)))
    return sum(sizes)


def _run(
    f: Any, values: Sequence[Any], request: Request, scalar: bool = False
) -> tuple[Specialization, tuple[Any, ...]]:
    code, inputs, overlaps = copies.prepare(f, values, request)
    if scalar:
        copies.require_scalar_result(code)
    executable = code.executable(overlaps, f, values)
    shadows = batches.new_shadows(code, executable.generated, inputs, overlaps, {})
    return code, executable.run(*inputs, *shadows)


def _blocks(structure: Any, first: int, cut: Callable[[slice, Any], Any]) -> tuple[Any, int]:
    """`structure` with `cut(span, leaf)` for each float leaf, and where the last span ends."""

    def block(leaf: Any) -> Any:
        nonlocal first
        start, first = first, first + math.prod(getattr(leaf, "shape", ()))
        return cut(slice(start, first), leaf)

    return results.shaped_like(structure, block), first


def _block(part: np.ndarray, output: Any, given: Any) -> Any:
    shape = getattr(output, "shape", ()) + getattr(given, "shape", ())
    if not shape and not isinstance(given, np.ndarray):
        return type(given)(part[0, 0])
    return np.ascontiguousarray(part, np.result_type(given)).reshape(shape)


def _cut(matrix: np.ndarray, output: Any, given: Any, first: int) -> Any:
    """The structure of `output`, holding that of `given`, whose columns start at `first`."""
    if type(output) is np.ndarray and type(given) is np.ndarray and output.dtype.kind == "f":
        return _block(matrix[:, first : first + given.size], output, given)

    def row(rows: slice, leaf: Any) -> Any:
        return _blocks(given, first, lambda columns, x: _block(matrix[rows, columns], leaf, x))[0]

    return _blocks(output, 0, row)[0]


def _choose(f: Any, values: Sequence[Any], floats: int, chunk: Any) -> Mode:
    """Whichever mode needs fewer passes. That may take one run, to see the size of the result."""
    request = copies.request_for_copies([False] * len(values), with_primal=True, seeded="none")
    code = Site.of(f, request).resolve(f, values)[0]
    if results.is_scalar(code.interface.result):
        return Reverse
    if floats <= _FEW_PASSES * width_for(chunk) or code.interface.has_effects:
        return Forward
    value = results.rebuild_result(code.interface.result, iter(_run(f, values, request)[1]))
    return Reverse if _COST_OF_REVERSE * _count(value) <= floats else Forward


def _jacobian(mode: Mode | None, call: Sequence[Any], chunk: Any, scalar: bool) -> Any:
    f, *args = call or [None]
    f = f.val if type(f) is Const else f
    values, active = copies.bare_or_const(f, args)
    sizes = [_count(value) if each else 0 for value, each in zip(values, active, strict=True)]
    mode = mode or _choose(f, values, sum(sizes), chunk)
    request = copies.request_for_copies(
        active,
        with_primal=True,
        method="forward" if mode.forward else "reverse",
        width=width_for(chunk, sum(sizes)) if mode.forward else width_for(chunk),
        matrix=True,
    )
    code, (*flat, matrix) = _run(f, values, request, scalar)
    value = results.rebuild_result(code.interface.result, iter(flat))
    like = results.with_every_float(code.interface.result, value)
    if scalar and not len(matrix):  # an integer has no slope
        matrix, like = np.zeros((1, sum(sizes))), 0.0
    derivs = tuple(
        _cut(matrix, like, given, sum(sizes[:position])) if active[position] else None
        for position, given in enumerate(values)
    )
    return copies.GradientAndValue(derivs, value) if mode.with_primal else derivs


def of_scalar(mode: Mode, call: Sequence[Any], chunk: Any) -> Any:
    return _jacobian(mode, call, chunk, scalar=True)


def jacobian(mode: Any, /, *call: Any, chunk: int | None = None) -> Any:
    """`jacobian(mode, f, *args)`: the derivative of the result by each bare argument with floats.

    Returns one entry per argument, None for the others; under a mode `WithPrimal`, the named tuple
    `(derivs, val)`. An entry has the shape of the result followed by that of the argument. Each
    pass fills `chunk` columns in forward mode, or rows in reverse mode. The mode may be left out.
    """
    if not isinstance(mode, Mode):
        return _jacobian(None, (mode, *call), chunk, scalar=False)
    require_mode(mode, split=False)
    return _jacobian(mode, call, chunk, scalar=False)


def hessian(f: Any, x: Any, /, *rest: Any, chunk: int | None = None) -> Any:
    """The second derivative of `f(x, *rest)` in `x`, shaped `x.shape + x.shape`."""
    values, active = first_only(f, x, rest)
    width = width_for(chunk, _count(x))
    request = copies.request_for_copies(active, method="hvp", width=width, matrix=True)
    return _cut(_run(f, values, request, scalar=True)[1][-1], x, x, 0)
