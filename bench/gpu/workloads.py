"""Each kernel's arguments and launch, at full size or tiny. All are in float32."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.gpu import kernels, peers
from bench.trees import LEAVES, random_formula
from bench.workload import Function, Single
from examples import symbolic_regression as example


@dataclass(frozen=True)
class Problem:
    kernel: Any
    launch: tuple[Any, Any]
    args: tuple[Any, ...]
    """The last is the output."""
    argnums: tuple[int, ...]
    peer: Function
    static: tuple[int, ...] = ()
    """Bounds that the peers are told, and that the kernel does without."""


def uniform(*shape: int) -> Single:
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape).astype(np.float32)


def _zeros(*shape: int) -> Single:
    return np.zeros(shape, np.float32)


def _covering(size: int, tiny: bool) -> tuple[int, int]:
    block = 4 if tiny else kernels.LARGEST_BLOCK
    return -(-size // block), block


def saxpy(tiny: bool) -> Problem:
    n = 7 if tiny else 2**26
    args = np.float32(1.5), uniform(n), 2 - uniform(n)
    return Problem(kernels.saxpy, _covering(n, tiny), args, (0, 1, 2), peers.saxpy)


def stencil(tiny: bool) -> Problem:
    n, block = (4, (4, 2)) if tiny else (8192, (32, 8))
    launch = (n // block[0], n // block[1]), block
    return Problem(kernels.stencil, launch, (uniform(n, n), _zeros(n, n)), (0,), peers.stencil)


def gather(tiny: bool) -> Problem:
    cells, n = (3, 7) if tiny else (2**22, 2**26)
    args = uniform(cells), np.random.default_rng(0).integers(cells, size=n, dtype="i4"), _zeros(n)
    return Problem(kernels.gather, _covering(n, tiny), args, (0,), peers.gather)


def reduction(tiny: bool) -> Problem:
    n = 7 if tiny else 2**24  # With more blocks, their float32 total would round too coarsely.
    args = uniform(n), _zeros(1)
    return Problem(kernels.sum_of_squares, _covering(n, tiny), args, (0,), peers.sum_of_squares)


def matmul(tiny: bool) -> Problem:
    n, tile = (4, 2) if tiny else (2048, 16)
    launch, args = (
        ((n // tile,) * 2, (tile, tile)),
        (uniform(n, n), 2 - uniform(n, n), _zeros(n, n)),
    )
    return Problem(kernels.tiled_product(tile), launch, args, (0, 1), peers.matmul)


def nbody(tiny: bool) -> Problem:
    n = 5 if tiny else 16_384
    args = uniform(n, 3), uniform(n), _zeros(n, 3)
    return Problem(kernels.nbody, _covering(n, tiny), args, (0, 1), peers.nbody)


def newton(tiny: bool) -> Problem:
    n = 7 if tiny else 2**24
    x = 10 ** (5 * uniform(n) - 4.5)  # from 0.01 to 1,000, which takes at most 9 steps
    return Problem(kernels.newton, _covering(n, tiny), (x, _zeros(n)), (0,), peers.newton, (9,))


def trees(tiny: bool) -> Problem:
    count, points, leaves = (3, 5, 4) if tiny else (1024, 4096, LEAVES)
    rng = np.random.default_rng(0)
    sizes = rng.integers(3, leaves + 1, count)
    code = example.encode([random_formula(rng, int(size)) for size in sizes])
    is_live = np.arange(code.opcodes.shape[1]) < code.lengths[:, None]
    pushes = is_live & (code.opcodes <= example.VARIABLE)
    pops = np.isin(code.opcodes, list(example.BINARY.values()))
    depth = int((pushes.cumsum(1) - pops.cumsum(1)).max())
    data = example.observations(points, np.float32)
    args = *code, uniform(count, leaves) - 1, *data, _zeros(count)
    blocks, block = _covering(points, tiny)
    return Problem(kernels.trees, ((count, blocks), block), args, (3,), peers.trees, (depth,))


WORKLOADS: dict[str, Callable[[bool], Problem]] = {
    make.__name__: make
    for make in (saxpy, stencil, gather, reduction, matmul, nbody, newton, trees)
}
