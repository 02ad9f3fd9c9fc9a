"""Thunks in compiled code."""

import itertools
from collections.abc import Iterator
from typing import Any

from numba.core import types

from enzpy.api import arguments, thunks
from enzpy.api.autodiff import request_for
from enzpy.api.deferred import outputs, seeds, tapes
from enzpy.api.deferred.frame import Frame, Plan, Value
from enzpy.api.deferred.inputs import Call, numba_type, read_only
from enzpy.api.deferred.numba_types import AnnotationType, TapeType
from enzpy.api.deferred.shadows import Shadows
from enzpy.api.deferred.structure import check_shadows
from enzpy.api.deferred.whole import plan_autodiff
from enzpy.api.gpu.plain import used_result
from enzpy.api.thunks import Thunk
from enzpy.errors import ArgumentError
from enzpy.interface import Request
from enzpy.marks.annotations import Active, Const


def plan_thunk(thunk: Thunk, *given: Any) -> Plan:
    """It takes samples, and a tape's type in place of a tape."""
    if thunk.part == "whole":
        thunk.check(given)
        return plan_autodiff(thunk.mode, thunk.f, thunk.returns, *given)
    request = request_for(thunk.mode, thunk.returns, thunk.classes, thunk.mode.width)
    return (_forward if thunk.part == "forward" else _reverse)(thunk, request, *given)


def _forward(thunk: Thunk, request: Request, *args: Any) -> Plan:
    thunk.check(args)
    check_shadows(thunk.f, args, forward=False)
    call = Call(thunk.f, request, args)
    code, shadow = call.code, None
    result = outputs.of_result(used_result(code.interface, request), itertools.count())
    if thunk.returns not in (Active, Const):
        thunks.require_shadow_to_fill(code)
        shadow = (outputs.zeroed(result),) * request.width or outputs.zeroed(result)
    outline = result if thunk.mode.with_primal else None, shadow
    taped = types.BaseTuple.from_types([numba_type(given.kind) for given in code.inputs])
    kind = TapeType(call, taped, outputs.type_of(shadow))

    def emit(frame: Frame, *annotated: Value) -> Value:
        inputs = call.inputs(frame, annotated)
        Shadows(frame, code, inputs, annotated).require_apart(code.written)
        program = call.program
        ws, flat = program.start(frame, inputs)
        owner = tapes.own(frame, program.pool, ws, kind.fields["owner"])
        value, zeros = frame.items(outputs.build(frame, outline, flat, read_only(code, inputs)))
        return frame.pack([frame.struct(kind, [owner, frame.pack(inputs), zeros]), value, zeros])

    return Plan(types.Tuple([kind, *outputs.type_of(outline)]), emit)


def _reverse(thunk: Thunk, request: Request, *given: Any) -> Plan:
    count, takes_seed = len(thunk.classes), thunk.returns is Active
    if len(given) != count + takes_seed + 1 or not isinstance(given[-1], TapeType):
        raise ArgumentError(
            f"reverse takes the annotated arguments, {'the seed, ' * takes_seed}then the tape"
        )
    call, args = given[-1].call, given[:count]
    code = call.code
    if code.request != request or call.f is not thunk.f:
        raise ArgumentError(
            "this tape comes from another function's or another mode's forward pass"
        )
    thunk.check(args)
    check_shadows(thunk.f, args, forward=False)
    thunks.require_same_structure(thunk.f, code, arguments.values_of(args))
    outline = (outputs.of_derivatives(args, 0, request.width),)

    def emit(frame: Frame, *values: Value) -> Value:
        annotated, tape, program = values[:count], values[-1], call.program
        inputs = frame.items(frame.field(tape, "inputs"))
        shadows = Shadows(frame, code, inputs, annotated)
        shadows.require_apart(frozenset(), [x for arg in annotated for x in _arrays_in(frame, arg)])
        passed = [
            *(inputs[number] for number in program.generated.reloaded),
            *shadows.arguments(program.generated),
            *seeds.flatten(frame, code, values[-2] if takes_seed else frame.field(tape, "shadow")),
        ]
        flat = tapes.reverse(frame, program, frame.field(tape, "owner"), passed)
        shadows.finish()
        return outputs.build(frame, outline, flat)

    return Plan(outputs.type_of(outline), emit)


def _arrays_in(frame: Frame, value: Value) -> Iterator[Value]:
    if isinstance(value.type, AnnotationType):
        yield from _arrays_in(frame, frame.field(value, "val"))
    elif isinstance(value.type, types.BaseTuple):
        for item in frame.items(value):
            yield from _arrays_in(frame, item)
    elif isinstance(value.type, types.Array):
        yield value
