"""Branches, loops and jumps, at whose joins a name may stand for one of several objects."""

from ..scope import Int
from .checksums import result
from .expressions import atom, condition, header, is_list, value
from .scope import ObjectScope
from .statements import effect, mutate, some_kind, statement


def fill(s, most=2):
    """A block's body. It ends in an effect, so that what it computes is seldom dead."""
    for _ in range(s.choose.integer(0, most - 1)):
        statement(s)
    effect(s)


def _for(s):
    body = s.copy(depth=s.depth + 1, in_loop=True)
    s.emit(f"for {header(body)}:")
    return body


def _while(s):
    count = Int(s.let("count", 0), 0, 4)
    limit = s.choose.one_of("3", "n", "steps") if s.in_main else "2"
    test = s.choose.one_of("", f" and {atom(s)} < 0.95", f" and ({count} < 1 or {condition(s)})")
    body = s.loop(f"while {count} < {limit}{test}", 4, count)
    body.emit(f"{count} += 1")
    return body


def open_loop(s):
    return _while(s) if s.choose.chance(0.2) else _for(s)


def _can_loop(s):
    return s.can_branch() and s.trips < 16


@statement.add(7, when=_can_loop)
def loop(s):
    body = open_loop(s)
    if s.choose.chance(0.3):
        effect(body)
        _jump(body)
    fill(body, 3)


@statement.add(6, when=ObjectScope.can_branch)
def branch(s):
    fill(s.block(f"if {condition(s)}"))
    if s.choose.chance(0.15):
        fill(s.block(f"elif {condition(s)}"), 1)
    if s.choose.chance(0.5):
        fill(s.block("else"))


@statement.add(3, when=ObjectScope.can_branch)
def _bind_in_both_branches(s):
    kind = some_kind(s)
    name = s.name(kind.stem)
    for opening in (f"if {condition(s)}", "else"):
        s.block(opening).emit(f"{name} = {value(s, kind)}")
    joined = s.bind(kind, name)
    if kind.mutable:
        mutate(s, joined)


@statement.add(3, when=lambda s: _can_loop(s) and any(map(is_list, s.module.kinds)))
def _collect(s):
    """A list that starts empty, so that only a later line shows the kind of its items."""
    kind = s.choose.pick([kind for kind in s.module.kinds if is_list(kind)])
    name = s.let(kind.stem, "[]")
    body = open_loop(s)
    item = body.declare(kind.item, value(body, kind.item))
    taken = body.block(f"if {condition(body)}") if s.choose.chance(0.4) else body
    taken.emit(f"{name}.append({item})")
    if kind.item.mutable and s.choose.chance(0.6):
        mutate(body, item)
    elif s.choose.chance(0.5):
        effect(body)
    s.bind(kind, name)


@statement.add(7, when=lambda s: s.in_loop)
def _jump(s):
    body = s.block(f"if {condition(s)}")
    if s.choose.chance(0.4):
        effect(body)
    body.emit(s.choose.one_of("break", "continue"))


@statement.add(5, when=lambda s: s.in_main)
def _early_return(s):
    body = s.block(f"if {condition(s)}")
    body.emit(f"return {result(body)}")
