"""The program's output, and its other ways back into Python from inside a loop."""

import pytest

from enzpy import grad, vjp
from tests.api.common import CALLS, same, vec


def chatty(a, n):
    for i in range(n):
        a = a * a
        print("step", i, a, f"{a:.1e}", sep="|")
    return a


def test_print_runs_once_in_order_as_in_python(both, capsys):
    chatty(3.0, 2)
    expected, slope = capsys.readouterr().out, grad(chatty)
    for _ in CALLS:
        same(slope(3.0, 2), 108.0)
        assert capsys.readouterr().out == expected


def test_a_reverse_pass_prints_nothing(capsys):
    pullback = vjp(chatty, 3.0, 1)[1]
    assert capsys.readouterr().out == "step|0|9.0|9.0e+00\n"
    pullback(1.0)
    assert capsys.readouterr().out == ""


def test_printing_an_array_in_a_loop(both, capsys):
    def f(x):
        for i in range(len(x)):
            x[i] *= x[i]
            print(x)
        return x[0]

    same(grad(f)(vec(2, 3)), vec(4, 0))
    assert capsys.readouterr().out == "[4. 3.]\n[4. 9.]\n"


def test_raising_with_a_value_in_a_loop(both):
    def f(a, n):
        for i in range(n):
            a = a * a
            if a > 100:
                raise OverflowError(f"step {i}: {a}")
        return a

    with pytest.raises(OverflowError, match="step 2: 256.0"):
        grad(f)(2.0, 5)
