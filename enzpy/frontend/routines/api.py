"""What enzpy's own functions mean when the differentiated function calls them."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from enzpy import annotations, forms, kinds
from enzpy.annotations import Active, Const, Duplicated, DuplicatedNoNeed, Mode
from enzpy.frontend.annotated import Annotated
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.routines import either_way, regions, rules, wrappers
from enzpy.frontend.routines.nested import Inner, conformed
from enzpy.frontend.routines.regions import Leaf, floats_in, map_floats
from enzpy.ir.nodes import ZERO, const
from enzpy.library import storing, views
from enzpy.library.registry import call
from enzpy.library.values import (
    NONE,
    Array,
    Method,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    known,
    literal,
)

Meaning = Callable[..., Symbol]
MEANINGS: dict[str, Meaning] = {}  # by name, as the functions themselves are in a higher layer
_WRAPPERS: dict[str, Meaning] = {
    "inactive": wrappers.inactive,
    "with_partials": wrappers.with_partials,
    "with_rules": rules.with_rules,
}
_ZERO, _FALSE, _ONE = literal(0), literal(False), literal(1.0)


def _means(*names: str) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        MEANINGS.update(dict.fromkeys(names, meaning))
        return meaning

    return register


def meaning_of(function: Any) -> Meaning | None:
    name = kinds.library_name(function) or ""
    return MEANINGS.get(name.rpartition(".")[2]) if name.startswith("enzpy.") else None


def _function(name: str, body: Meaning) -> Method:
    return Method(NONE, lambda c, _, /, *args, **keywords: body(c, *args, **keywords), f"`{name}`")


def from_recipe(c: Lowering, callee: Static) -> Symbol:
    """The function that `grad`, `inactive` or the like made."""
    recipe = c.environment.read_from(callee, "attribute", kinds.RECIPE, "f")
    assert isinstance(recipe, Tuple)
    text, f, *others = recipe.items
    options = ast.literal_eval(known(c, text, "a recipe"))
    kind = options.pop("kind")
    if kind == "grad":
        return _gradient_function(f, **options)
    meaning = _WRAPPERS[kind]
    return _function(options["name"], lambda c, *a, **k: meaning(c, f, others, options, list(a), k))


@_means("inactive")
def _inactive(c: Lowering, fn: Symbol, returns: Symbol | None = None) -> Symbol:
    options = {} if returns is None else {"returns": _form_of(returns)}
    return _function(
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


def _register_annotation(cls: type) -> None:
    def plain(c: Lowering, val: Symbol) -> Symbol:
        return Annotated(cls, val)

    def shadowed(c: Lowering, val: Symbol, dval: Symbol) -> Symbol:
        return Annotated(cls, val, dval)

    MEANINGS[cls.__name__] = shadowed if issubclass(cls, annotations.Shadowed) else plain


for _cls in (Const, Active, Duplicated, DuplicatedNoNeed):
    _register_annotation(_cls)


def _zero(c: Lowering, leaf: Leaf) -> Symbol:
    if isinstance(leaf, Scalar):
        return Scalar(const(0, leaf.type), leaf.weak)
    zeros: Symbol = call(c, np.zeros_like, leaf)
    return zeros


@_means("make_zero")
def _make_zero(c: Lowering, x: Symbol) -> Symbol:
    arrays = [leaf for leaf in floats_in(x) if isinstance(leaf, Array)]
    for place, array in enumerate(arrays):
        for other in arrays[:place]:
            regions.require_apart(c, array, other, "shadows that overlap are not supported here")
    return map_floats(x, lambda leaf: _zero(c, leaf))


@_means("make_zero_")
def _make_zero_in_place(c: Lowering, dx: Symbol) -> Symbol:
    for leaf in floats_in(dx):
        _overwrite(c, leaf, _ZERO)
    return NONE


def _overwrite(c: Lowering, target: Symbol, value: Symbol) -> None:
    if not isinstance(target, Array):
        raise Refusal("a number cannot be updated in place", "Use `Active`, or an array.")
    views.require_writable(c, target)
    storing.assign(c, target, value)


def _unit_seeds(c: Lowering, inner: Inner, has_aux: bool = False) -> list[Leaf | None]:
    value, rest = inner.value, 0
    if has_aux:
        if not isinstance(value, Tuple) or len(value.items) != 2:
            raise Raises(TypeError, "with has_aux, the function must return (value, aux)")
        rest = len(floats_in(value.items[1]))
        value = value.items[0]
    element = value.element if isinstance(value, Array) else getattr(value, "type", None)
    if element is None or element.is_complex or getattr(value, "rank", 0):
        raise Raises(TypeError, f"a gradient needs a real scalar result, not {value.describe()}")
    return [*conformed(c, value, _ONE, "the seed"), *[None] * rest]


def _require_floats(value: Symbol) -> None:
    if not floats_in(value):
        raise Raises(TypeError, f"cannot differentiate by {value.describe()}: pass a float")


def _gradient_function(f: Symbol, argnums: Any, with_value: bool, has_aux: bool) -> Method:
    def differentiated(c: Lowering, /, *args: Symbol, **keywords: Symbol) -> Symbol:
        asked = argnums if isinstance(argnums, tuple) else (argnums,)
        if not all(-len(args) <= number < len(args) for number in asked):
            problem = f"argnums is {argnums!r}, but there are {len(args)} positional arguments"
            raise Refusal(problem, "Pass the differentiated arguments by position.")
        places = [number % len(args) for number in asked]
        for place in places:
            _require_floats(args[place])
        inner = Inner(c, f, args, keywords, [n in places for n in range(len(args))], "reverse")
        derivs = inner.by_argument(inner.cotangents(_unit_seeds(c, inner, has_aux)))
        found = Tuple(tuple(derivs[place] for place in places))
        gradient = found if isinstance(argnums, tuple) else found.items[0]
        return Tuple((inner.value, gradient)) if with_value else gradient

    return _function("grad", differentiated)


@_means("grad")
def _grad(c: Lowering, f: Symbol, argnums: Symbol = _ZERO) -> Symbol:
    return _gradient_function(f, known(c, argnums, "`argnums`"), False, False)


@_means("value_and_grad")
def _value_and_grad(
    c: Lowering, f: Symbol, argnums: Symbol = _ZERO, has_aux: Symbol = _FALSE
) -> Symbol:
    return _gradient_function(
        f, known(c, argnums, "`argnums`"), True, known(c, has_aux, "`has_aux`")
    )


def _bare_or_const(args: Sequence[Symbol]) -> tuple[list[Symbol], list[bool]]:
    if any(isinstance(arg, Annotated) and arg.cls is not Const for arg in args):
        raise Raises(TypeError, "pass each argument bare or as Const")
    values = [arg.val if isinstance(arg, Annotated) else arg for arg in args]
    return values, [not isinstance(arg, Annotated) and bool(floats_in(arg)) for arg in args]


def _mode_of(given: Symbol, default: Mode | None = None) -> Mode:
    mode = given.object if isinstance(given, Static) and isinstance(given.object, Mode) else default
    if mode is None or mode.split or mode.holomorphic:
        raise Refusal(
            "this mode is not supported inside a differentiated function",
            "Use Forward or Reverse, with or without the primal.",
        )
    return mode


def _with_mode(call: Sequence[Symbol], default: Mode) -> tuple[Mode, Symbol, Sequence[Symbol]]:
    has_mode = isinstance(call[0], Static) and isinstance(call[0].object, Mode)
    return _mode_of(call[0], default), call[has_mode], call[1 + has_mode :]


def _derivs_and_value(mode: Mode, derivs: Sequence[Symbol], value: Symbol) -> Symbol:
    found = Tuple(tuple(derivs))
    return (
        Tuple((found, value), "GradientAndValue", ("derivs", "val")) if mode.with_primal else found
    )


@_means("gradient")
def _gradient(c: Lowering, first: Symbol, /, *rest: Symbol, chunk: Symbol = NONE) -> Symbol:
    mode, f, args = _with_mode((first, *rest), annotations.Reverse)
    if mode.forward:
        return _jacobian(c, first, *rest)
    values, active = _bare_or_const(args)
    inner = Inner(c, f, values, {}, active, "reverse")
    derivs = inner.by_argument(inner.cotangents(_unit_seeds(c, inner)))
    return _derivs_and_value(mode, derivs, inner.value)


@_means("vjp")
def _vjp(c: Lowering, f: Symbol, /, *args: Symbol) -> Symbol:
    values, active = _bare_or_const(args)
    inner = Inner(c, f, values, {}, active, "reverse")
    inner.keep()

    def pullback(c: Lowering, seed: Symbol = NONE, /) -> Symbol:
        seeds = (
            _unit_seeds(c, inner) if is_none(seed) else conformed(c, inner.value, seed, "the seed")
        )
        return Tuple(tuple(inner.by_argument(inner.cotangents(seeds))))

    return Tuple((inner.value, _function("pullback", pullback)))


@_means("jvp")
def _jvp(c: Lowering, f: Symbol, primals: Symbol, tangents: Symbol, /) -> Symbol:
    if not isinstance(primals, Tuple) or len(primals.items) != len(getattr(tangents, "items", ())):
        raise Raises(TypeError, "jvp takes a tuple of arguments and a tuple of their tangents")
    assert isinstance(tangents, Tuple)
    values, active = _bare_or_const(primals.items)
    directions = []
    for place, (value, tangent) in enumerate(zip(values, tangents.items, strict=True)):
        if floats_in(tangent) and not isinstance(primals.items[place], Annotated):
            _require_floats(value)
        active[place] &= not is_none(tangent)
        directions += conformed(c, value, tangent, "a tangent") if active[place] else []
    inner = Inner(c, f, values, {}, active, "forward")
    return Tuple((inner.value, inner.by_result(inner.tangents(directions))))


def _gradient_in_first(f: Symbol, rest: Sequence[Symbol]) -> Method:
    gradient, values = _gradient_function(f, 0, False, False), _bare_or_const(rest)[0]
    return _function("grad", lambda c, x: c.call(gradient, [x, *values]))


@_means("hvp")
def _hvp(c: Lowering, f: Symbol, x: Symbol, v: Symbol, /, *rest: Symbol) -> Symbol:
    found = _jvp(c, _gradient_in_first(f, rest), Tuple((x,)), Tuple((v,)))
    assert isinstance(found, Tuple)
    return found.items[1]


@_means("hessian")
def _hessian(c: Lowering, f: Symbol, x: Symbol, /, *rest: Symbol, chunk: Symbol = NONE) -> Symbol:
    _require_floats(x)
    found = _jacobian(c, _gradient_in_first(f, rest), x)
    assert isinstance(found, Tuple)
    return found.items[0]


@_means("jacobian")
def _jacobian(c: Lowering, first: Symbol, /, *rest: Symbol, chunk: Symbol = NONE) -> Symbol:
    """One pass for each column, or for each row."""
    mode, f, args = _with_mode((first, *rest), annotations.Forward)
    values, active = _bare_or_const(args)
    inner = Inner(c, f, values, {}, active, "forward" if mode.forward else "reverse")
    outputs = floats_in(inner.value)
    if any(storing.natural_element(c, x).is_complex for x in (*outputs, *inner.inputs)):
        problem = "a complex Jacobian is not supported inside a differentiated function"
        raise Refusal(problem, "Use `jvp` or `vjp`.")
    blocks = [[_block(c, output, x) for x in inner.inputs] for output in outputs]
    seeded = inner.inputs if mode.forward else outputs
    for number, leaf in enumerate(seeded):
        shape = getattr(leaf, "shape", ())
        with c.nest(shape, mark="serial") as index:
            seeds = floats_in(*(_zero(c, x) for x in seeded))
            if isinstance(unit := seeds[number], Array):
                views.write(c, unit, index, const(1, unit.element))
            else:
                seeds[number] = replace(unit, value=const(1, unit.type))
            found = inner.tangents(seeds) if mode.forward else inner.cotangents(seeds)
            for other, part in enumerate(found):
                block = blocks[other][number] if mode.forward else blocks[number][other]
                storing.assign(c, _slice_at(c, block, index, mode.forward), part, fresh=True)
    rows = [inner.by_argument([views.scalar_if_0d(c, block) for block in row]) for row in blocks]
    derivs = [
        inner.by_result([row[place] for row in rows]) if each else NONE
        for place, each in enumerate(active)
    ]
    return _derivs_and_value(mode, derivs, inner.value)


def _block(c: Lowering, output: Leaf, given: Leaf) -> Array:
    shape = (*getattr(output, "shape", ()), *getattr(given, "shape", ()))
    return views.allocate(c, storing.natural_element(c, given), shape, zeroed=True)


def _slice_at(c: Lowering, block: Array, index: list[Any], is_last: bool) -> Array:
    """`block[..., *index]`, or `block[*index]`."""
    free = [ZERO] * (block.rank - len(index))
    axes = range(len(free)) if is_last else range(len(index), block.rank)
    origin = [*free, *index] if is_last else [*index, *free]
    return views.view(c, block, origin, [(axis, const(1), block.shape[axis]) for axis in axes])


@_means("autodiff", "autodiff_deferred")
def _autodiff(c: Lowering, mode: Symbol, f: Symbol, *args: Symbol, seed: Symbol = NONE) -> Symbol:
    chosen, returns = _mode_of(mode), None
    if args and isinstance(args[0], Static) and isinstance(args[0].object, type):
        returns, args = args[0].object, args[1:]
    if any(not isinstance(arg, Annotated) and floats_in(arg) for arg in args):
        raise Raises(TypeError, "an argument holds floats, so say what it is: Const or Duplicated")
    given = [arg if isinstance(arg, Annotated) else Annotated(Const, arg) for arg in args]
    active = [arg.cls is not Const for arg in given]
    shadows: list[Leaf | None] = []
    for arg in (arg for arg in given if arg.cls is not Const):
        _require_floats(arg.val)
        has_array, has_scalar = (
            any(isinstance(x, cls) for x in floats_in(arg.val)) for cls in (Array, Scalar)
        )
        if (
            (has_array or chosen.forward)
            if arg.cls is Active
            else has_scalar and not chosen.forward
        ):
            raise Raises(TypeError, f"{arg.val.describe()} cannot be {arg.cls.__name__} here")
        shadows += _shadows_of(c, arg)
    arrays = [x for x in shadows if isinstance(x, Array)]
    for place, shadow in enumerate(arrays):
        for other in (
            *arrays[:place] * (not chosen.forward),
            *regions.arrays_in(*(x.val for x in given)),
        ):
            regions.require_apart(c, shadow, other, "a shadow may share memory with another array")
    f = f.val if isinstance(f, Annotated) else f
    mode_name = "forward" if chosen.forward else "reverse"
    inner = Inner(c, f, [arg.val for arg in given], {}, active, mode_name, in_place=True)
    run = _in_forward_mode if chosen.forward else _in_reverse_mode
    found = run(c, inner, shadows, returns is not Const, seed)
    if not chosen.forward:
        pairs = zip(given, found.items, strict=True)  # type: ignore[attr-defined]
        found = Tuple(tuple(x if arg.cls is Active else NONE for arg, x in pairs))
    return Tuple((found, inner.value) if chosen.with_primal else (found,))


def _shadows_of(c: Lowering, arg: Annotated) -> list[Leaf | None]:
    """The shadow of each float: the very array, or a number in the right type."""
    if arg.dval is None:
        return [None] * len(floats_in(arg.val))
    converted = conformed(c, arg.val, arg.dval, "a shadow")
    originals = iter(x for x in floats_in(arg.dval) if isinstance(x, Array))
    found = [next(originals, None) if isinstance(x, Array) else x for x in converted]
    if any(
        isinstance(x, Array) and getattr(y, "element", None) != x.element
        for x, y in zip(converted, found, strict=True)
    ):
        raise Raises(TypeError, "a shadow must have the dtype of its array")
    return found


def _in_forward_mode(
    c: Lowering, inner: Inner, shadows: list[Any], has_result: bool, seed: Symbol
) -> Symbol:
    if not is_none(seed):
        raise Raises(TypeError, "forward mode takes no seed: the tangents go in the shadows")
    found = inner.tangents(shadows)
    count = len(found) - len(inner.finals)
    arrays = [x for x in shadows if isinstance(x, Array)]
    for place in sorted(inner.changed):
        _overwrite(c, arrays[place], found[count + place])
    return inner.by_result(found[:count]) if has_result else NONE


def _in_reverse_mode(
    c: Lowering, inner: Inner, shadows: list[Any], has_result: bool, seed: Symbol
) -> Symbol:
    seeds: list[Leaf | None] = [None] * len(floats_in(inner.value))
    if has_result and seeds:
        seeds[:] = (
            _unit_seeds(c, inner) if is_none(seed) else conformed(c, inner.value, seed, "the seed")
        )
    found = inner.cotangents([*seeds, *(x for x in shadows if x is not None)])
    for shadow, cotangent in zip(shadows, found, strict=True):
        if shadow is not None:
            _overwrite(c, shadow, cotangent)
    return Tuple(tuple(inner.by_argument(found)))
