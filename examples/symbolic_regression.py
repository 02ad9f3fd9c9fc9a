"""Fits the constants of a population of expression trees, as symbolic regression does at each step.

A tree is data: a row of postfix instructions. One interpreter evaluates them all, and enzpy
differentiates that interpreter, so a new tree compiles nothing. The same interpreter runs under
`prange` and, with `--cuda`, in one kernel launch for all trees and points.
"""

import argparse
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import prange, types
from numba.extending import overload, register_jitable
from numpy.typing import DTypeLike, NDArray

from enzpy import Const, Duplicated, Reverse, autodiff

Array = NDArray[Any]
Gradient = Callable[[Array], tuple[Array, Array]]  # constants -> each tree's loss and gradient

CONSTANT, VARIABLE, ADD, SUBTRACT, MULTIPLY, DIVIDE, SIN, COS, EXP = range(9)
BINARY = {"+": ADD, "-": SUBTRACT, "*": MULTIPLY, "/": DIVIDE}
UNARY = {"sin": SIN, "cos": COS, "exp": EXP}
STACK_SIZE = 16
POINTS_PER_BLOCK = 128

FORMULA = "c c x0 * exp * x1 c + sin * c +"  # c0 exp(c1 x0) sin(x1 + c2) + c3
RIVALS = (
    "c x0 * c x1 * + c +",
    "c x1 c * cos * c x0 * -",
    "c x1 * c + x0 x0 * c exp + /",
)
TRUTH = np.array([1.5, -0.7, 0.4, 0.3])
COMPLEX_TRUTH = TRUTH + 1j * np.array([0.5, 0.3, -0.2, 0.6])


class Trees(NamedTuple):
    opcodes: Array  # a row for each tree
    operands: Array  # which constant or variable an instruction pushes
    lengths: Array


def encode(formulas: Sequence[str]) -> Trees:
    """Formulas are postfix, and each `c` in one is a constant of its own."""
    lengths = np.array([len(formula.split()) for formula in formulas], np.int32)
    opcodes, operands = np.zeros((2, len(formulas), lengths.max()), np.int32)
    for tree, formula in enumerate(formulas):
        constants = depth = 0
        for k, word in enumerate(formula.split()):
            if word == "c":
                opcodes[tree, k], operands[tree, k] = CONSTANT, constants
                constants += 1
            elif word.startswith("x"):
                opcodes[tree, k], operands[tree, k] = VARIABLE, int(word[1:])
            else:
                opcodes[tree, k] = (BINARY | UNARY)[word]
            depth += -1 if word in BINARY else 0 if word in UNARY else 1
            if not 1 <= depth <= STACK_SIZE:  # a GPU would not check
                raise ValueError(f"{formula!r} runs off the stack at word {k + 1}")
        if depth != 1:
            raise ValueError(f"{formula!r} leaves {depth} values on the stack")
    return Trees(opcodes, operands, lengths)


def exp(value: Any) -> Any:
    return np.exp(value)


@overload(exp, strict=False)
def exp_for_numba(value: Any) -> Any:
    """numba-cuda lacks `np.exp`, and `math.exp` takes no complex number. enzpy needs no help."""
    chosen = np.exp if isinstance(value, types.Complex) else math.exp
    return lambda value: chosen(value)


@register_jitable
def evaluate(
    opcodes: Array, operands: Array, length: int, constants: Array, point: Array, stack: Array
) -> Any:
    top = -1
    for k in range(length):
        opcode = opcodes[k]
        if opcode == CONSTANT:
            top += 1
            stack[top] = constants[operands[k]]
        elif opcode == VARIABLE:
            top += 1
            stack[top] = point[operands[k]]
        elif opcode == SIN:
            stack[top] = np.sin(stack[top])
        elif opcode == COS:
            stack[top] = np.cos(stack[top])
        elif opcode == EXP:
            stack[top] = exp(stack[top])
        else:
            top -= 1
            left, right = stack[top], stack[top + 1]
            if opcode == ADD:
                stack[top] = left + right
            elif opcode == SUBTRACT:
                stack[top] = left - right
            elif opcode == MULTIPLY:
                stack[top] = left * right
            else:
                stack[top] = left / right
    return stack[0]


def squared_errors(
    opcodes: Array,
    operands: Array,
    lengths: Array,
    constants: Array,
    x: Array,
    y: Array,
    losses: Array,
) -> None:
    for t in prange(len(lengths)):
        stack = np.empty(STACK_SIZE, constants.dtype)
        total = 0.0
        for p in range(len(y)):
            value = evaluate(opcodes[t], operands[t], lengths[t], constants[t], x[p], stack)
            total += abs(value - y[p]) ** 2
        losses[t] = total


@cache
def squared_errors_kernel() -> Any:
    from numba import cuda

    @cuda.jit
    def kernel(opcodes, operands, lengths, constants, x, y, losses):
        t, p = cuda.blockIdx.x, cuda.blockIdx.y * cuda.blockDim.x + cuda.threadIdx.x
        if p < len(y):
            stack = cuda.local.array(STACK_SIZE, constants.dtype)
            value = evaluate(opcodes[t], operands[t], lengths[t], constants[t], x[p], stack)
            error = value - y[p]
            cuda.atomic.add(losses, t, error * error)

    return kernel


def differentiate(
    program: Any, trees: Sequence[Array], constants: Array, x: Array, y: Array
) -> tuple[Array, Array]:
    """No tree reads another's constants, so one pass seeded with ones gives every gradient."""
    losses, gradients = np.zeros(len(constants), constants.real.dtype), np.zeros_like(constants)
    autodiff(
        Reverse,
        program,
        *map(Const, trees),
        Duplicated(constants, gradients),
        Const(x),
        Const(y),
        Duplicated(losses, np.ones_like(losses)),
    )
    return losses, gradients


def on_cpu(trees: Trees, x: Array, y: Array) -> Gradient:
    return lambda constants: differentiate(squared_errors, trees, constants, x, y)


def on_gpu(trees: Trees, x: Array, y: Array, block: int = POINTS_PER_BLOCK) -> Gradient:
    from numba import cuda

    kernel, blocks = squared_errors_kernel(), (len(trees.lengths), -(-len(y) // block))
    *code, x, y = map(cuda.to_device, (*trees, x, y))
    return lambda constants: differentiate(kernel[blocks, block], code, constants, x, y)


def fit(gradient: Gradient, constants: Array, steps: int = 600) -> tuple[Array, Array]:
    """Adam, which keeps the trees apart: one that diverges takes no other with it."""
    mean, square = np.zeros_like(constants), np.zeros_like(constants.real)
    with np.errstate(all="ignore"):
        for step in range(1, steps + 1):
            slope = gradient(constants)[1]
            mean += 0.1 * (slope - mean)
            square += 0.01 * (abs(slope) ** 2 - square)
            scale = np.sqrt(square / (1 - 0.99**step)) + 1e-8
            constants = constants - 0.1 * (1 - step / steps) * mean / (1 - 0.9**step) / scale
    return gradient(constants)[0], constants


def observations(points: int, dtype: DTypeLike) -> tuple[Array, Array]:
    x = np.random.default_rng(0).uniform(-2, 2, (points, 2))
    c = COMPLEX_TRUTH if np.dtype(dtype).kind == "c" else TRUTH
    y = c[0] * np.exp(c[1] * x[:, 0]) * np.sin(x[:, 1] + c[2]) + c[3]
    return x.astype(dtype), y.astype(dtype)


def first_guesses(count: int, dtype: DTypeLike) -> Array:
    return np.random.default_rng(1).uniform(0.1, 0.9, (count, len(TRUTH))).astype(dtype)


def main(
    dtype: DTypeLike = np.float64, use_cuda: bool = False, starts: int = 16, points: int = 256
) -> tuple[str, Array]:
    formulas = [*RIVALS, FORMULA] * starts
    gradient = (on_gpu if use_cuda else on_cpu)(encode(formulas), *observations(points, dtype))
    losses, constants = fit(gradient, first_guesses(len(formulas), dtype))
    for formula, row in zip(formulas, losses.reshape(starts, -1).T, strict=False):
        print(f"{formula:34} mean squared error {np.nanmin(row) / points:.1e}")
    best = np.nanargmin(losses)
    print("constants of the best:", constants[best].round(4))
    return formulas[best], constants[best]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", action="store_true", help="run on a GPU; needs enzpy[cuda]")
    parser.add_argument("--dtype", choices=["float32", "float64", "complex128"], default="float64")
    options = parser.parse_args()
    if options.cuda and options.dtype == "complex128":
        parser.error("complex constants are fitted on the CPU only")
    main(options.dtype, options.cuda)
