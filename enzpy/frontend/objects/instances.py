"""The attributes of objects and classes, as Python looks them up."""

import dataclasses
import functools
import inspect
from typing import Any

from enzpy.data import kinds, paths, structures
from enzpy.frontend.branches import branch, each_case
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import fields, generated, packed
from enzpy.frontend.objects.fields import bare, is_bound
from enzpy.library.algorithms import objects as algorithms
from enzpy.library.references import UNBOUND, Compound, OneOf, Packed, Partial, Ref, Row
from enzpy.library.registry import LIBRARY_ADVICE
from enzpy.library.values import NONE, Opaque, Raises, Refusal, Static, Symbol, Tuple, is_absent

_PLAIN_ADVICE = "Use plain attributes, properties and methods."


@dataclasses.dataclass(frozen=True)
class Super(Compound):
    """Its one part, as the classes from `start` on in its order of bases see it."""

    start: int

    def describe(self) -> str:
        return "`super()`"


def is_class(value: Symbol) -> bool:
    found = value.object if isinstance(value, Static) else None
    return isinstance(found, type) and structures.is_users_class(found)


def class_of(c: Lowering, value: Symbol) -> Static | None:
    """Of an object, a named tuple or a member of an enum."""
    if isinstance(value, Ref | Row | Tuple):
        return value.cls
    if isinstance(value, Packed) and fields.kind_of(value) == "object":
        return packed.class_at(c, value, value.route)
    if isinstance(value, OneOf):
        classes = {class_of(c, option) for option in value.options}
        return classes.pop() if len(classes) == 1 else None
    if isinstance(value, Static) and value.path and structures.is_enum(type(value.object)):
        return c.environment.class_at(value.path)
    return None


def imitated(value: Symbol) -> type | None:
    """The library's class that an object of one of enzpy's own stands for."""
    if isinstance(value, OneOf):
        found = set(map(imitated, value.options))
        return found.pop() if len(found) == 1 else None
    cls = value.cls if isinstance(value, Ref | Row) else None
    return getattr(cls.object, "__imitates__", None) if cls else None


def member(c: Lowering, cls: Static, name: str, start: int = 0) -> Symbol | None:
    """What the class itself has under this name."""
    found = c.environment.read_from(cls, "member", (start, name), name)
    held = found.sample if isinstance(found, Opaque) else getattr(found, "object", None)
    if is_absent(found) or inspect.ismemberdescriptor(held):
        return None
    return generated.method(c, cls, name, held) or found


def _inner(c: Lowering, wrapper: Static, name: str) -> Symbol:
    return c.environment.read_from(wrapper, "inner", name, "f")


def _bound(c: Lowering, found: Symbol, receiver: Symbol | None, cls: Static) -> Symbol:
    """`receiver` is None for an attribute of the class."""
    held = found.object if isinstance(found, Static) else getattr(found, "sample", None)
    if isinstance(found, Static) and isinstance(held, staticmethod):
        return _inner(c, found, "__func__")
    if isinstance(found, Static) and isinstance(held, classmethod):
        return Partial((_inner(c, found, "__func__"), cls))
    is_function = kinds.python_function(held) or hasattr(held, "cache_info")
    if receiver is not None and (is_function or isinstance(found, generated.Generated)):
        return Partial((found, receiver))
    if receiver is not None and isinstance(found, Static) and isinstance(held, property):
        return c.invoke(_inner(c, found, "fget"), receiver)
    if hasattr(type(getattr(found, "sample", held)), "__get__") and receiver is not None:
        raise Refusal(f"a descriptor of type {type(held).__name__} is not supported", _PLAIN_ADVICE)
    return found


def special(c: Lowering, value: Symbol, name: str) -> Symbol | None:
    """A method such as `__add__`, which only a class can have."""
    cls = class_of(c, value)
    found = cls and member(c, cls, name)
    return cls and found and _bound(c, found, value, cls)


def members_of(c: Lowering, enum: Static) -> tuple[Symbol, ...]:
    names = enum.object._member_names_
    return tuple(c.environment.read_from(enum, "attribute", name, name) for name in names)


def _overrides(c: Lowering, cls: Static, name: str) -> bool:
    """Whether the class has a say even if the object has this attribute, as a property has."""
    if cls.path is None:
        return bool(paths.step(cls.object, "overrides", name))
    return bool(c.environment.pin(cls.path, "overrides", name))


def _is_a(found: Symbol | None, cls: type) -> bool:
    return isinstance(found, Static) and isinstance(found.object, cls)


def find(c: Lowering, owner: Symbol, name: str, missing: Any) -> Symbol:
    """The attribute, or else what `missing` gives or raises."""
    if isinstance(owner, Super):
        return _inherited(c, owner, name)
    if isinstance(owner, Static) and is_class(owner):
        return _of_class(c, owner, name) or missing()
    cls = class_of(c, owner)
    assert cls is not None
    if isinstance(owner, OneOf) and fields.kind_of(owner) is None:
        return each_case(c, owner, lambda option: find(c, option, name, missing))
    if name == "__class__":
        return cls
    if isinstance(owner, Static) and name in ("name", "value"):
        return c.environment.read_from(owner, "attribute", name, name)
    if member(c, cls, "__getattribute__"):
        raise Refusal("a class with `__getattribute__` is not supported", _PLAIN_ADVICE)

    def of_the_class() -> Symbol:
        found = member(c, cls, name)
        if isinstance(found, Static) and _is_a(found, functools.cached_property):
            value = c.invoke(_inner(c, found, "func"), owner)
            fields.put(c, owner, ("field", name), value)
            return value
        if found is not None:
            return _bound(c, found, owner, cls)
        fallback = special(c, owner, "__getattr__")
        return c.invoke(fallback, Static(name)) if fallback else missing()

    if _overrides(c, cls, name) or isinstance(owner, Tuple):
        return of_the_class()
    if isinstance(owner, Static):
        own = c.environment.read_from(owner, "field", name, name)
        return of_the_class() if is_absent(own) else own
    own = fields.get(c, owner, ("field", name), f".{name}")
    return branch(c, is_bound(own), lambda: bare(own), of_the_class)


def get_attribute(c: Lowering, owner: Symbol, name: str) -> Symbol:
    def missing() -> Symbol:
        if (cls := imitated(owner)) and hasattr(cls, name):
            raise Refusal(f"`.{name}` of a `{cls.__name__}` is not supported", LIBRARY_ADVICE)
        raise Raises(AttributeError, f"{owner.describe()} has no attribute {name!r}")

    return find(c, owner, name, missing)


def _of_class(c: Lowering, cls: Static, name: str) -> Symbol | None:
    if name in ("__name__", "__qualname__"):
        return Static(getattr(cls.object, name))
    if structures.is_enum(cls.object) and name in cls.object.__members__:
        return c.environment.read_from(cls, "attribute", name, name)
    if structures.is_named_tuple(cls.object) and (found := generated.of_named_tuple(c, cls, name)):
        return found
    found = member(c, cls, name)
    return found and _bound(c, found, None, cls)


def _inherited(c: Lowering, owner: Super, name: str) -> Symbol:
    (receiver,) = owner.parts
    is_of_class = is_class(receiver)
    cls = receiver if is_of_class else class_of(c, receiver)
    assert isinstance(cls, Static)
    if found := member(c, cls, name, owner.start):
        return _bound(c, found, None if is_of_class else receiver, cls)
    if name in ("__init__", "__setattr__"):
        return Partial(
            (Static(algorithms.ignore if name == "__init__" else object.__setattr__), receiver)
        )
    raise Raises(AttributeError, f"`super()` has no attribute {name!r}")


def set_attribute(
    c: Lowering, owner: Symbol, name: str, value: Symbol, plainly: bool = False
) -> None:
    """An unbound `value` deletes it. `plainly` is as `object.__setattr__` does it."""
    cls = class_of(c, owner)
    if cls is None or fields.kind_of(owner) != "object":
        if isinstance(owner, Tuple):
            raise Raises(AttributeError, f"cannot set the attribute {name!r} of a tuple")
        raise Refusal(
            f"assigning to an attribute of {owner.describe()} is not supported",
            "Keep what changes in an object of a class of your own.",
        )
    if not plainly and structures.is_frozen(cls.object):
        raise Raises(AttributeError, f"cannot assign to field {name!r}")
    if not plainly and value is not UNBOUND and (hook := special(c, owner, "__setattr__")):
        c.invoke(hook, Static(name), value)
        return
    found = member(c, cls, name) if _overrides(c, cls, name) else None
    if isinstance(found, Static) and isinstance(found.object, property):
        setter = _inner(c, found, "fset")
        if setter is NONE and imitated(owner):
            raise Refusal(f"assigning to `.{name}` is not supported", "Make a new object.")
        if setter is NONE or value is UNBOUND:
            raise Raises(AttributeError, f"property {name!r} has no setter")
        c.invoke(setter, owner, value)
    elif found is not None:
        raise Refusal("a descriptor is not supported", _PLAIN_ADVICE)
    elif not cls.object.__dictoffset__ and not hasattr(cls.object, name):
        raise Raises(AttributeError, f"{owner.describe()} has no attribute {name!r}")
    else:
        fields.put(c, owner, ("field", name), value)


def instantiate(
    c: Lowering, cls: Static, args: list[Symbol], keywords: dict[str, Symbol]
) -> Symbol:
    python = cls.object
    if structures.is_enum(python):
        return c.run(algorithms.member_with, cls, *args)
    if structures.is_named_tuple(python):
        return generated.named_tuple(c, cls, args, keywords)
    if member(c, cls, "__new__") or type(python).__call__ is not type.__call__:
        raise Refusal(
            f"`{python.__name__}` has its own `__new__` or metaclass, which is not supported",
            "Make its objects outside the function, or do the work in `__init__`.",
        )
    if inspect.isabstract(python):
        raise Raises(TypeError, f"cannot instantiate the abstract class {python.__name__}")
    made = fields.new(c, "object", {}, cls)
    if initialiser := special(c, made, "__init__"):
        c.invoke(initialiser, *args, **keywords)
    elif args or keywords:
        raise Raises(TypeError, f"{python.__name__}() takes no arguments")
    return made
