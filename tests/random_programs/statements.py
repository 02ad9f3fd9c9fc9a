"""General statements: assignments, branches, loops, jumps and deliberate faults."""

from . import arrays
from .choices import Menu
from .expressions import (
    atom,
    coefficient,
    condition,
    element,
    index,
    integer,
    linear,
    number,
    squash,
    stable,
    value,
    variable,
)
from .scope import Array, Int, Scope

statement = Menu()
effect = Menu()  # statements that change something that outlives the block
_loop_header = Menu()
_fault = Menu()


def fill(s, most=3):
    """A block's body. It ends in an effect, so that what it computes is seldom dead."""
    for _ in range(s.choose.integer(0, most - 1)):
        statement(s)
    effect(s)


def intrude(s, probability=0.12):
    """Sometimes puts a random statement in a regular loop, to make a near miss of its pattern."""
    if s.choose.chance(probability):
        statement(s)


def target(s):
    return element(s, s.array(writable=True)) if s.choose.chance(0.6) else s.choose.pick(s.floats)


def result(s, scalar=value):
    """The text after `return`. The factor makes a float of a variable that is still an int."""
    leaves = [arrays.reference(s, shape) if shape else f"0.75 * {scalar(s)}" for shape in s.returns]
    return ", ".join(leaves)


# Scalars and elements


@statement.add(10)
def _effect(s):
    effect(s)


@effect.add(5)
def _assign(s):
    s.emit(f"{target(s)} = {value(s)}")


@effect.add(5)
def _augment(s):
    operator = s.choose.one_of("+=", "+=", "+=", "-=", "*=", "/=")
    operand = {
        "*=": squash(s, number(s, 1)),
        "/=": f"1.0 + {squash(s, atom(s))} ** 2",
    }.get(operator)
    if operand is None:
        operand = value(s) if s.trips == 1 else f"{coefficient(s)} * {squash(s, number(s))}"
    s.emit(f"{target(s)} {operator} {operand}")


@effect.add(1.5)
def _parallel_assignment(s):
    first, second, third = target(s), target(s), target(s)
    s.emit(
        s.choose.one_of(
            f"{first}, {second} = {second}, {first}",
            f"{first}, {second} = {second}, {stable(s, [first, second])}",
            f"{first}, ({second}, {third}) = {second}, ({third}, {value(s)})",
            f"{first} = {second} = {value(s)}",
        )
    )


@statement.add(6)
def _new_float(s):
    start = s.choose.one_of("0", "1") if s.choose.chance(0.15) else value(s)
    s.floats.append(s.let("t", start))


@statement.add(1)
def _tuple_variable(s):
    pair = s.let("pair", f"({value(s)}, {value(s)})")
    if s.choose.chance(0.4):
        body, _ = s.over(0, s.choose.integer(0, 3))
        body.emit(f"{pair} = ({pair}[1], {stable(body, [f'{pair}[0]', variable(body)])})")
    names = [s.name("t"), s.name("t")]
    s.emit(f"{', '.join(names)} = {s.choose.one_of(pair, f'{pair}[-1], {pair}[0]')}")
    s.floats.extend(names)


@statement.add(1)
def _new_bool(s):
    s.bools.append(s.let("flag", condition(s)))


@statement.add(1, when=lambda s: s.bools)
def _assign_bool(s):
    s.emit(f"{s.choose.pick(s.bools)} = {s.choose.one_of('', 'not ')}{condition(s)}")


@statement.add(1.5)
def _new_int(s):
    if s.choose.chance(0.5):
        i = integer(s)
        s.ints.append(Int(s.let("k", i), i.low, i.high))
    else:
        cursor = Int(s.let("k", 0), 0, s.array().shape[0] - 1)
        s.ints.append(cursor)
        s.cursors.append(cursor)


@statement.add(3, when=lambda s: s.cursors)
def _move_cursor(s):
    cursor = s.choose.pick(s.cursors)
    s.emit(f"{cursor} = ({cursor} + {integer(s)}) % {cursor.high + 1}")


@statement.add(1, when=lambda s: s.index_arrays)
def _overwrite_an_index(s):
    table = s.choose.pick(s.index_arrays)
    s.emit(f"{table.name}[{integer(s)} % {table.size}] = {integer(s)} % {table.high + 1}")


@statement.add(1.5, when=lambda s: s.depth == 0)
def _lambda(s):
    # It captures variables that later statements may rebind.
    parameter = s.name("z")
    s.functions.append(s.let("g", f"lambda {parameter}: {stable(s, [parameter, variable(s)])}"))


# Arrays


@statement.add(2.5)
def _new_array(s):
    tiny = s.choose.one_of((1,), (2,), (3,), (2, 2))
    arrays.allocate(s, tiny if s.choose.chance(0.3) else s.array().shape)


@statement.add(4, when=Scope.has_matrix)
def _row(s):
    matrix = s.array(rank=2, writable=True)
    arrays.declare(s, f"{matrix}[{index(s, matrix)}]", matrix.shape[1:])


@statement.add(2)
def _chosen_array(s):
    model = s.array()
    writable = model.writable and s.choose.chance(0.8)
    arrays.declare(s, arrays.selection(s, model.shape, writable), model.shape, writable)


@statement.add(2)
def _rebind_array(s):
    array = s.array(writable=True)
    source = s.choose.one_of(arrays.allocation, arrays.reference, arrays.selection)
    s.emit(f"{array} = {source(s, array.shape)}")


@statement.add(2, when=lambda s: s.depth > 0)
def _array_escapes_its_block(s):
    old = s.array(writable=True)
    new = arrays.allocate(s, old.shape)
    for _ in range(s.choose.integer(1, 2)):
        s.emit(f"{element(s, new)} = {stable(s, [element(s, old), variable(s)])}")
    s.emit(f"{old} = {new}")


@statement.add(2)
def _rotate_buffers(s):
    first = s.array(writable=True)
    others = s.find(shape=first.shape, writable=True, besides=[first])
    names = [first, *(s.choose.shuffled(others)[:2] or [arrays.partner(s, first)])]
    s.emit(f"{', '.join(map(str, names))} = {', '.join(map(str, names[1:] + names[:1]))}")


# Control flow


@statement.add(6, when=Scope.can_branch)
def _branch(s):
    fill(s.block(f"if {condition(s)}"), 2)
    if s.choose.chance(0.25):
        fill(s.block(f"elif {condition(s)}"), 2)
    if s.choose.chance(0.5):
        fill(s.block("else"), 2)


@statement.add(1.5, when=Scope.can_branch)
def _bound_in_both_branches(s):
    shape = s.array().shape if s.choose.chance(0.5) else ()
    name = s.name("w")
    for header in (f"if {condition(s)}", "else"):
        branch = s.block(header)
        intrude(branch, 0.4)
        source = s.choose.one_of(arrays.allocation, arrays.reference)
        branch.emit(f"{name} = {source(branch, shape) if shape else value(branch)}")
    if shape:
        s.arrays.append(Array(name, shape))
    else:
        s.floats.append(name)


def _guarded_jump(s, jump):
    branch = s.block(f"if {condition(s)}")
    if s.choose.chance(0.4):
        effect(branch)
    branch.emit(jump)


@statement.add(7, when=lambda s: s.in_loop)
def _break_or_continue(s):
    _guarded_jump(s, s.choose.one_of("break", "continue"))


@statement.add(2.5)
def early_return(s):
    _guarded_jump(s, f"return {result(s)}".rstrip())


@statement.add(9, when=Scope.can_loop)
def loop(s):
    body = _loop_header(s)
    start = len(s.lines)
    fill(body, 4 if body.depth == 1 else 3)
    breaks = any(line.endswith("break") for line in s.lines[start:])
    if s.choose.chance(0.4 if breaks else 0.03):
        fill(s.block("else"), 2)


@_loop_header.add(6)
def _over_an_axis(s):
    array = s.array()
    size = s.size(array, s.choose.integer(0, len(array.shape) - 1))
    start, margin, step = (s.choose.pick(c) for c in ([0, 0, 1, 2], [0, 0, 1], [1, 1, 1, 2, 3]))
    return s.over(start, size - margin, s.choose.chance(0.25), step)[0]


@_loop_header.add(2)
def _over_a_constant(s):
    return s.over(0, s.choose.integer(0, 4), s.choose.chance(0.2))[0]


@_loop_header.add(2)
def _over_integers(s):
    stop = s.choose.pick(s.ints) if s.ints and s.choose.chance(0.7) else integer(s)
    return s.over(s.choose.one_of(0, 0, 0, -2, integer(s)), stop, s.choose.chance(0.2))[0]


@_loop_header.add(4, when=lambda s: s.indices)
def _triangular(s):
    i = s.indices[-1]
    bounds = s.choose.one_of((0, i), (0, i + 1), (i + 1, s.size(s.array())))
    return s.over(*bounds, s.choose.chance(0.2))[0]


@_loop_header.add(0.7)
def _variable_outlives_the_loop(s):
    body, i = s.over(0, s.size(s.array()), s.choose.chance(0.3), name=s.let("i", 0))
    s.ints.append(i)
    return body


@_loop_header.add(4)
def _over_items(s):
    sources = [s.array() for _ in range(s.choose.one_of(1, 1, 2))]
    names = [s.name("item") for _ in sources]
    parts = [f"reversed({a})" if s.choose.chance(0.25) else a.name for a in sources]
    pattern, values = ", ".join(names), ", ".join(parts)
    if len(sources) > 1:
        pattern, values = f"({pattern})", f"zip({values})"
    trips, i = min(array.shape[0] for array in sources), None
    if s.choose.chance(0.6):
        first = s.choose.one_of(0, 0, 1)
        i = Int(s.name("i"), first, first + trips - 1)
        pattern, values = f"{i}, {pattern}", f"enumerate({values}{', 1' * first})"
    body = s.loop(f"for {pattern} in {values}", trips, i)
    for name, array in zip(names, sources, strict=True):
        if len(array.shape) == 1:
            body.floats.append(name)
        else:
            body.arrays.append(Array(name, array.shape[1:], array.writable))
    return body


@_loop_header.add(3)
def bounded_while(s):
    limit = s.choose.integer(1, 4)
    count = Int(s.let("count", 0), 1, limit)
    style = s.choose.one_of("counted", "conditional", "conditional", "endless")
    test = {"counted": f"{count} < {limit}", "endless": "True"}.get(style)
    body = s.loop(f"while {test or f'{count} < {limit} and {condition(s)}'}", limit, count)
    body.emit(f"{count} += 1")  # first, so that no `continue` can skip it
    if style == "endless":
        body.block(f"if {count} > {limit}").emit("break")
    s.ints.append(Int(count.text, 0, limit + 1))
    return body


# Faults. Whether one is reached depends on the data, and the oracle says which.


@statement.add(5, when=lambda s: s.module.faults_left)
def fault(s):
    s.module.faults_left -= 1
    _fault(s)


@_fault.add(4)
def _out_of_range(s):
    array = s.array(writable=True)
    axis = s.choose.integer(0, len(array.shape) - 1)
    size = s.size(array, axis)
    if s.choose.chance(0.7):
        s, i = s.over(0, size, s.choose.chance(0.3))
        bad = s.choose.one_of(i + 1, i + 1, f"2 * {i}", f"-{i} - 2")
        intrude(s, 0.4)
    else:
        bad = s.choose.one_of(size, f"-{size} - 1")
    subscripts = [str(bad) if k == axis else index(s, array, k) for k in range(len(array.shape))]
    place = f"{array}[{', '.join(subscripts)}]"
    unused = f"{s.name('unused')} = {place}"
    s.emit(s.choose.one_of(f"{target(s)} += 0.25 * {place}", f"{place} = {value(s)}", unused))


@_fault.add(2)
def _assertion(s):
    if s.choose.chance(0.7):
        s.emit(f"assert {condition(s)}" + s.choose.one_of("", ', "generated"'))
    else:
        s.block(f"if {condition(s)}").emit('raise RuntimeError("generated")')


@_fault.add(2)
def _perhaps_unbound(s):
    inner = s.block(f"if {condition(s)}") if s.choose.chance(0.6) else s.over(0, integer(s))[0]
    name = inner.let("late", value(inner))
    s.emit(f"{target(s)} = {linear(s, [name, variable(s)])}")
