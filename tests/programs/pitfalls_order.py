"""What runs first, what runs late, and what does not run at all."""

import math

import numpy as np

from tests.corpus.kit import Case


def generator_reads_its_source_early_and_the_rest_late(x, scale):
    source = [x[0], x[1]]
    terms = (scale * v for v in source)
    source[1] = x[2] ** 2
    source = [x[2]]
    scale = math.sin(scale)
    return sum(terms) * source[0] + sum(terms)


def any_stops_at_the_first_hit(x):
    product = 1.0

    def exceeds(value):
        nonlocal product
        product *= value
        return product > 2.0

    found = any(exceeds(v) for v in x)
    every = all([exceeds(v) for v in x[:2]])  # noqa: C419
    return product * (1 + found + 2 * every)


def zip_takes_one_too_many_from_its_first_iterator(x):
    stream = map(math.sin, x)
    head = sum(v * w for v, w in zip(stream, (2.0, 3.0), strict=False))
    return head * next(stream) + sum(a * b for a, b in zip(stream, stream, strict=False))


def targets_are_assigned_from_left_to_right(x):
    values, i = list(x), 0
    i, values[i] = 2, values[i] * values[1]
    values[i], i = values[0] ** 2 * values[i], 1
    values[-1] = values[i] = values.pop() * values[i]
    return values


class Meter:
    def __init__(self, reading):
        self.reading = reading

    @property
    def tick(self):
        self.reading = math.cos(self.reading) + self.reading / 2
        return self.reading


def arguments_run_in_the_order_written(meter):
    def blend(first, second, third=0.0):
        return first * second**2 - third

    meter.reading += meter.tick
    inside = 0.0 < meter.tick < 9.0
    table = {"a": meter.tick, "b": meter.tick}
    fallback = table.get("a", meter.tick)
    return blend(third=meter.tick, second=meter.tick, first=table["b"]) * fallback + inside


def loop_sees_the_list_change_under_it(x):
    pieces, total = [x[0], x[1]], 0.0
    for k, piece in enumerate(pieces):
        if piece > 1.0:
            pieces.append(piece * x[2])
        if k + 1 < len(pieces):
            pieces[k + 1] += 0.1 * piece
        total += (k + 1) * piece**2
    return total


def ties_and_reinserted_keys_keep_their_order(x):
    table = {"a": x[0], "b": x[1], "c": x[2], "d": x[3]}
    table["a"] = table.pop("a") * x[1]
    table["b"] = table["b"] ** 2
    rank = {"a": 1, "b": 0, "c": 1, "d": 0}
    total = 0.0
    for key in sorted(table, key=rank.get, reverse=True):
        total = math.sin(total) + table[key]
    return total * table[max(table, key=rank.get)]


class Length:
    def __init__(self, metres):
        self.metres = metres

    def __sub__(self, other):
        return self.metres - other.metres if isinstance(other, Length) else NotImplemented

    def __bool__(self):
        return self.metres > 0


class Shrunk(Length):
    def __rsub__(self, other):
        return other.metres - self.metres**2


def subclass_reflects_first_and_or_returns_an_operand(x, y):
    chosen = Length(-x) or Shrunk(y) or Length(x * y)
    return (Length(x) - chosen) * (chosen - Length(x))


def recursion_result_is_added_to_the_earlier_read(x, depth):
    if depth == 0:
        return x
    x[depth] += recursion_result_is_added_to_the_earlier_read(x, depth - 1)[0] ** 2
    x[:] = np.sin(x) * x[depth]
    return x if depth % 2 else x * x[0]


def recursion_never_reaches_its_base(x, n):
    return x if n == 0 else math.sin(recursion_never_reaches_its_base(x, n - 2))


CASES = [
    Case(generator_reads_its_source_early_and_the_rest_late, lambda r: (r.normal(size=3), 0.9)),
    Case(any_stops_at_the_first_hit, lambda r: (np.array([0.6, 1.9, 2.3, 1.4]),)),
    Case(zip_takes_one_too_many_from_its_first_iterator, lambda r: (r.normal(size=9),)),
    Case(targets_are_assigned_from_left_to_right, lambda r: (r.normal(size=5),)),
    Case(arguments_run_in_the_order_written, lambda r: (Meter(0.3),)),
    Case(loop_sees_the_list_change_under_it, lambda r: (np.array([2.6, 0.3, 0.55]),)),
    Case(ties_and_reinserted_keys_keep_their_order, lambda r: (r.normal(size=4),)),
    Case(subclass_reflects_first_and_or_returns_an_operand, lambda r: (0.7, 1.6)),
    Case(recursion_result_is_added_to_the_earlier_read, lambda r: (r.uniform(0.4, 1, 4), 3)),
    Case(recursion_never_reaches_its_base, lambda r: (0.8, 6), label="even"),
    Case(recursion_never_reaches_its_base, lambda r: (0.8, 7), raises=RecursionError, label="odd"),
]
