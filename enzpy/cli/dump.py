"""`enzpy dump`: prints what the compiler makes of one function."""

import argparse
import os
import sys
from collections.abc import Mapping
from typing import Any, TypeVar

from enzpy import annotations, settings
from enzpy.api import arguments
from enzpy.api.dispatch import code_of, traced, with_deep_stack
from enzpy.api.inspection import show
from enzpy.cli import binding, output, spelling, target
from enzpy.cli.errors import CommandError
from enzpy.interface import Request

T = TypeVar("T")
MODES = {
    "reverse": annotations.Reverse,
    "reverse-with-primal": annotations.ReverseWithPrimal,
    "split": annotations.ReverseSplitNoPrimal,
    "split-with-primal": annotations.ReverseSplitWithPrimal,
}
_RETURNS = {word: spelling.ACTIVITIES[word] for word in ("active", "const", "dup")}
_ALWAYS_RAISES = (
    "enzpy: warning: with these types the function always raises. An array annotated without a "
    "rank is taken as 1-D; give another as in 'u=f64[:,:]'."
)


def _choose(option: str, word: str, choices: Mapping[str, T]) -> T:
    """A choice by its short name, or by the name that it has in the API."""
    for short, choice in choices.items():
        if word in (short, getattr(choice, "__name__", str(choice))):
            return choice
    raise CommandError(f"{option} takes one of {', '.join(choices)}, not {word!r}")


def run(options: argparse.Namespace) -> None:
    # Imported before the user's folder is on the path, where it could hide what these import.
    from enzpy import pipeline
    from enzpy.backend import standalone  # noqa: F401

    mode = _choose("--mode", options.mode, MODES)
    returns = _choose("--return", options.returns, _RETURNS)
    if options.ir is not None:
        _choose("--ir", options.ir, {stage: stage for stage in pipeline.STAGES})
    # The user's module may change the working directory.
    file = None if options.output is None else os.path.abspath(options.output)
    paint = output.painter(options.color, to_file=file is not None)

    with output.diverted(), target.loaded(options.target) as (module, f):
        sources = {code_of(f).co_filename, getattr(module, "__file__", None)}
        if file and any(_same_file(file, source) for source in sources if source):
            raise CommandError(f"{options.output} is the function's own file; write to another")
        given = [spelling.parse(word, module) for word in options.arguments]
        args, keywords = binding.bind(f, given)
        with settings.override(optimize=options.optimize):
            text = show(mode, f, [returns, *args], options.ir, keywords)
        if _always_raises(f, args, keywords):
            print(_ALWAYS_RAISES, file=sys.stderr)
    output.write(paint(text.rstrip("\n") + "\n"), file)


def _always_raises(f: Any, args: list[annotations.Annotation], keywords: tuple[str, ...]) -> bool:
    """A wrong rank is no refusal: it compiles to the `IndexError` that Python would raise."""
    request = Request(tuple(arguments.role_of(type(arg)) for arg in args), keywords)
    trace = with_deep_stack(lambda: traced(f, arguments.values_of(args), request))
    return not trace.interface.returns


def _same_file(first: str, second: str) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)
