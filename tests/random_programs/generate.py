"""A whole program from a seed: arguments, globals, body and result."""

import ast

import numpy as np

from . import stencils  # noqa: F401  (adds to the menu of kernels)
from .choices import Choices
from .expressions import element
from .helpers import call_statement, finish, function_scope
from .kernels import kernel
from .program import Argument, Program
from .scope import Array, IndexArray, Int, Module
from .statements import fault, intrude, loop, result, statement


class Inputs:
    """Collects the arguments of `f`, and the memory that they are views of."""

    def __init__(self, choose):
        self.choose = choose
        self.arguments, self.memory = [], {}
        self.coarse = choose.chance(0.2)  # few distinct values, so that ties and zeros occur

    def floats(self, count):
        if self.coarse:
            return [self.choose.integer(-2, 2) / 2 for _ in range(count)]
        return [round(self.choose.real(-1.3, 1.3), 7) for _ in range(count)]

    def add(self, values, **views):
        block = f"{next(iter(views))}_memory"
        self.memory[block] = np.array(values)
        self.arguments += [Argument(name, block, view) for name, view in views.items()]

    def scalar(self, name, value, view=".item(0)"):
        self.add([value], **{name: view})

    def vector(self, name, n):
        size, view = self.choose.one_of(*[(n, "")] * 4, (2 * n, "[1::2]"), (n, "[::-1]"))
        self.add(self.floats(size), **{name: view})

    def matrix(self, name, m, n):
        size, view = self.choose.one_of(
            *[(m * n, f".reshape({m}, {n})")] * 4,
            *[(m * n, f".reshape({n}, {m}).T")] * 2,
            (m * (n + 1), f".reshape({m}, {n + 1})[:, 1:]"),
            (2 * m * n, f".reshape({m}, {2 * n})[::-1, ::2]"),
        )
        self.add(self.floats(size), **{name: view})

    def overlapping_vectors(self, n):
        size, x, y = self.choose.one_of(
            (n, "", ""),
            (n, "", ""),
            (n + 1, "[1:]", "[:-1]"),
            (n + 1, "[:-1]", "[1:]"),
            (n + 2, "[:-2]", "[2:]"),
            (n, "", "[::-1]"),
            (2 * n, "[::2]", "[1::2]"),  # interleaved: the extents overlap, the elements do not
        )
        self.add(self.floats(size), x=x, y=y)


def _array_arguments(s, inputs, m, n):
    choose = s.choose
    shapes = {"x": (n,)}
    overlap = choose.one_of(*["none"] * 12, "vectors", "vectors", "row", "matrices")
    columns = choose.one_of(n, n, m)
    if overlap == "vectors":
        inputs.overlapping_vectors(n)
        shapes["y"] = (n,)
    elif overlap == "row":
        grid = f".reshape({m}, {n})"
        inputs.add(inputs.floats(m * n), x=f"{grid}[{choose.integer(0, m - 1)}]", mat=grid)
        shapes["mat"] = (m, n)
    else:
        inputs.vector("x", n)
    if overlap == "matrices":
        grid = f".reshape({m + 1}, {m})"
        other = grid + choose.one_of("[1:]", "[:-1]", "[1:].T")
        inputs.add(inputs.floats((m + 1) * m), mat=f"{grid}[1:]", other=other)
        shapes["mat"] = shapes["other"] = (m, m)
    for name, shape, probability in (
        ("y", (choose.one_of(n, n, n, m),), 0.7),
        ("mat", (m, columns), 0.55),
        ("other", (m, columns), 0.1),
    ):
        if name not in shapes and choose.chance(probability):
            (inputs.vector if len(shape) == 1 else inputs.matrix)(name, *shape)
            shapes[name] = shape
    s.arrays += choose.shuffled([Array(name, shape) for name, shape in shapes.items()])
    if choose.chance(0.4):
        low = choose.one_of(0, 0, -n)
        inputs.add([choose.integer(low, n - 1) for _ in range(n)], idx="")
        s.index_arrays.append(IndexArray("idx", n, low, n - 1))


def scalar_arguments(s, inputs, n):
    choose = s.choose
    for name in "ab"[: choose.integer(1, 2)]:
        # Python's floats, and now and then NumPy's.
        inputs.scalar(name, *inputs.floats(1), "[0]" if choose.chance(0.15) else ".item(0)")
        s.floats.append(name)
    for name, number in (("n", n), ("steps", choose.one_of(0, 1, 2, 3, 3, 4, 5))):
        if choose.chance(0.65):
            inputs.scalar(name, number)
            s.ints.append(Int(name, number, number))
    if choose.chance(0.3):
        inputs.scalar("switch", choose.chance(0.5))
        s.bools.append("switch")


def _globals(module, inputs, n):
    lines = []
    if module.choose.chance(0.4):
        lines.append(f"GAIN = {inputs.floats(1)[0]}")
        module.global_floats.append("GAIN")
    if module.choose.chance(0.2):
        count = module.choose.integer(0, 3)
        lines.append(f"COUNT = {count}")
        module.global_ints.append(Int("COUNT", count, count))
    if module.choose.chance(0.25):
        lines.append(f"TABLE = np.array({inputs.floats(n)})")
        module.global_arrays.append(Array("TABLE", (n,), writable=False))
    return lines


def _returns(s):
    shape = s.array().shape
    row = shape[-1:]
    return s.choose.one_of(
        *[((),)] * 9, (), (shape,), (row,), ((), ()), ((), shape), (row, (), row)
    )


def _body(s):
    # A kernel on its own is what the optimiser recognises; in company it is easier to get wrong.
    parts = s.choose.one_of(
        *[[kernel]] * 3,
        *[[kernel, kernel]] * 2,
        [kernel, statement, statement],
        [statement, loop, kernel],
        [_repeated_kernel, statement],
        [loop, statement, statement],
        [call_statement, loop, statement],
        [loop, loop, statement, statement],
        [loop, *[statement] * 5],
    )
    if call_statement in parts:
        # First, while a function can still be defined, and so that the rest can call it again.
        parts.pop(0)(s)
    for part in s.choose.shuffled(parts):
        part(s)
    if s.module.faults_left:
        fault(s)


def _repeated_kernel(s):
    body, _ = s.over(0, s.choose.integer(2, 3))
    known = len(body.floats)
    kernel(body)
    for name in body.floats[known:]:
        body.emit(f"{s.choose.pick(s.floats)} += 0.25 * math.sin({name})")
    intrude(body, 0.4)


def _checksum(s, array):
    total = s.let("checksum", "0.0")
    body, indices = s, []
    for axis in range(len(array.shape)):
        body, i = body.over(0, body.size(array, axis))
        indices.append(i.text)
    entry = f"{array}[{', '.join(indices)}]"
    term = s.choose.one_of(f"{entry} * math.cos({' - '.join(indices)})", f"math.sin({entry})")
    body.emit(f"{total} += 0.25 * {term}")
    return total


def _return(s, local_arrays):
    """Makes the result depend on most of what the body left behind."""
    terms = s.floats[:]
    for array in local_arrays[-3:]:
        terms.append(_checksum(s, array) if s.choose.chance(0.5) else element(s, array))
    if s.choose.chance(0.3):
        terms.append(element(s))

    def summary(s):
        chosen = [term for term in terms[:-1] if s.choose.chance(0.8)] + terms[-1:]
        total = f"({' + '.join(f'{0.5 + k / 4} * {term}' for k, term in enumerate(chosen))})"
        return s.choose.one_of(*[total] * 8, f"math.sin(0.25 * {total})", f"{total} ** 2")

    if () not in s.returns:
        s.emit(f"{element(s, s.array(writable=True))} += {summary(s)}")
    if s.returns:
        s.emit(f"return {result(s, summary)}")


def tidy(source):
    """Drops the parentheses that the generator puts round everything."""
    return ast.unparse(ast.parse(source)) + "\n"


def generate(seed):
    choose = Choices(seed)
    module = Module(choose, faults_left=int(choose.chance(0.1)))
    inputs = Inputs(choose)
    # The long ones reach the body of a vectorised loop, and not only its remainder.
    n = choose.one_of(1, 2, 3, 4, 4, 5, 5, 6, 6, 7, 8, 9, 19, 37)
    m = choose.one_of(1, 2, 3, 3, 4, 4, 5, 5) if n < 30 else 3
    header = ["import math", "import numpy as np", *_globals(module, inputs, n)]
    s = function_scope(module)
    _array_arguments(s, inputs, m, n)
    scalar_arguments(s, inputs, n)
    s.returns = _returns(s)
    given = len(s.arrays)
    _body(s)
    _return(s, s.arrays[given:])
    arguments = tuple(choose.shuffled(inputs.arguments))
    finish(s, "f", [argument.name for argument in arguments])
    source = tidy("\n".join(header + module.definitions))
    return Program(seed, source, arguments, inputs.memory, s.returns)
