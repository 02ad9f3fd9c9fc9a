"""`autodiff`, its annotations and `make_zero`, called by a differentiated function."""

from typing import Any

from enzpy.frontend.annotated import Annotated
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.routines import regions
from enzpy.frontend.routines.meanings import (
    MEANINGS,
    means,
    mode_of,
    require_floats,
    unit_seeds,
    zero_like,
)
from enzpy.frontend.routines.nested import Inner, conformed
from enzpy.frontend.routines.regions import Leaf, floats_in, map_floats
from enzpy.library import storing, views
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)
from enzpy.marks import annotations
from enzpy.marks.annotations import Active, Const, Duplicated, DuplicatedNoNeed

_ZERO = literal(0)


def _register_annotation(cls: type) -> None:
    def plain(c: Lowering, val: Symbol) -> Symbol:
        return Annotated(cls, val)

    def shadowed(c: Lowering, val: Symbol, dval: Symbol) -> Symbol:
        return Annotated(cls, val, dval)

    MEANINGS[cls.__name__] = shadowed if issubclass(cls, annotations.Shadowed) else plain


for _cls in (Const, Active, Duplicated, DuplicatedNoNeed):
    _register_annotation(_cls)


@means("make_zero")
def _make_zero(c: Lowering, x: Symbol) -> Symbol:
    arrays = [leaf for leaf in floats_in(x) if isinstance(leaf, Array)]
    for place, array in enumerate(arrays):
        for other in arrays[:place]:
            regions.require_apart(c, array, other, "shadows that overlap are not supported here")
    return map_floats(x, lambda leaf: zero_like(c, leaf))


@means("make_zero_")
def _make_zero_in_place(c: Lowering, dx: Symbol) -> Symbol:
    for leaf in floats_in(dx):
        _overwrite(c, leaf, _ZERO)
    return NONE


def _overwrite(c: Lowering, target: Symbol, value: Symbol) -> None:
    if not isinstance(target, Array):
        raise Refusal("a number cannot be updated in place", "Use `Active`, or an array.")
    views.require_writable(c, target)
    storing.assign(c, target, value)


@means("autodiff", "autodiff_deferred")
def _autodiff(c: Lowering, mode: Symbol, f: Symbol, *args: Symbol, seed: Symbol = NONE) -> Symbol:
    chosen, returns = mode_of(mode), None
    if args and isinstance(args[0], Static) and isinstance(args[0].object, type):
        returns, args = args[0].object, args[1:]
    if any(not isinstance(arg, Annotated) and floats_in(arg) for arg in args):
        raise Raises(TypeError, "an argument holds floats, so say what it is: Const or Duplicated")
    given = [arg if isinstance(arg, Annotated) else Annotated(Const, arg) for arg in args]
    active = [arg.cls is not Const for arg in given]
    shadows: list[Leaf | None] = []
    for arg in (arg for arg in given if arg.cls is not Const):
        require_floats(arg.val)
        has_array, has_scalar = (
            any(isinstance(x, cls) for x in floats_in(arg.val)) for cls in (Array, Scalar)
        )
        if (
            (has_array or chosen.forward)
            if arg.cls is Active
            else has_scalar and not chosen.forward
        ):
            raise Raises(TypeError, f"{arg.val.describe()} cannot be {arg.cls.__name__} here")
        shadows += _shadows_of(c, arg)
    arrays = [x for x in shadows if isinstance(x, Array)]
    for place, shadow in enumerate(arrays):
        for other in (
            *arrays[:place] * (not chosen.forward),
            *regions.arrays_in(*(x.val for x in given)),
        ):
            regions.require_apart(c, shadow, other, "a shadow may share memory with another array")
    f = f.val if isinstance(f, Annotated) else f
    mode_name = "forward" if chosen.forward else "reverse"
    inner = Inner(c, f, [arg.val for arg in given], {}, active, mode_name, in_place=True)
    run = _in_forward_mode if chosen.forward else _in_reverse_mode
    found = run(c, inner, shadows, returns is not Const, seed)
    if not chosen.forward:
        pairs = zip(given, found.items, strict=True)  # type: ignore[attr-defined]
        found = Tuple(tuple(x if arg.cls is Active else NONE for arg, x in pairs))
    return Tuple((found, inner.value) if chosen.with_primal else (found,))


def _shadows_of(c: Lowering, arg: Annotated) -> list[Leaf | None]:
    """The shadow of each float: the very array, or a number in the right type."""
    if arg.dval is None:
        return [None] * len(floats_in(arg.val))
    converted = conformed(c, arg.val, arg.dval, "a shadow")
    originals = iter(x for x in floats_in(arg.dval) if isinstance(x, Array))
    found = [next(originals, None) if isinstance(x, Array) else x for x in converted]
    if any(
        isinstance(x, Array) and getattr(y, "element", None) != x.element
        for x, y in zip(converted, found, strict=True)
    ):
        raise Raises(TypeError, "a shadow must have the dtype of its array")
    return found


def _in_forward_mode(
    c: Lowering, inner: Inner, shadows: list[Any], has_result: bool, seed: Symbol
) -> Symbol:
    if not is_none(seed):
        raise Raises(TypeError, "forward mode takes no seed: the tangents go in the shadows")
    found = inner.tangents(shadows)
    count = len(found) - len(inner.finals)
    arrays = [x for x in shadows if isinstance(x, Array)]
    for place in sorted(inner.changed):
        _overwrite(c, arrays[place], found[count + place])
    return inner.by_result(found[:count]) if has_result else NONE


def _in_reverse_mode(
    c: Lowering, inner: Inner, shadows: list[Any], has_result: bool, seed: Symbol
) -> Symbol:
    seeds: list[Leaf | None] = [None] * len(floats_in(inner.value))
    if has_result and seeds:
        seeds[:] = (
            unit_seeds(c, inner) if is_none(seed) else conformed(c, inner.value, seed, "the seed")
        )
    found = inner.cotangents([*seeds, *(x for x in shadows if x is not None)])
    for shadow, cotangent in zip(shadows, found, strict=True):
        if shadow is not None:
            _overwrite(c, shadow, cotangent)
    return Tuple(tuple(inner.by_argument(found)))
