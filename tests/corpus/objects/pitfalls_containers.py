"""Lists, dicts and objects that are reachable under more than one name."""

import math
from dataclasses import dataclass

import numpy as np

from tests.corpus.kit import Case


def list_extended_in_place_versus_concatenated(x):
    items = [x[0]]
    alias = items
    items += [x[1] * x[0]]
    items = items + [x[2]]
    items[0] = items[0] * items[2]
    return alias[0] * alias[-1] + items[0] * len(alias)


def repeated_list_shares_one_row(x):
    rows = [[0.0, 1.0]] * 3
    for i in range(3):
        rows[i][0] += x[i] * rows[i][1]
        rows[i][1] *= x[i]
    return rows[0][0] * rows[2][1]


def history_holds_one_array_many_times(x, steps):
    state, aliases, copies = x.copy(), [], []
    for _ in range(steps):
        state *= np.cos(x)
        aliases.append(state)
        copies.append(state.copy())
    return aliases[0] @ copies[0] + aliases[1] @ copies[1]


def list_starts_empty_then_grows_and_shrinks(x):
    stack = []
    for value in x:
        stack.append(value)
        if len(stack) == 3:
            stack.append(stack.pop() * math.sin(stack.pop()) - stack.pop(0))
    return stack[0] * stack[-1]


def dict_entry_overwritten_after_use(p):
    first = p["a"] * p["b"]
    alias = p
    alias["a"] = math.sin(first)
    return first * p["a"] + p.get("c", p["b"])


@dataclass
class Body:
    position: np.ndarray
    mass: float


def two_objects_share_one_array(first, second):
    first.position *= second.mass
    second.mass = first.mass * second.position[0]
    return second.mass * first.position * second.position


def sharing(r):
    position = r.normal(size=3)
    return Body(position, 1.5), Body(position, 0.7)


def real_result_through_complex_conjugate(z, t):
    w = z * complex(math.cos(t), math.sin(t))
    return (w * w * z.conjugate()).imag + abs(w + 1.0)


CASES = [
    Case(list_extended_in_place_versus_concatenated, lambda r: (r.normal(size=3),)),
    Case(repeated_list_shares_one_row, lambda r: (r.normal(size=3),)),
    Case(history_holds_one_array_many_times, lambda r: (r.normal(size=3), 3)),
    Case(list_starts_empty_then_grows_and_shrinks, lambda r: (r.normal(size=6),)),
    Case(dict_entry_overwritten_after_use, lambda r: ({"a": 0.8, "b": -1.3},)),
    Case(two_objects_share_one_array, sharing),
    Case(real_result_through_complex_conjugate, lambda r: (0.6 - 0.9j, 0.4)),
]
