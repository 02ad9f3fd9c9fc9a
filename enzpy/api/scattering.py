"""Puts what compiled code wrote to the gathered copies of a long list back in the list."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from enzpy.data import kinds, packing, paths, structures
from enzpy.interface import Interface, Request

if TYPE_CHECKING:
    from enzpy.backend.executable import Executable


def written_copies(interface: Interface, request: Request) -> dict[int, kinds.Path]:
    """By the number of the input."""
    found = {}
    for number in sorted(interface.written):
        given = interface.inputs[number]
        role = None if given.argument is None else request.roles[given.argument]
        if any(action in packing.GATHERS for action, _ in given.path):
            found.update({number: given.path} if role is None or role.kept or role.seeded else {})
    return found


def putting_back(
    base: "Executable", written: dict[int, kinds.Path], f: Any, args: Sequence[Any]
) -> "Executable":
    def run(workspace: Any, *inputs: Any) -> Any:
        found = base.entries[0](workspace, *inputs)
        for number, path in written.items():
            is_complex = path[-1][0] == "parts"
            *holder, (action, (route, _)) = path[: len(path) - is_complex]
            whole = kinds.paired(inputs[number]) if is_complex else inputs[number]
            _scatter(paths.follow(tuple(holder), f, args), action, route, whole)
        return found

    wrapped = copy.copy(base)
    wrapped.entries = [run, *base.entries[1:]]
    return wrapped


def _scatter(items: Any, action: str, route: structures.Route, whole: Any) -> None:
    for way, span in packing.pieces(items, action, route):
        (holder,) = packing.along([items], way[:-1])
        (old,) = packing.along([holder], way[-1:])
        if action == "cells":
            old[...] = whole[span].reshape(old.shape)
        elif (new := whole[span][0]) != old or type(old) is not int:
            structures.put(holder, way[-1], type(old)(new) if type(old) is not int else new.item())
