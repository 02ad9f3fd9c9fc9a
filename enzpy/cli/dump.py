"""`enzpy dump`: prints what the compiler makes of one function."""

import argparse
import os
import sys
from typing import Any

from enzpy import settings
from enzpy.api import arguments
from enzpy.api.dispatch import code_of, traced, with_deep_stack
from enzpy.api.inspection import text_of
from enzpy.cli import binding, modes, output, spelling, target
from enzpy.cli.errors import CommandError
from enzpy.interface import Request

_ALWAYS_RAISES = (
    "enzpy: warning: with these types the function always raises. An array annotated without a "
    "rank is taken as 1-D; give another as in 'u=f64[:,:]'."
)


def run(options: argparse.Namespace) -> None:
    # Imported before the user's folder is on the path, where it could hide what these import.
    from enzpy import pipeline
    from enzpy.backend import standalone  # noqa: F401

    wanted = modes.parse(options.mode, options.returns, options.width)
    if options.ir is not None:
        spelling.choose("--ir", options.ir, {stage: stage for stage in pipeline.STAGES})
    # The user's module may change the working directory.
    file = None if options.output is None else os.path.abspath(options.output)
    paint = output.painter(options.color, to_file=file is not None)

    with output.diverted(), target.loaded(options.target) as (module, f):
        sources = {code_of(f).co_filename, getattr(module, "__file__", None)}
        if file and any(_same_file(file, source) for source in sources if source):
            raise CommandError(f"{options.output} is the function's own file; write to another")
        given = [spelling.parse(word, module) for word in options.arguments]
        args, keywords = binding.bind(f, given)
        request, values = modes.request(wanted, f, args, keywords), arguments.values_of(args)
        with settings.override(optimize=options.optimize, debug_nans=options.debug_nans):
            text = text_of(f, values, request, options.ir)
        if _always_raises(f, values, request):
            print(_ALWAYS_RAISES, file=sys.stderr)
    output.write(paint(text.rstrip("\n") + "\n"), file)


def _always_raises(f: Any, values: list[Any], request: Request) -> bool:
    """A wrong rank is no refusal: it compiles to the `IndexError` that Python would raise."""
    trace = with_deep_stack(lambda: traced(f, values, request))
    return not trace.interface.returns


def _same_file(first: str, second: str) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)
