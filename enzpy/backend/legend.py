"""Says which parts of the user's structures the flat values of a printed module stand for."""

from collections.abc import Iterator

from enzpy import interface
from enzpy.data import packing
from enzpy.data.structures import Route
from enzpy.interface import Constant, Either, Named, Result, Rows


def spelled(route: Route) -> str:
    """As Python would index it, with `[:]` for every item of a list."""
    words = []
    for action, key in route:
        if action in packing.GATHERS:
            words.append(spelled((packing.EACH, *key[0])))
        elif action == "box":
            words.append(spelled(key[0]))
        elif action in ("field", "attribute"):
            words.append(f".{key}")
        elif action in ("item", "entry", "column"):
            words.append(f"[{key!r}]")
        else:
            words.append({"each": "[:]", "nth": f".values()[{key}]", "parts": ""}[action])
    return "".join(words)


def _label(key: Constant | Named) -> str:
    if isinstance(key, Constant):
        return repr(key.value)
    return getattr(key.value, "__name__", None) or f"{type(key.value).__name__}.{key.value.name}"


def result_parts(form: Result, name: str) -> Iterator[str]:
    """One for each leaf, in order."""
    if isinstance(form, interface.Sequence):
        for number, item in enumerate(form.items):
            yield from result_parts(item, name + _step_to(form, number))
    elif isinstance(form, Rows):
        yield from result_parts(form.item, f"{name}[:]")
    elif isinstance(form, Either):
        yield f"`{name}` as an index into ({', '.join(map(_label, form.options))})"
    elif not isinstance(form, Constant | Named):
        yield f"`{name}`"


def _step_to(form: interface.Sequence, number: int) -> str:
    if form.container == "object":
        return f".{form.keys[number].value}"
    if form.container == "sparse":
        return (".data", ".shape")[number] if number < 2 else f".pattern[{number - 2}]"
    if form.container in ("dict", "set"):
        return f"[{_label(form.keys[number])}]"
    return (".keys()", ".values()")[number] if form.container.endswith("table") else f"[{number}]"
