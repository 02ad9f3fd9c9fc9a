"""What the generator knows at one point of a program, and where it writes the next line.

The generator knows the arguments' actual sizes and the range of every integer. So an index can be
in range by arithmetic that a compiler can prove, or only for these arguments.
"""

from collections import Counter
from dataclasses import dataclass, field, replace

from .choices import Choices

MAX_DEPTH = 3
MAX_TRIPS = 40  # no general loop is opened in code that already runs this often


@dataclass(frozen=True)
class Int:
    """An integer expression that needs no parentheses, with its least and greatest value."""

    text: str
    low: int
    high: int

    @classmethod
    def literal(cls, value):
        return cls(str(value), value, value)

    def __str__(self):
        return self.text

    def __add__(self, offset):
        if offset == 0:
            return self
        text = f"({self} {'+' if offset > 0 else '-'} {abs(offset)})"
        return Int(text, self.low + offset, self.high + offset)

    def __sub__(self, offset):
        return self + -offset

    def indexes(self, size):
        return -size <= self.low and self.high < size


@dataclass(frozen=True)
class Array:
    """A float array. A name is only ever rebound to an array of the same shape."""

    name: str
    shape: tuple[int, ...]
    writable: bool = True  # False where it may be a global, which must hold no active values

    def __str__(self):
        return self.name


@dataclass(frozen=True)
class IndexArray:
    name: str
    size: int
    low: int
    high: int


@dataclass
class Module:
    """What the functions of one program share."""

    choose: Choices
    global_floats: list = field(default_factory=list)
    global_ints: list = field(default_factory=list)
    global_arrays: list = field(default_factory=list)
    helpers: list = field(default_factory=list)
    definitions: list = field(default_factory=list)  # the text of each finished function
    # One at most, because a hoisted check may change which of two faults is met first.
    faults_left: int = 0
    names: Counter = field(default_factory=Counter)


@dataclass
class Scope:
    """Only variables that are certainly bound are listed. Blocks work on copies of the lists."""

    module: Module
    returns: tuple = ()
    lines: list = field(default_factory=list)
    floats: list = field(default_factory=list)
    ints: list = field(default_factory=list)
    cursors: list = field(default_factory=list)  # the ints that may be assigned, within range
    indices: list = field(default_factory=list)  # the ints that enclosing loops count with
    bools: list = field(default_factory=list)
    arrays: list = field(default_factory=list)
    index_arrays: list = field(default_factory=list)
    functions: list = field(default_factory=list)  # from one float to a float
    depth: int = 0
    call_depth: int = 0
    trips: int = 1  # how often this point may run
    in_loop: bool = False

    @property
    def choose(self):
        return self.module.choose

    def name(self, stem):
        self.module.names[stem] += 1
        return f"{stem}{self.module.names[stem]}"

    def emit(self, *lines):
        self.lines.extend("    " * (self.depth + 1) + line for line in lines)

    def let(self, stem, value):
        """Binds a new variable, which random code cannot use until it is listed."""
        name = self.name(stem)
        self.emit(f"{name} = {value}")
        return name

    def copy(self, **changes):
        lists = {k: list(v) for k, v in vars(self).items() if isinstance(v, list) and k != "lines"}
        return replace(self, **{**lists, **changes})

    def block(self, header):
        self.emit(f"{header}:")
        return self.copy(depth=self.depth + 1)

    def loop(self, header, trips, index=None):
        body = self.block(header)
        body.trips, body.in_loop = self.trips * max(trips, 1), True
        if index is not None:
            body.ints.append(index)
            body.indices.append(index)
        return body

    def over(self, start, stop, backwards=False, step=1, name=None):
        """Opens a loop over `range(start, stop, step)`; returns its body and its variable."""
        start, stop = (Int.literal(v) if isinstance(v, int) else v for v in (start, stop))
        index = Int(name or self.name("i"), start.low, max(start.low, stop.high - 1))
        bounds = [start, stop, step] if step > 1 else [stop] if start.text == "0" else [start, stop]
        values = f"range({', '.join(map(str, bounds))})"
        if backwards and self.choose.chance(0.6):
            before = -1 if start.text == "0" else start - 1
            values = f"range({stop - 1}, {before}, {-step})"
        elif backwards:
            values = f"reversed({values})"
        return self.loop(f"for {index} in {values}", stop.high - start.low, index), index

    def size(self, array, axis=0):
        """One of the ways to spell an array's extent, among them an unrelated equal integer."""
        extent = array.shape[axis]
        equal = [v for v in self.ints if v.low == v.high == extent and v not in self.indices]
        if equal and self.choose.chance(0.3):
            return self.choose.pick(equal)
        if axis == 0 and self.choose.chance(0.7):
            return Int(f"len({array})", extent, extent)
        return Int(f"{array}.shape[{axis}]", extent, extent)

    def find(self, rank=None, shape=None, writable=False, besides=()):
        return [
            array
            for array in self.arrays
            if rank in (None, len(array.shape))
            and shape in (None, array.shape)
            and (array.writable or not writable)
            and array not in besides
        ]

    def array(self, **wanted):
        return self.choose.recent(self.find(**wanted))

    def can_branch(self):
        return self.depth + self.call_depth < MAX_DEPTH

    def can_loop(self):
        return self.can_branch() and self.trips < MAX_TRIPS

    def has_matrix(self):
        return bool(self.find(rank=2, writable=True))
