"""Sums of products over labelled axes: what `@`, `dot`, `tensordot` and `einsum` have in common.

A matrix product is left as three loops. They are differentiated like any others, and only then
does `enzpy.optimize.products` hand them to BLAS.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Value, const
from enzpy.ir.types import ScalarType
from enzpy.library import folding, lengths, ordering, sharing, views
from enzpy.library.arrays.reductions import arithmetic_code
from enzpy.library.complexes.components import of_parts
from enzpy.library.context import Context
from enzpy.library.registry import call
from enzpy.library.values import Array, Scalar

Labels = Sequence[Hashable]


class Factor(NamedTuple):
    array: Array
    labels: Labels  # one for each axis, all different

    def aligned(self, c: Context, labels: Labels) -> Array:
        """A view with an axis for each label. Those that it lacks have length 1."""
        places = [self.labels.index(x) if x in self.labels else None for x in labels]
        return views.permuted(c, self.array, places)

    def length(self, label: Hashable) -> Value:
        return self.array.shape[self.labels.index(label)]

    def in_memory_order(self, labels: Labels) -> list[Hashable]:
        ordered = (self.labels[axis] for axis in ordering.order_of(self.array))
        return [label for label in ordered if label in labels]


def contract(
    c: Context, factors: Sequence[Factor], output: Labels, type_: ScalarType
) -> Array | Scalar:
    """Sum the product over every label that is not in `output`. Equal labels broadcast."""
    left = [_without_units(c, factor) for factor in factors]

    def needed(pair: tuple[int, int]) -> list[Hashable]:
        later = {*output, *(x for n, f in enumerate(left) if n not in pair for x in f.labels)}
        return [x for x in _union([left[n] for n in pair]) if x in later]

    while len(left) > 2:
        pair = min(combinations(range(len(left)), 2), key=lambda pair: len(needed(pair)))
        labels = needed(pair)
        merged = _as_factor(c, _contract_few(c, [left[n] for n in pair], labels, type_), labels)
        left = [merged, *(factor for n, factor in enumerate(left) if n not in pair)]
    return _contract_few(c, left, output, type_)


def _union(factors: Sequence[Factor]) -> list[Hashable]:
    return list(dict.fromkeys(label for factor in factors for label in factor.labels))


def _as_factor(c: Context, result: Array | Scalar, labels: Labels) -> Factor:
    array = result if isinstance(result, Array) else views.tabulate(c, (), lambda _: result.value)
    return Factor(array, labels)


def _without_units(c: Context, factor: Factor) -> Factor:
    labels = [label for label in factor.labels if factor.length(label) is not ONE]
    return Factor(factor.aligned(c, labels), labels)


def _contract_few(
    c: Context, factors: Sequence[Factor], output: Labels, type_: ScalarType
) -> Array | Scalar:
    if len(factors) == 1:
        return _by_loops(c, factors, output, type_)
    a, b = factors
    for own, other in ((a, b), (b, a)):
        shared = [label for label in own.labels if label in other.labels or label in output]
        if len(shared) < len(own.labels):
            summed = _as_factor(c, _by_loops(c, [own], shared, type_), shared)
            return _contract_few(c, [summed, other], output, type_)
    rows, columns = ([x for x in p.labels if x not in q.labels] for p, q in ((a, b), (b, a)))
    inner = [label for label in a.labels if label not in output]
    if rows and columns and inner and type_.is_float:
        return _by_matrices(c, a, b, output, type_)
    return _by_loops(c, factors, output, type_)


def _by_loops(
    c: Context, factors: Sequence[Factor], output: Labels, type_: ScalarType
) -> Array | Scalar:
    labels = [*output, *(label for label in _union(factors) if label not in output)]
    arrays = [factor.aligned(c, labels) for factor in factors]
    shape = lengths.broadcast_shapes(c, [array.shape for array in arrays])

    def item(index: list[Value]) -> Value:
        values = (c.cast(views.read_broadcast(c, x, index, shape).value, type_) for x in arrays)
        return reduce(partial(c, arithmetic_code("mul", type_)), values)

    order, summed = ordering.order_of(*arrays), range(len(output), len(labels))
    if output and not summed:
        return views.tabulate(c, shape, item, order)
    add = partial(c, arithmetic_code("add", type_))
    found = folding.reduced(c, shape, order, summed, item, add, const(0, type_))
    return found if isinstance(found, Scalar) else folding.dropped(c, found, summed)


def _by_matrices(c: Context, a: Factor, b: Factor, output: Labels, type_: ScalarType) -> Array:
    """Each of the three kinds of label becomes one axis, and the shared ones stay as they are."""
    batch = [label for label in output if label in a.labels and label in b.labels]
    rows, columns = (
        p.in_memory_order([x for x in p.labels if x not in q.labels]) for p, q in ((a, b), (b, a))
    )
    inner = a.in_memory_order([label for label in a.labels if label not in output])
    for label in inner:
        _require_no_broadcast(c, a.length(label), b.length(label))
    b = Factor(
        replace(b.array, shape=tuple((a if x in inner else b).length(x) for x in b.labels)),
        b.labels,
    )
    lefts, rights = (
        _planes(c, a, batch, rows, inner, type_.part),
        _planes(c, b, batch, inner, columns, type_.part),
    )
    left, right = lefts[0], rights[0]
    stack = lengths.broadcast_shapes(c, [left.shape[:-2], right.shape[:-2]])
    shape = (*stack, *map(a.length, rows), *map(b.length, columns))
    results = [views.allocate(c, type_.part, shape, True) for _ in range(1 + type_.is_complex)]
    targets = [sharing.rearranged(c, x, (*stack, left.shape[-2], right.shape[-1])) for x in results]
    with (
        c.nest(stack) as place,
        c.nest([*left.shape[-2:], right.shape[-1]], mark="product") as (i, k, j),
    ):
        xs, ys = (
            [
                views.read(c, m, [*lengths.spread(c, place, stack, m.shape[:-2]), *at])
                for m in planes
            ]
            for planes, at in ((lefts, (i, k)), (rights, (k, j)))
        )
        for (p, x), (q, y) in product(enumerate(xs), enumerate(ys)):
            target, term = targets[p != q], c("mul", x.value, y.value)
            cell = views.buffer_index(c, target, [*place, i, j])
            c.effect("accumulate", target.buffer, *cell, c("neg", term) if p and q else term)
    result = results[0]
    if type_.is_complex:
        result = views.tabulate(
            c, shape, lambda index: of_parts(c, *(views.read(c, x, index).value for x in results))
        )
    return Factor(result, [*batch, *rows, *columns]).aligned(c, output)


def _require_no_broadcast(c: Context, a: Value, b: Value) -> None:
    if not lengths.same(a, b):
        lengths.broadcast_length(c, [a, b])
        problem = "summing a matrix product over a broadcast axis is not supported"
        c.refuse_unless(c("eq", a, b, lengths=True), problem, "Use `np.broadcast_to` first.")


def _planes(
    c: Context, factor: Factor, batch: Labels, rows: Labels, columns: Labels, type_: ScalarType
) -> list[Array]:
    """A stack of matrices, each a box of its buffer, so that the tape can keep it by one copy.

    A complex factor gives a stack for each part, because BLAS needs a unit stride.
    """
    sides = (lengths.product(c, [factor.length(x) for x in side]) for side in (rows, columns))
    shape = (*map(factor.length, batch), *sides)
    stack = sharing.rearranged(c, factor.aligned(c, [*batch, *rows, *columns]), shape)
    if stack.element.is_complex:
        return [views.copied(c, call(c, part, stack), type_) for part in (np.real, np.imag)]
    steps = [row[-2:] for row in views.mapping(stack)[1] if row[-2:] != (ZERO, ZERO)]
    is_box = len(steps) == 2 and set(steps) == {(ONE, ZERO), (ZERO, ONE)}
    is_ready = is_box and stack.element == type_ and stack.buffer.buffer_type.layout != "A"
    return [stack if is_ready else views.copied(c, stack, type_)]
