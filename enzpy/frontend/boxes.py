"""`np.where` of scalars gives a 0-d array. A scalar stands in for it.

That is faster, and it joins with numbers, as in `total = 0.0` and then `total = np.where(...)`.
If a write could show the difference, the function is lowered again with a real array.
"""

from collections.abc import Iterator
from dataclasses import replace

from enzpy.frontend.lowering import Lowering
from enzpy.library import operators, storing, views
from enzpy.library.references import MaybeUnbound, Mixed
from enzpy.library.values import Optional, Scalar, Symbol, Tuple

_PASSING = ("frame", "result")


def boxed(c: Lowering, result: Symbol) -> Symbol:
    if not isinstance(result, Scalar) or c.frame.function.path is None:
        return result
    if c.position in c.needs_view:
        return storing.to_array(c, result)
    return replace(result, boxes=frozenset({c.position}))


def _scalars_in(value: Symbol) -> Iterator[Scalar]:
    if isinstance(value, Scalar):
        yield value
    elif isinstance(value, Optional | MaybeUnbound):
        yield from _scalars_in(value.value)
    elif isinstance(value, Mixed):
        yield value.number
    for item in value.items if isinstance(value, Tuple) else ():
        yield from _scalars_in(item)


def updated(c: Lowering, code: str, old: Scalar, operand: Symbol) -> Symbol:
    """`old += operand` can rebind the name, unless another name may hold the same array."""
    frames = {frame.ref for frame in c.frames}
    holders = (x for ref, x in c.heap.fields.items() if ref in frames or ref.kind not in _PASSING)
    variables = Tuple(tuple(value for fields in holders for value in fields.values()))
    is_shared = sum(bool(x.places & old.places) for x in _scalars_in(variables)) > 1
    if not is_shared and not old.is_boxed:
        new = operators.binary(c, code, old, operand)
        return replace(new, boxes=old.boxes) if isinstance(new, Scalar) else new
    array = storing.to_array(c, old if is_shared else Scalar(old.value, weak=False))
    operators.in_place(c, code, array, operand)
    return replace(views.read(c, array, ()), boxes=old.boxes)
