"""Floats that depend on every part of an object, on their order, and on how many there are."""

from .expressions import value
from .kinds import ARRAY, FLOAT
from .scope import Place


def _entries(s, place):
    """A loop header over a container, its entry, and a weight that tells the entries apart."""
    kind = place.kind.parts()[0]
    position, entry = s.name("j"), Place(s.name("entry"), kind)
    source = {
        "list": f"enumerate({place})",
        "table": f"{place}.items()",
        "dict": f"enumerate({place}.values())",
    }[place.kind.form]
    return f"for {position}, {entry} in {source}", entry, f"math.cos({position} + 0.3)"


def _is_open_ended(kind):
    return kind.form in ("list", "table", "dict")


def checksum(s, place):
    if place.kind == FLOAT:
        return f"math.sin({place})"
    if place.kind == ARRAY:
        return f"math.sin({place}[0] + 0.5 * {place}.sum() - {place}[-1])"
    if _is_open_ended(place.kind):
        header, entry, weight = _entries(s, place)
        return f"sum([{weight} * {checksum(s, entry)} {header}])"
    parts = [checksum(s, Place(f"{place}{selector}", kind)) for selector, kind in place.kind.fields]
    return f"({' + '.join(f'{0.75 - k / 4} * {part}' for k, part in enumerate(parts))})"


def _with_arrays(s, scalar):
    return ", ".join(value(s, ARRAY) if shape else scalar for shape in s.returns)


def result(s):
    """The text after an early `return`."""
    terms = [f"0.5 * {checksum(s, place)}" for place in s.choose.shuffled(s.variables)[:2]]
    return _with_arrays(s, " + ".join(terms))


def return_everything(s):
    floats = [place for place in s.variables if place.kind == FLOAT]
    total = s.let("total", " + ".join(checksum(s, place) for place in floats))
    for k, place in enumerate(place for place in s.variables if place.kind != FLOAT):
        body, factor = s, str(0.5 + k / 8)
        if _is_open_ended(place.kind) and s.choose.chance(0.5):
            header, place, weight = _entries(s, place)
            body, factor = s.block(header), f"{factor} * {weight}"
        body.emit(f"{total} += {factor} * {checksum(s, place)}")
    s.emit(f"return {_with_arrays(s, total)}")
