"""Moves derivatives between compiled code and the caller's shadows, of any structure."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Complex, Real
from typing import Any

import numpy as np

from enzpy.api import leaves, results
from enzpy.api.arguments import name_of
from enzpy.api.dispatch import Specialization
from enzpy.api.leaves import Source
from enzpy.api.memory import Shadows, check_alike, shared_differently, shared_with_primal
from enzpy.data import kinds, packing, structures
from enzpy.data.overlap import is_writable, overlap_groups
from enzpy.data.sparse import Pattern, is_sparse_class
from enzpy.data.structures import Route
from enzpy.data.vectors import flatten
from enzpy.errors import ArgumentError
from enzpy.interface import Overlaps
from enzpy.marks.annotations import Active, Shadowed


class Gathered(dict[int, np.ndarray]):
    """The shadows of one lane, by input. Some are copies, which `put_back` returns."""

    def __init__(self) -> None:
        self.put_back: list[Callable[[], None]] = []


def shadows_of(
    f: Any,
    code: Specialization,
    args: Sequence[Any],
    scalars: list[Any] | None = None,
    earlier: dict[int, Pattern] | None = None,
) -> Gathered:
    """The shadows of the arrays. Those of the scalars are added to `scalars`.

    `earlier` is what `patterns_in` gave in a forward pass.
    """
    found = Gathered()
    for source in code.sources:
        arg = args[source.argument]
        if not source.route and type(arg.val) is np.ndarray and arg.val.dtype.kind == "f":
            found[source.numbers[0]] = arg.dval
        elif source.action == "box":
            found[source.numbers[0]] = _boxed(code, source, arg, found)
        elif source.action in packing.GATHERS:
            found[source.numbers[0]] = _gathered(f, code, source, arg, found)
        elif isinstance(arg, Shadowed):
            shadow = _checked(f, source, arg, source.route, (earlier or {}).get(source.numbers[0]))
            if source.is_array:
                found[source.numbers[0]] = (
                    results.reals_of(shadow)[0] if _is_complex(code, source) else shadow
                )
            elif scalars is not None:
                scalars += results.reals_of(shadow)
    if code.shared:
        given = {n: arg.dval for n, arg in enumerate(args) if isinstance(arg, Shadowed)}
        require_alike_sharing(code, given, partial(name_of, f))
    return found


def _as_reals(array: np.ndarray) -> np.ndarray:
    return kinds.parts_of(array) if array.dtype.kind == "c" else array


def _is_complex(code: Specialization, source: Source) -> bool:
    return code.inputs[source.numbers[0]].path[-1][0] == "parts"


def patterns_in(code: Specialization, values: Sequence[Any]) -> dict[int, Pattern]:
    """Copies of those of the active sparse matrices, by the input that is their data."""
    found = {}
    for source in code.sources:
        is_data = source.route[-1:] == (structures.DATA,)
        holder: Any = leaves.find(values[source.argument], source.route[:-1]) if is_data else None
        if is_sparse_class(type(holder)):
            found[source.numbers[0]] = Pattern(holder, is_kept=True)
    return found


def _checked(f: Any, source: Source, arg: Any, route: Route, earlier: Pattern | None = None) -> Any:
    name = name_of(f, source.argument)
    primal, shadow = leaves.counterpart(arg.val, arg.dval, route, "the shadow of ", name, earlier)
    name = leaves.name_along(name, route)
    if isinstance(primal, kinds.ARRAYS):
        if isinstance(primal, np.ndarray) and (
            primal.dtype.kind == "c" or source.action == "cells"
        ):
            check_alike(name, primal, shadow)
        return shadow
    is_real = isinstance(primal, int | float | np.floating)
    if type(primal) is int:  # among floats
        return 0.0
    if not isinstance(shadow, Real if is_real else Complex):
        raise ArgumentError(
            f"the shadow of {name} must be a {'float' if is_real else 'number'}, like it"
        )
    return type(primal)(shadow) if leaves.is_float(primal) else shadow


def require_alike_sharing(
    code: Specialization, shadows: dict[int, Any], name: Callable[[int], str], is_sure: bool = True
) -> None:
    """Unless it `is_sure` to be written, equal numbers in both places will do."""
    for pair in (pair for pair in code.shared if all(x[0][1] in shadows for x in pair)):
        one, other = (leaves.find(shadows[path[0][1]], path[1:]) for path in pair)
        if one is not other and (is_sure or not np.array_equal(flatten(one)[0], flatten(other)[0])):
            names = " and ".join(dict.fromkeys(name(path[0][1]) for path in pair))
            raise ArgumentError(
                f"{names}: an object is held in two places, so it needs one shadow for both. "
                "Make the shadows with one call of `make_zero`"
            )


def _boxed(code: Specialization, source: Source, arg: Any, found: Gathered) -> np.ndarray:
    """For the final value of a number that the function replaces."""
    inner, dtype = source.route[-1][1]
    route, box = (*source.route[:-1], *inner), np.zeros(1, dtype)
    if isinstance(arg, Shadowed):
        old = leaves.find(arg.dval, route)
        box[0] = old if leaves.is_float(old) else 0

        def put_back() -> None:
            if leaves.is_float(old) or code.request.method == "forward":
                new = (
                    type(old)(box[0])
                    if leaves.is_float(old) and np.iscomplexobj(old) >= np.iscomplexobj(box)
                    else box.item()
                )
                arg.dval = leaves.replaced(arg.dval, route, new)

        found.put_back.append(put_back)
    return _as_reals(box)


def _gathered(
    f: Any, code: Specialization, source: Source, arg: Any, found: Gathered
) -> np.ndarray:
    pieces, dtype = source.pieces(arg.val), source.route[-1][1][1]
    if not isinstance(arg, Shadowed):
        return _as_reals(np.zeros(getattr(pieces[-1][1], "stop", 0), dtype))
    parts = [_checked(f, source, arg, route) for route, _ in pieces]
    is_written = source.numbers[0] in code.written
    is_added = code.request.method == "reverse" and not is_written  # then its parts may be shared
    whole = np.concatenate(parts, axis=None, dtype=dtype)
    if is_added:
        whole[:] = 0
    if source.action == "cells" and (is_added or is_written):
        _require_own_memory(f, source, arg, parts, is_written)

    def put_back() -> None:
        edits = []
        for (route, span), part in zip(pieces, parts, strict=True):
            if source.action == "cells":
                part[...] = whole[span].reshape(part.shape) + (part if is_added else 0)
            else:
                edits.append((route, partial(_updated, whole[span][0], is_added)))
        arg.dval = leaves.edited(arg.val, arg.dval, edits)

    found.put_back += [put_back] * (is_added or is_written)
    return _as_reals(whole)


def _require_own_memory(
    f: Any, source: Source, arg: Any, shadows: list[Any], is_written: bool
) -> None:
    primals = [x for x in structures.leaves_of(arg.val) if isinstance(x, np.ndarray)]
    name = name_of(f, source.argument)
    if not all(map(is_writable, shadows)):
        raise ArgumentError(f"the shadow of {name} is read-only")
    for group in overlap_groups([*primals, *shadows]):
        if group[0] < len(primals) <= group[-1]:
            raise shared_with_primal(name.strip("`"), name)
        if is_written and group[0] >= len(primals):
            raise shared_differently([name.strip("`")])


def _updated(number: Any, is_added: bool, old: Any) -> Any:
    if old is None or type(old) is int and not is_added:
        return old
    total = number + old if is_added else number
    return type(old)(total) if leaves.is_float(old) else np.asarray(total).item()


def _derivatives(
    code: Specialization, scalars: Iterator[Any], shadows: Shadows
) -> Iterator[tuple[Source, Any]]:
    for source in code.sources:
        if not source.is_array:
            parts = [next(scalars) for _ in source.numbers]
            yield source, complex(*parts) if len(parts) == 2 else parts[0]
        elif (array := shadows.get(source.numbers[0])) is not None:
            yield source, kinds.paired(array) if _is_complex(code, source) else array


def gradients(
    code: Specialization,
    values: Sequence[Any],
    scalars: Iterator[Any],
    shadows: Shadows,
    overlaps: Overlaps = (),
) -> tuple[Any, ...]:
    """For each active argument, a new structure like it."""
    found = list(_derivatives(code, scalars, shadows))
    return tuple(
        _gradient(value, [x for x in found if x[0].argument == place], overlaps)
        if role.active
        else None
        for place, (value, role) in enumerate(zip(values, code.request.roles, strict=True))
    )


def _gradient(value: Any, found: list[tuple[Source, Any]], overlaps: Overlaps) -> Any:
    if len(found) == 1 and not found[0][0].route:
        return found[0][1] if found[0][0].is_array else type(value)(found[0][1])
    if len(found) == 1 and found[0][0].route == (structures.DATA,) and is_sparse_class(type(value)):
        return structures.with_data(value, found[0][1])
    parts = [
        (route, (source.numbers[0], whole if span is None else whole[span]))
        for source, whole in found
        for route, span in source.pieces(value)
    ]

    def total(leaf: Any, terms: list[tuple[int, Any]]) -> Any:
        distinct = once_each(terms, overlaps)
        if not isinstance(leaf, kinds.ARRAYS):
            return type(leaf)(sum(np.ravel(term)[0] for term in distinct))
        if not distinct:
            return np.zeros_like(leaf) if isinstance(leaf, np.ndarray) else leaf.zeros_like()
        shaped = [x if x.shape == leaf.shape else x.reshape(leaf.shape) for x in distinct]
        return sum(shaped[1:], shaped[0])

    return leaves.assembled(value, parts, total)


def once_each(terms: list[tuple[int, Any]], overlaps: Overlaps) -> list[Any]:
    """Inputs that share written memory share their shadow, which has the total already."""
    shared = [term for number, term in terms if any(number in group for group in overlaps)]
    return shared[:1] or [term for _, term in terms]


def deliver(
    code: Specialization,
    lanes: Sequence[Sequence[Any]],
    scalars: Iterator[Any],
    shadows: Sequence[Shadows],
) -> tuple[Any, ...]:
    """The derivatives of the Active arguments. Those of the others are added to their shadows."""
    width = code.request.width
    flats = results.by_lane(scalars, width) if width else [scalars]
    found = [_deliver(code, *each) for each in zip(lanes, flats, shadows, strict=True)]
    if not width:
        return found[0]
    pairs = zip(lanes[0], zip(*found, strict=True), strict=True)
    return tuple(each if type(arg) is Active else None for arg, each in pairs)


def _deliver(
    code: Specialization, args: Sequence[Any], scalars: Iterator[Any], shadows: Shadows
) -> tuple[Any, ...]:
    found, derivatives = list(_derivatives(code, scalars, shadows)), []
    for position, arg in enumerate(args):
        own = [(source, x) for source, x in found if source.argument == position]
        edits = [(s.route, partial(_updated, x, True)) for s, x in own if not s.is_array]
        if isinstance(arg, Shadowed) and edits:
            arg.dval = leaves.edited(arg.val, arg.dval, edits)
        derivatives.append(_gradient(arg.val, own, ()) if type(arg) is Active else None)
    return tuple(derivatives)
