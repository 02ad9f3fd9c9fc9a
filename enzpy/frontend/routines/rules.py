"""A call of a function that `with_rules` has wrapped."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from enzpy.data import forms, kinds
from enzpy.derive.custom import Custom
from enzpy.frontend.annotated import Annotated
from enzpy.frontend.lowering import REFUSED, Lowering
from enzpy.frontend.python import known
from enzpy.frontend.routines import regions
from enzpy.frontend.routines.either_way import (
    Options,
    after_forward,
    as_part_of_a_rule,
    form_of,
    writable,
)
from enzpy.frontend.routines.nested import Keywords, applied, conformed, keep_checks, same_shapes
from enzpy.frontend.routines.regions import Leaf, floats_in, map_floats
from enzpy.ir.nodes import FALSE, TRUE, Function, Value
from enzpy.ir.types import BOOL, Type, holds_floats
from enzpy.library import storing, views
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_absent,
    is_none,
)
from enzpy.marks.annotations import Active, Const, Duplicated


def with_rules(
    c: Lowering,
    f: Symbol,
    rules: list[Symbol],
    options: Options,
    args: list[Symbol],
    keywords: Keywords,
) -> Symbol:
    name, keywords = options["name"], dict(keywords)
    for parameter in options.get("names", ())[len(args) :]:
        found = keywords.pop(parameter, None)
        if found is None and len(args) < options["arity"]:
            found = _default(c, f, parameter, len(args) - len(options["names"]))
        if found is None:
            break
        args = [*args, found]
    if floats_in(*keywords.values()):
        raise Refusal(f"a rule of `{name}` cannot take floats by keyword", "Pass them by position.")
    for place in options["mutates"]:
        if place >= len(args) or not regions.arrays_in(args[place]):
            raise Raises(TypeError, f"`{name}` mutates argument {place}, so that must be an array")
    return _Ruled(c, f, options, args, keywords).call(*rules)


def _default(c: Lowering, f: Symbol, name: str, from_end: int) -> Symbol | None:
    """A rule that names a parameter gets it, even if the call leaves it out."""
    if not isinstance(f, Static) or not kinds.python_function(f.object):
        return None
    found = c.environment.read_from(f, "default", from_end, name)
    return None if is_absent(found) else found


class _Ruled:
    """One call of a function with rules. Its results are its value, then the arrays it mutates."""

    model: Symbol  # of the value
    sources: list[list[Value]]
    tape: Symbol

    def __init__(
        self, c: Lowering, f: Symbol, options: Options, args: list[Symbol], keywords: Keywords
    ) -> None:
        self.c, self.f, self.options, self.args, self.keywords = c, f, options, args, keywords
        self.name, self.mutates = options["name"], sorted(set(options["mutates"]))
        self.mutated = regions.arrays_in(*(args[place] for place in self.mutates))
        self.floats, self.is_used = floats_in(*args), c.is_used
        # Integer arrays that it mutates are passed too. It refers to any others.
        self.passed = [*self.floats, *(x for x in self.mutated if not x.element.is_float)]
        self.types = regions.types_of(self.passed)

    def call(self, forward: Symbol, augmented: Symbol, reverse: Symbol) -> Symbol:
        c, modes = self.c, self.c.modes
        if not modes:
            marked = [writable(x) if n in self.mutates else x for n, x in enumerate(self.args)]
            return self.primal(marked)
        self.require_apart()
        flags = [BOOL] * len(self.args)
        found = {"primal": self.outline(self.name, [], self.lower_primal, ())}
        results = [y.type for y in found["primal"].function.body.yields]
        tangents = regions.types_of(self.floats)
        if not is_none(forward) and ("forward" in modes or len(modes) > 1):
            found["forward"] = self.outline(
                "forward", [*tangents, *flags], self.lower_forward(forward), after_forward(modes)
            )
        if not is_none(reverse) and "reverse" in modes:
            found["augmented"] = self.outline(
                "augmented", flags, self.lower_augmented(augmented), ()
            )
            tape = [y.type for y in found["augmented"].function.body.yields[len(results) :]]
            extra = [*filter(holds_floats, results), *tape, *flags]
            found["reverse"] = self.outline("reverse", extra, self.lower_reverse(reverse), ())
        outer = list(dict.fromkeys(value for region in found.values() for value in region.outer))
        functions = {key: region.taking(outer, len(self.types)) for key, region in found.items()}
        operands = [*regions.values_of(c, self.passed), *outer]
        flat = applied(c, self.routine(functions, len(results)), operands, results)
        keep_checks(c.block.ops[-1], functions["primal"])
        value = regions.rebuild(c, self.model, flat)
        for array in self.mutated:
            views.require_writable(c, array)
            storing.assign(c, array, regions.like(c, array, flat), fresh=True)
        regions.require_unshared(c, f"`{self.name}`", value, self.sources)
        return value

    def require_apart(self) -> None:
        arrays = regions.arrays_in(*self.args)
        first = [len(regions.arrays_in(*self.args[:place])) for place in range(len(self.args) + 1)]
        problem = f"`{self.name}` mutates an array that may share memory with another argument"
        for number in (n for place in self.mutates for n in range(first[place], first[place + 1])):
            for other in (*arrays[:number], *arrays[number + 1 :]):
                regions.require_apart(self.c, arrays[number], other, problem)

    def routine(self, functions: dict[str, Function], results: int) -> Custom:
        c, groups, start = self.c, [], 0
        end = results - len(regions.types_of(self.mutated))
        for place, arg in enumerate(self.args):
            count = len(regions.types_of(floats_in(arg)))
            finals = len(regions.types_of(regions.arrays_in(arg))) * (place in self.mutates)
            groups.append(([*range(start, start + count)], [*range(end, end + finals)]))
            start, end = start + count, end + finals

        def missing(rule: str, needed_by: str) -> str:
            problem = f"`{self.name}` has no {rule} rule, which {needed_by}"
            return c.describe(problem, f"Give one to `enzpy.with_rules` as `{rule}=`.")

        return Custom(
            functions["primal"],
            functions.get("forward")
            or missing("forward", "forward mode and second derivatives need"),
            functions.get("augmented"),
            functions.get("reverse")
            or missing("reverse", "reverse mode and second derivatives need"),
            len(self.types),
            groups,
            c.describe(
                f"`{self.name}` or a rule of it reads a global that carries derivatives",
                "Pass that value as an argument.",
            ),
        )

    def outline(
        self,
        name: str,
        extra: Sequence[Type],
        lower: Callable[[list[Symbol], Iterator[Value]], list[Value]],
        modes: tuple[str, ...],
    ) -> regions.Region:
        c = self.c

        def body(params: Iterator[Value]) -> list[Value]:
            return lower(self.arguments(params), params)

        title = name if name == self.name else f"{self.name}_{name}"
        region = regions.outline(c, title, [*self.types, *extra], body, modes=modes)
        if region.written:
            raise Refusal(
                f"`{self.name}` or a rule of it writes to an array that it is not said to mutate",
                "Pass the array as an argument, and give its position as `mutates=`.",
            )
        return region

    def arguments(self, params: Iterator[Value]) -> list[Symbol]:
        """The arguments as the inside of a routine has them."""
        c = self.c
        leaves = [regions.like(c, leaf, params) for leaf in self.passed]
        floats, others = iter(leaves), iter(leaves[len(self.floats) :])

        def inside(value: Symbol, is_mutated: bool) -> Symbol:
            if isinstance(value, Tuple):
                return replace(value, items=tuple(inside(x, is_mutated) for x in value.items))
            if floats_in(value):
                value = next(floats)
            elif is_mutated and isinstance(value, Array):
                value = next(others)
            if isinstance(value, Array):
                return views.copied(c, value) if is_mutated else replace(value, writable=FALSE)
            return value

        return [inside(arg, place in self.mutates) for place, arg in enumerate(self.args)]

    def finals(self, args: Sequence[Symbol]) -> list[Array]:
        return regions.arrays_in(*(args[place] for place in self.mutates))

    def primal(self, args: Sequence[Symbol]) -> Symbol:
        c, function = self.c, getattr(self.f, "object", None)
        form = self.options.get("returns", known.annotated_form(function))
        is_wanted = form != "object" or "returns" in self.options or self.is_used
        found = as_part_of_a_rule(
            c, self.f, self.name, args, form if is_wanted else None, self.keywords
        )
        if isinstance(found, Handle) and "returns" not in self.options:
            raise Refusal(
                f"enzpy cannot tell the type of the result of `{self.name}`",
                "Add `returns=float` to its `with_rules`, with `None`, an example such as "
                "`np.empty(0)` or a tuple in place of `float` if that fits.",
            )
        return found

    def lower_primal(self, args: list[Symbol], _: Iterator[Value]) -> list[Value]:
        marked = [writable(x) if n in self.mutates else x for n, x in enumerate(args)]
        self.model = self.primal(marked)
        self.sources = regions.sources_of(self.c, self.model, args, self.args)
        return regions.flatten(self.c, Tuple((self.model, *self.finals(args))))

    def annotated(
        self, args: list[Symbol], shadows: Sequence[Leaf], flags: Iterator[Value], forward: bool
    ) -> list[Annotated]:
        found, remaining = [], iter(shadows)
        for arg in args:
            dval, flag, floats = (
                map_floats(arg, lambda _: next(remaining), False),
                next(flags),
                floats_in(arg),
            )
            cls = Duplicated if forward or regions.arrays_in(*floats) else Active
            found.append(Annotated(cls if floats else Const, arg, dval, flag if floats else FALSE))
        return found

    def zeros(self, args: list[Symbol]) -> list[Leaf]:
        c = self.c
        return [
            views.allocate(c, x.element, x.shape, zeroed=True)
            if isinstance(x, Array)
            else Scalar(c.zeros_like(x.value), x.weak)
            for x in floats_in(*args)
        ]

    def run(self, rule: Symbol, role: str, args: Sequence[Symbol], form: forms.Form) -> Symbol:
        name = f"the {role} rule of {self.name}"
        return as_part_of_a_rule(self.c, rule, name, args, form, self.keywords)

    def pair(self, found: Symbol, role: str, second: str) -> tuple[Symbol, Symbol]:
        """The value, in the type that the function gives it, and what the rule adds."""
        if found is REFUSED:
            self.c.spoiled += 1
        if not isinstance(found, Tuple) or len(found.items) != 2:
            raise Refusal(
                f"the {role} rule of `{self.name}` returns {found.describe()}",
                f"Return `(value, {second})`.",
            )
        return self.as_value(self.model, found.items[0], role), found.items[1]

    def as_value(self, model: Symbol, given: Symbol, role: str) -> Symbol:
        c, name = self.c, f"the value from the {role} rule of `{self.name}`"
        if isinstance(model, Tuple) and len(getattr(given, "items", ())) == len(model.items):
            pairs = zip(model.items, getattr(given, "items", ()), strict=True)
            return replace(model, items=tuple(self.as_value(*pair, role) for pair in pairs))
        if floats_in(model) or isinstance(model, Tuple):
            return conformed(c, model, given, name)[0] if floats_in(model) else _misfit(name, model)
        if isinstance(model, Scalar):
            return Scalar(storing.to_element(c, given, model.type), model.weak)
        if isinstance(model, Array) and getattr(given, "rank", None) == model.rank:
            return views.copied(c, storing.to_array(c, given), model.element)
        return (
            given
            if type(given) is type(model) and not isinstance(model, Array)
            else _misfit(name, model)
        )

    def lower_forward(self, rule: Symbol) -> Callable[..., list[Value]]:
        c = self.c

        def lower(args: list[Symbol], params: Iterator[Value]) -> list[Value]:
            tangents = [regions.owned(c, regions.like(c, x, params)) for x in self.floats]
            given = self.annotated(args, tangents, params, forward=True)
            derivative = form_of(map_floats(self.model, lambda leaf: leaf, keep=False))
            found = self.run(rule, "forward", given, ("tuple", form_of(self.model), derivative))
            value, tangent = self.pair(found, "forward", "tangent")
            name = f"the tangent from the forward rule of `{self.name}`"
            leaves = conformed(c, value, tangent, name)
            same_shapes(c, floats_in(value), leaves, name)
            finals = self.finals([arg.dval or NONE for arg in given])
            return regions.flatten(c, Tuple((value, *self.finals(args), *leaves, *finals)))

        return lower

    def lower_augmented(self, rule: Symbol) -> Callable[..., list[Value]]:
        def lower(args: list[Symbol], params: Iterator[Value]) -> list[Value]:
            if is_none(rule):
                marked = [writable(x) if n in self.mutates else x for n, x in enumerate(args)]
                value = self.tape = self.primal(marked)
            else:
                given = self.annotated(args, self.zeros(args), params, forward=False)
                found = self.run(rule, "augmented", given, ("tuple", form_of(self.model), "object"))
                value, self.tape = self.pair(found, "augmented", "tape")
            return regions.flatten(self.c, Tuple((value, *self.finals(args), self.tape)))

        return lower

    def lower_reverse(self, rule: Symbol) -> Callable[..., list[Value]]:
        c = self.c

        def lower(args: list[Symbol], params: Iterator[Value]) -> list[Value]:
            seed = map_floats(
                self.model, lambda x: regions.owned(c, regions.like(c, x, params, False)), False
            )
            shadows, mutated = self.zeros(args), {id(x) for x in self.finals(args)}
            for place, leaf in enumerate(floats_in(*args)):
                if id(leaf) in mutated:
                    shadows[place] = regions.owned(c, regions.like(c, leaf, params))
            tape = regions.rebuild(c, self.tape, params)
            given = self.annotated(args, shadows, params, forward=False)
            numbers = [_numbers_of(arg) for arg in args]
            form = ("tuple", *map(_form_of_derivative, args))
            found = self.run(rule, "reverse", [*given, seed, tape], ("optional", form))
            returned = iter(self.derivatives(found, given, numbers))
            cotangents = [x if isinstance(x, Array) else next(returned) for x in shadows]
            return regions.values_of(c, cotangents)

        return lower

    def derivatives(
        self, found: Symbol, given: list[Annotated], numbers: list[Symbol]
    ) -> list[Leaf]:
        """Those of the numbers among the arguments, from what the reverse rule returns."""
        c, name, leaves = self.c, f"the reverse rule of `{self.name}`", list[Leaf]()
        present = found.present if isinstance(found, Optional) else TRUE
        found = found.value if isinstance(found, Optional) else found
        items = found.items if isinstance(found, Tuple) else (NONE,) * len(given)
        if len(items) != len(given) or not (isinstance(found, Tuple) or is_none(found)):
            c.spoiled += found is REFUSED
            advice = "Return a tuple with an entry for each argument, or None if all are arrays."
            raise Refusal(f"{name} returns {found.describe()}", advice)
        for item, arg, model in zip(items, given, numbers, strict=True):
            c.refuse_unless(
                c("not", c("and", present, _gives_an_array(c, arg.val, item))),
                f"{name} returns a derivative for an array",
                "Add it to the array's `.dval` instead, and return None in its place.",
            )
            if not floats_in(model):
                continue
            is_there = FALSE if is_none(item) else getattr(item, "present", present)
            c.refuse_unless(
                c("or", c("and", present, is_there), c("not", arg.is_active)),
                f"{name} gives no derivative for an active number",
                "Return one in the entry for that argument.",
            )
            item = item.value if isinstance(item, Optional) else item
            leaves += self.zeros([model]) if is_none(item) else conformed(c, model, item, name)
        return leaves


def _numbers_of(value: Symbol) -> Symbol:
    return map_floats(value, lambda leaf: leaf if isinstance(leaf, Scalar) else NONE, keep=False)


def _form_of_derivative(arg: Symbol, is_needed: bool = False) -> forms.Form:
    """For an array, Python says only whether the rule gave anything."""
    if not floats_in(arg):
        return None
    has_numbers = bool(floats_in(_numbers_of(arg)))
    form = form_of(_numbers_of(arg))
    if isinstance(arg, Tuple):
        form = ("tuple", *(_form_of_derivative(item, True) for item in arg.items))
    return form if is_needed and has_numbers else ("optional", form)


def _gives_an_array(c: Lowering, arg: Symbol, entry: Symbol) -> Value:
    """Whether the reverse rule has returned something in the place of one of the arrays."""
    if isinstance(entry, Optional):
        inner = TRUE if isinstance(arg, Array) else _gives_an_array(c, arg, entry.value)
        return c("and", entry.present, inner) if floats_in(arg) else FALSE
    if isinstance(arg, Tuple) and isinstance(entry, Tuple):
        parts = [_gives_an_array(c, *pair) for pair in zip(arg.items, entry.items, strict=False)]
        return c("not", c.all([c("not", part) for part in parts]))
    return FALSE if is_none(entry) or not floats_in(*regions.arrays_in(arg)) else TRUE


def _misfit(name: str, model: Symbol) -> Symbol:
    raise Raises(ValueError, f"{name} must be {model.describe()}")
