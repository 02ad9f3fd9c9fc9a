"""`jacobian` and `hessian`. Compiled code fills one matrix, which is then cut into blocks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from enzpy import kinds, settings
from enzpy.annotations import Const, Forward, Mode, Reverse, as_width
from enzpy.api import batches, copies, launcher, results
from enzpy.api.autodiff import require_mode
from enzpy.api.directional import first_only
from enzpy.api.dispatch import Site, Specialization, code_of
from enzpy.errors import ArgumentError, MissingRuleError
from enzpy.interface import Request

_USUAL_CHUNK, _LARGEST_CHUNK = 8, 64
_FEW_PASSES = 4  # a mode that needs no more is not worth comparing with the other
_COST_OF_REVERSE = 2  # in forward passes
_launchers: dict[tuple[Any, ...], launcher.Launcher] = {}  # the last for each form of call


def width_for(chunk: Any, floats: int = _USUAL_CHUNK) -> int:
    """The default has few values, so that a new size seldom compiles again."""
    if chunk is None:
        return _USUAL_CHUNK if floats > 1 else 1
    return min(as_width(chunk, "`chunk`"), _LARGEST_CHUNK)


def _size(leaf: Any) -> int:
    return getattr(leaf, "size", 1) * (1 + np.iscomplexobj(leaf))


def _count(value: Any) -> int:
    """How many real numbers it holds."""
    sizes: list[int] = []
    results.shaped_like(value, lambda leaf: sizes.append(_size(leaf)))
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


def _form(kind: Any, f: Any, args: Sequence[Any], chunk: Any) -> tuple[Any, ...] | None:
    if chunk is not None and type(chunk) is not int:
        return None
    return kind, id(code_of(f)), chunk, settings.current, *map(type, args)


def _quickly(form: tuple[Any, ...] | None, f: Any, args: Sequence[Any]) -> Any:
    launch = _launchers.get(form) if form else None
    return launch and launch(f, args)


def _remember(
    form: tuple[Any, ...] | None, code: Specialization, f: Any, args: Sequence[Any]
) -> None:
    # A width of 1 may have been chosen for this size alone.
    if form and code.request.width > 1 and (launch := launcher.for_matrix(code, f, args)):
        _launchers[form] = launch


def _blocks(structure: Any, first: int, cut: Callable[[slice, Any], Any]) -> tuple[Any, int]:
    """`structure` with `cut(span, leaf)` for each float leaf, and where the last span ends."""

    def block(leaf: Any) -> Any:
        nonlocal first
        start, first = first, first + _size(leaf)
        return cut(slice(start, first), leaf)

    return results.shaped_like(structure, block), first


def _block(part: np.ndarray, output: Any, given: Any, holomorphic: bool) -> Any:
    dtype, takes, gives = np.result_type(given), np.iscomplexobj(given), np.iscomplexobj(output)
    if takes and gives and not holomorphic:
        raise ArgumentError(
            "one complex number cannot hold the derivative of a complex value by another, unless "
            "the function is holomorphic: use ReverseHolomorphic, or real and imaginary parts"
        )
    if holomorphic and not (takes and gives):
        raise ArgumentError("ReverseHolomorphic needs complex arguments and a complex result")
    if gives:
        part, dtype = _joined(part[::2], part[1::2]), np.result_type(dtype, 1j)
    if takes:
        across = part[:, ::2], part[:, 1::2]
        part = (across[0] - 1j * across[1]) / 2 if gives else _joined(*across)
    shape = getattr(output, "shape", ()) + getattr(given, "shape", ())
    block = np.ascontiguousarray(part, dtype).reshape(shape)
    if shape or isinstance(given, np.ndarray):
        return block
    return block[()] if isinstance(given, np.generic) else block.item()


def _joined(real: np.ndarray, imaginary: np.ndarray) -> np.ndarray:
    return kinds.paired(np.stack([real, imaginary], axis=-1))


def _cut(matrix: np.ndarray, output: Any, given: Any, first: int, holomorphic: bool) -> Any:
    """The structure of `output`, holding that of `given`, whose columns start at `first`."""

    def row(rows: slice, leaf: Any) -> Any:
        def block(columns: slice, x: Any) -> Any:
            return _block(matrix[rows, columns], leaf, x, holomorphic)

        return _blocks(given, first, block)[0]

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
    form = _form((mode is Forward, scalar), f, args, chunk) if mode in (Forward, Reverse) else None
    if found := _quickly(form, f, args):
        return found
    values, active = copies.bare_or_const(f, args)
    sizes = [_count(value) if each else 0 for value, each in zip(values, active, strict=True)]
    if mode is None:
        mode = _choose(f, values, sum(sizes), chunk)
        try:
            return _jacobian(mode, call, chunk, scalar)
        except MissingRuleError:
            return _jacobian(Reverse if mode.forward else Forward, call, chunk, scalar)
    request = copies.request_for_copies(
        active,
        with_primal=True,
        method="forward" if mode.forward else "reverse",
        width=width_for(chunk, sum(sizes)) if mode.forward else width_for(chunk),
        matrix=True,
    )
    code, (*flat, matrix) = _run(f, values, request, scalar and not mode.holomorphic)
    if scalar and mode.holomorphic and len(matrix) != 2:
        raise ArgumentError("a holomorphic gradient needs one complex result; use jacobian")
    _remember(form, code, f, args)
    value = results.rebuild_result(code.interface.result, iter(flat))
    like = results.with_every_float(code.interface.result, value)
    if scalar and not len(matrix):  # an integer has no slope
        matrix, like = np.zeros((1, sum(sizes))), 0.0
    derivs = tuple(
        _cut(matrix, like, given, sum(sizes[:position]), mode.holomorphic)
        if active[position]
        else None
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
    args = x, *rest
    if found := _quickly(form := _form("hessian", f, args, chunk), f, args):
        return found[0]
    values, active = first_only(f, x, rest)
    if any(map(kinds.is_complex, kinds.leaves(kinds.kind_of(x)))):
        raise ArgumentError("a Hessian needs a real `x`: use hvp, or real and imaginary parts")
    width = width_for(chunk, _count(x))
    request = copies.request_for_copies(active, method="hvp", width=width, matrix=True)
    code, (*_, matrix) = _run(f, values, request, scalar=True)
    _remember(form, code, f, args)
    return _cut(matrix, x, x, 0, False)
