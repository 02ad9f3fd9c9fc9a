"""`jvp` and `hvp`: derivatives along a direction that the caller gives."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from enzpy.api import arguments, batches, copies, leaves, memory, results, shadowing
from enzpy.api.dispatch import Specialization
from enzpy.api.gpu import whole as on_gpu
from enzpy.api.gpu.call import wants_gpu
from enzpy.data import packing, structures
from enzpy.data.kinds import ArrayKind
from enzpy.data.overlap import mirrored
from enzpy.data.shadows import holds_floats
from enzpy.errors import ArgumentError
from enzpy.interface import Overlaps
from enzpy.marks.annotations import Annotation, Const
from enzpy.marks.checkpoints import Size, within_budget

R = TypeVar("R")
X = TypeVar("X")


def _tangents_of(
    code: Specialization,
    values: Sequence[Any],
    tangents: Sequence[Any],
    names: Sequence[tuple[str, str]],
) -> list[Any]:
    """One for each active input, in its dtype. Each of `names` is as for `counterpart`."""
    found: list[Any] = []
    shadowing.require_alike_sharing(
        code, dict(enumerate(tangents)), lambda n: names[n][1], is_sure=False
    )
    for source in code.sources:
        value, tangent, (role, name) = (each[source.argument] for each in (values, tangents, names))
        parts = [
            _converted(
                *leaves.counterpart(value, tangent, route, role, name),
                role + leaves.name_along(name, route),
            )
            for route, _ in source.pieces(value)
        ]
        is_gathered = source.action in packing.GATHERS
        found += results.reals_of(
            np.concatenate(parts, axis=None, dtype=source.route[-1][1][1])
            if is_gathered
            else parts[0]
        )
    return found


def _converted(primal: Any, tangent: Any, name: str) -> Any:
    if type(primal) is int:  # among floats
        return 0.0
    dtype = np.result_type(primal)
    try:
        found = np.asarray(tangent).astype(dtype, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise ArgumentError(f"{name} must hold numbers that convert to {dtype}") from None
    if found.shape != np.shape(primal):
        raise ArgumentError(f"{name} has shape {found.shape}, but must have {np.shape(primal)}")
    return found if isinstance(primal, np.ndarray) else found[()]


def _private_tangents(
    code: Specialization, inputs: Sequence[Any], overlaps: Overlaps, tangents: list[Any]
) -> tuple[memory.Shadows, list[Any]]:
    """Arrays that the code may take and write, and the scalars."""
    numbers = (number for number, given in enumerate(code.inputs) if given.active)
    given = dict(zip(numbers, tangents, strict=True))
    arrays: memory.Shadows = {}
    for group in (group for group in overlaps if not given.keys().isdisjoint(group)):
        arrays.update(zip(group, mirrored([inputs[n] for n in group], False), strict=True))
        for number in given.keys() & group:
            arrays[number][...] = given[number]
        if not all(np.array_equal(arrays[n], given[n], True) for n in given.keys() & group):
            names = " and ".join(f"`{code.inputs[number].name}`" for number in group)
            raise ArgumentError(
                f"the function writes to memory that {names} share, so their tangents must agree "
                "on it"
            )
    for number in (number for number in code.active_arrays if number not in arrays):
        kind = code.inputs[number].kind
        assert isinstance(kind, ArrayKind)
        order: Any = kind.layout.replace("A", "K")
        copy = number in code.written or not given[number].flags.aligned or None
        arrays[number] = np.array(given[number], order=order, copy=copy)
    return arrays, [leaf for number, leaf in given.items() if not code.inputs[number].is_array]


def jvp(f: Callable[..., R], primals: Sequence[Any], tangents: Sequence[Any], /) -> tuple[R, Any]:
    """`f(*primals)`, and its derivative along `tangents`. A tangent of None stands for zero."""
    if not all(isinstance(each, tuple | list) for each in (primals, tangents)):
        raise ArgumentError("jvp takes a tuple of arguments and a tuple of their tangents")
    if len(primals) != len(tangents):
        raise ArgumentError(f"there are {len(primals)} arguments but {len(tangents)} tangents")
    values, active = copies.bare_or_const(f, primals)
    active = [each and tangent is not None for each, tangent in zip(active, tangents, strict=True)]
    request = copies.request_for_copies(active, with_primal=True, method="forward")
    if wants_gpu(f, values):
        return on_gpu.jvp(f, values, tangents, request)
    for position, (value, tangent) in enumerate(zip(values, tangents, strict=True)):
        if not active[position] and type(primals[position]) is not Const and _moves(tangent):
            arguments.require_floats(f, position, value)
    code, inputs, overlaps = copies.prepare(f, values, request)
    names = [("the tangent of ", arguments.name_of(f, n)) for n in range(len(values))]
    arrays, scalars = _private_tangents(
        code, inputs, overlaps, _tangents_of(code, values, tangents, names)
    )
    executable = code.executable(overlaps, f, values)
    shadows = batches.new_shadows(code, executable.generated, inputs, overlaps, arrays)
    flat = iter(executable.run(*inputs, *shadows, *scalars))
    value = results.rebuild_result(code.interface.result, flat)
    return value, results.rebuild_tangent(code.interface.result, flat, value)


def _moves(tangent: Any) -> bool:
    """Whether this is a nonzero float, which an integer argument would silently ignore."""
    return any(holds_floats(x) and bool(np.any(x)) for x in structures.leaves_of(tangent))


def first_only(f: Any, x: Any, rest: Sequence[Any]) -> tuple[list[Any], list[bool]]:
    """The values of a call that differentiates only `x`, and which of them is active."""
    if isinstance(x, Annotation):
        raise ArgumentError(f"pass {arguments.name_of(f, 0)} bare: it is what is differentiated")
    return copies.bare_or_const(f, (x, *rest))[0], [True, *[False] * len(rest)]


def hvp(f: Callable[..., Any], x: X, v: Any, /, *rest: Any, memory: Size | None = None) -> X:
    """The Hessian of `f(x, *rest)` in `x`, times `v`. It fits SciPy's `hessp`."""
    f = within_budget(f, memory)
    values, active = first_only(f, x, rest)
    request = copies.request_for_copies(active, method="hvp")
    code, inputs, overlaps = copies.prepare(f, values, request)
    copies.require_scalar_result(code)
    arrays, scalars = _private_tangents(
        code, inputs, overlaps, _tangents_of(code, [x], [v], [("", "`v`")])
    )
    executable = code.executable(overlaps, f, values)
    shadows = batches.new_shadows(code, executable.generated, inputs, overlaps, arrays)
    flat = iter(executable.run(*inputs, *shadows, *scalars))
    pairs = zip(executable.generated.shadows, shadows, strict=True)
    products = {shadow.number: array for shadow, array in pairs if shadow.level == 1}
    return shadowing.gradients(code, values, flat, products, overlaps)[0]
