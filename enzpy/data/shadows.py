"""Zeroed shadows of arbitrary structures.

A structure is walked as a graph, without recursion, so aliasing, cycles and depth are all safe.
"""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, TypeVar

import numpy as np

from enzpy.data.overlap import is_writable, mirrored, overlap_groups, overlaps_itself
from enzpy.data.sparse import is_sparse_class
from enzpy.data.structures import (
    ARRAYS,
    children_of,
    columns_of,
    fill,
    is_immutable,
    shell_of,
    storage_of,
)
from enzpy.devices import arrays as on_gpu
from enzpy.devices.arrays import DeviceArray, is_device_array, synchronize
from enzpy.errors import ArgumentError

T = TypeVar("T")


def holds_floats(x: Any) -> bool:
    """Whether a real or complex float, or an array of them, can be reached from `x`."""
    if isinstance(x, np.ndarray) and x.dtype.kind not in "OV":
        return x.dtype.kind in "fc"
    if is_device_array(x):
        return DeviceArray.of(x).dtype.kind in "fc"
    if is_sparse_class(type(x)):
        return holds_floats(x.data)
    storage = storage_of(x.__class__)
    if storage is None or storage is float:
        return storage is float
    return bool(_Graph(x).float_sources)


def make_zero(x: T) -> T:
    """A shadow of `x`: the same structure with every float zero.

    Aliasing, views of one buffer, cycles and sparsity patterns are kept. Parts that hold no
    floats are shared with `x`. A read-only broadcast that shares memory with nothing else
    gets a cell for each index.
    """
    a: Any = x
    if (
        type(a) is np.ndarray
        and a.dtype.kind in "fc"
        and not (overlaps_itself(a) and is_writable(a))
    ):
        shadow: Any = np.zeros(a.shape, a.dtype) if a.flags.c_contiguous else np.zeros_like(a)
        return shadow
    if is_device_array(a):
        return _zeroed_on_device([a])[0] if holds_floats(a) else x
    storage = storage_of(a.__class__)
    if storage is None or storage is float:
        return _zeroed(x, {})
    graph = _Graph(x)
    on_device = dict(
        zip(graph.on_device, _zeroed_on_device([*graph.on_device.values()]), strict=True)
    )
    keys = graph.with_ancestors(graph.float_sources, graph.nodes)
    return _zeroed(x, graph.rebuild(keys, on_device))


def _zeroed_on_device(given: list[Any]) -> list[Any]:
    arrays, zeros = [DeviceArray.of(x) for x in given], dict[int, DeviceArray]()
    for group in overlap_groups([array.outline for array in arrays]):
        if len(group) > 1:
            together = on_gpu.mirrored([arrays[number] for number in group], 0, copy=False)
            zeros.update(zip(group, together, strict=True))
    found = [(zeros.get(n) or x.zeros_like()).exported(x.given) for n, x in enumerate(arrays)]
    if found:
        synchronize(0)  # the caller may go on to use another stream
    return found


def make_zero_(dx: object) -> None:
    """Zero every float of `dx` in place, replacing immutable parts in their mutable parents."""
    if type(dx) is np.ndarray and dx.dtype.kind in "fc" and is_writable(dx):
        dx.fill(0)
        return
    graph = _Graph([dx])
    immutable = {key for key, node in graph.nodes.items() if _is_immutable(node)}
    stuck = [key for key in immutable if any(map(_is_nonzero_scalar, graph.children[key]))]
    stuck = graph.with_ancestors(stuck + _nonzero_read_only(graph.arrays), immutable)
    if id(dx) in stuck or _is_nonzero_scalar(dx):
        raise ArgumentError(
            f"make_zero_ cannot zero this {type(dx).__name__} in place: it is immutable or "
            "read-only and holds nonzero floats. Write `dx = make_zero(dx)` instead."
        )
    replacements = graph.rebuild(stuck, {})
    for array in graph.on_device.values():
        DeviceArray.of(array)[...] = 0
        synchronize(0)
    _zero_writable(graph.arrays.values())
    for key, node in graph.nodes.items():
        if key not in immutable:
            values = [_zeroed(child, replacements) for child in graph.children[key]]
            if any(new is not old for new, old in zip(values, graph.children[key], strict=True)):
                fill(node, node, values)


class _Graph:
    """The containers and arrays that can be reached from a root, keyed by `id`."""

    def __init__(self, root: Any) -> None:
        self.nodes: dict[int, Any] = {id(root): root}
        self.children: dict[int, list[Any]] = {}
        self.parents: dict[int, list[int]] = defaultdict(list)
        self.arrays: dict[int, np.ndarray] = {}
        self.on_device: dict[int, Any] = {}  # arrays of floats
        self.float_sources: set[int] = set()  # The nodes that hold floats directly.
        pending = [root]
        while pending:
            node = pending.pop()
            key = id(node)
            if isinstance(node, ARRAYS):
                self.arrays[key] = np.asanyarray(node)
                if columns_of(node, "fc"):
                    self.float_sources.add(key)
            self.children[key] = children_of(node)
            for child in self.children[key]:
                storage = storage_of(child.__class__)
                if storage is float:
                    self.float_sources.add(key)
                elif is_device_array(child):
                    if holds_floats(child):
                        self.on_device[id(child)] = child
                        self.float_sources.add(key)
                elif storage is not None:
                    self.parents[id(child)].append(key)
                    if id(child) not in self.nodes:
                        self.nodes[id(child)] = child
                        pending.append(child)

    def with_ancestors(self, keys: Iterable[int], among: Collection[int]) -> list[int]:
        """`keys`, and the nodes that reach them by a path that stays `among` the given ones."""
        found = list(dict.fromkeys(keys))
        seen = set(found)
        for key in found:
            for parent in self.parents[key]:
                if parent not in seen and parent in among:
                    seen.add(parent)
                    found.append(parent)
        return found

    def rebuild(self, keys: list[int], ready: dict[int, Any]) -> dict[int, Any]:
        """Zeroed copies of the given nodes, which refer to each other and share all the rest."""
        array_keys = [key for key in keys if key in self.arrays]
        arrays = _zeroed_arrays([self.arrays[key] for key in array_keys])
        copies = dict(ready)
        for key, array in zip(array_keys, arrays, strict=True):
            copies[key] = array[()] if isinstance(self.nodes[key], np.void) else array
        # Every cycle passes through something other than a tuple, so those start out empty.
        tuples = {key for key in keys if isinstance(self.nodes[key], tuple)}
        for key in keys:
            if key not in copies and key not in tuples:
                copies[key] = shell_of(self.nodes[key])
        pending = list(tuples)
        while pending:
            node = self.nodes[pending.pop()]
            if id(node) in copies:
                continue
            items = self.children[id(node)][: len(node)]
            if unbuilt := [key for key in map(id, items) if key in tuples and key not in copies]:
                pending += [id(node), *unbuilt]
            else:
                copies[id(node)] = tuple.__new__(type(node), [_zeroed(v, copies) for v in items])
        for key in keys:
            values = [_zeroed(child, copies) for child in self.children[key]]
            fill(copies[key], self.nodes[key], values)
        for copy in copies.values():
            _detach_unstable_pattern(copy)
        return copies


def _zeroed(x: Any, copies: dict[int, Any]) -> Any:
    if storage_of(x.__class__) is not float:
        return copies.get(id(x), x)
    if isinstance(x, np.generic):
        return type(x)(0)
    return float.__new__(type(x)) if isinstance(x, float) else complex.__new__(type(x))


def _zeroed_arrays(arrays: list[np.ndarray]) -> list[np.ndarray]:
    shadows = mirrored(arrays, copy=False)
    broadcasts = {i for i, a in enumerate(arrays) if overlaps_itself(a) and not is_writable(a)}
    for group in overlap_groups(arrays) if broadcasts else ():
        if len(group) == 1 and group[0] in broadcasts:
            shadows[group[0]] = np.zeros_like(arrays[group[0]])
    for a, shadow in zip(arrays, shadows, strict=True):
        for field, shadow_field in zip(columns_of(a), columns_of(shadow), strict=True):
            if field.dtype.kind not in "fcO":
                shadow_field[...] = field
    return shadows


def _detach_unstable_pattern(x: Any) -> None:
    """Give a sparse shadow its own pattern where scipy would rewrite the primal's in passing."""
    sparse = sys.modules.get("scipy.sparse")
    if sparse is None or not sparse.issparse(x):
        return
    if x.format == "lil":
        vars(x).update(vars(x.copy()))
    elif hasattr(x, "indptr") and not x.has_canonical_format:
        x.indices, x.indptr = x.indices.copy(), x.indptr.copy()


def _is_immutable(x: Any) -> bool:
    if isinstance(x, ARRAYS):
        return not is_writable(np.asarray(x))
    return is_immutable(x)


def _is_nonzero_scalar(x: Any) -> bool:
    return storage_of(x.__class__) is float and bool(x)


def _zero_writable(arrays: Iterable[np.ndarray]) -> None:
    for a in filter(is_writable, arrays):
        for field in columns_of(a, "fc"):
            field.fill(0)


def _nonzero_read_only(arrays: dict[int, np.ndarray]) -> list[int]:
    """The keys of the arrays that zeroing all the writable ones would leave nonzero."""
    if all(is_writable(a) or not columns_of(a, "fc") for a in arrays.values()):
        return []
    # A read-only view may be cleared through a writable one, so rehearse on copies.
    copies = dict(zip(arrays, mirrored(list(arrays.values()), copy=True), strict=True))
    _zero_writable(copies.values())
    return [key for key, a in copies.items() if any(field.any() for field in columns_of(a, "fc"))]
