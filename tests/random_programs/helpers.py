"""Calls. A function is written where it is first called, and may then be called again."""

from dataclasses import dataclass

from . import arrays
from .expressions import atom, compound, int_variable, stable, value, variable
from .scope import Array, Int, Scope
from .statements import early_return, effect, result, statement, target

MAX_HELPERS = 3


@dataclass(frozen=True)
class Helper:
    name: str
    parameters: tuple  # (name, a function from the caller's scope to an argument)
    optional: int  # how many of the last parameters have defaults
    returns: tuple
    trips: int  # how often its loops were sized to be run


def function_scope(module, **fields):
    """The start of a function, where only globals are known."""
    return Scope(module, ints=list(module.global_ints), arrays=list(module.global_arrays), **fields)


def finish(s, name, parameters):
    s.module.definitions.append("\n".join([f"def {name}({', '.join(parameters)}):", *s.lines]))


def _function_argument(s):
    if s.functions and s.choose.chance(0.5):
        return s.choose.pick(s.functions)
    z = s.name("z")
    return s.choose.one_of("math.sin", f"lambda {z}: {stable(s, [z, variable(s)])}")


def _define(caller, returns):
    choose, name = caller.choose, caller.name("helper")
    s = function_scope(
        caller.module, returns=returns, trips=caller.trips, call_depth=caller.call_depth + 1
    )
    parameters = []
    models = [caller.array(rank=1, writable=True)]
    if choose.chance(0.5):
        models.append(caller.array(writable=True))
    for model in models:
        s.arrays.append(Array(s.name("p"), model.shape))
        parameters.append((s.arrays[-1].name, lambda c, a=model: arrays.reference(c, a.shape)))
    s.floats.append(s.name("c"))
    parameters.append((s.floats[-1], lambda c: f"0.5 * {atom(c)}"))
    if choose.chance(0.4):
        size = models[0].shape[0]
        s.ints.append(Int(s.name("j"), 0, size - 1))
        parameters.append((s.ints[-1].text, lambda c: f"{int_variable(c)} % {size}"))
    if choose.chance(0.2):
        s.functions.append(s.name("fn"))
        parameters.append((s.functions[-1], _function_argument))
    signature = [parameter for parameter, _ in parameters]
    optional = choose.one_of(0, 1, 2)
    for _ in range(optional):
        s.floats.append(s.name("gain"))
        parameters.append((s.floats[-1], atom))
        signature.append(f"{s.floats[-1]}={choose.one_of('0.5', '-1.25', '1')}")

    parts = [statement] * choose.integer(0, 2) + [early_return] * choose.chance(0.3)
    for part in choose.shuffled(parts):
        part(s)
    if not returns or choose.chance(0.5):
        effect(s)
    if returns:
        s.emit(f"return {result(s)}")
    finish(s, name, signature)
    # Listed only now, so that no function calls itself.
    helper = Helper(name, tuple(parameters), optional, returns, caller.trips)
    caller.module.helpers.append(helper)
    return helper


def _reusable(s):
    return [helper for helper in s.module.helpers if s.trips <= 8 * helper.trips]


def _can_define(s):
    return s.call_depth < 2 and s.module.names["helper"] < MAX_HELPERS


def _call(s, helper):
    required = len(helper.parameters) - helper.optional
    positional = s.choose.integer(1, len(helper.parameters))
    given = [make(s) for _, make in helper.parameters[:positional]]
    for k, (name, make) in s.choose.shuffled(list(enumerate(helper.parameters))[positional:]):
        if k < required or s.choose.chance(0.5):
            given.append(f"{name}={make(s)}")
    return f"{helper.name}({', '.join(given)})"


@statement.add(4, when=lambda s: _can_define(s) or _reusable(s))
def call_statement(s):
    if _reusable(s) and (not _can_define(s) or s.choose.chance(0.6)):
        helper = s.choose.pick(_reusable(s))
    else:
        shape = s.array().shape
        helper = _define(s, s.choose.one_of((), ((),), ((),), ((), ()), (shape,), ((), shape)))
    call = _call(s, helper)
    if helper.returns == ((),) and s.choose.chance(0.5):
        # The operands around the call are read before and after whatever it writes.
        s.emit(f"{target(s)} = {stable(s, [variable(s), call, value(s)])}")
    elif not helper.returns:
        s.emit(call)
    else:
        names = [s.name("r") for _ in helper.returns]
        s.emit(f"{', '.join(names)} = {call}")
        for name, shape in zip(names, helper.returns, strict=True):
            if shape:
                s.arrays.append(Array(name, shape))
            else:
                s.floats.append(name)


def _scalar_helpers(s):
    return [helper for helper in _reusable(s) if helper.returns == ((),)]


@compound.add(1.5, when=_scalar_helpers)
def _call_expression(s, depth):
    return _call(s, s.choose.pick(_scalar_helpers(s)))
