"""Calls of the functions that `inactive` and `with_partials` have wrapped."""

from typing import Any

from enzpy.data import forms, kinds
from enzpy.frontend.lowering import REFUSED, Lowering
from enzpy.frontend.objects import snapshots
from enzpy.frontend.python import known, objects
from enzpy.frontend.routines import regions
from enzpy.frontend.routines.either_way import (
    Options,
    after_forward,
    as_part_of_a_rule,
    compiled,
    is_outside,
)
from enzpy.frontend.routines.nested import Keywords
from enzpy.frontend.routines.regions import floats_in, map_floats
from enzpy.ir.nodes import const
from enzpy.ir.types import FLOAT, ScalarType
from enzpy.library import storing
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.convert import as_scalar
from enzpy.library.registry import call
from enzpy.library.values import (
    Refusal,
    Scalar,
    Symbol,
    is_none,
    literal,
)
from enzpy.marks.annotations import stop_gradient


def inactive(
    c: Lowering, f: Symbol, _: Any, options: Options, args: list[Symbol], keywords: Keywords
) -> Symbol:
    function, is_used = getattr(f, "object", None), c.is_used
    kind = kinds.kind_of(function)
    form = options.get("returns", known.annotated_form(function))
    is_jitted = isinstance(kind, kinds.FunctionKind) and kind.jitted
    is_untyped = is_used and form == "object" and "returns" not in options
    if not objects.is_object(f) and (is_jitted or is_untyped or not is_outside(f)):
        first = len(c.block.ops)
        stopped = [_stopped(c, snapshots.as_values(c, arg)) for arg in args]
        named = {name: _stopped(c, snapshots.as_values(c, x)) for name, x in keywords.items()}
        found = compiled(c, f, stopped, named) if is_outside(f) else c.call(f, stopped, named)
        if found is not None:
            sources = regions.sources_of(c, found, (), (), first)
            copies = map_floats(_stopped(c, found), lambda leaf: regions.owned(c, leaf))
            floats = [x.element.is_float for x in regions.arrays_in(found)]
            sources = [each * is_copy for each, is_copy in zip(sources, floats, strict=True)]
            regions.require_unshared(c, "an inactive function", copies, sources)
            return snapshots.revived(c, copies)
    promised: dict[str, Any] = {
        "effect": "inactive",
        **({"form": form} if form != "object" else {}),
    }
    return objects.call(c, f, args, keywords, is_used, options.get("name", ""), **promised)


def _stopped(c: Lowering, value: Symbol) -> Symbol:
    return map_floats(value, lambda leaf: call(c, stop_gradient, leaf))


def with_partials(
    c: Lowering,
    f: Symbol,
    partials: list[Symbol],
    options: Options,
    args: list[Symbol],
    keywords: Keywords,
) -> Symbol:
    name = options["name"]
    if keywords or len(args) != len(partials):
        raise Refusal(
            f"`{name}` has {len(partials)} partial derivatives, so it takes as many arguments",
            "Pass each by position.",
        )
    element = storing.common_element(c, args)
    element = element if element.is_float else FLOAT
    rank = max(storing.to_array(c, arg).rank if storing.is_array_like(arg) else 0 for arg in args)
    is_weak = all(getattr(arg, "weak", False) for arg in args)
    zero = element.numpy.type(0)
    form = (
        ("array", element.name, rank) if rank else forms.form_of(zero.item() if is_weak else zero)
    )
    with c.setting(modes=()):
        value = as_part_of_a_rule(c, f, name, [_stopped(c, arg) for arg in args], form)
    if rank and value is not REFUSED and getattr(value, "rank", 0) != rank:
        problem = f"`{name}` does not act element by element, so it has no partials"
        raise Refusal(problem, "Use `enzpy.with_rules`.")
    varied = [place for place, arg in enumerate(args) if floats_in(arg)] * bool(c.modes)
    if not varied:
        return value
    with c.setting(modes=after_forward(c.modes)):
        slopes = [
            literal(0.0)
            if is_none(partials[place])
            else as_part_of_a_rule(
                c, partials[place], f"a partial derivative of {name}", args, form
            )
            for place in varied
        ]
    missing = c.describe(
        f"`{name}` has no derivative by an argument that carries one",
        "Give that partial derivative, or apply `stop_gradient` to the argument.",
    )

    captures = c.describe(
        f"`{name}` reads a global that carries derivatives", "Pass that value as an argument."
    )

    def formula(result: Symbol, *operands: Symbol) -> Symbol:
        plain = as_scalar(c, result)
        parts = [plain.value, *(as_scalar(c, x).value for x in operands)]
        to: ScalarType = plain.type if plain.type.is_float else element
        if any(part.scalar_type.is_complex for part in parts[1::2]) and not to.is_complex:
            problem = f"`{name}` takes a complex number and gives a real one, so it has no partials"
            raise Refusal(problem, "Use `enzpy.with_rules`.")
        parts = [c.cast(part, to) for part in parts]
        for number, place in enumerate(varied):
            if is_none(partials[place]):
                parts[1 + 2 * number] = c("barred", parts[1 + 2 * number], refusal=missing)
        # The arguments were stopped, so a derivative that the value has came another way.
        parts += [c("barred", parts[0], refusal=captures), const(1, to)]
        return Scalar(c("sloped", *parts), plain.weak)

    pairs = (x for place, slope in zip(varied, slopes, strict=True) for x in (args[place], slope))
    found: Symbol = elementwise(c, formula, value, *pairs)
    return found
