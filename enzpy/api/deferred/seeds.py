"""The seeds of a compiled call, in the order and the types that generated code takes."""

from collections.abc import Iterator

from numba.core import types

from enzpy import interface
from enzpy.api import results
from enzpy.api.deferred import arrays, complexes
from enzpy.api.deferred.frame import Frame, Value
from enzpy.api.deferred.inputs import numba_type
from enzpy.api.deferred.samples import sample
from enzpy.api.dispatch import Specialization
from enzpy.data.kinds import ArrayKind, is_complex
from enzpy.errors import ArgumentError
from enzpy.interface import Constant, Result, Sequence


def flatten(frame: Frame, code: Specialization, seed: Value) -> list[Value]:
    seeded, width = code.request.seeded, code.request.width
    if isinstance(seed.type, types.Omitted):
        seed = frame.dummy() if seed.type.value is None else frame.cast(seed, types.float64)
    if not results.flatten_seeds(code.interface, seeded, sample(seed.type), width):
        return []
    form = interface.seeded_part(code.interface.result, seeded)
    given = frame.items(seed) if width and seed.type != types.none else [seed] * (width or 1)
    lanes = [list(_leaves(frame, form, each)) for each in given]
    for lane in lanes[1:]:
        for leaf, first in zip(lane, lanes[0], strict=True):
            if isinstance(leaf.type, types.Array):
                same = arrays.same_shape(frame, leaf, first)
                frame.require(same, ArgumentError, "each seed must have the shape of the result")
    return results.interleaved(lanes)


def _leaves(frame: Frame, form: Result, seed: Value) -> Iterator[Value]:
    if isinstance(form, Constant) or not any(
        map(interface.takes_seed, interface.result_leaves(form))
    ):
        return
    if isinstance(form, Sequence):
        if not isinstance(seed.type, types.BaseTuple):
            raise ArgumentError(f"the seed of {results.describe(form)} must be a tuple")
        for item, part in zip(form.items, frame.items(seed), strict=True):
            yield from _leaves(frame, item, part)
        return
    if seed.type == types.none:
        seed = frame.constant(types.float64, 1.0)
    is_array = isinstance(seed.type, types.Array)
    if not isinstance(form, ArrayKind):
        number = arrays.only_item(frame, seed) if is_array else seed
        yield from complexes.real_and_imaginary(frame, number) if is_complex(form) else [number]
        return
    # A copy, as the caller's array may be one that the call writes.
    private = arrays.zeros(frame, numba_type(form), arrays.shape(frame, seed) if is_array else [])
    (arrays.assign if is_array else arrays.fill)(frame, private, seed)
    yield complexes.parts_of(frame, private) if is_complex(form) else private
