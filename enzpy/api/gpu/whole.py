"""`autodiff`, `grad` and `jvp` on a GPU."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from enzpy import interface
from enzpy.api import arguments, copies, memory, results, shadowing
from enzpy.api.gpu.call import Call, mapped
from enzpy.devices.arrays import is_device_array
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.interface import Request
from enzpy.marks.annotations import Const, Duplicated, Mode


def autodiff(mode: Mode, request: Request, f: Any, args: Sequence[Any], seed: Any) -> Any:
    if mode.holomorphic:
        raise UnsupportedError(f"{mode!r} is not supported on a GPU.\n  Run it on the CPU.")
    if mode.forward and seed is not None:
        raise ArgumentError("forward mode takes no seed: the tangents go in the shadows")
    call, scalars = Call(f, args), list[Any]()
    arguments.check_annotations(call.f, call.args, forward=mode.forward)
    call.resolve(request)
    shadows, described = call.callers_shadows(call.args, scalars), call.code.interface
    if not mode.forward:
        scalars = results.flatten_seed(described, request.seeded, call.wrap(seed, "the seed"))
    inputs = call.inputs()
    passed = call.all_shadows(call.executable.generated.shadowed, inputs, shadows)
    flat = call.run_whole(*inputs, *passed, *scalars)
    value = (results.rebuild_result(described.result, flat),) if request.with_primal else ()
    if mode.forward:
        part = interface.seeded_part(described.result, request.seeded)
        return call.export((results.rebuild_tangent(part, flat), *value))
    return shadowing.deliver(call.code, [args], flat, [{}]), *call.export(value)


def on_copies(f: Any, values: Sequence[Any], request: Request) -> Call:
    call = Call(f, values)
    for position in (place for place, role in enumerate(request.roles) if role.active):
        arguments.require_floats(f, position, call.args[position])
    call.resolve(request)
    return call


def differentiate(f: Any, values: Sequence[Any], request: Request) -> Any:
    """The derivatives and the value, as for `grad`."""
    call, shadows = on_copies(f, values, request), memory.Shadows()
    code, seeds, inputs = call.code, copies.unit_seed(call.code), call.inputs(private=True)
    passed = call.all_shadows(call.executable.generated.shadowed, inputs, shadows)
    flat = call.run_whole(*inputs, *passed, *seeds)
    value = results.rebuild_result(code.interface.result, flat) if request.with_primal else None
    return call.export((shadowing.gradients(code, call.values, flat, shadows), value))


def jvp(f: Any, values: Sequence[Any], tangents: Sequence[Any], request: Request) -> Any:
    call, scalars = on_copies(f, values, request), list[Any]()
    shared = {call.code.inputs[n].argument: group for group in call.overlaps for n in group}
    made: dict[Any, Any] = {}

    def private(position: int, tangent: Any) -> Any:
        """Arguments that share written memory may also share a tangent."""
        key = shared.get(position, position), id(tangent)
        if key not in made:
            made[key] = (
                call.wrap(tangent, "a tangent").copy() if is_device_array(tangent) else tangent
            )
        return made[key]

    annotated = [
        Duplicated(x, mapped(partial(private, n), tangents[n])) if role.active else Const(x)
        for n, (x, role) in enumerate(zip(call.values, request.roles, strict=True))
    ]
    shadows = call.callers_shadows(annotated, scalars)
    inputs = call.inputs(private=True)
    passed = call.all_shadows(call.executable.generated.shadowed, inputs, shadows)
    flat, result = call.run_whole(*inputs, *passed, *scalars), call.code.interface.result
    return call.export(
        (results.rebuild_result(result, flat), results.rebuild_tangent(result, flat))
    )
