"""`jacobian` and `hessian`. Compiled code fills one matrix, which is then cut into blocks."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from enzpy import settings
from enzpy.api import batches, copies, launcher, leaves, results
from enzpy.api.autodiff import require_mode
from enzpy.api.directional import first_only
from enzpy.api.dispatch import Site, Specialization, code_of
from enzpy.api.shadowing import once_each
from enzpy.data import kinds, structures
from enzpy.errors import ArgumentError, MissingRuleError
from enzpy.interface import NumberKind, Overlaps, Request, Result, result_leaves, takes_seed
from enzpy.marks.annotations import Const, Forward, Mode, Reverse, as_width
from enzpy.marks.checkpoints import Size, within_budget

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
    return sum(_size(leaf) for leaf in structures.leaves_of(value) if leaves.is_float(leaf))


def _run(
    f: Any, values: Sequence[Any], request: Request, scalar: bool = False
) -> tuple[Specialization, tuple[Any, ...], "_Columns"]:
    code, inputs, overlaps = copies.prepare(f, values, request)
    if scalar:
        copies.require_scalar_result(code)
    executable = code.executable(overlaps, f, values)
    shadows = batches.new_shadows(code, executable.generated, inputs, overlaps, {})
    return code, executable.run(*inputs, *shadows), _Columns(code, inputs, overlaps)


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


class _Columns:
    """Where the floats of the arguments are along one side of the matrix."""

    def __init__(self, code: Specialization, inputs: Sequence[Any], overlaps: Overlaps) -> None:
        self.sources, self.overlaps = code.sources, overlaps
        sizes = (sum(np.size(inputs[number]) for number in x.numbers) for x in self.sources)
        self.starts = list(accumulate(sizes, initial=0))

    def like(self, position: int, value: Any, cut: Callable[[Any, list[slice]], Any]) -> Any:
        """An argument's structure, with `cut(leaf, the spans that add up to it)`."""
        parts = []
        for source, start, stop in zip(self.sources, self.starts, self.starts[1:], strict=False):
            pieces = source.pieces(value) if source.argument == position else []
            reals = (stop - start) // max(pieces[-1][1].stop, 1) if pieces and pieces[-1][1] else 0
            for route, x in pieces:
                span = (
                    slice(start + reals * x.start, start + reals * x.stop)
                    if x
                    else slice(start, stop)
                )
                parts.append((route, (source.numbers[0], span)))
        return leaves.assembled(
            value, parts, lambda x, spans: cut(x, once_each(spans, self.overlaps))
        )

    def blocks(
        self, rows: np.ndarray, output: Any, position: int, value: Any, holomorphic: bool
    ) -> Any:
        def block(leaf: Any, spans: list[slice]) -> Any:
            terms = [rows[:, span] for span in spans] or [np.zeros((len(rows), _size(leaf)))]
            return _block(sum(terms[1:], terms[0]), output, leaf, holomorphic)

        return self.like(position, value, block)


def _by_result(
    form: Result,
    found: list[Any],
    matrix: np.ndarray,
    cut: Callable[[np.ndarray, Any], Any],
    primal: Any,
) -> Any:
    """The result's structure, with `cut(its rows, a value like it)` for each float."""
    numbers, first = [], 0
    for kind, leaf in zip(result_leaves(form), found, strict=True):
        count = _size(leaf) * takes_seed(kind)
        shape = (*np.shape(leaf), 1 + np.iscomplexobj(leaf))
        numbers.append(np.arange(first, first + count).reshape(shape) if takes_seed(kind) else None)
        first += count

    def finish(_: Result, rows: np.ndarray | None) -> Any:
        if rows is None:
            return None
        like = np.broadcast_to(
            np.zeros((), complex if rows.shape[-1] == 2 else float), rows.shape[:-1]
        )
        first = int(rows.flat[0]) if rows.size else 0
        return cut(matrix[first : first + rows.size], like)

    return results.built(form, iter(numbers), finish, primal)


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
    code, (*flat, matrix), columns = _run(f, values, request, scalar and not mode.holomorphic)
    if scalar and mode.holomorphic and len(matrix) != 2:
        raise ArgumentError("a holomorphic gradient needs one complex result; use jacobian")
    _remember(form, code, f, args)
    result = code.interface.result
    value, found = results.rebuild_result(result, iter(flat)), results.leaves_of(result, iter(flat))
    if scalar and not len(matrix):  # an integer has no slope
        matrix, result, found = np.zeros((1, columns.starts[-1])), NumberKind(), [0.0]

    def derivative(position: int) -> Any:
        cut = partial(
            columns.blocks, position=position, value=values[position], holomorphic=mode.holomorphic
        )
        return _by_result(result, found, matrix, cut, value)

    derivs = tuple(derivative(place) if each else None for place, each in enumerate(active))
    return copies.GradientAndValue(derivs, value) if mode.with_primal else derivs


def with_budget(call: tuple[Any, ...], memory: Size | None) -> tuple[Any, ...]:
    """`call` is a function and its arguments."""
    if memory is None or not call:
        return call
    return within_budget(call[0].val if type(call[0]) is Const else call[0], memory), *call[1:]


def of_scalar(mode: Mode, call: Sequence[Any], chunk: Any) -> Any:
    return _jacobian(mode, call, chunk, scalar=True)


def jacobian(mode: Any, /, *call: Any, chunk: int | None = None, memory: Size | None = None) -> Any:
    """`jacobian(mode, f, *args)`: the derivative of the result by each bare argument with floats.

    Returns one entry per argument, None for the others; under a mode `WithPrimal`, the named tuple
    `(derivs, val)`. An entry has the shape of the result followed by that of the argument. Each
    pass fills `chunk` columns in forward mode, or rows in reverse mode. The mode may be left out.
    """
    if not isinstance(mode, Mode):
        return _jacobian(None, with_budget((mode, *call), memory), chunk, scalar=False)
    require_mode(mode, split=False)
    return _jacobian(mode, with_budget(call, memory), chunk, scalar=False)


def hessian(
    f: Callable[..., Any],
    x: Any,
    /,
    *rest: Any,
    chunk: int | None = None,
    memory: Size | None = None,
) -> Any:
    """The second derivative of `f(x, *rest)` in `x`, shaped `x.shape + x.shape`."""
    f, args = within_budget(f, memory), (x, *rest)
    if found := _quickly(form := _form("hessian", f, args, chunk), f, args):
        return found[0]
    values, active = first_only(f, x, rest)
    if any(map(kinds.is_complex, kinds.float_leaves(x))):
        raise ArgumentError("a Hessian needs a real `x`: use hvp, or real and imaginary parts")
    width = width_for(chunk, _count(x))
    request = copies.request_for_copies(active, method="hvp", width=width, matrix=True)
    code, (*_, matrix), columns = _run(f, values, request, scalar=True)
    _remember(form, code, f, args)

    def row(leaf: Any, spans: list[slice]) -> Any:
        terms = [matrix[span] for span in spans] or [np.zeros((_size(leaf), columns.starts[-1]))]
        return columns.blocks(sum(terms[1:], terms[0]), leaf, 0, x, False)

    return columns.like(0, x, row)
