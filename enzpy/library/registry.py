"""The tables of library functions. Each takes a `Context`, then its Python arguments."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from enzpy.library.context import Context
from enzpy.library.values import Symbol, literal

Meaning = Callable[..., Symbol]
F = TypeVar("F", bound=Meaning)

FUNCTIONS: dict[Any, Meaning] = {}
ARRAY_METHODS: dict[str, Meaning] = {}
ARRAY_ATTRIBUTES: dict[str, Meaning] = {}
UFUNC_METHODS: dict[str, Meaning] = {}  # these take the ufunc, as a `Static`
SUBSCRIPTS: dict[int, Meaning] = {}  # for objects such as `np.r_`, by id
# Compiled methods of the objects that otherwise stay in Python, by exact class and name. Each takes
# the object, and gives something to call, or None to leave it to Python.
OUTSIDE_METHODS: dict[tuple[type, str], Callable[..., Symbol | None]] = {}
EXACT_LAYOUT: set[Meaning] = set()
TAKE_OBJECTS: set[Meaning] = set()  # the others get what a list holds, in place of the list
TAKE_COMPLEX: set[Meaning] = set()  # besides those that `complexes/declared.py` names

LIBRARY_ADVICE = (
    "Write it with functions that enzpy supports, or compute it outside and pass it in."
)

signature = cache(inspect.signature)


def implements(
    *functions: Any, method: str = "", attribute: str = "", exact_layout: bool = False
) -> Callable[[F], F]:
    """Register a meaning. None stands for a function that this Python or NumPy does not have.

    `exact_layout` says that it sets the `order_known` of its new arrays itself. Otherwise that
    holds only where the operands and the result are all in C order.
    """

    def register(meaning: F) -> F:
        FUNCTIONS.update({function: meaning for function in functions if function is not None})
        ARRAY_METHODS.update(dict.fromkeys(method.split(), meaning))
        ARRAY_ATTRIBUTES.update(dict.fromkeys(attribute.split(), meaning))
        EXACT_LAYOUT.update([meaning] * exact_layout)
        return meaning

    return register


def call(c: Context, function: Any, /, *args: Any, **keywords: Any) -> Any:
    """One meaning's call of another. Arguments may be symbols, IR values or Python's own."""
    named = {name: literal(value) for name, value in keywords.items()}
    return FUNCTIONS[function](c, *map(literal, args), **named)


def composite(function: Callable[..., Any]) -> Meaning:
    """A meaning that is written as ordinary Python, which enzpy compiles."""

    def meaning(c: Context, *args: Symbol) -> Symbol:
        return c.inline(function, *args)

    return meaning
