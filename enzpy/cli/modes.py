"""Turns `--mode`, `--return` and `--width` into the request that the API would make."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from enzpy import limits
from enzpy.api import arguments, copies, results
from enzpy.api.autodiff import request_for
from enzpy.api.jacobians import width_for
from enzpy.cli import samples, spelling
from enzpy.cli.errors import CommandError
from enzpy.data.shadows import holds_floats
from enzpy.interface import Request
from enzpy.marks import annotations
from enzpy.marks.annotations import Annotation, Const, Duplicated, Mode


class OnCopies(NamedTuple):
    """A function of the API that takes bare arguments, in place of a mode of `autodiff`."""

    method: str
    matrix: bool


MODES: dict[str, Mode | OnCopies] = {
    "reverse": annotations.Reverse,
    "reverse-with-primal": annotations.ReverseWithPrimal,
    "split": annotations.ReverseSplitNoPrimal,
    "split-with-primal": annotations.ReverseSplitWithPrimal,
    "forward": annotations.Forward,
    "forward-with-primal": annotations.ForwardWithPrimal,
    "hvp": OnCopies("hvp", matrix=False),
    "jacobian-forward": OnCopies("forward", matrix=True),
    "jacobian-reverse": OnCopies("reverse", matrix=True),
    "hessian": OnCopies("hvp", matrix=True),
}
_RETURNS = {word: spelling.ACTIVITIES[word] for word in ("active", "const", "dup")}


class Wanted(NamedTuple):
    mode: Mode | OnCopies
    returns: type | None
    width: int | None


def parse(word: str, returns: str | None, width: int | None) -> Wanted:
    mode = spelling.choose("--mode", word, MODES)
    if width is not None and not 0 < width <= limits.WIDTH:
        raise CommandError(f"--width takes a number from 1 to {limits.WIDTH}, not {width}")
    if isinstance(mode, OnCopies) and returns is not None:
        raise CommandError(f"--mode {word} takes no --return: it differentiates the whole result")
    if isinstance(mode, OnCopies) and not mode.matrix and width is not None:
        raise CommandError(f"--mode {word} takes no --width; for many products, use hessian")
    activity = None if returns is None else spelling.choose("--return", returns, _RETURNS)
    return Wanted(mode, activity, width)


def request(wanted: Wanted, f: Any, args: list[Annotation], keywords: tuple[str, ...]) -> Request:
    mode = wanted.mode
    if isinstance(mode, OnCopies):
        return _on_copies(mode, wanted.width, f, args, keywords)
    args = [samples.annotated(arg.val, _activity(arg, mode.forward)) for arg in args]
    arguments.check_annotations(f, args, keywords, mode.forward)
    found = request_for(mode, wanted.returns, [*map(type, args)], wanted.width or 0)
    return found._replace(keywords=keywords)


def _activity(arg: Annotation, forward: bool) -> type[Annotation]:
    if type(arg) is not Annotation:
        return type(arg)
    usual = samples.usual_activity(arg.val)
    return Duplicated if forward and usual is not Const else usual


def _on_copies(
    mode: OnCopies, chunk: int | None, f: Any, args: list[Annotation], keywords: tuple[str, ...]
) -> Request:
    is_second = mode.method == "hvp"
    active = _first_only(args) if is_second else [*map(_is_differentiated, args)]
    if not any(active):
        raise CommandError("a Jacobian needs an argument that holds floats and is not const")
    # These functions take floats anywhere in a structure, as forward mode does.
    checked = [
        samples.annotated(arg.val, Duplicated if each else Const)
        for arg, each in zip(args, active, strict=True)
    ]
    arguments.check_annotations(f, checked, keywords, forward=True)
    sizes: list[int] = []
    moving = [arg.val for arg, each in zip(args, active, strict=True) if each]
    results.shaped_like(moving, lambda leaf: sizes.append(np.size(leaf)))
    width = width_for(chunk) if mode.method == "reverse" else width_for(chunk, sum(sizes))
    return copies.request_for_copies(
        active,
        keywords=keywords,
        with_primal=not is_second,
        method=mode.method,
        width=width * mode.matrix,
        matrix=mode.matrix,
    )


def _is_differentiated(arg: Annotation) -> bool:
    return holds_floats(arg.val) if type(arg) is Annotation else type(arg) is not Const


def _first_only(args: Sequence[Annotation]) -> list[bool]:
    classes = [type(arg) for arg in args]
    if not classes or classes[0] is Const or not {Annotation, Const}.issuperset(classes[1:]):
        raise CommandError("hvp and hessian differentiate the first argument, and no other")
    return [True, *[False] * (len(args) - 1)]
