"""Products of vectors: inner, outer, Kronecker and cross."""

from functools import reduce

import numpy as np

from enzpy.ir.broadcasting import members
from enzpy.ir.nodes import ONE, Const, Value, const
from enzpy.library import arithmetic, lengths, sharing, views
from enzpy.library.arrays.arguments import FALSE_, MINUS_ONE_, as_axis, deliver, flag
from enzpy.library.arrays.contraction import Factor, contract
from enzpy.library.arrays.products import common_type, matched, product_type, summed_over
from enzpy.library.complexes.components import conjugated
from enzpy.library.context import Context
from enzpy.library.registry import call, implements
from enzpy.library.sequences import items_of
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Scalar, Symbol, is_none


@implements(np.outer)
def _outer(c: Context, a: Symbol, b: Symbol, out: Symbol = NONE) -> Symbol:
    x, y = (sharing.flat(c, to_array(c, each)) for each in (a, b))
    return call(c, np.multiply, views.permuted(c, x, [0, None]), y, out=out)


@implements(np.linalg.outer)
def _outer_of_vectors(c: Context, x1: Symbol, x2: Symbol, /) -> Symbol:
    a, b = to_array(c, x1), to_array(c, x2)
    if (a.rank, b.rank) != (1, 1):
        raise Raises(ValueError, "the input arrays must be one-dimensional")
    return _outer(c, a, b)


@implements(np.inner)
def _inner(c: Context, a: Symbol, b: Symbol, /) -> Symbol:
    x, y = to_array(c, a), to_array(c, b)
    if not x.rank or not y.rank:
        return call(c, np.multiply, x, y)
    return summed_over(c, x, y, [(x.rank - 1, y.rank - 1)])


@implements(np.vdot)
def _vdot(c: Context, a: Symbol, b: Symbol, /) -> Symbol:
    x, y = (sharing.flat(c, to_array(c, each)) for each in (a, b))
    return _inner(c, conjugated(c, x), y)


def _stacked_product(c: Context, a: Array, b: Array, cores: str, dtype: Symbol) -> Array | Scalar:
    """`cores` labels the last axes of each operand. "k" is summed, and other axes broadcast.

    A vector on the left is conjugated.
    """
    left, right = cores.split(",")
    a = conjugated(c, a) if left == "k" else a
    if a.rank < len(left) or b.rank < len(right):
        raise Raises(ValueError, "an operand does not have enough dimensions")
    a, b = matched(c, a, b, [(left.index("k") - len(left), right.index("k") - len(right))])
    stacks = [range(len(core) - x.rank, 0) for x, core in ((a, left), (b, right))]
    factors = [Factor(a, [*stacks[0], *left]), Factor(b, [*stacks[1], *right])]
    output = [*max(stacks, key=len), *(left + right).replace("k", "")]
    return contract(c, factors, output, product_type(c, dtype, a, b))


def _with_last(c: Context, operand: Symbol, axis: Symbol) -> Array:
    moved: Array = call(c, np.moveaxis, operand, axis, -1)
    return moved


@implements(np.vecdot, np.linalg.vecdot)
def _vecdot(
    c: Context,
    x1: Symbol,
    x2: Symbol,
    /,
    out: Symbol = NONE,
    *,
    axis: Symbol = MINUS_ONE_,
    keepdims: Symbol = FALSE_,
    dtype: Symbol = NONE,
) -> Symbol:
    found = _stacked_product(c, _with_last(c, x1, axis), _with_last(c, x2, axis), "k,k", dtype)
    kept = call(c, np.expand_dims, found, axis) if flag(c, keepdims, "keepdims") else found
    return deliver(c, kept, out)


def _register_with_matrix(name: str, cores: str) -> None:
    @implements(getattr(np, name, None))
    def meaning(
        c: Context, x1: Symbol, x2: Symbol, /, out: Symbol = NONE, *, dtype: Symbol = NONE
    ) -> Symbol:
        return deliver(c, _stacked_product(c, to_array(c, x1), to_array(c, x2), cores, dtype), out)


_register_with_matrix("matvec", "ik,k")
_register_with_matrix("vecmat", "k,kj")


@implements(np.kron)
def _kron(c: Context, a: Symbol, b: Symbol) -> Symbol:
    x, y = to_array(c, a), to_array(c, b)
    if not x.rank or not y.rank:
        return call(c, np.multiply, x, y)
    rank = max(x.rank, y.rank)
    slow, fast = ([*[None] * (rank - each.rank), *range(each.rank)] for each in (x, y))
    x = views.permuted(c, x, [each for axis in slow for each in (axis, None)])
    y = views.permuted(c, y, [each for axis in fast for each in (None, axis)])
    blocks = call(c, np.multiply, x, y)
    shape = tuple(lengths.product(c, blocks.shape[2 * a : 2 * a + 2]) for a in range(rank))
    return sharing.rearranged(c, blocks, shape)


@implements(np.linalg.multi_dot)
def _multi_dot(c: Context, arrays: Symbol, *, out: Symbol = NONE) -> Symbol:
    """From the end that has a vector, if there is one, so that no two matrices are multiplied."""
    chain = [to_array(c, item) for item in items_of(c, arrays)]
    if len(chain) < 2:
        raise Raises(ValueError, "Expecting at least two arrays.")
    ranks = [each.rank for each in chain]
    if len(chain) > 2 and not (set(ranks[1:-1]) == {2} and set(ranks) <= {1, 2}):
        raise Raises(ValueError, "the arrays must be two-dimensional")
    if ranks[-1] == 1:
        rest = reduce(lambda b, a: call(c, np.dot, a, b), chain[:0:-1])
        return call(c, np.dot, chain[0], rest, out)
    return call(c, np.dot, reduce(lambda a, b: call(c, np.dot, a, b), chain[:-1]), chain[-1], out)


def _components(c: Context, length: Value) -> int:
    """2 or 3, which decides a rank. Pinning a computed 3 might pin the number of vectors too."""
    is_given = all(isinstance(n, Const) or n.made_by("dim") for n in members(length))
    is_pinned = is_given or c.guess(length) is const(2)
    count = 2 if is_pinned and c.constant(length) is const(2) else 3
    if count == 3:
        problem = "a cross product of vectors whose computed length is 2 is not supported"
        c.refuse_unless(c("ne", length, 2), problem, "Write `a[0] * b[1] - a[1] * b[0]`.")
    problem = "incompatible dimensions for cross product (dimension must be 2 or 3)"
    c.raise_unless(c("eq", length, count), ValueError, problem)
    return count


def _cross_of_last(c: Context, a: Array, b: Array, counts: list[int]) -> Array:
    """Of two vectors in the plane, only the third component."""
    stack = lengths.broadcast_shapes(c, [a.shape[:-1], b.shape[:-1]])
    wanted, type_ = [2] if counts == [2, 2] else [0, 1, 2], common_type(a, b)
    result = views.allocate(c, type_, [*stack, const(len(wanted))])

    def vector(array: Array, count: int, index: list[Value]) -> list[Scalar]:
        place = lengths.spread(c, index, stack, array.shape[:-1])
        found = (views.read(c, array, [*place, const(k)]).value for k in range(count))
        return [Scalar(c.cast(value, type_), weak=False) for value in found]

    def term(i: int, j: int) -> Scalar:
        if i < len(x) and j < len(y):
            return arithmetic.numpy_binary(c, "mul", x[i], y[j])
        return Scalar(const(0, type_), weak=False)

    with c.nest(stack) as index:
        x, y = vector(a, counts[0], index), vector(b, counts[1], index)
        for place, k in enumerate(wanted):
            i, j = (k + 1) % 3, (k + 2) % 3
            component = arithmetic.numpy_binary(c, "sub", term(i, j), term(j, i))
            views.write(c, result, [*index, const(place)], component.value)
    return result


@implements(np.cross)
def _cross(
    c: Context,
    a: Symbol,
    b: Symbol,
    axisa: Symbol = MINUS_ONE_,
    axisb: Symbol = MINUS_ONE_,
    axisc: Symbol = MINUS_ONE_,
    axis: Symbol = NONE,
) -> Symbol:
    if not is_none(axis):
        axisa = axisb = axisc = axis
    x, y = _with_last(c, a, axisa), _with_last(c, b, axisb)
    result = _cross_of_last(c, x, y, [_components(c, each.shape[-1]) for each in (x, y)])
    if result.shape[-1] is ONE:
        return views.permuted(c, result, range(result.rank - 1))
    return call(c, np.moveaxis, result, -1, axisc)


@implements(np.linalg.cross)
def _cross_in_space(c: Context, x1: Symbol, x2: Symbol, /, *, axis: Symbol = MINUS_ONE_) -> Symbol:
    a, b = to_array(c, x1), to_array(c, x2)
    for each in (a, b):
        length = each.shape[as_axis(c, axis, each.rank)]
        c.raise_unless(c("eq", length, 3), ValueError, "both inputs must be 3-dimensional vectors")
    result = _cross_of_last(c, _with_last(c, a, axis), _with_last(c, b, axis), [3, 3])
    return call(c, np.moveaxis, result, -1, axis)
