"""Makes objects, and reads and writes their fields, wherever they live."""

from collections.abc import Mapping
from typing import Any

from enzpy.frontend.branches import each_case
from enzpy.frontend.heap.columns import Column
from enzpy.frontend.heap.crossing import POOLABLE
from enzpy.frontend.heap.lessons import cure, is_last_resort, pooling
from enzpy.frontend.heap.state import ALIVE, ITEMS, KEYS
from enzpy.frontend.lowering import REFUSED, Lowering
from enzpy.frontend.objects import packed
from enzpy.ir.nodes import FALSE, ONE, TRUE, ZERO, Value
from enzpy.ir.types import INT
from enzpy.library.merge import CONFLICT_ADVICE, STARTING_ADVICE
from enzpy.library.references import UNBOUND, Conflict, MaybeUnbound, Mixed, OneOf, Packed, Ref, Row
from enzpy.library.values import Cure, Refusal, Scalar, Static, Symbol, Undecided

_MOST_FIELDS = 62  # of a row, which has a bit for each that is set
_SHARING_ADVICE = "Change it through one name only, or make a new one in place of changing it."
_LENGTH_ADVICE = "Keep its items to one type of number, array, tuple or object."


def kind_of(value: Symbol) -> str | None:
    """As a `Ref`'s, for anything that has fields."""
    if isinstance(value, Packed):
        return "list" if len(value.parts) == 2 else getattr(value.layout, "container", None)
    if isinstance(value, OneOf):
        found = set(map(kind_of, value.options))
        return found.pop() if len(found) == 1 else None
    return value.kind if isinstance(value, Ref | Row) else None


def sites_of(holder: Symbol) -> list[Any]:
    return [holder.family] if isinstance(holder, Row) else list(getattr(holder, "sites", ()))


def new(
    c: Lowering, kind: str, contents: Mapping[Any, Symbol], cls: Static | None = None
) -> Symbol:
    site = c.site, kind, cls
    made: Symbol
    if c.lessons.has("pooled", site):
        made = new_row(c, kind, site, cls)
        c.store(_flags(c, made), [made.place], ZERO)
    else:
        made = c.heap.born_at(site, kind, cls=cls)
    for key, value in contents.items():
        put(c, made, key, value)
    return made


def new_row(c: Lowering, kind: str, site: Any, cls: Static | None = None) -> Row:
    family = c.lessons.family(site)
    return Row((Scalar(c.take_from(family, ONE)),), kind, cls, family)


def _flags(c: Lowering, row: Row) -> Value:
    return c.pool(row.family, "assigned", INT)


def _bit(c: Lowering, row: Row, key: Any) -> int:
    number = list(c.lessons.columns[row.family]).index(key)
    if number >= _MOST_FIELDS:
        problem = f"{row.describe()} that a list holds has more than {_MOST_FIELDS} fields"
        raise Undecided(problem, "Split it.", cure("fixed", row.family))
    return 1 << number


def keys_of(c: Lowering, holder: Symbol) -> list[Any]:
    """Those of all the fields that it may have."""
    if isinstance(holder, Ref):
        return [key for key in c.everything_in(holder) if key != ALIVE]
    if isinstance(holder, Packed):
        return packed.keys_of(holder)
    assert isinstance(holder, Row)
    c.lessons.consulted.add((holder.family, None))
    return list(c.lessons.columns.get(holder.family, ()))


def get(c: Lowering, holder: Symbol, key: Any, name: str = "") -> Symbol:
    """The result may be unbound. `name` is for messages."""
    if isinstance(holder, OneOf):
        return each_case(c, holder, lambda option: get(c, option, key, name))
    if isinstance(holder, Ref):
        found = c.held(holder, key)
    elif isinstance(holder, Packed):
        found = packed.field(c, holder, key)
    else:
        assert isinstance(holder, Row)
        found = Column(holder.family, key, holder.family).read(c, holder.place)
        if found is not UNBOUND and not isinstance(found, Conflict):
            bit = c("and", c.load(_flags(c, holder), [holder.place]), _bit(c, holder, key))
            inner = found.value if isinstance(found, MaybeUnbound) else found
            found = MaybeUnbound(inner, c("ne", bit, 0))
    if isinstance(found, MaybeUnbound):
        inner = _usable(c, holder, key, found.value, name)
        return inner if key == KEYS else MaybeUnbound(inner, found.bound)
    return _usable(c, holder, key, found, name)


def is_bound(value: Symbol) -> Value:
    return value.bound if isinstance(value, MaybeUnbound) else FALSE if value is UNBOUND else TRUE


def bare(value: Symbol) -> Symbol:
    return value.value if isinstance(value, MaybeUnbound) else value


def _usable(c: Lowering, holder: Symbol, key: Any, value: Symbol, name: str) -> Symbol:
    if value is REFUSED:
        c.spoiled += 1
        if key in (ITEMS, KEYS):
            raise Refusal("only an echo", "")
    elif isinstance(value, Conflict):
        raise _refusal(holder, key, value, name)
    elif isinstance(value, Mixed):
        if value.array is None:
            return value.number
        problem = f"`{name}` is still a number here, but an array on other paths"
        c.refuse_unless(value.is_array, problem, STARTING_ADVICE)
        return value.array
    return value


def _refusal(holder: Symbol, key: Any, conflict: Conflict, name: str) -> Undecided:
    own: list[Cure] = []
    problem, advice = f"`{name}` is {conflict.reason}", CONFLICT_ADVICE
    if key == ITEMS:
        sites = sites_of(holder)
        own = [pooling(sites) if getattr(holder, "is_copy", False) else cure("growing", *sites)]
        problem = "the length or the items of this list differ from path to path"
        advice = _LENGTH_ADVICE
    elif key == KEYS:
        own = [cure("table", *sites_of(holder))]
        problem = f"the keys of this {kind_of(holder)} differ from path to path"
        advice = "Give it all its keys where it is made."
    if conflict.reason.startswith("changed"):
        problem, advice = f"this {kind_of(holder)} may have been {conflict.reason}", _SHARING_ADVICE
    return Undecided(problem, advice, *sorted([*conflict.cures, *own], key=is_last_resort))


def put(c: Lowering, holder: Symbol, key: Any, value: Symbol) -> None:
    if isinstance(holder, OneOf):
        each_case(c, holder, lambda option: put(c, option, key, value))
    elif isinstance(holder, Ref):
        _put_in_the_heap(c, holder, key, value)
    elif isinstance(holder, Packed):
        packed.put_field(c, holder, key, value)
    else:
        assert isinstance(holder, Row)
        known = c.lessons.columns.setdefault(holder.family, {})
        c.lessons.is_stale |= key not in known and (holder.family, None) in c.lessons.consulted
        Column(holder.family, key, holder.family).write(c, holder.place, value)
        if key in known:
            flags, bit = c.load(_flags(c, holder), [holder.place]), _bit(c, holder, key)
            flags = c("and", flags, ~bit) if value is UNBOUND else c("or", flags, bit)
            c.store(_flags(c, holder), [holder.place], flags)


def _put_in_the_heap(c: Lowering, ref: Ref, key: Any, value: Symbol) -> None:
    if ref.kind != "frame" and c.held(ref, key) is value:
        return
    if c.pools.outer is not None and ref.serial < c.pools.tops.serial:
        raise Refusal(
            "a nested derivative or a rule cannot change a variable or an object from outside it",
            "Return the new value.",
            *[cure("opaque", ref.path[: -1 if ref.path[-1][0] == "added" else None])]
            if ref.path
            else [],
        )
    if ref.sealed:
        raise Refusal(
            f"changing {ref.describe()} is not supported here, where it is a copy",
            "Return the new value.",
        )
    c.heap.put(ref, key, value)
    if ref.path:
        c.written_at[ref] = c.position
    for other in c.heap.relatives(ref):
        cures = [cure("apart", *x.sites) for x in (ref, other) if not x.is_copy]
        cures += [pooling(ref.sites | other.sites)] * (ref.kind in POOLABLE)
        c.heap.put(other, key, Conflict("changed through another name", tuple(cures)))
