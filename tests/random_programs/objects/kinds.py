"""The types of a program's variables, and the classes that define its records."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """A variable, a field and the items of a container each keep one kind throughout."""

    form: str  # float, array, list, table (integer keys), tuple, record or dict (string keys)
    stem: str  # of its variables' names
    item: "Kind | None" = None
    fields: tuple = ()  # (the text that selects it, its kind)
    template: str = ""  # builds one from its fields
    mutable: bool = False

    def parts(self):
        return [self.item] if self.item else [kind for _, kind in self.fields]

    def within(self):
        """This kind, and those of all that it holds."""
        return [self, *(inner for part in self.parts() for inner in part.within())]


def list_of(item):
    return Kind("list", f"{item.stem}s", item, mutable=True)


def table_of(item):
    return Kind("table", "table", item, mutable=True)


def dict_of(item):
    fields = (("['left']", item), ("['right']", item))
    return Kind("dict", "named", None, fields, "{{'left': {}, 'right': {}}}", mutable=True)


def _tuple(stem, first, second):
    return Kind("tuple", stem, None, (("[0]", first), ("[1]", second)), "({}, {})")


def _record(name, mutable=False, **fields):
    template = f"{name}({', '.join('{}' for _ in fields)})"
    selected = tuple((f".{field}", kind) for field, kind in fields.items())
    return Kind("record", name.lower(), None, selected, template, mutable)


FLOAT = Kind("float", "t")
ARRAY = Kind("array", "u", FLOAT, mutable=True)  # all of one length
FLOATS = Kind("list", "values", FLOAT, mutable=True)
ROWS = Kind("list", "rows", FLOATS, mutable=True)
PAIR = _tuple("pair", FLOAT, FLOAT)
TAGGED = _tuple("tagged", FLOAT, ARRAY)
VEC = _record("Vec", p=FLOAT, q=FLOAT)
SAMPLE = _record("Sample", weight=FLOAT, data=ARRAY)
CELL = _record("Cell", mutable=True, level=FLOAT, rate=FLOAT)
BODY = _record("Body", mutable=True, mass=FLOAT, position=VEC, state=ARRAY)
TRACK = _record("Track", mutable=True, cell=CELL, history=FLOATS)

_CLASSES = {
    "Vec": """
@dataclass(frozen=True)
class Vec:
    p: float
    q: float
    def __add__(self, other):
        return Vec(self.p + other.p, self.q + other.q)
    def __sub__(self, other):
        return Vec(self.p - other.p, self.q - other.q)
    def __mul__(self, factor):
        return Vec(self.p * factor, self.q * factor)
    def __rmul__(self, factor):
        return self * factor
    def __neg__(self):
        return Vec(-self.p, -self.q)
    def dot(self, other):
        return self.p * other.p + self.q * other.q
""",
    "Sample": """
class Sample(NamedTuple):
    weight: float
    data: np.ndarray
""",
    "Cell": """
class Cell:
    def __init__(self, level, rate):
        self.level = level
        self.rate = rate
    @property
    def flow(self):
        return math.sin(self.level * self.rate)
    def push(self, amount):
        self.level += 0.5 * math.sin(amount + self.rate)
    def absorb(self, other):
        self.level = 0.5 * self.level + other.flow
        other.rate = math.cos(other.level)
    def higher(self, other):
        return self if self.level > other.level + 0.05 else other
""",
    "Body": """
class Body:
    def __init__(self, mass, position, state):
        self.mass = mass
        self.position = position
        self.state = state
    @property
    def flow(self):
        return math.sin(self.mass * self.state[0] + self.position.p)
    def push(self, amount):
        self.position = 0.5 * self.position + Vec(math.sin(amount), self.flow)
        self.state[0] += 0.5 * math.sin(amount * self.mass)
    def absorb(self, other):
        self.state[-1] = math.sin(self.mass + other.state[0])
        other.mass = 0.5 * other.mass + math.cos(other.state[-1])
    def higher(self, other):
        if self.mass > other.mass + 0.05:
            return self
        return other
""",
    "Track": """
class Track:
    def __init__(self, cell, history):
        self.cell = cell
        self.history = history
    @property
    def flow(self):
        return math.sin(self.history[-1] + self.cell.level)
    def push(self, amount):
        self.cell.push(amount)
        self.history[0] = self.flow
    def absorb(self, other):
        self.cell, other.cell = other.cell, self.cell
        self.push(other.flow)
    def higher(self, other):
        return self if self.cell.higher(other.cell) is self.cell else other
""",
}
_IMPORTS = {"Vec": "from dataclasses import dataclass", "Sample": "from typing import NamedTuple"}


def has_methods(kind):
    """`flow`, `push`, `absorb` and `higher`, which every mutable class defines."""
    return kind.form == "record" and kind.mutable


def preamble(code):
    """The imports and classes that this code needs."""
    used = [name for name in _CLASSES if re.search(rf"\b{name}\(", code)]
    imports = [_IMPORTS[name] for name in used if name in _IMPORTS]
    return ["import math", *imports, "import numpy as np", *(_CLASSES[name] for name in used)]
