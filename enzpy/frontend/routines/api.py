"""What enzpy's own functions mean when the differentiated function calls them."""

import ast
from dataclasses import replace
from functools import partial
from typing import Any

from enzpy.data import forms, kinds, vectors
from enzpy.errors import ArgumentError
from enzpy.frontend.checkpoints import within_budget
from enzpy.frontend.heap.lessons import cure
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import snapshots
from enzpy.frontend.routines import (
    autodiff,  # noqa: F401  (it registers its meanings)
    either_way,
    rules,
    wrappers,
)
from enzpy.frontend.routines.gradients import gradient_function
from enzpy.frontend.routines.meanings import (
    MEANINGS,
    Meaning,
    as_function,
    means,
)
from enzpy.ir.nodes import FALSE
from enzpy.library import storing
from enzpy.library.context import known
from enzpy.library.references import Ref
from enzpy.library.values import Array, Method, Refusal, Static, Symbol, Tuple

_WRAPPERS: dict[str, Meaning] = {
    "inactive": wrappers.inactive,
    "with_partials": wrappers.with_partials,
    "with_rules": rules.with_rules,
    "budget": within_budget,
}


def meaning_of(function: Any) -> Meaning | None:
    name = kinds.library_name(function) or ""
    return MEANINGS.get(name.rpartition(".")[2]) if name.startswith("enzpy.") else None


def from_recipe(c: Lowering, callee: Static) -> Symbol:
    """The function that `grad`, `inactive` or the like made."""
    recipe = c.environment.read_from(callee, "attribute", kinds.RECIPE, "f")
    assert isinstance(recipe, Tuple)
    text, f, *others = recipe.items
    options = ast.literal_eval(known(c, text, "a recipe"))
    kind = options.pop("kind")
    if kind == "unflatten":
        return Method(f, partial(_unflatten, **options), "`unflatten`", takes_objects=True)
    if kind == "grad":
        return gradient_function(f, **options)
    meaning = _WRAPPERS[kind]
    made = as_function(
        options["name"], lambda c, *a, **k: meaning(c, f, others, options, list(a), k)
    )
    return replace(made, takes_objects=kind in ("inactive", "budget"))


def _unflatten(
    c: Lowering, template: Symbol, vector: Symbol, /, size: int, is_a_tree: bool
) -> Symbol:
    """What the structure holds twice is made twice, so then it may not be written."""
    array = storing.to_array(c, snapshots.plain(c, vector))
    fits = c("eq", array.shape[0], size) if array.rank == 1 else FALSE
    c.raise_unless(fits, ArgumentError, f"the vector must have shape ({size},)")

    def filled(value: Symbol) -> Symbol:
        if not isinstance(value, Tuple):
            return value
        if value.container == "_Fields":
            raise Refusal("`unflatten` cannot make a structured array here", "Call it outside.")
        if value.container != vectors.Piece.__name__:
            return replace(value, items=tuple(map(filled, value.items)))
        found = c.inline(vectors.cut, array, *value.items)
        return (
            replace(found, writable=FALSE) if isinstance(found, Array) and not is_a_tree else found
        )

    def keeps(part: Symbol) -> None:
        if snapshots.is_in_memory(c, part) and isinstance(part, Ref) and part.path:
            c.lessons.learn(cure("unpacked", part.path))

    return snapshots.revived(c, filled(snapshots.whole(c, template, keeps)), sealed=not is_a_tree)


@means("inactive")
def _inactive(c: Lowering, fn: Symbol, returns: Symbol | None = None) -> Symbol:
    options = {} if returns is None else {"returns": _form_of(returns)}
    made = as_function(
        "inactive", lambda c, *a, **k: wrappers.inactive(c, fn, [], options, list(a), k)
    )
    return replace(made, takes_objects=True)


def _form_of(example: Symbol) -> forms.Form:
    if isinstance(example, Tuple):
        return "tuple", *map(_form_of, example.items)
    return (
        forms.form_of(example.object)
        if isinstance(example, Static)
        else either_way.form_of(example)
    )
