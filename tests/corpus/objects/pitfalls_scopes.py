"""Closures, recursion and dynamic features: which binding a name means, and when."""

# ruff: noqa: B023  (the programs stay as people write them)

import math

import numpy as np

from tests.corpus.kit import Case

TOTAL = 0.0


def closure_sees_later_rebinding(x):
    scale = x

    def scaled(value):
        return scale * value

    first = scaled(x)
    scale = math.sin(first)
    return scaled(first)


def lambdas_bind_late_but_defaults_bind_early(x):
    late = [lambda t: t * x[i] for i in range(3)]
    early = [lambda t, i=i: t + x[i] for i in range(3)]
    y = 1.0
    for k in range(3):
        y = late[k](early[k](y))
    return y


def nonlocal_changes_in_mid_expression(x):
    total = x

    def grow():
        nonlocal total
        total = total * x + 1.0
        return total

    return total * grow() + total * grow()


def comprehension_variable_does_not_leak(x, v):
    squares = [v * v for v in x]
    return v * sum(squares)


def recursion_overwrites_what_its_caller_needs(x, depth):
    if depth == 0:
        return x[0]
    before = x[0]
    x[0] = math.sin(x[0] * x[depth])
    return before * recursion_overwrites_what_its_caller_needs(x, depth - 1) + x[0]


def make_model(rate):
    def closures_share_code_but_not_cells(x):
        return math.exp(rate * x) * x

    return closures_share_code_but_not_cells


def live_values(x):
    for i in range(len(x)):
        yield x[i] * x[0]


def generator_runs_between_writes(x):
    s = 0.0
    for value in live_values(x):
        x[0] = math.cos(value)
        s += value
    return s


def active_value_passes_through_a_global(x):
    global TOTAL
    TOTAL = x * x
    return TOTAL * x


def active_value_passes_through_eval(x):
    return eval("x * x") + x


def active_value_passes_through_text(x):
    return float(repr(x)) * x


CASES = [
    Case(closure_sees_later_rebinding, lambda r: (0.9,)),
    Case(lambdas_bind_late_but_defaults_bind_early, lambda r: (r.normal(size=3),)),
    Case(nonlocal_changes_in_mid_expression, lambda r: (0.7,)),
    Case(comprehension_variable_does_not_leak, lambda r: (r.normal(size=3), 1.7)),
    Case(recursion_overwrites_what_its_caller_needs, lambda r: (np.array([0.9, 1.4, -0.8]), 2)),
    Case(make_model(0.5), lambda r: (0.8,), label="first"),
    Case(make_model(-2.0), lambda r: (0.8,), label="second"),
    Case(generator_runs_between_writes, lambda r: (r.normal(size=4),), may_refuse=True),
    Case(active_value_passes_through_a_global, lambda r: (1.2,), may_refuse=True),
    Case(active_value_passes_through_eval, lambda r: (1.2,), may_refuse=True),
    Case(active_value_passes_through_text, lambda r: (1.2,), may_refuse=True),
]
