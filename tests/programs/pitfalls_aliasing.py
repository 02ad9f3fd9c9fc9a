"""Which names reach the same list, record or array, and which only a copy."""

import copy
import math
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
from numba.typed import List

from tests.corpus.kit import Case


def shallow_copies_share_their_rows(table):
    sliced, deep = table[:], copy.deepcopy(table)
    sliced[0][1] *= sliced[1][0]
    sliced[1] = [math.sin(v) for v in sliced[1]]
    sliced[1][0] *= table[0][1]
    deep[0][0] *= table[0][1]
    return table[0][1] * table[1][0] + sliced[1][0] * deep[0][0] + deep[0][1]


def loop_variable_updates_arrays_but_not_floats(items, k):
    for item in items:
        item *= k
    return items[0] * items[1] + items[2] * items[3]


def one_array_twice_among_others(r):
    twice = r.normal(size=2)
    return [twice, 0.7, twice, r.normal(size=2)], 1.3


@dataclass
class Tank:
    level: float
    profile: np.ndarray


def replace_copies_floats_and_shares_arrays(tank):
    twin = replace(tank)
    twin.level *= tank.profile[0]
    twin.profile[1] *= twin.level
    twin.profile = twin.profile * tank.level
    twin.profile[0] = 0.0
    return tank.level * tank.profile.sum() + twin.level * twin.profile[1]


def transfer_between_tanks(source, sink):
    source.level -= 0.3 * sink.level**2
    sink.level *= math.cos(source.level)
    return source.level, sink.level * sink.profile


def tank(r):
    return Tank(r.uniform(1, 2), r.normal(size=2))


def data_chooses_which_record_is_written(x):
    low, high = SimpleNamespace(total=x[0]), SimpleNamespace(total=x[1])
    for value in x[2:]:
        smaller = min(low, high, key=lambda side: side.total)
        smaller.total += value**2 * high.total
        if value < 0:
            low, high = high, low
    return low.total * math.sin(high.total)


class InPlace:
    def __init__(self, value):
        self.value = value

    def __iadd__(self, amount):
        self.value += amount
        return self


class Rebuilt:
    def __init__(self, value):
        self.value = value

    def __add__(self, amount):
        return Rebuilt(self.value + amount)


def augmented_assignment_falls_back_to_add(x, y):
    a = old_a = InPlace(x)
    b = old_b = Rebuilt(y)
    a += x * y
    b += a.value**2
    return old_a.value * old_b.value + b.value


def record_is_a_view_and_its_field_is_a_value(rows):
    first, saved, mass = rows[0], rows[0].copy(), rows[0]["mass"]
    rows["mass"] *= rows["speed"]
    picked = rows[[1, 2]]
    picked["speed"] = 0.0
    first["speed"] = first["mass"] * mass
    rows[2] = saved
    return rows["speed"] @ rows["mass"] + picked["mass"][1]


def moving_rows(r):
    rows = np.zeros(3, [("mass", float), ("tag", np.int16), ("speed", float)])
    rows["mass"], rows["speed"] = r.normal(size=(2, 3))
    return (rows,)


def fromkeys_gives_every_key_one_list(x):
    shared, separate = dict.fromkeys("ab", []), {key: [] for key in "ab"}
    for key, value in zip("abab", x, strict=True):
        shared[key].append(value)
        separate[key].append(value * shared["b"][0])
    return shared["a"][1] * separate["a"][1] + len(shared["b"]) * separate["b"][0]


def ring_is_walked_past_its_start(node, steps):
    for _ in range(steps):
        node.next.charge += math.sin(node.charge) * node.next.next.charge
        node = node.next
    return node.charge


def ring(r):
    nodes = [SimpleNamespace(charge=charge) for charge in (0.4, -1.1, 0.8)]
    for k, node in enumerate(nodes):
        node.next = nodes[(k + 1) % 3]
    return nodes[0], 5


def typed_list_holds_views_and_array_copies_them(x):
    halves = List()
    halves.append(x[:2])
    halves.append(x[1:])
    frozen = np.array([halves[0], halves[1]])
    halves[0][1] *= halves[1][1]
    halves[1] = halves[1] * x[0]
    x[2] = 0.0
    return halves.pop() @ frozen[0] + halves[0] @ frozen[1]


CASES = [
    Case(shallow_copies_share_their_rows, lambda r: (r.normal(size=(2, 2)).tolist(),)),
    Case(
        shallow_copies_share_their_rows,
        lambda r: ([r.normal(size=2).tolist()] * 2,),
        label="one row twice",
    ),
    Case(loop_variable_updates_arrays_but_not_floats, one_array_twice_among_others),
    Case(replace_copies_floats_and_shares_arrays, lambda r: (tank(r),)),
    Case(transfer_between_tanks, lambda r: (tank(r), tank(r)), label="distinct"),
    Case(transfer_between_tanks, lambda r: (tank(r),) * 2, label="same"),
    Case(data_chooses_which_record_is_written, lambda r: ([0.5, 0.9, 0.8, -0.6, 0.7, -1.1],)),
    Case(augmented_assignment_falls_back_to_add, lambda r: (0.8, -1.4)),
    Case(record_is_a_view_and_its_field_is_a_value, moving_rows),
    Case(fromkeys_gives_every_key_one_list, lambda r: (r.normal(size=4),)),
    Case(ring_is_walked_past_its_start, ring),
    Case(typed_list_holds_views_and_array_copies_them, lambda r: (r.normal(size=3),)),
]
