"""Integer, boolean and float expressions, as text that needs no further parentheses.

Every scope has a float and a writable vector. Divisors and the arguments of `log` and its kin
are built to be safe, because there plain Python raises where enzpy gives inf or NaN.
"""

from .choices import Menu
from .scope import Int

integer = Menu()
_condition = Menu()
compound = Menu()


def literal(s):
    return s.choose.one_of("0.5", "0.25", "0.75", "1.0", "1.5", "2.0", "0.3", "(-0.5)", "0.0", "2")


def coefficient(s):
    return s.choose.one_of("0.5", "0.25", "0.125", "0.3", "0.4", "-0.25", "-0.5")


# Integers


def int_variable(s):
    if s.indices and s.choose.chance(0.85):
        return s.choose.recent(s.indices)
    return s.choose.pick(s.ints) if s.ints else s.size(s.array())


integer.add(10)(int_variable)


@integer.add(2)
def _constant(s):
    return Int.literal(s.choose.integer(-2, 2))


@integer.add(5)
def _shifted(s):
    return int_variable(s) + s.choose.one_of(-2, -1, -1, 1, 1, 2)


@integer.add(2)
def _scaled(s):
    i, factor = int_variable(s), s.choose.one_of(2, 2, 3, -1, -1)
    low, high = sorted((factor * i.low, factor * i.high))
    return Int(f"({factor} * {i})", low, high) + s.choose.integer(-1, 1)


@integer.add(2)
def _sum_or_difference(s):
    i = int_variable(s)
    j = s.choose.pick([other for other in s.ints if other != i] or [Int.literal(1)])
    if s.choose.chance(0.5):
        return Int(f"({i} + {j})", i.low + j.low, i.high + j.high)
    return Int(f"({i} - {j})", i.low - j.high, i.high - j.low)


@integer.add(1)
def _halved(s):
    i = _shifted(s)
    return Int(f"({i} // 2)", i.low // 2, i.high // 2)


@integer.add(1)
def _clamped(s):
    i, j, extreme = _shifted(s), integer(s), s.choose.one_of(min, max)
    return Int(f"{extreme.__name__}({i}, {j})", extreme(i.low, j.low), extreme(i.high, j.high))


@integer.add(3, when=lambda s: s.index_arrays)
def indirect(s):
    table = s.choose.pick(s.index_arrays)
    position = int_variable(s)
    if not position.indexes(table.size):
        position = f"{position} % len({table.name})"
    return Int(f"{table.name}[{position}]", table.low, table.high)


@integer.add(0.3)
def _from_a_float(s):
    function = s.choose.one_of("int", "math.floor")
    return Int(f"({function}(2.7 * {s.choose.pick(s.floats)} + 0.4) % 3)", 0, 2)


def index(s, array, axis=0):
    """An index that is in range, though perhaps negative."""
    extent = array.shape[axis]
    if not s.indices and s.choose.chance(0.6):
        return str(s.choose.integer(-min(extent, 3), min(extent, 4) - 1))
    for _ in range(3):
        i = integer(s)
        if i.indexes(extent):
            return i.text
    return f"{i} % {s.size(array, axis)}"


def element(s, array=None):
    array = array or s.array()
    subscripts = [index(s, array, axis) for axis in range(len(array.shape))]
    return f"{array}[{s.choose.one_of(', ', ', ', ', ', '][').join(subscripts)}]"


# Conditions


def condition(s, depth=1):
    return _condition(s, depth) if depth > 0 else _float_comparison(s, 0)


@_condition.add(6)
def _float_comparison(s, depth):
    operator = s.choose.one_of("<", ">", "<", ">", "<=", ">=")
    right = s.choose.one_of("0.0", "0.5", "-0.25") if s.choose.chance(0.5) else atom(s)
    return f"({number(s, depth) if s.choose.chance(0.25) else variable(s)} {operator} {right})"


@_condition.add(3)
def _int_comparison(s, depth):
    i = int_variable(s)
    if s.choose.chance(0.4):
        return f"({i} % {s.choose.integer(2, 3)} == {s.choose.integer(0, 1)})"
    return f"({i} {s.choose.one_of('<', '>', '<=', '>=', '==', '!=')} {integer(s)})"


@_condition.add(2, when=lambda s: s.bools)
def _flag(s, depth):
    return s.choose.recent(s.bools)


@_condition.add(2)
def _logical(s, depth):
    left = s.choose.one_of("", "", "not ") + condition(s, depth)
    return f"({left} {s.choose.one_of('and', 'or')} {condition(s, depth - 1)})"


@_condition.add(1)
def _chained(s, depth):
    low, high = s.choose.one_of("-1.0", "-0.5", atom(s)), s.choose.one_of("1.0", atom(s))
    return f"({low} < {number(s, depth)} <= {high})"


@_condition.add(1)
def _guarded_read(s, depth):
    # The read may be out of range, so its check must stay behind the guard.
    array, i = s.array(rank=1), integer(s)
    return f"(0 <= {i} < len({array}) and {array}[{i}] > {atom(s)})"


# Floats


def variable(s):
    return element(s) if s.choose.chance(0.55) else s.choose.recent(s.floats)


def atom(s):
    if s.choose.chance(0.88):
        return variable(s)
    return s.choose.pick([literal(s), *s.module.global_floats])


def number(s, depth=2):
    return atom(s) if depth <= 0 or s.choose.chance(0.15) else compound(s, depth - 1)


def squash(s, x):
    """A function of `x` whose value and slope are both small."""
    form = s.choose.one_of(
        *["math.sin({0})", "math.tanh({0})", "math.cos({0})"] * 2,
        "np.sin({0})",
        "np.tanh({0})",
        "math.atan({0})",
        "(1.0 / (1.0 + {0} ** 2))",
        "math.exp(-{0} ** 2)",
        "max(-1.0, min({0}, 1.0))",
    )
    return form.format(x)


def unary(s, x):
    if s.choose.chance(0.5):
        return squash(s, x)
    form = s.choose.one_of(
        *["abs({0})", "(-{0})", "({0} ** 2)", "max({0}, 0.0)"] * 2,
        "((0.5 * {0}) ** 3)",
        "math.fabs({0})",
        "min(0, {0})",
        "float({0})",
        "math.sqrt(1.0 + {0} ** 2)",
        "np.sqrt(abs({0}) + 0.5)",
        "math.log(1.5 + math.sin({0}))",
        "math.log1p({0} ** 2)",
        "math.exp(math.cos({0}))",
        "np.exp(-abs({0}))",
        "math.expm1(-abs({0}))",
        "math.erf({0})",
        "math.asinh({0})",
        "((1.0 + abs({0})) ** -1.5)",
        "(2.0 ** math.sin({0}))",
        # An infinite slope that meets a zero one.
        "math.sqrt(max({0} - 0.3, 0.0))",
    )
    return form.format(x)


def binary(s, x, y):
    form = s.choose.one_of(
        *["({0} * {1})"] * 8,
        *["({0} + {1})", "({0} - {1})"] * 4,
        *["({0} / (1.0 + {1} ** 2))", "min({0}, {1})", "max({0}, {1})"] * 2,
        "({0} / (2.0 + math.cos({1})))",
        "np.maximum({0}, {1})",
        "max({0}, {1}, 0.5)",
        "math.hypot({0}, {1})",
        "math.atan2({0}, 1.0 + abs({1}))",
        "((0.5 + abs({0})) ** math.sin({1}))",
    )
    return form.format(x, y)


@compound.add(10)
def _binary(s, depth):
    return binary(s, number(s, depth), number(s, depth))


@compound.add(5)
def _unary(s, depth):
    return unary(s, number(s, depth))


@compound.add(1.5)
def _conditional(s, depth):
    return f"({number(s, depth)} if {condition(s, depth)} else {number(s, depth)})"


@compound.add(1.2)
def _with_an_int(s, depth):
    x, i = number(s, depth), int_variable(s)
    return s.choose.one_of(
        f"({x} / (abs({i}) + 1))",
        f"({x} * ({i} % 3))",
        f"({x} + {i} / 8)",
        f"(math.sin({x}) ** ({i} % 4))",
    )


@compound.add(0.5)
def _with_a_bool(s, depth):
    # Never bool + bool, which is 2 for Python's and True for NumPy's.
    return f"(0.5 * {number(s, depth)} * {condition(s, 0)})"


@compound.add(0.3)
def _operand_of_and_or(s, depth):
    return f"({variable(s)} {s.choose.one_of('and', 'or')} {number(s, depth)})"


@compound.add(3, when=lambda s: s.functions)
def _function_value(s, depth):
    return f"{s.choose.pick(s.functions)}({number(s, depth)})"


def linear(s, operands):
    """A weighted sum that does not grow when it is fed back."""
    weights = ["0.5", "0.25", "-0.25", "0.4"] if len(operands) < 3 else ["0.25", "0.125", "-0.2"]
    return f"({' + '.join(f'{s.choose.pick(weights)} * {x}' for x in operands)})"


def combine(s, operands):
    """Some function of all the operands."""
    result, *rest = s.choose.shuffled(operands)
    for operand in rest:
        result = binary(s, result, unary(s, operand) if s.choose.chance(0.3) else operand)
    return unary(s, result) if not rest or s.choose.chance(0.2) else result


def stable(s, operands):
    """A function of all the operands that stays bounded when a loop feeds it back to them."""
    first, *rest = s.choose.shuffled(operands)
    if s.choose.chance(0.25):
        return linear(s, operands)
    if rest and s.choose.chance(0.6):
        other = squash(s, combine(s, rest))
        return s.choose.one_of(f"(0.75 * {first} * {other})", linear(s, [first, other]))
    return squash(s, f"(0.5 * {combine(s, operands)})")


def value(s):
    """A float that is safe to store here."""
    if s.trips == 1 and s.choose.chance(0.6):
        return number(s)
    if s.choose.chance(0.15):
        return atom(s)
    if s.choose.chance(0.5):
        return stable(s, [variable(s) for _ in range(s.choose.integer(2, 3))])
    return f"({coefficient(s)} * {variable(s)} + 0.5 * {squash(s, number(s))})"
