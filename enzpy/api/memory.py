"""Prepares the arrays of one call: overlaps, private copies, and shadows that fit the code."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enzpy.api.dispatch import Specialization
from enzpy.data.overlap import is_writable, mirrored, overlap_groups, share_alike
from enzpy.errors import ArgumentError
from enzpy.interface import Input, Interface, Overlaps

Shadows = dict[int, np.ndarray]  # by the number of the input


def written_overlaps(code: Specialization | Interface, inputs: Sequence[Any]) -> Overlaps:
    """The groups of inputs that share memory, where the function may write to it."""
    if not code.written:
        return ()
    groups = overlap_groups([inputs[number] for number in code.arrays])
    numbered = (tuple(code.arrays[place] for place in group) for group in groups)
    return tuple(group for group in numbered if not code.written.isdisjoint(group))


def make_private(code: Specialization, inputs: list[Any], overlaps: Overlaps) -> None:
    """Replace each argument that may be written, and all that overlaps it, by a copy."""
    grouped = {number for group in overlaps for number in group}
    for group in (*overlaps, *([number] for number in code.written - grouped)):
        if any(code.inputs[number].argument is not None for number in group):
            for number, copy in zip(
                group, mirrored([inputs[n] for n in group], copy=True), strict=True
            ):
                inputs[number] = copy


def new_shadow(given: Input, primal: np.ndarray, make: Any = np.zeros) -> np.ndarray:
    return make(primal.shape, primal.dtype, "F" if given.kind.layout == "F" else "C")  # type: ignore[union-attr]


def complete(
    code: Specialization,
    wanted: Sequence[int],
    inputs: Sequence[Any],
    overlaps: Overlaps,
    shadows: Shadows,
) -> list[np.ndarray]:
    """The shadows of the inputs `wanted`. Those that `shadows` lacks are made, and added to it."""
    for group in overlaps:
        if group[0] in wanted and group[0] not in shadows:
            shadows.update(
                zip(group, mirrored([inputs[n] for n in group], copy=False), strict=True)
            )
    for number in wanted:
        if number not in shadows:
            shadows[number] = new_shadow(code.inputs[number], inputs[number])
    return [shadows[number] for number in wanted]


def shared_with_primal(owner: str, primal: str) -> ArgumentError:
    return ArgumentError(
        f"the shadow of `{owner}` shares memory with {primal}; give it its own, with `make_zero`"
    )


def shared_differently(names: Sequence[str]) -> ArgumentError:
    return ArgumentError(
        " and ".join(f"`{name}`" for name in names)
        + ": the function writes to memory that the arguments and their shadows do not "
        "share in the same way. Make all of them Duplicated, with shadows from one "
        "call of `make_zero` on a tuple of them, or pass copies"
    )


def _fits(given: Input, shadow: np.ndarray) -> bool:
    layout, flags = given.kind.layout, shadow.flags  # type: ignore[union-attr]
    return layout == "A" or (
        flags.aligned and (flags.c_contiguous if layout == "C" else flags.f_contiguous)
    )


class CallersShadows:
    """The caller's shadows, checked. One that the code cannot take gets a stand-in."""

    __slots__ = ("_added_back", "_copied_back", "_forward", "_zeroed", "overlaps", "shadows")

    def __init__(
        self, code: Specialization, inputs: Sequence[Any], shadows: Shadows, zeroed: bool = False
    ) -> None:
        """`zeroed` says that the shadows are about to be cleared."""
        self.shadows, self._zeroed = shadows, zeroed
        self._forward = code.request.method != "reverse"
        self.overlaps: Overlaps = ()
        self._copied_back: list[tuple[np.ndarray, np.ndarray]] = []
        self._added_back: list[tuple[np.ndarray, np.ndarray]] = []
        ready = True
        for number, shadow in shadows.items():
            primal, given = inputs[number], code.inputs[number]
            if (
                type(shadow) is not np.ndarray
                or shadow.shape != primal.shape
                or shadow.dtype != primal.dtype
            ):
                check_alike(f"`{given.name}`", primal, shadow)
            flags = shadow.flags
            if not flags.carray or given.kind.layout == "F":  # type: ignore[union-attr]
                if not is_writable(shadow) and (number in code.written or not self._forward):
                    raise ArgumentError(f"the shadow of `{given.name}` is read-only")
                ready = ready and _fits(given, shadow)
        groups = overlap_groups([*[inputs[number] for number in code.arrays], *shadows.values()])
        if groups or not ready:
            self._untangle(code, inputs, groups)

    def _untangle(self, code: Specialization, inputs: Sequence[Any], groups: Overlaps) -> None:
        names, numbers = [given.name for given in code.inputs], [*code.arrays, *self.shadows]
        tangled: dict[int, set[int]] = {}
        for group in groups:
            primals = [numbers[place] for place in group if place < len(code.arrays)]
            shadows = [numbers[place] for place in group if place >= len(code.arrays)]
            if primals and shadows:
                raise shared_with_primal(names[shadows[0]], f"`{names[primals[0]]}`")
            tangled.update(dict.fromkeys(shadows, set(shadows)))
        self.overlaps = written_overlaps(code, inputs)
        grouped = {number for group in self.overlaps for number in group}
        plans = [*self.overlaps, *((number,) for number in self.shadows if number not in grouped)]
        for group in (group for group in plans if any(number in self.shadows for number in group)):
            primals_, given = (
                [inputs[n] for n in group],
                [self.shadows[n] for n in group if n in self.shadows],
            )
            is_written = not code.written.isdisjoint(group)
            sharing = sorted({*group, *(other for n in group for other in tangled.get(n, ()))})
            if is_written and (
                len(given) < len(group)
                or len(sharing) > len(group)
                or not share_alike(primals_, given)
            ):
                raise shared_differently([names[number] for number in sharing])
            if not all(_fits(code.inputs[n], self.shadows[n]) for n in group) or (
                not is_written and group[0] in tangled and not self._forward
            ):
                self._stand_in(code, group, primals_, is_written)

    def _stand_in(
        self, code: Specialization, group: tuple[int, ...], primals: list[Any], is_written: bool
    ) -> None:
        shared = group in self.overlaps
        fresh = (
            mirrored(primals, copy=False)
            if shared
            else [new_shadow(code.inputs[group[0]], primals[0])]
        )
        for number, stand_in in zip(group, fresh, strict=True):
            if (is_written or self._forward) and not self._zeroed:
                stand_in[...] = self.shadows[number]
            if is_written or not self._forward:
                back = self._copied_back if is_written else self._added_back
                back.append((self.shadows[number], stand_in))
            self.shadows[number] = stand_in

    def finish(self) -> None:
        for shadow, stand_in in self._copied_back:
            shadow[...] = stand_in
        for shadow, stand_in in self._added_back:
            if overlap_groups([shadow]):  # every index of a shared cell adds to it
                np.add.at(shadow, tuple(np.indices(shadow.shape)), stand_in)
            else:
                shadow += stand_in
        for put_back in getattr(self.shadows, "put_back", ()):
            put_back()


def check_alike(name: str, primal: np.ndarray, shadow: Any) -> None:
    def describe(value: Any) -> str:
        if type(value) in (np.ndarray, np.memmap):
            return f"an array of {value.dtype} with shape {value.shape}"
        return f"a {type(value).__name__}"

    if describe(shadow) != describe(primal):
        raise ArgumentError(f"{name} is {describe(primal)}, but its shadow is {describe(shadow)}")
