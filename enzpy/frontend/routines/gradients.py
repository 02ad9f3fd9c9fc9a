"""`grad`, `jacobian` and their kin, called by a differentiated function."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from enzpy.frontend.annotated import Annotated
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.routines.meanings import (
    as_function,
    means,
    mode_of,
    require_floats,
    unit_seeds,
    zero_like,
)
from enzpy.frontend.routines.nested import Inner, conformed
from enzpy.frontend.routines.regions import Leaf, floats_in
from enzpy.ir.nodes import ZERO, const
from enzpy.library import storing, views
from enzpy.library.context import known
from enzpy.library.values import (
    NONE,
    Array,
    Method,
    Raises,
    Refusal,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)
from enzpy.marks import annotations
from enzpy.marks.annotations import Const, Mode

_ZERO, _FALSE = literal(0), literal(False)


def gradient_function(f: Symbol, argnums: Any, with_value: bool, has_aux: bool) -> Method:
    def differentiated(c: Lowering, /, *args: Symbol, **keywords: Symbol) -> Symbol:
        asked = argnums if isinstance(argnums, tuple) else (argnums,)
        if not all(-len(args) <= number < len(args) for number in asked):
            problem = f"argnums is {argnums!r}, but there are {len(args)} positional arguments"
            raise Refusal(problem, "Pass the differentiated arguments by position.")
        places = [number % len(args) for number in asked]
        for place in places:
            require_floats(args[place])
        inner = Inner(c, f, args, keywords, [n in places for n in range(len(args))], "reverse")
        derivs = inner.by_argument(inner.cotangents(unit_seeds(c, inner, has_aux)))
        found = Tuple(tuple(derivs[place] for place in places))
        gradient = found if isinstance(argnums, tuple) else found.items[0]
        return Tuple((inner.value, gradient)) if with_value else gradient

    return as_function("grad", differentiated)


@means("grad")
def _grad(c: Lowering, f: Symbol, argnums: Symbol = _ZERO) -> Symbol:
    return gradient_function(f, known(c, argnums, "`argnums`"), False, False)


@means("value_and_grad")
def _value_and_grad(
    c: Lowering, f: Symbol, argnums: Symbol = _ZERO, has_aux: Symbol = _FALSE
) -> Symbol:
    return gradient_function(
        f, known(c, argnums, "`argnums`"), True, known(c, has_aux, "`has_aux`")
    )


def _bare_or_const(args: Sequence[Symbol]) -> tuple[list[Symbol], list[bool]]:
    if any(isinstance(arg, Annotated) and arg.cls is not Const for arg in args):
        raise Raises(TypeError, "pass each argument bare or as Const")
    values = [arg.val if isinstance(arg, Annotated) else arg for arg in args]
    return values, [not isinstance(arg, Annotated) and bool(floats_in(arg)) for arg in args]


def _with_mode(call: Sequence[Symbol], default: Mode) -> tuple[Mode, Symbol, Sequence[Symbol]]:
    has_mode = isinstance(call[0], Static) and isinstance(call[0].object, Mode)
    return mode_of(call[0], default), call[has_mode], call[1 + has_mode :]


def _derivs_and_value(mode: Mode, derivs: Sequence[Symbol], value: Symbol) -> Symbol:
    found = Tuple(tuple(derivs))
    return (
        Tuple((found, value), "GradientAndValue", ("derivs", "val")) if mode.with_primal else found
    )


@means("gradient")
def _gradient(c: Lowering, first: Symbol, /, *rest: Symbol, chunk: Symbol = NONE) -> Symbol:
    mode, f, args = _with_mode((first, *rest), annotations.Reverse)
    if mode.forward:
        return _jacobian(c, first, *rest)
    values, active = _bare_or_const(args)
    inner = Inner(c, f, values, {}, active, "reverse")
    derivs = inner.by_argument(inner.cotangents(unit_seeds(c, inner)))
    return _derivs_and_value(mode, derivs, inner.value)


@means("vjp")
def _vjp(c: Lowering, f: Symbol, /, *args: Symbol) -> Symbol:
    values, active = _bare_or_const(args)
    inner = Inner(c, f, values, {}, active, "reverse")
    inner.keep()

    def pullback(c: Lowering, seed: Symbol = NONE, /) -> Symbol:
        seeds = (
            unit_seeds(c, inner) if is_none(seed) else conformed(c, inner.value, seed, "the seed")
        )
        return Tuple(tuple(inner.by_argument(inner.cotangents(seeds))))

    return Tuple((inner.value, as_function("pullback", pullback)))


@means("jvp")
def _jvp(c: Lowering, f: Symbol, primals: Symbol, tangents: Symbol, /) -> Symbol:
    if not isinstance(primals, Tuple) or len(primals.items) != len(getattr(tangents, "items", ())):
        raise Raises(TypeError, "jvp takes a tuple of arguments and a tuple of their tangents")
    assert isinstance(tangents, Tuple)
    values, active = _bare_or_const(primals.items)
    directions = []
    for place, (value, tangent) in enumerate(zip(values, tangents.items, strict=True)):
        if floats_in(tangent) and not isinstance(primals.items[place], Annotated):
            require_floats(value)
        active[place] &= not is_none(tangent)
        directions += conformed(c, value, tangent, "a tangent") if active[place] else []
    inner = Inner(c, f, values, {}, active, "forward")
    return Tuple((inner.value, inner.by_result(inner.tangents(directions))))


def _gradient_in_first(f: Symbol, rest: Sequence[Symbol]) -> Method:
    gradient, values = gradient_function(f, 0, False, False), _bare_or_const(rest)[0]
    return as_function("grad", lambda c, x: c.call(gradient, [x, *values]))


@means("hvp")
def _hvp(c: Lowering, f: Symbol, x: Symbol, v: Symbol, /, *rest: Symbol) -> Symbol:
    found = _jvp(c, _gradient_in_first(f, rest), Tuple((x,)), Tuple((v,)))
    assert isinstance(found, Tuple)
    return found.items[1]


@means("hessian")
def _hessian(c: Lowering, f: Symbol, x: Symbol, /, *rest: Symbol, chunk: Symbol = NONE) -> Symbol:
    require_floats(x)
    found = _jacobian(c, _gradient_in_first(f, rest), x)
    assert isinstance(found, Tuple)
    return found.items[0]


@means("jacobian")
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
            seeds = floats_in(*(zero_like(c, x) for x in seeded))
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
