"""`np.einsum`: its two spellings of subscripts, and diagonals."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from enzpy.library import lengths, views
from enzpy.library.arrays.arguments import FALSE_, deliver
from enzpy.library.arrays.contraction import Factor, contract
from enzpy.library.arrays.products import product_type
from enzpy.library.context import Context, known
from enzpy.library.registry import implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Static, Symbol, is_none

Term = list[Any]  # labels, and at most one Ellipsis


def _term(text: str) -> Term:
    if not re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", text):
        raise Raises(ValueError, f"invalid subscripts {text!r} in einstein sum")
    return [... if letter == "." else letter for letter in text.replace("...", ".")]


def _parse(
    c: Context, args: tuple[Symbol, ...]
) -> tuple[tuple[Symbol, ...], list[Term], Term | None]:
    """The operands, their terms, and the output's if it is given."""
    if args and isinstance(args[0], Static) and type(args[0].object) is str:
        inputs, arrow, output = args[0].object.replace(" ", "").partition("->")
        return args[1:], list(map(_term, inputs.split(","))), _term(output) if arrow else None
    terms = [list(known(c, term, "a list of subscripts")) for term in args[1::2]]
    last = list(known(c, args[-1], "a list of subscripts")) if len(args) % 2 else None
    return args[: 2 * len(terms) : 2], terms, last


def _spelled_out(term: Term, extra: int) -> list[Hashable]:
    """`...` stands for `extra` labels, which count from its end."""
    dots = [(..., place) for place in range(-extra, 0)]
    return [label for item in term for label in (dots if item is ... else [item])]


def _factor(c: Context, array: Array, term: Term) -> Factor:
    labels = _spelled_out(term, array.rank - len(term) + 1)
    if len(labels) != array.rank:
        raise Raises(ValueError, "an operand's rank does not match its subscripts in einstein sum")
    distinct = list(dict.fromkeys(labels))
    axes = []
    for label in distinct:
        along = [axis for axis, other in enumerate(labels) if other == label]
        for axis in along:
            problem = "the axes of a diagonal differ in length"
            lengths.require_equal(c, array.shape[along[0]], array.shape[axis], problem)
        axes.append((along, array.shape[along[0]]))
    return Factor(views.combined(c, array, axes) if distinct != labels else array, distinct)


@implements(np.einsum, exact_layout=True)
def _einsum(
    c: Context, *args: Symbol, out: Symbol = NONE, dtype: Symbol = NONE, optimize: Symbol = FALSE_
) -> Symbol:
    """`optimize` changes nothing: operands are always contracted in pairs."""
    operands, terms, wanted = _parse(c, args)
    if not operands or len(operands) != len(terms):
        raise Raises(ValueError, "the operands do not match the subscripts in einstein sum")
    factors = [_factor(c, to_array(c, x), term) for x, term in zip(operands, terms, strict=True)]
    labels = {label for factor in factors for label in factor.labels}
    if wanted is None:
        counts = Counter(label for term in terms for label in term if label is not ...)
        wanted = [..., *sorted(label for label, count in counts.items() if count == 1)]
    extra = sum(type(label) is tuple for label in labels)
    output = _spelled_out(wanted, extra)
    if len(set(output)) < len(output) or not labels >= set(output) or (extra and ... not in wanted):
        raise Raises(ValueError, "invalid output subscripts in einstein sum")
    if len(factors) == 1 and len(output) == len(labels) and is_none(out):
        return views.scalar_if_0d(c, factors[0].aligned(c, output))
    type_ = product_type(c, dtype, *(factor.array for factor in factors))
    result = contract(c, factors, output, type_)
    return deliver(
        c, replace(result, order_known=False) if isinstance(result, Array) else result, out
    )
