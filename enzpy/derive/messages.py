"""The derivatives of what passes between ranks.

No rank can know what is active on another. So every float that is sent carries a derivative,
even one of zero, and every rank takes its part in each whether or not it has a use for it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from enzpy.derive.routines import ByPlace, Routine, apply
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, Op, Value
from enzpy.ir.types import BufferType, holds_floats

Kept = Callable[[Value], Value]
_TRANSPOSES = {
    "mpi_broadcast": "mpi_sum_at_root",
    "mpi_scatter": "mpi_gather",
    "mpi_gather_to_all": "mpi_sum_and_scatter",
    "mpi_sum": "mpi_sum",
    "mpi_exchange": "mpi_exchange",
}
_TRANSPOSES |= {back: forth for forth, back in _TRANSPOSES.items()}


@dataclass(eq=False, repr=False)
class Message(Routine):
    """A call of the runtime's `function`, which has no derivative itself.

    If it makes an array, its first arguments are that array's shape. The last `unused` of those
    that are integers are only for derivatives. An array that it reads comes last.
    """

    function: str
    rank: int = 0  # of the array that it makes
    unused: int = 0
    has_effects = is_native = crosses_ranks = True

    def __post_init__(self) -> None:
        self.shapes = [range(self.rank)] * bool(self.rank)

    def carriers(self, op: Op) -> list[int]:
        return [place for place, arg in enumerate(op.args) if holds_floats(arg.type)]

    def push(self, b: Builder, op: Op, tangents: ByPlace, wanted: list[int]) -> ByPlace:
        return {}

    def pull(self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Kept) -> ByPlace:
        return {}

    def expand(self, b: Builder, op: Op) -> list[Value]:
        numbers = [arg for arg in op.args if not arg.is_buffer]
        args = [*numbers[self.rank : len(numbers) - self.unused], *op.args[len(numbers) :]]
        made = [
            b.alloc(x.buffer_type, numbers[: self.rank], True) for x in op.results if x.is_buffer
        ]
        writes = tuple(range(len(args), len(args) + len(made)))
        attrs = {"function": self.function, "writes": writes, "texts": (), "in_order": True}
        call = b.effect("native", *args, *made, **attrs)
        return made or [call.add_result(result.type, result.name) for result in op.results]

    def __repr__(self) -> str:
        return self.function


def _making(b: Builder, function: str, like: Value, *args: Value) -> Value:
    type_: BufferType = like.buffer_type
    return apply(b, Message(function, type_.rank), args, [type_])[0]


def _in_next_plane(op: Op, rank: int) -> Sequence[Value]:
    return *op.args[:rank], ONE, *op.args[rank + 1 :]


class Beginning(Message):
    """Takes the links. It is first in the forward sweep, and so last in the reverse."""

    def pull(self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Kept) -> ByPlace:
        apply(b, Message("end_messages"), op.args, [])
        return {}


class Writing(Message):
    """Takes a plane, a message, the links, a communicator, a peer, a number, a shape and floats."""

    def push(self, b: Builder, op: Op, tangents: ByPlace, wanted: list[int]) -> ByPlace:
        apply(b, self, [*_in_next_plane(op, 0)[:-1], *tangents.values()], [])
        return {}

    def pull(self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Kept) -> ByPlace:
        route, shape = op.args[2:6], op.args[6:-1]
        return {len(op.args) - 1: _making(b, "take_adjoint", op.args[-1], *shape, *route)}


class Reading(Message):
    """Takes a shape, a plane, a message, the links, a communicator, a peer, a number and bytes."""

    def push(self, b: Builder, op: Op, tangents: ByPlace, wanted: list[int]) -> ByPlace:
        return {0: apply(b, self, _in_next_plane(op, self.rank), [op.result.type])[0]}

    def pull(self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Kept) -> ByPlace:
        seed = seeds.get(0) or b.alloc(op.result.buffer_type, op.args[: self.rank], zeroed=True)
        apply(b, Message("give_adjoint"), [*op.args[self.rank + 2 :], seed], [])
        return {}


class Collective(Message):
    """Takes the shape of its result, the four numbers of its function, a shape and floats."""

    def push(self, b: Builder, op: Op, tangents: ByPlace, wanted: list[int]) -> ByPlace:
        return {0: apply(b, self, [*op.args[:-1], *tangents.values()], [op.result.type])[0]}

    def pull(self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Kept) -> ByPlace:
        made, numbers, given = (
            op.args[: self.rank],
            op.args[self.rank :][:4],
            op.args[-1 - self.rank :],
        )
        seed = seeds.get(0) or b.alloc(op.result.buffer_type, made, zeroed=True)
        transposed = _TRANSPOSES[self.function]
        return {len(op.args) - 1: _making(b, transposed, given[-1], *given[:-1], *numbers, seed)}
