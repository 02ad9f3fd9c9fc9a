"""What enzpy's own functions mean when the differentiated function calls them."""

import ast
from typing import Any

from enzpy import forms, kinds
from enzpy.frontend.lowering import Lowering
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
from enzpy.library.values import (
    Static,
    Symbol,
    Tuple,
    known,
)

_WRAPPERS: dict[str, Meaning] = {
    "inactive": wrappers.inactive,
    "with_partials": wrappers.with_partials,
    "with_rules": rules.with_rules,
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
    if kind == "grad":
        return gradient_function(f, **options)
    meaning = _WRAPPERS[kind]
    return as_function(
        options["name"], lambda c, *a, **k: meaning(c, f, others, options, list(a), k)
    )


@means("inactive")
def _inactive(c: Lowering, fn: Symbol, returns: Symbol | None = None) -> Symbol:
    options = {} if returns is None else {"returns": _form_of(returns)}
    return as_function(
        "inactive", lambda c, *a, **k: wrappers.inactive(c, fn, [], options, list(a), k)
    )


def _form_of(example: Symbol) -> forms.Form:
    if isinstance(example, Tuple):
        return "tuple", *map(_form_of, example.items)
    return (
        forms.form_of(example.object)
        if isinstance(example, Static)
        else either_way.form_of(example)
    )
