"""Products and selections, as one nested loop for each place in the result.

The depth is known when the function is compiled, so the recursion leaves only the loops.
"""

from collections.abc import Iterator
from typing import Any

from enzpy.library.algorithms.iterators import nth


def product(pools: tuple[Any, ...], chosen: tuple[Any, ...]) -> Iterator[Any]:
    if len(chosen) == len(pools):
        yield chosen
    else:
        for item in pools[len(chosen)]:
            yield from product(pools, (*chosen, item))


def ascending(pool: Any, size: int, first: int, gap: int, chosen: tuple[Any, ...]) -> Iterator[Any]:
    """Each item's place is at least `gap` after that of the last."""
    if len(chosen) == size:
        yield chosen
    else:
        for k in range(first, len(pool)):
            yield from ascending(pool, size, k + gap, gap, (*chosen, nth(pool, k)))


def arrangements(
    pool: Any, size: int, taken: tuple[int, ...], chosen: tuple[Any, ...]
) -> Iterator[Any]:
    if len(chosen) == size:
        yield chosen
    else:
        for k in range(len(pool)):
            if k not in taken:
                yield from arrangements(pool, size, (*taken, k), (*chosen, nth(pool, k)))
