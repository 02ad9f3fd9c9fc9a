"""A whole-array program from a seed."""

import math

from ..choices import Choices
from ..generate import scalar_arguments, tidy
from ..helpers import finish, function_scope
from ..program import Program
from .arguments import ArrayInputs, array_arguments, extents
from .expressions import leaf, mentions, reading, scaled, squash
from .patterns import layers, pattern
from .statements import BUDGET, fault, loop, overlapping_write, statement, temporary, time_loop
from .views import ArrayModule


def _repeated_pattern(s):
    pattern(time_loop(s))


def _body(s, long_sides):
    # A pattern on its own is what the optimiser recognises; in company it is easier to get wrong.
    parts = s.choose.one_of(
        *[[pattern]] * 4,
        *[[pattern, pattern]] * 2,
        *[[pattern, statement, statement]] * 2,
        [_repeated_pattern],
        [_repeated_pattern, statement],
        [temporary, overlapping_write, overlapping_write],
        [temporary, loop, statement],
        [statement] * 5,
    )
    for part in s.choose.shuffled(parts + [layers] * (long_sides and s.choose.chance(0.5))):
        if s.module.work < BUDGET:
            part(s)
    if s.module.faults_left:
        fault(s)


def _checksum(s, array):
    """Mostly with weights, since a plain sum does not notice elements in the wrong place."""
    term = squash(s, array.name) if s.choose.chance(0.4) else array.name
    if term == array.name or s.choose.chance(0.6):
        others = s.copy(arrays=[a for a in s.arrays if a != array or a.name == "x"])
        term = f"{term} * {leaf(others, array.shape)}"
    return scaled(f"np.sum({term})", math.prod(array.shape))


def _return(s, given):
    """Makes the result depend on most of what the body changed last, and on little else."""
    terms = s.floats[:]
    for array in s.arrays:
        lines = [line.strip() for line in s.lines if mentions(line, array)]
        changed = [line for line in lines if mentions(line.partition("= ")[0], array)]
        unread = changed and changed[-1] == lines[-1]
        if s.choose.chance(0.9 if unread else 0.5 if changed and array in given else 0.1):
            terms.append(_checksum(s, array))
    total = " + ".join(f"{0.5 + k / 4} * {term}" for k, term in enumerate(terms))
    if s.choose.chance(0.15):
        total = f"np.sin(0.25 * ({total}))"
    if () not in s.returns:
        s.emit(f"x[0] += {total}")
    leaves = []
    for shape in s.returns:
        alike = s.find(shape=shape)[-1:]
        depth = s.choose.one_of(0, 1)
        leaves.append(reading(s, alike, shape, depth) if shape else total)
    if leaves:
        s.emit(f"return {', '.join(leaves)}")


def generate(seed):
    choose = Choices(f"whole arrays {seed}")
    faulty = choose.chance(0.04)
    module = ArrayModule(choose, faults_left=int(faulty))
    n, d, k = extents(choose)
    inputs = ArrayInputs(choose, small=n < 10)
    s = function_scope(module)
    array_arguments(s, inputs, n, d, k)
    scalar_arguments(s, inputs, n)
    shape = s.array().shape
    s.returns = choose.one_of(*[((),)] * 7, (), (shape,), ((), shape))
    given = s.arrays[:]
    _body(s, long_sides=k >= 10)
    _return(s, given)
    arguments = tuple(choose.shuffled(inputs.arguments))
    finish(s, "f", [argument.name for argument in arguments])
    source = tidy("\n".join(["import math", "import numpy as np", *module.definitions]))
    return Program(
        seed,
        source,
        arguments,
        inputs.memory,
        s.returns,
        whole_arrays=True,
        mismatched=faulty,
        recipes=inputs.recipes,
    )
