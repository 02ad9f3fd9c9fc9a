"""Turns a run-time number into a constant, where it decides a type: an axis, a rank, a count.

That works for one that follows from the inputs alone. They are then assumed to keep their values.
"""

from enzpy.data import paths
from enzpy.data.kinds import Path
from enzpy.frontend.environment import Environment
from enzpy.interface import Pinned
from enzpy.ir import opcodes
from enzpy.ir.broadcasting import members
from enzpy.ir.fold import fold
from enzpy.ir.nodes import ONE, Const, If, Value, const
from enzpy.ir.types import BOOL


class _Evaluation:
    def __init__(self, environment: Environment, length_test: str) -> None:
        self.samples, self.length_test = environment.samples, length_test
        self.pins: dict[Path, Pinned] = {}
        self._found: dict[Value, Const | None] = {}

    def of(self, value: Value) -> Const | None:
        if value not in self._found:
            self._found[value] = value if isinstance(value, Const) else self._compute(value)
        return self._found[value]

    def _compute(self, value: Value) -> Const | None:
        op = value.op
        if value in self.samples:
            given, sample = self.samples[value]
            if given.active or given.is_array or sample != sample:
                return None
            found = const(sample, value.scalar_type)
            self.pins[*given.path, ("value", None)] = Pinned(found.value)
            return found
        if isinstance(op, If):
            taken = self.of(op.condition)
            return taken and self.of(op.blocks[not taken.value].yields[op.results.index(value)])
        if op is None or op.code not in opcodes.PURE:
            return None
        if op.code == "dim" and op.args[0] in self.samples:
            (given, sample), step = self.samples[op.args[0]], (self.length_test, op.attrs["axis"])
            self.pins[*given.path, step] = Pinned(paths.step(sample, *step))
            return const(sample.shape[op.attrs["axis"]])
        args = [known for arg in op.args if (known := self.of(arg))]
        result = fold(op.code, args, value.type) if len(args) == len(op.args) else None
        return result if isinstance(result, Const) else None


def pin(environment: Environment, value: Value) -> Const | None:
    evaluation = _Evaluation(environment, "length")
    found = evaluation.of(value)
    environment.assumptions.update(evaluation.pins if found else {})
    return found


def guess(environment: Environment, value: Value) -> Const | None:
    return _Evaluation(environment, "length").of(value)


def guess_is_one(environment: Environment, length: Value) -> bool:
    """Whether `length` is 1 in this call. Later calls that get this far most likely agree."""
    evaluation = _Evaluation(environment, "is one long")
    found = evaluation.of(length)
    if found is not None and all(member.made_by("dim") for member in members(length)):
        environment.assumptions.update(evaluation.pins)
    elif found is ONE:
        pin(environment, length)
    return found is ONE


def decide(environment: Environment, condition: Value) -> Value:
    """A condition as a constant, if it follows from the inputs."""
    test = condition.made_by("eq", "ne")
    length = test.args[0].made_by("dim") if test and test.args[1] is ONE else None
    if test and length and length.args[0] in environment.samples:  # other lengths share the code
        return const(guess_is_one(environment, length.result) == (test.code == "eq"), BOOL)
    return pin(environment, condition) or condition
