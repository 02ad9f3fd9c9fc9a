"""The shadows of a call in any mode, as compiled code takes them: alone, or in batches."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enzpy.api import memory
from enzpy.api.dispatch import Specialization
from enzpy.data.overlap import mirrored, mirrored_with_lanes, overlap_groups
from enzpy.errors import ArgumentError
from enzpy.interface import Generated, Overlaps, padded


def new_shadows(
    code: Specialization,
    generated: Generated,
    inputs: Sequence[Any],
    overlaps: Overlaps,
    given: memory.Shadows,
) -> list[Any]:
    """Zeros for every shadow, except for the `given` ones of level 0. Planes are left as None."""
    lanes = padded(code.request.width)
    made: dict[tuple[int, int], Any] = {(0, number): array for number, array in given.items()}
    for number, level, form in generated.shadows:
        if (level, number) in made or form == "planes":
            continue
        group = next((group for group in overlaps if number in group), None)
        primals = [inputs[n] for n in group or ()]
        if group is not None:
            arrays = mirrored(primals, False) if form == "plain" else _in_step(primals, lanes)
            made.update(zip(((level, n) for n in group), arrays, strict=True))
        elif form == "plain":
            made[level, number] = memory.new_shadow(code.inputs[number], inputs[number])
        else:
            made[level, number] = _zeros_with_lanes(code, number, inputs[number], lanes)
    return [made.get((level, number)) for number, level, _ in generated.shadows]


def _zeros_with_lanes(code: Specialization, number: int, primal: np.ndarray, lanes: int) -> Any:
    if getattr(code.inputs[number].kind, "layout", None) != "F":
        return np.zeros((*primal.shape, lanes), primal.dtype)
    return np.moveaxis(np.zeros((*primal.shape[::-1], lanes), primal.dtype).T, 0, -1)


def _in_step(primals: list[np.ndarray], lanes: int) -> list[np.ndarray]:
    found = mirrored_with_lanes(primals, lanes)
    if found is None:
        raise ArgumentError(
            "in a batch, arguments that share written memory must share whole elements of one dtype"
        )
    return found


class CallersLanes:
    """The caller's shadows for each lane, checked. Without a batch there is one lane."""

    def __init__(
        self, code: Specialization, inputs: Sequence[Any], lanes: Sequence[memory.Shadows]
    ) -> None:
        if len(lanes) > 1:
            _require_lanes_apart(code, lanes)
        self._code, self._inputs = code, inputs
        self._lanes = [memory.CallersShadows(code, inputs, shadows) for shadows in lanes]
        self.overlaps = self._lanes[0].overlaps
        self._joined: dict[int, np.ndarray] = {}

    def arguments(self, generated: Generated, overlaps: Overlaps) -> list[np.ndarray]:
        code, first = self._code, self._lanes[0].shadows
        if not code.request.width:
            return memory.complete(code, generated.shadowed, self._inputs, overlaps, first)
        flat: list[np.ndarray] = []
        made = new_shadows(code, generated, self._inputs, overlaps, {})
        for (number, _, form), array in zip(generated.shadows, made, strict=True):
            planes = [lane.shadows[number] for lane in self._lanes if number in first]
            flat += planes if form == "planes" else [array]
            for lane, plane in enumerate(planes if form == "lanes" else ()):
                self._joined[number] = array
                array[..., lane] = plane
        return flat

    def finish(self) -> None:
        for lane, given in enumerate(self._lanes):
            for number, array in self._joined.items():
                given.shadows[number][...] = array[..., lane]
            given.finish()


def _require_lanes_apart(code: Specialization, lanes: Sequence[memory.Shadows]) -> None:
    """Tangents that are only read may be shared, as one array of zeros often is."""
    cells = [(lane, number) for lane, shadows in enumerate(lanes) for number in shadows]
    arrays = [array for shadows in lanes for array in shadows.values()]
    if not all(isinstance(array, np.ndarray) for array in arrays):
        return  # `CallersShadows` says what is wrong
    for group in overlap_groups(arrays):
        numbers = [cells[place][1] for place in group]
        is_written = code.request.method == "reverse" or not code.written.isdisjoint(numbers)
        if is_written and len({cells[place][0] for place in group}) > 1:
            raise ArgumentError(
                f"two shadows of the batch of `{code.inputs[numbers[0]].name}` share memory; "
                "give each its own, with `make_zero`"
            )
