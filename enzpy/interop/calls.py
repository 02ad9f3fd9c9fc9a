"""One call of the user's function on behalf of PyTorch or JAX, whose arrays it calls operands."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from enzpy.api import copies, gradients, results
from enzpy.errors import ArgumentError
from enzpy.interface import Interface, Overlaps, Request, Role
from enzpy.interop.frames import Frame, located, result_apart, taken_apart
from enzpy.marks.annotations import Annotation

_IMMUTABLE = (type(None), str, int, float, complex, np.number, np.bool_)


class Outcome(NamedTuple):
    """The result, taken apart. `pullback` maps a seed for each output to one for each operand."""

    frame: Frame
    outputs: list[Any]
    pullback: Callable[[Sequence[Any]], list[Any]] | None
    inputs: list[Any]  # all that the compiled code was given, with globals and private copies


class Call:
    """All of a call but its operands."""

    def __init__(
        self, f: Any, frames: Sequence[Frame], keywords: tuple[str, ...], library: str
    ) -> None:
        self.f, self._frames, self._keywords, self._library = f, frames, keywords, library

    @classmethod
    def of(
        cls,
        f: Any,
        args: Sequence[Any],
        keywords: dict[str, Any],
        is_operand: Callable[[Any], bool],
        library: str,
    ) -> tuple["Call", list[Any]]:
        values = (*args, *keywords.values())
        if any(isinstance(value, Annotation) for value in values):
            raise ArgumentError(f"pass the arguments bare: {library} says what is differentiated")
        pairs = [taken_apart(value, is_operand) for value in values]
        call = cls(f, [frame for frame, _ in pairs], tuple(keywords), library)
        return call, [operand for _, taken in pairs for operand in taken]

    def _by_argument(self, items: Sequence[Any]) -> list[list[Any]]:
        rest = iter(items)
        return [list(islice(rest, len(frame.routes))) for frame in self._frames]

    def _values(self, arrays: Sequence[np.ndarray]) -> list[Any]:
        """Those libraries have no scalars, so an array without axes stands for one."""
        groups = self._by_argument([x if x.ndim else x[()] for x in arrays])
        return [frame.filled(group) for frame, group in zip(self._frames, groups, strict=True)]

    def _request(self, wanted: Sequence[bool], guarded: Sequence[bool]) -> Request:
        if not any(wanted):
            roles = (Role(False, kept=False),) * len(self._frames)
            return Request(roles, self._keywords, with_primal=True, seeded="none")
        groups = zip(self._frames, *map(self._by_argument, (wanted, guarded)), strict=True)
        roles = tuple(
            Role(any(active), kept=False, overwritten=not (all(safe) and _has_only_operands(frame)))
            for frame, active, safe in groups
        )
        return Request(roles, self._keywords, with_primal=True, split=True)

    def compile(self, arrays: Sequence[np.ndarray], wanted: Sequence[bool]) -> Interface:
        """Does all that `run` would on such arrays, which are guarded, short of running."""
        values = self._values(arrays)
        request = self._request(wanted, [True] * len(arrays))
        code, _, overlaps = copies.prepare(self.f, values, request)
        code.executable(overlaps, self.f, values)
        return code.interface

    def run(
        self, arrays: Sequence[np.ndarray], wanted: Sequence[bool], guarded: Sequence[bool]
    ) -> Outcome:
        """`wanted` marks the operands to differentiate by.

        `guarded` marks those that cannot change unnoticed, which the tape need not copy.
        """
        f, values = self.f, self._values(arrays)
        code, inputs, overlaps = copies.prepare(f, values, self._request(wanted, guarded))
        if not any(wanted):
            flat = code.executable(overlaps, f, values).run(*inputs)
            value = results.rebuild_result(code.interface.result, iter(flat))
            return Outcome(*result_apart(value, self._library), None, inputs)
        _require_no_sharing(code.interface, overlaps)
        value, by_arguments = gradients.value_and_pullback(f, values, code, inputs, overlaps)
        result, outputs = result_apart(value, self._library)

        def pullback(seeds: Sequence[Any]) -> list[Any]:
            found: list[Any] = []
            derivs = by_arguments(result.filled(seeds))
            for frame, deriv in zip(self._frames, derivs, strict=True):
                found += [None] * len(frame.routes) if deriv is None else frame.picked_from(deriv)
            return [x if is_wanted else None for x, is_wanted in zip(found, wanted, strict=True)]

        return Outcome(result, outputs, pullback, inputs)


def _has_only_operands(frame: Frame) -> bool:
    """Or else the caller holds a part of it, and may change that."""
    leaves = (leaf for _, leaf in located(frame.filled([None] * len(frame.routes))))
    return bool(frame.routes) and all(isinstance(leaf, _IMMUTABLE) for leaf in leaves)


def _require_no_sharing(described: Interface, overlaps: Overlaps) -> None:
    """Each would get the whole derivative by that memory, and autograd would add them up."""
    for group in overlaps:
        given = [described.inputs[number] for number in group]
        if any(each.active for each in given):
            names = " and ".join(f"`{each.name}`" for each in given)
            raise ArgumentError(
                f"the function writes to memory that {names} "
                f"{'share' if len(given) > 1 else 'holds more than once'}; pass a clone"
            )
