"""The kernels as array programs, which return what the kernel leaves in its last argument.

`xp` is `jax.numpy` or `torch`: the two spell all of this alike.
"""

from typing import Any

from bench.gpu.kernels import SOFTENING, TOLERANCE
from examples import symbolic_regression as example

Tensor = Any


def saxpy(xp: Any, a: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return a * x + y


def stencil(xp: Any, u: Tensor, out: Tensor) -> Tensor:
    inner = u[1:-1, 1:-1] * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return xp.nn.functional.pad(inner, (1, 1, 1, 1)) if xp.__name__ == "torch" else xp.pad(inner, 1)


def gather(xp: Any, x: Tensor, index: Tensor, out: Tensor) -> Tensor:
    # PyTorch's gradient of `x[index]` sorts the indices. That of `index_select` adds atomically.
    return xp.exp(x.index_select(0, index) if xp.__name__ == "torch" else x[index])


def sum_of_squares(xp: Any, x: Tensor, out: Tensor) -> Tensor:
    return (x * x).sum()[None]


def matmul(xp: Any, a: Tensor, b: Tensor, out: Tensor) -> Tensor:
    return a @ b


def nbody(xp: Any, position: Tensor, mass: Tensor, out: Tensor) -> Tensor:
    offset = position[None] - position[:, None]
    squared = (offset * offset).sum(2) + SOFTENING
    return ((mass / (squared * xp.sqrt(squared)))[:, :, None] * offset).sum(1)


def newton(xp: Any, x: Tensor, out: Tensor, most_steps: int) -> Tensor:
    """JAX cannot reverse a `while_loop`, and PyTorch would wait for the GPU at each test."""
    root = x + 1
    for _ in range(most_steps):
        root = xp.where(root * root - x > TOLERANCE * x, 0.5 * (root + x / root), root)
    return root


def trees(
    xp: Any,
    opcodes: Tensor,
    operands: Tensor,
    lengths: Tensor,
    constants: Tensor,
    x: Tensor,
    y: Tensor,
    losses: Tensor,
    depth: int,
) -> Tensor:
    """All trees step together, so each step computes every operation and keeps one."""
    rows = xp.ones_like(lengths).cumsum(0) - 1
    stack = [xp.zeros_like(constants[:, :1] * y)] * depth  # the top comes first
    for k in range(opcodes.shape[1]):
        opcode, operand = opcodes[:, k, None], operands[:, k]
        is_live, top, below = k < lengths[:, None], stack[0], stack[1]
        variable = x.T[xp.where(opcode[:, 0] == example.VARIABLE, operand, 0)]
        results = {
            example.VARIABLE: variable,
            example.ADD: below + top,
            example.SUBTRACT: below - top,
            example.MULTIPLY: below * top,
            # The side that is not taken must stay finite, or its gradient would be NaN.
            example.DIVIDE: below / xp.where(opcode == example.DIVIDE, top, 1),
            example.SIN: xp.sin(top),
            example.COS: xp.cos(top),
            example.EXP: xp.exp(xp.where(opcode == example.EXP, top, 0)),
        }
        value = constants[rows, operand][:, None]
        for code, result in results.items():
            value = xp.where(opcode == code, result, value)
        pushes = is_live & (opcode <= example.VARIABLE)
        pops = (opcode >= example.ADD) & (opcode <= example.DIVIDE)
        neighbours = zip(stack, stack[1:], [*stack[2:], stack[-1]], strict=False)
        rest = [xp.where(pushes, up, xp.where(pops, down, same)) for up, same, down in neighbours]
        stack = [xp.where(is_live, value, top), *rest]
    return ((stack[0] - y) ** 2).sum(1)
