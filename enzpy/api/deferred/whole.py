"""`autodiff` in compiled code."""

import itertools
from typing import Any

from enzpy import interface
from enzpy.api import arguments
from enzpy.api.autodiff import request_for, require_mode, split_return
from enzpy.api.deferred import outputs, seeds
from enzpy.api.deferred.frame import Frame, Plan, Value
from enzpy.api.deferred.inputs import Call, read_only
from enzpy.api.deferred.shadows import Shadows
from enzpy.api.deferred.structure import check_shadows
from enzpy.api.dispatch import code_of
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.marks.annotations import Const, Mode


def plan_autodiff(mode: Mode, f: Any, *given: Any, seed: Any = None) -> Plan:
    """It takes samples."""
    require_mode(mode, split=False)
    if mode.holomorphic:
        raise UnsupportedError(
            f"{mode!r} is not supported in compiled code.\n"
            "  Use Forward with a tangent of 1, which gives the same derivative."
        )
    f = f.val if type(f) is Const else f
    code_of(f)
    returns, args = split_return(given)
    width = arguments.width_of(f, args)
    request = request_for(mode, returns, [*map(type, args)], width)
    arguments.check_annotations(f, args, forward=mode.forward)
    check_shadows(f, args, mode.forward)
    if mode.forward and seed is not None:
        raise ArgumentError("forward mode takes no seed: the tangents go in the shadows")
    call = Call(f, request, args)
    code, places = call.code, itertools.count()
    value = (outputs.of_result(code.interface.result, places),) if request.with_primal else ()
    if mode.forward:
        part = interface.seeded_part(code.interface.result, request.seeded)
        lanes = [outputs.of_tangent(part, lane) for lane in outputs.by_lane(next(places), width)]
        outline = tuple(lanes) if width else lanes[0], *value
    else:
        outline = outputs.of_derivatives(args, next(places), width), *value

    def emit(frame: Frame, *values: Value, seed: Value | None = None) -> Value:
        annotated = values[len(values) - len(args) :]
        inputs = call.inputs(frame, annotated)
        shadows = Shadows(frame, code, inputs, annotated)
        shadows.require_apart(code.written)
        passed = (
            shadows.tangents if mode.forward else seeds.flatten(frame, code, seed or frame.dummy())
        )
        program = call.program
        ws, flat = program.start(frame, [*inputs, *shadows.arguments(program.generated), *passed])
        program.pool.give_back(frame, ws)
        shadows.finish()
        return outputs.build(frame, outline, flat, [*read_only(code, inputs), *shadows.read_only])

    return Plan(outputs.type_of(outline), emit)
