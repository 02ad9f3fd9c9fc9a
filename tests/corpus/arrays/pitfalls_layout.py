"""Shapes, strides and element types that are known only when the function is called."""

import numpy as np

from tests.corpus.kit import Case


def broadcast_decided_at_run_time(a, b):
    return np.sum(np.sin(a * b) + a)


def zero_d_array_mutates_but_scalar_rebinds(array, scalar):
    same_array, old_scalar = array, scalar
    array *= scalar
    scalar *= scalar
    return float(same_array * old_scalar + scalar)


def reductions_of_an_empty_array(a, empty):
    return a * np.prod(empty) + np.sum(a * empty) + a * a * (1.0 + empty @ empty)


def arguments_with_different_layouts(fortran, strided, frozen):
    return np.cumsum(fortran * strided) * np.sum(frozen @ fortran.T)


def layouts(r):
    frozen = r.normal(size=3)
    frozen.flags.writeable = False
    return np.asfortranarray(r.normal(size=(2, 3))), r.normal(size=(4, 6))[::-2, ::2], frozen


def write_into_read_only_argument(x):
    x[:2] *= 2.0
    return np.sum(x * x)


def float32_with_python_scalars(x, scale):
    y = 0.5 * x + 1
    y *= scale
    return np.sum(y**2) / 3


def python_scalar_is_compared_in_float32(x, levels):
    return np.sum(np.where(levels > 0.1, x * x, -3.0 * x))


def boolean_arrays_add_as_logical_or(x):
    either = (x > 0.0) + (x > 1.0)
    return np.sum(either * x * x) * np.sum(x > 0.0)


def full_like_inherits_an_integer_type(x, counts):
    weights = np.full_like(counts, 2.7)
    weights[:] = weights * x
    return np.sum(weights * x * x)


CASES = [
    Case(
        broadcast_decided_at_run_time,
        lambda r: (r.normal(size=(3, 3)), r.normal(size=(3, 3))),
        label="none",
    ),
    Case(
        broadcast_decided_at_run_time,
        lambda r: (r.normal(size=(3, 1)), r.normal(size=(1, 3))),
        label="both",
    ),
    Case(zero_d_array_mutates_but_scalar_rebinds, lambda r: (np.array(1.3), 0.7)),
    Case(reductions_of_an_empty_array, lambda r: (0.8, np.zeros(0))),
    Case(arguments_with_different_layouts, layouts),
    Case(write_into_read_only_argument, lambda r: layouts(r)[2:], raises=ValueError),
    Case(float32_with_python_scalars, lambda r: (r.normal(size=5).astype(np.float32), 1.5)),
    Case(
        python_scalar_is_compared_in_float32,
        lambda r: (r.normal(size=3), np.array([0.05, 0.1, 0.2], dtype=np.float32)),
        wrt=(0,),
    ),
    Case(boolean_arrays_add_as_logical_or, lambda r: (np.array([-0.5, 0.4, 1.7, 2.2]),)),
    Case(
        full_like_inherits_an_integer_type,
        lambda r: (np.array([0.8, -1.3, 2.2]), np.array([1, 2, 3])),
    ),
]
