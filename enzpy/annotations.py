"""How a caller says what to differentiate: argument annotations and modes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from enzpy.errors import ArgumentError

T = TypeVar("T")


class Annotation:
    """An argument, `val`, and the part that it plays in differentiation."""

    __slots__ = ("val",)

    def __init__(self, val: Any) -> None:
        self.val = val

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.val!r})"


class Const(Annotation):
    """An argument that is not differentiated."""

    __slots__ = ()


class Active(Annotation):
    """A scalar, or a tuple of scalars, whose derivative is returned."""

    __slots__ = ()


class Shadowed(Annotation):
    """An argument with a shadow, `dval`, of the same structure, shape and dtype."""

    __slots__ = ("dval",)

    def __init__(self, val: Any, dval: Any) -> None:
        self.val = val
        self.dval = dval

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.val!r}, {self.dval!r})"


class Duplicated(Shadowed):
    """An array, or a tuple of arrays, whose shadow is updated in place.

    On entry the shadow holds the cotangent of the argument's final state, and on exit that of
    its initial state.
    """

    __slots__ = ()


class DuplicatedNoNeed(Shadowed):
    """Like `Duplicated`, but the final contents of the argument are unspecified."""

    __slots__ = ()


class MixedDuplicated(Shadowed):
    """Like `Duplicated`, for a value that also holds scalars. Read the result from `dval`."""

    __slots__ = ()


@dataclass(frozen=True, eq=False, repr=False)
class Mode:
    """A way to differentiate. Use the ready-made modes, such as `Reverse`."""

    name: str
    with_primal: bool
    split: bool = False
    modified: tuple[bool, ...] | None = None

    def __repr__(self) -> str:
        if self.modified is None:
            return self.name
        return f"ReverseSplitModified({self.name}, {self.modified})"


Reverse = Mode("Reverse", with_primal=False)
ReverseWithPrimal = Mode("ReverseWithPrimal", with_primal=True)
ReverseSplitNoPrimal = Mode("ReverseSplitNoPrimal", with_primal=False, split=True)
ReverseSplitWithPrimal = Mode("ReverseSplitWithPrimal", with_primal=True, split=True)


def ReverseSplitModified(mode: Mode, flags: Iterable[bool]) -> Mode:
    """`mode`, with one flag per argument: False promises no overwriting between the passes."""
    if not isinstance(mode, Mode) or not mode.split:
        raise ArgumentError(f"ReverseSplitModified takes a split mode, not {mode!r}")
    return replace(mode, modified=tuple(bool(flag) for flag in flags))


def stop_gradient(x: T) -> T:
    """`x` itself, but no derivative flows back through what is read from the result."""
    return x
