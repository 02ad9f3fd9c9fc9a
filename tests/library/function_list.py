"""Writes docs/functions.md from the registry."""

import builtins
import cmath
import math
import operator
import sys
from collections import defaultdict
from functools import partial
from types import ModuleType

import numpy as np
import scipy

import enzpy.frontend.trace  # noqa: F401  (it fills the registry)
from enzpy.library import registry, science
from enzpy.library.complexes.declared import declared

science.load_every_part()

# Each heading lists the modules of enzpy.library whose meanings go under it.
_TOPICS = {
    "Making arrays": "creation ufuncs ranges grids index_tricks tapers",
    "Shapes and types": "attributes dtypes classes",
    "Elementwise": "elementwise pointwise comparing components",
    "Reductions and scans": "reductions ufunc_methods ignoring_nan",
    "Statistics": "averages quantiles histograms",
    "Products and norms": "products einsum vectors norms diagonals",
    "Reshaping": "reshaping rearranging windows",
    "Joining and splitting": "joining splitting editing repeating padding",
    "Indexing": "taking putting positions flat",
    "Sorting, searching and sets": "sorting searching sets",
    "Calculus and signals": "differences interpolation convolution",
    "Polynomials": "polynomials",
    "The modules of `np.polynomial`": "series",
    "Functions of functions": "applying",
    "Linear algebra and Fourier transforms": "writing",
}
_HEADINGS = {module: heading for heading, modules in _TOPICS.items() for module in modules.split()}
_SERIES = [module for module in vars(np.polynomial).values() if isinstance(module, ModuleType)]
_NUMPY = [
    ("", np),
    ("linalg.", np.linalg),
    ("fft.", np.fft),
    ("lib.stride_tricks.", np.lib.stride_tricks),
    *(("", module) for module in _SERIES),
]
_PYTHON = {"Built in": builtins, "`math`": math, "`cmath`": cmath, "`operator`": operator}
_SCIPY = [scipy.linalg, scipy.fft, scipy.special, scipy.sparse, scipy.sparse.linalg]
_NUMPY_VERSION = np.lib.NumpyVersion(np.__version__)
VERSIONS = (
    f"Python {sys.version_info.major}.{sys.version_info.minor}, "
    f"NumPy {_NUMPY_VERSION.major}.{_NUMPY_VERSION.minor} "
    f"and SciPy {'.'.join(scipy.__version__.split('.')[:2])}"
)
_INTRODUCTION = f"""\
# Functions

The library functions that enzpy compiles, with the arguments that each accepts. Any other function
or argument is refused, with its line. So are a few values of these arguments, such as
`mode="raw"` in `qr`. Distributions and the methods of sparse matrices are on the
[page of the scientific library](science.md).

A name with no dot in front is in `np`. `.name()` is a method of arrays, whose first argument here
is the array itself, and `ufunc` stands for any elementwise ufunc.

Names in **bold** also take complex numbers. The others refuse a complex operand, `out` or `dtype`.
A method of a ufunc takes them if the ufunc does.

This page is generated from the registry, with {VERSIONS}:

```
ENZPY_UPDATE_GOLDEN=1 pytest tests/library/test_registry.py
```
"""


def _registered_in(module):
    return [
        (name, value)
        for name, value in sorted(vars(module).items())
        if not name.startswith("_") and callable(value) and value in registry.FUNCTIONS
        if value is not np.errstate
    ]


def numpy_functions():
    """Each public name that has a meaning, with its function."""
    found = [(prefix + name, f) for prefix, home in _NUMPY for name, f in _registered_in(home)]
    return list(dict.fromkeys(found))


def scipy_functions():
    return [(home.__name__, name, f) for home in _SCIPY for name, f in _registered_in(home)]


def numpy_subscripts():
    return [(name, x) for name, x in sorted(vars(np).items()) if id(x) in registry.SUBSCRIPTS]


def _heading(meaning):
    function = meaning.func if isinstance(meaning, partial) else meaning
    module = function.__globals__["__name__"].rpartition(".")[2]
    assert module in _HEADINGS, f"give the module `{module}` a place in _TOPICS"
    return _HEADINGS[module]


def _arguments(meaning, skipped=1):
    parameters = list(registry.signature(meaning).parameters.values())[skipped:]
    stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}
    return ", ".join(stars.get(each.kind.name, "") + each.name for each in parameters)


def _entries():
    """The meaning, the spelling and the arguments of each."""
    for name, function in numpy_functions():
        yield registry.FUNCTIONS[function], name, _arguments(registry.FUNCTIONS[function])
    for name, meaning in sorted(registry.ARRAY_METHODS.items()):
        yield meaning, f".{name}()", _arguments(meaning)
    for name, meaning in sorted(registry.UFUNC_METHODS.items()):
        yield meaning, f"ufunc.{name}", _arguments(meaning, skipped=2)
    for name, meaning in sorted(registry.ARRAY_ATTRIBUTES.items()):
        yield meaning, f".{name}", ""
    for name, trick in numpy_subscripts():
        yield registry.SUBSCRIPTS[id(trick)], f"{name}[...]", ""


def _quoted(meaning, name):
    is_gated = not name.endswith("]") and meaning not in registry.ARRAY_ATTRIBUTES.values()
    takes_complex = meaning in declared() or meaning in registry.TAKE_COMPLEX
    is_sparse = meaning in registry.TAKE_OBJECTS and hasattr(meaning, "source")
    return f"**`{name}`**" if takes_complex or is_sparse or not is_gated else f"`{name}`"


def _listed(names):
    return ", ".join(dict.fromkeys(names))


def page():
    topics = {heading: defaultdict(list) for heading in _TOPICS}
    for meaning, name, arguments in _entries():
        topics[_heading(meaning)][arguments].append(_quoted(meaning, name))
    for home, name, function in scipy_functions():
        meaning, groups = (
            registry.FUNCTIONS[function],
            topics.setdefault(f"`{home}`", defaultdict(list)),
        )
        groups[_arguments(meaning)].append(_quoted(meaning, name))
    lines = [_INTRODUCTION]
    for heading, groups in topics.items():
        lines += [f"## {heading}", "", "| Functions | Arguments |", "|---|---|"]
        for arguments, names in groups.items():
            lines.append(f"| {_listed(names)} | {arguments and f'`{arguments}`'} |")
        lines.append("")
    lines += ["## Python's own", "", "| Module | Functions |", "|---|---|"]
    for title, module in _PYTHON.items():
        names = (_quoted(registry.FUNCTIONS[f], name) for name, f in _registered_in(module))
        lines.append(f"| {title} | {_listed(names)} |")
    return "\n".join([*lines, ""])
