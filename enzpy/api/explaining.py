"""`explain`."""

import ast
from collections.abc import Sequence
from typing import Any

from enzpy import settings
from enzpy.api import arguments, copies, memory, results
from enzpy.api.autodiff import request_for, split_return
from enzpy.api.dispatch import Site, code_of, traced, with_deep_stack
from enzpy.api.gpu.call import wants_gpu
from enzpy.data import kinds, paths
from enzpy.data.shadows import make_zero
from enzpy.devices import driver
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.interface import Request, has_seeds, seeded_part
from enzpy.marks.annotations import Annotation, Const, Reverse
from enzpy.marks.checkpoints import Size, within_budget
from enzpy.reporting.explanation import Explanation, lines_of
from enzpy.reporting.notes import Notes


def explain(
    f: Any, /, *args: Any, argnums: int | Sequence[int] = 0, memory: Size | None = None
) -> Explanation:
    """What `grad(f, argnums, memory=memory)(*args)` does with each line of the source.

    It runs that call once to measure what is stored, on copies of the arguments. `f` may be a
    function from `grad` or `value_and_grad`, and the arguments may be annotated as for `autodiff`.
    """
    seeded = "all"
    options = ast.literal_eval(getattr(f, kinds.RECIPE)[0]) if kinds.has_recipe(f) else {}
    if options.get("kind") == "grad":
        f, argnums = getattr(f, kinds.RECIPE)[1], options["argnums"]
        seeded = "first" if options["has_aux"] else "all"
    code_of(f)
    if any(isinstance(x, Annotation) and type(x) is not Const for x in args):
        returns, annotated = split_return(args)
        arguments.check_annotations(f, annotated)
        request = request_for(Reverse, returns, list(map(type, annotated)), 0)
        values = arguments.values_of(annotated)
    else:
        values, places = arguments.values_of(args), _places(argnums, len(args))
        active = [place in places for place in range(len(args))]
        request = copies.request_for_copies(active, with_primal=True, seeded=seeded)
    return explanation_of(within_budget(f, memory), values, request, run=True)


def _places(argnums: Any, count: int) -> set[int]:
    asked = argnums if isinstance(argnums, tuple | list | range) else [argnums]
    if not all(number in range(-count, count) for number in asked):
        raise ArgumentError(f"argnums is {argnums!r}, but there are {count} positional arguments")
    return {int(number) % count for number in asked}


def explanation_of(f: Any, values: Sequence[Any], request: Request, run: bool) -> Explanation:
    """Without `run`, the values only stand for their types."""
    if driver.is_kernel(f) or driver.launch_of(f) or wants_gpu(f, values):
        raise UnsupportedError("`explain` is not supported on a GPU.\n  Pass NumPy arrays.")
    described = Site.of(f, request).resolve(f, values)[0].interface
    seeded = seeded_part(described.result, request.seeded)
    if described.returns and has_seeds(seeded) and not results.is_scalar(seeded):
        request = request._replace(split=True, with_primal=True, seeded="all")  # as in `vjp`
    name = (kinds.python_function(f) or kinds.named_function(f) or f).__name__
    if not run:
        notes = with_deep_stack(lambda: _notes(f, values, request))
        return Explanation(name, lines_of(notes, None), was_run=False, fits=True)
    notes, sizes, fits = _measured(f, values, request)
    return Explanation(name, lines_of(notes, sizes), was_run=True, fits=fits)


def _notes(f: Any, values: Sequence[Any], request: Request) -> Notes:
    from enzpy import pipeline

    trace = traced(f, values, request)
    inputs = [paths.follow(given.path, f, values) for given in trace.interface.inputs]
    overlaps = memory.written_overlaps(trace.interface, inputs)
    return pipeline.generate(trace, request, overlaps, settings.current).notes


def _measured(
    f: Any, values: Sequence[Any], request: Request
) -> tuple[Notes, dict[int, int], bool]:
    """The notes, the most bytes that each slot held, and whether the call could finish."""
    code, inputs, overlaps = copies.prepare(f, values, request)
    executable = code.executable(overlaps, f, values)
    notes, described = executable.generated.notes, code.interface
    shadows = memory.complete(code, executable.generated.shadowed, inputs, overlaps, {})
    workspace = executable.new_workspace()
    workspace.grow_exactly()
    try:
        seed = None
        if request.split:
            flat = executable.entries[0](workspace.handle, *inputs)
            seed = make_zero(results.rebuild_result(described.result, iter(flat)))
            inputs = [inputs[number] for number in executable.generated.reloaded]
        seeds = results.flatten_seed(described, request.seeded, seed)
        executable.entries[-1](workspace.handle, *inputs, *shadows, *seeds)
        return notes, {held.slot: workspace.capacity(held.slot) for held in notes.held}, True
    except MemoryError:
        if not workspace.refused:
            raise
        return notes, workspace.refused, False
    finally:
        workspace.free()
