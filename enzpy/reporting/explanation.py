"""What a gradient does with each line of the source, and how that is printed."""

import ast
import linecache
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from enzpy.errors import Position
from enzpy.reporting.notes import Notes, in_bytes

_KEPT = ("tape", "snapshot", "journal")
_LOOPS = {
    "checkpointed": "checkpointed: its steps run again from snapshots",
    "replayed": "replayed: its iterations run again in the reverse sweep",
    "fused": "fused: each iteration is reversed at once",
}
_VERBS = {"tape": "stored", "snapshot": "snapshots", "journal": "journal", "array": "scratch"}


class Stored(NamedTuple):
    """`kind` is "tape", "snapshot", "journal" or "array". `bytes` is None if nothing was run."""

    name: str
    kind: str
    type: str
    bytes: int | None


@dataclass
class Line:
    """A value that has no name in the source has the name ""."""

    file: str
    number: int
    text: str
    active: list[str] = field(default_factory=list)
    stored: list[Stored] = field(default_factory=list)
    recomputed: list[str] = field(default_factory=list)
    loop: str | None = None  # "checkpointed", "replayed" or "fused"

    def _remarks(self) -> Iterable[str]:
        if self.active:
            yield "active" + _listed(filter(None, self.active))
        if self.loop:
            yield _LOOPS[self.loop]
        for kind, verb in _VERBS.items():
            if items := [_described(each) for each in self.stored if each.kind == kind]:
                yield f"{verb}: {', '.join(items)}"
        if self.recomputed:
            yield "recomputed" + _listed(filter(None, self.recomputed))


@dataclass(repr=False)
class Explanation:
    """Print it. Unless the call `fits` in memory, the sizes are what it had asked for by then."""

    function: str
    lines: list[Line]
    was_run: bool
    fits: bool

    @property
    def stored_bytes(self) -> int:
        """All that is kept for the reverse sweep: tapes, snapshots and journals."""
        return self._bytes(_KEPT)

    def _bytes(self, kinds: Iterable[str]) -> int:
        return sum(x.bytes or 0 for line in self.lines for x in line.stored if x.kind in kinds)

    def _headline(self) -> str:
        if not self.was_run:
            return f"The gradient of `{self.function}` was not run, so there are no sizes."
        least = "" if self.fits else "at least "
        return (
            f"The gradient of `{self.function}` stores {least}{in_bytes(self.stored_bytes)}, and "
            f"uses {in_bytes(self._bytes(['array']))} of scratch arrays."
            + ("" if self.fits else " That does not fit in memory.")
        )

    def __repr__(self) -> str:
        printed, last = [self._headline()], ("", 0)
        width = min(max((len(line.text) for line in self.lines), default=0), 60)
        for line in self.lines:
            if (line.file, line.number - 1) != last:
                printed += ["", line.file] if line.file != last[0] else [""]
            last, remarks = (line.file, line.number), list(line._remarks())
            beside = remarks.pop(0) if remarks and len(line.text) <= width else ""
            printed.append(f"{line.number:5}  {line.text:{width}}  {beside and '# '}{beside}")
            printed += [f"{'':{width + 9}}# {remark}" for remark in remarks]
        return "\n".join(text.rstrip() for text in printed)


def _listed(names: Iterable[str]) -> str:
    text = ", ".join(names)
    return text and f": {text}"


def _described(stored: Stored) -> str:
    size = stored.type if stored.bytes is None else in_bytes(stored.bytes)
    return f"{stored.name or 'a temporary'} ({size})"


def _whole_functions(file: str, numbers: Iterable[int]) -> dict[int, str]:
    """The text of the functions around these lines, so that what is inactive shows too."""
    texts = linecache.getlines(file)
    spans: list[range] = []
    with suppress(SyntaxError, ValueError):
        functions = (x for x in ast.walk(ast.parse("".join(texts))) if type(x) is ast.FunctionDef)
        spans = [range(x.lineno, (x.end_lineno or x.lineno) + 1) for x in functions]
    around = (min((x for x in spans if n in x), key=len, default=()) for n in numbers)
    return {number: texts[number - 1].rstrip() for span in around for number in span}


def lines_of(notes: Notes, sizes: Mapping[int, int] | None) -> list[Line]:
    """`sizes` are the bytes of each slot."""
    files: dict[str, dict[int, Line]] = defaultdict(dict)

    def at(place: Position) -> Line:
        new = Line(place.file, place.line, place.text.rstrip())
        return files[place.file].setdefault(place.line, new)

    for position, kind, name in notes.lines:
        line = at(position)
        if kind in _LOOPS:
            line.loop = line.loop if line.loop == "checkpointed" else kind
        elif name not in getattr(line, kind):
            getattr(line, kind).append(name)
    for held in notes.held:
        size = None if sizes is None else sizes.get(held.slot, 0)
        if size != 0:
            at(held.position).stored.append(Stored(held.name, held.kind, held.form, size))
    for file, lines in files.items():
        for number, text in _whole_functions(file, list(lines)).items():
            lines.setdefault(number, Line(file, number, text))
    return [lines[number] for lines in files.values() for number in sorted(lines)]
