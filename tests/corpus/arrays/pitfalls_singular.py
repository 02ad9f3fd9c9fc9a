"""Array operations at ties, zeros, overflow and beside NaNs that never reach the result."""

import numpy as np

from tests.corpus.kit import Case


def where_with_nan_on_the_untaken_side(x):
    return np.sum(np.where(x > 0.0, np.sqrt(x), x * x))


def where_with_zero_over_zero_on_the_untaken_side(x):
    return np.sum(np.where(x == 0.0, 1.0, np.sin(x) / x))


def missing_data_dropped_after_the_arithmetic(w, data):
    residual = (w * data - 1.0) ** 2
    return np.sum(residual[~np.isnan(data)])


def maximum_and_minimum_split_ties(a, b):
    return np.sum(np.maximum(a, b) + 10.0 * np.minimum(a, b))


def max_and_min_reductions_split_ties(x):
    return 3.0 * np.max(x) + 8.0 * x.min()


def prod_with_no_one_and_two_zeros(m):
    return np.prod(m, axis=1)


def cumprod_through_a_zero(x):
    return np.cumprod(x)


def array_powers_at_zero_and_below(x):
    return x**2 + x ** np.arange(len(x))


def logaddexp_and_tanh_far_from_zero(x):
    return np.logaddexp(0.0, 900.0 * x) + np.tanh(900.0 * x)


def stable_softplus_is_smooth_at_zero(x):
    by_hand = np.maximum(x, 0.0) + np.log1p(np.exp(-np.abs(x)))
    return np.sum(by_hand + 2.0 * np.logaddexp(x, 0.0))


def plain_sigmoid_whose_exp_overflows(x):
    return np.sum(1.0 / (1.0 + np.exp(-x)))


CASES = [
    Case(where_with_nan_on_the_untaken_side, lambda r: (np.array([1.5, -0.7, 0.4, -2.0]),)),
    Case(
        where_with_zero_over_zero_on_the_untaken_side,
        lambda r: (np.array([0.0, np.pi]),),
        expect=(np.array([0.0, -1.0 / np.pi]),),
    ),
    Case(
        missing_data_dropped_after_the_arithmetic,
        lambda r: (0.7, np.array([1.2, np.nan, -0.5])),
        wrt=(0,),
    ),
    Case(
        maximum_and_minimum_split_ties,
        lambda r: (np.array([1.0, 2.0, 3.0]), np.array([2.0, 2.0, 2.0])),
        expect=(np.array([10.0, 5.5, 1.0]), np.array([1.0, 5.5, 10.0])),
    ),
    Case(
        max_and_min_reductions_split_ties,
        lambda r: (np.array([2.0, -1.0, 2.0, 0.5, -1.0, 2.0]),),
        expect=(np.array([1.0, 4.0, 1.0, 0.0, 4.0, 1.0]),),
    ),
    Case(
        prod_with_no_one_and_two_zeros,
        lambda r: (np.array([[1.5, -2.0, 0.5], [3.0, 0.0, -0.7], [0.0, 1.2, 0.0]]),),
    ),
    Case(cumprod_through_a_zero, lambda r: (np.array([1.3, -0.6, 0.0, 2.1, 0.8]),)),
    Case(array_powers_at_zero_and_below, lambda r: (np.array([0.0, 0.0, 0.0, -1.4, -0.6]),)),
    Case(logaddexp_and_tanh_far_from_zero, lambda r: (np.array([-1.2, 0.9, 1.5]),)),
    Case(stable_softplus_is_smooth_at_zero, lambda r: (np.zeros(2),), expect=(np.full(2, 1.5),)),
    Case(
        plain_sigmoid_whose_exp_overflows,
        lambda r: (np.array([-800.0, 0.0, 800.0]),),
        expect=(np.array([0.0, 0.25, 0.0]),),
    ),
]
