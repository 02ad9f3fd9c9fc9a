"""Writes `run`, the function that makes a printed module usable by itself."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from enzpy import interface
from enzpy.backend import legend, tree
from enzpy.backend.emit_module import RESERVED
from enzpy.backend.wrapping import WIDTH, wrapped
from enzpy.data import packing, paths
from enzpy.data.kinds import ArrayKind, Leaf, Path, is_complex
from enzpy.interface import (
    Generated,
    Input,
    Interface,
    NumberKind,
    Overlaps,
    Pinned,
    Request,
    Shadow,
    padded,
)

_LARGEST_LITERAL = 1000
_SHADOW_NAMES = ("{}_dot", "d_{}", "d_{}_dot")  # by level; in reverse mode level 0 is the second
_INDENT = " " * 4
_OWN_NAMES = ("session", "value", "out", "repr", "ArgumentError")
_FROM_A_LIST = ("count", "offsets", "shapes", *packing.GATHERS)


def driver(
    generated: Generated,
    described: Interface,
    request: Request,
    values: list[Any],
    overlaps: Overlaps,
    arguments: Sequence[str],
) -> str:
    """`values` are those of the inputs, and `arguments` the names of the user's."""
    return _Driver(generated, described, request, overlaps, arguments).text(values)


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")


def _default(value: Any, kind: Any) -> str:
    if not isinstance(kind, ArrayKind):
        return f"={_literal(np.asarray(value).item())}"
    if not 0 < value.size <= _LARGEST_LITERAL:
        return ""
    order = ", order='F'" * (kind.layout == "F")
    return f"=np.array({_literal(value.tolist())}, {kind.dtype!r}{order})"


_PARTS = (("parts", None), ("attribute", "imag"))


def _reals(result: interface.Result) -> list[Leaf | NumberKind]:
    """The leaves, with each complex scalar twice."""
    return [
        leaf
        for leaf in interface.result_leaves(result)
        for _ in range(interface.flat_count(leaf) if is_complex(leaf) else 1)
    ]


def _call(function: str, *args: object) -> str:
    return f"{function}({', '.join(map(str, args))})"


def _name_at(path: Path) -> str:
    return (
        "_".join(
            str(key) if isinstance(key, str) else f"{action}_{key}"
            for action, key in path
            if key is not None
        )
        or "f"
    )


def _list_of(path: Path) -> Path:
    """The way to the long list from which this is gathered, if it is."""
    return next((path[:n] for n, (action, _) in enumerate(path) if action in _FROM_A_LIST), ())


def _escaped(text: str) -> str:
    """For a docstring: a dict's key may be any string."""
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _is_box(path: Path) -> bool:
    return any(action == "box" for action, _ in path)


class _Driver:
    def __init__(
        self,
        generated: Generated,
        described: Interface,
        request: Request,
        overlaps: Overlaps,
        arguments: Sequence[str],
    ) -> None:
        self.arguments = arguments
        self.generated, self.described, self.request = generated, described, request
        self.overlaps, self.is_reverse = overlaps, request.method == "reverse"
        self.names = tree.Names({*RESERVED, *generated.entries, *_OWN_NAMES})
        # Compiled code trusts the tables of a long list, so `run` takes the list and makes them.
        self.gathered: dict[Path, list[int]] = {}
        for number, given in enumerate(described.inputs):
            if path := _list_of(given.path):
                self.gathered.setdefault(path, []).append(number)
        self.lists = {path: self.names.fresh(self.list_name(path)) for path in self.gathered}
        self.inputs = [self.names.fresh(self.input_name(given)) for given in described.inputs]
        self.objects = {
            path: self.names.fresh(_name_at(path))
            for path in described.objects
            if path[0][0] != "library"
        }
        self.active = [number for number, given in enumerate(described.inputs) if given.active]
        self.scalars = [number for number in self.active if not described.inputs[number].is_array]
        part = interface.seeded_part(described.result, request.seeded)
        self.floats = list(filter(interface.takes_seed, _reals(part)))
        self.shadows = {
            (s.number, s.level): self.name(s.number, s.level) for s in generated.shadows
        }
        self.seeds: list[str] = []
        # What the caller passes after an input, by its number.
        self.given: dict[int, str] = {}
        if not request.matrix:
            self.given = {n: self.shadows[n, 0] for n in self.active if (n, 0) in self.shadows}
            if self.is_reverse:
                self.seeds = [self.names.fresh("seed") for _ in self.floats]
            else:
                self.seeds = [self.name(number, 0) for number in self.scalars]
                self.given.update(zip(self.scalars, self.seeds, strict=True))
        self.joined = {
            shadow: self.names.fresh(f"{self.given[shadow.number]}_lanes")
            for shadow in generated.shadows
            if self.is_given(shadow) and shadow.form == "lanes"
        }

    def list_name(self, path: Path) -> str:
        found = (x for x in self.described.inputs if x.path == (*path, ("count", None)))
        return next(found).name.removesuffix("_count")

    def input_name(self, given: Input) -> str:
        return given.name + "_flat" * (given.name == self.lists.get(_list_of(given.path)))

    def name(self, number: int, level: int) -> str:
        return self.names.fresh(_SHADOW_NAMES[level + self.is_reverse].format(self.inputs[number]))

    def text(self, values: list[Any]) -> str:
        lines = [
            "from enzpy.runtime import Session",
            _call(
                "session = Session", "globals()", f"slots={self.generated.slots}", *self.hosted()
            ),
            *self.made(values),
            *self.checks(),
            *self.zeros(),
            *self.calls(),
        ]
        header = wrapped(f"def {_call('run', *self.parameters(values))}:\n")
        body = wrapped("".join(f"{_INDENT}{line}\n" for line in lines))
        return f"\n\n{header}{self.docstring()}{body}"

    def hosted(self) -> list[str]:
        """A library's objects are imported. The caller of `run` passes the others."""
        found = [
            self.objects.get(path) or _call("Session.imported", repr(path))
            for path in self.described.objects
        ]
        return [f"objects=[{', '.join(found)}]"] * self.generated.calls_python

    def literals(self, path: Path, values: list[Any]) -> list[str]:
        """Statements for all that is gathered from a global list, or none if it is too large."""
        inputs, numbers = self.described.inputs, self.gathered[path]
        found = [_default(values[number], inputs[number].kind) for number in numbers]
        if paths.argument_of(path) is not None or not all(found):
            return []
        return [f"{self.inputs[n]} = {x[1:]}" for n, x in zip(numbers, found, strict=True)]

    def made(self, values: list[Any]) -> Iterator[str]:
        """The inputs that the caller does not pass."""
        inputs, assumed = self.described.inputs, dict(self.described.assumptions)
        literals = {path: self.literals(path, values) for path in self.lists}
        step = self.names.fresh("gather")
        if not all(literals.values()):
            yield "from enzpy.errors import ArgumentError"
            yield f"from enzpy.data.paths import step as {step}"
        for path, name in self.lists.items():
            if literals[path]:
                yield from literals[path]
                continue
            layout = assumed[*path, ("layout", None)]
            assert isinstance(layout, Pinned)
            problem = (
                f"`{name}` must have {packing.SHORTEST} or more items, or hold "
                f"{packing.FEWEST_ARRAYS} or more arrays, of the printed types"
            )
            yield f"if repr({step}({name}, 'layout', None)) != {repr(layout.value)!r}:"
            yield f"{_INDENT}raise ArgumentError({problem!r})"
            for number in self.gathered[path]:
                found = name
                for action, key in inputs[number].path[len(path) :]:
                    found = _call(step, found, repr(action), repr(key))
                yield f"{self.inputs[number]} = {found}"
        for name, given, value in zip(self.inputs, inputs, values, strict=True):
            if _is_box(given.path):
                yield f"{name} = np.zeros({value.shape}, {given.kind.dtype!r})"

    def in_order(self, numbers: Iterable[int]) -> list[int]:
        """By argument. The inputs in a list, a dict or an object are found as they are used."""
        owners = [paths.argument_of(_list_of(x.path) or x.path) for x in self.described.inputs]
        return sorted(numbers, key=lambda number: owners[number] or 0)

    def parameters(self, values: list[Any]) -> list[str]:
        placed: list[str] = []
        named: list[str] = []
        for number in self.in_order(range(len(self.inputs))):
            name, given = self.inputs[number], self.described.inputs[number]
            if path := _list_of(given.path):
                if number == self.gathered[path][0] and not self.literals(path, values):
                    (named if paths.argument_of(path) is None else placed).append(self.lists[path])
            elif _is_box(given.path):
                pass
            elif given.argument is None:
                named.append(name + _default(values[number], given.kind))
            else:
                placed.append(name)
            if number in self.given:
                placed.append(self.given[number])
        named += self.objects.values()
        if self.is_reverse:
            is_unit = len(self.floats) == 1 and not isinstance(self.floats[0], ArrayKind)
            unit = f"=(1.0,) * {self.request.width}" if self.request.width else "=1.0"
            placed += [seed + unit * is_unit for seed in self.seeds]
        return [*placed, *["*"] * bool(named), *named]

    def checks(self) -> Iterator[str]:
        """Compiled code trusts the shapes of shadows, and the length of a batch."""
        width = self.request.width
        for number, name in self.given.items():
            if self.described.inputs[number].is_array:
                batch = [f"width={width}"] * bool(width)
                yield _call("session.check", repr(name), name, self.inputs[number], *batch)
        for seed in self.seeds if width else ():
            yield _call("session.check", repr(seed), seed, f"width={width}")

    def is_given(self, shadow: Shadow) -> bool:
        return not shadow.level and shadow.number in self.given

    def storage(self, shadow: Shadow) -> str:
        """The variable that compiled code gets. A caller's planes may need joining into it."""
        return self.joined.get(shadow) or self.shadows[shadow.number, shadow.level]

    def zeros(self) -> Iterator[str]:
        """Makes the shadows that the caller does not give, overlapping as their inputs do."""
        groups: dict[tuple[Any, int], list[Shadow]] = {}
        for shadow in self.generated.shadows:
            if not self.is_given(shadow) or shadow in self.joined:
                group = next((g for g in self.overlaps if shadow.number in g), shadow.number)
                groups.setdefault((group, shadow.level), []).append(shadow)
        width = self.request.width
        for (group, _), members in groups.items():
            form, primals = members[0].form, [self.inputs[shadow.number] for shadow in members]
            lanes = [f"lanes={padded(width)}"] * (form == "lanes")
            targets = ", ".join(map(self.storage, members))
            if isinstance(group, tuple):
                targets = f"({targets}{',' * (len(members) == 1)})"
                yield f"{targets} = {_call('session.overlapping_zeros', *primals, *lanes)}"
            elif form == "planes":
                yield f"{targets} = [session.zeros({primals[0]}) for _ in range({width})]"
            else:
                yield f"{targets} = {_call('session.zeros', *primals, *lanes)}"

    def call(self, entry: int, numbers: Iterable[int], *more: str) -> str:
        inputs = (self.inputs[number] for number in numbers)
        return _call("session.call", self.generated.entries[entry], *inputs, *more)

    def calls(self) -> Iterator[str]:
        generated, request = self.generated, self.request
        shadows = ["*" * (s.form == "planes") + self.storage(s) for s in generated.shadows]
        seeds = ["*" * bool(request.width) + seed for seed in self.seeds]
        result = self.call(-1, generated.reloaded, *shadows, *seeds)
        pairs = [(name, self.given[shadow.number]) for shadow, name in self.joined.items()]
        yield from (_call("session.join", *pair) for pair in pairs)
        if request.split:
            yield f"value = {self.call(0, range(len(self.inputs)))}"
            result = f"value + {result}"
        items = list(self.returned())
        if not pairs and items == [f"out[{place}]" for place in range(len(items))]:
            yield f"return {result}"
            return
        yield f"out = {result}"
        yield from (_call("session.part", *pair) for pair in pairs)
        yield f"return ({', '.join(items)}{',' * (len(items) == 1)})"

    def returned(self) -> Iterator[str]:
        """Each item that `run` returns, in terms of the flat tuple `out` of compiled code."""
        request, places = self.request, count()
        for leaf in _reals(self.described.result) * request.with_primal:
            if isinstance(leaf, NumberKind):
                real, is_int, integer = (f"out[{next(places)}]" for _ in range(3))
                yield f"{integer} if {is_int} else {real}"
            else:
                yield f"out[{next(places)}]"

        def derivative() -> str:
            if request.matrix or not request.width:
                return f"out[{next(places)}]"
            lanes = [next(places) for _ in range(request.width)]
            return f"out[{lanes[0]}:{lanes[-1] + 1}]"

        if request.matrix:
            yield derivative()
        elif request.method == "hvp":
            found = {
                n: derivative() if n in self.scalars else self.shadows[n, 1] for n in self.active
            }
            yield from (found[number] for number in self.in_order(found))
        elif self.is_reverse:
            found = {number: derivative() for number in self.scalars}
            yield from (found[number] for number in self.in_order(found))
        else:
            yield from (derivative() for _ in self.floats)

    def docstring(self) -> str:
        first, *notes = (
            textwrap.fill(text, WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)
            for text in (f'"""Returns {self.describe_result()}.', *map(_escaped, self.notes()))
        )
        if not notes:
            return f'{first}"""\n'
        return "\n".join([first, "", *notes, f'{_INDENT}"""\n'])

    def listed(self, numbers: Iterable[int]) -> str:
        return ", ".join(f"`{self.inputs[number]}`" for number in numbers)

    def describe_result(self) -> str:
        request = self.request
        parts = ["the value"] * request.with_primal
        if request.matrix:
            parts.append("the Hessian" if request.method == "hvp" else "the Jacobian")
        elif request.method == "hvp":
            parts.append(
                f"the Hessian times the tangents, by {self.listed(self.in_order(self.active))}"
            )
        elif self.is_reverse and self.scalars:
            parts.append(f"the derivative by {'each of ' * (len(self.scalars) > 1)}")
            parts[-1] += self.listed(self.in_order(self.scalars))
        elif not self.is_reverse and self.floats:
            parts.append(
                "the tangent of " + "each float of " * (len(self.floats) > 1) + "the result"
            )
        return f"a flat tuple: {', then '.join(parts)}" if parts else "an empty tuple"

    def origin(self, path: Path) -> str:
        return f"`{self.arguments[path[0][1]]}{legend.spelled(path[1:])}`"

    def structures(self) -> Iterator[str]:
        """Notes on what is not simply an argument, or an item of one."""
        described = self.described
        for path, name in self.lists.items():
            if paths.argument_of(path) is not None and len(path) > 1:
                yield f"`{name}` is the list {self.origin(path)}."
        for number, (name, given) in enumerate(zip(self.inputs, described.inputs, strict=True)):
            actions = {action for action, _ in given.path[1:]}
            if given.argument is None or actions <= {"item", "parts", "attribute"}:
                continue
            if _is_box(given.path):
                origin = self.origin(given.path)
                yield f"`{name}` stands for the final value of {origin}, as an array of one."
            elif _list_of(given.path):
                lost = " Writes to it do not reach the list." * (number in described.written)
                yield f"`{name}` stands for all of {self.origin(given.path)}, as one vector.{lost}"
            else:
                yield f"`{name}` is {self.origin(given.path)}."
        for path, name in self.objects.items():
            if paths.argument_of(path) is not None and not _list_of(path):
                yield f"`{name}` is {self.origin(path)}."
        parts = ", ".join(legend.result_parts(described.result, "result"))
        if parts and not interface.is_plain(described.result):
            stacked = " Each `[:]` is an axis of one array." * ("[:]" in parts)
            yield f"The result is flattened to {parts}.{stacked}"

    def notes(self) -> Iterator[str]:
        request, described = self.request, self.described
        yield from self.structures()
        if request.matrix:
            rows = (
                "a row and" if request.method == "hvp" else "a row for each float of the result and"
            )
            columns = f"a column for each float of {self.listed(self.active)}"
            yield f"It has {rows} {columns}, in C order."
        elif self.is_reverse and self.given:
            yield "Each shadow `d_x` is updated in place."
        elif self.given:
            yield "Each `x_dot` is the tangent of `x`."
        if request.width and not request.matrix:
            yield f"Each shadow, seed and derivative is a tuple of {request.width}."
        roles = {
            number: request.roles[argument]
            for number in sorted(described.written)
            if (argument := described.inputs[number].argument) is not None
        }
        if lost := [number for number, role in roles.items() if not role.kept]:
            yield f"The final contents of {self.listed(lost)} are unspecified."
        for number, role in roles.items():
            if number in self.given and not self.is_reverse:
                state = "the tangent of the final contents" if role.seeded else "unspecified"
                yield f"`{self.given[number]}` is written too, and ends as {state}."
        for group in self.overlaps:
            yield f"The memory of {self.listed(group)} may overlap, and shadows must overlap alike."
        has_parts = any(x.path[-1] in _PARTS for x in described.inputs)
        if has_parts or any(map(is_complex, _reals(described.result))):
            yield "A complex number is two real ones. In an array they lie along a last axis."
        if any(x.argument is None and not _list_of(x.path) for x in described.inputs):
            yield (
                "Keyword defaults are the globals, closure variables and defaults as they were "
                "when printed."
            )
