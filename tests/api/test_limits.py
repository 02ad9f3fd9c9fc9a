"""Large programs work, and those beyond the stated limits are refused."""

import pytest

from enzpy import UnsupportedError, grad, limits, value_and_grad
from enzpy.data import kinds
from tests.api.common import same, sum_squares


def function(*lines, name="f"):
    return "\n    ".join([f"def {name}(a):", *lines]) + "\n"


def long_sum(terms):
    return function("return " + " + ".join(["a * a"] * terms))


def elif_chain(arms):
    tests = [f"{'el' * (n > 0)}if a < {n + 1}: y = {n} * a" for n in range(arms)]
    return function(*tests, "else: y = -a", "return y")


def early_returns(count):
    return function(*(f"if a < {n + 1}: return {n} * a" for n in range(count)), "return -a")


def nested_loops(depth):
    """Five to a function, as Python itself allows only twenty. Each runs once for `a` in [1, 2)."""
    text = function("return a * a", name="f0")
    for level in range(1, depth // 5 + 1):
        loops = [f"{'    ' * n}for i{n} in range(int(a)):" for n in range(5)]
        inner = f"{'    ' * 5}y += f{level - 1}(a)"
        text += function("y = 0.0", *loops, inner, "return y", name=f"f{level}")
    return text + f"f = f{depth // 5}"


def call_chain(depth, calls=1):
    text = function("return a * a", name="f0")
    for level in range(1, depth):
        text += function("return " + " + ".join([f"f{level - 1}(a)"] * calls), name=f"f{level}")
    return text + f"f = f{depth - 1}"


@pytest.mark.parametrize(
    "make, size, slopes",
    [
        (long_sum, 300, {1.5: 900.0}),
        (elif_chain, 200, {0.5: 0.0, 120.5: 120.0, 199.5: 199.0, 500.0: -1.0}),
        (early_returns, 100, {0.5: 0.0, 60.5: 60.0, 99.5: 99.0, 500.0: -1.0}),
        (nested_loops, 25, {1.5: 3.0, 0.5: 0.0}),
        (call_chain, 60, {1.5: 3.0}),
    ],
)
def test_large_programs(load, make, size, slopes):
    f = load(make(size)).f
    for a, slope in slopes.items():
        same(value_and_grad(f)(a), (f(a), slope))


def refused(module, message):
    with pytest.raises(UnsupportedError, match=rf"{module.__name__}\.py:\d+: .*{message}"):
        grad(module.f)(1.5)


@pytest.mark.parametrize(
    "make, size, message",
    [
        (long_sum, limits.SYNTAX_DEPTH + 1, f"nests more than {limits.SYNTAX_DEPTH}"),
        (early_returns, limits.BRANCH_DEPTH + 1, f"{limits.BRANCH_DEPTH} nested branches"),
        (nested_loops, limits.LOOP_DEPTH + 5, f"{limits.LOOP_DEPTH} nested loops"),
        (call_chain, limits.CALL_DEPTH + 2, f"{limits.CALL_DEPTH} nested calls"),
    ],
)
def test_nesting_beyond_the_limits(load, make, size, message):
    refused(load(make(size)), message)


def test_too_much_syntax(load):
    line = "a = " + " + ".join(["a"] * 100)
    text = function(*[line] * (limits.SYNTAX_NODES // 300), "return a")
    refused(load(text), f"{limits.SYNTAX_NODES} syntax nodes")


def test_calls_that_multiply_when_inlined(load, monkeypatch):
    monkeypatch.setattr(limits, "OPERATIONS", 5000)  # reaching the real one takes seconds
    refused(load(call_chain(40, calls=2)), "5000 operations")


def test_sequences_beyond_the_limits():
    with pytest.raises(UnsupportedError, match=f"more than {kinds.LONGEST_SEQUENCE} unlike items"):
        grad(sum_squares)((1.0, 2j) * kinds.LONGEST_SEQUENCE)
    nested = 1.0
    for _ in range(kinds.DEEPEST_SEQUENCE + 1):
        nested = (nested,)
    with pytest.raises(UnsupportedError, match=f"more than {kinds.DEEPEST_SEQUENCE} deep"):
        grad(lambda p: 1.0)(nested)
