"""`gradient`, `grad` and their kin. They work on private copies, and return new derivatives."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from enzpy import interface, kinds, settings
from enzpy.annotations import Annotation, Const, Duplicated, Mode, Reverse
from enzpy.api import arguments, launcher, memory, results
from enzpy.api.autodiff import require_mode
from enzpy.api.dispatch import Site, Specialization, code_of
from enzpy.api.thunks import Tape
from enzpy.errors import ArgumentError
from enzpy.interface import Overlaps, Request, Role
from enzpy.shadows import holds_floats, make_zero_


class GradientAndValue(NamedTuple):
    derivs: tuple[Any, ...]
    val: Any


def prepare(
    f: Any, values: Sequence[Any], request: Request
) -> tuple[Specialization, list[Any], Overlaps]:
    site = Site.of(f, request)
    found = site.lookup(f, values)
    if found is None:
        for position, role in enumerate(request.roles):
            if role.active:
                arguments.require_floats(f, position, values[position])
        found = site.resolve(f, values)
    code, inputs = found
    overlaps = memory.written_overlaps(code, inputs)
    memory.make_private(code, inputs, overlaps)
    return code, inputs, overlaps


def request_for_copies(active: Sequence[bool], **options: Any) -> Request:
    return Request(tuple(Role(each, kept=False) for each in active), **options)


def _derivatives(
    code: Specialization, values: Sequence[Any], scalars: Iterator[Any], shadows: memory.Shadows
) -> tuple[Any, ...]:
    arrays = (shadows[number] for number in code.active_arrays)
    pairs = zip(values, code.request.roles, strict=True)
    return tuple(
        [
            results.derivative_for(value, scalars, arrays) if role.active else None
            for value, role in pairs
        ]
    )


def unit_seed(code: Specialization) -> list[Any]:
    described, seeded = code.interface, code.request.seeded
    if described.returns:
        if seeded == "first" and len(getattr(described.result, "items", ())) != 2:
            raise ArgumentError(
                f"with has_aux, the function must return (value, aux), "
                f"not {results.describe(described.result)}"
            )
        if not results.is_scalar(part := interface.seeded_part(described.result, seeded)):
            raise ArgumentError(
                f"a gradient needs a scalar result, but the function "
                f"returns {results.describe(part)}; "
                "use vjp, has_aux=True, or autodiff with a seed"
            )
    return results.flatten_seed(described, seeded, None)


def _differentiate(f: Any, values: Sequence[Any], request: Request) -> tuple[tuple[Any, ...], Any]:
    code, inputs, overlaps = prepare(f, values, request)
    seeds, executable = unit_seed(code), code.executable(overlaps, f, values)
    shadows: memory.Shadows = {}
    complete = memory.complete(code, executable.generated.shadowed, inputs, overlaps, shadows)
    flat = iter(executable.run(*inputs, *complete, *seeds))
    value = results.rebuild_result(code.interface.result, flat) if request.with_primal else None
    return _derivatives(code, values, flat, shadows), value


def _bare_or_const(f: Any, args: Sequence[Any]) -> tuple[list[Any], list[bool]]:
    """The values, and which to differentiate: every bare argument that holds floats."""
    for position, arg in enumerate(args):
        if isinstance(arg, Annotation) and type(arg) is not Const:
            raise ArgumentError(
                f"pass {arguments.name_of(f, position)} bare or as Const; "
                "other annotations are for autodiff"
            )
    return arguments.values_of(args), [type(arg) is not Const and holds_floats(arg) for arg in args]


def gradient(mode: Any, /, *call: Any) -> Any:
    """`gradient(mode, f, *args)`: the derivative of a scalar by each bare argument with floats.

    Returns one entry per argument, None for the others; under `ReverseWithPrimal`, the named
    tuple `(derivs, val)`. The mode may be left out.
    """
    if not isinstance(mode, Mode):
        mode, call = Reverse, (mode, *call)
    require_mode(mode, split=False)
    f, *args = call or [None]
    f = f.val if type(f) is Const else f
    values, active = _bare_or_const(f, args)
    derivs, value = _differentiate(
        f, values, request_for_copies(active, with_primal=mode.with_primal)
    )
    return GradientAndValue(derivs, value) if mode.with_primal else derivs


def gradient_(mode: Mode, dx: Any, f: Any, x: Any, /, *rest: Any) -> Any:
    """Like `gradient` in `x` alone, but overwrites `dx` and returns `(dx,)`."""
    require_mode(mode, split=False)
    f = f.val if type(f) is Const else f
    annotated = [Duplicated(x, dx), *(arg if type(arg) is Const else Const(arg) for arg in rest)]
    arguments.check_annotations(f, annotated)
    values = arguments.values_of(annotated)
    request = request_for_copies([True, *[False] * len(rest)], with_primal=mode.with_primal)
    code, inputs = Site.of(f, request).resolve(f, values)
    seeds = unit_seed(code)
    given = memory.CallersShadows(
        code, inputs, arguments.shadows_of(f, code, annotated), zeroed=True
    )
    executable = code.executable(given.overlaps, f, values)
    memory.make_private(code, inputs, given.overlaps)
    make_zero_(dx)
    shadows = memory.complete(
        code, executable.generated.shadowed, inputs, given.overlaps, given.shadows
    )
    flat = iter(executable.run(*inputs, *shadows, *seeds))
    given.finish()
    return (
        GradientAndValue((dx,), results.rebuild_result(code.interface.result, flat))
        if mode.with_primal
        else (dx,)
    )


def vjp(f: Any, /, *args: Any) -> tuple[Any, Callable[..., tuple[Any, ...]]]:
    """`f(*args)`, and a function from a cotangent of that value to one for each argument."""
    values, active = _bare_or_const(f, args)
    code, inputs, overlaps = prepare(
        f, values, request_for_copies(active, with_primal=True, split=True)
    )
    tape = Tape(code, f, values, inputs, overlaps)
    structure = [
        results.shaped_like(value, lambda leaf: leaf) if each else None
        for value, each in zip(values, active, strict=True)
    ]

    def pullback(seed: Any = None, /) -> tuple[Any, ...]:
        shadows: memory.Shadows = {}
        scalars = tape._reverse(shadows, results.flatten_seed(code.interface, "all", seed))
        return _derivatives(code, structure, scalars, shadows)

    return tape._take_result(), pullback


def grad(f: Any, argnums: int | Sequence[int] = 0) -> Callable[..., Any]:
    """A function like `f` that returns its derivative by the arguments at `argnums`."""
    return _transformed(f, argnums, with_value=False, has_aux=False)


def value_and_grad(
    f: Any, argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Like `grad`, but returns `(value, gradient)`.

    With `has_aux`, `f` returns `(value, aux)` and the result is `((value, aux), gradient)`.
    """
    return _transformed(f, argnums, with_value=True, has_aux=has_aux)


def _positional(
    f: Any, args: tuple[Any, ...], keywords: dict[str, Any], count: int
) -> tuple[Any, ...]:
    """`args`, extended from keywords and defaults to `count` items if it can be."""
    function = kinds.python_function(f)
    assert function is not None
    code, defaults = function.__code__, function.__defaults__ or ()
    for position in range(len(args), min(count, code.co_argcount)):
        name = code.co_varnames[position]
        if name in keywords and position >= code.co_posonlyargcount:
            args += (keywords.pop(name),)
        elif code.co_argcount - position <= len(defaults):
            args += (defaults[position - code.co_argcount],)
        else:
            raise TypeError(f"{function.__name__}() is missing the argument {name!r}")
    return args


def _transformed(f: Any, argnums: Any, with_value: bool, has_aux: bool) -> Callable[..., Any]:
    code_of(f)
    single = not isinstance(argnums, tuple | list | range)
    asked = [argnums] if single else list(argnums)
    if not all(
        isinstance(number, int | np.integer) and not isinstance(number, bool) for number in asked
    ):
        raise ArgumentError(f"argnums must be an integer or a tuple of integers, not {argnums!r}")
    quick: list[Any] = [None] * 3  # the last launcher, its settings and its number of arguments

    def general(args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        form = len(args), *keywords
        args = _positional(f, args, keywords, max(asked, default=-1) + 1)
        if not all(-len(args) <= number < len(args) for number in asked):
            raise ArgumentError(
                f"argnums is {argnums!r}, but there are {len(args)} positional arguments"
            )
        places = tuple(number % len(args) for number in asked)
        values = (*args, *keywords.values())
        for position, value in enumerate(values):
            if isinstance(value, Annotation):
                keyword = [*keywords][position - len(args)] if position >= len(args) else ""
                raise ArgumentError(
                    f"pass {arguments.name_of(f, position, keyword)} bare: "
                    "argnums says what is differentiated"
                )
        active = [place in places for place in range(len(values))]
        request = request_for_copies(
            active,
            keywords=tuple(keywords),
            with_primal=with_value,
            seeded="first" if has_aux else "all",
        )
        derivs, value = _differentiate(f, values, request)
        if form == (len(values),) and (known := Site.of(f, request).lookup(f, values)):
            launch = launcher.for_gradient(known[0], f, values, places, single)
            quick[:] = launch, settings.current, len(values)
        found = derivs[places[0]] if single else tuple(derivs[place] for place in places)
        return (value, found) if with_value else found

    def differentiated(*args: Any, **keywords: Any) -> Any:
        launch, settings_then, count = quick
        if (
            launch is not None
            and settings_then is settings.current
            and count == len(args)
            and not keywords
        ):
            found = launch(f, args)
            if found is not None:
                return found
        return general(args, keywords)

    function = kinds.python_function(f)
    assert function is not None
    differentiated.__name__ = differentiated.__qualname__ = (
        f"{'value_and_' * with_value}grad({function.__name__})"
    )
    differentiated.__wrapped__ = function  # type: ignore[attr-defined]
    return differentiated
