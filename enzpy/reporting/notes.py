"""What the compiler tells people about a function: in `explain`, in errors and in progress."""

from typing import NamedTuple

from enzpy.errors import Position


class Note(NamedTuple):
    """The value `name` is "active" or "recomputed".

    Or the loop here is "fused", "replayed" or "checkpointed".
    """

    position: Position
    kind: str
    name: str = ""


class Held(NamedTuple):
    """What one slot of a workspace holds: a "tape", a "snapshot", a "journal" or an "array"."""

    slot: int
    kind: str
    name: str
    form: str  # the type of what is put there, such as "float64[:]"
    position: Position
    loop: Position | None  # the outermost one of the user's that it is kept for
    is_checkpointed: bool  # whether that loop is


LEVELS = 3  # of polled loops: the outermost, those just inside them, and all others


class Polled(NamedTuple):
    """A loop that reports how far it is. Its number is `LEVELS * (its place + 1) + its level`."""

    position: Position
    sweep: str  # "forward", "reverse", or both
    descending: bool
    share: tuple[float, float] = (0.0, 1.0)  # of a step of the loop around it: from, and how much


class Notes(NamedTuple):
    lines: tuple[Note, ...] = ()
    held: tuple[Held, ...] = ()
    polled: tuple[Polled, ...] = ()


NO_NOTES = Notes()


def of_line(position: Position) -> Position:
    """The same for every call and column."""
    return position._replace(column=0, caller=None)


def in_bytes(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.0f} PB"
