"""`ReverseHolomorphic`: the derivative by `z` itself, from a batch of two real reverse sweeps.

The two seeds are `conj(w)` and `1j * conj(w)`. Together they separate the derivative by `z` from
that by `conj(z)`, which is zero for a holomorphic function.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from enzpy.api import arguments, memory, results, shadowing
from enzpy.api.dispatch import Site
from enzpy.data import kinds
from enzpy.data.shadows import make_zero
from enzpy.errors import ArgumentError
from enzpy.interface import Request, result_leaves, takes_seed
from enzpy.marks.annotations import (
    Active,
    BatchDuplicated,
    BatchDuplicatedNoNeed,
    Const,
    Duplicated,
    DuplicatedNoNeed,
    Mode,
    Shadowed,
)

_BATCH_OF = {Duplicated: BatchDuplicated, DuplicatedNoNeed: BatchDuplicatedNoNeed}
_TURNS = (1, 1j)


def _floats(value: Any) -> list[Any]:
    found: list[Any] = []
    results.shaped_like(value, found.append)
    return found


def _turned(seed: Any, turn: complex) -> Any:
    if isinstance(seed, tuple | list):
        return [_turned(item, turn) for item in seed]
    return None if seed is None else turn * np.conj(seed)


def _combined(first: Any, second: Any) -> Any:
    return ((first - 1j * second) / 2).conjugate()


def _check(f: Any, returns: Any, args: Sequence[Any], seed: Any) -> tuple[Site, Any]:
    """Returns the site of the batch, and the seed."""
    arguments.check_annotations(f, args)
    for position, arg in enumerate(args):
        name = arguments.name_of(f, position)
        if isinstance(arg, Shadowed) and type(arg) not in _BATCH_OF:
            raise ArgumentError(f"ReverseHolomorphic takes {name} as Active or Duplicated")
        if isinstance(arg, Shadowed | Active) and not all(map(np.iscomplexobj, _floats(arg.val))):
            raise ArgumentError(f"ReverseHolomorphic needs {name} to be complex, or else Const")
    roles = tuple(arguments.role_of(_BATCH_OF.get(type(arg), type(arg))) for arg in args)
    seeded = "none" if returns is Const else "all"
    request = Request(roles, with_primal=True, seeded=seeded, width=len(_TURNS))
    site = Site.of(f, request)
    code, inputs = site.resolve(f, arguments.values_of(args))
    memory.CallersShadows(code, inputs, shadowing.shadows_of(f, code, args))
    leaves = list(filter(takes_seed, result_leaves(code.interface.result))) * (seeded == "all")
    if not all(map(kinds.is_complex, leaves)):
        raise ArgumentError("ReverseHolomorphic needs a complex result; for a real one use Reverse")
    if seed is None and leaves and not isinstance(code.interface.result, kinds.ScalarKind):
        results.flatten_seed(code.interface, seeded, None)  # says what seed it needs
    return site, 1.0 if leaves and seed is None else seed


def differentiate(
    run: Callable[..., Any], mode: Mode, f: Any, returns: Any, args: Sequence[Any], seed: Any
) -> tuple[Any, ...]:
    """`run` makes a general call of a site."""
    site, seed = _check(f, returns, args, seed)
    shadows = [arg.dval if isinstance(arg, Shadowed) else None for arg in args]
    lanes = [make_zero(shadows) for _ in _TURNS]
    for lane, turn in zip(lanes, _TURNS, strict=True):
        for target, source in zip(_floats(lane), _floats(shadows), strict=True):
            target[...] = _turned(source, turn)
    batched = [
        _BATCH_OF[type(arg)](arg.val, pair) if isinstance(arg, Shadowed) else arg
        for arg, pair in zip(args, zip(*lanes, strict=True), strict=True)
    ]
    seeds = None if seed is None else [_turned(seed, turn) for turn in _TURNS]
    pairs, value = run(site, f, batched, seeds)
    for target, *found in zip(*map(_floats, (shadows, *lanes)), strict=True):
        target[...] = _combined(*found)
    derivatives = tuple(pair and _derivative(*pair) for pair in pairs)
    return (derivatives, value) if mode.with_primal else (derivatives,)


def _derivative(first: Any, second: Any) -> Any:
    others = iter(_floats(second))
    return results.shaped_like(first, lambda leaf: _combined(leaf, next(others)))
