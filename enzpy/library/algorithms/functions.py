"""The functions that `operator` and `functools` make."""

from typing import Any


def items_at(keys: tuple[Any, ...], owner: Any, /) -> Any:
    return owner[keys[0]] if len(keys) == 1 else tuple([owner[key] for key in keys])


def _attribute_at(owner: Any, names: tuple[str, ...]) -> Any:
    return _attribute_at(getattr(owner, names[0]), names[1:]) if names else owner


def attributes_at(paths: tuple[tuple[str, ...], ...], owner: Any, /) -> Any:
    if len(paths) == 1:
        return _attribute_at(owner, paths[0])
    return tuple([_attribute_at(owner, names) for names in paths])


def call_method(name: str, args: tuple[Any, ...], keywords: dict[str, Any], owner: Any, /) -> Any:
    return getattr(owner, name)(*args, **keywords)


class Compared:
    """What `cmp_to_key` wraps an item in."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, compare: Any, obj: Any) -> None:
        self.compare, self.obj = compare, obj

    def __lt__(self, other: Any) -> Any:
        return self.compare(self.obj, other.obj) < 0

    def __le__(self, other: Any) -> Any:
        return self.compare(self.obj, other.obj) <= 0

    def __gt__(self, other: Any) -> Any:
        return self.compare(self.obj, other.obj) > 0

    def __ge__(self, other: Any) -> Any:
        return self.compare(self.obj, other.obj) >= 0

    def __eq__(self, other: Any) -> Any:
        return self.compare(self.obj, other.obj) == 0


def may_hold_floats(key: Any) -> bool:
    """Whether equal keys may differ in their derivatives."""
    return any(map(may_hold_floats, key)) if isinstance(key, tuple) else isinstance(key, float)


def cached(function: Any, /) -> Any:
    table: dict[Any, Any] = {}

    def call(*args: Any, **keywords: Any) -> Any:
        key = (*args, *keywords.items())
        if may_hold_floats(key):
            return function(*args, **keywords)
        if key not in table:
            table[key] = function(*args, **keywords)
        return table[key]

    return call


def recently_cached(most: int, function: Any, /) -> Any:
    """Each value is kept with the time of its last use, so that a hit moves nothing."""
    table: dict[Any, Any] = {}
    clock = 0

    def call(*args: Any, **keywords: Any) -> Any:
        nonlocal clock
        key = (*args, *keywords.items())
        if may_hold_floats(key):
            return function(*args, **keywords)
        value = table[key][1] if key in table else function(*args, **keywords)
        clock += 1
        table[key] = clock, value
        if len(table) > most:
            del table[min(table.items(), key=lambda entry: entry[1][0])[0]]
        return value

    return call
