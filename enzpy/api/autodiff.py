"""`autodiff`: both sweeps in one call, with derivatives accumulated into the caller's shadows."""

from collections.abc import Sequence
from types import FunctionType
from typing import Any

from enzpy import settings
from enzpy.annotations import Active, Annotation, Const, Duplicated, DuplicatedNoNeed, Mode
from enzpy.api import arguments, launcher, memory, results
from enzpy.api.dispatch import Site, Specialization, code_of
from enzpy.errors import ArgumentError
from enzpy.interface import Request


class _CallForm:
    """The calls that have one mode, one function and the same annotation classes."""

    def __init__(self, site: Site) -> None:
        self.site = site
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


def seeding(returns: Any) -> str:
    if not any(returns is cls for cls in (Active, Const, Duplicated, DuplicatedNoNeed)):
        raise ArgumentError(
            f"the return's activity must be the class Active, Const or Duplicated, not {returns!r}"
        )
    return "none" if returns is Const else "all"


def split_return(args: Sequence[Any]) -> tuple[type, Sequence[Any]]:
    """The return's activity, which may be named ahead of the arguments, and the arguments."""
    if args and type(args[0]) is type and issubclass(args[0], Annotation):
        return args[0], args[1:]
    return Active, args


def request_for(mode: Mode, returns: type, classes: Sequence[type]) -> Request:
    flags = mode.modified or (True,) * len(classes)
    if len(flags) != len(classes):
        raise ArgumentError(
            f"ReverseSplitModified has {len(flags)} flags for {len(classes)} arguments"
        )
    # A shadow for the caller to fill takes its shape from the result.
    with_primal = mode.with_primal or (mode.split and returns in (Duplicated, DuplicatedNoNeed))
    return Request(
        tuple(map(arguments.role_of, classes, flags)), (), with_primal, mode.split, seeding(returns)
    )


def autodiff(mode: Mode, f: Any, *args: Any, seed: Any = None) -> tuple[Any, ...]:
    """Differentiate `f(*args)` in reverse mode.

    Each argument that holds floats is wrapped in `Const`, `Active`, `Duplicated` or their kin.
    Returns `(derivatives,)`, or `(derivatives, value)` under `ReverseWithPrimal`, where
    `derivatives` has an entry for each argument: None unless it is `Active`. `seed` is the
    cotangent of the result, and is 1 by default for a scalar.
    """
    if type(f) is Const:
        f = f.val
    returns, annotated = split_return(args)
    if type(f) is FunctionType:
        code = f.__code__
    else:
        require_mode(mode, split=False)  # with the mode left out, `f` is the first argument
        code = code_of(f)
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
        request = request_for(mode, returns, list(map(type, annotated)))
        form = _FORMS.setdefault(key, _CallForm(Site.of(f, request)))
    if seed is None and (launch := form.launch) and (outcome := launch(f, annotated)):
        return outcome
    return _general(form, f, annotated, seed)


def _general(form: _CallForm, f: Any, args: Sequence[Any], seed: Any) -> tuple[Any, ...]:
    values = arguments.values_of(args)
    found = form.site.lookup(f, values)
    if found is None or found[0] not in form.checked:
        arguments.check_annotations(f, args)
        found = form.site.resolve(f, values)
        form.checked.add(found[0])
    code, inputs = found
    seeds = results.flatten_seed(code.interface, code.request.seeded, seed)
    given = memory.CallersShadows(code, inputs, arguments.shadows_of(f, code, args))
    executable = code.executable(given.overlaps, f, values)
    if seed is None:
        form.launch = launcher.for_autodiff(code, f, args, values)
    shadows = memory.complete(
        code, executable.generated.shadowed, inputs, given.overlaps, given.shadows
    )
    flat = iter(executable.run(*inputs, *shadows, *seeds))
    given.finish()
    if not code.request.with_primal:
        return (arguments.deliver(args, flat),)
    value = results.rebuild_result(code.interface.result, flat)
    return arguments.deliver(args, flat), value
