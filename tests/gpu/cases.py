"""The table of programs, each with small arguments and a launch that does not fit them evenly."""

from typing import NamedTuple

import numpy as np

from bench.gpu import kernels as timed
from examples import symbolic_regression as regression
from tests.gpu import functions, kernels


class Case(NamedTuple):
    program: object
    launch: tuple | None  # None for a plain function
    args: tuple
    same_stores: bool = False
    has_sine: bool = False  # libdevice reduces a large float32 angle in float64
    twin: object = None  # for finite differences, if the simulator cannot run the kernel itself

    @property
    def is_single(self):
        return any(np.asarray(arg).dtype == np.float32 for arg in self.args)

    def launched(self):
        return self.program if self.launch is None else self.program[self.launch]


_RANDOM = np.random.default_rng(0)


def f64(*shape):
    return _RANDOM.uniform(0.5, 1.5, shape)


def f32(*shape):
    return f64(*shape).astype(np.float32)


def ints(*values):
    return np.array(values)


def _trees(real):
    trees = regression.encode([regression.FORMULA, *regression.RIVALS])
    args = (*trees, real(4, 4), real(5, 2), real(5), real(4))
    return Case(
        regression.squared_errors_kernel(), ((4, 2), 3), args, has_sine=True, twin=timed.trees
    )


KERNELS = {
    "saxpy": Case(timed.saxpy, (2, 40), (np.float32(1.5), f32(75), f32(75))),
    "stencil": Case(timed.stencil, ((2, 2), (3, 2)), (f32(4, 5), f32(4, 5))),
    "gather": Case(timed.gather, (2, 4), (f32(4), ints(0, 2, 2, 1, 2, -1, 0), f32(7))),
    "reduction": Case(timed.sum_of_squares, (2, 8), (f32(13), f32(1))),
    # A tile of 8 is too long to unroll, and the second one overwrites the first.
    "matmul": Case(timed.tiled_product(8), ((1, 2), (8, 8)), (f32(9, 10), f32(10, 3), f32(9, 3))),
    "nbody": Case(timed.nbody, (2, 3), (f32(5, 3), f32(5), f32(5, 3))),
    "newton": Case(timed.newton, (2, 3), (np.float32([0.02, 0.7, 3, 50, 900]), f32(5))),
    "trees": _trees(f32),
    "range_stride": Case(kernels.range_stride, (2, 2), (f32(9), f32(2))),
    "while_stride": Case(kernels.while_stride, (2, 2), (f64(9), f64(9))),
    "device_functions": Case(kernels.device_functions, (2, 3), (f64(5, 2), f64(5, 4))),
    "local_arrays": Case(kernels.local_arrays, (2, 2), (f32(4), ints(0, 3, 0, 1, 2), f32(4))),
    "dynamic_shared": Case(kernels.dynamic_shared, (2, 3, 0, 24), (f64(6), f64(6))),
    "tree_product": Case(kernels.tree_product, (2, 4), (f64(8), f64(2))),
    "row_products": Case(kernels.row_products, (2, 4), (f64(3, 4), f64(3))),
    "early_return": Case(kernels.early_return, (2, 4), (1.3, np.linspace(0.5, 1.5, 6), f64(6))),
    "histogram": Case(kernels.histogram, (2, 3), (f64(5), ints(1, 0, 1, 1, 2), f64(3, 2))),
    "ticket": Case(kernels.ticket, (2, 3), (f64(5), ints(0), f64(5))),
    # With more threads, a real GPU could deal the jobs otherwise than in the trial run.
    "work_queue": Case(kernels.work_queue, (1, 1), (f64(7), ints(0), f64(7))),
    "same_store": Case(kernels.same_store, (2, 3), (f64(4), f64(4)), same_stores=True),
    "three_axes": Case(
        kernels.three_axes, ((1, 2, 2), (2, 1, 2)), (f32(2, 2, 3), f32(2), f32(2, 2, 3))
    ),
    "in_place": Case(kernels.in_place, (2, 2), (f64(3), ints(0, 3, 5))),
}
FUNCTIONS = {
    "roots": Case(functions.roots, None, (f64(5) * 9, f64(5))),
    "logsumexp": Case(functions.logsumexp, None, (f32(7),)),
    "heat": Case(functions.heat, None, (f64(6), 0.1, 3)),
    "row_norms": Case(functions.row_norms, None, (f64(4, 3), f64(3))),
}
CASES = KERNELS | FUNCTIONS
