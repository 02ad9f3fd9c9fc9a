"""Reads from the generated text how a program's first `prange` loop is shared."""

import ast
import inspect
import re

import numpy as np

import enzpy
from enzpy import Const, Duplicated


def plans(f, x, *rest, shadow=None):
    """The options of `in_threads` by sweep: "forward", "reverse" or "both"."""
    lines, first = inspect.getsourcelines(f)
    line = next((first + n for n, text in enumerate(lines) if "prange(" in text), r"\d+")
    pair = Duplicated(x, np.zeros_like(x) if shadow is None else shadow)
    text = enzpy.source(enzpy.ReverseWithPrimal, f, pair, *map(Const, rest))
    found = {}
    for node in ast.parse(text).body:
        sweep = re.search(rf"_line{line}_(forward|reverse|both)", getattr(node, "name", ""))
        if sweep and ast.unparse(call := node.decorator_list[0]).startswith("in_threads"):
            options = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
            found.setdefault(sweep[1], {}).update(options)
    return found
