"""Which references may name the same memory."""

from collections.abc import Hashable
from functools import cached_property

from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, If, Loop, Op, Value
from enzpy.ir.traverse import definitions, merge_inputs, walk

_REINDEXING = ("reshaped", "window", "parts", "paired")


def reference_inputs(reference: Value) -> list[Value] | None:
    """The references that this one may be a copy of, or None if it is a root."""
    retyped = reference.made_by("relayout", "batched", *_REINDEXING)
    return retyped.args[:1] if retyped else merge_inputs(reference)


def targets_of(op: Op) -> list[Value]:
    """The references that `op` itself writes through."""
    if op.code in opcodes.WRITES or op.code == "add_product":
        return [next(arg for arg in op.args if arg.is_buffer)]
    return [op.args[place] for place in op.attrs["writes"]] if op.code == "native" else []


class Aliases:
    def __init__(self, function: Function) -> None:
        self.function = function
        self._group = {param: group for group in function.overlaps for param in group}
        self._roots: dict[Value, tuple[Value, ...]] = {}
        self._reshaped: dict[Value, frozenset[Value]] = {}
        self._regions: dict[Value, frozenset[Hashable]] = {}

    def freeze(self) -> None:
        """Do now what is otherwise done on demand, ahead of editing the function."""
        _ = self._promised, self._birth, self._class_of_region

    def roots(self, reference: Value) -> tuple[Value, ...]:
        """The parameters and allocations that `reference` may be."""
        if reference not in self._roots:
            seen, pending, roots = {reference}, [reference], []
            self._reshaped[reference] = frozenset()
            while pending:
                value = pending.pop()
                inputs = reference_inputs(value)
                if inputs is None:
                    roots.append(value)
                elif value.made_by(*_REINDEXING):
                    self._reshaped[reference] |= {value}
                for source in inputs or ():
                    if source not in seen:
                        seen.add(source)
                        pending.append(source)
            self._roots[reference] = tuple(roots)
        return self._roots[reference]

    def regions(self, reference: Value) -> frozenset[Hashable]:
        """Names for the memory that `reference` may touch. Different regions never overlap."""
        if reference not in self._regions:
            self._regions[reference] = frozenset(map(self._region, self.roots(reference)))
        return self._regions[reference]

    def _region(self, root: Value) -> Hashable:
        if root.op is None:
            return self._group.get(root, root)
        return root.op.attrs.get("slot") or root

    def may_alias(self, a: Value, b: Value) -> bool:
        """Whether any value of `a` may overlap any value of `b`, at whatever times."""
        return not self.regions(a).isdisjoint(self.regions(b))

    def reshapes(self, reference: Value) -> frozenset[Value]:
        """The results of `reshaped` through which `reference` may have come."""
        self.roots(reference)
        return self._reshaped[reference]

    def index_alike(self, a: Value, b: Value) -> bool:
        """Whether different indices mean different cells, for one value of `a` and one of `b`."""
        if any(root in self._group for reference in (a, b) for root in self.roots(reference)):
            return False
        return a is b or not (self.reshapes(a) or self.reshapes(b))

    def distinct(self, a: Value, b: Value) -> bool:
        """Whether `a` and `b` are apart wherever both are in scope, as swapped buffers are."""
        return not self.may_alias(a, b) or self._distinct(a, b, set())

    def _distinct(self, a: Value, b: Value, assumed: set[tuple[Value, Value]]) -> bool:
        if a is b:
            return False
        if not self.may_alias(a, b) or (a, b) in assumed or (a, b) in self._promised:
            return True
        assumed.update([(a, b), (b, a)])  # by induction over iterations
        if self._birth.get(a, -1) < self._birth.get(b, -1):
            a, b = b, a
        newer, older = reference_inputs(a), reference_inputs(b)
        if newer is None:
            fresh = a.made_by("alloc")
            return fresh is not None and not b.made_by(*opcodes.MAKES_BUFFER)
        if older is not None and _chosen_together(a, b):
            return all(self._distinct(x, y, assumed) for x, y in zip(newer, older, strict=True))
        return all(self._distinct(x, b, assumed) for x in newer)

    @cached_property
    def _promised(self) -> set[tuple[Value, ...]]:
        promises = [op.args for op in walk(self.function.body.ops) if op.code == "distinct"]
        return {tuple(args[::order]) for args in promises for order in (1, -1)}

    @cached_property
    def _birth(self) -> dict[Value, int]:
        birth: dict[Value, int] = {}

        def visit(ops: list[Op]) -> None:
            for op in ops:
                for block in op.blocks:
                    birth.update(dict.fromkeys(block.params, len(birth)))
                    visit(block.ops)
                birth.update(dict.fromkeys(op.results, len(birth)))

        visit(self.function.body.ops)
        return birth

    @cached_property
    def _class_of_region(self) -> dict[Hashable, Hashable]:
        members: dict[Hashable, list[Hashable]] = {}
        body = self.function.body
        for value in (*body.params, *(v for op in walk(body.ops) for v in definitions(op))):
            if value.is_buffer:
                joined = {id(m): m for m in (members.get(r) or [r] for r in self.regions(value))}
                together = [region for group in joined.values() for region in group]
                members.update(dict.fromkeys(together, together))
        return {region: together[0] for region, together in members.items()}

    def class_of(self, reference: Value) -> Hashable:
        """One name for all references that a chain of possible aliases connects."""
        return self._class_of_region[next(iter(self.regions(reference)))]

    def written(self, ops: list[Op]) -> list[Value]:
        """The references that `ops` write through."""
        return list(dict.fromkeys(buffer for op in walk(ops) for buffer in targets_of(op)))


def _chosen_together(a: Value, b: Value) -> bool:
    """Whether one decision picks among the inputs of both."""
    if isinstance(a.op, If | Loop):
        return a.op is b.op and (a in a.op.results) == (b in a.op.results)
    first, second = a.made_by("select"), b.made_by("select")
    return first is not None and second is not None and first.args[0] is second.args[0]
