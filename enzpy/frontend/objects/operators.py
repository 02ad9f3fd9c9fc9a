"""Arithmetic and truth, for every kind of operand."""

from enzpy.data.kinds import LONGEST_SEQUENCE
from enzpy.frontend.branches import branch, each_case
from enzpy.frontend.lowering import NO, Lowering, lowers
from enzpy.frontend.objects import (
    dict_methods,
    dicts,
    instances,
    keys,
    list_methods,
    lists,
    snapshots,
)
from enzpy.ir.nodes import TRUE, Value
from enzpy.library import convert, messages, operators
from enzpy.library.algorithms import lists as list_algorithms
from enzpy.library.algorithms import tables
from enzpy.library.context import known
from enzpy.library.convert import present
from enzpy.library.references import Compound, OneOf, Ref
from enzpy.library.values import (
    Array,
    Handle,
    Number,
    Opaque,
    Optional,
    Raises,
    Scalar,
    Sequence,
    Static,
    Symbol,
    Text,
    Tuple,
    literal,
)

_NUMERIC = (Scalar, Number, Array)
_METHOD_NAMES = {"div": "truediv"}


def is_text(value: Symbol) -> bool:
    return isinstance(value, Text) or (isinstance(value, Static) and type(value.object) is str)


def concatenate(left: Symbol, right: Symbol) -> Symbol:
    if isinstance(left, Static) and isinstance(right, Static):
        return Static(left.object + right.object)
    return Text("format", (Static("{}{}"), left, right))


def _is_numpys(value: Symbol) -> bool:
    return isinstance(value, Array) or (isinstance(value, Scalar) and not value.weak)


def _declines(result: Symbol) -> bool:
    return isinstance(result, Static) and result.object is NotImplemented


def by_methods(
    c: Lowering, name: str, reflected: str, left: Symbol, right: Symbol
) -> Symbol | None:
    """What the operands' classes make of an operator. None if they have nothing to say."""
    first, second = instances.class_of(c, left), instances.class_of(c, right)
    tries = [(left, name, right), (right, reflected, left)]
    if first and second and first != second and issubclass(second.object, first.object):
        own = (instances.member(c, cls, f"__{reflected}__") for cls in (first, second))
        is_overridden = len({id(getattr(x, "object", x)) for x in own}) > 1
        tries = tries[:: -1 if is_overridden or name[1:] in ("q", "e", "t") else 1]
    if second and _is_numpys(left) and not _numpy_defers(c, left, right, second):
        return None
    return _first_answer(c, name, tries[: 1 if first == second and reflected[0] == "r" else 2])


def _first_answer(c: Lowering, name: str, tries: list[tuple[Symbol, str, Symbol]]) -> Symbol | None:
    if not tries:
        return None
    (receiver, method_name, other), *rest = tries
    method = instances.special(c, receiver, f"__{method_name}__")
    result = c.invoke(method, other) if method else Static(NotImplemented)
    if _declines(result):
        return _first_answer(c, name, rest)
    if not isinstance(result, OneOf) or not any(map(_declines, result.options)):
        return result

    def answer(option: Symbol) -> Symbol:
        found = _first_answer(c, name, rest) if _declines(option) else option
        if found is None and name not in ("eq", "ne"):
            raise Raises(TypeError, f"unsupported operand types for `__{name}__`")
        return found or literal((receiver is other) == (name == "eq"))

    return each_case(c, result, answer)


def _numpy_defers(c: Lowering, left: Symbol, right: Symbol, cls: Static) -> bool:
    """NumPy hands a scalar on to the object's own method, unless it takes that for a sequence."""
    if any(instances.member(c, cls, name) for name in ("__array_ufunc__", "__array_priority__")):
        return True
    is_sequence = isinstance(right, Tuple) or instances.member(c, cls, "__getitem__")
    if (
        isinstance(left, Scalar)
        and is_sequence
        and not isinstance(right, Tuple)
        and instances.member(c, cls, "__len__")
    ):
        return False
    return isinstance(left, Scalar) and not isinstance(right, Tuple)


def for_numpy(c: Lowering, left: Symbol, right: Symbol) -> tuple[Symbol, Symbol]:
    if _is_numpys(left) or _is_numpys(right):
        return snapshots.plain(c, left), snapshots.plain(c, right)
    return left, right


def _is_count(value: Symbol) -> bool:
    return isinstance(value, Scalar) and not value.type.is_float


def binary(c: Lowering, code: str, left: Symbol, right: Symbol) -> Symbol:
    if isinstance(left, _NUMERIC) and isinstance(right, _NUMERIC):
        return operators.binary(c, code, left, right)
    if code == "mod" and is_text(left):
        return messages.text(c, "%", (left, snapshots.for_message(c, right)))
    left, right, name = present(c, left), present(c, right), _METHOD_NAMES.get(code, code)
    for place, choice in enumerate((left, right)):
        if (
            isinstance(choice, OneOf)
            and not lists.is_list(choice)
            and not instances.class_of(c, choice)
        ):
            pair = lambda x, place=place: (x, right) if place == 0 else (left, x)  # noqa: E731
            return each_case(c, choice, lambda x: binary(c, code, *pair(x)))  # noqa: B023
    found = by_methods(c, name, f"r{name}", left, right)
    left, right = snapshots.as_number(c, left), snapshots.as_number(c, right)
    found = found or _of_containers(c, code, left, right)
    return found or operators.binary(c, code, *for_numpy(c, left, right))


def _of_containers(c: Lowering, code: str, left: Symbol, right: Symbol) -> Symbol | None:
    if code == "add" and is_text(left) and is_text(right):
        return concatenate(left, right)
    if code == "add" and isinstance(left, Tuple) and isinstance(right, Tuple):
        return Tuple(left.items + right.items, "list" if left.container == "list" else "tuple")
    if code == "add" and lists.is_list(left) and lists.is_list(right):
        return list_methods.concatenated(c, left, right)
    if code == "or" and all(isinstance(x, Static | Tuple) for x in (left, right)):  # of types
        return Tuple((left, right))
    if code == "or" and dicts.kind_of(left) == dicts.kind_of(right) == "dict":
        made = dict_methods.copy(c, left)
        dict_methods.update(c, made, right)
        return made
    is_set = dicts.kind_of(left) == "set" or isinstance(left, dicts.View)
    if is_set and code in dict_methods.SET_OPERATORS:
        return c.run(dict_methods.SET_OPERATORS[code], left, right)
    for repeated, count in ((left, right), (right, left)) if code == "mul" else ():
        if _is_count(count) and lists.is_list(repeated):
            return list_methods.repeated(c, repeated, count)
        if _is_count(count) and isinstance(repeated, Static) and type(repeated.object) is str:
            return Static(repeated.object * min(known(c, count, "this count"), 10_000))
        if _is_count(count) and isinstance(repeated, Tuple):
            times = known(c, count, "this count")
            c.limit(times * len(repeated.items), LONGEST_SEQUENCE, "items in a tuple")
            return Tuple(repeated.items * times)
    return None


def in_place(c: Lowering, code: str, old: Symbol, operand: Symbol) -> Symbol:
    """`old += operand` and the like. The result is what the target is then bound to."""
    if isinstance(old, Array):
        operators.in_place(c, code, old, snapshots.plain(c, operand))
        return old
    if isinstance(old, _NUMERIC):
        return binary(c, code, old, operand)
    if isinstance(old, OneOf) and not lists.is_list(old) and not instances.class_of(c, old):
        return each_case(c, old, lambda option: in_place(c, code, option, operand))
    method = instances.special(c, old, f"__i{_METHOD_NAMES.get(code, code)}__")
    if method and not _declines(result := c.invoke(method, operand)):
        return result
    if lists.is_list(old) and code == "add" and not _is_numpys(operand):
        list_methods.extend(c, old, operand)
    elif lists.is_list(old) and code == "mul" and _is_count(operand):
        c.run(list_algorithms.repeat_in_place, old, operand)
    elif dicts.kind_of(old) == "dict" and code == "or":
        dict_methods.update(c, old, operand)
    elif dicts.kind_of(old) == "set":
        c.run(tables.replace_members, old, binary(c, code, old, operand))
    else:
        return binary(c, code, old, operand)
    return old


def unary(c: Lowering, code: str, value: Symbol) -> Symbol:
    value = present(c, value)
    if method := instances.special(c, value, f"__{code}__"):
        return c.invoke(method)
    if isinstance(value, OneOf):
        return each_case(c, value, lambda option: unary(c, code, option))
    return operators.unary(c, code, snapshots.as_number(c, value))


@lowers("truth")
def truth(c: Lowering, value: Symbol) -> Value:
    if isinstance(value, _NUMERIC):
        return convert.truth(c, value)
    if isinstance(value, Handle | Opaque):
        return c.truth(c.call(Static(bool), [value]))
    if isinstance(value, Optional) and not isinstance(value.value, _NUMERIC):
        inner = value.value
        return c.truth(branch(c, value.present, lambda: Scalar(truth(c, inner)), lambda: NO))
    if isinstance(value, OneOf):
        return c.truth(each_case(c, value, lambda option: Scalar(truth(c, option))))
    if method := instances.special(c, value, "__bool__"):
        return c.truth(c.invoke(method))
    is_range = isinstance(value, Sequence) and value.name == "range"
    is_sized = lists.is_list(value) or dicts.kind_of(value) or isinstance(value, dicts.View)
    if is_sized or is_range or instances.special(c, value, "__len__"):
        return c.truth(c.invoke(Static(len), value))
    if isinstance(value, Ref | Compound | Sequence):
        return TRUE
    return convert.truth(c, keys.as_string(c, value))
