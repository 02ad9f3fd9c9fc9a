"""Where the entries of sparse matrices are. No value passes through here.

A compressed pattern is `starts`, where each row begins, and `columns`. Indices that are read may
have any integer type, and those that are written are `int64`.
"""

from typing import Any

import numpy as np

from enzpy.runtime.kernel import kernel

_index: Any = np.int64
_separate = kernel(separate=True)


@_separate
def count_disorder(starts: Any, columns: Any, gap: int, count: Any) -> None:
    """The entries that are less than `gap` to the right of the one before them."""
    found = 0
    for i in range(starts.shape[0] - 1):
        for p in range(_index(starts[i]) + 1, _index(starts[i + 1])):
            found += _index(columns[p] - columns[p - 1] < gap)
    count[0] = found


@_separate
def rows_of_entries(starts: Any, rows: Any) -> None:
    for i in range(starts.shape[0] - 1):
        for p in range(_index(starts[i]), _index(starts[i + 1])):
            rows[p] = i


@_separate
def _find_starts(keys: Any, starts: Any) -> None:
    for i in range(starts.shape[0]):
        starts[i] = 0
    for p in range(keys.shape[0]):
        starts[keys[p] + 1] += 1
    for i in range(starts.shape[0] - 1):
        starts[i + 1] += starts[i]


@_separate
def sort_entries(
    rows: Any,
    columns: Any,
    merges: bool,
    by_column: Any,
    order: Any,
    column_starts: Any,
    slots: Any,
    starts: Any,
    sorted_columns: Any,
) -> None:
    """By two counting sorts. Entry `p` goes to `slots[p]`, which its duplicates may share."""
    _find_starts(columns, column_starts)
    for p in range(columns.shape[0]):
        by_column[column_starts[columns[p]]] = p
        column_starts[columns[p]] += 1
    _find_starts(rows, starts)
    for q in range(columns.shape[0]):
        row = rows[by_column[q]]
        order[starts[row]] = by_column[q]
        starts[row] += 1
    count = 0
    first = 0
    for i in range(starts.shape[0] - 1):
        stop = starts[i]
        starts[i] = count
        last = -1
        for q in range(first, stop):
            column = _index(columns[order[q]])
            count += _index(column != last or not merges)
            sorted_columns[count - 1] = column
            slots[order[q]] = count - 1
            last = column
        first = stop
    starts[starts.shape[0] - 1] = count


@_separate
def _reverse(columns: Any, first: int, stop: int) -> None:
    for k in range((stop - first) >> 1):
        held = columns[first + k]
        columns[first + k] = columns[stop - 1 - k]
        columns[stop - 1 - k] = held


@_separate
def _append_new(columns: Any, first: int, stop: int, row: int, seen: Any, to: Any, at: int) -> int:
    """`to` needs one spare cell, since a branch would be mispredicted."""
    count = at
    for p in range(first, stop):
        column = _index(columns[p])
        to[count] = column
        count += _index(seen[column] != row)
        seen[column] = row
    return count


@_separate
def unite(
    a_starts: Any,
    a_columns: Any,
    b_starts: Any,
    b_columns: Any,
    are_sorted: bool,
    seen: Any,
    slot_of: Any,
    a_slots: Any,
    b_slots: Any,
    starts: Any,
    columns: Any,
) -> None:
    """The pattern of a sum, in SciPy's order: sorted, or else the last to appear comes first."""
    for j in range(seen.shape[0]):
        seen[j] = -1
    count = 0
    starts[0] = 0
    for i in range(starts.shape[0] - 1):
        p = _index(a_starts[i])
        q = _index(b_starts[i])
        p_stop = _index(a_starts[i + 1])
        q_stop = _index(b_starts[i + 1])
        if are_sorted:
            while p < p_stop or q < q_stop:
                in_a = _index(a_columns[p]) if p < p_stop else seen.shape[0]
                in_b = _index(b_columns[q]) if q < q_stop else seen.shape[0]
                if in_a <= in_b:
                    columns[count] = in_a
                    a_slots[p] = count
                    p += 1
                if in_b <= in_a:
                    columns[count] = in_b
                    b_slots[q] = count
                    q += 1
                count += 1
        else:
            count = _append_new(a_columns, p, p_stop, i, seen, columns, count)
            count = _append_new(b_columns, q, q_stop, i, seen, columns, count)
            _reverse(columns, starts[i], count)
            for k in range(starts[i], count):
                slot_of[columns[k]] = k
            for k in range(p, p_stop):
                a_slots[k] = slot_of[a_columns[k]]
            for k in range(q, q_stop):
                b_slots[k] = slot_of[b_columns[k]]
        starts[i + 1] = count


@_separate
def _row_of_product(
    a_starts: Any, a_columns: Any, b_starts: Any, b_columns: Any, i: int, seen: Any, row: Any
) -> int:
    count = 0
    for p in range(_index(a_starts[i]), _index(a_starts[i + 1])):
        if count < seen.shape[0]:
            first = _index(b_starts[a_columns[p]])
            stop = _index(b_starts[a_columns[p] + 1])
            count = _append_new(b_columns, first, stop, i, seen, row, count)
    return count


@_separate
def starts_of_product(
    a_starts: Any, a_columns: Any, b_starts: Any, b_columns: Any, seen: Any, row: Any, starts: Any
) -> None:
    for j in range(seen.shape[0]):
        seen[j] = -1
    starts[0] = 0
    for i in range(starts.shape[0] - 1):
        count = _row_of_product(a_starts, a_columns, b_starts, b_columns, i, seen, row)
        starts[i + 1] = starts[i] + count


@_separate
def columns_of_product(
    a_starts: Any, a_columns: Any, b_starts: Any, b_columns: Any, seen: Any, row: Any, columns: Any
) -> None:
    """In SciPy's order: the last to appear comes first."""
    for j in range(seen.shape[0]):
        seen[j] = -1
    stop = 0
    for i in range(a_starts.shape[0] - 1):
        count = _row_of_product(a_starts, a_columns, b_starts, b_columns, i, seen, row)
        stop += count
        for k in range(count):
            columns[stop - 1 - k] = row[k]
