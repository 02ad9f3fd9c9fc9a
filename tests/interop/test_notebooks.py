import html
import re

import pytest

SHOW = "enzpy.source(enzpy.Reverse, f, enzpy.Active(1.0))"


def test_source_shows_highlighted(shell, cell):
    cell("import enzpy\ndef f(x):\n    return x * x if x < 2 else x")
    text = cell(SHOW)
    formatter = shell.display_formatter
    formatter.active_types = formatter.format_types  # as a Jupyter kernel has them
    shown, _ = formatter.format(text)
    assert isinstance(text, str) and shown["text/plain"] == text
    assert re.search(r'<span style="color: [^"]*">def</span>', shown["text/html"])
    assert html.unescape(re.sub("<[^>]*>", "", shown["text/html"])).strip() == text.strip()


@pytest.mark.parametrize("decorator", ["", "@numba.njit\n"], ids=["plain", "numba"])
def test_redefining_a_function_takes_effect(cell, decorator):
    cell("import enzpy, numba")
    sources = set()
    for power in (2, 3, 2):
        cell(f"{decorator}def f(x):\n    return x**{power}")
        assert cell("enzpy.grad(f)(2.0)") == power * 2.0 ** (power - 1)
        sources.add(cell(SHOW))
    assert len(sources) >= 2


def test_redefining_what_it_uses_reaches_an_existing_gradient(cell, both):
    cell("import enzpy\nk = 1.0\ndef inner(x):\n    return x * x")
    cell("def f(x):\n    return k * inner(x)\nslope = enzpy.grad(f)")
    assert cell("slope(2.0), slope(2.0)") == (4.0, 4.0)
    cell("def inner(x):\n    return x * x * x")
    assert cell("slope(2.0), slope(2.0)") == (12.0, 12.0)
    cell("k = 0.5")
    assert cell("slope(2.0)") == 6.0


def test_redefining_a_class_or_an_inner_gradient_takes_effect(cell):
    cell("import enzpy\ndef f(x):\n    return Model().energy(x) + force(x)\nslope = enzpy.grad(f)")
    for k in (2.0, 3.0):
        cell(f"class Model:\n    def energy(self, x):\n        return {k} * x")
        for power in (2, 3):
            cell(f"force = enzpy.grad(lambda x: x**{power})")
            assert cell("slope(1.0)") == k + power * (power - 1)
