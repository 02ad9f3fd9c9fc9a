"""Shows what the compiler makes of a call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from enzpy import settings
from enzpy.api import arguments, copies, memory
from enzpy.api.autodiff import request_for, require_mode, split_return
from enzpy.api.dispatch import Site, code_of, traced, with_deep_stack
from enzpy.api.gpu import call as gpu
from enzpy.api.gpu.plain import require_plain_result
from enzpy.data import paths
from enzpy.devices import driver
from enzpy.devices.arrays import outline_of
from enzpy.interface import Request, with_values
from enzpy.marks.annotations import Const, Mode


class Source(str):
    """Python text, which a notebook shows highlighted and IPython shows without quotes."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from pygments import highlight
        from pygments.formatters.html import HtmlFormatter
        from pygments.lexers.python import PythonLexer

        # Inline styles survive a page that strips <style>, and their own background a dark theme.
        formatter = HtmlFormatter(noclasses=True, prestyles="background: inherit; color: black")
        return highlight(str(self), PythonLexer(), formatter)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def source(mode: Mode, f: Any, *args: Any) -> str:
    """The text of the module that `autodiff(mode, f, *args)` or its thunks would run.

    A function `run` is added at its end, so that a module for the CPU works by itself.
    """
    f = f.val if type(f) is Const else f
    require_mode(mode, split=None)
    launch = driver.launch_of(f)
    f = launch.kernel if launch else f
    code_of(f)
    returns, annotated = split_return(args)
    on_gpu = gpu.wants_gpu(f, annotated)
    annotated = gpu.Call(f, annotated).args if on_gpu else annotated
    arguments.check_annotations(f, annotated, forward=mode.forward)
    width = arguments.width_of(f, annotated) or mode.width
    request = request_for(mode, returns, list(map(type, annotated)), width)
    if on_gpu or driver.is_kernel(f):
        request = for_gpu(f, request, launch.rank if launch else 0)
    return Source(text_of(f, arguments.values_of(annotated), request))


def for_gpu(f: Any, request: Request, rank: int) -> Request:
    gpu.require_plain(request)
    is_kernel = driver.is_kernel(f)
    return request._replace(target="kernel" if is_kernel else "offload", rank=rank * is_kernel)


def text_of(f: Any, values: Sequence[Any], request: Request, stage: str | None = None) -> str:
    """The module, or the IR at one of `pipeline.STAGES`."""
    from enzpy import pipeline
    from enzpy.backend import standalone

    def compile_it() -> str:
        if request.target != "cpu":
            gpu.require_bare(f, values, request)
        trace = traced(f, values, request)
        result = with_values(trace.interface.result, lambda path: paths.follow(path, f, values))
        described = replace(trace.interface, result=result)
        if request.target != "cpu":
            require_plain_result(f, described, request, "on a GPU")
        inputs = [paths.follow(given.path, f, values) for given in trace.interface.inputs]
        overlaps = memory.written_overlaps(trace.interface, list(map(outline_of, inputs)))
        if stage is not None:
            return pipeline.show_ir(trace, request, overlaps, settings.current, stage)
        generated = pipeline.generate(trace, request, overlaps, settings.current)
        if generated.on_gpu:
            return generated.text
        placed = len(values) - len(request.keywords)
        names = [*(arguments.name_of(f, n).strip("`") for n in range(placed)), *request.keywords]
        return generated.text + standalone.driver(
            generated, described, request, inputs, overlaps, names
        )

    if request.method == "hvp":
        copies.require_scalar_result(Site.of(f, request).resolve(f, values)[0])
    return with_deep_stack(compile_it)
