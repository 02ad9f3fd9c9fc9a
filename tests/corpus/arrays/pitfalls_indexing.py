"""Fancy indices that repeat, masks that go stale, and indices or shapes that do not fit."""

import numpy as np

from tests.corpus.kit import Case


def gather_with_repeated_indices(x, index):
    return np.sin(x[index]) * np.arange(1, len(index) + 1)


def scatter_with_repeated_indices_keeps_the_last(x, values, index):
    x[index] = values * values
    return np.sum(np.sin(x))


def fancy_augmented_add_counts_once_but_add_at_counts_all(values, index):
    once, every = np.ones(4), np.ones(4)
    once[index] += values
    np.add.at(every, index, values)
    return np.sum(once * every**2)


def fancy_index_copies_so_the_write_is_lost(x, index):
    part = x[index]
    part *= part
    return np.sum(x * x) + np.sum(part)


def mask_changes_after_the_masked_write(x):
    mask = x > 0.0
    x[mask] = -(x[mask] ** 2)
    mask[:] = x < -1.0
    return np.sum(x[mask] ** 3) + np.sum(x)


def slice_bounds_clip_instead_of_raising(x, n):
    return np.sum(x[2:n] ** 2) + np.sum(x[-n:2] ** 3) + np.sum(x[n:1:-2] * x[0]) + np.sum(x[n:])


def fancy_index_out_of_range(x, index):
    return np.sum(x[index] ** 2)


def operand_lengths_differ(x, y):
    return np.sum(x * y)


def in_place_operand_would_grow_the_target(x, y):
    x += y
    return np.sum(x * x)


REPEATS = [2, 0, 2, -2, 3]

CASES = [
    Case(gather_with_repeated_indices, lambda r: (r.normal(size=4), np.array(REPEATS))),
    Case(
        scatter_with_repeated_indices_keeps_the_last,
        lambda r: (r.normal(size=4), r.normal(size=5), np.array(REPEATS)),
    ),
    Case(
        fancy_augmented_add_counts_once_but_add_at_counts_all,
        lambda r: (r.normal(size=5), np.array(REPEATS)),
    ),
    Case(fancy_index_copies_so_the_write_is_lost, lambda r: (r.normal(size=4), np.array([1, 2]))),
    Case(mask_changes_after_the_masked_write, lambda r: (np.array([0.5, -1.6, 1.4, -0.3]),)),
    Case(slice_bounds_clip_instead_of_raising, lambda r: (r.normal(size=6), 9)),
    Case(fancy_index_out_of_range, lambda r: (np.ones(3), np.array([0, 3])), raises=IndexError),
    Case(operand_lengths_differ, lambda r: (np.ones(4), np.ones(3)), raises=ValueError),
    Case(
        in_place_operand_would_grow_the_target,
        lambda r: (np.ones(1), np.ones(3)),
        raises=ValueError,
    ),
]
