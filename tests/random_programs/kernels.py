"""The loop shapes that the optimiser looks for, each with near misses that it must leave alone.

Besides the misses spelled out here, `intrude` adds random statements and arguments may overlap.
"""

from . import arrays
from .choices import Menu
from .expressions import (
    atom,
    binary,
    combine,
    condition,
    element,
    index,
    indirect,
    linear,
    squash,
    stable,
    unary,
    value,
    variable,
)
from .scope import Int, Scope
from .statements import bounded_while, intrude, target

kernel = Menu()


def extras(s):
    """Perhaps a scalar, which is then a loop invariant whose adjoint is a reduction."""
    return [s.choose.pick(s.floats)] if s.choose.chance(0.6) else []


def _vectors(s):
    """A vector to write, and one of its size to read, which may be the same."""
    out = s.array(rank=1, writable=True)
    return out, s.choose.pick(s.find(shape=out.shape))


def _sweep(s, array, start=0):
    return s.over(start, s.size(array), s.choose.chance(0.2))


def _reduction_nest(s):
    """Opens one or two loops; returns the inner body and the elements it reads."""
    style = s.choose.one_of("single", "single", "pairs", "matrix")
    if style == "matrix" and s.has_matrix():
        matrix = s.array(rank=2)
        outer, i = s.over(0, s.size(matrix))
        body, j = outer.over(0, outer.size(matrix, 1))
        return body, [
            f"{matrix}[{i}, {j}]",
            *[f"{v}[{j}]" for v in s.find(shape=matrix.shape[1:])][:1],
        ]
    x, y = _vectors(s)
    outer, i = _sweep(s, x, s.choose.one_of(0, 0, 1))
    if style == "pairs":
        first = outer.let("t", f"{x}[{i}]") if s.choose.chance(0.4) else f"{x}[{i}]"
        body, j = outer.over(*s.choose.one_of((0, i), (i + 1, s.size(x)), (0, s.size(x))))
        return body, [body.let("d", f"{first} - {s.choose.one_of(x, y)}[{j}]")]
    return outer, [f"{x}[{i}]", f"{y}[{i - s.choose.one_of(0, 0, 1)}]"]


@kernel.add(8)
def reduction(s):
    total = s.let("total", s.choose.one_of("0.0", "0.0", "0", atom(s)))
    body, operands = _reduction_nest(s)
    term = combine(body, operands + extras(s))
    twist = s.choose.one_of(*["none"] * 4, "store", "while", "if", "reads", "decays", "stops")
    if twist == "store":
        term = body.let("t", squash(body, term))
        body.emit(f"{element(body, body.array(writable=True))} {s.choose.one_of('=', '*=')} {term}")
    elif twist == "while":
        term = body.let("t", term)
        inner = bounded_while(body)
        inner.emit(f"{term} = {stable(inner, [term, operands[0]])}")
    elif twist == "if":
        body = body.block(f"if {operands[0]} > {s.choose.one_of('0.0', atom(body))}")
    elif twist == "reads":
        term = f"{term} * {squash(body, f'(0.125 * {total})')}"
    elif twist == "decays":
        body.emit(f"{total} *= {s.choose.one_of('0.75', squash(body, operands[0]))}")
    elif twist == "stops":
        body.block(f"if abs({total}) > 1.3").emit("break")
    intrude(body)
    if body.trips > 12:
        term = f"{term} / {body.trips // 4}"
    forms = ["{0} += {1}"] * 5 + ["{0} -= {1}", "{0} = {1} + {0}", "{0} = {1} - {0}"]
    body.emit(s.choose.pick([*forms, "{0} = max({0}, {1})"]).format(total, term))
    if s.choose.chance(0.35):
        # The sum's adjoint now depends on the sum, or on something computed after it.
        s.emit(f"{total} = {s.choose.one_of(unary(s, total), binary(s, total, variable(s)))}")
    s.floats.append(total)


@kernel.add(3)
def elementwise(s):
    out, x = _vectors(s)
    body, i = _sweep(s, out)
    operands = [f"{x}[{i}]", s.choose.one_of(f"{out}[{i}]", f"{x}[{i} - 1]", element(body))]
    intrude(body)
    body.emit(f"{out}[{i}] = {stable(body, operands + extras(s))}")


@kernel.add(4)
def accumulation(s):
    out, x = _vectors(s)
    body, i = _sweep(s, x)
    where = s.choose.one_of(i, 0, index(body, out))
    if s.index_arrays and s.choose.chance(0.5):
        where = f"{indirect(body)} % len({out})"
    place, other = f"{out}[{where}]", element(body, out)
    term = f"0.25 * {squash(body, combine(body, [f'{x}[{i}]', *extras(s)]))}"
    old = s.name("old")
    lines = s.choose.one_of(
        [f"{place} += {term}"],
        [f"{place} -= {term}"],
        [f"{place} = {place} + {term}"],
        [f"{place} = {term} + {place}"],
        [f"{place} = {other} + {term}"],
        [f"{place} = {term} - {place}"],
        [f"{place} += {term} * math.sin({place})"],
        [f"{old} = {place}", f"{other} = {value(body)}", f"{place} = {old} + {term}"],
        [f"{old} = {place}", f"{place} = {old} + {term}", f"{target(body)} *= math.cos({old})"],
    )
    body.emit(*lines)
    intrude(body)


@kernel.add(2, when=Scope.has_matrix)
def matrix_times_vector(s):
    matrix = s.array(rank=2)
    rows, columns = (arrays.declare(s, arrays.reference(s, (n,)), (n,)) for n in matrix.shape)
    outer, i = s.over(0, s.size(matrix))
    total = outer.let("total", "0.0") if s.choose.chance(0.4) else None
    body, j = outer.over(0, outer.size(matrix, 1))
    sides = [f"{rows}[{i}]", f"{columns}[{j}]"]
    out, x = [total, sides[1]] if total else s.choose.shuffled(sides)
    body.emit(f"{out} += 0.125 * {matrix}[{i}, {j}] * {x}")
    intrude(body)
    if total:
        outer.emit(f"{sides[0]} = {squash(outer, total)}")


@kernel.add(4)
def repeated_loads_and_stores(s):
    """Equal expressions and dead stores, around an access that may be to the same element."""
    out, x = _vectors(s)
    body = _sweep(s, out)[0] if s.choose.chance(0.6) else s
    place, between = element(body, out), element(body, x if x.writable else out)
    shared = stable(body, [place, variable(body)])
    first = body.let("t", shared)
    for _ in range(s.choose.integer(2, 4)):
        inner = body.block(f"if {condition(body)}") if s.choose.chance(0.2) else body
        inner.emit(
            s.choose.one_of(
                f"{place} = {value(body)}",
                f"{place} = {squash(body, first)}",
                f"{between} = {value(body)}",
                f"{first} = {linear(body, [first, between])}",
                f"{first} = {linear(body, [first, place])}",
            )
        )
    body.emit(f"{target(body)} += 0.25 * {squash(body, first)} * {shared}")


@kernel.add(3)
def invariant(s):
    """An expression that can leave the loop, unless the loop writes it or never reaches it."""
    out, x = _vectors(s)
    loaded = element(s, x)
    style = s.choose.one_of("plain", "plain", "no trips", "guarded")
    size = s.size(out)
    body, i = s.over(size if style == "no trips" else 0, s.size(out))
    if style == "guarded":
        body.emit(f"{out}[{i}] *= 0.75")
        beyond = s.choose.one_of(i + 1, i + 2, size, size - 1)
        body, loaded = body.block(f"if {beyond} < len({x})"), f"{x}[{beyond}]"
    elif style == "no trips":
        loaded = f"{x}[len({x})]"
    intrude(body)
    factor = squash(s, combine(s, [loaded, s.choose.pick(s.floats)]))
    body.emit(f"{out}[{i}] = {stable(body, [f'{out}[{i}]', factor])}")


@kernel.add(2)
def loop_leaves_before_the_end(s):
    """The range runs past the array, but a jump comes first: a hoisted check must not raise."""
    out, x = _vectors(s)
    body, i = s.over(0, s.size(x) + 2)
    leave = s.choose.one_of("break", "continue")
    body.block(f"if {i} >= len({x}) or {x}[{i}] > 1.1").emit(leave)
    body.emit(f"{out}[{i}] = {stable(body, [f'{x}[{i}]', variable(body)])}")


@kernel.add(3)
def tiny_state(s):
    """Constant sizes and bounds, for unrolling and scalar replacement."""
    size = s.choose.integer(2, 4)
    state = arrays.declare(s, f"np.zeros({size})", (size,))
    for k in range(size):
        s.emit(f"{state}[{k}] = {atom(s)}")
    outside = s.choose.chance(0.5)
    allocation = f"np.{s.choose.one_of('zeros', 'empty')}({size})"
    slope = s.let("slope", allocation) if outside else None
    step, t = s.over(0, s.size(s.array()))
    slope = slope or step.let("slope", allocation)
    body, k = step.over(0, size)
    neighbour = s.choose.one_of(f"({k} + 1) % {size}", k - 1, 0, f"{t} % {size}")
    operands = [f"{state}[{k}]", f"{state}[{neighbour}]", *extras(s)]
    body.emit(f"{slope}[{k}] = {stable(body, operands)}")
    intrude(step, 0.2)
    if s.choose.chance(0.3):
        step.emit(f"{state}, {slope} = {slope}, {state}")
    else:
        body, k = step.over(0, size)
        body.emit(f"{state}[{k}] += 0.125 * {slope}[{k}]")
    s.floats.append(s.let("t", f"{state}[0] * {state}[-1]"))


def _perhaps_overwrite(s, array):
    """After this the reverse sweep can no longer reload what the loop before it read."""
    if s.choose.chance(0.3):
        inner = _sweep(s, array)[0] if s.choose.chance(0.4) else s
        place = element(inner, array)
        inner.emit(f"{place} = {stable(inner, [place, variable(inner)])}")


@kernel.add(4)
def recurrence(s):
    y, x = _vectors(s)
    backwards = s.choose.chance(0.3)
    body, t = s.over(s.choose.one_of(1, 1, 1, 0), s.size(y), backwards)
    here, before = (t - 1, t) if backwards and s.choose.chance(0.7) else (t, t - 1)
    operands = [f"{y}[{before}]", f"{x}[{t}]", *extras(s)]
    if s.choose.chance(0.25):
        operands.append(s.choose.one_of(f"{y}[{here}]", element(body, y)))
    body.emit(f"{y}[{here}] = {stable(body, operands)}")
    intrude(body)
    _perhaps_overwrite(s, y)


@kernel.add(3)
def scalar_chain(s):
    """Cheap and costly values that fan in and out, so that the cheapest cut is not obvious."""
    state = s.let("state", atom(s))
    x = s.array(rank=1, writable=True)
    body, i = _sweep(s, x)
    known = [state, f"{x}[{i}]", *extras(s)]
    for _ in range(s.choose.integer(2, 5)):
        known.append(body.let("t", stable(body, [known[-1], s.choose.pick(known)])))
    body.emit(f"{state} = {stable(body, [known[-1], s.choose.pick(known), state])}")
    if s.choose.chance(0.4):
        body.emit(f"{x}[{i}] = {s.choose.pick(known)}")
    intrude(body)
    s.floats.append(state)


@kernel.add(2)
def newton(s):
    out, x = _vectors(s)
    body, i = _sweep(s, x)
    goal = body.let("goal", f"1.0 + {x}[{i}] ** 2")
    root, count = body.let("root", goal), body.let("count", 0)
    inner = body.loop(f"while abs({root} * {root} - {goal}) > 1e-3 and {count} < 8", 8)
    inner.emit(f"{root} -= 0.5 * ({root} - {goal} / {root})", f"{count} += 1")
    body.emit(f"{s.choose.one_of(f'{out}[{i}] =', f'{s.choose.pick(s.floats)} +=')} 0.5 * {root}")


@kernel.add(4, when=Scope.has_matrix)
def factorisation(s):
    a = s.array(rank=2, writable=True)
    order = Int(s.let("order", f"min({a}.shape[0], {a}.shape[1])"), min(a.shape), min(a.shape))
    column, k = s.over(0, order)
    # The pivots are kept away from zero, as they are in a well-posed problem.
    if s.choose.chance(0.5):
        column.emit(f"{a}[{k}, {k}] = 2.0 + {a}[{k}, {k}] ** 2")
        row, i = column.over(k + 1, order)
        row.emit(f"{a}[{i}, {k}] /= {a}[{k}, {k}]")
        body, j = row.over(s.choose.one_of(k + 1, k + 1, k + 1, k), order)
        body.emit(f"{a}[{i}, {j}] -= {a}[{i}, {k}] * {a}[{k}, {j}]")
    else:
        body, j = column.over(0, k)
        body.emit(f"{a}[{k}, {k}] -= {a}[{k}, {j}] * {a}[{k}, {j}]")
        column.emit(f"{a}[{k}, {k}] = math.sqrt(4.0 + abs({a}[{k}, {k}]))")
        row, i = column.over(k + 1, order)
        total = row.let("total", f"{a}[{i}, {k}]")
        body, j = row.over(0, k)
        body.emit(f"{total} -= {a}[{i}, {j}] * {a}[{k}, {j}]")
        row.emit(f"{a}[{i}, {k}] = {total} / {a}[{k}, {k}]")
    intrude(row)
    _perhaps_overwrite(s, a)


@kernel.add(3)
def dynamic_program(s):
    x, y = s.array(rank=1), min(s.find(rank=1), key=lambda array: array.shape)
    shape = (x.shape[0] + 1, y.shape[0] + 1)
    rolling = s.choose.chance(0.25)  # two rows reused in turn, so entries do not last
    height = 2 if rolling else f"len({x}) + 1"
    start = f"np.full(({height}, len({y}) + 1), {s.choose.one_of('0.0', f'0.5 * {atom(s)}')})"
    table = arrays.declare(s, start, (2, shape[1]) if rolling else shape)
    outer, i = s.over(1, s.size(x) + 1)
    body, j = outer.over(1, outer.size(y) + 1)
    here, above = (f"{i} % 2", f"{i - 1} % 2") if rolling else (i, i - 1)
    a, b, c = f"{table}[{above}, {j}]", f"{table}[{here}, {j - 1}]", f"{table}[{above}, {j - 1}]"
    best = s.choose.one_of(
        f"min({a}, {b}, {c})", f"max(max({a}, {b}), {c})", f"({a} if {a} < {b} else {c})"
    )
    cost = combine(body, [f"{x}[{i - 1}]", f"{y}[{j - 1}]"])
    body.emit(f"{table}[{here}, {j}] = 0.25 * {cost} + {best}")
    intrude(body)
    _perhaps_overwrite(s, table)
    s.floats.append(s.let("t", f"{table}[-1, -1]"))
