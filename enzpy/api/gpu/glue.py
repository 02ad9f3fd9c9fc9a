"""`autodiff` and thunks inside a kernel, each as a small function that is written for its call.

numba-cuda compiles that function, and the simulator simply runs it.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, count
from typing import Any

import numpy as np

from enzpy import interface
from enzpy.api import arguments
from enzpy.api.autodiff import request_for, require_mode, split_return
from enzpy.api.dispatch import Site, code_of
from enzpy.api.gpu import plain
from enzpy.api.gpu.call import require_plain, require_real
from enzpy.data import kinds, paths
from enzpy.data.kinds import ArrayKind, ScalarKind
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.interface import Constant, Input, Request, Result
from enzpy.marks.annotations import Active, Annotation, Const, MixedDuplicated, Mode, Shadowed


def _tuple(items: Sequence[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def _refuse(what: str, advice: str) -> UnsupportedError:
    return UnsupportedError(f"{what} is not supported inside a kernel.\n  {advice}")


class _Glue:
    """The annotated arguments are called `a0`, `a1` and so on."""

    def __init__(self, mode: Mode, f: Any, request: Request, args: Sequence[Any]) -> None:
        from enzpy.runtime import gpu

        require_plain(request, args)
        if mode.holomorphic or any(type(arg) is MixedDuplicated for arg in args):
            raise _refuse("a holomorphic mode or MixedDuplicated", "Use Active and Duplicated.")
        self.args, values = args, arguments.values_of(args)
        for position, value in enumerate(values):
            for other in plain.others(value, ["tuple"]):
                raise plain.refused_argument(f, position, other, "inside a kernel")
        arguments.check_annotations(f, args, forward=mode.forward)
        self.code, self.samples = Site.of(f, request._replace(target="thread")).resolve(f, values)
        plain.require_plain_result(f, self.code.interface, request, "inside a kernel")
        require_real(self.code)
        for path, assumed in self.code.interface.assumptions:
            if plain.is_of_a_value(path, assumed) and paths.is_inward(path[:-1]):  # of a sample
                what, name = (
                    "value" if path[-1][0] == "value" else "shape",
                    arguments.name_of(f, path[0][1]),
                )
                raise _refuse(
                    f"the {what} of {name} decides a type in `{code_of(f).co_name}`, the length "
                    "of a list or the depth of a recursion, which",
                    "Write it as a loop over numbers and arrays, or make that number a global.",
                )
        self.executable = self.code.executable((), f, values)
        self.names = [f"a{place}" for place in range(len(args))]
        self.namespace = {"np": np, "gpu": gpu, "ArgumentError": ArgumentError}
        self.namespace |= {f"entry{n}": entry for n, entry in enumerate(self.executable.entries)}
        self.lines: list[str] = []
        self.inputs = [self.input(number) for number in range(len(self.code.inputs))]

    def reach(self, given: Input, field: str) -> str:
        assert given.argument is not None
        is_bare = not isinstance(self.args[given.argument], Annotation)
        items = "".join(f"[{key}]" for _, key in given.path[1:])
        return f"a{given.argument}{'' if is_bare else f'.{field}'}{items}"

    def input(self, number: int) -> str:
        given = self.code.inputs[number]
        if given.argument is not None:
            found = self.reach(given, "val")
        else:  # frozen, as numba freezes a kernel's globals
            found = f"global{number}"
            self.namespace[found] = self.samples[number]
        return found if given.is_array else _cast(given.kind.dtype, found)

    def require(self, condition: str, problem: str) -> None:
        self.lines.append(f"if not ({condition}): gpu.stop(ArgumentError, {problem!r})")

    def shadows(self, primals: dict[int, str]) -> list[str]:
        """The arguments' shadows, after checks against these primals."""
        code, found = self.code, {}
        for number in self.executable.generated.shadowed:
            given = code.inputs[number]
            if not given.active:
                advice = "Make it Duplicated, with a zeroed local array as its shadow."
                raise _refuse(f"`{given.name}` is Const but receives derivatives, which", advice)
            found[number] = self.reach(given, "dval")
            shadow = paths.follow(given.path, None, [getattr(x, "dval", x) for x in self.args])
            problem = f"the shadow of `{given.name}` must have its shape and dtype"
            if kinds.kind_of(shadow) != given.kind:
                raise ArgumentError(problem)
            self.require(f"{found[number]}.shape == {primals[number]}.shape", problem)
            problem = f"the shadow of `{given.name}` shares memory with it"
            self.require(f"gpu.are_apart({found[number]}, {primals[number]})", problem)
        for side in (primals, found):
            for pair in (p for p in combinations(side, 2) if not code.written.isdisjoint(p)):
                names = " and ".join(f"`{code.inputs[number].name}`" for number in pair)
                problem = f"{names} overlap, or their shadows do, and one of them is written"
                self.require(f"gpu.are_apart({side[pair[0]]}, {side[pair[1]]})", problem)
        return list(found.values())

    @property
    def arrays(self) -> dict[int, str]:
        return {number: self.inputs[number] for number in self.code.arrays}

    def seeds(self, form: Result, seed: str | None) -> Iterator[str]:
        if isinstance(form, interface.Sequence):
            for place, item in enumerate(form.items):
                if seed is None and interface.has_seeds(item):
                    raise ArgumentError("the function returns a tuple, so it needs a seed like it")
                yield from self.seeds(item, f"{seed}[{place}]")
        elif interface.has_seeds(form):
            yield _cast(getattr(form, "dtype", "float64"), seed or "1")

    def result(self, form: Result, places: Iterator[int], tangent: bool = False) -> str:
        if isinstance(form, interface.Sequence):
            return _tuple([self.result(item, places, tangent) for item in form.items])
        if isinstance(form, ArrayKind):
            raise _refuse("returning an array", "Write to an array that is an argument.")
        if isinstance(form, Constant) or (tangent and not interface.has_seeds(form)):
            return repr(None if tangent else getattr(form, "value", None))
        assert isinstance(form, ScalarKind | interface.NumberKind)
        first, *_ = [next(places) for _ in range(1 if tangent else interface.flat_count(form))]
        return f"flat[{first}]"

    def derivatives(self, places: Iterator[int]) -> str:
        def like(value: Any) -> str:
            if isinstance(value, tuple):
                return _tuple(list(map(like, value)))
            kind = kinds.kind_of(value)
            is_float = isinstance(kind, ScalarKind) and kinds.is_float(kind)
            return f"flat[{next(places)}]" if is_float else "None"

        return _tuple([like(arg.val) if type(arg) is Active else "None" for arg in self.args])

    def define(
        self, parameters: Sequence[str], entry: int, passed: Sequence[str], result: str
    ) -> Any:
        body = [*self.lines, f"flat = entry{entry}({', '.join(passed)})", f"return {result}"]
        text = f"def call({', '.join(parameters)}):" + "".join(f"\n    {line}" for line in body)
        exec(text, self.namespace)
        return self.namespace["call"]


def _cast(dtype: str, value: str) -> str:
    return f"bool({value})" if dtype == "bool" else f"np.{dtype}({value})"


def for_autodiff(mode: Mode, f: Any, given: Sequence[Any], has_seed: bool, leading: int) -> Any:
    """Given samples, a function of `leading` values that it ignores, the rest, and any seed."""
    require_mode(mode, split=False)
    f = f.val if type(f) is Const else f
    code_of(f)
    returns, args = split_return(given)
    request = request_for(mode, returns, [*map(type, args)], 0)
    glue, places = _Glue(mode, f, request, args), count()
    result = glue.code.interface.result
    seeded, shadows = interface.seeded_part(result, request.seeded), glue.shadows(glue.arrays)
    value = [glue.result(result, places)] if request.with_primal else []
    if mode.forward and has_seed:
        raise ArgumentError("forward mode takes no seed: the tangents go in the shadows")
    if mode.forward:
        scalars = (x for x in glue.code.inputs if x.active and not x.is_array)
        seeds = [_cast(x.kind.dtype, glue.reach(x, "dval")) for x in scalars]
        found = glue.result(seeded, places, tangent=True)
    else:
        glue.result(seeded, count())  # refuses an array
        seeds, found = (
            list(glue.seeds(seeded, "seed" if has_seed else None)),
            glue.derivatives(places),
        )
    parameters = [*(f"_{n}" for n in range(leading)), *glue.names, *["seed"] * has_seed]
    return glue.define(parameters, 0, [*glue.inputs, *shadows, *seeds], _tuple([found, *value]))


def for_thunk(thunk: Any, args: Sequence[Any]) -> Any:
    """A tape is a tuple: the inputs of the forward pass, and then what it saved."""
    thunk.check(args)
    if thunk.part == "whole":
        return for_autodiff(thunk.mode, thunk.f, [thunk.returns, *args], False, 0)
    if issubclass(thunk.returns, Shadowed):
        raise _refuse("a Duplicated result", "Make the return Active.")
    request = request_for(thunk.mode, thunk.returns, thunk.classes, thunk.mode.width)
    glue, places = _Glue(thunk.mode, thunk.f, request, args), count()
    result, generated = glue.code.interface.result, glue.executable.generated
    if thunk.part == "forward":
        glue.shadows(glue.arrays)
        value = glue.result(result, places) if request.with_primal else "None"
        tape = _tuple([*glue.inputs, *(f"flat[{next(places)}]" for _ in range(generated.saved))])
        return glue.define(glue.names, 0, glue.inputs, _tuple([tape, value, "None"]))
    inputs = len(glue.inputs)
    glue.require(f"len(tape) == {inputs + generated.saved}", "this tape is another function's")
    shadows = glue.shadows({number: f"tape[{number}]" for number in glue.code.arrays})
    seeds = glue.seeds(interface.seeded_part(result, request.seeded), "seed")
    reloaded = [f"tape[{number}]" for number in generated.reloaded]
    saved = [f"tape[{inputs + n}]" for n in range(generated.saved)]
    parameters = [*glue.names, *["seed"] * (thunk.returns is Active), "tape"]
    passed = [*reloaded, *shadows, *seeds, *saved]
    return glue.define(parameters, 1, passed, _tuple([glue.derivatives(places)]))
