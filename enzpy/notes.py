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


class Polled(NamedTuple):
    """A loop that reports how far it is."""

    position: Position
    sweep: str  # "forward" or "reverse"
    depth: int  # how many such loops are around it
    descending: bool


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
