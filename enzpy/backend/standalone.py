"""Writes `run`, the function that makes a printed module usable by itself."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np

from enzpy import interface
from enzpy.backend import tree
from enzpy.backend.emit_module import RESERVED
from enzpy.backend.wrapping import WIDTH, wrapped
from enzpy.interface import Generated, Interface, NumberKind, Overlaps, Request, Shadow, padded
from enzpy.kinds import ArrayKind, Kind, Leaf, Path, is_complex, leaves

_LARGEST_LITERAL = 1000
_SHADOW_NAMES = ("{}_dot", "d_{}", "d_{}_dot")  # by level; in reverse mode level 0 is the second
_INDENT = " " * 4


def driver(
    generated: Generated,
    described: Interface,
    request: Request,
    values: list[Any],
    overlaps: Overlaps,
) -> str:
    return _Driver(generated, described, request, overlaps).text(values)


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


class _Driver:
    def __init__(
        self, generated: Generated, described: Interface, request: Request, overlaps: Overlaps
    ) -> None:
        self.generated, self.described, self.request = generated, described, request
        self.overlaps, self.is_reverse = overlaps, request.method == "reverse"
        self.names = tree.Names({*RESERVED, *generated.entries, "session", "value", "out"})
        self.inputs = [self.names.fresh(given.name) for given in described.inputs]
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

    def name(self, number: int, level: int) -> str:
        return self.names.fresh(_SHADOW_NAMES[level + self.is_reverse].format(self.inputs[number]))

    def text(self, values: list[Any]) -> str:
        lines = [
            "from enzpy.runtime import Session",
            _call(
                "session = Session", "globals()", f"slots={self.generated.slots}", *self.hosted()
            ),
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

    def parameters(self, values: list[Any]) -> list[str]:
        placed, named = [], []
        for number, (name, given) in enumerate(
            zip(self.inputs, self.described.inputs, strict=True)
        ):
            if given.argument is None:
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
            yield from (
                derivative() if n in self.scalars else self.shadows[n, 1] for n in self.active
            )
        else:
            yield from (derivative() for _ in (self.scalars if self.is_reverse else self.floats))

    def docstring(self) -> str:
        first, *notes = (
            textwrap.fill(text, WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)
            for text in (f'"""Returns {self.describe_result()}.', *self.notes())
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
            parts.append(f"the Hessian times the tangents, by {self.listed(self.active)}")
        elif self.is_reverse and self.scalars:
            parts.append(f"the derivative by {'each of ' * (len(self.scalars) > 1)}")
            parts[-1] += self.listed(self.scalars)
        elif not self.is_reverse and self.floats:
            parts.append(
                "the tangent of " + "each float of " * (len(self.floats) > 1) + "the result"
            )
        return f"a flat tuple: {', then '.join(parts)}" if parts else "an empty tuple"

    def notes(self) -> Iterator[str]:
        request, described = self.request, self.described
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
        read = (kind for _, kind in described.assumptions)
        given_kinds = [leaf for kind in read if isinstance(kind, Kind) for leaf in leaves(kind)]
        if any(map(is_complex, [*given_kinds, *_reals(described.result)])):
            yield "A complex number is two real ones. In an array they lie along a last axis."
        if any(given.argument is None for given in described.inputs):
            yield (
                "Keyword defaults are the globals, closure variables and defaults as they were "
                "when printed."
            )
