"""Checks, once a whole function is lowered, that its calls of Python are safe."""

from collections.abc import Sequence

from enzpy.analysis.aliases import Aliases
from enzpy.derive.activity import Activity
from enzpy.errors import describe_refusal
from enzpy.interface import Input
from enzpy.ir.nodes import Function, If, Op
from enzpy.ir.opcodes import Joined, Operand, Template
from enzpy.ir.traverse import blocks_in, walk


def meddling(function: Function) -> list[Op]:
    """The calls that could touch what compiled code reads or writes."""
    calls = (op for op in walk(function.body.ops) if op.code == "python")
    return [op for op in calls if op.attrs["call"].effect in ("unmarked", "inactive")]


def reached_by_derivatives(function: Function, inputs: Sequence[Input]) -> list[Op]:
    """No `inactive` call is among these: any array with derivatives is read-only to it."""
    calls = [op for op in walk(function.body.ops) if op.code == "python"]
    if not calls:
        return []
    active = [param for param, given in zip(function.params, inputs, strict=True) if given.active]
    activity = Activity(function, Aliases(function), active, [])
    for op in (op for op in calls if op.attrs["call"].effect == "inactive"):
        _freeze(
            function, op, [n for n in op.attrs["call"].mutable if activity.is_varied(op.args[n])]
        )
    return [
        op for op in activity.trespassing() if op in calls and op.attrs["call"].effect != "pure"
    ]


def _freeze(function: Function, op: Op, places: list[int]) -> None:
    call, counter = op.attrs["call"], iter(range(len(op.args)))
    first = len(op.results) - 2 * len(call.mutable)
    pairs = {place: op.results[first + 2 * n :][:2] for n, place in enumerate(call.mutable)}
    flags = {pairs[place][0] for place in places}
    for block in blocks_in(function.body) if places else ():
        block.ops = [x for x in block.ops if not (isinstance(x, If) and x.condition in flags)]

    def guarded(template: Template) -> Template:
        if isinstance(template, Operand) and next(counter) in places:
            return Joined("host.frozen", (template,))
        if isinstance(template, Joined):
            return Joined(template.kind, tuple(map(guarded, template.parts)))
        return template

    op.attrs["call"] = call._replace(
        callee=guarded(call.callee),
        args=tuple(map(guarded, call.args)),
        keywords=tuple((name, guarded(template)) for name, template in call.keywords),
        mutable=tuple(place for place in call.mutable if place not in places),
    )
    op.results[first:] = [x for place in op.attrs["call"].mutable for x in pairs[place]]


def shared_with_python(function: Function, written: Sequence[Input]) -> list[str]:
    """Refusals for arrays that compiled code writes, and that Python may reach by another way."""
    refusals = []
    for op in meddling(function):
        for given in written:
            is_passed = given.path in (op.attrs["tables"] or ())
            is_held = any(step in ("attribute", "entry", "field", "nth") for step, _ in given.path)
            is_exposed = given.argument is None or is_held
            if op.position and (
                is_passed or (is_exposed and op.attrs["call"].effect == "unmarked")
            ):
                problem = f"the function writes to `{given.name}`, which this Python could read"
                advice = (
                    "Pass the array as an argument, or wrap the callee in `enzpy.inactive` to "
                    "promise that it leaves the array alone."
                )
                refusals.append(describe_refusal(op.position, problem, advice))
    return refusals
