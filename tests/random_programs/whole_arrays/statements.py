"""Statements on whole arrays: temporaries, views, every kind of write, loops and branches."""

import math

from .. import expressions as scalars
from .. import statements as scalar_statements
from ..arrays import extents
from ..choices import Menu
from ..scope import Array, Scope
from .expressions import (
    combine,
    expression,
    indices,
    inner_extent,
    leaf,
    mask,
    operand,
    reading,
    squash,
    tame,
)
from .views import (
    affordable,
    along,
    kin,
    narrowed,
    part_shape,
    related_shape,
    replaced,
    share,
    some_axis,
    view_of,
)

statement = Menu()
effect = Menu()  # statements that change something that outlives the block
write = Menu()  # takes the array to write to, and the arrays to read

BUDGET = 40_000  # of `ArrayModule.work`, beyond which blocks get only the statement they need


def fill(s, most=3):
    for _ in range(s.choose.integer(0, most - 1)):
        if s.module.work < BUDGET:
            statement(s)
    effect(s)


def some_array(s):
    """Favours those with many elements, or else the one long vector would stand for them all."""
    options = [a for a in s.arrays if affordable(s, a.shape)] or s.find(rank=1)
    return s.choose.weighted(
        [((2 + age) * math.log(2 + math.prod(a.shape)), a) for age, a in enumerate(options)]
    )


def declare(s, text, shape, stem="tmp"):
    array = Array(s.let(stem, text), shape)
    if all(shape):
        s.arrays.append(array)
    return array


def part_of(s, array):
    shape = part_shape(s, array.shape)
    return view_of(s, array, shape), shape


def update(s, place, value):
    """An in-place operator that keeps its target tame."""
    operator = s.choose.one_of("+=", "+=", "+=", "-=", "*=", "/=")
    if operator == "/=":
        value = f"1.0 + {squash(s, value)} ** 2"
    elif s.trips > 1:
        value = squash(s, value) if operator == "*=" else f"0.25 * {tame(s, value)}"
    s.emit(f"{place} {operator} {value}")


# Writes


def _source(s, reads, shape):
    # A bare view is the case in which an overlap is easiest to miss.
    if s.choose.chance(0.15):
        shape = narrowed(s, shape)
    return reading(s, reads, shape, s.choose.one_of(0, 0, 1, 1, 2, 2))


@write.add(6)
def _assign(s, array, reads):
    place, shape = part_of(s, array)
    if place == array.name or not place.endswith("]"):
        place += s.choose.one_of("[:]", "[...]")
    value = _source(s, reads, shape)
    s.emit(f"{place} = {tame(s, value) if '(' in value else value}")


def _assignable(place):
    return f"{place}[...]" if place.endswith((")", ".T")) else place


@write.add(7)
def _augment(s, array, reads):
    place, shape = part_of(s, array)
    update(s, _assignable(place), _source(s, reads, shape))


@write.add(2)
def _out(s, array, reads):
    place, shape = part_of(s, array)
    name = s.choose.one_of("add", "subtract", "multiply", "multiply", "maximum", "sin", "tanh")
    operands = [reading(s, reads, shape, s.choose.one_of(0, 0, 1))]
    if name not in ("sin", "tanh"):
        operands.append(place if s.choose.chance(0.5) else operand(s, shape, 0))
        operands[0] = tame(s, operands[0])
    s.emit(f"np.{name}({', '.join(s.choose.shuffled(operands))}, out={place})")


@write.add(0.6)
def _product_into(s, array, reads):
    place, shape = part_of(s, array)
    k = s.choose.one_of(shape[-1], inner_extent(s, shape))
    if s.trips > 1 or not affordable(s, (*shape, k // 4)):
        return _out(s, array, reads)
    left = reading(s, reads, (*shape[:-1], k), 0)
    return s.emit(f"np.matmul({left}, {leaf(s, (k, shape[-1]))}, out={place})")


@write.add(1.5)
def _one_element(s, array, reads):
    place = scalars.element(s, array)
    s.emit(f"{place} {s.choose.one_of('=', '+=')} 0.5 * {tame(s, reading(s, reads, (), 1))}")


@write.add(2)
def _masked(s, array, reads):
    place, shape = part_of(s, array)
    covered = shape[:1] if s.choose.chance(0.2) else shape
    s.module.wanted = [array] * s.choose.chance(0.6)
    chosen = mask(s, covered)
    s.module.wanted = []
    if s.choose.chance(0.6):
        chosen = s.let("mask", chosen)
        if s.choose.chance(0.4):
            _augment(s, array, [])  # the mask must keep what it saw
    if s.choose.chance(0.4):
        value = reading(s, reads, shape[len(covered) :], 0)
    else:
        parts = [reading(s, reads, shape, s.choose.one_of(0, 1)), place][: s.choose.integer(1, 2)]
        value = combine(s, [f"{part}[{chosen}]" for part in parts])
    if s.choose.chance(0.6):
        s.emit(f"{place}[{chosen}] = {tame(s, value)}")
    else:
        update(s, f"{place}[{chosen}]", value)


@write.add(2.5)
def _scatter(s, array, reads):
    """Repeated indices: the last one wins, even under `+=`, but `np.add.at` counts them all."""
    place, shape = part_of(s, array)
    axis = s.choose.one_of(0, some_axis(s, shape))
    length = s.choose.pick(s.index_arrays).size
    selected = replaced(shape, axis, length)
    if not shape[axis] or not affordable(s, selected):
        return _augment(s, array, reads)
    chosen = indices(s, length, shape[axis])
    value = _source(s, reads, selected)
    if axis == 0 and s.choose.chance(0.5):
        if len(shape) == 2 and s.choose.chance(0.3):
            chosen = f"({chosen}, {indices(s, length, shape[1] or 1)})" if shape[1] else chosen
            value = reading(s, reads, (length,) if shape[1] else selected, 1)
        return s.emit(f"np.add.at({place}, {chosen}, 0.25 * {tame(s, value)})")
    if s.choose.chance(0.5):
        return s.emit(f"{along(place, axis, chosen)} = {tame(s, value)}")
    return update(s, along(place, axis, chosen), value)


@write.add(0.8)
def _exchange(s, array, reads):
    """Views are not values, so this swaps nothing unless the right side is computed."""
    first, shape = part_of(s, array)
    second = view_of(s, s.choose.pick(kin(s, array)), shape) or view_of(s, array, shape)
    value = s.choose.one_of(first, f"{first}.copy()", f"0.5 * {first}")
    other = tame(s, reading(s, reads, shape, 1)) if reads else second
    s.emit(f"{first}[...], {second}[...] = {other}, {value}")


@effect.add(6)
def _write(s):
    write(s, some_array(s), [])


@effect.add(9)
def overlapping_write(s):
    array = some_array(s)
    write(s, array, [s.choose.pick(kin(s, array)) for _ in range(s.choose.one_of(1, 1, 2))])


@effect.add(4)
def rebind(s, array=None):
    array = array or some_array(s)
    value = reading(s, [array], array.shape)
    if s.choose.chance(0.5):
        step = s.choose.one_of("0.25", f"0.25 * {s.choose.pick(s.floats)}")
        value = f"{array} + {step} * {tame(s, value)}"
    else:
        value = tame(s, value)
    s.emit(f"{array} = {value}")


@effect.add(3)
def _accumulate(s):
    s.emit(f"{s.choose.pick(s.floats)} += 0.25 * {tame(s, expression(s, ()))}")


@effect.add(3, when=lambda s: s.module.zero_rank)
def _write_rank_zero(s):
    name = s.choose.pick(s.module.zero_rank)
    s.emit(f"{name}[{s.choose.one_of('...', '()')}] = {squash(s, expression(s, ()))}")


@statement.add(1.5)
def swap(s, array=None):
    array = array or some_array(s)
    others = s.find(shape=array.shape, besides=[array])
    other = s.choose.pick(others) if others else declare(s, f"0.5 * {array}", array.shape)
    s.emit(f"{array}, {other} = {other}, {array}")
    share(s, other.name, array)
    return other


# New names


@statement.add(12)
def _effect(s):
    effect(s)


@statement.add(9)
def temporary(s):
    shape = related_shape(s, some_array(s).shape)
    declare(s, expression(s, shape, s.choose.one_of(1, 2, 2, 3)), shape)


@statement.add(2)
def _new_float(s):
    s.floats.append(s.let("t", f"0.5 * {expression(s, ())}"))


@statement.add(1.5)
def _buffer(s):
    model = some_array(s)
    text = s.choose.one_of(
        f"np.zeros({extents(s, model.shape)})", f"np.zeros_like({model})", f"{model}.copy()"
    )
    write(s, declare(s, text, model.shape, "buffer"), [model])


@statement.add(3)
def named_view(s, array=None):
    array = array or some_array(s)
    text, shape = part_of(s, array)
    if s.choose.chance(0.15):
        text = f"{text} if {scalars.condition(s)} else {leaf(s, shape)}"
    named = declare(s, text, shape, "view")
    share(s, named.name, array)
    return named if all(shape) else array


@statement.add(3)
def _scalar_statement(s):
    scalar_statements.statement(s)


# Control flow


def time_loop(s):
    steps = [v for v in s.ints if v.text == "steps"]
    if s.choose.chance(0.12):
        return scalar_statements.bounded_while(s)
    count = steps[0] if steps and s.choose.chance(0.6) else s.choose.one_of(2, 2, 3)
    return s.over(0, count, s.choose.chance(0.1))[0]


def can_repeat(s):
    return s.can_branch() and s.trips < 5


@statement.add(3, when=can_repeat)
def loop(s):
    body = time_loop(s)
    fill(body, 4)
    if body.choose.chance(0.12):
        body.block(f"if {scalars.condition(body)}").emit(s.choose.one_of("break", "continue"))
        effect(body)


def branch(s):
    if s.choose.chance(0.25):
        return s.block(f"if {expression(s, (), 1)} {s.choose.pick('<>')} 0.1")
    return s.block(f"if {scalars.condition(s)}")


@statement.add(2.5, when=Scope.can_branch)
def _branches(s):
    fill(branch(s), 2)
    if s.choose.chance(0.6):
        fill(s.block("else"), 2)


@statement.add(8, when=lambda s: s.module.faults_left)
def fault(s):
    """It must raise even if fusion leaves nothing of the array, or nothing reads it."""
    s.module.faults_left -= 1
    array = some_array(s)
    axis = some_axis(s, array.shape)
    wrong = replaced(array.shape, axis, max(2, array.shape[axis] + s.choose.one_of(-1, 1)))
    table = s.choose.pick(s.index_arrays).name
    form = s.choose.one_of(
        "{name} = {array} * {other}",
        "{total} += ({array} * {other}).sum()",
        "{array} += {other}",
        "{array}[...] = {other}",
        "{name} = {array}[{table} + 1]",
        "{total} += {array}[:0].max()",
    )
    names = {"name": s.name("unused"), "total": s.choose.pick(s.floats), "table": table}
    s.emit(form.format(array=array, other=expression(s, wrong, 1), **names))
