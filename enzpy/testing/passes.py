"""What enzpy makes of the subject: one pass in each mode, on copies of its arguments."""

from collections.abc import Callable
from itertools import compress
from typing import Any

import numpy as np

from enzpy.annotations import (
    BatchDuplicated,
    Const,
    Duplicated,
    ForwardWithPrimal,
    MixedDuplicated,
    ReverseWithPrimal,
)
from enzpy.api import arguments, batches, results
from enzpy.api.autodiff import autodiff, request_for
from enzpy.api.directional import hvp
from enzpy.api.dispatch import Site
from enzpy.testing.leaves import filled, leaves_of, like
from enzpy.testing.subject import ByPlace, Outcome, Subject
from enzpy.testing.weighting import weighted


def _shadows(subject: Subject, given: ByPlace) -> list[Any]:
    return [
        like(leaf, given.get(place, 0)) if place in subject.shadowed else leaf
        for place, leaf in enumerate(subject.leaves)
    ]


def _annotated(
    subject: Subject, leaves: list[Any], lanes: list[list[Any]], annotate: Callable[..., Any]
) -> list[Any]:
    columns = zip(*(filled(subject.values, each) for each in (leaves, *lanes)), strict=True)
    return [
        annotate(value, *shadows) if subject.has_shadow[position] else Const(value)
        for position, (value, *shadows) in enumerate(columns)
    ]


def _seed(subject: Subject, weights: Outcome) -> Any:
    if not subject.results:
        return None
    result = subject.expected.result
    seeds = {n: weights.result.get(n, np.zeros(np.shape(result[n]))) for n in subject.results}
    return filled(subject.form, map(seeds.get, result))


def _gradient(subject: Subject, args: list[Any]) -> ByPlace:
    found = leaves_of([getattr(arg, "dval", arg.val) for arg in args])
    return {place: found[place] for place in subject.shadowed}


def forward(subject: Subject, tangents: ByPlace, shifts: ByPlace) -> tuple[Outcome, Outcome]:
    """The values and their tangents, at the point moved by `shifts`."""
    leaves, shadows = subject.copies(shifts), _shadows(subject, tangents)
    args = _annotated(subject, leaves, [shadows], Duplicated)
    tangent, value = autodiff(ForwardWithPrimal, subject.f, *args)
    return subject.outcome(value, leaves), subject.outcome(tangent, shadows)


def forward_batch(subject: Subject, tangents: list[ByPlace]) -> tuple[Outcome, list[Outcome]]:
    leaves, lanes = subject.copies({}), [_shadows(subject, each) for each in tangents]
    args = _annotated(subject, leaves, lanes, lambda x, *each: BatchDuplicated(x, each))
    found, value = autodiff(ForwardWithPrimal, subject.f, *args)
    return subject.outcome(value, leaves), list(map(subject.outcome, found, lanes))


def reverse(subject: Subject, weights: Outcome) -> tuple[Outcome, ByPlace]:
    """The values, and the gradient of their inner product with `weights`."""
    leaves, shadows = subject.copies({}), _shadows(subject, weights.final)
    args = _annotated(subject, leaves, [shadows], MixedDuplicated)
    _, value = autodiff(ReverseWithPrimal, subject.f, *args, seed=_seed(subject, weights))
    return subject.outcome(value, leaves), _gradient(subject, args)


def reverse_batch(subject: Subject, weights: list[Outcome]) -> tuple[Outcome, list[ByPlace]]:
    """Not through `autodiff`, which has no batch of scalars alone, or of a mixed structure."""
    f, width, leaves = subject.f, len(weights), subject.copies({})
    lanes = [
        _annotated(subject, leaves, [_shadows(subject, each.final)], MixedDuplicated)
        for each in weights
    ]
    values = arguments.values_of(lanes[0])
    request = request_for(ReverseWithPrimal, None, [*map(type, lanes[0])], width)
    code, inputs = Site.of(f, request).resolve(f, values)
    given = batches.CallersLanes(code, inputs, [arguments.shadows_of(f, code, a) for a in lanes])
    seeds = results.flatten_seeds(
        code.interface, "all", [_seed(subject, w) for w in weights], width
    )
    executable = code.executable(given.overlaps, f, values)
    shadows = given.arguments(executable.generated, given.overlaps)
    flat = iter(executable.run(*inputs, *shadows, *seeds))
    given.finish()
    value = results.rebuild_result(code.interface.result, flat)
    for args, scalars in zip(lanes, results.by_lane(flat, width), strict=True):
        arguments.deliver(args, scalars)
    return subject.outcome(value, leaves), [_gradient(subject, args) for args in lanes]


def second(subject: Subject, weights: Outcome) -> Callable[[ByPlace], ByPlace]:
    """Multiplies tangents by the Hessian of the inner product of the values with `weights`."""
    function = weighted(subject, weights)
    conjugates = tuple(np.conj(w) for part in weights for w in part.values())
    moving = tuple(compress(subject.values, subject.has_shadow))
    held = tuple(compress(subject.values, (not has for has in subject.has_shadow)))
    places = [place for place, owner in enumerate(subject.owners) if subject.has_shadow[owner]]

    def product(tangents: ByPlace) -> ByPlace:
        direction = compress(
            filled(subject.values, _shadows(subject, tangents)), subject.has_shadow
        )
        found = hvp(function, moving, tuple(direction), held, conjugates)
        return dict(zip(places, leaves_of(found), strict=True))

    return product
