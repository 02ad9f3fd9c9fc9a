"""What `gradient` and its kin share. They work on private copies, and return new derivatives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from enzpy import interface
from enzpy.api import arguments, memory, results
from enzpy.api.dispatch import Site, Specialization
from enzpy.api.gpu.call import wants_gpu
from enzpy.data.shadows import holds_floats
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.interface import Overlaps, Request, Role
from enzpy.marks.annotations import Annotation, Const


class GradientAndValue(NamedTuple):
    derivs: tuple[Any, ...]
    val: Any


def prepare(
    f: Any, values: Sequence[Any], request: Request
) -> tuple[Specialization, list[Any], Overlaps]:
    site = Site.of(f, request)
    found = site.lookup(f, values)
    if found is None:
        if wants_gpu(f, values):
            raise UnsupportedError(
                "this call is not supported on a GPU, which has no Jacobians or second "
                "derivatives.\n  Use `grad`, `vjp`, `jvp` or `autodiff`, or copy the arrays to "
                "the host."
            )
        for position, role in enumerate(request.roles):
            if role.active:
                arguments.require_floats(f, position, values[position])
        found = site.resolve(f, values)
    code, inputs = found
    overlaps = memory.written_overlaps(code, inputs)
    memory.make_private(code, inputs, overlaps)
    return code, inputs, overlaps


def request_for_copies(active: Sequence[bool], **options: Any) -> Request:
    return Request(tuple(Role(each, kept=False) for each in active), **options)


def require_scalar_result(code: Specialization) -> None:
    described, seeded = code.interface, code.request.seeded
    if described.returns:
        if seeded == "first" and len(getattr(described.result, "items", ())) != 2:
            raise ArgumentError(
                f"with has_aux, the function must return (value, aux), "
                f"not {results.describe(described.result)}"
            )
        if not results.is_scalar(part := interface.seeded_part(described.result, seeded)):
            raise ArgumentError(
                f"a gradient needs a real scalar result, but the function "
                f"returns {results.describe(part)}; "
                "use jacobian, vjp, has_aux=True, or autodiff with a seed"
            )


def unit_seed(code: Specialization) -> list[Any]:
    require_scalar_result(code)
    return results.flatten_seed(code.interface, code.request.seeded, None)


def bare_or_const(f: Any, args: Sequence[Any]) -> tuple[list[Any], list[bool]]:
    """The values, and which to differentiate: every bare argument that holds floats."""
    for position, arg in enumerate(args):
        if isinstance(arg, Annotation) and type(arg) is not Const:
            raise ArgumentError(
                f"pass {arguments.name_of(f, position)} bare or as Const; "
                "other annotations are for autodiff"
            )
    return arguments.values_of(args), [type(arg) is not Const and holds_floats(arg) for arg in args]
