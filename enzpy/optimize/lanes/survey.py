"""Decides whether a loop's rows can run in step, and whether that is likely to pay."""

from functools import cached_property

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.rows import is_array_loop
from enzpy.analysis.variation import Variation
from enzpy.ir import opcodes
from enzpy.ir.nodes import Const, For, If, Loop, Op, Value
from enzpy.ir.traverse import walk
from enzpy.ir.types import FLOAT
from enzpy.optimize.direction import runs_in_any_order

_LARGEST_BODY = 450  # operations
_LEAST_GAIN, _TURNING_COST = 12, 6  # in the units of `opcodes.cost`
_ALLOWED = opcodes.IN_FLAT_LOOP | {"alloc", "for"}


class Survey(Variation):
    @cached_property
    def loops(self) -> list[For]:
        return [op for op in self.ops if isinstance(op, For)]

    def is_regular(self) -> bool:
        """Whether all rows run the same loops over the same arrays."""
        sizes = [
            x
            for op in self.ops
            if op.code in ("for", "alloc")
            for x in op.args[: 2 if op.blocks else None]
        ]
        branched = (inner for op in self.ops if isinstance(op, If) for inner in walk([op]))
        return (
            all(op.code in _ALLOWED and "product" not in op.attrs for op in self.ops)
            and all(op.code in opcodes.IN_FLAT_LOOP for op in branched)
            and self.inside.isdisjoint(sizes)
            and all(value in self.private for value in self.inside if value.is_buffer)
            and all(value.buffer_type.layout == "C" for value in self.private)
        )

    def rereads_in(self, loop: Op) -> bool:
        """Whether `loop` reads a row again and again, as the loop over the other rows of a pair."""
        for load in (op for op in self.outside_accesses if op.code == "load"):
            counters = self.counters_in(opcodes.indices(load)) or []
            is_row = self.loop in counters and len(counters) > 1
            if is_row and loop in self.nesting.loops(load) and loop not in counters:
                return True
        return False

    @cached_property
    def rereads(self) -> bool:
        return any(map(self.rereads_in, self.loops))

    def _heavy(self) -> list[Op]:
        costly = (op for op in self.ops if opcodes.cost(op) > 1 and op.result in self.varying)
        return [op for op in costly if op.result.scalar_type.is_float and opcodes.vectorises(op)]

    @property
    def is_heavy_between_loops(self) -> bool:
        return sum(opcodes.cost(op) for op in self._heavy() if not self.nesting.loops(op)) > 8

    def is_worthwhile(self) -> bool:
        children = [op for op in self.loop.body.ops if isinstance(op, Loop)]
        deeper = len(children) == 1 and len(self.loops) > 1 and "array" in children[0].attrs
        if deeper and not self.rereads_in(children[0]):
            return False  # that loop's rows are better, as they lie closer together
        turned = {
            op.args[0]
            for op in self.outside_accesses
            if self.nesting.loops(op) and not self.varying.isdisjoint(opcodes.indices(op))
        }
        gain = sum(map(opcodes.cost, self._heavy()))
        return self.rereads or gain >= max(_LEAST_GAIN, _TURNING_COST * len(turned))

    @property
    def row_lengths(self) -> list[Value]:
        depth = max(len(self.nesting.loops(loop)) for loop in self.loops)
        return list(
            dict.fromkeys(x.stop for x in self.loops if len(self.nesting.loops(x)) == depth)
        )

    @property
    def _has_doubles(self) -> bool:
        return any(value.type == FLOAT for value in self.varying)

    @property
    def lanes(self) -> int:
        return 256 if self.rereads else 64 if self._has_doubles else 128

    @property
    def longest_short_row(self) -> int:
        """Turning the rows costs the same for any length, and pays more if they are reread."""
        return (24 if self._has_doubles else 48) * (4 if self.rereads else 1)


def survey(op: Op, dependence: Dependence) -> Survey | None:
    if (
        not isinstance(op, For)
        or not is_array_loop(op)
        or (isinstance(op.stop, Const) and op.stop.value < 16)
    ):
        return None
    if "flattened" in op.attrs or not any(isinstance(inner, For) for inner in op.body.ops):
        return None
    found = Survey(op, dependence.aliases)
    is_fit = len(found.ops) <= _LARGEST_BODY and found.is_regular() and found.is_worthwhile()
    return found if is_fit and runs_in_any_order(op, dependence) else None
