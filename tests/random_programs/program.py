"""A generated program with its arguments, and how to import it."""

import contextlib
import importlib.util
import itertools
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

_module_numbers = itertools.count()


@dataclass(frozen=True)
class Argument:
    """A view of a flat block of memory; a scalar is the one element of its own block.

    Applying the same views to other blocks gives shadows and dual numbers the same aliasing.
    """

    name: str
    block: str
    view: str  # Python text that follows the block's name, such as "[::2]" or ".item(0)"

    def of(self, memory):
        return eval(self.block + self.view, {}, memory)


@dataclass(frozen=True)
class Program:
    seed: int
    source: str  # a module that defines `f`
    arguments: tuple[Argument, ...]
    memory: dict[str, np.ndarray]
    returns: tuple[tuple[int, ...], ...]  # a shape for each result; several make a tuple
    whole_arrays: bool = False
    objects: bool = False  # whether it is of the family that enzpy may refuse
    mismatched: bool = False  # whether shapes may disagree on purpose
    recipes: dict[str, str] = field(default_factory=dict)  # for the blocks too long to print

    def fresh_memory(self):
        return {name: block.copy() for name, block in self.memory.items()}

    def values(self, memory):
        return [argument.of(memory) for argument in self.arguments]

    def float_blocks(self):
        return [name for name, block in self.memory.items() if block.dtype == np.float64]

    def is_array(self, argument):
        return isinstance(argument.of(self.memory), np.ndarray)

    def pack(self, leaves):
        """The result, or its seed, that has these leaves."""
        return tuple(leaves) if len(leaves) > 1 else leaves[0] if leaves else None

    def __str__(self):
        """A script that calls the program."""
        blocks, bindings = {}, []
        for argument in self.arguments:
            if self.is_array(argument):
                listed = f"np.array({self.memory[argument.block].tolist()})"
                contents = self.recipes.get(argument.block, listed)
                blocks[argument.block] = f"{argument.block} = {contents}"
                bindings.append(f"{argument.name} = {argument.block}{argument.view}")
            else:
                bindings.append(f"{argument.name} = {argument.of(self.memory)!r}")
        call = f"f({', '.join(argument.name for argument in self.arguments)})"
        return "\n".join([self.source.rstrip(), "", "", *blocks.values(), *bindings, call])


def leaves_of(result):
    return [] if result is None else list(result) if isinstance(result, tuple) else [result]


def global_data(namespace):
    """The numeric globals of a generated module, which alone have names in capitals."""
    return {name: value for name, value in namespace.items() if name.isupper()}


@contextlib.contextmanager
def imported(program):
    """The program as a module with a real file, since enzpy reads a function's source."""
    name = f"random_program_{next(_module_numbers)}"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.py")
        path.write_text(program.source, encoding="utf-8")
        spec = importlib.util.spec_from_file_location(name, path)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
            yield module
        finally:
            del sys.modules[name]
