"""The exceptions that enzpy raises, and the source positions that they cite."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple


class EnzpyError(Exception):
    """Base class of enzpy's own errors."""


class UnsupportedError(EnzpyError):
    """The program uses something that enzpy cannot differentiate."""


class MissingRuleError(UnsupportedError):
    """A function has custom rules, but none for the mode that was asked for."""


class ArgumentError(EnzpyError, TypeError, ValueError):
    """A wrong call, such as a shadow of another shape."""


class DeviceError(EnzpyError):
    """There is no GPU or no library to drive one, or the arrays are not all on the same one."""


class NeedsGuards(Exception):
    """Unguarded products left a NaN in a gradient. No user sees this: the call starts again."""


class Position(NamedTuple):
    """A place in the user's source, with the chain of calls that led there."""

    file: str
    line: int
    column: int
    text: str
    function: str
    caller: Position | None = None

    @property
    def brief(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"


def describe_refusal(position: Position, problem: str, advice: str) -> str:
    """One refusal as users read it: place, problem, source line, call chain and cure."""
    lines = [f"{position.file}:{position.line}: {problem}"]
    if text := position.text.strip():
        before = position.text[: position.column].lstrip()
        width = sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in before)
        lines += [f"    {text}", "    " + " " * width + "^"]
    lines.append(f"  in {position.function}")
    caller = position.caller
    while caller is not None:
        lines.append(f"  called from {caller.function} at {caller.file}:{caller.line}")
        caller = caller.caller
    lines.append(f"  {advice}")
    return "\n".join(lines)


def unsupported(refusals: Iterable[str]) -> UnsupportedError:
    """One error that lists each distinct refusal."""
    distinct = list(dict.fromkeys(refusals))
    if len(distinct) > 1:
        distinct.insert(0, f"{len(distinct)} things here cannot be differentiated:")
    return UnsupportedError("\n\n".join(distinct))
