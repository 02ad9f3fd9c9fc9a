"""Where compiled code holds a copy of what Python, a rule or an inner function shares."""

import itertools

import numpy as np
import pytest
import scipy.stats

from enzpy import (
    Forward,
    UnsupportedError,
    grad,
    inactive,
    jacobian,
    stop_gradient,
    value_and_grad,
    vjp,
    with_rules,
)
from tests.api.common import same, vec

X = vec(1, -2, 3)
WORK, TABLE, NOISE = np.zeros(3), np.arange(9.0).reshape(3, 3), np.zeros(5000)
SCALE, WEIGHTS = 1.0, {0: 1.0, 2: 3.0}


def pass_back(a, seed, tape):
    a.dval[:] += seed


def into_work(i):
    WORK[:] = i
    return WORK


refilled = inactive(into_work, returns=np.empty(0))
row = inactive(lambda i: TABLE[i], returns=np.empty(0))
itself_in_python = inactive(lambda a: a, returns=np.empty(0))
itself_compiled = inactive(lambda a: a[::-1])
itself_ruled = with_rules(lambda a: a, reverse=pass_back)


def itself_nested(a):
    return vjp(lambda y: (a, y * a), 2.0)[0][0]


SHARING = [itself_in_python, itself_compiled, itself_ruled, itself_nested]


def written_after(x, through):
    w = np.ones(3)
    v = through(w)
    w[0] = 5.0
    return v @ x


def written_when_done(x, through):
    w = np.ones(3)
    total = through(w) @ x
    w[0] = 5.0
    return total + w @ x


@pytest.mark.parametrize("through", SHARING)
def test_a_write_that_a_copy_would_miss_is_refused(through):
    with pytest.raises(UnsupportedError, match="it was given|its caller has too") as caught:
        grad(written_after)(X, through)
    assert "test_sharing_with_python.py" in str(caught.value)


@pytest.mark.parametrize("through", SHARING)
def test_a_write_after_the_last_use_is_not(through):
    same(grad(written_when_done)(X, through), vec(6, 2, 2))


def both_at_once(x, get):
    first, second = get(1), get(2)
    return first @ x + 10 * second @ x


def in_turn(x):
    total = 0.0
    for i in range(3):
        total += refilled(i) @ x
    return total


def test_a_work_buffer_may_be_reused_once_it_is_no_longer_needed():
    same(grad(in_turn)(X), vec(3, 3, 3))
    same(grad(both_at_once)(X, row), TABLE[1] + 10 * TABLE[2])
    with pytest.raises(UnsupportedError, match="has since changed the array"):
        grad(both_at_once)(X, refilled)


def set_scale(value):
    globals()["SCALE"] = value


fill_noise = inactive(lambda value: NOISE.fill(value), returns=None)


def scales_for_a_while(x):
    set_scale(2.0)
    y = SCALE * x[0]
    set_scale(1.0)
    return y


def noisy_for_a_while(x):
    fill_noise(1.0)
    y = NOISE[:3] @ x
    fill_noise(0.0)
    return y


@pytest.mark.parametrize("f", [scales_for_a_while, noisy_for_a_while])
@pytest.mark.parametrize("derive", [lambda f: grad(f)(X), lambda f: jacobian(Forward, f, X)])
def test_a_change_is_refused_even_if_it_is_undone(f, derive):
    set_scale(1.0), NOISE.fill(0.0)
    with pytest.raises(UnsupportedError, match=r"(?s)python.py:\d+: .* compiled code reads too"):
        derive(f)


def parsed(text) -> float:
    return float(text.partition("=")[2])


def test_a_derivative_does_not_hide_in_a_string():
    with pytest.raises(UnsupportedError):
        grad(lambda k: parsed(f"k={k}") * k)(3.0)
    assert grad(lambda k: parsed(f"k={stop_gradient(k)}") * k)(3.0) == 3.0
    assert grad(lambda k, n: parsed(f"n={n}") * k)(3.0, 2.0) == 2.0


def test_a_method_of_a_librarys_object():
    def f(x):
        return float(np.polynomial.Legendre.basis(2)(0.5)) * float(scipy.stats.norm.cdf(0.0)) * x

    assert value_and_grad(f)(1.0) == (-0.0625, -0.0625)


def over_pairs(x):
    total = 0.0
    for i, j in itertools.combinations(range(3), 2):
        total += x[int(i)] * x[int(j)]
    for i, weight in WEIGHTS.items():
        total += x[int(i)] * float(weight)
    return total


def too_few(x):
    for _i, _j, _k in WEIGHTS.items():
        pass
    return x


def test_unpacking_what_python_iterates():
    same(grad(over_pairs)(X), vec(2, 4, 2))
    with pytest.raises(ValueError, match="not enough values"):
        grad(too_few)(1.0)


class Meter:
    @inactive
    def size(self, x) -> float:
        return float(np.abs(x).sum())


def test_an_inactive_method():
    same(grad(lambda x, meter: meter.size(x) * x[0])(X, Meter()), vec(6, 0, 0))


def visit(x, table):
    for i in range(3):
        table[i] += 1
    return x * table[2]


def forget(x, table):
    for i in range(3):
        table.pop(i)
    return 2 * x


def erase(x, table):
    for i in range(3):
        del table[i]
    return 2 * x


@pytest.mark.parametrize("f", [visit, forget, erase])
def test_grad_changes_no_dict_however_large(f):
    large = dict.fromkeys(range(65), 0)
    with pytest.raises(UnsupportedError, match=r"test_sharing_with_python.py:\d+"):
        grad(f)(1.0, large)
    assert large == dict.fromkeys(range(65), 0)


def test_a_small_dict_is_not_left_to_python_because_a_large_one_was():
    def third(x, table):
        return x * sum(table[i] for i in range(3))

    assert grad(third)(1.0, dict.fromkeys(range(65), 1)) == 3.0
    assert grad(third)(1.0, dict.fromkeys(range(8), 0.5)) == 1.5
