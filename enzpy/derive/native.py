"""A call of a tuned library. It has no derivative, or else it is linear and has a transpose.

Derivatives of factorisations and solves are ordinary code around such calls.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from enzpy.derive.messages import Message
from enzpy.derive.routines import ByPlace, Routine, apply
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import blocks_in, substitute_in
from enzpy.ir.types import BOOL, BufferType


class Buffer(NamedTuple):
    """Memory that the library writes. `shape` and `copy_of` are places among the arguments."""

    type: BufferType
    shape: tuple[int, ...]
    copy_of: int | None = None
    is_result: bool = True


Operands = tuple[int | str | Buffer, ...]  # an integer is the place of an argument


@dataclass(eq=False, repr=False)
class Native(Routine):
    """`function` is in `enzpy.runtime`. With a transpose, it is linear in its last argument."""

    function: str
    operands: Operands
    transposed: tuple[str, Operands] | None = None
    is_derivative: bool = False
    is_native = True

    def __post_init__(self) -> None:
        self.results = [x for x in self.operands if isinstance(x, Buffer) and x.is_result]
        self.shapes = [result.shape for result in self.results]

    def carriers(self, op: Op) -> list[int]:
        return [len(op.args) - 1] if self.transposed else []

    def _on(self, b: Builder, fixed: list[Value], operand: Value) -> Value:
        routine = replace(self, is_derivative=True)
        return apply(b, routine, [*fixed, operand], [self.results[0].type])[0]

    def push(self, b: Builder, op: Op, tangents: ByPlace, wanted: list[int]) -> ByPlace:
        (tangent,) = tangents.values()
        return {0: self._on(b, op.args[:-1], tangent)}

    def pull(
        self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Callable[[Value], Value]
    ) -> ByPlace:
        assert self.transposed is not None
        transposed = Native(*self.transposed, (self.function, self.operands))
        return {wanted[0]: transposed._on(b, list(map(kept, op.args[:-1])), seeds[0])}

    def expand(self, b: Builder, op: Op) -> list[Value]:
        return _expand(b, op, self)

    def __repr__(self) -> str:
        return self.function


def expand_natives(function: Function) -> None:
    """Give each call its memory. After the optimiser, which does not know what a library writes."""
    made: dict[Value, Value] = {}
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(routine := op.attrs.get("routine"), Native | Message):
                op.args, b = [made.get(arg, arg) for arg in op.args], Builder(block, op.position)
                results = routine.expand(b, op)
                made.update(zip(op.results, results, strict=True))
            else:
                block.ops.append(op)
    substitute_in(function.body, made)


def _expand(b: Builder, op: Op, routine: Native) -> list[Value]:
    args, results, writes, texts = list[Value](), list[Value](), list[int](), []
    for place, operand in enumerate(routine.operands):
        if isinstance(operand, str):
            texts.append((place, operand))
        elif isinstance(operand, int):
            args.append(op.args[operand])
        else:
            shape = [op.args[n] for n in operand.shape]
            writes.append(len(args))
            args.append(b.alloc(operand.type, shape, False, "" if operand.is_result else "work"))
            if operand.copy_of is not None:
                b.copy(op.args[operand.copy_of], args[-1], shape)
            results += args[-1:] * operand.is_result
    if routine.is_derivative and routine.results[0].copy_of is not None:
        # Zero times anything is zero, so a singular matrix cannot poison a derivative of zero.
        test = b.effect("native", *results, function="has_nonzero", writes=(), texts=())
        b.block = b.branch(test.add_result(BOOL, "is_needed")).blocks[0]
    b.effect("native", *args, function=routine.function, writes=tuple(writes), texts=tuple(texts))
    return results
