"""`gradient`, `grad` and `vjp`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

import numpy as np

from enzpy import settings
from enzpy.api import arguments, jacobians, launcher, leaves, results, shadowing
from enzpy.api.autodiff import require_mode
from enzpy.api.copies import (
    GradientAndValue,
    bare_or_const,
    prepare,
    request_for_copies,
    unit_seed,
)
from enzpy.api.dispatch import Site, Specialization, code_of
from enzpy.api.gpu import split as split_on_gpu
from enzpy.api.gpu import whole as on_gpu
from enzpy.api.gpu.call import wants_gpu
from enzpy.api.memory import CallersShadows, Shadows, complete, make_private, new_shadow
from enzpy.api.pickling import Picklable
from enzpy.api.thunks import Tape
from enzpy.data import kinds, structures
from enzpy.data.shadows import holds_floats, make_zero_
from enzpy.data.structures import Structure
from enzpy.errors import ArgumentError, NeedsGuards
from enzpy.interface import Overlaps, Request
from enzpy.marks.annotations import Annotation, Const, Duplicated, Mode, Reverse
from enzpy.marks.checkpoints import Size, within_budget

P = ParamSpec("P")
R = TypeVar("R")


def _differentiate(
    f: Any, values: Sequence[Any], request: Request
) -> tuple[tuple[Any, ...], Any, Specialization | None]:
    """The derivatives, the value, and the code if it ran on the host."""
    if wants_gpu(f, values):
        derivs, value = on_gpu.differentiate(f, values, request)
        return derivs, value, None
    request = request._replace(new_shadows=True, guarded=False)
    while True:
        code, inputs, overlaps = prepare(f, values, request)
        with suppress(NeedsGuards):
            return *_on_copies(f, values, code, inputs, overlaps), code
        code.restore_guards(f, values)


def _on_copies(
    f: Any, values: Sequence[Any], code: Specialization, inputs: list[Any], overlaps: Overlaps
) -> tuple[tuple[Any, ...], Any]:
    seeds, executable = unit_seed(code), code.executable(overlaps, f, values)
    shadows: Shadows = {
        n: new_shadow(code.inputs[n], inputs[n], np.empty) for n in executable.generated.uncleared
    }
    given = complete(code, executable.generated.shadowed, inputs, overlaps, shadows)
    flat = iter(executable.run(*inputs, *given, *seeds))
    value = (
        results.rebuild_result(code.interface.result, flat) if code.request.with_primal else None
    )
    return shadowing.gradients(code, values, flat, shadows, overlaps), value


def gradient(mode: Any, /, *call: Any, chunk: int | None = None, memory: Size | None = None) -> Any:
    """`gradient(mode, f, *args)`: the derivative of a scalar by each bare argument with floats.

    Returns one entry per argument, None for the others; under `ReverseWithPrimal`, the named
    tuple `(derivs, val)`. The mode may be left out. Forward mode takes `chunk` floats at a time.
    """
    if not isinstance(mode, Mode):
        mode, call = Reverse, (mode, *call)
    require_mode(mode, split=False)
    call = jacobians.with_budget(call, memory)
    if mode.forward or mode.holomorphic:
        return jacobians.of_scalar(mode, call, chunk)
    jacobians.width_for(chunk)
    f, *args = call or [None]
    f = f.val if type(f) is Const else f
    values, active = bare_or_const(f, args)
    derivs, value, _ = _differentiate(
        f, values, request_for_copies(active, with_primal=mode.with_primal)
    )
    return GradientAndValue(derivs, value) if mode.with_primal else derivs


def gradient_(
    mode: Mode, dx: Any, f: Any, x: Any, /, *rest: Any, memory: Size | None = None
) -> Any:
    """Like `gradient` in `x` alone, but overwrites `dx` and returns `(dx,)`."""
    require_mode(mode, split=False)
    f = within_budget(f.val if type(f) is Const else f, memory)
    annotated = [Duplicated(x, dx), *(arg if type(arg) is Const else Const(arg) for arg in rest)]
    arguments.check_annotations(f, annotated)
    values = arguments.values_of(annotated)
    request = request_for_copies([True, *[False] * len(rest)], with_primal=mode.with_primal)
    code, inputs = Site.of(f, request).resolve(f, values)
    given = CallersShadows(code, inputs, shadowing.shadows_of(f, code, annotated), zeroed=True)
    if mode.forward or mode.holomorphic or not isinstance(x, np.ndarray):
        found = gradient(mode, f, x, *annotated[1:])
        _overwrite(x, dx, (found.derivs if mode.with_primal else found)[0])
        return GradientAndValue((dx,), found.val) if mode.with_primal else (dx,)
    seeds, executable = unit_seed(code), code.executable(given.overlaps, f, values)
    make_private(code, inputs, given.overlaps)
    make_zero_(dx)
    shadows = complete(code, executable.generated.shadowed, inputs, given.overlaps, given.shadows)
    flat = iter(executable.run(*inputs, *shadows, *seeds))
    given.finish()
    return (
        GradientAndValue((dx,), results.rebuild_result(code.interface.result, flat))
        if mode.with_primal
        else (dx,)
    )


def _overwrite(x: Any, target: Any, source: Any, seen: set[int] | None = None) -> None:
    seen = seen or set()
    if isinstance(source, np.ndarray):
        target[...] = source
    elif id(source) not in seen:
        seen.add(id(source))
        for step, new in structures.parts_of(source) or ():
            if isinstance(new, float | complex | np.inexact):
                structures.put(target, step, new)
            elif holds_floats(new):
                _overwrite(*leaves.counterpart(x, target, (step,), "", "`dx`"), new, seen)


def vjp(
    f: Callable[..., R], /, *args: Any, memory: Size | None = None
) -> tuple[R, Callable[..., tuple[Any, ...]]]:
    """`f(*args)`, and a function from a cotangent of that value to one for each argument."""
    f = within_budget(f, memory)
    values, active = bare_or_const(f, args)
    request = request_for_copies(active, with_primal=True, split=True)
    if wants_gpu(f, values):
        return split_on_gpu.vjp(f, values, request)
    return value_and_pullback(f, values, *prepare(f, values, request))


def value_and_pullback(
    f: Any, values: Sequence[Any], code: Specialization, inputs: list[Any], overlaps: Overlaps
) -> tuple[Any, Callable[..., tuple[Any, ...]]]:
    """Runs the forward pass of a call that `prepare` has made ready."""
    tape = Tape(code, f, values, inputs, overlaps)
    structure = [
        Structure(value).mapped(lambda leaf, _: leaf) if role.active else None
        for value, role in zip(values, code.request.roles, strict=True)
    ]

    def pullback(seed: Any = None, /) -> tuple[Any, ...]:
        shadows: Shadows = {}
        seeds = tape._flattened(seed)
        wanted = tape._executable.generated.shadowed
        scalars = tape._reverse(complete(code, wanted, tape._inputs, overlaps, shadows), seeds)
        return shadowing.gradients(code, structure, scalars, shadows, overlaps)

    return tape._take_result(), pullback


def grad(
    f: Callable[P, Any], argnums: int | Sequence[int] = 0, *, memory: Size | None = None
) -> Callable[P, Any]:
    """A function like `f` that returns its derivative by the arguments at `argnums`.

    With `memory`, in bytes or as "500 MB", time loops are checkpointed so that the tape fits.
    """
    return _transformed(within_budget(f, memory), argnums, with_value=False, has_aux=False)


def value_and_grad(
    f: Callable[P, R],
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    *,
    memory: Size | None = None,
) -> Callable[P, tuple[R, Any]]:
    """Like `grad`, but returns `(value, gradient)`.

    With `has_aux`, `f` returns `(value, aux)` and the result is `((value, aux), gradient)`.
    """
    return _transformed(within_budget(f, memory), argnums, with_value=True, has_aux=has_aux)


def positional(
    f: Any, args: tuple[Any, ...], keywords: dict[str, Any], count: int
) -> tuple[Any, ...]:
    """`args`, extended from keywords and defaults to `count` items if it can be."""
    function, given = kinds.unwrapped(f)
    assert function is not None
    code, defaults = function.__code__, function.__defaults__ or ()
    for position in range(given + len(args), min(given + count, code.co_argcount)):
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
    quick: list[Any] = [None] * 4  # the last launcher; its settings, count of arguments and code

    def general(args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        form = len(args), *keywords
        args = positional(f, args, keywords, max(asked, default=-1) + 1)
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
        derivs, value, code = _differentiate(f, values, request)
        # Another lookup would gather a long list again, which no launcher takes anyway.
        is_direct = form == (len(values),) and code and launcher.takes_directly(code)
        if code and is_direct and (known := Site.of(f, code.request).lookup(f, values)):
            launch = launcher.for_gradient(known[0], f, values, places, single)
            quick[:] = launch, settings.current, len(values), known[0]
        found = derivs[places[0]] if single else tuple(derivs[place] for place in places)
        return (value, found) if with_value else found

    def differentiated(*args: Any, **keywords: Any) -> Any:
        launch, settings_then, count, code = quick
        if (
            launch is not None
            and settings_then is settings.current
            and count == len(args)
            and not keywords
        ):
            try:
                if (found := launch(f, args)) is not None:
                    return found
            except NeedsGuards:
                code.restore_guards(f, args)
        return general(args, keywords)

    function = kinds.python_function(f) or kinds.named_function(f)
    assert function is not None
    differentiated.__name__ = differentiated.__qualname__ = (
        f"{'value_and_' * with_value}grad({function.__name__})"
    )
    differentiated.__wrapped__ = kinds.python_function(f) or f  # type: ignore[attr-defined]
    numbers = int(asked[0]) if single else tuple(map(int, asked))
    options = {"kind": "grad", "argnums": numbers, "with_value": with_value, "has_aux": has_aux}
    kinds.with_recipe(differentiated, options, f)
    return Picklable(differentiated, _transformed, f, numbers, with_value, has_aux)
