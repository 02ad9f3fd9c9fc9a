"""The call that is being checked, and what plain Python makes of it."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import compress
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from enzpy import interface
from enzpy.api import copies
from enzpy.api.arguments import name_of, require_floats
from enzpy.api.dispatch import Site
from enzpy.backend.legend import spelled
from enzpy.data import kinds, structures
from enzpy.data.overlap import overlap_groups
from enzpy.data.shadows import holds_floats
from enzpy.data.structures import Route
from enzpy.errors import ArgumentError
from enzpy.interface import Result, Rows
from enzpy.marks.annotations import Const
from enzpy.testing.leaves import (
    Outline,
    is_inexact,
    like,
    products,
    random_like,
    unshared,
)

ByPlace = dict[int, Any]  # a place is the number of a part of the arguments


class Outcome(NamedTuple):
    """What a call gives, or a derivative or weights of the same form. Zeros may be left out."""

    result: dict[int, Any]  # by the number of the part
    final: ByPlace

    def products(self, other: "Outcome") -> np.ndarray:
        pairs = zip(self, other, strict=True)
        terms = [products(mine[key], theirs[key]) for mine, theirs in pairs for key in mine]
        return np.concatenate(terms)


def positions_of(f: Any, args: Sequence[Any], argnums: int | Sequence[int] | None) -> list[int]:
    if argnums is None:
        return [i for i, arg in enumerate(args) if not isinstance(arg, Const) and holds_floats(arg)]
    positions = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(0 <= position < len(args) for position in positions):
        raise ArgumentError(f"argnums is {argnums!r}, but there are {len(args)} arguments")
    for position in positions:
        require_floats(f, position, args[position])
    return positions


def _has_seed(form: Result, route: Route) -> bool:
    """Whether this leaf of the result may be a float, although Python may have an int there."""
    for action, key in route:
        if isinstance(form, interface.Sequence) and form.container == "dict table":
            form = form.items[1]
        if isinstance(form, interface.Sequence) and form.container == "sparse":
            form = form.items[0]
        elif isinstance(form, Rows):
            form = form.item
        elif isinstance(form, interface.Sequence) and form.items:
            keys = [each.value for each in form.keys]
            form = form.items[key if action in ("item", "nth") else keys.index(key)]
    return interface.has_seeds(form)


def _private(f: Any) -> Any:
    """A method may change its object, so each call gets its own."""
    if type(f) is MethodType:
        return MethodType(f.__func__, _private(f.__self__))
    if type(f) is partial:
        args, keywords = _private((f.args, f.keywords))
        return partial(_private(f.func), *args, **keywords)
    return f if structures.parts_of(f) is None else Outline(f).moved({})


class Subject:
    def __init__(
        self, f: Any, args: Sequence[Any], positions: Sequence[int], rng: np.random.Generator
    ) -> None:
        self.f, self.rng = f.val if type(f) is Const else f, rng
        self.outlines = list(map(Outline, copies.bare_or_const(self.f, args)[0]))
        self.parts = [part for outline in self.outlines for part in outline.parts]
        self.owners = [n for n, outline in enumerate(self.outlines) for _ in outline.parts]
        floats = [place for place, part in enumerate(self.parts) if np.size(part.value)]
        self.moving = [place for place in floats if self.owners[place] in positions]
        form = self._result_form()
        value = self._call(values := self.copies({}))
        self.result = Outline(unshared(value), partial(_has_seed, form))
        self.expected = self.outcome(value, values)
        self.results = list(self.expected.result)
        changed = self._changed()
        self._require_apart(changed)
        self.written = [p for p in changed if not isinstance(args[self.owners[p]], Const)]
        self.on_copies = False
        shadowed = {*positions, *(self.owners[place] for place in self.written)}
        self.has_shadow = [position in shadowed for position in range(len(args))]
        if not self.moving or not (self.results or self.written):
            raise ArgumentError(
                "there is nothing to check: an argument must hold floats, and so must the result "
                "or an argument that the function writes"
            )
        every = [part.value for part in (*self.parts, *self.result.parts)]
        self.bits = min(np.finfo(np.result_type(leaf)).bits for leaf in every if is_inexact(leaf))

    def _result_form(self) -> Result:
        inactive = [False] * len(self.outlines)
        request = copies.request_for_copies(inactive, with_primal=True, seeded="none")
        code = Site.of(self.f, request).resolve(self.function(), self.copies({}))[0]
        return code.interface.result

    def _changed(self) -> list[int]:
        """What `f` writes. At the point itself, a write may happen to change nothing."""
        found = set()
        for shifts in ({}, {place: 1e-3 * self.direction(place) for place in self.moving}):
            before = self.read(self.copies(shifts))
            try:
                after = self.plain(shifts).final
            except Exception:  # The nearby point is outside the domain.
                continue
            found |= {p for p in before if not np.array_equal(before[p], after[p], equal_nan=True)}
        return sorted(found)

    def changes_structure(self) -> bool:
        """Whether `f` puts other arrays in an argument with a shadow, or adds or removes floats."""
        shadowed = tuple(compress(values := self.copies({}), self.has_shadow))
        before = Outline(shadowed).holders
        self._call(values)
        after = Outline(shadowed).holders
        return before.keys() != after.keys() or any(after[x] is not before[x] for x in before)

    def check_only_the_result(self) -> None:
        self.on_copies, self.written = True, []
        self.expected = self.expected._replace(final={})

    def _require_apart(self, written: list[int]) -> None:
        """Each argument is copied alone. A part that it shares otherwise may only be read."""
        held = [
            (place, self.outlines[self.owners[place]].holders[route])
            for place, part in enumerate(self.parts)
            for route in part.routes
        ]
        arrays = [(place, x) for place, x in held if isinstance(x, np.ndarray)]
        groups = overlap_groups([x for _, x in arrays])
        shared = {arrays[number][0] for group in groups if len(group) > 1 for number in group}
        counts = Counter(key for _, key in {(self.owners[place], id(x)) for place, x in held})
        shared |= {place for place, x in held if x is not None and counts[id(x)] > 1}
        whole = [place for place in sorted(shared) if not self.parts[place].pattern]
        for place in [*sorted(shared.intersection(written)), *whole[1:]]:
            raise ArgumentError(
                "check_gradient moves each argument by itself, so they must not share memory, "
                f"as {self.name(place)} does"
            )

    def name(self, place: int) -> str:
        name, pattern = name_of(self.f, self.owners[place]), self.parts[place].pattern
        return f"{name} at `{spelled(pattern)}`" if pattern else name

    def function(self) -> Any:
        return _private(self.f)

    def copies(self, shifts: ByPlace) -> list[Any]:
        """The arguments, private and moved by `shifts`."""
        by_part = {self.parts[place]: shift for place, shift in shifts.items()}
        return [outline.moved(by_part) for outline in self.outlines]

    def shadows(self, given: ByPlace) -> list[Any]:
        by_part = {self.parts[place]: numbers for place, numbers in given.items()}
        return [outline.filled(by_part) for outline in self.outlines]

    def read(self, values: Sequence[Any]) -> ByPlace:
        """The parts of structures like the arguments."""
        return {p: part.read(values[self.owners[p]]) for p, part in enumerate(self.parts)}

    def outcome(self, result: Any, values: Sequence[Any]) -> Outcome:
        found = {number: part.read(result) for number, part in enumerate(self.result.parts)}
        return Outcome(found, self.read(values))

    def _call(self, values: Sequence[Any]) -> Any:
        return (kinds.python_function(self.f) or self.function())(*values)

    def plain(self, shifts: ByPlace) -> Outcome:
        values = self.copies(shifts)
        return self.outcome(self._call(values), values)

    def direction(self, place: int) -> Any:
        """A random direction for one part, of about the size of that part."""
        leaf = self.parts[place].value
        sizes = np.abs(np.where(np.isfinite(leaf), leaf, 0)).astype(float)
        scale = np.sqrt(np.mean(sizes**2))
        scale = scale if 0 < scale < np.inf else 1.0
        return like(leaf, scale * random_like(leaf, self.rng, signed=True))

    def targets(self) -> list[int | None]:
        """None stands for the result. Each is checked alone, so that none drowns another."""
        return [*([None] if self.results else []), *self.written]

    def weights(self, target: int | None) -> Outcome:
        if target is not None:
            final = self.expected.final[target]
            # A table often keeps infinities at its border.
            weights = random_like(final, self.rng, signed=False) * np.isfinite(final)
            return Outcome({}, {target: like(final, weights)})
        result = self.expected.result
        return Outcome({n: random_like(result[n], self.rng, False) for n in self.results}, {})

    def describe(self, target: int | None) -> str:
        return "" if target is None else f" of the final contents of {self.name(target)}"
