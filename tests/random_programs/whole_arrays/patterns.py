"""Runs of statements that loop fusion looks for, often with something that must stop it."""

import math

from .. import expressions as scalars
from ..choices import Menu
from ..helpers import finish, function_scope
from ..scope import Array, Int
from .expressions import (
    binary,
    combine,
    expression,
    leaf,
    mentions,
    operand,
    product,
    reading,
    reduced,
    scaled,
    squash,
    tame,
    unary,
)
from .statements import (
    branch,
    can_repeat,
    declare,
    named_view,
    rebind,
    some_array,
    statement,
    swap,
    time_loop,
    update,
    write,
)
from .views import (
    affordable,
    along,
    kin,
    part_shape,
    related_shape,
    replaced,
    share,
    some_axis,
    some_extent,
    subscripted,
    view_of,
)

pattern = Menu()
_disturb = Menu()  # changes what an array's name reads as


@statement.add(5, when=lambda s: s.depth > 0)
def _pattern(s):
    pattern(s)


# Producers and consumers


@_disturb.add(8)
def _write_to_kin(s, array):
    write(s, s.choose.pick(kin(s, array)), [])


@_disturb.add(2)
def _write_through_a_view(s, array):
    write(s, named_view(s, array), [])


@_disturb.add(2)
def _write_after_a_swap(s, array):
    other = swap(s, array)
    if s.choose.chance(0.7):
        write(s, other, [])


@_disturb.add(2, when=lambda s: s.can_branch())
def _write_perhaps(s, array):
    inner = time_loop(s) if can_repeat(s) and s.choose.chance(0.5) else branch(s)
    _disturb(inner, array)


_disturb.add(1)(rebind)


def _meddle(s, text):
    """Perhaps changes something that this expression, which has been evaluated, read."""
    read = [array for array in s.arrays if mentions(text, array)]
    numbers = [name for name in s.floats if mentions(text, name)]
    tables = [table.name for table in s.index_arrays if mentions(text, table.name)]
    if tables and s.choose.chance(0.5):
        s.emit(f"{tables[0]}[0] = {tables[0]}[-1]")
    elif numbers and s.choose.chance(0.3):
        s.emit(f"{s.choose.pick(numbers)} = {scalars.value(s)}")
    elif read:
        _disturb(s, s.choose.pick(read))


def _consume(s, array, read):
    """Reads the array once, in a way that outlives the block."""
    if s.choose.chance(0.3):
        s.emit(f"{s.choose.pick(s.floats)} += 0.5 * {tame(s, reading(s, [array], ()))}")
    elif s.depth == 0 and s.choose.chance(0.35):
        shape = related_shape(s, array.shape)
        declare(s, reading(s, [array], shape), shape)
    else:
        # Writing an operand of the producer is harmless only until the two are fused.
        alike = s.find(shape=array.shape)
        targets = read if read and s.choose.chance(0.6) else alike or [some_array(s)]
        write(s, s.choose.pick(targets), [array])


@pattern.add(12)
def _producer_and_consumers(s):
    # Not listed in the scope, so that it has exactly the consumers that it is given here.
    source = some_array(s)
    shape = related_shape(s, source.shape)
    text = reading(s, [source], shape, s.choose.one_of(1, 1, 2))
    text = text if "(" in text else unary(s, text)
    made = Array(s.let("made", text), shape)
    if not all(shape):
        s.emit(f"{s.choose.pick(s.floats)} += {made}.sum()")
        return
    read = [array for array in s.arrays if mentions(text, array)]
    for _ in range(s.choose.one_of(0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3)):
        inner = s
        if s.can_branch() and s.choose.chance(0.25):
            inner = time_loop(s) if can_repeat(s) and s.choose.chance(0.6) else branch(s)
        if s.choose.chance(0.5):
            _meddle(inner, text)
        if s.choose.chance(0.15):
            write(inner, made, [])
        _consume(inner, made, read)
        if inner.trips > s.trips and s.choose.chance(0.6):
            _meddle(inner, text)  # after the consumer in the text, but before its next run


@pattern.add(3)
def _chain(s):
    """A disturbance of the first link's operands must be seen through the later links."""
    link, texts = some_array(s), []
    shape = link.shape
    for _ in range(s.choose.integer(2, 3)):
        texts.append(reading(s, [link], shape, 1))
        link = Array(s.let("made", texts[-1]), shape)
    if s.choose.chance(0.6):
        _meddle(s, texts[0])
    _consume(s, link, [array for array in s.arrays if mentions(texts[0], array)])


@pattern.add(2)
def _write_inside_an_expression(s):
    """The operands on the left have been computed by then, unless they are views."""
    array = some_array(s)
    inner = function_scope(s.module, trips=s.trips, call_depth=2)
    parameter, name = Array(s.name("p"), array.shape), s.name("meddler")
    inner.arrays.append(parameter)
    inner.floats.append("c")
    update(inner, parameter.name, combine(inner, [view_of(inner, parameter, array.shape), "c"]))
    inner.emit(f"return {s.choose.one_of(parameter.name, squash(s, parameter.name))}")
    finish(inner, name, [parameter.name, "c"])
    call = f"{name}({array}, {scalars.atom(s)})"
    left = reading(s, [array], array.shape, s.choose.one_of(0, 1, 1))
    _consume(s, Array(s.let("made", f"{left} {s.choose.pick('*+')} {call}"), array.shape), [])


@pattern.add(3)
def _reshape_and_write(s):
    """Whether the two names share memory depends on the layout."""
    matrices = [a for a in s.arrays if len(a.shape) > 1 and affordable(s, a.shape)]
    base = s.choose.pick(matrices) if matrices else some_array(s)
    if s.choose.chance(0.3):
        shape = s.choose.one_of(base.shape, base.shape[::-1])
        form = s.choose.one_of("{}.copy()", "0.5 * {}", "np.sin({})")
        base = declare(s, form.format(view_of(s, base, shape)), shape)
    shape = part_shape(s, base.shape) if s.choose.chance(0.3) else base.shape
    shape = shape if all(shape) else base.shape
    source, size = view_of(s, base, shape), math.prod(shape)
    text, shape = s.choose.one_of(
        *[(f"{source}.ravel()", (size,)), (f"{source}.reshape(-1)", (size,))] * 2,
        (f"{source}.flatten()", (size,)),
        (f"{source}.reshape({shape[::-1]})", shape[::-1]),
        (f"{source}.reshape(-1, {shape[-1]})", (size // shape[-1], shape[-1])),
        (f"{source}.reshape({shape[0]}, 1, -1)", (shape[0], 1, size // shape[0])),
    )
    flat = declare(s, text, shape, "flat")
    share(s, flat.name, base)
    written, other = s.choose.shuffled([flat, base])
    write(s, written, [])
    _consume(s, other, [])


# Stencils and time steps


def _neighbours(s, array):
    """The subscripts of an interior, of some shifts of it, and the interior's shape."""
    axes = s.choose.shuffled(range(len(array.shape)))[: s.choose.one_of(1, 1, 2)]
    shifts = s.choose.one_of(*[("1:-1", "2:", ":-2")] * 2, ("1:", ":-1"), (":-1", "1:"))
    interior = [shifts[0] if axis in axes else ":" for axis in range(len(array.shape))]
    around = [replaced(interior, axis, shift) for axis in axes for shift in shifts[1:]]
    lost = len(shifts) - 1
    shape = tuple(max(0, n - lost) if k in axes else n for k, n in enumerate(array.shape))
    return interior, around, shape


@pattern.add(5)
def _stencil(s):
    old = some_array(s)
    new = old
    if s.choose.chance(0.5):
        others = s.find(shape=old.shape, besides=[old])
        spare = s.choose.one_of(f"{old}.copy()", f"np.zeros_like({old})")
        new = s.choose.pick(others) if others else declare(s, spare, old.shape, "buffer")
    body = time_loop(s) if can_repeat(s) and s.choose.chance(0.7) else s
    interior, around, shape = _neighbours(s, old)
    s.module.work += math.prod(shape) * body.trips * len(around)
    terms = [subscripted(old.name, list(at)) for at in [*around, interior]]
    value = scalars.linear(s, terms) if s.choose.chance(0.4) else tame(body, combine(s, terms))
    if s.choose.chance(0.3):
        value = binary(s, value, squash(s, operand(body, shape, 0)))
    if s.choose.chance(0.3):
        value = body.let("flux", value)
        if s.choose.chance(0.5):
            body.emit(f"{old}[{s.choose.one_of(0, -1)}] = 0.5 * {scalars.atom(body)}")
    if s.choose.chance(0.6):
        body.emit(f"{subscripted(new.name, interior)} = {value}")
    else:
        update(body, subscripted(new.name, interior), value)
    if s.choose.chance(0.4):
        body.emit(s.choose.one_of("{0}[0] = {0}[-1]", "{0}[..., -1] = 0.0").format(new))
    if s.choose.chance(0.25):
        statement(body)
    if new != old:
        form = s.choose.one_of(*["{0}, {1} = {1}, {0}"] * 3, "{0}[:] = {1}", "{0} = {1}.copy()")
        body.emit(form.format(old, new))
        share(s, new.name, old)


@pattern.add(3, when=can_repeat)
def _runge_kutta(s):
    state = some_array(s)
    body = time_loop(s)
    z = Array(s.name("z"), state.shape)
    rate = body.let("rate", f"lambda {z}: {squash(s, reading(body, [z], state.shape))}")
    dt = s.choose.one_of("0.3", f"0.25 * {s.choose.pick(s.floats)}")
    slopes = [body.let("slope", f"{rate}({state})")]
    if s.choose.chance(0.6):
        slopes.append(body.let("slope", f"{rate}({state} + {dt} * {slopes[0]})"))
    form = s.choose.one_of("{0} = {0} + {1}", "{0} = {0} + {1}", "{0} += {1}", "{0}[:] = {0} + {1}")
    body.emit(form.format(state, f"{dt} * ({' + '.join(slopes)})"))
    if s.choose.chance(0.4):
        _consume(body, Array(slopes[0], state.shape), [])


@pattern.add(2.5, when=lambda s: s.can_branch() and s.trips == 1)
def _growing_slices(s):
    """As in a triangular solve. The first or the last of them is empty."""
    array = some_array(s)
    axis = some_axis(s, array.shape)
    n = array.shape[axis]
    stop = s.size(array, axis) if affordable(s, (n, *array.shape)) else Int.literal(min(n, 3))
    body, i = s.over(0, stop, s.choose.chance(0.3))
    s.module.work += math.prod(array.shape) * body.trips
    parts = s.choose.one_of(
        [f":{i}"],
        [f"{i + 1}:"],
        [f"{i}::-1", f":{i + 1}"],
        [f"{i}:", f":{s.size(array, axis)} - {i}"],
    )
    others = [array.name, view_of(s, s.choose.pick(s.find(shape=array.shape)), array.shape)]
    terms = [along(other, axis, s.choose.pick(parts)) for other in others]
    if s.choose.chance(0.5):
        total = f"{combine(s, terms)}.sum(axis={axis})"
        update(body, along(array.name, axis, i.text), scaled(total, n))
    else:
        pivot = along(array.name, axis, f"{i}:{i + 1}")
        update(body, along(array.name, axis, parts[0]), combine(s, [terms[1], pivot]))


@pattern.add(2, when=lambda s: s.can_branch() and s.trips == 1 and s.has_matrix())
def _row_by_row(s):
    matrix = s.array(rank=2)
    axis = s.choose.one_of(0, 0, 1)
    body, i = s.over(s.choose.one_of(0, 1), s.size(matrix, axis), s.choose.chance(0.25))
    row, before = along(matrix.name, axis, i.text), along(matrix.name, axis, (i - 1).text)
    value = combine(s, [before, expression(body, replaced(matrix.shape, axis), 1)])
    if s.choose.chance(0.5):
        body.emit(f"{row} = {tame(body, value)}")
    else:
        update(body, row, value)


# Reductions that feed one another


def _bind(s, text, stem):
    """A name for the text, or now and then the text itself, to be computed at each use."""
    if s.choose.chance(0.15):
        return f"({text})"
    name = s.let(stem, text)
    if s.choose.chance(0.1):
        _meddle(s, text)
    return name


def _finish_with(s, text, shape):
    if s.depth == 0 and s.choose.chance(0.4):
        declare(s, text, shape)
    else:
        _consume(s, Array(s.let("made", text), shape), [])


@pattern.add(5)
def _normalise(s):
    source = some_array(s)
    shape = source.shape
    axis = s.choose.one_of(len(shape) - 1, some_axis(s, shape))
    s.module.work += 4 * math.prod(shape) * s.trips

    def over(name, x):
        if s.choose.chance(0.6) or len(shape) == 1:
            return reduced(s, x, shape, [axis], len(shape) > 1, name)
        return along(reduced(s, x, shape, [axis], name=name), axis, "None")

    x = _bind(s, reading(s, [source], shape, s.choose.one_of(0, 1, 1)), "score")
    kind = s.choose.one_of("softmax", "softmax", "logsumexp", "standard", "length", "in place")
    if kind == "length":
        text = f"{x} / np.sqrt({over('sum', f'({x} * {x})')} + 0.2)"
    elif kind == "standard":
        centred = _bind(s, f"{x} - {over('mean', x)}", "centred")
        text = f"{centred} / np.sqrt({over('mean', f'({centred} ** 2)')} + 0.2)"
    elif kind == "in place":
        text = s.let("weights", f"np.exp(0.5 * {x})")
        s.emit(f"{text} /= {over('sum', text)}")
    else:
        top = _bind(s, over("max", x), "top")
        weights = _bind(s, f"np.exp({x} - {top})", "weights")
        total = over("sum", weights)
        text = f"{weights} / {total}" if kind == "softmax" else f"{x} - {top} - np.log({total})"
    _finish_with(s, text, shape)


@pattern.add(4, when=lambda s: s.has_matrix())
def _pair_sum(s):
    points = s.array(rank=2)
    n, d = points.shape
    while n > 1 and not affordable(s, (n, 2, d)):
        n //= 2
    same = affordable(s, (n, n, d)) and s.choose.chance(0.7)
    m = n if same else some_extent(s, (n, d))
    s.module.work += 3 * n * m * d * s.trips
    first = points.name if n == points.shape[0] else f"{points}[:{n}]"
    second = first if same else leaf(s, (m, d))
    gaps = _bind(s, f"{first}[:, None, :] - {second}[None, :, :]", "gaps")
    square = s.choose.one_of(
        f"({gaps} ** 2).sum(axis=-1)",
        f"np.sum({gaps} * {gaps}, axis=2)",
        f"np.einsum('ijk,ijk->ij', {gaps}, {gaps})",
    )
    square = _bind(s, scaled(square, d), "square")
    form = s.choose.one_of(
        "1.0 / np.sqrt({} + 0.5)", "np.exp(-0.5 * {})", "np.tanh(0.3 * {})", "({} + 1.0) ** -1.5"
    )
    strength = _bind(s, form.format(square), "strength")
    if s.choose.chance(0.4):
        strength = _bind(s, binary(s, strength, leaf(s, (m,))), "strength")
    text, shape = s.choose.one_of(
        (f"({strength}[:, :, None] * {gaps}).sum(axis=1)", (n, d)),
        (f"({gaps} * {strength}[..., None]).sum(axis=0)", (m, d)),
        (f"({strength} @ {second})", (n, d)),
        (f"{strength}.sum(axis=1)", (n,)),
        (f"{strength}.sum()", ()),
    )
    if not shape:
        s.emit(f"{s.choose.pick(s.floats)} += {squash(s, scaled(text, (n * m) ** 1.4))}")
    elif shape == points.shape and s.choose.chance(0.5):
        update(s, points.name, scaled(text, max(n, m)))
    else:
        _finish_with(s, scaled(text, max(n, m)), shape)


@pattern.add(4, when=lambda s: s.has_matrix())
def layers(s):
    rows = s.array(rank=2)
    for _ in range(s.choose.integer(1, 2)):
        shape = (rows.shape[0], some_extent(s, rows.shape[:1]))
        s.module.wanted = [rows]
        text = f"({product(s, shape, 1)} + {operand(s, shape, 0)})"
        s.module.wanted = []
        s.module.work += math.prod(shape) * rows.shape[1] * s.trips // 2
        rows = Array(s.let("layer", unary(s, text)), shape)
    if s.choose.chance(0.3):
        _meddle(s, text)
    _finish_with(s, rows.name, shape)
