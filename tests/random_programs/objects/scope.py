"""The variables at one point of a program, and the paths from them to each object."""

from dataclasses import dataclass, field

from ..scope import Module, Scope
from .kinds import FLOAT, Kind


@dataclass
class ObjectModule(Module):
    size: int = 0  # of every array
    kinds: list = field(default_factory=list)  # those that new variables take, but for floats
    features: list = field(default_factory=list)  # the kinds of function that it defines


@dataclass(frozen=True)
class Place:
    """A variable, or something inside one."""

    text: str
    kind: Kind
    assignable: bool = True

    def __str__(self):
        return self.text


@dataclass
class ObjectScope(Scope):
    variables: list = field(default_factory=list)
    procedures: list = field(default_factory=list)  # as `functions`, but with effects
    resizable: bool = True  # False while a list or dict is iterated over
    in_main: bool = True  # False in the functions that `f` calls

    def declare(self, kind, value):
        return self.bind(kind, self.let(kind.stem, value))

    def bind(self, kind, name=None):
        """Lists a variable that the caller binds, such as a parameter."""
        self.variables.append(Place(name or self.name(kind.stem), kind))
        return self.variables[-1]

    def integer(self):
        """Never negative, and seldom known before the program runs."""
        if not self.ints:
            return str(self.choose.integer(0, 2))
        return str(self.choose.recent(self.ints) + self.choose.one_of(0, 0, 1, 2))

    def index(self, sequence):
        if self.choose.chance(0.7 if "[" in sequence.text else 0.3):
            return self.choose.one_of("0", "-1")
        return f"{self.integer()} % len({sequence})"

    def key(self):
        return f"{self.integer()} % 3"

    def holders(self, wanted):
        return [v for v in self.variables if any(map(wanted, _reachable(v.kind)))]

    def has(self, kind):
        return bool(self.holders(lambda found: found == kind))

    def place(self, kind):
        return self.place_where(lambda found: found == kind)

    def place_where(self, wanted, root=None):
        """A random path to something whose kind is wanted."""
        place = root or self.choose.recent(self.holders(wanted))
        while True:
            steps = [step for step in _steps(place.kind) if any(map(wanted, _reachable(step[1])))]
            if wanted(place.kind) and (not steps or self.choose.chance(0.5)):
                return place
            selector, kind = self.choose.pick(steps)
            text = f"{place}{selector or f'[{self.index(place)}]'}"
            place = Place(text, kind, place.kind.mutable)

    def float_in(self, root):
        """Any float will do if `root` is a dict that may be empty."""
        return self.place_where(FLOAT.__eq__, root if FLOAT in _reachable(root.kind) else None)

    def target(self, kind):
        """A place that can be assigned to, or else a new variable's name."""
        for _ in range(8):
            if (place := self.place(kind)).assignable:
                return place
        return Place(self.name(kind.stem), kind)

    def float_variable(self):
        return self.choose.recent([v for v in self.variables if v.kind == FLOAT])


def _steps(kind):
    """(selector, kind) of each part that is certainly there. No selector means an index."""
    return [(None, kind.item)] if kind.form in ("list", "array") else list(kind.fields)


def _reachable(kind):
    return [kind, *(inner for _, part in _steps(kind) for inner in _reachable(part))]
