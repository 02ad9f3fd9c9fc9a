"""`debug_nans` in forward mode.

A tangent that is not finite may yet be dropped, as on the untaken side of `np.where`. So each
tangent has a number beside it, which is 0 or says where it stopped being finite, and only those
that reach an output raise.
"""

from functools import partial, reduce

from enzpy.derive.partials import differentiable_operands, is_finite, require_finite
from enzpy.errors import Position
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Op, Value, const
from enzpy.ir.types import FLOAT, BufferType


class Blame:
    """The numbers are floats of their tangents' types, so they merge as the tangents do."""

    def __init__(self, b: Builder, buffers: list[Value]) -> None:
        self.numbers = {buffer: b.zeros_like(buffer) for buffer in buffers}
        self._places: dict[Position, int] = {}

    def of(self, value: Value) -> Value:
        return self.numbers.get(value) or const(0, value.scalar_type)

    def follow(self, b: Builder, op: Op, tangent: Value) -> None:
        result = op.result
        if op.code == "alloc":
            number = b.alloc(result.buffer_type, op.args, zeroed=True)
        elif op.code == "pool":
            number = b.pool_like(op, zeroed=True)
        elif op.code in ("relayout", "reshaped"):
            number = b(op.code, self.of(op.args[0]), *op.args[1:], to=result.type)
        elif op.code == "select":
            number = b("select", op.args[0], *map(self.of, op.args[1:]))
        elif op.code == "load":
            number = self._settled(b, tangent, [b.load(self.of(op.args[0]), op.args[1:])])
        else:
            earlier = [self.of(op.args[place]) for place in differentiable_operands(op)]
            number = self._settled(b, tangent, earlier)
        self.numbers[result] = number

    def follow_call(self, b: Builder, args: list[Value], result: Value, tangent: Value) -> None:
        worst = b.alloc(BufferType(FLOAT, 0), [], zeroed=True)
        for number in map(self.of, args):
            with b.nest(b.shape(number) if number.is_buffer else [], mark="serial") as index:
                item = b.cast(b.load(number, index) if number.is_buffer else number, FLOAT)
                b.store(worst, [], b("max", b.load(worst, []), item))
        earlier = [b.load(worst, [])]
        if not result.is_buffer:
            self.numbers[result] = self._settled(b, tangent, earlier)
            return
        self.numbers[result] = b.zeros_like(result)
        with b.nest(b.shape(result)) as index:
            b.store(self.of(result), index, self._settled(b, b.load(tangent, index), earlier))

    def write(self, b: Builder, op: Op, tangents: Value) -> None:
        buffer, *index, value = op.args
        number = self.of(value)
        if op.code != "store":
            earlier = [b.load(self.of(buffer), index), number]
            number = self._settled(b, b.load(tangents, index), earlier)
        b.store(self.of(buffer), index, number)

    def _settled(self, b: Builder, tangent: Value, earlier: list[Value]) -> Value:
        """An operand's number if one has any, and else that of this place."""
        type_, place = tangent.scalar_type, b.position
        here = self._places.setdefault(place, len(self._places) + 1) if place else 0
        inherited = reduce(partial(b, "max"), [b.cast(number, type_) for number in earlier])
        number = b("select", b("gt", inherited, 0), inherited, const(here, type_))
        return b("select", is_finite(b, tangent), const(0, type_), number)

    def report(self, b: Builder, outputs: dict[Value, Value]) -> None:
        """Raise if the tangent of an output, which each is mapped to, is not finite."""
        for output, tangent in outputs.items():
            with b.nest(b.shape(output) if output.is_buffer else []) as index:
                number = self.of(output)
                if output.is_buffer:
                    number, tangent = b.load(number, index), b.load(tangent, index)
                with b.inside(b.branch(is_finite(b, tangent)).blocks[1]):
                    for place, here in self._places.items():
                        require_finite(b, b("ne", b.cast(number, FLOAT), here), place)
