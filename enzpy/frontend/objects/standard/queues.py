"""`heapq` and `bisect`."""

import bisect
import heapq
from functools import partial
from typing import Any

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import lists
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.frontend.python import objects
from enzpy.library.algorithms import heaps
from enzpy.library.convert import as_index, present
from enzpy.library.values import NONE, Raises, Refusal, Symbol, literal

_ZERO = literal(0)


def _on_a_heap(algorithm: Any, c: Lowering, heap: Symbol, /, *item: Symbol) -> Symbol:
    if objects.is_object(heap):
        raise Refusal(f"{heap.describe()} is not supported as a heap", "Use a plain list.")
    if not lists.is_list(heap := present(c, heap)):
        raise Raises(TypeError, "heap argument must be a list")
    return c.run(algorithm, heap, *item)


for _name in "heappush heappop heapreplace heappushpop heapify".split():
    intrinsic(getattr(heapq, _name))(partial(_on_a_heap, getattr(heaps, _name)))


def _foremost(
    reverse: bool, c: Lowering, n: Symbol, iterable: Symbol, key: Symbol = NONE
) -> Symbol:
    return c.run(heaps.foremost, as_index(c, n), iterable, key, reverse)


intrinsic(heapq.nsmallest)(partial(_foremost, False))
intrinsic(heapq.nlargest)(partial(_foremost, True))


def _search(
    algorithm: Any,
    after: bool,
    c: Lowering,
    a: Symbol,
    x: Symbol,
    lo: Symbol = _ZERO,
    hi: Symbol = NONE,
    *,
    key: Symbol = NONE,
) -> Symbol:
    return c.run(algorithm, a, x, as_index(c, lo), hi, key, after)


for _name in ("bisect", "insort"):
    for _side in ("left", "right"):
        _meaning = partial(_search, getattr(heaps, _name), _side == "right")
        intrinsic(getattr(bisect, f"{_name}_{_side}"))(_meaning)
