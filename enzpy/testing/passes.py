"""What enzpy makes of the subject: one pass in each mode, on copies of its arguments."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from enzpy.api import arguments, batches, results, shadowing
from enzpy.api.autodiff import autodiff, request_for
from enzpy.api.directional import hvp, jvp
from enzpy.api.dispatch import Site
from enzpy.api.gradients import vjp
from enzpy.marks.annotations import (
    BatchDuplicated,
    Const,
    Duplicated,
    ForwardWithPrimal,
    MixedDuplicated,
    ReverseWithPrimal,
)
from enzpy.testing.subject import ByPlace, Outcome, Subject
from enzpy.testing.weighting import weighted


def _annotated(
    subject: Subject, values: list[Any], lanes: list[ByPlace], annotate: Callable[..., Any]
) -> list[Any]:
    columns = zip(values, *map(subject.shadows, lanes), strict=True)
    return [
        annotate(value, *shadows) if subject.has_shadow[position] else Const(value)
        for position, (value, *shadows) in enumerate(columns)
    ]


def _bare_or_const(subject: Subject, values: list[Any]) -> tuple[Any, ...]:
    return tuple(_annotated(subject, values, [], lambda x: x))


def _seed(subject: Subject, weights: Outcome) -> Any:
    if not subject.results:
        return None
    parts = subject.result.parts
    return subject.result.filled({parts[number]: w for number, w in weights.result.items()})


def _shadows(args: Sequence[Any]) -> list[Any]:
    """After the call, which may have replaced some."""
    return [getattr(arg, "dval", None) for arg in args]


def forward(subject: Subject, tangents: ByPlace, shifts: ByPlace) -> tuple[Outcome, Outcome]:
    """The values and their tangents, at the point moved by `shifts`."""
    values = subject.copies(shifts)
    if subject.on_copies:
        given = zip(subject.shadows(tangents), subject.has_shadow, strict=True)
        moving = tuple(shadow if has else None for shadow, has in given)
        value, tangent = jvp(subject.function(), _bare_or_const(subject, values), moving)
        return subject.outcome(value, values), subject.outcome(tangent, values)
    args = _annotated(subject, values, [tangents], Duplicated)
    tangent, value = autodiff(ForwardWithPrimal, subject.function(), *args)
    return subject.outcome(value, values), subject.outcome(tangent, _shadows(args))


def forward_batch(subject: Subject, tangents: list[ByPlace]) -> tuple[Outcome, list[Outcome]]:
    values = subject.copies({})
    args = _annotated(subject, values, tangents, lambda x, *each: BatchDuplicated(x, each))
    found, value = autodiff(ForwardWithPrimal, subject.function(), *args)
    lanes = map(_shadows, arguments.lanes_of(args, len(tangents)))
    return subject.outcome(value, values), list(map(subject.outcome, found, lanes))


def reverse(subject: Subject, weights: Outcome) -> tuple[Outcome, ByPlace]:
    """The values, and the gradient of their inner product with `weights`."""
    values = subject.copies({})
    if subject.on_copies:
        value, pullback = vjp(subject.function(), *_bare_or_const(subject, values))
        return subject.outcome(value, values), subject.read(pullback(_seed(subject, weights)))
    args = _annotated(subject, values, [weights.final], MixedDuplicated)
    _, value = autodiff(ReverseWithPrimal, subject.function(), *args, seed=_seed(subject, weights))
    return subject.outcome(value, values), subject.read(_shadows(args))


def reverse_batch(subject: Subject, weights: list[Outcome]) -> tuple[Outcome, list[ByPlace]]:
    """Not through `autodiff`, which has no batch of scalars alone, or of a mixed structure."""
    f, width, values = subject.function(), len(weights), subject.copies({})
    lanes = [_annotated(subject, values, [each.final], MixedDuplicated) for each in weights]
    request = request_for(ReverseWithPrimal, None, [*map(type, lanes[0])], width)
    code, inputs = Site.of(f, request).resolve(f, values)
    found = [shadowing.shadows_of(f, code, args) for args in lanes]
    given = batches.CallersLanes(code, inputs, [*found])
    seeds = results.flatten_seeds(
        code.interface, "all", [_seed(subject, w) for w in weights], width
    )
    executable = code.executable(given.overlaps, f, values)
    shadows = given.arguments(executable.generated, given.overlaps)
    flat = iter(executable.run(*inputs, *shadows, *seeds))
    given.finish()
    value = results.rebuild_result(code.interface.result, flat)
    shadowing.deliver(code, lanes, flat, found)
    return subject.outcome(value, values), [subject.read(_shadows(args)) for args in lanes]


def second(subject: Subject, weights: Outcome) -> Callable[[ByPlace], ByPlace]:
    """Multiplies tangents by the Hessian of the inner product of the values with `weights`."""
    sides = zip((subject.result.parts, subject.parts), weights, strict=True)
    pieces = (parts[n].split(w) for parts, side in sides for n, w in side.items())
    conjugates = tuple(np.conj(piece) for each in pieces for piece in each)

    def product(tangents: ByPlace) -> ByPlace:
        values = subject.copies({})
        moving = tuple(compress(values, subject.has_shadow))
        held = tuple(compress(values, (not has for has in subject.has_shadow)))
        direction = tuple(compress(subject.shadows(tangents), subject.has_shadow))
        found = iter(hvp(weighted(subject, weights), moving, direction, held, conjugates))
        return subject.read([next(found) if has else None for has in subject.has_shadow])

    return product
