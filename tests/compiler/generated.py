"""Reads the code that the compiler writes."""

import numpy as np

import enzpy
from enzpy import Const, Duplicated, Reverse


def code(f, x, *rest, mode=Reverse, annotation=Duplicated):
    """The statements of the generated kernels, before any is cut into parts for threads."""
    with enzpy.settings.override(threads=False):
        text = enzpy.source(mode, f, annotation(x, np.zeros_like(x)), *map(Const, rest))
    kernels = text[text.index("@kernel") : text.index("def run")]
    return [line for line in kernels.splitlines() if not line.lstrip().startswith("#")]


def count(lines, text):
    return sum(text in line for line in lines)
