"""The arithmetic of compressed rows. Each of these is called as `trusted`."""

from typing import Any

import numpy as np

_AT_ONCE = 4  # entries, so that a row of the result is loaded and stored less often


def added_at(data: Any, slots: Any, count: int) -> Any:
    found = np.zeros(count, data.dtype)
    for p in range(len(slots)):
        found[slots[p]] += data[p]
    return found


def added_at_pairs(data: Any, rows: Any, columns: Any, shape: Any) -> Any:
    found = np.zeros(shape, data.dtype)
    for p in range(len(rows)):
        found[rows[p], columns[p]] += data[p]
    return found


def spread_out(data: Any, pattern: Any, shape: Any) -> Any:
    (indices, starts), found = pattern, np.zeros(shape, data.dtype)
    for i in range(shape[0]):
        for p in range(starts[i], starts[i + 1]):
            found[i, indices[p]] += data[p]
    return found


def sampled(dense: Any, pattern: Any) -> Any:
    indices, starts = pattern
    found = np.zeros(len(indices), dense.dtype)
    for i in range(len(dense)):
        for p in range(starts[i], starts[i + 1]):
            found[p] += dense[i, indices[p]]
    return found


def entry(data: Any, pattern: Any, i: int, j: int) -> Any:
    (indices, starts), total = pattern, data.dtype.type(0)
    for p in range(starts[i], starts[i + 1]):
        if indices[p] == j:
            total += data[p]
    return total


def rows_times_vector(data: Any, pattern: Any, x: Any, out: Any) -> None:
    indices, starts = pattern
    for i in range(len(out)):
        total = out.dtype.type(0)
        for p in range(starts[i], starts[i + 1]):
            total += data[p] * x[indices[p]]
        out[i] = total


def columns_times_vector(data: Any, pattern: Any, x: Any, out: Any) -> None:
    indices, starts = pattern
    for i in range(len(x)):
        factor = x[i]
        for p in range(starts[i], starts[i + 1]):
            out[indices[p]] += data[p] * factor


def entries_times(data: Any, pattern: Any, x: Any, out: Any) -> None:
    rows, columns = pattern
    for p in range(len(rows)):
        if x.ndim == 1:
            out[rows[p]] += data[p] * x[columns[p]]
        else:
            _add_rows((data[p],), (columns[p],), rows[p], True, x, out)


def diagonals_times(data: Any, pattern: Any, x: Any, out: Any) -> None:
    for k in range(len(data)):
        offset = int(pattern[0][k])
        for j in range(max(offset, 0), min(len(out) + offset, len(x), data.shape[1])):
            if x.ndim == 1:
                out[j - offset] += data[k, j] * x[j]
            else:
                _add_rows((data[k, j],), (j,), j - offset, True, x, out)


def _add_rows(factors: Any, others: Any, i: Any, by_rows: bool, x: Any, out: Any) -> None:
    for j in range(out.shape[1]):
        if by_rows:
            total = factors[0] * x[others[0], j]
            for factor, k in zip(factors[1:], others[1:], strict=True):
                total += factor * x[k, j]
            out[i, j] += total
        else:
            given = x[i, j]
            for factor, k in zip(factors, others, strict=True):
                out[k, j] += factor * given


def times_matrix(data: Any, pattern: Any, by_rows: bool, x: Any, out: Any) -> None:
    indices, starts = pattern
    for i in range(len(starts) - 1):
        first, stop = int(starts[i]), int(starts[i + 1])
        groups = (stop - first) // _AT_ONCE
        for group in range(groups):
            p = first + _AT_ONCE * group
            factors = data[p], data[p + 1], data[p + 2], data[p + 3]
            others = indices[p], indices[p + 1], indices[p + 2], indices[p + 3]
            _add_rows(factors, others, i, by_rows, x, out)
        for p in range(first + _AT_ONCE * groups, stop):
            _add_rows((data[p],), (indices[p],), i, by_rows, x, out)


def rows_times_rows(a_data: Any, a: Any, b_data: Any, b: Any, pattern: Any, width: int) -> Any:
    """Each row of the product is summed in a dense row, from which its entries are taken."""
    (a_indices, a_starts), (b_indices, b_starts), (indices, starts) = a, b, pattern
    row, found = np.zeros(width, a_data.dtype), np.zeros(len(indices), a_data.dtype)
    for i in range(len(starts) - 1):
        for p in range(a_starts[i], a_starts[i + 1]):
            factor, k = a_data[p], int(a_indices[p])
            for q in range(b_starts[k], b_starts[k + 1]):
                row[b_indices[q]] += factor * b_data[q]
        for p in range(starts[i], starts[i + 1]):
            found[p] += row[indices[p]]
            row[indices[p]] = 0
    return found


def runs(starts: Any, picked: Any) -> tuple[Any, Any, Any]:
    """The entries of the picked rows: where each is, whose it is, and where each row starts."""
    new_starts = np.zeros(len(picked) + 1, np.int64)
    for i in range(len(picked)):
        new_starts[i + 1] = new_starts[i] + (starts[picked[i] + 1] - starts[picked[i]])
    places = np.empty(new_starts[len(picked)], np.int64)
    owners = np.empty_like(places)
    for i in range(len(picked)):
        for p in range(new_starts[i], new_starts[i + 1]):
            places[p], owners[p] = starts[picked[i]] + (p - new_starts[i]), i
    return places, owners, new_starts
