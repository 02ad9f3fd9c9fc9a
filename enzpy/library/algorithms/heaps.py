"""Binary heaps and sorted lists. Ties end up where `heapq` and `bisect` put them."""

from typing import Any


def _rise(heap: list[Any], item: Any, hole: int, top: int) -> None:
    """Put `item` in the hole, or above it as far as `top`."""
    while hole > top:
        above = heap[(hole - 1) // 2]
        if not item < above:
            break
        heap[hole] = above
        hole = (hole - 1) // 2
    heap[hole] = item


def _settle(heap: list[Any], item: Any, top: int) -> None:
    """Put `item` in place of `heap[top]`. The hole sinks to a leaf, and the item rises from it."""
    hole, size = top, len(heap)
    while 2 * hole + 1 < size:
        below = 2 * hole + 1
        if below + 1 < size and not heap[below] < heap[below + 1]:
            below += 1
        heap[hole] = heap[below]
        hole = below
    _rise(heap, item, hole, top)


def heappush(heap: list[Any], item: Any) -> None:
    heap.append(item)
    _rise(heap, item, len(heap) - 1, 0)


def heappop(heap: list[Any]) -> Any:
    least, last = heap[0], heap.pop()
    if heap:
        _settle(heap, last, 0)
    return least


def heapreplace(heap: list[Any], item: Any) -> Any:
    least = heap[0]
    _settle(heap, item, 0)
    return least


def heappushpop(heap: list[Any], item: Any) -> Any:
    return heapreplace(heap, item) if heap and heap[0] < item else item


def heapify(heap: list[Any]) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _settle(heap, heap[top], top)


def foremost(count: int, items: Any, key: Any, reverse: bool) -> list[Any]:
    """`nsmallest` or `nlargest`, which take no item if they are to give none."""
    if count <= 0:
        return []
    if key is None:
        return sorted(items, reverse=reverse)[:count]
    scored = [(key(item), item) for item in items]
    return [item for _, item in sorted(scored, key=lambda pair: pair[0], reverse=reverse)[:count]]


def bisect(items: Any, value: Any, low: int, high: int | None, key: Any, after: bool) -> int:
    """The place for `value`: `after` its equals, or before them."""
    if low < 0:
        raise ValueError("lo must be non-negative")
    end = len(items) if high is None or high == -1 else high
    while low < end:
        middle = (low + end) // 2
        found = items[middle] if key is None else key(items[middle])
        if value < found if after else not found < value:
            end = middle
        else:
            low = middle + 1
    return int(low)


def insort(items: Any, value: Any, low: int, high: int | None, key: Any, after: bool) -> None:
    items.insert(bisect(items, value if key is None else key(value), low, high, key, after), value)
