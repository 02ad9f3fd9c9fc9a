"""Checks annotated arguments, and moves derivatives in and out of them."""

from collections.abc import Iterator, Sequence
from numbers import Complex, Real
from typing import Any

import numpy as np

from enzpy import kinds, limits
from enzpy.annotations import (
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
from enzpy.api import results
from enzpy.api.dispatch import Specialization, code_of
from enzpy.api.memory import Shadows, check_alike
from enzpy.errors import ArgumentError
from enzpy.interface import Role
from enzpy.kinds import ArrayKind, OpaqueKind, ScalarKind
from enzpy.shadows import holds_floats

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
    code = code_of(kinds.named_function(f) or f)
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
        found = {type(leaf) for leaf in kinds.leaves(kind) if kinds.is_float(leaf)}
        if isinstance(arg, Active) and ArrayKind in found:
            raise ArgumentError(
                f"{name} is Active but holds an array; use Duplicated(x, make_zero(x))"
            )
        if isinstance(arg, Duplicated | DuplicatedNoNeed | Batched) and ScalarKind in found:
            raise ArgumentError(
                f"{name} is {type(arg).__name__} but holds floats that cannot be updated in place; "
                "use Active for scalars, or MixedDuplicated for a structure"
            )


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


def _shadow_leaves(primal: Any, shadow: Any, name: str) -> Iterator[tuple[Any, Any]]:
    """The float arrays and scalars of `primal`, each with the part of `shadow` that it has."""
    if isinstance(primal, tuple | list):
        if not isinstance(shadow, tuple | list) or len(shadow) != len(primal):
            if not holds_floats(primal):
                return
            raise ArgumentError(
                f"the shadow of {name} must be a {type(primal).__name__} of {len(primal)}, like it"
            )
        for number, pair in enumerate(zip(primal, shadow, strict=True)):
            yield from _shadow_leaves(*pair, f"item {number} of {name}")
    elif isinstance(primal, kinds.ARRAYS):
        if isinstance(primal, np.ndarray) and primal.dtype.kind == "c":
            check_alike(name, primal, shadow)
        if primal.dtype.kind in "fc":
            yield primal, kinds.parts_of(shadow) if primal.dtype.kind == "c" else shadow
    elif isinstance(primal, _INEXACT):
        is_real = isinstance(primal, float | np.floating)
        if not isinstance(shadow, Real if is_real else Complex):
            raise ArgumentError(
                f"the shadow of {name} must be a {'float' if is_real else 'number'}, like it"
            )
        yield primal, shadow


def shadows_of(
    f: Any, code: Specialization, args: Sequence[Any], scalars: list[Any] | None = None
) -> Shadows:
    """The shadows of the arrays. Those of the scalars are added to `scalars`."""
    found: list[Any] = []
    for position, arg in enumerate(args):
        if not isinstance(arg, Shadowed):
            continue
        if type(arg.val) is np.ndarray and arg.val.dtype.kind == "f":
            found.append(arg.dval)
            continue
        for primal, shadow in _shadow_leaves(arg.val, arg.dval, name_of(f, position)):
            if isinstance(primal, kinds.ARRAYS):
                found.append(shadow)
            elif scalars is not None:
                scalars += results.reals_of(type(primal)(shadow))
    if len(found) != len(code.active_arrays):
        raise ArgumentError(
            "the arguments must have the structure that they had in the forward pass"
        )
    return dict(zip(code.active_arrays, found, strict=False))


def _accumulated(primal: Any, shadow: Any, scalars: Iterator[Any]) -> Any:
    if isinstance(primal, tuple | list):
        items = [_accumulated(*pair, scalars) for pair in zip(primal, shadow, strict=True)]
        if isinstance(shadow, list):
            shadow[:] = items
            return shadow
        return type(shadow)(*items) if hasattr(shadow, "_fields") else tuple(items)
    if not isinstance(primal, _INEXACT):
        return shadow
    return type(primal)(shadow + results.from_reals(primal, scalars, scalars))


def deliver(args: Sequence[Any], scalars: Iterator[Any], width: int = 0) -> tuple[Any, ...]:
    """The derivatives of the Active arguments. Those of MixedDuplicated ones go to their `dval`."""
    if width:
        lanes = [deliver(args, each) for each in results.by_lane(scalars, width)]
        pairs = zip(args, zip(*lanes, strict=True), strict=True)
        return tuple(found if type(arg) is Active else None for arg, found in pairs)
    derivatives = []
    for arg in args:
        cls = type(arg)
        if cls is MixedDuplicated:
            arg.dval = _accumulated(arg.val, arg.dval, scalars)
        derivatives.append(
            results.derivative_for(arg.val, scalars, scalars) if cls is Active else None
        )
    return tuple(derivatives)
