"""What Python does for every class, for dataclasses and for enums."""

import copy
import dataclasses
from operator import eq, ge, gt, le, lt
from typing import Any

__all__ = ["eq", "ge", "gt", "le", "lt"]


def ignore(*args: Any, **keywords: Any) -> None:
    pass


def unchanged(value: Any) -> Any:
    return value


def compared(compare: Any, names: tuple[str, ...], a: Any, b: Any) -> Any:
    if type(a) is not type(b):
        return NotImplemented
    return compare(*[tuple([getattr(x, name) for name in names]) for x in (a, b)])


def member_with(enum: Any, value: Any) -> Any:
    for member in enum:
        if member is value if isinstance(value, enum) else member.value == value:
            return member
    raise ValueError("this is not the value of any member of the enum")


def member_named(enum: Any, name: str) -> Any:
    for member in enum:
        if member.name == name:
            return member
    raise KeyError(name)


def as_containers(value: Any, record: Any) -> Any:
    """`dataclasses.asdict` or `astuple`. `record` makes one from its names and values."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return record(names, [as_containers(getattr(value, name), record) for name in names])
    if isinstance(value, dict):
        return {key: as_containers(item, record) for key, item in value.items()}
    if isinstance(value, list):
        return [as_containers(item, record) for item in value]
    if isinstance(value, tuple):
        items = [as_containers(item, record) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return copy.deepcopy(value)


def asdict(value: Any) -> Any:
    return as_containers(value, lambda names, items: dict(zip(names, items, strict=True)))


def astuple(value: Any) -> Any:
    return as_containers(value, lambda _, items: tuple(items))
