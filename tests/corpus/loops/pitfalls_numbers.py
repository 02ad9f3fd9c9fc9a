"""Python's own rules for integers, booleans, rounding and names."""

# ruff: noqa: RET504  (the programs stay as people write them)

import math

import numpy as np

from tests.corpus.kit import Case


def int_becomes_float(x):
    s, p = 0, 1
    for i in range(len(x)):
        s += p * x[i]
        p /= 2
    return s * p


def floor_division_and_modulo_of_negatives(x, k):
    return x[k % 4] * (k // 2) + x[k // 3] ** 2 * (7 % k) + x[int(k / 2)] * x[0]


def float_modulo_follows_the_divisor(a, b):
    return (a % b) * (a // b) + math.fmod(a, b) ** 2


def integer_to_a_negative_power(x):
    s = 0.0
    for k in range(len(x)):
        s += 2**-k * x[k] * x[k]
    return s


def factorial_outgrows_64_bits(x, terms):
    s, factorial = 1.0, 1
    for k in range(1, terms):
        factorial *= k
        s += x**k / factorial
    return s


def booleans_as_numbers(a, b):
    count = (a > 0.0) + (b > 0.0)
    return count * a * b - (a > b) * b + -(b > a) * a * a


def compensated_sum_is_not_reassociated(a, data):
    total = lost = 0.0
    for i in range(len(data)):
        term = data[i] - lost
        bigger = total + term
        lost = (bigger - total) - term
        total = bigger
    return a * a * (total - data[0])


def store_into_integer_array_truncates(x):
    cells = np.zeros(len(x), dtype=np.int64)
    s = 0.0
    for i in range(len(x)):
        cells[i] = 3.0 * x[i]
        s += cells[i] * x[i] * x[i]
    return s


def abs(value):
    return value * value * value


def builtins_shadowed_by_helper_and_locals(x, len):
    sum, max = 0.0, x[0] * x[1]
    for int in range(len):
        sum += abs(x[int]) * max
    return sum


def names_that_look_generated(x, d_x, tape):
    _t0, _t1, dx, x_bar = x * d_x, math.sin(x), tape[0], tape[1] * x
    np, _tape, seed, result = _t0 * _t1, dx + x_bar, 0.5, 0.0
    for _i in range(3):
        d_result = result * seed
        result = d_result + np * _tape
        _t0 = _t0 * x
    return result + _t0


def unicode_names(θ, Δt):
    ω = dθ = 0.3
    for _ in range(4):
        ω -= Δt * math.sin(θ)
        dθ = Δt * ω
        θ += dθ
    角度 = θ * dθ
    return 角度


CASES = [
    Case(int_becomes_float, lambda r: (r.normal(size=4),)),
    Case(floor_division_and_modulo_of_negatives, lambda r: (r.normal(size=6), -5)),
    Case(float_modulo_follows_the_divisor, lambda r: (-7.3, 2.1)),
    Case(integer_to_a_negative_power, lambda r: (r.normal(size=4),)),
    Case(factorial_outgrows_64_bits, lambda r: (9.0, 30), may_refuse=True),
    Case(booleans_as_numbers, lambda r: (0.6, 1.4)),
    Case(
        compensated_sum_is_not_reassociated,
        lambda r: (1.3, np.array([1e16] + [0.25] * 64)),
        wrt=(0,),
    ),
    Case(store_into_integer_array_truncates, lambda r: (np.array([0.9, -1.5, 2.2]),)),
    Case(builtins_shadowed_by_helper_and_locals, lambda r: (np.array([0.8, -1.4, 0.5]), 2)),
    Case(names_that_look_generated, lambda r: (0.7, -1.1, r.normal(size=2))),
    Case(unicode_names, lambda r: (0.9, 0.2)),
]
