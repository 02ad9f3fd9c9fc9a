"""`enzpy dump`: prints what the compiler makes of one function."""

import argparse
import os
import re
import sys
from typing import Any

from enzpy import settings
from enzpy.api import arguments
from enzpy.api.dispatch import code_of, traced, with_deep_stack
from enzpy.api.inspection import for_gpu, text_of
from enzpy.cli import binding, modes, output, spelling, target
from enzpy.cli.errors import CommandError
from enzpy.devices import driver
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
            request = _on_device(options, f, request)
            text = text_of(f, values, request, options.ir)
        text = _ptx(text, options.ptx) if options.ptx else text
        if _always_raises(f, values, request):
            print(_ALWAYS_RAISES, file=sys.stderr)
    text = text.rstrip("\n") + "\n"
    output.write(text if options.ptx else paint(text), file)


def _on_device(options: argparse.Namespace, f: Any, request: Request) -> Request:
    if options.device == "cpu" and (options.ptx or driver.is_kernel(f)):
        raise CommandError("a kernel, and --ptx, need --target cuda")
    if options.ptx and (options.ir or not re.fullmatch(r"sm_\d{2,3}", options.ptx)):
        raise CommandError("--ptx takes an architecture such as sm_90, and goes without --ir")
    if options.device != "cuda" and not options.ptx and not driver.is_kernel(f):
        return request
    if request.matrix or request.method == "hvp":
        raise CommandError(f"--mode {options.mode} is not supported on a GPU")
    return for_gpu(f, request, 0)


def _ptx(text: str, architecture: str) -> str:
    driver.load()
    from enzpy.backend.executable import load_text
    from enzpy.runtime.gpu.ptx import ptx_of

    found = ptx_of(load_text(text), divmod(int(architecture.removeprefix("sm_")), 10))
    return "\n".join(f"// {name}\n{ptx}" for name, ptx in found.items())


def _always_raises(f: Any, values: list[Any], request: Request) -> bool:
    """A wrong rank is no refusal: it compiles to the `IndexError` that Python would raise."""
    trace = with_deep_stack(lambda: traced(f, values, request))
    return not trace.interface.returns


def _same_file(first: str, second: str) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)
