"""Takes products of derivatives apart, and finds what only goes into sums."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from functools import partial, reduce

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Const, For, Loop, Op, Value, const
from enzpy.ir.traverse import operands, walk

_SMOOTH = ("add", "sub", "neg", "mul", "times", "powi")


def is_innermost_array_loop(op: Op) -> bool:
    is_marked = isinstance(op, For) and bool(op.attrs.keys() & {"array", "lanes"})
    return is_marked and not any(isinstance(inner, Loop) for inner in walk(op.blocks[0].ops))


def is_derivative(term: Value) -> bool:
    """The user's own products must give NaN for zero times infinity."""
    op = term.made_by("times", "neg", "mul")
    if op is None or op.code == "times":
        return op is not None
    others = [arg for arg in op.args if not isinstance(arg, Const)]
    return len(others) == 1 and is_derivative(others[0])


def factors_of(
    value: Value, varying: Container[Value], whole: Container[Value] = ()
) -> list[Value]:
    """Only `varying` products are taken apart, and not those in `whole`."""
    op = value.made_by("times", "neg", "mul") if value in varying and value not in whole else None
    if op is None or (op.code == "mul" and all(arg in varying for arg in op.args)):
        return [value]
    sign = [const(-1, value.scalar_type)] * (op.code == "neg")
    return [*sign, *(factor for arg in op.args for factor in factors_of(arg, varying, whole))]


def multiplied(b: Builder, factors: Iterable[Value]) -> Value:
    """A power of one factor needs no test for zero times infinity."""
    powers = [reduce(partial(b, "mul"), [x] * count) for x, count in Counter(factors).items()]
    return reduce(partial(b, "times"), powers)


def only_summed(loop: For) -> set[Value]:
    """The values of a loop's body that reach nothing but unordered sums, and those smoothly."""
    users: dict[Value, list[Op]] = defaultdict(list)
    for op in walk([loop]):
        for value in operands(op):
            users[value].append(op)
    found: set[Value] = set()

    def sums(user: Op) -> bool:
        if user.code in ("plus", "accumulate"):
            return not user.attrs.get("ordered")
        return user.code in _SMOOTH and user.result in found

    for op in reversed(loop.body.ops):
        found.update(result for result in op.results if all(map(sums, users[result])))
    return found
