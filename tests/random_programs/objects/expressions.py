"""Expressions of each kind. Those for objects often give an existing one, and not a copy."""

from ..choices import Menu
from ..scope import Int
from .kinds import ARRAY, FLOAT, FLOATS, PAIR, SAMPLE, VEC, has_methods

_reading = Menu()
_header = Menu()


def is_list(kind):
    return kind.form == "list"


def is_table(kind):
    return kind.form == "table"


def is_dict(kind):
    return kind.form == "dict"


def holding(wanted):
    """A condition for a menu: some variable leads to a kind that is wanted."""
    return lambda s: bool(s.holders(wanted))


def constant(s):
    return str(s.choose.integer(11, 89) / 100 * s.choose.one_of(1, 1, -1))


# Floats


def atom(s):
    return s.place(FLOAT).text


def number(s, first=None):
    """No larger than its operands, or than about 1, so that loops stay bounded."""
    first = first or _reading(s)
    return s.choose.one_of(
        f"math.sin({first} + {constant(s)})",
        f"math.sin({first} * {atom(s)} + {constant(s)})",
        f"math.tanh({first} - 0.5 * {atom(s)})",
        f"(0.6 * {first} + {constant(s)} * math.cos({atom(s)}))",
    )


def condition(s):
    options = [f"{atom(s)} {s.choose.one_of('<', '>')} {constant(s)}"] * 3
    first, second = atom(s), atom(s)
    options += [f"{first} > {second} + {constant(s)}"] * 2 * (first != second)
    options.append(f"{s.integer()} % 2 == {s.choose.integer(0, 1)}")
    if s.holders(is_list):
        options.append(f"len({s.place_where(is_list)}) > {s.choose.integer(1, 3)}")
    return s.choose.pick(options)


@_reading.add(10)
def _atom(s):
    return atom(s)


@_reading.add(8, when=lambda s: s.functions)
def _call(s):
    return f"{s.choose.recent(s.functions)}({atom(s)})"


@_reading.add(4, when=lambda s: s.has(FLOATS))
def _reduction(s):
    values = s.place(FLOATS)
    return s.choose.one_of(
        f"0.3 * sum({values})",
        f"sum({values}) / len({values})",
        f"{s.choose.one_of('max', 'min')}({values})",
        f"sorted({values})[{s.index(values)}]",
        f"0.3 * np.sum(np.array({values}) ** 2)",
    )


@_reading.add(1, when=holding(lambda kind: is_list(kind) and kind.item in (ARRAY, PAIR)))
def _matrix_entry(s):
    rows = s.place_where(lambda kind: is_list(kind) and kind.item in (ARRAY, PAIR))
    return f"np.array({rows})[{s.index(rows)}, {s.choose.integer(0, 1)}]"


@_reading.add(3, when=holding(has_methods))
def _property(s):
    return f"{s.place_where(has_methods)}.flow"


@_reading.add(2, when=lambda s: s.has(VEC))
def _dot(s):
    return f"math.sin({s.place(VEC)}.dot({s.place(VEC)}))"


@_reading.add(4, when=holding(lambda kind: is_table(kind) and kind.item == FLOAT))
def _lookup(s):
    table = s.place_where(lambda kind: is_table(kind) and kind.item == FLOAT)
    key = s.key()
    return s.choose.one_of(
        f"{table}.get({key}, {atom(s)})", f"({table}[{key}] if {key} in {table} else {atom(s)})"
    )


@_reading.add(4, when=lambda s: "generators" in s.module.features and s.trips < 4)
def _generated_sum(s):
    return f"0.3 * sum({comprehension(s, FLOAT)})"


# Iteration


def header(s):
    """`target in iterable`. Lists the target's variables in `s`, which is the body's scope."""
    text = _header(s)
    s.trips *= 4
    return text


def _counter(s, stem="i"):
    s.ints.append(Int(s.name(stem), 0, 0))
    return s.ints[-1]


@_header.add(3)
def _constant_range(s):
    return f"{_counter(s)} in range({s.choose.integer(2, 3)})"


@_header.add(5, when=lambda s: s.in_main)
def _run_time_range(s):
    bounds = s.choose.one_of("n", "steps", "1, steps + 1", "n - 1, -1, -1", "len(x)")
    return f"{_counter(s)} in range({bounds})"


@_header.add(7, when=holding(is_list))
def _over_a_list(s):
    first, second = s.place_where(is_list), s.place_where(is_list)
    kind = first.kind.item
    form = s.choose.one_of("plain", "plain", "reversed", "enumerate", "zip", "slice")
    if kind.form == "tuple" and s.choose.chance(0.6):
        target = f"({', '.join(s.bind(part).text for part in kind.parts())})"
    else:
        target = s.bind(kind)
    if form == "slice":
        return f"{target} in {first}[{s.choose.one_of('1:', ':3', '::2')}]"
    s.resizable = False
    if form == "enumerate":
        return f"{_counter(s)}, {target} in enumerate({first})"
    if form == "zip":
        return f"{target}, {s.bind(second.kind.item)} in zip({first}, {second})"
    return f"{target} in {first if form == 'plain' else f'reversed({first})'}"


@_header.add(4, when=holding(lambda kind: is_table(kind) or is_dict(kind)))
def _over_a_dict(s):
    entries = s.place_where(lambda kind: is_table(kind) or is_dict(kind))
    target = s.bind(entries.kind.parts()[0])
    s.resizable = False
    if is_table(entries.kind) and s.choose.chance(0.6):
        return f"{_counter(s, 'key')}, {target} in {entries}.items()"
    return f"{target} in {entries}.values()"


def comprehension(s, kind):
    """Without its brackets."""
    inner = s.copy()
    clauses = f"for {header(inner)}"
    if s.choose.chance(0.35):
        clauses += f" if {condition(inner)}"
    return f"{value(inner, kind, depth=0)} {clauses}"


# Any kind


def value(s, kind, depth=1):
    if kind == FLOAT:
        return number(s) if depth else number(s, atom(s))
    if not s.has(kind) or s.choose.chance(0.35):
        return fresh(s, kind, depth)
    return shared(s, kind) if depth else s.place(kind).text


def shared(s, kind):
    """An object that exists already, perhaps chosen by the data."""
    first, second = s.place(kind), s.place(kind)
    if first == second or s.choose.chance(0.5):
        return first.text
    if has_methods(kind) and s.choose.chance(0.3):
        return f"{first}.higher({second})"
    return f"({first} if {condition(s)} else {second})"


def _part(s, kind):
    return atom(s) if kind == FLOAT and s.choose.chance(0.6) else value(s, kind, depth=0)


def fresh(s, kind, depth=1):
    """A new object, whose parts may be shared."""
    if kind == ARRAY:
        return _array(s)
    if is_list(kind):
        return _list(s, kind, depth)
    if is_table(kind):
        return s.choose.one_of("{}", f"{{{s.key()}: {_part(s, kind.item)}}}")
    if s.has(kind) and s.choose.chance(0.4) and (derived := _derived(s, kind)):
        return derived
    return kind.template.format(*(_part(s, part) for part in kind.parts()))


def _derived(s, kind):
    first, second = s.place(kind), s.place(kind)
    if kind == VEC:
        return s.choose.one_of(
            f"0.5 * ({first} + {second})",
            f"({first} * math.sin({atom(s)}) - 0.5 * {second})",
            f"(-{first})",
        )
    if kind == SAMPLE:
        return f"{first}._replace(weight={atom(s)})"
    return s.choose.one_of(f"dict({first})", f"{first}.copy()") if is_dict(kind) else None


def _array(s):
    size = s.module.size
    options = [f"np.array([{', '.join(atom(s) for _ in range(size))}])"]
    if not s.has(ARRAY):
        return s.choose.one_of(*options, f"np.full({size}, {atom(s)})")
    first, second = s.place(ARRAY), s.place(ARRAY)
    options += [
        f"{first}.copy()",
        f"({constant(s)} * {first})",
        f"(0.5 * {first} - 0.4 * {second})",
    ]
    return s.choose.one_of(*options, f"np.zeros_like({first})")


def addition(s, kind):
    """A list to join to another. Short where it is repeated, lest a list double each time."""
    if not s.has(kind) or s.choose.chance(0.4):
        return f"[{_part(s, kind.item)}]"
    return f"{s.place(kind)}{'[:2]' * (s.trips > 1)}"


def _list(s, kind, depth):
    forms = ["literal", "literal", "repeated"] + ["comprehension"] * 2 * depth
    form = s.choose.pick(forms + ["derived"] * 5 * s.has(kind))
    if form == "literal":
        return f"[{', '.join(_part(s, kind.item) for _ in range(s.choose.integer(1, 2 + depth)))}]"
    if form == "repeated":
        count = s.choose.one_of("2", "n") if s.in_main else "2"
        return f"([{_part(s, kind.item)}] * {count})"
    if form == "comprehension":
        return f"[{comprehension(s, kind.item)}]"
    source = s.place(kind)
    options = [
        f"{source}[{s.choose.one_of(':', '1:', ':-1', '::-1', '-2:', f':{s.integer()} + 1')}]",
        f"({source} + {addition(s, kind)})",
        s.choose.one_of(f"list({source})", f"{source}.copy()", f"list(reversed({source}))"),
    ]
    return s.choose.pick(options + [f"sorted({source})"] * (kind == FLOATS))
