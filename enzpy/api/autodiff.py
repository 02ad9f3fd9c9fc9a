"""`autodiff`: one call, with derivatives going in and out of the caller's shadows."""

from collections.abc import Sequence
from functools import partial
from types import FunctionType
from typing import Any

from enzpy import interface, settings
from enzpy.api import arguments, batches, holomorphic, launcher, results, shadowing
from enzpy.api.dispatch import Site, Specialization, code_of
from enzpy.api.gpu import call as gpu
from enzpy.api.gpu import whole as on_gpu
from enzpy.devices import driver
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.interface import Request
from enzpy.marks.annotations import Active, Annotation, Const, MixedDuplicated, Mode
from enzpy.marks.checkpoints import Size, within_budget


class _CallForm:
    """The calls that have one mode, one function and the same annotation classes."""

    def __init__(self) -> None:
        self.sites: dict[int, Site] = {}  # by the width of the batch
        self.checked: set[Specialization] = set()  # those whose kinds suit the annotations
        self.launch: launcher.Launcher | None = None


_FORMS: dict[tuple[Any, ...], _CallForm] = {}


def require_mode(mode: Any, split: bool | None) -> None:
    if not isinstance(mode, Mode):
        raise ArgumentError(
            f"the first argument must be a mode, such as Reverse, not {type(mode).__name__!r}"
        )
    if split is not None and mode.split != split:
        advice = (
            "use ReverseSplitWithPrimal or ReverseSplitNoPrimal"
            if split
            else "pass it to autodiff_thunk"
        )
        raise ArgumentError(f"{mode!r} is {'not ' * split}a split mode: {advice}")


def seeding(returns: Any, forward: bool) -> str:
    if returns is None:
        return "all"
    if returns is MixedDuplicated or not any(returns is cls for cls in arguments.CLASSES):
        raise ArgumentError(
            f"the return's activity must be the class Active, Const or Duplicated, not {returns!r}"
        )
    if forward and returns is Active:
        raise ArgumentError("in forward mode the return's activity is Duplicated or Const")
    return "none" if returns is Const else "all"


def split_return(args: Sequence[Any]) -> tuple[type | None, Sequence[Any]]:
    """The return's activity, which may be named ahead of the arguments, and the arguments."""
    if args and type(args[0]) is type and issubclass(args[0], Annotation):
        return args[0], args[1:]
    return None, args


def request_for(mode: Mode, returns: type | None, classes: Sequence[type], width: int) -> Request:
    flags = mode.modified or (True,) * len(classes)
    if len(flags) != len(classes):
        raise ArgumentError(
            f"ReverseSplitModified has {len(flags)} flags for {len(classes)} arguments"
        )
    seeded = seeding(returns, mode.forward)
    # A shadow for the caller to fill takes its shape from the result.
    with_primal = mode.with_primal or (mode.split and returns not in (None, Active, Const))
    roles = tuple(map(arguments.role_of, classes, flags))
    method = "forward" if mode.forward else "reverse"
    return Request(roles, (), with_primal, mode.split, seeded, method, width)


def autodiff(
    mode: Mode, f: Any, *args: Any, seed: Any = None, memory: Size | None = None
) -> tuple[Any, ...]:
    """Differentiate `f(*args)`.

    Each argument that holds floats is wrapped in `Const`, `Active`, `Duplicated` or their kin.
    Reverse mode returns `(derivatives,)`, with an entry for each argument: None unless it is
    `Active`. `seed` is the cotangent of the result, and is 1 by default for a scalar. Forward mode
    returns `(tangent,)`. The modes `WithPrimal` add the value of `f` to the tuple.
    """
    if type(f) is Const:
        f = f.val
    if memory is not None:
        f = within_budget(f, memory)
    returns, annotated = split_return(args)
    if type(f) is FunctionType:
        code = f.__code__
    else:
        require_mode(mode, split=False)  # with the mode left out, `f` is the first argument
        if driver.in_simulated_kernel():
            from enzpy.api.gpu import simulated

            return simulated.autodiff(mode, f, args, seed)
        f = gpu.as_launched(f)
        code = code_of(gpu.function_of(f))
    key = (
        mode if type(mode) is Mode else None,
        id(code),
        settings.current,
        returns,
        *map(type, annotated),
    )
    form = _FORMS.get(key)
    if form is None:
        require_mode(mode, split=False)
        form = _FORMS.setdefault(key, _CallForm())
    if seed is None and (launch := form.launch) and (outcome := launch(f, annotated)):
        return outcome
    if driver.in_simulated_kernel():
        raise UnsupportedError(
            f"a kernel can only differentiate a device function, which `{f.__name__}` is not.\n"
            "  Decorate it with `@cuda.jit(device=True)`."
        )
    if gpu.wants_gpu(f, annotated):
        request = request_for(mode, returns, [*map(type, annotated)], 0)
        return on_gpu.autodiff(mode, request, f, annotated, seed)
    if mode.holomorphic:
        return holomorphic.differentiate(
            partial(_general, _CallForm()), mode, f, returns, annotated, seed
        )
    width = arguments.width_of(f, annotated)
    if width not in form.sites:
        form.sites[width] = Site.of(f, request_for(mode, returns, [*map(type, annotated)], width))
    return _general(form, form.sites[width], f, annotated, seed)


def _general(
    form: _CallForm, site: Site, f: Any, args: Sequence[Any], seed: Any
) -> tuple[Any, ...]:
    values, request = arguments.values_of(args), site.request
    forward, width = request.method == "forward", request.width
    found = site.lookup(f, values)
    if found is None or found[0] not in form.checked:
        arguments.check_annotations(f, args, forward=forward)
        found = site.resolve(f, values)
        form.checked.add(found[0])
    code, inputs = found
    lanes = arguments.lanes_of(args, width)
    scalars: list[list[Any]] = [[] for _ in lanes]
    shadows = [shadowing.shadows_of(f, code, *pair) for pair in zip(lanes, scalars, strict=True)]
    if (
        not forward
        and not width
        and results.can_lend(code.interface, request.seeded, seed, [*inputs, *shadows[0].values()])
    ):
        seeds = [seed]
    elif not forward:
        seeds = results.flatten_seeds(code.interface, request.seeded, seed, width)
    elif seed is None:
        seeds = results.interleaved(scalars)
    else:
        raise ArgumentError("forward mode takes no seed: the tangents go in the shadows")
    given = batches.CallersLanes(code, inputs, shadows)
    executable = code.executable(given.overlaps, f, values)
    if seed is None and not width:
        form.launch = launcher.for_autodiff(code, f, args, values)
    passed = given.arguments(executable.generated, given.overlaps)
    flat = iter(executable.run(*inputs, *passed, *seeds))
    given.finish()
    result = code.interface.result
    value = (results.rebuild_result(result, flat),) if request.with_primal else ()
    if not forward:
        if seed is not None:
            keys = results.keys_of_tables(result, *value) if value else None
            results.require_same_keys(result, seed if width else [seed], keys)
        return shadowing.deliver(code, lanes, flat, shadows), *value
    part = interface.seeded_part(result, request.seeded)
    if width:
        return tuple(
            results.rebuild_tangent(part, x, *value) for x in results.by_lane(flat, width)
        ), *value
    return results.rebuild_tangent(part, flat, *value), *value
