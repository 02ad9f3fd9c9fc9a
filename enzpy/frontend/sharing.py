"""Checks, once a whole function is lowered, that no write can be seen by an unforeseen way."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from enzpy.analysis.aliases import Aliases
from enzpy.data import kinds, packing, paths, structures
from enzpy.data.kinds import Path
from enzpy.data.separation import Separate
from enzpy.data.shadows import holds_floats
from enzpy.frontend import stand_ins
from enzpy.frontend.heap.lessons import cure
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import write_back
from enzpy.frontend.python.audit import meddling
from enzpy.interface import Input, SameAs
from enzpy.ir.nodes import Function
from enzpy.ir.opcodes import Joined, Outside
from enzpy.library.context import CopiedIn
from enzpy.library.values import Refusal


def check_copies(c: Lowering, function: Function, copies: list[CopiedIn]) -> None:
    """Of the arrays that were copied to the arena."""
    aliases = Aliases(function)
    for copy in stand_ins.exposed_copies(function, copies, c.written):
        assert copy.stand_in.source is not None
        roots = aliases.roots(copy.stand_in.source)
        made = [root.op.position for root in roots if root.op and root.made_by("alloc")]
        cures = [cure("arena", *made)] * bool(made)
        c.position = copy.stand_in.position
        c.report(
            Refusal(
                "this array is held by a list or a recursion, and is then written in place",
                "Store a copy of it, or make a new array in place of writing to it.",
                *cures,
                *copy.cures,
            )
        )


def _is_within(path: Path, outer: Path) -> bool:
    return path[: len(outer)] == outer


def check_python(c: Lowering, function: Function) -> None:
    """Python sees the caller's objects as they were, until the function returns."""
    calls, follow = meddling(function), c.environment.call.follow
    listed = list(c.environment.objects)
    passed = {listed[number] for op in calls for number in _outside_in(op.attrs["call"][:3])}
    is_users = any(_may_run_the_users(follow(path)) for path in passed) if calls else False
    for ref in write_back.changed(c) if calls else ():
        path = write_back.owner_of(ref)
        is_private = paths.argument_of(path) is not None
        if any(_is_within(path, x) for x in passed if x != kinds.FUNCTION) or (
            is_users and not is_private
        ):
            c.position = c.written_at[ref]
            can_be_left = ref.kind in (
                "list",
                "dict",
                "set",
                "object",
            ) and not c.environment.call.is_active(path)
            c.report(
                Refusal(
                    f"this changes {ref.describe()} that a call of Python could use too",
                    "Change it only in compiled code, or only in Python.",
                    *[cure("opaque", path)] * can_be_left,
                )
            )


def _outside_in(part: Any) -> Iterator[int]:
    """The numbers of the objects in a call's templates."""
    if isinstance(part, Outside):
        yield part.number
    elif isinstance(part, Joined | tuple):
        for inner in part.parts if isinstance(part, Joined) else part:
            yield from _outside_in(inner)


def _may_run_the_users(value: Any) -> bool:
    """A function of the user's, or an object with methods of theirs."""
    owner = getattr(value, "__self__", value)
    is_function = kinds.python_function(value) or isinstance(value, functools.partial | type)
    return not kinds.library_name(value) and bool(
        is_function or not structures.is_library_class(type(owner))
    )


def check_identities(c: Lowering, inputs: Sequence[Input], written: frozenset[int]) -> None:
    """Each way to an object from outside has been taken for an object of its own."""
    environment, call = c.environment, c.environment.call
    changed = {write_back.owner_of(ref) for ref in (*write_back.changed(c), *c.compared)}
    routes = {
        path: [route for owner, route in c.compared_routes if owner == path]
        for path in environment.packed
    }
    arrays = []
    for number, given in enumerate(inputs):
        path = given.path[:-1] if given.path[-1][0] == "parts" else given.path
        if path[-1][0] in packing.GATHERS:
            routes[path[:-1]] += [path[-1][1][0]] * (number in written)
        elif given.is_array and path[-1][0] not in ("box", "shapes", "offsets"):
            arrays.append((path, number in written))
    if not changed and not (routes and written) and not any(routes.values()):
        return
    refs = {ref.path: None for ref in environment.refs if ref.path and ref.kind != "namespace"}
    objects = tuple((path, path in changed) for path in refs if path not in routes)
    packed = tuple((path, tuple(found)) for path, found in routes.items())
    separate = Separate(objects, tuple(arrays) if packed else (), packed)
    environment.assumptions[*kinds.FUNCTION, ("value", None)] = separate
    for path in separate.violators(call.follow):
        facts = (
            cure("unpacked", path) if path in routes else cure("identity", id(call.follow(path)))
        )
        c.lessons.learn(facts)
    if separate.violators(call.follow) and not c.lessons.is_stale:
        c.report(
            Refusal("the function changes an object that it reaches in two ways", "Pass it once.")
        )
    for path, same in environment.assumptions.items():
        is_mixed = isinstance(same, SameAs) and call.is_active(path) != call.is_active(same.path)
        if (
            is_mixed
            and structures.container_of(type(call.follow(path)))
            and holds_floats(call.follow(path))
        ):
            problem = "the function changes an object that is both differentiated and constant"
            c.report(Refusal(problem, "Differentiate by all that holds it, or pass a copy."))
