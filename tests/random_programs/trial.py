"""One call of enzpy on a program: its annotated arguments, and the comparison of what it did."""

import contextlib
import copy

import numpy as np

from enzpy import Active, Const, Duplicated

from .oracle import TOLERANCE
from .program import global_data, leaves_of


class Mismatch(Exception):
    def __init__(self, subject, detail):
        super().__init__(f"{subject}: {detail}")
        self.subject = subject


def require(holds, subject, detail):
    if not holds:
        raise Mismatch(subject, detail)


def close(actual, expected, scale=1.0, tolerance=TOLERANCE):
    """Entry by entry, and written so that a NaN is never close."""
    return np.abs(actual - expected) <= tolerance * np.maximum(scale, np.abs(expected))


def compare(subject, name, actual, expected, scale=1.0, tolerance=TOLERANCE):
    alike = (
        actual is not None
        and isinstance(actual, np.ndarray) == isinstance(expected, np.ndarray)
        and np.shape(actual) == np.shape(expected)
    )
    if not alike:
        raise Mismatch(subject, f"{name} is {actual!r}, but should be {expected!r}")
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    wrong = np.argwhere(~close(actual, expected, scale, tolerance)).tolist()
    lines = [
        f"  {name}{at or ''} is {actual[tuple(at)]}, but should be {expected[tuple(at)]}"
        for at in wrong[:8]
    ]
    require(not wrong, subject, "\n".join([f"{len(wrong)} of {expected.size} differ", *lines]))


@contextlib.contextmanager
def overwritten(trial, module, result):
    """Ruins all that a caller may change between the passes, so that only the tape is left."""
    saved = global_data(vars(module))
    contents = {name: value.copy() for name, value in saved.items() if np.ndim(value)}
    for value in [*trial.values, *leaves_of(result), *saved.values()]:
        if isinstance(value, np.ndarray):
            # Zero is a wrong index that is still in range, so a mistake cannot crash the tests.
            value[...] = np.nan if value.dtype == np.float64 else 0
    for name in saved.keys() - contents.keys():
        setattr(module, name, saved[name] + 1)
    try:
        yield
    finally:
        vars(module).update(saved)
        for name, original in contents.items():
            saved[name][...] = original


class Trial:
    """Fresh arguments with a random choice of which are active, and random seeds.

    Activity is chosen by block, since arguments that share written memory must share shadows.
    """

    def __init__(self, program, reference, choose):
        self.program, self.reference, self.choose = program, reference, choose
        self.memory = program.fresh_memory()
        self.values = program.values(self.memory)
        blocks = choose.shuffled(program.float_blocks())
        self.active = blocks if choose.chance(0.4) else blocks[: choose.integer(1, len(blocks))]
        self.array_blocks = {a.block for a in program.arguments if program.is_array(a)}
        self.reseed()

    def random(self, shape):
        # Some zeros, which take the other side of a guarded multiply.
        count = int(np.prod(shape))
        entries = [self.choose.real(-1, 1) * self.choose.chance(0.9) for _ in range(count)]
        return np.reshape(entries, shape)

    def reseed(self):
        """New seeds in new shadows. A seed fills its block, so a stray write to a gap shows."""
        self.result_seeds = [
            self.random(shape) if shape else self.choose.real(0.5, 1.5)
            for shape in self.program.returns
        ]
        self.seed = self.program.pack([np.copy(w) if np.ndim(w) else w for w in self.result_seeds])
        self.final_seeds = {
            block: self.random(self.memory[block].shape)
            for block in self.active
            if block in self.array_blocks
        }
        self.scalar_tangents = {
            block: self.choose.real(-1, 1) for block in self.active if block not in self.final_seeds
        }
        self._make_shadows()

    def twin(self):
        """The same call, on arguments and shadows of its own."""
        other = copy.copy(self)
        other.memory = self.program.fresh_memory()
        other.values = self.program.values(other.memory)
        other._make_shadows()
        return other

    def _make_shadows(self):
        self.shadow_memory = {block: seed.copy() for block, seed in self.final_seeds.items()}
        self.shadows = {
            a.name: a.of(self.shadow_memory)
            for a in self.program.arguments
            if a.block in self.shadow_memory
        }

    def sharing(self, block):
        return [argument for argument in self.program.arguments if argument.block == block]

    def vary_shadow_layouts(self):
        """A shadow that overlaps no other need not be laid out like its primal."""
        for block in self.shadow_memory:
            argument, *others = self.sharing(block)
            if not others and self.choose.chance(0.2):
                order = self.choose.one_of("C", "F")
                self.shadows[argument.name] = np.array(self.shadows[argument.name], order=order)

    def annotations(self, duplicated=Duplicated):
        return [
            duplicated(value, self.shadows[argument.name])
            if argument.name in self.shadows
            else (Active if argument.block in self.active else Const)(value)
            for argument, value in zip(self.program.arguments, self.values, strict=True)
        ]

    def tangents(self):
        """The annotations for forward mode, in which the final seeds serve as tangents."""
        return [
            Duplicated(given.val, self.scalar_tangents[argument.block])
            if type(given) is Active
            else given
            for argument, given in zip(self.program.arguments, self.annotations(), strict=True)
        ]

    def gather_shadows(self):
        """Puts the shadows that have their own layout back in their blocks."""
        for argument in self.program.arguments:
            if argument.name in self.shadows:
                argument.of(self.shadow_memory)[...] = self.shadows[argument.name]

    def check_result(self, result):
        expected = self.reference.plain.result
        actual_leaves, expected_leaves = leaves_of(result), leaves_of(expected)
        require(len(actual_leaves) == len(expected_leaves), "result", f"{result} for {expected}")
        for actual, wanted in zip(actual_leaves, expected_leaves, strict=True):
            compare("result", "the value", actual, wanted)

    def check_final_state(self, unspecified=()):
        for block, expected in self.reference.plain.memory.items():
            if block not in unspecified:
                compare("final state", block, self.memory[block], expected)

    def check_untouched(self, before):
        for block, contents in before.items():
            same = np.array_equal(self.memory[block], contents, equal_nan=True)
            require(same, "arguments", f"{block} was modified")

    def check_gradient(self, derivatives):
        """Compares the shadows, and the derivatives that were returned for `Active` arguments."""
        program, scale = self.program, self.reference.scale
        expected = self.reference.gradient(self.result_seeds, self.final_seeds)
        require(len(derivatives) == len(program.arguments), "derivatives", repr(derivatives))
        for argument, derivative in zip(program.arguments, derivatives, strict=True):
            name = f"d_{argument.name}"
            if argument.name in self.shadows:
                shadow = self.shadows[argument.name]
                compare("gradient", name, shadow, argument.of(expected), scale)
            elif argument.block in self.active:
                compare("gradient", name, derivative, argument.of(expected), scale)
                continue
            require(derivative is None, "derivatives", f"{name} is {derivative}, not None")
        self.gather_shadows()
        for block, shadow in self.shadow_memory.items():
            compare("gradient", f"the shadow of {block}", shadow, expected[block], scale)
        for given, original in zip(leaves_of(self.seed), self.result_seeds, strict=True):
            require(np.array_equal(given, original), "seed", "it was modified")
