"""Compares enzpy's answers for a case with the reference."""

import itertools
from functools import partial

import numpy as np

import enzpy
from tests.corpus import oracle
from tests.corpus.kit import Case
from tests.corpus.oracle import flatten, pick

SCALARS = (float, complex, np.inexact)


class Annotated(list):
    """Annotations, and the shadows that went into them."""

    shadows: list


class Probe:
    """A case with its reference values, a random cotangent and one direction per argument."""

    def __init__(self, case: Case) -> None:
        self.case, self.positions = case, oracle.active_positions(case)
        self.single = oracle.is_single(case)
        self.tolerance = 1e-2 if self.single else 1e-6
        args = oracle.fresh_args(case)
        self.point = flatten(pick(args, self.positions))
        self.result = oracle.unshared(oracle.run_plain(case, args))
        self.value, self.final = flatten(self.result), flatten(args)
        rng = np.random.default_rng(1)
        self.seed = rng.normal(size=self.value.size)
        self.state_seed = self.as_stored(rng.normal(size=self.point.size))
        self.directions, start = [], 0
        for count in range(len(self.positions)):
            stop = flatten(pick(oracle.fresh_args(case), self.positions[: count + 1])).size
            if stop > start:
                direction, part = np.zeros_like(self.point), self.point[start:stop]
                scale = np.sqrt(np.mean(part[np.isfinite(part)] ** 2)) or 1.0
                draw = rng.uniform(-1.0, 1.0, stop - start)  # no entry may be near zero
                direction[start:stop] = scale * (draw + 0.5 * np.sign(draw))
                self.directions.append(self.as_stored(direction))
                if isinstance(args[self.positions[count]], SCALARS):
                    self.state_seed[start:stop] = 0.0
            start = stop

    def as_stored(self, vector) -> np.ndarray:
        """`vector` as shadows can hold it: overlapping views agree."""
        return flatten(pick(oracle.args_holding(self.case, vector), self.positions))

    def once(self, vector) -> np.ndarray:
        """`vector` with each overlapping cell counted once."""
        cells = np.arange(self.point.size, dtype=float)
        return np.where(self.as_stored(cells) == cells, vector, 0.0)

    def slope(self, direction) -> np.ndarray:
        outputs = partial(oracle.outputs, self.case)
        return oracle.directional(lambda t: outputs(self.point + t * direction), self.single)

    def annotate(self, args, shadow_vector) -> list:
        annotated = Annotated(enzpy.Const(arg) for arg in args)
        shadows = oracle.args_holding(self.case, shadow_vector)
        for i in self.positions:
            if isinstance(args[i], SCALARS):
                annotated[i] = enzpy.Active(args[i])
            elif isinstance(args[i], np.ndarray):
                shadows[i].flags.writeable = True
                annotated[i] = enzpy.Duplicated(args[i], shadows[i])
            else:
                annotated[i] = enzpy.MixedDuplicated(args[i], shadows[i])
        annotated.shadows = [getattr(a, "dval", None) for a in annotated]
        return annotated

    def with_tangents(self, args, direction) -> list:
        annotated = [enzpy.Const(arg) for arg in args]
        tangents = oracle.args_holding(self.case, direction)
        for i in self.positions:
            annotated[i] = enzpy.Duplicated(args[i], tangents[i])
        return annotated

    def same_slope(self, what: str, got, want, unchanged=0.0) -> None:
        """What merely passes through, `unchanged`, must not widen the tolerance."""
        if got.shape != want.shape:
            raise AssertionError(f"{what}: {got.size} numbers, expected {want.size}")
        rounding = (1e-4 if self.single else 1e-8) * np.linalg.norm(want) + 1e-10
        error = np.abs(got - want)
        if (
            not np.linalg.norm(error)
            <= self.tolerance * np.linalg.norm(want - unchanged) + rounding
        ):
            at = error.argmax()
            raise AssertionError(f"{what}[{at}] is {got[at]:.9g}, expected {want[at]:.9g}")

    def result_seed(self):
        result = oracle.run_plain(self.case, oracle.fresh_args(self.case))
        return oracle.fill(oracle.unshared(result), self.seed) if self.seed.size else None

    def same(self, what: str, got, want) -> None:
        tolerance = 1e-4 if self.single else 1e-9
        if got.shape != want.shape:
            raise AssertionError(f"{what}: {got.size} numbers, expected {want.size}")
        floor = tolerance * np.abs(want[np.isfinite(want)]).max(initial=1e-3)
        bad = ~np.isclose(got, want, rtol=tolerance, atol=floor, equal_nan=True)
        if bad.any():
            at = bad.argmax()
            raise AssertionError(f"{what}[{at}] is {got[at]:.9g}, expected {want[at]:.9g}")

    def same_kind(self, what: str, got, want) -> None:
        def kinds(value):
            value = oracle.unshared(value)
            return isinstance(value, np.ndarray), [
                (a.dtype.name, a.shape) for a in oracle.leaves(value)
            ]

        if kinds(got) != kinds(want):
            raise AssertionError(f"{what} is {kinds(got)}, expected {kinds(want)}")

    def same_primal(self, result, args) -> None:
        self.same_kind("primal", result, self.result)
        self.same("primal", flatten(oracle.unshared(result)), self.value)
        self.same("arguments after the call", flatten(args), self.final)

    def same_cotangent(self, annotated, derivs) -> None:
        found = [
            getattr(a, "dval", None) if d is None else d
            for a, d in zip(annotated, derivs, strict=True)
        ]
        if any(
            isinstance(s, np.ndarray) and f is not s
            for f, s in zip(found, annotated.shadows, strict=True)
        ):
            raise AssertionError("a shadow was replaced, not updated in place")
        got = flatten(pick(found, self.positions))
        if got.shape != self.point.shape:
            raise AssertionError(f"cotangent: {got.size} numbers, expected {self.point.size}")
        got, weights = self.once(got), np.concatenate([self.seed, self.once(self.state_seed)])
        for direction in self.directions:
            slope = self.slope(direction)
            terms = weights * slope
            # What merely passes through an unchanged argument must not widen the tolerance.
            changed = weights * (slope - np.concatenate([np.zeros_like(self.seed), direction]))
            rounding = (1e-4 if self.single else 1e-8) * np.linalg.norm(terms) + 1e-10
            error = abs(got @ direction - terms.sum())
            if not error <= 3 * self.tolerance * np.linalg.norm(changed) + rounding:
                raise AssertionError(f"slope is {got @ direction:.9g}, expected {terms.sum():.9g}")


def gradient(case: Case) -> tuple:
    args, positions = oracle.fresh_args(case), oracle.active_positions(case)
    given = [a if i in positions else enzpy.Const(a) for i, a in enumerate(args)]
    return enzpy.gradient(enzpy.Reverse, case.f, *given)


def check_reverse(probe: Probe) -> None:
    if probe.case.expect is not None:
        derivs = gradient(probe.case)
        probe.same("gradient", flatten(pick(derivs, probe.positions)), flatten(probe.case.expect))
        return
    args = oracle.fresh_args(probe.case)
    annotated = probe.annotate(args, probe.state_seed)
    seed = probe.result_seed()
    derivs, result = enzpy.autodiff(enzpy.ReverseWithPrimal, probe.case.f, *annotated, seed=seed)
    probe.same("seed after the call", flatten(seed), flatten(probe.result_seed()))
    probe.same_primal(result, args)
    probe.same_cotangent(annotated, derivs)


def check_split(probe: Probe) -> None:
    """The arguments are overwritten between the passes: the tape must hold all that is needed."""
    args = oracle.fresh_args(probe.case)
    annotated = probe.annotate(args, probe.state_seed)
    returns = enzpy.Active if probe.seed.size else enzpy.Const
    forward, reverse = enzpy.autodiff_thunk(
        enzpy.ReverseSplitWithPrimal, probe.case.f, returns, *map(type, annotated)
    )
    tape, result, _ = forward(*annotated)
    probe.same_primal(result, args)
    nearby = oracle.args_holding(probe.case, probe.point * 1.001)
    forward(*probe.annotate(nearby, probe.state_seed))  # a second live tape
    kept = oracle.arrays(oracle.fresh_args(probe.case), {})  # module data, used by later cases
    for array in oracle.arrays((args, result), {}):
        shared = any(np.may_share_memory(array, other) for other in kept)
        if array.flags.writeable and array.dtype.kind in "fciub" and not shared:
            array[...] = np.nan if array.dtype.kind in "fc" else 0
    for _ in range(2):
        annotated = probe.annotate(args, probe.state_seed)
        seeds = [probe.result_seed()] if probe.seed.size else []
        (derivs,) = reverse(*annotated, *seeds, tape)
        probe.same_cotangent(annotated, derivs)


def check_forward(probe: Probe) -> None:
    case = probe.case
    for direction in probe.directions:
        args = oracle.fresh_args(case)
        annotated = probe.with_tangents(args, direction)
        tangent, result = enzpy.autodiff(enzpy.ForwardWithPrimal, case.f, *annotated)
        if case.expect is not None:
            probe.same("tangent", flatten(tangent), np.array([flatten(case.expect) @ direction]))
            continue
        probe.same_primal(result, args)
        probe.same_kind("tangent", tangent, probe.result)
        finals = tuple(annotated[i].dval for i in probe.positions)
        got = np.concatenate([flatten(oracle.unshared(tangent)), flatten(finals)])
        unchanged = np.concatenate([np.zeros_like(probe.seed), direction])
        probe.same_slope("tangent", got, probe.slope(direction), unchanged)


def has_hessian(case: Case) -> bool:
    """Whether the result is a float, and the first argument is active and overlaps no other."""
    if case.raises or case.expect is not None or 0 not in oracle.active_positions(case):
        return False
    first, *rest = args = oracle.fresh_args(case)
    pairs = itertools.product(oracle.arrays(first, {}), oracle.arrays(rest, {}))
    overlaps = any(np.may_share_memory(*pair) for pair in pairs)
    return not overlaps and isinstance(oracle.run_plain(case, args), float | np.floating)


def check_hvp(probe: Probe) -> None:
    """Against differences of enzpy's gradient, which `check_reverse` has compared with Python."""
    case, direction = probe.case, probe.directions[0]
    args, gradient_of = oracle.fresh_args(case), enzpy.grad(case.f)
    got = enzpy.hvp(case.f, args[0], oracle.args_holding(case, direction)[0], *args[1:])
    probe.same("arguments after the call", flatten(args), flatten(oracle.fresh_args(case)))
    probe.same_kind("product", got, args[0])

    def moved(step: float) -> np.ndarray:
        return flatten(gradient_of(*oracle.args_holding(case, probe.point + step * direction)))

    probe.same_slope("product", flatten(got), oracle.directional(moved, probe.single))
