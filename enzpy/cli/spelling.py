"""Reads `[NAME=][ACTIVITY:]TYPE`. A type is parsed as a Python expression, but never evaluated."""

import ast
import contextlib
import math
import re
import unicodedata
from collections.abc import Mapping
from numbers import Number
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from enzpy.cli import samples
from enzpy.cli.errors import CommandError
from enzpy.data import kinds, structures
from enzpy.data.kinds import Absent
from enzpy.marks import annotations

T = TypeVar("T")
ACTIVITIES: dict[str, type[annotations.Annotation]] = {
    "const": annotations.Const,
    "active": annotations.Active,
    "dup": annotations.Duplicated,
    "noneed": annotations.DuplicatedNoNeed,
    "mixed": annotations.MixedDuplicated,
}
_ALL_ACTIVITIES = ACTIVITIES | {cls.__name__.lower(): cls for cls in ACTIVITIES.values()}
_SCALARS: dict[str, Any] = {
    **{name: dtype.type for dtype, name in kinds.DTYPES.items()},
    **{f"{d.kind}{8 * d.itemsize}": d.type for d in kinds.DTYPES if d.kind != "b"},
    **{cls.__name__: cls for cls in kinds.PYTHON_SCALARS},
}
_MOST_ITEMS = 10_000
_LAYOUTS = {"C": "C", "F": "F", "any": "A"}
_PARTS = re.compile(r"(?:([^=:'\"(\[]+)=)?\s*(?:(\w+)\s*:)?(.*)", re.DOTALL)
_TYPES = (
    "write a type such as float, int, bool, f32, f64[:,:], (f64,int), {'w':f64[:]}, None or 'text'"
)


class Given(NamedTuple):
    """One argument on the command line. `sample` is `Absent` if the type is left to inference."""

    name: str | None = None
    activity: type[annotations.Annotation] | None = None
    sample: Any = Absent
    is_value: bool = False  # whether the sample is what was asked for, and not just of its type


def choose(option: str, word: str, choices: Mapping[str, T]) -> T:
    """A choice by its short name, or by the name that it has in the API."""
    for short, choice in choices.items():
        if word in (short, getattr(choice, "__name__", str(choice))):
            return choice
    raise CommandError(f"{option} takes one of {', '.join(choices)}, not {word!r}")


def identifier(word: str) -> str:
    """A name as Python's parser would store it."""
    return unicodedata.normalize("NFKC", _decoded(word))


def _decoded(word: str) -> str:
    # In an ASCII locale, UTF-8 on the command line arrives as surrogates.
    return word.encode(errors="surrogateescape").decode(errors="replace")


def parse(word: str, module: ModuleType) -> Given:
    parts = _PARTS.fullmatch(_decoded(word))
    assert parts is not None
    name, activity, text = parts[1] and identifier(parts[1].strip()), parts[2], parts[3].strip()
    if activity is None and text.lower() in _ALL_ACTIVITIES:
        return Given(name, _ALL_ACTIVITIES[text.lower()])
    try:
        if activity and activity.lower() not in _ALL_ACTIVITIES:
            raise CommandError(f"`{activity}` is not an activity; use {', '.join(ACTIVITIES)}")
        sample = _sample(node := _expression(text), module)
    except CommandError as error:
        raise CommandError(f"cannot read the argument `{word}`: {error}") from None
    chosen = _ALL_ACTIVITIES[activity.lower()] if activity else None
    return Given(name, chosen, sample, _is_value(node))


def _is_value(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript):
        return not any(isinstance(each, ast.Slice) for each in ast.walk(node))
    if isinstance(node, ast.Name):
        return node.id not in _SCALARS
    return all(map(_is_value, ast.iter_child_nodes(node)))


def _expression(text: str) -> ast.expr:
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise CommandError(_TYPES) from None


def _sample(node: ast.expr, module: ModuleType) -> Any:
    match node:
        case ast.Name(name) if name in _SCALARS:
            return _SCALARS[name](1)
        case ast.Name(name) if callable(vars(module).get(name)):
            return vars(module)[name]
        case ast.Name(name) if structures.container_of(type(vars(module).get(name))):
            return vars(module)[name]
        case ast.Name(name) if isinstance(vars(module).get(name), np.ndarray | Number):
            return vars(module)[name]
        case ast.Subscript(ast.Name(name), index) if name in _SCALARS:
            return _array(_SCALARS[name], index.elts if isinstance(index, ast.Tuple) else [index])
        case ast.Tuple(items):
            return tuple(_sample(item, module) for item in items)
        case ast.List(items):
            return [_sample(item, module) for item in items]
        case ast.BinOp(ast.List([item]), ast.Mult(), ast.Constant(int(count))):
            if math.prod(_counts(node)) > _MOST_ITEMS:
                raise CommandError(
                    f"give at most {_MOST_ITEMS:,} items; the code is the same for more"
                )
            return [_sample(item, module) for _ in range(count)]
        case ast.Dict(keys, items):
            return {_key(k): _sample(x, module) for k, x in zip(keys, items, strict=True)}
        case ast.Call(ast.Name(name), [], fields) if isinstance(vars(module).get(name), type):
            return _object(vars(module)[name], {x.arg: _sample(x.value, module) for x in fields})
        case ast.Name(name) | ast.Subscript(ast.Name(name)):
            raise CommandError(f"`{name}` is not a type; {_TYPES}")
    with contextlib.suppress(ValueError, TypeError):
        value = ast.literal_eval(node)
        if value is None or isinstance(value, str | int | float):
            return value
    raise CommandError(_TYPES)


def _counts(node: ast.expr) -> list[int]:
    """Of each `[...] * count` in it."""
    found = (x.right for x in ast.walk(node) if isinstance(x, ast.BinOp))
    return [max(x.value, 1) for x in found if isinstance(x, ast.Constant) and type(x.value) is int]


def _key(node: ast.expr | None) -> Any:
    with contextlib.suppress(ValueError, TypeError):
        if node is not None and structures.is_literal(key := ast.literal_eval(node)):
            return key
    raise CommandError("a dict's keys are literals, as in {'w':f64[:]}")


def _object(cls: Any, fields: dict[Any, Any]) -> Any:
    """Its `__init__` is not run: the fields are just those that are given."""
    if None in fields:
        raise CommandError(f"name each field, as in {cls.__name__}(w=f64[:])")
    if structures.is_named_tuple(cls):
        if fields.keys() != set(cls._fields):
            raise CommandError(f"`{cls.__name__}` has the fields {', '.join(cls._fields)}")
        return tuple.__new__(cls, map(fields.get, cls._fields))
    if structures.container_of(cls) != "object":
        raise CommandError(f"`{cls.__name__}` is not a plain class, a dataclass or a named tuple")
    try:
        return structures.instance(cls, fields.items())
    except (AttributeError, TypeError) as error:
        raise CommandError(f"cannot make a `{cls.__name__}`: {error}") from None


def _array(dtype: Any, axes: list[ast.expr]) -> Any:
    words = [ast.unparse(axis) for axis in axes]
    layout = _LAYOUTS[words.pop()] if words and words[-1] in _LAYOUTS else "C"
    has_shape = any(words) and all(map(str.isdecimal, words))
    if not has_shape and any(word != ":" for word in words):
        raise CommandError(
            "an array has one `:` for each axis, or the length of each, then C, F or any if you "
            "like, as in f64[:,:,F]"
        )
    if len(words) > samples.MAX_RANK:
        raise CommandError(f"an array has at most {samples.MAX_RANK} axes")
    try:
        return samples.array(dtype, len(words), layout, tuple(map(int, words)) if has_shape else ())
    except (MemoryError, ValueError):
        raise CommandError("there is no room for an array of that shape") from None
