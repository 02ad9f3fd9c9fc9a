"""What NumPy says about a program: its outcome on floats, its gradients from a tape."""

from dataclasses import dataclass, field

import numpy as np

from ..dual import Discard
from ..oracle import MAX_NOISE, MAX_SCALE, TOLERANCE, Reference, run_plain, run_with
from ..program import leaves_of
from .tape import TAPE, pull_back
from .traced import SHIMS, lift


@dataclass
class TapedReference(Reference):
    steps: list = field(default_factory=list)
    cells: int = 0  # how many there are; the inputs come first
    outputs: np.ndarray | None = None  # the cell of each

    def pull_back(self, seeds, absolute=False):
        adjoints = np.bincount(self.outputs, seeds, self.cells)
        pull_back(self.steps, adjoints, absolute)
        return adjoints[: sum(self.sizes.values())]


def _run_traced(program, sizes):
    TAPE.clear()
    memory = program.fresh_memory()
    memory.update({block: lift(memory[block]) for block in sizes})
    TAPE.scale[: TAPE.count] = 1.0
    with np.errstate(all="ignore"):  # the tape looks at what is not finite
        return run_with(program, SHIMS, memory)


def consult(program):
    """The program's `Reference`. Raises `Discard` if it is ill conditioned."""
    sizes = {block: program.memory[block].size for block in program.float_blocks()}
    traced = _run_traced(program, sizes)
    plain = run_plain(program)
    assert traced.error is plain.error, f"tracing changed the outcome of\n{program}"
    if plain.error:
        return Reference(plain)

    parts = leaves_of(traced.result) + [traced.memory[block] for block in sizes]
    outputs = np.concatenate([np.ravel(lift(part).cells) for part in parts])
    reference = TapedReference(
        plain, sizes, margin=TAPE.margin, steps=TAPE.steps, cells=TAPE.count, outputs=outputs
    )
    reference.scale = reference.pull_back(np.ones(outputs.size), absolute=True).max(initial=1.0)
    values = TAPE.value[outputs]
    noisy = TAPE.noise[outputs] > MAX_NOISE * np.maximum(1.0, np.abs(values))
    if reference.scale > MAX_SCALE or noisy.any():
        raise Discard("ill conditioned")
    same = np.allclose(values, plain.outputs(sizes), TOLERANCE, TOLERANCE)
    assert same, f"tracing changed the values of\n{program}"
    return reference
