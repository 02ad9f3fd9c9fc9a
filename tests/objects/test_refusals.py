"""A refusal names the file and the line."""

import inspect

import pytest

from enzpy import UnsupportedError, grad

LAST = 0.0


def evaluates(a):
    return eval("a * a")  # refused


def stores_in_a_global(a):
    global LAST
    LAST = a * a  # refused
    return a


def catches(a):
    try:  # refused
        return 1 / a
    except ZeroDivisionError:
        return 0.0


class Model:
    def loss(self, a):
        return 2 * evaluates(a)  # calls


def marked_line(f, mark):
    lines, first = inspect.getsourcelines(f)
    ((number, text),) = (pair for pair in enumerate(lines, first) if f"# {mark}" in pair[1])
    return f"test_refusals.py:{number}", text.strip()


@pytest.mark.parametrize(
    ("f", "word"),
    [(evaluates, "`eval`"), (stores_in_a_global, "global `LAST`"), (catches, "`try`")],
)
def test_the_line_is_named_and_shown(f, word):
    place, text = marked_line(f, "refused")
    with pytest.raises(UnsupportedError) as caught:
        grad(f)(3.0)
    first, rest = str(caught.value).split("\n", 1)
    assert f"{place}:" in first and word in first
    assert text in rest and "^" in rest
    assert LAST == 0.0


def test_the_calls_that_led_there_are_named():
    with pytest.raises(UnsupportedError) as caught:
        grad(Model().loss)(3.0)
    assert marked_line(evaluates, "refused")[0] in str(caught.value)
    assert marked_line(Model.loss, "calls")[0] in str(caught.value)
