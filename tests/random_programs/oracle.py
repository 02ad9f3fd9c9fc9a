"""What plain Python says about a program: its outcome on floats, its Jacobian on dual numbers."""

import contextlib
import sys
from dataclasses import dataclass, field

import numpy as np

from . import dual
from .dual import Discard, Dual
from .program import global_data, leaves_of

TOLERANCE = 1e-9
MAX_SCALE = 1e5  # beyond this the tolerance would let real mistakes through
MAX_NOISE = TOLERANCE / 20
DELIBERATE = (IndexError, AssertionError, UnboundLocalError, RuntimeError)


@dataclass
class Outcome:
    error: type | None
    result: object
    memory: dict

    def outputs(self, blocks):
        """The result's leaves, then the final contents of these blocks, as one flat array."""
        parts = leaves_of(self.result) + [self.memory[block] for block in blocks]
        return np.concatenate([np.ravel(part) for part in parts])


@dataclass
class Reference:
    plain: Outcome
    sizes: dict = field(default_factory=dict)  # of the float blocks, in the Jacobian's order
    jacobian: np.ndarray | None = None  # of `outputs` by the initial contents of the float blocks
    scale: float = 1.0  # of the terms that make up a derivative
    margin: float = np.inf  # about how far the inputs can move before a decision changes

    def pull_back(self, seeds):
        return seeds @ self.jacobian

    def gradient(self, result_seeds, final_seeds):
        """The cotangent of each block's initial state. Blocks without a seed get zeros."""
        finals = [final_seeds.get(block, np.zeros(size)) for block, size in self.sizes.items()]
        flat = self.pull_back(np.concatenate([np.ravel(seed) for seed in [*result_seeds, *finals]]))
        ends = np.cumsum(list(self.sizes.values()))
        return dict(zip(self.sizes, np.split(flat, ends[:-1]), strict=True))


def _namespace(program):
    namespace = {}
    exec(compile(program.source, f"<program {program.seed}>", "exec"), namespace)
    return namespace


def _run(program, namespace, memory):
    try:
        return Outcome(None, namespace["f"](*program.values(memory)), memory)
    except DELIBERATE as error:
        return Outcome(type(error), None, memory)
    except ValueError:
        if not program.mismatched:
            raise
        return Outcome(ValueError, None, memory)
    except ArithmeticError as error:
        raise Discard("plain Python has no finite answer") from error


def run_plain(program, memory=None):
    with np.errstate(all="raise", under="ignore"):
        return _run(program, _namespace(program), memory or program.fresh_memory())


@contextlib.contextmanager
def watched(most_steps):
    """Gives the set of a program's lines that run. Raises `Discard` after too many steps."""
    budget, visited = iter(range(most_steps)), set()

    def trace(frame, event, argument):
        if not frame.f_code.co_filename.startswith("<program"):
            return None
        if next(budget, None) is None:
            raise Discard("does not stop")
        if event == "line":
            visited.add(frame.f_lineno)
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        yield visited
    finally:
        sys.settrace(previous)


def run_with(program, shims, memory):
    namespace = _namespace(program)
    namespace.update(shims)
    return _run(program, namespace, memory)


def _run_dual(program, sizes):
    namespace = _namespace(program)
    for name, value in global_data(namespace).items():
        if isinstance(value, np.ndarray):
            namespace[name] = value.astype(object)  # its copies may receive dual numbers
    namespace.update(dual.SHIMS)
    memory = program.fresh_memory()
    directions = iter(np.eye(sum(sizes.values())))
    for block in sizes:
        duals = [Dual(value, next(directions), scale=1.0) for value in memory[block].tolist()]
        memory[block] = np.array(duals, dtype=object)
    dual.margins.clear()
    return _run(program, namespace, memory)


def consult(program):
    """The program's `Reference`. Raises `Discard` if it is ill conditioned."""
    sizes = {block: program.memory[block].size for block in program.float_blocks()}
    traced = _run_dual(program, sizes)
    plain = run_plain(program)
    assert traced.error is plain.error, f"dual numbers changed the outcome of\n{program}"
    if plain.error:
        return Reference(plain)

    outputs = [dual.lift(x) for x in traced.outputs(sizes)]
    scale = max(1.0, *(x.scale for x in outputs))
    if scale > MAX_SCALE or any(x.noise > MAX_NOISE * max(1.0, abs(x.value)) for x in outputs):
        raise Discard("ill conditioned")
    same = np.allclose([x.value for x in outputs], plain.outputs(sizes), TOLERANCE, TOLERANCE)
    assert same, f"dual numbers changed the values of\n{program}"
    jacobian = np.zeros((len(outputs), sum(sizes.values())))
    for row, output in zip(jacobian, outputs, strict=True):
        row[:] = output.tangent
    return Reference(plain, sizes, jacobian, scale, min(dual.margins, default=np.inf))
