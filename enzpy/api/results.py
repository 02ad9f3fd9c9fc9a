"""Results and seeds: between the user's structures and the flat values of compiled code."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from enzpy import interface, kinds
from enzpy.devices.arrays import DeviceArray
from enzpy.errors import ArgumentError
from enzpy.interface import Constant, Interface, NumberKind, Result, Sequence
from enzpy.kinds import ArrayKind, ScalarKind

_PYTHON_TYPES = {name: cls for cls, name in kinds.PYTHON_SCALARS.items()}


def scalar_class(kind: ScalarKind) -> Any:
    return _PYTHON_TYPES[kind.dtype] if kind.weak else np.dtype(kind.dtype).type


def rebuild_result(form: Result, flat: Iterator[Any]) -> Any:
    if isinstance(form, ScalarKind):
        is_complex = kinds.is_complex(form)
        return scalar_class(form)(complex(next(flat), next(flat)) if is_complex else next(flat))
    if kinds.is_complex(form):
        return kinds.paired(next(flat))
    if isinstance(form, Sequence):
        items = [rebuild_result(item, flat) for item in form.items]
        return items if form.is_list else tuple(items)
    if isinstance(form, NumberKind):
        real, is_int, integer = next(flat), next(flat), next(flat)
        return int(integer) if is_int else float(real)
    return form.value if isinstance(form, Constant) else next(flat)


def is_scalar(form: Result) -> bool:
    """Whether it is one real number."""
    return not kinds.is_complex(form) and _has_no_axes(form)


def _has_no_axes(form: Result) -> bool:
    return isinstance(form, ScalarKind | NumberKind) or (
        isinstance(form, ArrayKind) and not form.rank
    )


def describe(form: Result) -> str:
    if isinstance(form, Sequence):
        return f"a {'list' if form.is_list else 'tuple'} of {len(form.items)}"
    if isinstance(form, Constant):
        return repr(form.value)
    if not _has_no_axes(form):
        return "an array"
    return "a number" if is_scalar(form) else "a complex number"


def flatten_seed(described: Interface, seeded: str, seed: Any) -> list[Any]:
    form = interface.seeded_part(described.result, seeded)
    if not any(map(interface.takes_seed, interface.result_leaves(form))):
        if seed is not None and described.returns and isinstance(form, Constant):
            why = "its activity is Const" if seeded == "none" else f"it is {describe(form)}"
            raise ArgumentError(
                f"the result takes no seed, as {why}; seeds for arguments go in their shadows"
            )
        return []
    if seed is None and not is_scalar(form):
        raise ArgumentError(
            f"the function returns {describe(form)}, so it needs a seed of the same structure"
        )
    return list(_seeds(form, 1.0 if seed is None else seed, "the seed"))


def _seeds(form: Result, seed: Any, name: str) -> Iterator[Any]:
    if isinstance(form, Sequence):
        if not isinstance(seed, tuple | list | np.ndarray) or _length(seed) != len(form.items):
            raise ArgumentError(f"{name} must be {describe(form)}, like the result")
        for number, item in enumerate(form.items):
            if any(map(interface.takes_seed, interface.result_leaves(item))):
                yield from _seeds(item, seed[number], f"item {number} of {name}")
    elif type(seed) is float and isinstance(form, ScalarKind) and form.dtype == "float64":
        yield seed
    elif type(seed) is DeviceArray and form == ArrayKind(seed.dtype.name, seed.ndim):
        yield seed.copy()
    elif not isinstance(form, Constant):
        rank = form.rank if isinstance(form, ArrayKind) else 0
        try:
            given = np.asarray(seed)
        except ValueError:
            given = np.asarray(None)
        is_complex = kinds.is_complex(form)
        if given.dtype.kind not in "biuf" + "c" * is_complex or given.ndim != rank:
            wanted = "a " + "real " * (not is_complex) + (f"{rank}-D array" if rank else "number")
            raise ArgumentError(f"{name} must be {wanted}, like the result")
        # A copy, as the caller's array may be one that the call writes.
        private = np.array(given, dtype=getattr(form, "dtype", "float64"), order="C")
        yield from reals_of(private if isinstance(form, ArrayKind) else private[()])


def reals_of(leaf: Any) -> list[Any]:
    """A number or an array as compiled code takes it."""
    if isinstance(leaf, np.ndarray):
        return [kinds.parts_of(leaf) if leaf.dtype.kind == "c" else leaf]
    return [leaf.real, leaf.imag] if isinstance(leaf, complex | np.complexfloating) else [leaf]


def from_reals(like: Any, scalars: Iterator[Any], arrays: Iterator[Any]) -> Any:
    """The reverse of `reals_of`."""
    if isinstance(like, kinds.ARRAYS):
        return kinds.paired(next(arrays)) if like.dtype.kind == "c" else next(arrays)
    is_complex = isinstance(like, complex | np.complexfloating)
    return type(like)(complex(next(scalars), next(scalars)) if is_complex else next(scalars))


def _length(seed: Any) -> int:
    return len(seed) if getattr(seed, "ndim", 1) else -1


def shaped_like(value: Any, convert: Callable[[Any], Any]) -> Any:
    """`value`'s structure, with `convert(leaf)` for each float leaf and None for the rest."""
    if isinstance(value, tuple | list):
        items = [shaped_like(item, convert) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    kind = kinds.kind_of(value)
    return convert(value) if isinstance(kind, kinds.Leaf) and kinds.is_float(kind) else None


def derivative_for(value: Any, scalars: Iterator[Any], arrays: Iterator[Any]) -> Any:
    """The derivative of one active argument, from those of the active inputs, in order."""
    if type(value) is np.ndarray or type(value) is float:
        return from_reals(value, scalars, arrays)
    return shaped_like(value, lambda leaf: from_reals(leaf, scalars, arrays))


def by_lane(flat: Iterator[Any], width: int) -> list[Iterator[Any]]:
    """Compiled code gives each derivative of a batch once for each lane."""
    rest = list(flat)
    return [iter(rest[lane::width]) for lane in range(width)]


def interleaved(lanes: list[list[Any]]) -> list[Any]:
    return [value for values in zip(*lanes, strict=True) for value in values]


def flatten_seeds(described: Interface, seeded: str, seed: Any, width: int) -> list[Any]:
    """As `flatten_seed`, but a batch has a tuple of seeds."""
    if not width:
        return flatten_seed(described, seeded, seed)
    if seed is not None and (not isinstance(seed, tuple | list) or len(seed) != width):
        raise ArgumentError(f"the seed must be a tuple of {width}, one for each shadow of a batch")
    lanes = [flatten_seed(described, seeded, each) for each in seed or [None] * width]
    if any(list(map(np.shape, lane)) != list(map(np.shape, lanes[0])) for lane in lanes):
        raise ArgumentError("each seed must have the shape of the result")
    return interleaved(lanes)


def rebuild_tangent(form: Result, flat: Iterator[Any]) -> Any:
    """Like the result, with None for what holds no floats."""
    if isinstance(form, Sequence):
        items = [rebuild_tangent(item, flat) for item in form.items]
        return items if form.is_list else tuple(items)
    if isinstance(form, Constant) or not interface.takes_seed(form):
        return None
    return float(next(flat)) if isinstance(form, NumberKind) else rebuild_result(form, flat)


def with_every_float(form: Result, value: Any) -> Any:
    """`value`, with a float wherever the result may be one."""
    if isinstance(form, Sequence):
        return type(value)(map(with_every_float, form.items, value))
    return 0.0 if isinstance(form, NumberKind) else value
