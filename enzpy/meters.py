"""Shows how far a long derivative is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from enzpy.notes import Polled

Report = Callable[[str, float | None], object]


class _Meter:
    """Turns the counters of a loop and of the one inside it into one fraction."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self._outer: tuple[Polled, int, int] | None = None  # its steps done, and all its steps
        self._inner: Polled | None = None

    def advance(self, loop: Polled, done: int, total: int) -> None:
        """`total` is 0 for a loop of unknown length."""
        within = 0.0
        if not loop.depth:
            self._outer, self._inner = (loop, done, total), None
        elif self._outer and self._outer[0].sweep == loop.sweep and loop.depth == 1 and total:
            self._inner = self._inner or loop  # the loops of one step would each start from 0
            if self._inner != loop or self._outer[0].position == loop.position:
                return
            within = done / total
        else:
            return
        outer, steps, count = self._outer
        name = f"{outer.sweep} {outer.position.brief}"
        self.report(name, (steps + within) / count if count else None)


_METER: ContextVar[_Meter | None] = ContextVar("enzpy progress", default=None)


def advance(loops: Sequence[Polled], number: int, counter: int, start: int, stop: int) -> None:
    if loops and (meter := _METER.get()):
        loop = loops[number]
        done = stop - 1 - counter if loop.descending else counter - start
        meter.advance(loop, int(done), int(stop - start))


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
    token = _METER.set(_Meter(report or bar))
    try:
        yield
    finally:
        _METER.reset(token)
        bar.close()
