"""Closures, generators and recursive helpers, whose bodies are random too."""

import ast
import textwrap

from ..scope import Int
from .checksums import checksum
from .control import fill, open_loop
from .expressions import atom, comprehension, condition, header, number, value
from .kinds import ARRAY, FLOAT, FLOATS, PAIR
from .scope import ObjectScope
from .statements import effect, mutate, some_kind, statement, update_float


def _allows(feature):
    return lambda s: feature in s.module.features and s.in_main and s.resizable and s.depth < 2


def _helper(s, kind):
    """The body of a global function of an object and a float, and those two parameters."""
    body = ObjectScope(s.module, in_main=False, trips=4, call_depth=1)
    amount, subject = body.bind(FLOAT), body.bind(kind)
    return body, f"{subject}, {amount}"


def _define(body, signature):
    body.module.definitions.append("\n".join([f"def {signature}:", *body.lines]))


def _subject(s, kind):
    """A variable to pass, so that what the callee does to it is seen."""
    return s.place(kind) if s.has(kind) else s.declare(kind, value(s, kind))


# Closures


def _inner(s, **changes):
    return s.copy(in_loop=False, in_main=False, trips=4 * s.trips, **changes)


def _parameters(s, body):
    """A float, and perhaps a default, which is bound earlier than what the body captures."""
    parameters = [body.bind(FLOAT).text]
    if s.choose.chance(0.4):
        given = s.choose.recent(s.variables)
        parameters.append(f"{body.bind(given.kind)}={given}")
    return parameters


def _lambda(s):
    body = _inner(s)
    parameters = _parameters(s, body)
    captured = s.float_in(s.variables[-1])
    return f"lambda {', '.join(parameters)}: {number(body, f'({parameters[0]} + {captured})')}"


def _assigned(lines):
    nodes = ast.walk(ast.parse(textwrap.dedent("\n".join(lines))))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _nested_function(s):
    body = _inner(s, depth=s.depth + 1, lines=[])
    name, parameters = s.name("step"), _parameters(s, body)
    if s.choose.chance(0.5):
        body.emit(f"{s.float_variable()} += 0.5 * {number(body, parameters[0])}")
    effect(body)
    body.emit(f"return {number(body)}")
    inside = s.block(f"def {name}({', '.join(parameters)})")
    if outer := sorted(_assigned(body.lines) & {variable.text for variable in s.variables}):
        inside.emit(f"nonlocal {', '.join(outer)}")
    s.lines.extend(body.lines)
    return name


@effect.add(8, when=lambda s: s.procedures and s.resizable)
def _call_procedure(s):
    """The target is read before or after a call that may assign it."""
    target, call = s.float_variable(), f"{s.choose.recent(s.procedures)}({atom(s)})"
    s.emit(s.choose.one_of(f"{target} += 0.5 * {call}", f"{target} = {call} - 0.5 * {target}"))


def _counted_loop(s):
    """Not over a container, which a procedure might resize."""
    body, _ = s.over(0, s.choose.pick(s.ints[:2] + [2]))
    return body


def _late_binding(s):
    name = s.let("g", _lambda(s))
    captured = s.variables[-1]
    s.emit(f"{captured} = {value(s, captured.kind)}")
    effect(s)
    s.functions.append(name)
    s.emit(f"{s.float_variable()} += 0.5 * {name}({atom(s)})")


def _stateful(s):
    s.procedures.append(_nested_function(s))
    effect(s)
    _call_procedure(_counted_loop(s) if s.choose.chance(0.5) else s)


def _made_and_called_in_a_loop(s):
    s.choose.one_of(_late_binding, _stateful)(open_loop(s))


def _collected_in_a_loop(s):
    """Without a default, all see the last value of the loop's variable."""
    name, i = s.let("callbacks", "[]"), s.name("i")
    body = s.block(f"for {i} in range({s.choose.one_of('2', '3', '3', 'n')})")
    body.declare(FLOAT, number(body, f"({atom(s)} + {i})"))
    body.emit(f"{name}.append({_lambda(body)})")
    effect(s)
    callback, target = s.name("g"), s.float_variable()
    s.block(f"for {callback} in {name}").emit(f"{target} = 0.5 * {target} + {callback}({target})")


def _from_a_factory(s):
    """Each closure has variables of its own, but may share the object that it was given."""
    kind, name = some_kind(s), s.name("make")
    body, parameters = _helper(s, kind)
    body.emit(f"return {_nested_function(body)}")
    _define(body, f"{name}({parameters})")
    for _ in range(s.choose.integer(1, 2)):
        s.procedures.append(s.let("step", f"{name}({_subject(s, kind)}, {atom(s)})"))
        _call_procedure(s)
    _call_procedure(_counted_loop(s))


@statement.add(2, when=_allows("closures"))
def closure(s):
    forms = _late_binding, _stateful, _made_and_called_in_a_loop, _collected_in_a_loop
    s.choose.one_of(*forms, _stateful, _from_a_factory)(s)


# Generators


def _generator_function(s):
    """Its steps interleave with those of the loop that draws on it."""
    kind, name = some_kind(s), s.name("produce")
    yielded = s.choose.one_of(FLOAT, FLOAT, some_kind(s))
    body, parameters = _helper(s, kind)
    body.resizable = False
    if s.choose.chance(0.3):
        body.emit(f"yield {value(body, yielded)}")
    if s.choose.chance(0.5):
        steps, _ = body.over(0, Int("count", 0, 4))
    else:
        steps = open_loop(body)
    taken = steps.block(f"if {condition(steps)}") if s.choose.chance(0.3) else steps
    taken.emit(f"yield {value(steps, yielded)}")
    effect(steps)
    _define(body, f"{name}({parameters}, count)")

    call = f"{name}({_subject(s, kind)}, {atom(s)}, {s.choose.one_of('n', 'steps', '2')})"
    if yielded == FLOAT and s.choose.chance(0.4):
        if s.choose.chance(0.5):
            s.declare(FLOATS, f"list({call})")
        else:
            s.declare(FLOAT, f"0.3 * sum({call})")
        return
    item = s.name(yielded.stem)
    consumer = s.loop(f"for {item} in {call}", 4)
    consumer.resizable = False
    drawn = checksum(consumer, consumer.bind(yielded, item))
    consumer.emit(f"{s.float_variable()} += 0.5 * {number(consumer, drawn)}")
    fill(consumer)


def _stored_expression(s):
    """Only its outermost iterable is evaluated before the statement that follows."""
    name = s.let("pending", f"({comprehension(s, FLOAT)})")
    effect(s.copy(resizable=False))
    s.declare(FLOAT, f"0.3 * sum({name})")


def _consumed_expression(s):
    inner = s.copy()
    clause = f"for {header(inner)}"
    s.declare(FLOAT, f"{s.choose.one_of('max', 'min', '0.3 * sum')}({number(inner)} {clause})")


@statement.add(2, when=_allows("generators"))
def generator(s):
    s.choose.one_of(*[_generator_function] * 4, _stored_expression, _consumed_expression)(s)


# Recursion


def _recursive_helper(s, name, callee, kind, returned, calls):
    body, parameters = _helper(s, kind)
    subject = body.variables[-1]
    body.ints.append(Int("depth", 0, 4))

    def leave(scope):
        scope.emit(f"return {value(scope, returned)}" if returned else "return")

    def change():
        if kind.mutable:
            mutate(body, subject)
        else:
            update_float(body)

    leave(body.block(f"if depth <= 0{f' or {atom(body)} > 0.93' * s.choose.chance(0.25)}"))
    early = s.choose.chance(0.6)
    if early:
        change()
    results = []
    for k in range(calls):
        passed = subject if s.choose.chance(0.7) else value(body, kind)
        call = f"{callee}({passed}, {number(body)}, depth - {1 + k * s.choose.integer(0, 1)})"
        if returned:
            results.append(body.declare(returned, call))
        else:
            body.emit(call)
    for found in results:
        part = body.float_in(found)
        body.emit(f"{body.variables[0]} += 0.5 * math.sin({part})")
    if not early or s.choose.chance(0.4):
        change()
    if returned:
        leave(body)
    _define(body, f"{name}({parameters}, depth)")


@statement.add(1, when=_allows("recursion"))
def recursion(s):
    kind = s.choose.one_of(ARRAY, FLOATS, some_kind(s))
    returned = s.choose.one_of(FLOAT, FLOAT, PAIR, ARRAY, None if kind.mutable else FLOAT)
    shape = s.choose.one_of("single", "single", "double", "mutual")
    names = [s.name("descend") for _ in range(1 + (shape == "mutual"))]
    for name, callee in zip(names, reversed(names), strict=True):
        _recursive_helper(s, name, callee, kind, returned, calls=1 + (shape == "double"))
    call = f"{names[0]}({_subject(s, kind)}, {atom(s)}, {s.choose.one_of('n', 'steps')})"
    if returned:
        s.declare(returned, call)
    else:
        s.emit(call)


FEATURES = {"closures": closure, "generators": generator, "recursion": recursion}
