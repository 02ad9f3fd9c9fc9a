"""The shortest path for `grad(f)(x)`: guards, zeroed shadows and the call, in one function."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from enzpy.api.dispatch import Site, Specialization
from enzpy.api.guards import GuardWriter
from enzpy.api.results import scalar_class
from enzpy.interface import Request
from enzpy.kinds import ArrayKind, ScalarKind

Launcher = Callable[[Any, Sequence[Any]], Any]


def for_gradient(
    f: Any, args: Sequence[Any], request: Request, places: list[int], single: bool
) -> Launcher | None:
    """None if the call needs the general path. The launcher returns None for another kind of call."""
    found = Site.of(f, request).lookup(f, args)
    if found is None:
        return None
    code, key = found[0], (tuple(places), single)
    if key not in code.launchers:
        code.launchers[key] = _write(code, f, args, places, single)
    return code.launchers[key]


def _write(
    code: Specialization, f: Any, args: Sequence[Any], places: list[int], single: bool
) -> Launcher | None:
    result, active = code.interface.result, [given for given in code.inputs if given.active]
    if (
        code.written
        or not isinstance(result, ScalarKind)
        or any(len(given.path) > 1 for given in active)
    ):
        return None
    executable, writer = code.executables[()], GuardWriter(code.interface, f, args)
    constant, lines = writer.constant, []
    derivatives: dict[int | None, str] = {}
    for number in executable.generated.shadowed:
        given, primal = code.inputs[number], writer.inputs[number]
        assert isinstance(given.kind, ArrayKind)
        order = ", 'F'" * (given.kind.layout == "F")
        lines.append(
            f"d{number} = {constant(np.zeros)}({primal}.shape, {constant(np.dtype(given.kind.dtype))}{order})"
        )
        if given.active:
            derivatives[given.argument] = f"d{number}"
    scalars = [
        (given.argument, given.kind) for given in active if isinstance(given.kind, ScalarKind)
    ]
    for place, (argument, kind) in enumerate(scalars, start=code.request.with_primal):
        derivatives[argument] = f"{constant(scalar_class(kind))}(flat[{place}])"
    seeds = [constant(np.dtype(result.dtype).type(1))] if result.dtype.startswith("float") else []
    passed = ", ".join([*writer.inputs, *(f"d{n}" for n in executable.generated.shadowed), *seeds])
    spare, entry = constant(executable.spare), constant(executable.entries[0])
    gradient = (
        derivatives[places[0]]
        if single
        else f"({''.join(derivatives[place] + ', ' for place in places)})"
    )
    value = f"{constant(scalar_class(result))}(flat[0]), " * code.request.with_primal
    lines += [
        f"try: workspace = {spare}.pop()",
        f"except IndexError: workspace = {constant(executable.new_workspace)}()",
        f"flat = {entry}(workspace.handle, {passed})",
        f"{constant(executable.check_in)}(workspace)"
        if executable.generated.slots > 1
        else f"{spare}.append(workspace)",
        f"return {value}{gradient}",
    ]
    launch: Launcher = writer.function(lines)
    return launch
