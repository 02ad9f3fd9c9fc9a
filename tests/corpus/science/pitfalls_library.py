"""Library calls whose usual derivative rule fails on part of their input."""

import numpy as np
import scipy.ndimage
import scipy.sparse
import scipy.special

from tests.corpus.kit import Case


def norm_at_zero(x):
    return np.linalg.norm(x) + np.linalg.norm(x) ** 2 + 0.5 * x[0]


def det_of_a_singular_matrix(a):
    return np.linalg.det(a)


def cholesky_reads_only_the_lower_triangle(a):
    return np.linalg.cholesky(a)


def eigh_reads_only_the_lower_triangle(a):
    values, vectors = np.linalg.eigh(a)
    return values * vectors[0] ** 2


def smooth_function_of_repeated_singular_values(a):
    _, values, _ = np.linalg.svd(a)
    return np.sum(values**4), np.prod(values)


def solve_operands_overwritten_each_iteration(a, b):
    for _ in range(3):
        b[:] = np.linalg.solve(a, 4.0 * b)
        a[0] += 0.3 * b
    return b @ b


def solve_with_a_singular_matrix(a, b):
    return np.sum(np.linalg.solve(a, b))


def real_fft_of_odd_and_even_length(x):
    odd = np.fft.irfft(np.fft.rfft(x) ** 2, n=len(x))
    even = np.fft.irfft(np.fft.rfft(x, n=4) ** 2)
    return odd[:4] * even + odd[-1]


def logsumexp_with_impossible_entries(x, log_prior):
    return scipy.special.logsumexp(800.0 + x + log_prior)


def sparse_matrix_with_a_stored_zero(a, v):
    return np.tanh(a @ v) @ (a.T @ v)


def stored_zero(r):
    data, columns, starts = np.array([1.5, 0.0, -0.7, 0.4]), [0, 2, 1, 0], [0, 2, 3, 4]
    return scipy.sparse.csr_array((data, columns, starts), shape=(3, 3)), r.normal(size=3)


def compiled_routine_on_active_data(x):
    return np.sum(scipy.ndimage.uniform_filter1d(x, 3) * x)


def lopsided(r):
    return (4.0 * np.eye(3) + r.uniform(-1.0, 1.0, (3, 3)),)


CASES = [
    Case(norm_at_zero, lambda r: (np.zeros(3),), expect=(np.array([0.5, 0.0, 0.0]),)),
    Case(
        det_of_a_singular_matrix,
        lambda r: (np.array([[1.0, 2.0, 3.0], [2.0, 4.0, 6.0], [1.0, 0.5, -1.0]]),),
    ),
    Case(cholesky_reads_only_the_lower_triangle, lopsided),
    Case(eigh_reads_only_the_lower_triangle, lopsided),
    Case(smooth_function_of_repeated_singular_values, lambda r: (np.diag([2.0, 2.0, 0.5]),)),
    Case(solve_operands_overwritten_each_iteration, lambda r: (*lopsided(r), r.normal(size=3))),
    Case(
        solve_with_a_singular_matrix,
        lambda r: (np.ones((2, 2)), np.ones(2)),
        raises=np.linalg.LinAlgError,
    ),
    Case(real_fft_of_odd_and_even_length, lambda r: (r.normal(size=7),)),
    Case(
        logsumexp_with_impossible_entries,
        lambda r: (r.normal(size=3), np.array([-0.5, -np.inf, -1.0])),
        wrt=(0,),
    ),
    Case(sparse_matrix_with_a_stored_zero, stored_zero),
    Case(compiled_routine_on_active_data, lambda r: (r.normal(size=5),), may_refuse=True),
]
