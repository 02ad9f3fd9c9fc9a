"""Shows what the compiler makes of a call."""

from collections.abc import Sequence
from typing import Any

from enzpy import kinds, settings
from enzpy.annotations import Const, Mode
from enzpy.api import arguments, copies, memory
from enzpy.api.autodiff import request_for, require_mode, split_return
from enzpy.api.dispatch import Site, code_of, traced, with_deep_stack
from enzpy.interface import Request


def source(mode: Mode, f: Any, *args: Any) -> str:
    """The text of the module that `autodiff(mode, f, *args)` or its thunks would run.

    A function `run` is added at its end, so that the module works by itself.
    """
    f = f.val if type(f) is Const else f
    require_mode(mode, split=None)
    code_of(f)
    returns, annotated = split_return(args)
    arguments.check_annotations(f, annotated, forward=mode.forward)
    width = arguments.width_of(f, annotated) or mode.width
    request = request_for(mode, returns, list(map(type, annotated)), width)
    return text_of(f, arguments.values_of(annotated), request)


def text_of(f: Any, values: Sequence[Any], request: Request, stage: str | None = None) -> str:
    """The module, or the IR at one of `pipeline.STAGES`."""
    from enzpy import pipeline
    from enzpy.backend.standalone import driver

    def compile_it() -> str:
        trace = traced(f, values, request)
        inputs = [kinds.follow(given.path, f, values) for given in trace.interface.inputs]
        overlaps = memory.written_overlaps(trace.interface, inputs)
        if stage is not None:
            return pipeline.show_ir(trace, request, overlaps, settings.current, stage)
        generated = pipeline.generate(trace, request, overlaps, settings.current)
        return generated.text + driver(generated, trace.interface, request, inputs, overlaps)

    if request.method == "hvp":
        copies.require_scalar_result(Site.of(f, request).resolve(f, values)[0])
    return with_deep_stack(compile_it)
