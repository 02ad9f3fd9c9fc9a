"""A derivative that the differentiated function takes itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from enzpy.derive.routines import Differentiable, Plain, Pullback, Routine, Tangent
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.routines import regions
from enzpy.frontend.routines.regions import Leaf, floats_in, map_floats
from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, Function, Op, Value
from enzpy.ir.traverse import walk
from enzpy.ir.types import Type, holds_floats
from enzpy.library import lengths, storing, views
from enzpy.library.convert import present
from enzpy.library.values import NONE, Array, Raises, Refusal, Scalar, Symbol, Tuple, is_none

Keywords = dict[str, Symbol]
_SHARED = "the inner function writes to an array that may share memory with another that it uses"


def applied(
    c: Lowering, routine: Routine, args: Sequence[Value], types: Sequence[Type]
) -> Iterator[Value]:
    op = c.effect("apply", *args, routine=routine)
    return iter([op.add_result(type_) for type_ in types])


def keep_checks(op: Op, function: Function) -> None:
    if any(inner.code in opcodes.OBSERVABLE for inner in walk(function.body.ops)):
        op.attrs["checked"] = True


def conformed(c: Lowering, model: Symbol, given: Symbol, name: str) -> list[Leaf]:
    """For each float of `model`, that of `given` in its type. Shapes are not checked."""
    if not floats_in(model):
        return []
    given = present(c, given)
    if isinstance(model, Tuple):
        if not isinstance(given, Tuple) or len(given.items) != len(model.items):
            raise Raises(ValueError, f"{name} must be {model.describe()}, not {given.describe()}")
        pairs = zip(model.items, given.items, strict=True)
        return [leaf for pair in pairs for leaf in conformed(c, *pair, name)]
    (leaf,) = floats_in(model)
    rank = storing.to_array(c, given).rank if storing.is_array_like(given) else 0
    if is_none(given) or rank != getattr(leaf, "rank", 0):
        raise Raises(ValueError, f"{name} must be {leaf.describe()}, not {given.describe()}")
    if isinstance(leaf, Array):
        return [views.copied(c, storing.to_array(c, given), leaf.element)]
    return [Scalar(storing.to_element(c, given, leaf.type), leaf.weak)]


def same_shapes(c: Lowering, models: Sequence[Leaf], given: Sequence[Leaf], name: str) -> None:
    for model, leaf in zip(models, given, strict=True):
        if isinstance(model, Array) and isinstance(leaf, Array):
            lengths.require_equal_shapes(c, model.shape, leaf.shape, f"{name} has the wrong shape")


class Inner:
    """`f(*args)` as a function of the floats in the `active` arguments. Its value is computed.

    With `in_place`, its outputs are the result and then the final state of those arguments' arrays,
    and all the arguments end as `f` leaves them. Otherwise `f` gets copies.
    """

    def __init__(
        self,
        c: Lowering,
        f: Symbol,
        args: Sequence[Symbol],
        keywords: Keywords,
        active: Sequence[bool],
        mode: str,
        in_place: bool = False,
    ) -> None:
        self.c, self.args, self.active = c, args, active
        self.inputs = floats_in(*(arg for arg, each in zip(args, active, strict=True) if each))
        self.finals = [x for x in self.inputs if isinstance(x, Array)] * in_place
        others = (arg for arg, each in zip(args, active, strict=True) if not each)
        passive = regions.arrays_in(*others, *keywords.values())
        passive += [x for x in regions.arrays_in(*args) if not x.element.is_float]
        region = self._outline(f, keywords, mode, in_place)
        self._check_sharing(region, passive)
        self.base: Differentiable = Plain(region.function)
        self._own = regions.values_of(c, self.inputs)
        self._outer = region.outer
        if region.written:  # the derivatives are taken at the state before the call
            self._outer = [c.private(value) for value in region.outer]
        results = applied(
            c, self.base, self.operands, [y.type for y in region.function.body.yields]
        )
        self._checker: tuple[Op, Block] | None = c.block.ops[-1], c.block
        keep_checks(c.block.ops[-1], region.function)
        self.value = regions.rebuild(c, self._model, results)
        finals = [regions.like(c, x, results) for x in self.finals]
        for place, (array, final) in enumerate(zip(self.finals, finals, strict=True)):
            if place in self.changed:
                views.require_writable(c, array)
                storing.assign(c, array, final, fresh=True)
        for buffer in region.written:
            target = regions.whole(c, buffer)
            final = regions.like(c, target, results)
            if in_place or not any(array.buffer is buffer for array in passive):
                storing.assign(c, target, final, fresh=True)
        regions.require_unshared(c, "the inner function", self.value, self._sources)
        self._yields = [y.type for y in region.function.body.yields]

    def _outline(self, f: Symbol, keywords: Keywords, mode: str, in_place: bool) -> regions.Region:
        c, named, own = self.c, set[Value](), set[Value]()

        def private(value: Symbol) -> Symbol:
            if isinstance(value, Tuple):
                return replace(value, items=tuple(map(private, value.items)))
            if in_place or not isinstance(value, Array) or value.buffer in own:
                return value
            # Another name for the buffer, to tell writes to an argument from those of a closure.
            named.add(value.buffer)
            other = c.effect("relayout", value.buffer).add_result(value.buffer.type)
            return replace(value, buffer=other)

        def body(params: Iterator[Value]) -> list[Value]:
            inputs = [regions.like(c, leaf, params) for leaf in self.inputs]
            inputs = [
                replace(views.copied(c, x), writable=old.writable)
                if isinstance(x, Array) and isinstance(old, Array)
                else x
                for x, old in zip(inputs, self.inputs, strict=True)
            ]
            own.update(x.buffer for x in inputs if isinstance(x, Array))
            first, fresh = len(c.block.ops), iter(inputs)
            args = [
                private(map_floats(arg, lambda _: next(fresh))) if each else private(arg)
                for arg, each in zip(self.args, self.active, strict=True)
            ]
            self._model = c.call(f, args, {name: private(x) for name, x in keywords.items()})
            arrays = [x for x in inputs if isinstance(x, Array)]
            if any(op.code in opcodes.WRITES and op.args[0] in named for op in walk(c.block.ops)):
                raise Refusal(_SHARED, "Pass the inner function a copy.")
            self.changed = regions.written_among(c.block, first, arrays)
            self._sources = regions.sources_of(c, self._model, args, self.args)
            if not in_place:  # it has a copy of each argument that it writes
                copied = {
                    x.buffer
                    for n, x in enumerate(regions.arrays_in(*self.inputs))
                    if n in self.changed
                }
                self._sources = [[x for x in each if x not in copied] for each in self._sources]
            yields = regions.flatten(c, self._model)
            return yields + regions.values_of(c, arrays if self.finals else [])

        name = getattr(getattr(f, "object", None), "__name__", "inner")
        return regions.outline(c, name, regions.types_of(self.inputs), body, modes=(*c.modes, mode))

    def _check_sharing(self, region: regions.Region, passive: list[Array]) -> None:
        c = self.c
        arrays = [x for x in self.inputs if isinstance(x, Array)]
        outer = [regions.whole(c, value) for value in region.buffers]
        for target in (x for x in outer if x.buffer in region.written):
            for other in (*(x for x in outer if x is not target), *arrays):
                regions.require_apart(c, target, other, _SHARED)
        seen = [x for x in outer if not any(x.buffer is y.buffer for y in passive)]
        for place in self.changed:
            for other in (*arrays[:place], *arrays[place + 1 :], *passive, *seen):
                regions.require_apart(c, arrays[place], other, _SHARED)

    def keep(self) -> None:
        """For derivatives that are taken later, when the outer arrays may have changed."""
        self._outer = [self.c.private(value) for value in self._outer]
        self._checker = None

    def _derived(self, routine: Routine, given: list[Value], types: list[Type]) -> Iterator[Value]:
        """A derivative that follows at once makes the function's checks, which saves a run."""
        c = self.c
        found = applied(c, routine, [*self.operands, *given], types)
        op, block = self._checker or (None, None)
        if op and block is c.block and op.attrs.pop("checked", False):
            c.block.ops[-1].attrs["checked"] = True
        return found

    @property
    def operands(self) -> list[Value]:
        return [*self._own, *self._outer]

    def _outputs(self, count: int) -> tuple[int, ...]:
        """The places of the first `count` floats among the results."""
        return tuple(n for n, type_ in enumerate(self._yields) if holds_floats(type_))[:count]

    def tangents(self, directions: Sequence[Leaf]) -> list[Leaf]:
        """Those of the floats of the value, then of the final states."""
        c, outputs = self.c, [*floats_in(self.value), *self.finals]
        same_shapes(c, self.inputs, directions, "a tangent")
        types = regions.types_of(outputs)
        places = tuple(range(len(self._own))), self._outputs(len(types))
        routine = Tangent(self.base.quiet(), *places, with_primal=False)
        found = self._derived(routine, regions.values_of(c, directions), types)
        return [regions.owned(c, regions.like(c, leaf, found)) for leaf in outputs]

    def cotangents(self, seeds: Sequence[Leaf | None]) -> list[Leaf]:
        """Those of the inputs, given those of the floats of the value and of the final states."""
        c, outputs = self.c, [*floats_in(self.value), *self.finals]
        everywhere, places = iter(self._outputs(len(regions.types_of(outputs)))), list[int]()
        for leaf, seed in zip(outputs, seeds, strict=True):
            own = [next(everywhere) for _ in regions.types_of([leaf])]
            if seed is not None:
                same_shapes(c, [leaf], [seed], "a seed")
                places += own
        inputs = tuple(range(len(self._own)))
        routine = Pullback(self.base.quiet(), len(self.operands), inputs, tuple(places))
        given = regions.values_of(c, [seed for seed in seeds if seed is not None])
        found = self._derived(routine, given, regions.types_of(self.inputs))
        return [regions.owned(c, regions.like(c, leaf, found)) for leaf in self.inputs]

    def by_argument(self, leaves: Sequence[Symbol]) -> list[Symbol]:
        """One for each input, in the structure of the arguments."""
        remaining = iter(leaves)
        return [
            map_floats(arg, lambda _: next(remaining), keep=False) if each else NONE
            for arg, each in zip(self.args, self.active, strict=True)
        ]

    def by_result(self, leaves: Sequence[Symbol]) -> Symbol:
        remaining = iter(leaves)
        return map_floats(self.value, lambda _: next(remaining), keep=False)
