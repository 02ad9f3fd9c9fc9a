"""The built-in functions that ask about an object's class and its attributes."""

import dataclasses
import functools
import types
from typing import Any

import numpy as np

from enzpy.frontend import names
from enzpy.frontend.annotated import Annotated
from enzpy.frontend.branches import branch, each_case
from enzpy.frontend.lowering import YES, Closure, Lowering
from enzpy.frontend.objects import (
    dicts,
    fields,
    instances,
    keys,
    snapshots,
)
from enzpy.frontend.objects.instances import Super
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.library.algorithms import objects as algorithms
from enzpy.library.context import known
from enzpy.library.convert import present
from enzpy.library.references import OneOf, Partial, Structured
from enzpy.library.values import (
    NONE,
    Array,
    Method,
    Number,
    Opaque,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Slice,
    Static,
    Symbol,
    Text,
    Tuple,
    Undecided,
    literal,
)

_BUILT_IN = {"list": list, "dict": dict, "set": set, "generator": types.GeneratorType}
_FIXED: dict[type, type] = {
    Array: np.ndarray,
    Text: str,
    Slice: slice,
    Closure: types.FunctionType,
    Partial: types.MethodType,
    Method: types.BuiltinMethodType,
}


def by_case(c: Lowering, value: Symbol, action: Any) -> Symbol:
    """`action` of each thing that `value` may be at run time."""
    if isinstance(value, Optional):
        return branch(
            c, value.present, lambda: by_case(c, value.value, action), lambda: action(NONE)
        )
    if isinstance(value, Number):
        return branch(
            c,
            value.is_int,
            lambda: action(Scalar(value.integer)),
            lambda: action(Scalar(value.real)),
        )
    return each_case(c, value, action) if isinstance(value, OneOf) else action(value)


def _types_of(c: Lowering, value: Symbol) -> list[Static]:
    """A number whose paths have joined may have either of two."""
    if imitated := instances.imitated(value):
        return [Static(imitated)]
    if cls := None if dicts.is_table(value) else instances.class_of(c, value):
        return [cls]
    if isinstance(value, Scalar):
        numpy = value.type.numpy.type
        found = [type(numpy(0).item())] * (value.weak or value.unsure) + [numpy] * (not value.weak)
        found += [int] * value.maybe_int
        return list(map(Static, [np.ndarray] if value.is_boxed else found))
    if isinstance(value, Opaque):
        c.environment.pin(value.path, "bases")
        return [Static(type(value.sample))]
    if isinstance(value, Static):
        return [Static(type(value.object))]
    if isinstance(value, Structured):
        return [Static(np.ndarray if value.rank else np.void)]
    if isinstance(value, Tuple | Sequence) and getattr(value, "name", "range") == "range":
        return [Static(tuple if isinstance(value, Tuple) else range)]
    kind = dicts.kind_of(value) or fields.kind_of(value) or ""
    if found_type := _BUILT_IN.get(kind) or _FIXED.get(type(value)):
        return [Static(found_type)]
    present(c, value)
    raise Refusal(
        f"the type of {value.describe()} is not known", "Pass a flag that says what it is."
    )


def _answer(c: Lowering, value: Symbol, question: Any) -> Symbol:
    def ask(option: Symbol) -> Symbol:
        answers = {question(cls) for cls in _types_of(c, option)}
        if len(answers) > 1:
            raise Undecided(
                "the type of this number differs from path to path",
                "Give it one type, or test for `numbers.Real`.",
            )
        return answers.pop()

    return by_case(c, value, ask)


@intrinsic(type)
def _type(c: Lowering, value: Symbol, /) -> Symbol:
    return _answer(c, value, lambda cls: cls)


@intrinsic(isinstance)
def is_instance(c: Lowering, value: Symbol, classes: Symbol, /) -> Symbol:
    wanted = known(c, classes, "the class")
    if isinstance(value, Annotated):
        return Scalar(value.is_instance(c, wanted if type(wanted) is tuple else (wanted,)))
    return _answer(c, value, lambda cls: literal(issubclass(cls.object, wanted)))


@intrinsic(issubclass)
def _issubclass(c: Lowering, cls: Symbol, classes: Symbol, /) -> Symbol:
    return literal(issubclass(known(c, cls, "the class"), known(c, classes, "the class")))


@intrinsic(callable)
def _callable(c: Lowering, value: Symbol, /) -> Symbol:
    return _answer(
        c, value, lambda cls: literal(any("__call__" in vars(x) for x in cls.object.__mro__))
    )


@intrinsic(np.isscalar)
def _isscalar(c: Lowering, element: Symbol) -> Symbol:
    return _answer(c, element, lambda cls: literal(issubclass(cls.object, np.ScalarType)))


def _by_name(c: Lowering, name: Symbol, action: Any) -> Symbol:
    return by_case(c, keys.as_string(c, name), lambda x: action(known(c, x, "the name")))


@intrinsic(getattr)
def _getattr(c: Lowering, owner: Symbol, name: Symbol, default: Symbol | None = None, /) -> Symbol:
    def of(option: Symbol, name: str) -> Symbol:
        if default is None:
            return names.attribute_of(c, option, name)
        has_it = c.truth(_hasattr(c, option, Static(name)))
        return branch(c, has_it, lambda: names.attribute_of(c, option, name), lambda: default)

    return _by_name(c, name, lambda text: by_case(c, owner, lambda x: of(x, text)))


@intrinsic(hasattr)
def _hasattr(c: Lowering, owner: Symbol, name: Symbol, /) -> Symbol:
    def has(option: Symbol, name: str) -> Symbol:
        if isinstance(option, Opaque | Static) and option.path:
            return literal(c.environment.pin(option.path, "has", name))
        if isinstance(option, Static):
            return literal(hasattr(option.object, name))
        cls = instances.class_of(c, option)
        if cls and fields.kind_of(option) == "object" and not instances.member(c, cls, name):
            if instances.member(c, cls, "__getattr__"):
                raise Refusal(
                    "`hasattr` of an object with `__getattr__` is not supported", "Use a flag."
                )
            own = fields.is_bound(fields.get(c, option, ("field", name), f".{name}"))
            return YES if hasattr(object, name) else Scalar(own)
        return _answer(c, option, lambda x: literal(hasattr(x.object, name)))

    return _by_name(c, name, lambda text: by_case(c, owner, lambda x: has(x, text)))


@intrinsic(setattr)
def _setattr(c: Lowering, owner: Symbol, name: Symbol, value: Symbol, /) -> Symbol:
    return _by_name(c, name, lambda text: names.set_attribute(c, owner, text, value))


@intrinsic(object.__setattr__)
def _set_plainly(c: Lowering, owner: Symbol, name: Symbol, value: Symbol, /) -> Symbol:
    return _by_name(c, name, lambda text: instances.set_attribute(c, owner, text, value, True))


@intrinsic(vars)
def _vars(c: Lowering, owner: Symbol | None = None, /) -> Symbol:
    found = owner and snapshots.whole(c, owner, lambda part: None if part is owner else part)
    if not isinstance(found, Tuple) or found.container != "object":
        raise Refusal("`vars` is supported only for an object of your own class", "Use a dict.")
    return snapshots.revived(c, Tuple(found.items, "dict", keys=found.keys), sealed=True)


@intrinsic(super)
def _super(c: Lowering, cls: Symbol | None = None, receiver: Symbol | None = None, /) -> Symbol:
    if cls is None or receiver is None:
        cls, receiver = names.read(c, "__class__"), names.first_argument(c)
    actual = receiver if instances.is_class(receiver) else instances.class_of(c, receiver)
    assert isinstance(actual, Static)
    return Super((receiver,), actual.object.__mro__.index(known(c, cls, "the class")) + 1)


@intrinsic(types.SimpleNamespace)
def _namespace(c: Lowering, **attributes: Symbol) -> Symbol:
    contents = {("field", name): value for name, value in attributes.items()}
    return fields.new(c, "object", contents, Static(types.SimpleNamespace))


@intrinsic(functools.partial)
def _partial(c: Lowering, function: Symbol, /, *args: Symbol, **keywords: Symbol) -> Symbol:
    return Partial((function, *args, *keywords.values()), tuple(keywords))


@intrinsic(functools.wraps)
def _wraps(c: Lowering, wrapped: Symbol) -> Symbol:
    return Static(algorithms.unchanged)


def _dataclass_of(c: Lowering, value: Symbol) -> Any:
    cls = value if instances.is_class(value) else instances.class_of(c, value)
    return cls.object if isinstance(cls, Static) and dataclasses.is_dataclass(cls.object) else None


@intrinsic(dataclasses.is_dataclass)
def _is_dataclass(c: Lowering, value: Symbol, /) -> Symbol:
    return by_case(c, value, lambda option: literal(_dataclass_of(c, option) is not None))


@intrinsic(dataclasses.fields)
def _fields(c: Lowering, value: Symbol, /) -> Symbol:
    if (cls := _dataclass_of(c, present(c, value))) is None:
        raise Raises(TypeError, "must be called with a dataclass type or instance")
    return Tuple(
        tuple(Tuple((Static(x.name),), "Field", ("name",)) for x in dataclasses.fields(cls))
    )


@intrinsic(dataclasses.replace)
def _replace(c: Lowering, value: Symbol, /, **changes: Symbol) -> Symbol:
    if (cls := _dataclass_of(c, value := present(c, value))) is None:
        raise Raises(TypeError, "replace() should be called on dataclass instances")
    kept = (x.name for x in dataclasses.fields(cls) if x.init and x.name not in changes)
    old = {name: names.attribute_of(c, value, name) for name in kept}
    return c.invoke(instances.class_of(c, value) or NONE, **old, **changes)


intrinsic(dataclasses.asdict)(lambda c, value, /: c.run(algorithms.asdict, value))
intrinsic(dataclasses.astuple)(lambda c, value, /: c.run(algorithms.astuple, value))
