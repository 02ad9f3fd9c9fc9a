"""Kernels as their users write them. Each computes in the precision of its arrays."""

import math
from typing import Any

from numba import cuda

from examples.symbolic_regression import STACK_SIZE, evaluate

DeviceArray = Any
LARGEST_BLOCK = 256


@cuda.jit
def saxpy(a: float, x: DeviceArray, y: DeviceArray) -> None:
    i = cuda.grid(1)
    if i < x.size:
        y[i] = a * x[i] + y[i]


@cuda.jit
def stencil(u: DeviceArray, out: DeviceArray) -> None:
    j, i = cuda.grid(2)
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
        out[i, j] = u[i, j] * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@cuda.jit
def gather(x: DeviceArray, index: DeviceArray, out: DeviceArray) -> None:
    i = cuda.grid(1)
    if i < index.size:
        out[i] = math.exp(x[index[i]])


@cuda.jit
def sum_of_squares(x: DeviceArray, out: DeviceArray) -> None:
    partial = cuda.shared.array(LARGEST_BLOCK, x.dtype)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    partial[t] = x[i] * x[i] if i < x.size else x.dtype.type(0)
    cuda.syncthreads()
    half = cuda.blockDim.x // 2
    while half > 0:
        if t < half:
            partial[t] += partial[t + half]
        cuda.syncthreads()
        half //= 2
    if t == 0:
        cuda.atomic.add(out, 0, partial[0])


def tiled_product(tile: int) -> Any:
    @cuda.jit
    def matmul(a: DeviceArray, b: DeviceArray, out: DeviceArray) -> None:
        a_tile = cuda.shared.array((tile, tile), a.dtype)
        b_tile = cuda.shared.array((tile, tile), b.dtype)
        column, row = cuda.grid(2)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        zero = a.dtype.type(0)
        total = zero
        for start in range(0, a.shape[1], tile):
            in_a = row < a.shape[0] and start + x < a.shape[1]
            in_b = column < b.shape[1] and start + y < b.shape[0]
            a_tile[y, x] = a[row, start + x] if in_a else zero
            b_tile[y, x] = b[start + y, column] if in_b else zero
            cuda.syncthreads()
            for k in range(tile):
                total += a_tile[y, k] * b_tile[k, x]
            cuda.syncthreads()
        if row < out.shape[0] and column < out.shape[1]:
            out[row, column] = total

    return matmul


SOFTENING = 0.125


@cuda.jit
def nbody(position: DeviceArray, mass: DeviceArray, out: DeviceArray) -> None:
    i = cuda.grid(1)
    if i >= mass.size:
        return
    real = position.dtype.type
    x, y, z = position[i, 0], position[i, 1], position[i, 2]
    ax = ay = az = real(0)
    for j in range(mass.size):
        dx, dy, dz = position[j, 0] - x, position[j, 1] - y, position[j, 2] - z
        squared = dx * dx + dy * dy + dz * dz + real(SOFTENING)
        pull = mass[j] / (squared * math.sqrt(squared))
        ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
    out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


TOLERANCE = 1e-6


@cuda.jit
def newton(x: DeviceArray, out: DeviceArray) -> None:
    i = cuda.grid(1)
    if i < x.size:
        real = x.dtype.type
        root = x[i] + real(1)
        while root * root - x[i] > real(TOLERANCE) * x[i]:
            root = real(0.5) * (root + x[i] / root)
        out[i] = root


@cuda.jit
def trees(
    opcodes: DeviceArray,
    operands: DeviceArray,
    lengths: DeviceArray,
    constants: DeviceArray,
    x: DeviceArray,
    y: DeviceArray,
    losses: DeviceArray,
) -> None:
    """The example's kernel, but with `cuda` a global, without which the simulator cannot run it."""
    t, p = cuda.blockIdx.x, cuda.blockIdx.y * cuda.blockDim.x + cuda.threadIdx.x
    if p < len(y):
        stack = cuda.local.array(STACK_SIZE, constants.dtype)
        error = evaluate(opcodes[t], operands[t], lengths[t], constants[t], x[p], stack) - y[p]
        cuda.atomic.add(losses, t, error * error)
