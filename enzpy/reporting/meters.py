"""Shows how far a long derivative is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from enzpy.reporting.notes import LEVELS, Polled

Report = Callable[[str, float | None], object]


_REPORT: ContextVar[Report | None] = ContextVar("enzpy progress", default=None)


def advance(loops: Sequence[Polled], places: Sequence[Sequence[int]]) -> None:
    """A place is a loop's number or 0, its counter, and its bounds, which are equal if unknown."""
    report = _REPORT.get()
    if not (report and loops and places[0][0]):
        return
    outer, steps, count = _how_far(loops, *places[0])
    if places[1][0]:
        inner, done, total = _how_far(loops, *places[1])
        steps += inner.share[0] + inner.share[1] * (done / total if total else 0)
    token = _REPORT.set(None)  # `report` may take derivatives of its own
    try:
        report(f"{outer.sweep} {outer.position.brief}", steps / count if count else None)
    finally:
        _REPORT.reset(token)


def _how_far(
    loops: Sequence[Polled], number: int, counter: int, start: int, stop: int
) -> tuple[Polled, float, int]:
    loop = loops[number // LEVELS - 1]
    return (
        loop,
        float(stop - 1 - counter if loop.descending else counter - start),
        int(stop - start),
    )


class _Bar:
    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, name: str, fraction: float | None) -> None:
        from tqdm.auto import tqdm

        if self._bar is None or self._bar.desc != name or (fraction or 0) < self._bar.n - 0.5:
            self.close()
            known = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            form = "{desc} {elapsed}" if fraction is None else known
            self._bar = tqdm(desc=name, total=1, bar_format=form, leave=False, miniters=0)
        self._bar.update(max((fraction or 0) - self._bar.n, 0))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def progress(report: Report | None = None) -> Iterator[None]:
    """Within the block, long derivatives show a bar, or call `report(name, fraction)` in its place.

    `name` is the sweep and the loop. `fraction` is None for a loop of unknown length.
    """
    bar = _Bar()
    token = _REPORT.set(report or bar)
    try:
        yield
    finally:
        _REPORT.reset(token)
        bar.close()
