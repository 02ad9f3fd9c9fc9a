"""Results and seeds: between the user's structures and the flat values of compiled code."""

import ast
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from enzpy import interface
from enzpy.api.leaves import is_float
from enzpy.data import kinds, sparse, structures
from enzpy.data.kinds import ArrayKind, Leaf, ScalarKind
from enzpy.devices.arrays import DeviceArray
from enzpy.errors import ArgumentError
from enzpy.interface import Constant, Either, Interface, Named, NumberKind, Result, Rows, Sequence

_PYTHON_TYPES = {name: cls for cls, name in kinds.PYTHON_SCALARS.items()}

_WITH_THE_VALUE = "the keys of this dict, or the pattern of this sparse matrix, come with its value"


def scalar_class(kind: ScalarKind) -> Any:
    return _PYTHON_TYPES[kind.dtype] if kind.weak else np.dtype(kind.dtype).type


def _leaf(kind: Leaf | NumberKind, flat: Iterator[Any]) -> Any:
    if isinstance(kind, NumberKind):
        real, is_int, integer = next(flat), next(flat), next(flat)
        return int(integer) if is_int else float(real)
    if not kinds.is_complex(kind):
        return next(flat)
    return (
        kinds.paired(next(flat)) if isinstance(kind, ArrayKind) else complex(next(flat), next(flat))
    )


def leaves_of(form: Result, flat: Iterator[Any]) -> list[Any]:
    return [_leaf(kind, flat) for kind in interface.result_leaves(form)]


def _as_returned(form: Result, leaf: Any) -> Any:
    if isinstance(form, Either):
        return form.options[leaf].value
    if isinstance(form, Constant | Named):
        return form.value
    if isinstance(form, ArrayKind):
        return np.asarray(leaf) if isinstance(leaf, np.generic) else leaf
    return scalar_class(form)(leaf) if isinstance(form, ScalarKind) else leaf


def built(
    form: Result, leaves: Iterator[Any], finish: Callable[[Result, Any], Any], primal: Any = None
) -> Any:
    """The user's structure, with `finish` of each leaf. A table has the keys of the `primal`."""
    if isinstance(form, Rows):
        columns = [next(leaves) for _ in interface.result_leaves(form)]
        count = next((len(column) for column in columns if column is not None), 0)
        rows = ([None if x is None else x[n] for x in columns] for n in range(count))
        models = primal or [None] * count
        return [built(form.item, iter(x), finish, y) for x, y in zip(rows, models, strict=False)]
    if not isinstance(form, Sequence):
        return finish(form, None if isinstance(form, Constant | Named) else next(leaves))
    models = [None] * len(form.items) if primal is None else _parts(form, primal, "")
    items = [built(item, leaves, finish, x) for item, x in zip(form.items, models, strict=True)]
    keys = [key.value for key in form.keys]
    if _comes_with_keys(form) and finish is not _as_returned and primal is None:
        raise ArgumentError(f"{_WITH_THE_VALUE}: use ForwardWithPrimal")
    if form.container == "sparse" and primal is None:
        return sparse.assembled(keys[0], *items)
    if form.container == "sparse":
        is_data = isinstance(items[0], np.ndarray)  # and not the blocks of several arguments
        return structures.with_data(primal, items[0]) if is_data else items[0]
    if form.container.endswith("table"):
        keys, items = items[0] if primal is None else list(primal), items[1]
    if form.container == "structured":
        return _structured(items, *keys)
    if form.container.startswith(("dict", "set")):
        table = dict(itertools.zip_longest(keys, items))
        return table if form.container.startswith("dict") else set(table)
    if form.container == "object":
        return structures.instance(form.cls.value, zip(keys, items, strict=True))  # type: ignore[union-attr]
    return (
        items
        if form.container == "list"
        else tuple.__new__(form.cls.value if form.cls else tuple, items)
    )


def _comes_with_keys(form: Sequence) -> bool:
    return form.container.endswith("table") or form.container == "sparse"


def _structured(columns: list[Any], description: str, rank: int) -> Any:
    dtype, given = np.dtype(ast.literal_eval(description)), [x for x in columns if x is not None]
    named = dict(zip(dtype.names or (), columns, strict=True))
    if not all(
        isinstance(x, np.ndarray | np.void) and x.ndim == rank + dtype[name].ndim
        for name, x in named.items()
        if x is not None
    ):
        return named  # the blocks of a Jacobian
    made = np.zeros(given[0].shape[:rank] if given else (0,) * rank, dtype)
    for name, column in named.items():
        made[name] = 0 if column is None else column
    return made if rank else made[()]


def rebuild_result(form: Result, flat: Iterator[Any]) -> Any:
    return built(form, iter(leaves_of(form, flat)), _as_returned)


def rebuild_tangent(form: Result, flat: Iterator[Any], primal: Any = None) -> Any:
    """Like the result, with None for what holds no floats."""

    def leaf(kind: Leaf | NumberKind) -> Any:
        if isinstance(kind, NumberKind):
            return float(next(flat))
        return _leaf(kind, flat) if interface.takes_seed(kind) else None

    leaves = list(map(leaf, interface.result_leaves(form)))
    return built(form, iter(leaves), lambda x, y: None if y is None else _as_returned(x, y), primal)


def _parts(form: Sequence, value: Any, name: str) -> list[Any]:
    """Those of something like the result. None stands for one that it lacks."""
    keys, container = [key.value for key in form.keys], structures.container_of(type(value))
    if form.container == "structured" and structures.is_structured(value):
        found = [np.asarray(value)[field] for field in value.dtype.names]
    elif form.container.endswith("table") and container in ("dict", "set"):
        found = [list(value), list(value.values()) if container == "dict" else None]
    elif form.container == container == "sparse":
        found = [value.data, *[None] * (len(form.items) - 1)]
    elif form.container == container == "object":
        found = [structures.field_of(value, key, None) for key in keys]
    elif form.container == container and container in ("dict", "set"):
        found = [value.get(key) if container == "dict" else None for key in keys]
    elif form.container in ("tuple", "list") and isinstance(value, tuple | list | np.ndarray):
        found = list(value) if getattr(value, "ndim", 1) else []
    else:
        found = []
    if len(found) != len(form.items):
        raise ArgumentError(f"{name} must be {describe(form)}, like the result")
    return found


def is_scalar(form: Result) -> bool:
    """Whether it is one real number."""
    return not kinds.is_complex(form) and _has_no_axes(form)


def _has_no_axes(form: Result) -> bool:
    return isinstance(form, ScalarKind | NumberKind) or (
        isinstance(form, ArrayKind) and not form.rank
    )


def describe(form: Result) -> str:
    if isinstance(form, Sequence) and form.container == "sparse":
        return f"a {form.keys[0].value}"
    if isinstance(form, Sequence):
        name = form.cls.value.__name__ if form.cls else form.container.removesuffix(" table")
        return f"a {name}" + f" of {len(form.items)}" * (form.container in ("tuple", "list"))
    if isinstance(form, Rows | Either):
        return "a list" if isinstance(form, Rows) else describe(form.options[0])
    if isinstance(form, Constant | Named):
        return repr(form.value)
    if not _has_no_axes(form):
        return "an array"
    return "a number" if is_scalar(form) else "a complex number"


def keys_of_tables(form: Result, value: Any, name: str = "the seed") -> list[Any]:
    """Those that only the call can give: of each such dict in it, and each sparse pattern."""
    if not isinstance(form, Sequence) or not interface.has_seeds(form) or value is None:
        return []
    parts = _parts(form, value, name)
    if form.container == "sparse":
        return [sparse.Pattern(value, is_kept=True)]
    inner = (keys_of_tables(*pair, name) for pair in zip(form.items, parts, strict=True))
    return parts[:1] if form.container.endswith("table") else [x for each in inner for x in each]


def require_same_keys(form: Result, seeds: Iterable[Any], keys: list[Any] | None) -> None:
    """Compiled code takes the entries of those dicts by position. `keys` are the result's."""
    for found in filter(None, (keys_of_tables(form, seed) for seed in seeds)):
        if keys is None:
            raise ArgumentError(f"{_WITH_THE_VALUE}: use a mode WithPrimal")
        if found != keys:
            raise ArgumentError(
                f"the seed must have the result's keys or entries, in their order: {keys}"
            )


def can_lend(described: Interface, seeded: str, seed: Any, operands: list[Any]) -> bool:
    """Whether compiled code can read the caller's seed itself: nothing could write to it."""
    if type(seed) is not np.ndarray or seed.dtype not in (np.float32, np.float64):
        return False
    arrays = (x for x in operands if isinstance(x, np.ndarray))
    return (
        interface.seeded_part(described.result, seeded) == ArrayKind(seed.dtype.name, seed.ndim)
        and seed.flags.carray
        and not (described.meddles or described.has_effects)
        and not any(np.may_share_memory(seed, x) for x in arrays)
    )


def flatten_seed(described: Interface, seeded: str, seed: Any) -> list[Any]:
    form = interface.seeded_part(described.result, seeded)
    if not interface.has_seeds(form):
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
        labels = (
            [repr(key.value) for key in form.keys] if form.container in ("dict", "object") else []
        )
        for number, (item, part) in enumerate(
            zip(form.items, _parts(form, seed, name), strict=True)
        ):
            if interface.has_seeds(item):
                yield from _seeds(
                    item, part, f"{labels[number] if labels else f'item {number}'} of {name}"
                )
    elif isinstance(form, Rows):
        yield from _stacked_seeds(form, seed, name)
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


def _stacked_seeds(form: Rows, seed: Any, name: str) -> Iterator[Any]:
    if not isinstance(seed, tuple | list | np.ndarray):
        raise ArgumentError(f"{name} must be a list, like the result")
    rows = [iter(list(_seeds(form.item, x, f"item {n} of {name}"))) for n, x in enumerate(seed)]
    pairs = zip(interface.result_leaves(form.item), interface.result_leaves(form), strict=True)
    for inner, outer in (pair for pair in pairs if interface.takes_seed(pair[0])):
        assert isinstance(outer, ArrayKind)
        column = [_leaf(inner, row) for row in rows]
        if len(set(map(np.shape, column))) > 1:
            raise ArgumentError("the seed must have the shape of the result")
        yield from reals_of(
            np.array(column, outer.dtype) if column else np.zeros((0,) * outer.rank, outer.dtype)
        )


def reals_of(leaf: Any) -> list[Any]:
    """A number or an array as compiled code takes it."""
    if isinstance(leaf, np.ndarray):
        return [kinds.parts_of(leaf) if leaf.dtype.kind == "c" else leaf]
    return [leaf.real, leaf.imag] if isinstance(leaf, complex | np.complexfloating) else [leaf]


def shaped_like(value: Any, convert: Callable[[Any], Any]) -> Any:
    """`value`'s structure, with `convert(leaf)` for each float leaf and None for the rest."""
    return structures.Structure(value).mapped(lambda x, _: convert(x) if is_float(x) else None)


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
