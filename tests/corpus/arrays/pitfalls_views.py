"""Whole-array writes whose effect depends on which arrays share memory."""

import numpy as np

from tests.corpus.kit import Case


def overlapping_slice_assignment(x):
    x[1:] = x[:-1]
    x[:-2] = x[2:]
    return np.sum(x * np.sin(x))


def overlapping_in_place_product(x):
    x[1:] *= x[:-1]
    return np.sum(x**2)


def in_place_add_of_own_transpose(m):
    m += m.T
    return np.sum(m * m[0])


def in_place_on_view_versus_rebinding(x, b):
    head, tail = x[:3], x[3:]
    head += b * b
    tail = tail + b * b
    tail *= head
    return np.sum(x * x) + np.sum(tail)


def view_sees_later_writes_but_copy_does_not(m):
    view, copy = m[:, 1], m[:, 1].copy()
    m *= np.cos(m)
    return view @ copy


def row_swap_through_views_duplicates_a_row(m):
    m[0], m[1] = m[1], m[0]
    return np.sum(m[0] * m[1] * m[2])


def reshape_is_view_or_copy_by_layout(m):
    flat = m.reshape(-1)
    flat[1] = flat[2] * flat[3]
    return np.sum(m * m) + flat[1] * flat[4]


def result_of_exp_overwritten_before_reverse(x):
    y = np.exp(x)
    s = np.sum(y * x)
    y[:] = x[::-1]
    x -= 1.0
    return s + y @ x


def out_argument_is_also_an_input(x, y):
    np.multiply(x, y, out=x)
    np.sin(x, out=y)
    return x @ y


def const_work_array_filled_by_slices(x, work):
    work[:] = x * x
    work[1:] += work[:-1] * x[1:]
    return np.sum(np.sin(work))


def const_state_rebound_to_active_values(p, state):
    for k in range(len(p)):
        state = np.tanh(state * p[k] + 0.3)
    return state


CASES = [
    Case(overlapping_slice_assignment, lambda r: (r.normal(size=6),)),
    Case(overlapping_in_place_product, lambda r: (r.normal(size=5),)),
    Case(in_place_add_of_own_transpose, lambda r: (r.normal(size=(3, 3)),)),
    Case(in_place_on_view_versus_rebinding, lambda r: (r.normal(size=6), r.normal(size=3))),
    Case(view_sees_later_writes_but_copy_does_not, lambda r: (r.normal(size=(3, 2)),)),
    Case(row_swap_through_views_duplicates_a_row, lambda r: (r.normal(size=(3, 2)),)),
    Case(reshape_is_view_or_copy_by_layout, lambda r: (r.normal(size=(2, 3)),), label="view"),
    Case(
        reshape_is_view_or_copy_by_layout,
        lambda r: (np.asfortranarray(r.normal(size=(2, 3))),),
        label="copy",
    ),
    Case(result_of_exp_overwritten_before_reverse, lambda r: (r.normal(size=4),)),
    Case(out_argument_is_also_an_input, lambda r: (r.normal(size=4), r.normal(size=4))),
    Case(const_work_array_filled_by_slices, lambda r: (r.normal(size=4), np.zeros(4)), wrt=(0,)),
    Case(const_state_rebound_to_active_values, lambda r: (r.normal(size=3), np.ones(2)), wrt=(0,)),
]
