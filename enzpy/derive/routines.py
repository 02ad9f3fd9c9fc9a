"""What an `apply` operation runs: a derivative inside a function, or a function with rules.

A routine is a function of values. Its derivatives are routines again, and each is made by forward
mode first, with reverse mode last if at all. So nothing ever differentiates a tape, and the
perturbations of nested derivatives cannot be confused: each lives in a function of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from enzpy.derive.isolation import isolate_calls
from enzpy.derive.references import place_allocations
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import blocks_in, clone_function, substitute_in, walk
from enzpy.ir.types import BufferType, Type
from enzpy.optimize import schedule

if TYPE_CHECKING:
    from enzpy.derive.modes import Modes

ByPlace = dict[int, Value]


def returned(type_: Type) -> Type:
    """A routine's results are new buffers in C order."""
    return type_._replace(layout="C") if isinstance(type_, BufferType) else type_


def apply(
    b: Builder, routine: Routine, args: Sequence[Value], types: Sequence[Type]
) -> list[Value]:
    """For buffers that are private already."""
    op = b.effect("apply", *args, routine=routine, isolated=True)
    return [op.add_result(returned(type_)) for type_ in types]


class Routine:
    has_effects = is_native = False
    crosses_ranks = False  # then its floats are active, whatever this rank does with them
    shapes: Sequence[Sequence[int]] = ()  # of the results, if they are known: places of arguments

    def carriers(self, op: Op) -> list[int]:
        """The places of the arguments whose derivatives reach the results."""
        return list(range(len(op.args)))

    def build(self, modes: Modes) -> Function:
        """A new function that computes it, and that is ready for the last optimisations."""
        raise NotImplementedError

    def push(self, b: Builder, op: Op, tangents: ByPlace, wanted: list[int]) -> ByPlace:
        """The tangents of the `wanted` results of `op`, given those of its arguments."""
        raise NotImplementedError

    def pull(
        self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Callable[[Value], Value]
    ) -> ByPlace:
        """The cotangents of the `wanted` arguments. `kept` brings a value to the reverse sweep."""
        raise NotImplementedError

    def quiet(self) -> Routine:
        """The same without its effects, to be run again."""
        return self

    def __repr__(self) -> str:
        return type(self).__name__.lower()


class Differentiable(Routine):
    """One that is plain IR."""

    def source(self, modes: Modes) -> Function:
        """A new function, which either mode can differentiate."""
        raise NotImplementedError

    def quiet(self) -> Differentiable:
        return self

    def build(self, modes: Modes) -> Function:
        function = self.source(modes)
        modes.finish(function)
        return function

    def push(self, b: Builder, op: Op, tangents: ByPlace, wanted: list[int]) -> ByPlace:
        types = [op.results[place].type for place in wanted]
        if self.has_effects:
            routine = Tangent(self.quiet(), tuple(tangents), tuple(wanted), with_primal=False)
            found = apply(b, routine, [*op.args, *tangents.values()], types)
            return dict(zip(wanted, found, strict=True))
        extend(op, Tangent(self, tuple(tangents), tuple(wanted), True), [*tangents.values()])
        return {n: op.add_result(type_) for n, type_ in zip(wanted, types, strict=True)}

    def pull(
        self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Callable[[Value], Value]
    ) -> ByPlace:
        routine = Pullback(self.quiet(), len(op.args), tuple(wanted), tuple(seeds))
        types = [op.args[place].type for place in wanted]
        found = apply(b, routine, [*map(kept, op.args), *seeds.values()], types)
        return dict(zip(wanted, found, strict=True))


def extend(op: Op, routine: Routine, args: list[Value]) -> None:
    """Let `op` give tangents too. Its results so far are the same in every lane of a batch."""
    op.attrs.update(routine=routine, uniform=len(op.results))
    op.args += args


@dataclass(eq=False, repr=False)
class Plain(Differentiable):
    function: Function
    constants: ByPlace = field(default_factory=dict)  # parameters that the caller leaves out

    @property
    def has_effects(self) -> bool:  # type: ignore[override]
        return any(map(opcodes.has_effects, walk(self.function.body.ops)))

    def source(self, modes: Modes) -> Function:
        function = clone_function(self.function)
        fixed = {function.params[place]: value for place, value in self.constants.items()}
        substitute_in(function.body, fixed)
        function.body.params = [param for param in function.params if param not in fixed]
        isolate_calls(function)
        modes.run(function, schedule.BEFORE)
        return function

    def quiet(self) -> Plain:
        if not self.has_effects:
            return self
        function = clone_function(self.function)
        for block in blocks_in(function.body):
            block.ops = [
                op for op in block.ops if op.code == "apply" or not opcodes.has_effects(op)
            ]
            for op in (op for op in block.ops if op.code == "apply"):
                op.attrs["routine"] = op.attrs["routine"].quiet()
        return replace(self, function=function)


@dataclass(eq=False, repr=False)
class Tangent(Differentiable):
    """Takes the arguments of `base`, then the tangents of those at `inputs`.

    It gives the results of `base` if asked to, then the tangents of those at `outputs`.
    """

    base: Differentiable
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    with_primal: bool

    def source(self, modes: Modes) -> Function:
        function = self.base.source(modes)
        primal = list(function.params)
        inputs = [primal[place] for place in self.inputs]
        modes.tangents(function, inputs, list(self.outputs), self.with_primal)
        scalars = iter(function.seeds)
        tangents = (function.shadows[x] if x.is_buffer else next(scalars) for x in inputs)
        function.body.params = [*primal, *tangents]
        function = Function(f"{function.name}_tangent", function.body)
        modes.run(function, schedule.BEFORE)
        return function


@dataclass(eq=False, repr=False)
class Pullback(Routine):
    """Takes the `count` arguments of `base`, then the cotangents of its results at `outputs`.

    It gives the cotangents of the arguments at `inputs`.
    """

    base: Differentiable
    count: int
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    def build(self, modes: Modes) -> Function:
        function = self.base.source(modes)
        primal, body = list(function.params), function.body
        inputs = [primal[place] for place in self.inputs]
        modes.reverse(function, inputs, list(self.outputs), with_primal=False)
        ahead, behind, scalars = Builder(), Builder(body), iter(body.yields)
        shadows = {function.shadows[x]: ahead.zeros_like(x) for x in function.shadows}
        body.yields = [
            _in_c_order(behind, function.shadows[x]) if x.is_buffer else next(scalars)
            for x in inputs
        ]
        substitute_in(body, shadows)
        body.ops[:0], body.params = ahead.block.ops, [*primal, *function.seeds]
        function = Function(f"{function.name}_gradient", body, notes=function.notes)
        place_allocations(function)
        return function

    def push(self, b: Builder, op: Op, tangents: ByPlace, wanted: list[int]) -> ByPlace:
        """The tangent of a gradient is the gradient of a tangent."""
        args, seeds = op.args[: self.count], op.args[self.count :]
        moved = {place: x for place, x in tangents.items() if place < self.count}
        reseeded = {place - self.count: x for place, x in tangents.items() if place not in moved}
        both = _Outputs(self.base, tuple(moved), self.outputs)
        outputs = (*reseeded, *range(len(seeds), 2 * len(seeds)))
        inputs = tuple(self.inputs[place] for place in wanted)
        routine = Pullback(both, self.count + len(moved), inputs, outputs)
        given = [*args, *moved.values(), *reseeded.values(), *seeds]
        found = apply(b, routine, given, [op.results[place].type for place in wanted])
        return dict(zip(wanted, found, strict=True))

    def pull(
        self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Callable[[Value], Value]
    ) -> ByPlace:
        """A gradient times a vector is the slope along that vector."""
        moved = tuple(self.inputs[place] for place in seeds)
        slopes = Tangent(self.base, moved, self.outputs, with_primal=False)
        given = list(map(kept, op.args))
        along = [
            b.private(x, op.args[place].type)
            for place, x in zip(moved, seeds.values(), strict=True)
        ]
        args, weights = [*given[: self.count], *along], given[self.count :]
        places = tuple(place for place in wanted if place < self.count)
        routine = Pullback(slopes, len(args), places, tuple(range(len(weights))))
        by_args = apply(b, routine, [*args, *weights], [op.args[place].type for place in places])
        by_weights = apply(b, slopes, args, [weight.type for weight in weights])
        found = dict(zip(places, by_args, strict=True)) | dict(enumerate(by_weights, self.count))
        return {place: found[place] for place in wanted}


@dataclass(eq=False, repr=False)
class _Outputs(Differentiable):
    """As `Tangent`, but of the results of `base` it gives only those at `outputs`."""

    base: Differentiable
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    def source(self, modes: Modes) -> Function:
        function = Tangent(self.base, self.inputs, self.outputs, with_primal=True).source(modes)
        yields = function.body.yields
        first = len(yields) - len(self.outputs)
        yields[:first] = [yields[place] for place in self.outputs]
        return function


def _in_c_order(b: Builder, buffer: Value) -> Value:
    return buffer if buffer.buffer_type.layout == "C" else b.copied(buffer)
