"""The call that is being checked, and what plain Python makes of it."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from enzpy import kinds
from enzpy.annotations import Const
from enzpy.api import copies, results
from enzpy.api.arguments import name_of, require_floats
from enzpy.api.dispatch import Site
from enzpy.errors import ArgumentError
from enzpy.overlap import is_writable, mirrored, overlap_groups
from enzpy.shadows import holds_floats
from enzpy.testing.leaves import filled, is_inexact, leaves_of, like, products, random_like

ByPlace = dict[int, Any]  # a place is the number of a leaf of the arguments


class Outcome(NamedTuple):
    """What a call gives, or a derivative or weights of the same form. Zeros may be left out."""

    result: dict[int, Any]  # by the number of the leaf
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


class Subject:
    def __init__(
        self, f: Any, args: Sequence[Any], positions: Sequence[int], rng: np.random.Generator
    ) -> None:
        self.f, self.rng = f.val if type(f) is Const else f, rng
        self.values = tuple(copies.bare_or_const(self.f, args)[0])
        self.leaves = leaves_of(self.values)
        self.owners = [i for i, value in enumerate(self.values) for _ in leaves_of(value)]
        self.arrays = [p for p, leaf in enumerate(self.leaves) if isinstance(leaf, np.ndarray)]
        if any(len(group) > 1 for group in overlap_groups([self.leaves[p] for p in self.arrays])):
            raise ArgumentError(
                "check_gradient moves each argument by itself, so they must not share memory"
            )
        floats = [p for p, leaf in enumerate(self.leaves) if is_inexact(leaf)]
        self.moving = [p for p in floats if self.owners[p] in positions and np.size(self.leaves[p])]
        self.form = self._result_form()
        self.expected = self.plain({})
        # Each leaf of the result that may be a float, although Python may have an int there.
        self.results = [n for n, leaf in enumerate(leaves_of(self.form)) if leaf is not None]
        self.written = [
            place
            for place in self._changed()
            if place in floats and not isinstance(args[self.owners[place]], Const)
        ]
        shadowed = {*positions, *(self.owners[place] for place in self.written)}
        self.has_shadow = [position in shadowed for position in range(len(args))]
        self.shadowed = [place for place in floats if self.owners[place] in shadowed]
        if not self.moving or not (self.results or self.written):
            raise ArgumentError(
                "there is nothing to check: an argument must hold floats, and so must the result "
                "or an argument that the function writes"
            )
        every = [*self.leaves, *self.expected.result.values()]
        self.bits = min(np.finfo(np.result_type(leaf)).bits for leaf in every if is_inexact(leaf))

    def _result_form(self) -> Any:
        """The structure of the result, with None for each leaf that has no derivative."""
        inactive = [False] * len(self.values)
        request = copies.request_for_copies(inactive, with_primal=True, seeded="none")
        code = Site.of(self.f, request).resolve(self.f, self.values)[0]
        return results.rebuild_tangent(code.interface.result, repeat(0.0))

    def _changed(self) -> list[int]:
        """The arrays that `f` writes. At the point itself, a write may happen to change nothing."""
        found = set()
        for shifts in ({}, {place: 1e-3 * self.direction(place) for place in self.moving}):
            before = self.copies(shifts)
            try:
                after = self.plain(shifts).final
            except Exception:  # The nearby point is outside the domain.
                continue
            found |= {
                place
                for place in self.arrays
                if is_inexact(before[place])
                and not np.array_equal(before[place], after[place], equal_nan=True)
            }
        return sorted(found)

    def name(self, place: int) -> str:
        return name_of(self.f, self.owners[place])

    def copies(self, shifts: ByPlace) -> list[Any]:
        """The leaves, private and moved by `shifts`."""
        leaves = list(self.leaves)
        for place, copy in zip(
            self.arrays, mirrored([leaves[p] for p in self.arrays], copy=True), strict=True
        ):
            leaves[place] = copy
        for place, shift in shifts.items():
            leaf = leaves[place]
            if isinstance(leaf, np.ndarray) and is_writable(leaf) and not overlap_groups([leaf]):
                leaf += shift
            else:
                leaves[place] = like(leaf, leaf + shift)
        return leaves

    def outcome(self, result: Any, leaves: list[Any]) -> Outcome:
        return Outcome(dict(enumerate(leaves_of(result))), {p: leaves[p] for p in self.arrays})

    def plain(self, shifts: ByPlace) -> Outcome:
        leaves = self.copies(shifts)
        function = kinds.python_function(self.f) or self.f
        return self.outcome(function(*filled(self.values, leaves)), leaves)

    def direction(self, place: int) -> Any:
        """A random direction for one leaf, of about the size of that leaf."""
        leaf = self.leaves[place]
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
