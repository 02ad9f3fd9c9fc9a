"""Memory shared between arrays: finding it, comparing it and reproducing it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import heapify, heappush
from itertools import combinations
from math import gcd
from typing import Any, NamedTuple

import numpy as np

_MAX_WORK = 10_000  # Deciding overlap is NP-complete; slices need far less effort than this.
_FEW_ARRAYS = 16  # Up to here, testing every pair is cheaper than reading the addresses.
_PAIRS = [tuple(combinations(range(n), 2)) for n in range(_FEW_ARRAYS + 1)]
_ALIGNMENT = 64
_WRITEABLE = 0x400  # Reading `flags.writeable` warns on the results of `np.broadcast_arrays`.


class _Span(NamedTuple):
    """The half-open range of bytes within which the array at `position` lies."""

    start: int
    stop: int
    position: int


def is_writable(a: np.ndarray) -> bool:
    """Whether `a` accepts writes."""
    return bool(a.flags.num & _WRITEABLE)


def overlaps_itself(a: np.ndarray) -> bool:
    """Whether two indices of `a` may name the same bytes. Exact for slices and transposes."""
    if a.flags.forc:
        return False
    extent = a.itemsize
    strides, shape = a.strides, a.shape
    if len(strides) == 1:
        return abs(strides[0]) < extent
    for stride, length in sorted([(abs(s), shape[axis]) for axis, s in enumerate(strides)]):
        if length > 1:
            if stride < extent:
                return True
            extent += stride * (length - 1)
    return False


def overlap_groups(arrays: Sequence[np.ndarray]) -> tuple[tuple[int, ...], ...]:
    """The positions of the arrays that share bytes, as sorted connected components.

    An array that shares with no other is listed only if it overlaps itself.
    """
    for a in arrays:
        flags = a.flags
        if not (flags.owndata and flags.forc):
            break
    else:
        if len(set(map(id, arrays))) == len(arrays):
            return ()

    links: list[tuple[int, int]] = []
    if len(arrays) <= _FEW_ARRAYS:
        for i, j in _PAIRS[len(arrays)]:
            if _share_bytes(arrays[i], arrays[j]):
                links.append((i, j))
    else:
        for cluster in _clusters(arrays):
            if len(cluster) > 1:
                links += _sweep(arrays, _spread_out(arrays, cluster))
    for i, a in enumerate(arrays):
        if overlaps_itself(a):
            links.append((i, i))
    return _components(links) if links else ()


def share_alike(primals: Sequence[np.ndarray], shadows: Sequence[np.ndarray]) -> bool:
    """Whether two cells coincide among `shadows` exactly when they do among `primals`."""
    pairs = [(x, dx) for x, dx in zip(primals, shadows, strict=True) if x.nbytes]
    if all(_steps(x) == _steps(dx) for x, dx in pairs):
        shifts = {_address(dx) - _address(x) for x, dx in pairs}
        if len(shifts) <= 1:
            return True

    pairs = [(_without_repeats(x), _without_repeats(dx)) for x, dx in pairs]
    if any(x.shape != dx.shape for x, dx in pairs):
        return False
    # Cells may overlap in part (a complex array and its `.imag`), so compare pieces of cells.
    every = [a for pair in pairs for a in pair]
    piece = gcd(*(n for a in every for n in (a.itemsize, _address(a), *_steps(a))))
    return np.array_equal(_first_aliases(every[::2], piece), _first_aliases(every[1::2], piece))


def mirrored(arrays: Sequence[np.ndarray], copy: bool) -> list[np.ndarray]:
    """New arrays with the shapes, dtypes, strides and mutual overlap of `arrays`.

    With `copy` they keep the contents and the read-only flag; otherwise they are writable zeros.
    """
    distinct = list({id(a): a for a in arrays}.values())
    clusters: Iterable[list[_Span]] = ()
    if not all(a.flags.forc and (a.flags.owndata or len(distinct) == 1) for a in distinct):
        clusters = _clusters(distinct)

    mirrors: dict[int, np.ndarray] = {}
    for cluster in clusters:
        members = [distinct[span.position] for span in cluster]
        if len(members) == 1 and members[0].flags.forc:
            continue
        block, origin = _new_block(members, cluster)
        for a in members:
            offset = _address(a) - origin
            mirror = mirrors[id(a)] = np.ndarray(a.shape, a.dtype, block, offset, a.strides)
            if copy:
                _without_repeats(mirror)[...] = _without_repeats(a)

    for a in distinct:
        new = mirrors[id(a)] if id(a) in mirrors else _mirror_contiguous(a, copy)
        if type(a) is not np.ndarray:
            new = new.view(type(a))
            new.__array_finalize__(a)
        if copy and not is_writable(a):
            new.flags.writeable = False
        mirrors[id(a)] = new
    return [mirrors[id(a)] for a in arrays]


def mirrored_with_lanes(arrays: Sequence[np.ndarray], lanes: int) -> list[np.ndarray] | None:
    """Zeros that overlap as `arrays` do, with an axis more. None unless they share whole cells."""
    size, dtype = arrays[0].itemsize, arrays[0].dtype
    spans = [_span(a, 0) for a in arrays]
    origin = min(span.start for span in spans)
    offsets = [_address(a) - origin for a in arrays]
    steps = [step for a in arrays for step in _steps(a)]
    if any(a.dtype != dtype for a in arrays) or any(n % size for n in (*offsets, *steps)):
        return None
    block = np.zeros((max(span.stop for span in spans) - origin) // size * lanes, dtype)
    return [
        np.ndarray(
            (*a.shape, lanes), dtype, block, offset * lanes, (*(s * lanes for s in a.strides), size)
        )
        for a, offset in zip(arrays, offsets, strict=True)
    ]


def _address(a: np.ndarray) -> int:
    return a.ctypes.data


def _steps(a: np.ndarray) -> list[int]:
    """The strides that matter: that of an axis of length one is arbitrary."""
    return [stride for stride, length in zip(a.strides, a.shape, strict=True) if length > 1]


def _without_repeats(a: np.ndarray) -> np.ndarray:
    """A view with each broadcast axis cut to length one, since such axes can be vast."""
    return np.asarray(a)[(*(slice(None if stride else 1) for stride in a.strides), ...)]


def _share_bytes(a: np.ndarray, b: np.ndarray) -> bool:
    try:
        return np.shares_memory(a, b, _MAX_WORK)  # type: ignore[arg-type]
    except (np.exceptions.TooHardError, OverflowError):
        return True


def _span(a: np.ndarray, position: int) -> _Span:
    start = stop = _address(a)
    for stride, length in zip(a.strides, a.shape, strict=True):
        if stride < 0:
            start += stride * (length - 1)
        else:
            stop += stride * (length - 1)
    return _Span(start, stop + a.itemsize, position)


def _clusters(arrays: Sequence[np.ndarray]) -> list[list[_Span]]:
    """The sorted spans of the non-empty arrays, split wherever there is a gap."""
    clusters: list[list[_Span]] = []
    reach = 0
    for span in sorted(_span(a, i) for i, a in enumerate(arrays) if a.nbytes):
        if span.start >= reach:
            clusters.append([])
        clusters[-1].append(span)
        reach = max(reach, span.stop)
    return clusters


def _spread_out(arrays: Sequence[np.ndarray], cluster: list[_Span]) -> list[_Span]:
    """The spans as they are, or modulo a common stride if fewer of them meet that way.

    The columns of a matrix all have intersecting spans, yet are apart modulo the row stride.
    """
    strides = Counter(abs(s) for span in cluster for s in _steps(arrays[span.position]) if s)
    candidates = [cluster]
    for period, _ in strides.most_common(4):
        folded = []
        for span in cluster:
            a = arrays[span.position]
            start = (span.start - cluster[0].start) % period
            axes = zip(a.strides, a.shape, strict=True)
            stop = start + a.itemsize + sum(abs(s) * (n - 1) for s, n in axes if s % period)
            if stop > period:  # It wraps around, so it may meet anything.
                start, stop = 0, period
            folded.append(_Span(start, stop, span.position))
        candidates.append(sorted(folded))
    return min(candidates, key=_meeting_pairs)


def _meeting_pairs(spans: list[_Span]) -> int:
    starts = [span.start for span in spans]
    return sum(bisect_left(starts, span.stop) - i - 1 for i, span in enumerate(spans))


def _sweep(arrays: Sequence[np.ndarray], spans: list[_Span]) -> Iterator[tuple[int, int]]:
    """Just enough overlapping pairs to connect each component, given sorted spans."""
    # One heap per component, furthest reach first: that member is the likeliest to overlap.
    components: list[list[tuple[int, int]]] = []
    for start, stop, i in spans:
        joined = [(-stop, i)]
        apart = []
        for heap in components:
            in_reach = (j for negated_stop, j in heap if -negated_stop > start)
            partner = next((j for j in in_reach if _share_bytes(arrays[i], arrays[j])), None)
            if partner is not None:
                yield i, partner
                smaller, joined = sorted((heap, joined), key=len)
                for member in smaller:
                    heappush(joined, member)
            elif remaining := [member for member in heap if -member[0] > start]:
                heapify(remaining)
                apart.append(remaining)
        components = [*apart, joined]


def _components(links: list[tuple[int, int]]) -> tuple[tuple[int, ...], ...]:
    group_of = {i: [i] for link in links for i in link}
    for i, j in links:
        if group_of[i] is not group_of[j]:
            smaller, larger = sorted((group_of[i], group_of[j]), key=len)
            larger += smaller
            group_of.update(dict.fromkeys(smaller, larger))
    return tuple(sorted(tuple(sorted(group)) for i, group in group_of.items() if group[0] == i))


def _first_aliases(arrays: list[np.ndarray], piece: int) -> np.ndarray:
    """For each `piece` bytes of each cell in turn, the number of the first piece at its address."""
    addresses = []
    for a in arrays:
        grid = _address(a) + np.arange(0, a.itemsize, piece, dtype=np.int64)
        for stride, length in zip(a.strides, a.shape, strict=True):
            grid = np.add.outer(stride * np.arange(length, dtype=np.int64), grid)
        addresses.append(grid.ravel())
    _, first, inverse = np.unique(np.concatenate(addresses), return_index=True, return_inverse=True)
    return first[inverse]


def _new_block(members: list[np.ndarray], cluster: list[_Span]) -> tuple[np.ndarray, int]:
    """Zeroed memory for a cluster, and the old address that its first byte stands for."""
    for a in members:
        if a.dtype.hasobject:
            # Only a block of the owner's dtype releases the references stored in it.
            owner, base = a, a.base
            while base is not None:
                owner = base if isinstance(base, np.ndarray) else owner
                base = getattr(base, "base", None)
            return np.zeros(owner.size, owner.dtype), _span(owner, 0).start
    start, stop = cluster[0].start, max(span.stop for span in cluster)
    block = np.zeros(stop - start + _ALIGNMENT, np.uint8)
    return block, start - (start - _address(block)) % _ALIGNMENT


def _mirror_contiguous(a: np.ndarray, copy: bool) -> np.ndarray:
    order: Any = "C" if a.flags.c_contiguous else "F"
    new = np.array(a, order=order) if copy else np.zeros(a.shape, a.dtype, order)
    if new.strides == a.strides or not a.size:
        return new
    # Only axes of length one differ, so these strides fit an allocation of the same size.
    restrided: np.ndarray = np.ndarray(a.shape, a.dtype, strides=a.strides)
    restrided[...] = new
    return restrided
