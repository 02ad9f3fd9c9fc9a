"""`check_gradient`: each mode against finite differences."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from enzpy.errors import ArgumentError, MissingRuleError, UnsupportedError
from enzpy.testing import passes
from enzpy.testing.differences import TOLERANCES, require_slope
from enzpy.testing.leaves import like, products
from enzpy.testing.subject import ByPlace, Outcome, Subject, positions_of

_MODES = ("reverse", "forward", "batch", "second")
_DEFAULT_MODES = _MODES[:2]
_DIRECTIONS = 2
_WIDTH = 3  # not a power of two, so that a lane is left over


class _Claim(NamedTuple):
    """Along `direction`, the slope of the inner product with `weights` is the sum of `terms`."""

    weights: Outcome
    direction: Any
    terms: np.ndarray


class _Checker:
    def __init__(self, subject: Subject, rtol: float | None) -> None:
        self.subject, self.rtol = subject, rtol or TOLERANCES[subject.bits]
        arrays = (p for p in subject.moving if isinstance(subject.parts[p].leaves[0], np.ndarray))
        self.only_read = [place for place in arrays if place not in subject.written]

    def check(self, mode: str) -> None:
        subject = self.subject
        try:
            getattr(self, mode)()
        except UnsupportedError as error:
            # `autodiff` refuses a change of structure, which `vjp` and `jvp` accept.
            is_final = subject.on_copies or isinstance(error, MissingRuleError)
            if is_final or not subject.results or not subject.changes_structure():
                raise
            subject.check_only_the_result()
            self.only_read = []
            getattr(self, mode)()

    def reverse(self) -> None:
        subject = self.subject
        for target in subject.targets():
            weights = subject.weights(target)
            values, gradient = passes.reverse(subject, weights)
            self.judge_values("reverse", values)
            self.judge_gradients("reverse", target, [(weights, gradient)] * _DIRECTIONS)
            if not self.only_read:
                continue
            # From zeros, a rule that assigns to a shadow looks like one that adds to it.
            earlier = {place: gradient[place] for place in self.only_read}
            _, twice = passes.reverse(subject, weights._replace(final=weights.final | earlier))
            for place in self.only_read:
                what = f"{self.slope('reverse', place, target)} is not added to the shadow"
                self.require_close(twice[place], 2 * gradient[place], what)

    def forward(self) -> None:
        for place in self.subject.moving:
            found = []
            for direction in self.directions(place, _DIRECTIONS):
                values, tangents = passes.forward(self.subject, {place: direction}, {})
                self.judge_values("forward", values)
                found.append((direction, tangents))
            self.judge_tangents("forward", place, found)

    def batch(self) -> None:
        subject = self.subject
        for target in subject.targets():
            weights = [subject.weights(target) for _ in range(_WIDTH)]
            values, gradients = passes.reverse_batch(subject, weights)
            self.judge_values("reverse batch", values)
            self.judge_gradients("reverse batch", target, [*zip(weights, gradients, strict=True)])
        for place in subject.moving:
            directions = self.directions(place, _WIDTH)
            values, tangents = passes.forward_batch(subject, [{place: d} for d in directions])
            self.judge_values("forward batch", values)
            self.judge_tangents("forward batch", place, [*zip(directions, tangents, strict=True)])

    def second(self) -> None:
        subject = self.subject
        for target in subject.targets():
            weights = subject.weights(target)
            hessian_times = passes.second(subject, weights)
            for first in subject.moving:
                tangents = {first: subject.direction(first)}
                product = hessian_times(tangents)

                def slopes(shifts: ByPlace, tangents: ByPlace = tangents) -> Outcome:
                    return passes.forward(subject, tangents, shifts)[1]

                for place in subject.moving:
                    claims = [
                        _Claim(weights, direction, products(direction, product[place]))
                        for direction in self.directions(place, _DIRECTIONS)
                    ]
                    what = (
                        f"in second mode, the slope by {subject.name(place)} of the slope by "
                        f"{subject.name(first)}{subject.describe(target)}"
                    )
                    self.judge(what, slopes, place, claims)

    def directions(self, place: int, count: int) -> list[Any]:
        return [self.subject.direction(place) for _ in range(count)]

    def judge_values(self, mode: str, values: Outcome) -> None:
        subject = self.subject
        for number in subject.results:
            what = f"in {mode} mode, the value differs from Python's"
            self.require_close(values.result[number], subject.expected.result[number], what)
        for place, expected in subject.expected.final.items():
            contents = f"the final contents of {subject.name(place)}"
            what = f"in {mode} mode, {contents} differ from Python's"
            self.require_close(values.final[place], expected, what)

    def judge_gradients(
        self, mode: str, target: int | None, found: list[tuple[Outcome, ByPlace]]
    ) -> None:
        for place in self.subject.moving:
            claims = []
            for weights, gradient in found:
                direction = self.subject.direction(place)
                claims.append(_Claim(weights, direction, products(direction, gradient[place])))
            self.judge(self.slope(mode, place, target), self.subject.plain, place, claims)

    def judge_tangents(self, mode: str, place: int, found: list[tuple[Any, Outcome]]) -> None:
        subject = self.subject
        for target in subject.targets():
            weights = subject.weights(target)
            claims = [_Claim(weights, d, weights.products(tangents)) for d, tangents in found]
            self.judge(self.slope(mode, place, target), subject.plain, place, claims)
        for direction, tangents in found:
            for other in self.only_read:
                expected = like(subject.parts[other].value, direction if other == place else 0)
                what = (
                    f"in {mode} mode, {subject.name(other)} is only read, but its tangent changes"
                )
                self.require_close(tangents.final[other], expected, what)

    def slope(self, mode: str, place: int, target: int | None) -> str:
        subject = self.subject
        return f"in {mode} mode, the slope by {subject.name(place)}{subject.describe(target)}"

    def judge(
        self, what: str, function: Callable[[ByPlace], Outcome], place: int, claims: list[_Claim]
    ) -> None:
        # The slope in any one direction may happen to be near zero.
        size = np.sqrt(np.mean([np.sum(claim.terms**2) for claim in claims]))
        for claim in claims:

            def along(t: float, claim: _Claim = claim) -> np.ndarray:
                return claim.weights.products(function({place: t * claim.direction}))

            require_slope(what, along, claim.terms.sum(), self.rtol * size, self.subject.bits)

    def require_close(self, got: Any, expected: Any, what: str) -> None:
        if np.shape(got) != np.shape(expected):
            raise AssertionError(f"{what}: shape {np.shape(got)}, not {np.shape(expected)}")
        sizes = np.abs(np.ravel(expected))
        floor = self.rtol * sizes[np.isfinite(sizes)].max(initial=0)
        np.testing.assert_allclose(got, expected, self.rtol, floor, err_msg=what)


def _chosen(modes: str | Iterable[str]) -> list[str]:
    chosen = [*modes] if isinstance(modes, Iterable) and not isinstance(modes, str) else [modes]
    if not chosen or any(mode not in _MODES for mode in chosen):
        raise ArgumentError(f"modes takes one or more of {_MODES}, not {modes!r}")
    return chosen


def check_gradient(
    f: Any,
    *args: Any,
    argnums: int | Sequence[int] | None = None,
    modes: str | Iterable[str] | None = None,
    rtol: float | None = None,
    seed: int = 0,
) -> None:
    """Raise `AssertionError` unless enzpy agrees with finite differences of `f` as plain Python.

    It compares the result and the final contents of the floats that `f` writes, and their slopes in
    random directions for each part of each argument in `argnums` (by default, each one that holds
    floats and is not `Const`). `rtol` is 1e-6 by default, or 1e-2 if anything is in single
    precision. Neither the arguments nor the object of a method are modified. If `f` changes the
    structure of an argument in a way that `autodiff` refuses, only the result is checked.

    `modes` names any of "reverse", "forward", "batch" (in both directions) and "second" (`hvp`,
    against differences of forward mode). The default is the first two, leaving out one for which a
    custom rule is missing.
    """
    chosen = _DEFAULT_MODES if modes is None else _chosen(modes)
    missing = []
    with np.errstate(all="ignore"):
        subject = Subject(f, args, positions_of(f, args, argnums), np.random.default_rng(seed))
        checker = _Checker(subject, rtol)
        for mode in chosen:
            try:
                checker.check(mode)
            except MissingRuleError as error:
                missing.append(error)
                if modes is not None or len(missing) == len(chosen):
                    raise
