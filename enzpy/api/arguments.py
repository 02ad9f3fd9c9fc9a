"""Checks annotated arguments, and moves derivatives in and out of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enzpy import limits
from enzpy.api.dispatch import code_of
from enzpy.data import kinds, structures
from enzpy.data.kinds import ArrayKind, OpaqueKind
from enzpy.data.shadows import holds_floats
from enzpy.errors import ArgumentError
from enzpy.interface import Role
from enzpy.marks.annotations import (
    Active,
    Annotation,
    BatchDuplicated,
    BatchDuplicatedNoNeed,
    Batched,
    Const,
    Duplicated,
    DuplicatedNoNeed,
    MixedDuplicated,
    Shadowed,
)

_INEXACT = float | complex | np.inexact
BATCHES = (BatchDuplicated, BatchDuplicatedNoNeed)
CLASSES = (Const, Active, Duplicated, DuplicatedNoNeed, MixedDuplicated, *BATCHES)


def role_of(cls: type, overwritten: bool = True) -> Role:
    active = cls in CLASSES and cls is not Const
    return Role(
        active, cls not in (DuplicatedNoNeed, BatchDuplicatedNoNeed), overwritten, seeded=active
    )


def name_of(f: Any, position: int, keyword: str = "") -> str:
    if keyword:
        return f"`{keyword}`"
    code, position = code_of(kinds.named_function(f) or f), position + kinds.unwrapped(f)[1]
    return (
        f"`{code.co_varnames[position]}`" if position < code.co_argcount else f"argument {position}"
    )


def values_of(args: Sequence[Any]) -> list[Any]:
    return [arg.val if isinstance(arg, Annotation) else arg for arg in args]


def require_floats(f: Any, position: int, value: Any) -> None:
    if not holds_floats(value):
        what = (
            f"an array of {value.dtype}"
            if isinstance(value, kinds.ARRAYS)
            else f"of type {type(value).__name__}"
        )
        raise ArgumentError(
            f"cannot differentiate with respect to {name_of(f, position)}, which is {what}: "
            "pass a float, such as 2.0, or an array of floats"
        )


def check_annotations(
    f: Any, args: Sequence[Any], keywords: Sequence[str] = (), forward: bool = False
) -> None:
    """What depends only on the kinds of the arguments."""
    for position, arg in enumerate(args):
        name = name_of(f, position, [*[""] * (len(args) - len(keywords)), *keywords][position])
        if isinstance(arg, type) and issubclass(arg, Annotation):
            raise ArgumentError(f"{name} is the class {arg.__name__}; wrap a value in it")
        if not isinstance(arg, Annotation):
            if holds_floats(arg):
                raise ArgumentError(
                    f"{name} holds floats, so say what it is: Const, Active or Duplicated"
                )
            continue
        if type(arg) not in CLASSES or isinstance(arg.val, Annotation):
            raise ArgumentError(f"{name} must have exactly one annotation, such as Const(x)")
        kind = kinds.kind_of(arg.val)
        if isinstance(arg, Const) or (isinstance(kind, OpaqueKind) and holds_floats(arg.val)):
            continue  # the front end refuses the latter, with its line
        require_floats(f, position, arg.val)
        if forward:
            if isinstance(arg, Active):
                raise ArgumentError(
                    f"{name} is Active, which is for reverse mode; use Duplicated(x, 1.0)"
                )
            continue
        if isinstance(arg, Active) and ArrayKind in map(type, kinds.float_leaves(arg.val)):
            raise ArgumentError(
                f"{name} is Active but holds an array; use Duplicated(x, make_zero(x))"
            )
        if isinstance(arg, Duplicated | DuplicatedNoNeed | Batched) and has_fixed_floats(arg.val):
            raise ArgumentError(
                f"{name} is {type(arg).__name__} but holds floats that cannot be updated in place; "
                "use Active for scalars, or MixedDuplicated for a structure"
            )


def has_fixed_floats(value: Any) -> bool:
    """Whether it is a number, or holds one in a tuple or a frozen dataclass."""
    pending, seen = [(value, True)], dict[int, Any]()
    while pending:
        node, is_fixed = pending.pop()
        if is_fixed and isinstance(node, _INEXACT):
            return True
        if id(node) not in seen:
            seen[id(node)] = node
            pending += [
                (x, structures.is_immutable(node)) for _, x in structures.parts_of(node) or ()
            ]
    return False


def width_of(f: Any, args: Sequence[Any]) -> int:
    """How many shadows each batch has, or 0 if there is no batch."""
    widths = {}
    for position, arg in enumerate(args):
        if isinstance(arg, Batched) and not (
            isinstance(arg.dval, tuple | list) and 0 < len(arg.dval) <= limits.WIDTH
        ):
            raise ArgumentError(
                f"the shadows of {name_of(f, position)} must be a tuple of 1 to {limits.WIDTH}"
            )
        if isinstance(arg, Shadowed):
            widths[position] = len(arg.dval) if isinstance(arg, Batched) else 0
    width = max(widths.values(), default=0)
    for position in (position for position, found in widths.items() if found != width):
        raise ArgumentError(
            f"{name_of(f, position)} must be BatchDuplicated with {width} shadows, like the others"
        )
    return width


def lanes_of(args: Sequence[Any], width: int) -> list[Sequence[Any]]:
    """The arguments as each lane of a batch sees them."""
    if not width:
        return [args]
    return [
        [Duplicated(arg.val, arg.dval[lane]) if isinstance(arg, Batched) else arg for arg in args]
        for lane in range(width)
    ]
