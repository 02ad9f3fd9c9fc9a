"""Shows what the compiler makes of a call."""

from collections.abc import Sequence
from typing import Any

from enzpy import kinds, settings
from enzpy.annotations import Const, Mode
from enzpy.api import arguments, memory
from enzpy.api.autodiff import request_for, require_mode, split_return
from enzpy.api.dispatch import code_of, traced, with_deep_stack
from enzpy.interface import Request


def source(mode: Mode, f: Any, *args: Any) -> str:
    """The text of the module that `autodiff(mode, f, *args)` or its thunks would run.

    A function `run` is added at its end, so that the module works by itself.
    """
    return show(mode, f, args, stage=None)


def show(
    mode: Mode, f: Any, args: Sequence[Any], stage: str | None, keywords: tuple[str, ...] = ()
) -> str:
    """The module, or the IR at one of `pipeline.STAGES`."""
    f = f.val if type(f) is Const else f
    require_mode(mode, split=None)
    code_of(f)
    returns, args = split_return(args)
    arguments.check_annotations(f, args, keywords, mode.forward)
    width = arguments.width_of(f, args) or mode.width
    request = request_for(mode, returns, list(map(type, args)), width)._replace(keywords=keywords)
    return text_of(f, arguments.values_of(args), request, stage)


def text_of(f: Any, values: Sequence[Any], request: Request, stage: str | None) -> str:
    from enzpy import pipeline
    from enzpy.backend.standalone import driver

    def compile_it() -> str:
        trace = traced(f, values, request)
        inputs = [kinds.follow(given.path, f, values) for given in trace.interface.inputs]
        overlaps = memory.written_overlaps(trace.interface, inputs)
        if stage is not None:
            return pipeline.show_ir(trace, request, overlaps, settings.current, stage)
        generated = pipeline.generate(trace, request, overlaps, settings.current)
        return generated.text + driver(generated, trace.interface, request, inputs)

    return with_deep_stack(compile_it)
