"""Set routines on 1-D arrays."""

from typing import Any

import numpy as np


def groups(a: Any, order: Any, equal_nan: bool) -> tuple[Any, Any, Any]:
    """For rows that `order` sorts: the first of each kind, the kind of each, and their counts."""
    ascending = a[order]
    later, earlier = ascending[1:], ascending[:-1]
    is_new = np.ones(len(a), bool)
    is_new[1:] = np.any((later != earlier) & ((earlier == earlier) | (not equal_nan)), 1)
    kinds, inverse = np.cumsum(is_new) - 1, np.empty(len(a), np.intp)
    inverse[order] = kinds
    first = order[is_new]
    counts = np.zeros(len(first), np.intp)
    np.add.at(counts, kinds, 1)
    return first, inverse, counts


def is_among(element: Any, tests: Any) -> Any:
    if len(tests) == 0:
        return np.zeros(element.shape, bool)
    ascending = np.sort(tests)
    places = np.minimum(np.searchsorted(ascending, element), len(tests) - 1)
    return np.asarray(ascending[places] == element)


def intersection(a: Any, b: Any, assume_unique: bool) -> tuple[Any, Any, Any]:
    """The shared values, and their first places in each array."""
    if assume_unique:
        in_a, in_b = np.arange(len(a)), np.arange(len(b))
    else:
        (a, in_a), (b, in_b) = np.unique(a, True), np.unique(b, True)
    both = np.concatenate((a, b))
    order = np.argsort(both)
    is_pair = both[order[1:]] == both[order[:-1]]
    first, second = order[:-1][is_pair], order[1:][is_pair]
    return both[first], in_a[first], in_b[second - len(a)]


def symmetric_difference(a: Any, b: Any, assume_unique: bool) -> Any:
    both = np.sort(np.concatenate((a, b) if assume_unique else (np.unique(a), np.unique(b))))
    differs = np.ones(len(both) + 1, bool)
    differs[1:-1] = both[1:] != both[:-1]
    return both[differs[1:] & differs[:-1]]


def difference(a: Any, b: Any, assume_unique: bool) -> Any:
    kept = a if assume_unique else np.unique(a)
    return kept[~np.isin(kept, b)]
