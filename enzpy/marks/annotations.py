"""How a caller says what to differentiate: argument annotations and modes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, SupportsIndex, TypeVar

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

    In reverse mode the shadow holds, on entry, the cotangent of the argument's final state, and on
    exit that of its initial state. In forward mode it holds the tangent of the initial state and
    then of the final one, and the argument may hold scalars too.
    """

    __slots__ = ()


class DuplicatedNoNeed(Shadowed):
    """Like `Duplicated`, but the final contents of the argument are unspecified."""

    __slots__ = ()


class MixedDuplicated(Shadowed):
    """Like `Duplicated`, for a value that also holds scalars. Read the result from `dval`."""

    __slots__ = ()


class Batched(Shadowed):
    """An argument with a tuple of shadows, `dval`, which one pass carries together."""

    __slots__ = ()


class BatchDuplicated(Batched):
    """Like `Duplicated`, with a tuple of shadows. Seeds and derivatives are tuples too."""

    __slots__ = ()


class BatchDuplicatedNoNeed(Batched):
    """Like `BatchDuplicated`, but the final contents of the argument are unspecified."""

    __slots__ = ()


@dataclass(frozen=True, eq=False, repr=False)
class Mode:
    """A way to differentiate. Use the ready-made modes, such as `Reverse`."""

    name: str
    with_primal: bool
    split: bool = False
    modified: tuple[bool, ...] | None = None
    forward: bool = False
    holomorphic: bool = False
    width: int = 0

    def __repr__(self) -> str:
        text = f"ReverseSplitWidth({self.name}, {self.width})" if self.width else self.name
        return text if self.modified is None else f"ReverseSplitModified({text}, {self.modified})"

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """The ready-made modes are compared by identity, so they are pickled by name."""
        return self.name if globals().get(self.name) is self else super().__reduce_ex__(protocol)


Forward = Mode("Forward", with_primal=False, forward=True)
ForwardWithPrimal = Mode("ForwardWithPrimal", with_primal=True, forward=True)
ReverseHolomorphic = Mode("ReverseHolomorphic", with_primal=False, holomorphic=True)
ReverseHolomorphicWithPrimal = Mode(
    "ReverseHolomorphicWithPrimal", with_primal=True, holomorphic=True
)
Reverse = Mode("Reverse", with_primal=False)
ReverseWithPrimal = Mode("ReverseWithPrimal", with_primal=True)
ReverseSplitNoPrimal = Mode("ReverseSplitNoPrimal", with_primal=False, split=True)
ReverseSplitWithPrimal = Mode("ReverseSplitWithPrimal", with_primal=True, split=True)


def ReverseSplitModified(mode: Mode, flags: Iterable[bool]) -> Mode:
    """`mode`, with one flag per argument: False promises no overwriting between the passes."""
    if not isinstance(mode, Mode) or not mode.split:
        raise ArgumentError(f"ReverseSplitModified takes a split mode, not {mode!r}")
    return replace(mode, modified=tuple(bool(flag) for flag in flags))


def ReverseSplitWidth(mode: Mode, width: int) -> Mode:
    """`mode`, for a reverse pass that takes batches of `width` shadows and seeds."""
    if not isinstance(mode, Mode) or not mode.split:
        raise ArgumentError(f"ReverseSplitWidth takes a split mode, not {mode!r}")
    return replace(mode, width=as_width(width, "the width"))


def as_width(width: Any, name: str) -> int:
    if isinstance(width, bool) or not hasattr(width, "__index__") or width < 1:
        raise ArgumentError(f"{name} must be a positive integer, not {width!r}")
    return int(width)


def stop_gradient(x: T) -> T:
    """`x` itself, but no derivative flows back through what is read from the result."""
    return x
