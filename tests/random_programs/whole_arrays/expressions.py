"""Array expressions of a given shape, as text that needs no further parentheses.

Sums are scaled by their length, so that values stay near 1 and `tanh` keeps a slope.
"""

import math
import re

from .. import expressions as scalars
from ..choices import Menu
from .views import (
    affordable,
    along,
    cut,
    inserted,
    narrowed,
    permuted,
    replaced,
    some_axis,
    some_extent,
    subscripted,
    view,
    view_of,
)

_compound = Menu()
_product = Menu()


def mentions(text, array):
    return re.search(rf"\b{array}\b", text) is not None


# Element by element, on any operands


def squash(s, x):
    form = s.choose.one_of(
        *["np.sin({0})", "np.tanh({0})"] * 3,
        "np.cos({0})",
        "(1.0 / (1.0 + {0} ** 2))",
        "np.exp(-0.5 * {0} ** 2)",
        "np.clip({0}, -1.0, 1.0)",
    )
    return form.format(x)


def unary(s, x):
    if s.choose.chance(0.5):
        return squash(s, x)
    form = s.choose.one_of(
        *["(-{0})", "(0.5 * {0} ** 2)", "np.sqrt(0.5 + {0} ** 2)", "np.exp(0.25 * {0})"] * 2,
        "np.abs({0})",
        "np.maximum({0}, 0.0)",
        "(1 - {0})",
        "((0.5 * {0}) ** 3)",
        "np.log1p({0} ** 2)",
        "np.log(1.5 + np.sin({0}))",
        "((1.0 + abs({0})) ** -1.5)",
        "np.sqrt(np.maximum({0} + 0.3, 0.0))",  # an infinite slope that meets a zero one
    )
    return form.format(x)


def binary(s, x, y):
    form = s.choose.one_of(
        *["({0} * {1})"] * 8,
        *["({0} + {1})", "({0} - {1})", "(0.5 * {0} + 0.75 * {1})"] * 2,
        *["({0} / (1.0 + {1} ** 2))", "({0} * np.cos({1}))"] * 2,
        "np.maximum({0}, {1})",
        "np.minimum({0}, 0.7 * {1})",
    )
    return form.format(*s.choose.shuffled([x, y]))


def combine(s, operands):
    """Some function of all the operands."""
    result, *rest = s.choose.shuffled(operands)
    for operand in rest:
        result = binary(s, result, unary(s, operand) if s.choose.chance(0.3) else operand)
    return unary(s, result) if not rest or s.choose.chance(0.2) else result


def tame(s, x):
    """`x`, made safe to store here."""
    if s.trips == 1:
        return x
    return squash(s, x) if s.trips > 5 or s.choose.chance(0.5) else f"(0.5 * {x})"


def scaled(x, terms):
    return x if terms < 3 else f"({float(f'{terms**-0.7:.1g}')} * {x})"


# Of a given shape


def scalar(s):
    if s.module.zero_rank and s.choose.chance(0.4):
        return s.choose.pick(s.module.zero_rank)
    return s.choose.pick(s.floats) if s.choose.chance(0.6) else scalars.element(s)


def leaf(s, shape):
    if not shape:
        return scalar(s)
    if text := view(s, shape):
        return text
    if len(shape) == 1:
        return f"np.full({shape[0]}, 0.5 * {scalar(s)})"
    return binary(s, f"{leaf(s, shape[:-1])}[..., None]", leaf(s, shape[-1:]))


def expression(s, shape, depth=2):
    s.module.work += math.prod(shape) * s.trips
    if depth <= 0 or s.choose.chance(0.1):
        return leaf(s, shape)
    return _compound(s, shape, depth - 1) if shape else _to_a_scalar(s, depth - 1)


def operand(s, shape, depth=1):
    """Something that broadcasts to the shape."""
    return expression(s, narrowed(s, shape) if s.choose.chance(0.45) else shape, depth)


def reading(s, arrays, shape, depth=2):
    """An expression that reads these arrays, which need not be listed in the scope."""
    s.module.wanted = list(arrays)
    text = expression(s, shape, depth)
    s.module.wanted = []
    for array in arrays:
        if not mentions(text, array):
            part = view_of(s, array, shape) if shape else None
            text = binary(s, text, part or scaled(f"{array}.sum()", math.prod(array.shape)))
    return text


def mask(s, shape, depth=0):
    limit = s.choose.one_of("0.0", "0.2", "-0.35") if s.choose.chance(0.6) else operand(s, shape, 0)
    test = f"({expression(s, shape, depth)} {s.choose.one_of('<', '>', '<=', '>=')} {limit})"
    if s.choose.chance(0.15):
        return f"({s.choose.one_of('', '~')}{test} {s.choose.pick('&|')} {mask(s, shape)})"
    return test


def indices(s, length, extent):
    """An integer vector of this length that indexes this extent, or None."""
    tables = [table for table in s.index_arrays if table.size >= length]
    if not tables:
        return None
    table = s.choose.pick(tables)
    whole = table.size == length and s.choose.chance(0.85)
    text = table.name if whole else f"{table.name}[{cut(s, table.size, length)}]"
    return text if -extent <= table.low and table.high < extent else f"({text} % {extent})"


@_compound.add(14)
def _binary(s, shape, depth):
    return binary(s, expression(s, shape, depth), operand(s, shape, s.choose.integer(0, depth)))


@_compound.add(5)
def _unary(s, shape, depth):
    return unary(s, expression(s, shape, depth))


@_compound.add(3)
def _both_broadcast(s, shape, depth):
    axis = some_axis(s, shape)
    rest = tuple(n if k == axis else 1 for k, n in enumerate(shape))
    first = expression(s, replaced(shape, axis, 1), depth)
    return binary(s, first, expression(s, rest[s.choose.one_of(0, axis) :], depth))


@_compound.add(2)
def _where(s, shape, depth):
    if s.choose.chance(0.2):
        return f"({expression(s, shape, depth)} * {mask(s, narrowed(s, shape) or shape)})"
    shapes = s.choose.shuffled([shape, s.choose.one_of(shape, narrowed(s, shape) or shape)])
    sides = [expression(s, shapes[0], depth), s.choose.one_of("0.0", *[operand(s, shape, 0)] * 3)]
    return f"np.where({mask(s, shapes[1])}, {', '.join(s.choose.shuffled(sides))})"


@_compound.add(2)
def _view_of_a_result(s, shape, depth):
    axis = some_axis(s, shape)
    if len(shape) > 1 and s.choose.chance(0.5):
        order = s.choose.shuffled(range(len(shape)))
        source = tuple(shape[order.index(k)] for k in range(len(shape)))
        return permuted(s, expression(s, source, max(depth, 1)), order)
    extent = max(shape[axis], some_extent(s, replaced(shape, axis)))
    source = expression(s, replaced(shape, axis, extent), max(depth, 1))
    return along(source, axis, cut(s, extent, shape[axis]))


@_compound.add(1.2)
def _reshaped(s, shape, depth):
    size = math.prod(shape)
    alike = [a.shape for a in s.arrays if math.prod(a.shape) == size and a.shape != shape]
    source = expression(s, s.choose.pick([*alike, *alike, shape[::-1]]), depth)
    if len(shape) == 1 and s.choose.chance(0.7):
        return f"{source}.{s.choose.one_of('ravel', 'ravel', 'flatten')}()"
    given = replaced(shape, some_axis(s, shape), -1) if size and s.choose.chance(0.5) else shape
    return f"{source}.reshape({', '.join(map(str, given))})"


@_compound.add(1.5)
def _gather(s, shape, depth):
    axis = some_axis(s, shape)
    extent = some_extent(s, replaced(shape, axis))
    chosen = indices(s, shape[axis], extent)
    if chosen is None:
        return leaf(s, shape)
    if len(shape) < 3 and s.choose.chance(0.25):
        other = some_extent(s, (extent, *shape[1:]))
        source = expression(s, replaced(shape, axis, extent, other), depth)
        return subscripted(source, [":"] * axis + [chosen, indices(s, shape[axis], other)])
    return along(expression(s, replaced(shape, axis, extent), depth), axis, chosen)


@_compound.add(0.7)
def _roll(s, shape, depth):
    shift = s.choose.one_of(1, -1, 1, -1, 2, -7, scalars.int_variable(s))
    axis = f", axis={some_axis(s, shape)}" if len(shape) > 1 and s.choose.chance(0.9) else ""
    return f"np.roll({expression(s, shape, depth)}, {shift}{axis})"


@_compound.add(0.6)
def _concatenate(s, shape, depth):
    axis = some_axis(s, shape)
    ends = sorted(s.choose.integer(0, shape[axis]) for _ in range(s.choose.one_of(1, 1, 2)))
    lengths = [b - a for a, b in zip([0, *ends], [*ends, shape[axis]], strict=True)]
    parts = ", ".join(expression(s, replaced(shape, axis, n), depth) for n in lengths)
    listed = s.choose.one_of("({})", "[{}]").format(parts)
    return f"np.concatenate({listed}{f', axis={axis}' * (axis > 0)})"


@_compound.add(0.5)
def _cumsum(s, shape, depth):
    axis = some_axis(s, shape)
    option = f", axis={axis}" * (len(shape) > 1)
    return scaled(f"np.cumsum({expression(s, shape, depth)}{option})", shape[axis])


# Reductions


def reduced(s, x, shape, axes, keepdims=False, name=None):
    """Some reduction of `x`, which has this shape, over these axes."""
    terms = math.prod(shape[axis] for axis in axes)
    name = name or s.choose.one_of(*["sum"] * 6, "mean", "mean", "max", "max", "min", "prod")
    if terms == 0 and name != "prod":
        name = "sum"
    if name == "prod" and terms > 3:
        x = f"(1.0 + {scaled(f'np.sin({x})', terms)})"
    spelled = [axis - len(shape) * s.choose.chance(0.25) for axis in axes]
    options = [f"axis={spelled[0] if len(axes) == 1 else tuple(spelled)}"]
    if len(axes) == len(shape) and s.choose.chance(0.85):
        options = []
    options += ["keepdims=True"] * keepdims
    if s.choose.chance(0.5):
        call = f"{x}.{name}({', '.join(options)})"
    else:
        call = f"np.{name}({', '.join([x, *options])})"
    return scaled(call, terms) if name == "sum" else call


@_compound.add(7)
def _reduction(s, shape, depth):
    ones = [axis for axis, n in enumerate(shape) if n == 1]
    if ones and (len(shape) == 3 or s.choose.chance(0.6)):
        axis = s.choose.pick(ones)
        source = replaced(shape, axis, some_extent(s, shape))
        return reduced(s, expression(s, source, depth), source, [axis], keepdims=True)
    if len(shape) == 3:
        return _binary(s, shape, depth)
    source, summed = shape, [False] * len(shape)
    for _ in range(2 if len(shape) == 1 and s.choose.chance(0.2) else 1):
        axis = s.choose.integer(0, len(source))
        source = inserted(source, axis, 0 if s.choose.chance(0.03) else some_extent(s, source))
        summed.insert(axis, True)
    axes = [axis for axis, gone in enumerate(summed) if gone]
    return reduced(s, expression(s, source, depth), source, axes)


def _to_a_scalar(s, depth):
    shape = (s.module.wanted or [s.array()])[0].shape
    shape = shape if affordable(s, shape) else shape[-1:]
    if s.choose.chance(0.2):
        return _product(s, (), depth)
    if s.choose.chance(0.12):
        chosen = unary(s, f"{expression(s, shape, depth)}[{mask(s, shape)}]")
        return scaled(f"{chosen}.sum()", math.prod(shape))
    return reduced(s, expression(s, shape, depth), shape, range(len(shape)))


# Products


@_compound.add(6)
def product(s, shape, depth):
    return _product(s, shape, depth)


def _factor(s, shape, depth):
    return expression(s, shape, depth if s.choose.chance(0.4) else 0)


def inner_extent(s, shape):
    # A product is cheaper than its count of terms suggests, and its fast paths need long sides.
    return some_extent(s, (math.prod(shape) // 4,))


@_product.add(3)
def _matmul(s, shape, depth):
    k = 0 if s.choose.chance(0.02) else inner_extent(s, shape)
    if len(shape) == 3:
        b, m, n = shape
        batches = s.choose.shuffled([(b,), s.choose.one_of((b,), (b,), (), (1,))])
        options = [((*batches[0], m, k), (*batches[1], k, n))]
    elif len(shape) == 2:
        m, n = shape
        options = [((m, k), (k, n))] * 10 + [((m, n, k), (k,)), ((k,), (m, k, n))]
    else:
        options = [((*shape, k), (k,)), ((k,), (k, *shape))]
    shapes = s.choose.pick(options)
    forms = ["({} @ {})"] * 5 + ["np.matmul({}, {})"]
    if len(shapes[1]) < 3:
        forms += ["np.dot({}, {})", "{}.dot({})"]
    return scaled(s.choose.pick(forms).format(*(_factor(s, f, depth) for f in shapes)), k)


@_product.add(1.3)
def _einsum(s, shape, depth):
    choose, kept = s.choose, "ijk"[: len(shape)]
    extents, terms = dict(zip(kept, shape, strict=True)), 1
    for letter in "pq"[: choose.one_of(0 if shape else 1, 1, 1, 1, 2)]:
        extents[letter] = some_extent(s, (*shape, terms))
        terms *= extents[letter]
    groups = [[] for _ in range(choose.one_of(1, 2, 2, 2, 2, 3))]
    for letter in extents:
        holders = choose.one_of(1, 1, 2) if letter in kept else choose.one_of(1, 2, 2, 2, 3)
        for group in sorted(choose.shuffled(groups), key=len)[:holders]:
            group.append(letter)
    groups = [choose.shuffled(group) for group in groups if group]
    if any(len(group) > 3 for group in groups):
        return _matmul(s, shape, depth)
    if len(groups[0]) == 1 and extents[groups[0][0]] < 20 and choose.chance(0.2):
        groups[0] *= 2  # a diagonal
    factors = [_factor(s, tuple(extents[c] for c in group), depth) for group in groups]
    subscripts = f"{','.join(map(''.join, groups))}->{kept}"
    return scaled(f"np.einsum('{subscripts}', {', '.join(factors)})", terms)


@_product.add(0.3)
def _outer(s, shape, depth):
    if len(shape) != 2:
        return _matmul(s, shape, depth)
    return f"np.outer({_factor(s, shape[:1], depth)}, {_factor(s, shape[1:], depth)})"
