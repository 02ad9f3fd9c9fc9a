"""Finds a parameter's type from numba's signature, its annotation or its default."""

import dataclasses
import inspect
import types
import typing
from collections.abc import Iterable
from typing import Any

import numpy as np

from enzpy.cli import samples
from enzpy.data import kinds, structures
from enzpy.data.kinds import Absent

_SCALARS: dict[Any, Any] = {
    **{cls: cls for cls in (*kinds.PYTHON_SCALARS, *(dtype.type for dtype in kinds.DTYPES))},
    np.floating: np.float64,
    np.integer: np.int64,
}


def infer(f: Any, position: int, parameter: inspect.Parameter, namespace: dict[str, Any]) -> Any:
    """A sample value for the parameter, or `Absent`."""
    signatures = getattr(f, "nopython_signatures", None)
    default = Absent if parameter.default is parameter.empty else parameter.default
    candidates = (
        _from_numba(signatures[0].args[position]) if signatures else Absent,
        default if isinstance(default, np.ndarray) else Absent,  # it knows its rank
        _from_hint(parameter.annotation, namespace),
        default,
    )
    return next((sample for sample in candidates if sample is not Absent), Absent)


def _tuple(items: Iterable[Any], named: Any = None) -> Any:
    found = tuple(items)
    if any(item is Absent for item in found):
        return Absent
    return named(*found) if named else found


def _from_numba(kind: Any) -> Any:
    from numba import types as nb

    if isinstance(kind, nb.Array) and str(kind.dtype) in kinds.DTYPES.values():
        sample = samples.array(str(kind.dtype), kind.ndim, kind.layout)
        sample.flags.writeable = kind.mutable
        return sample
    if isinstance(kind, nb.BaseTuple):
        return _tuple(map(_from_numba, kind), getattr(kind, "instance_class", None))
    if str(kind) in kinds.DTYPES.values():
        return np.dtype(str(kind)).type(1)
    return None if kind == nb.none else Absent


def _from_hint(hint: Any, namespace: dict[str, Any], depth: int = 0) -> Any:
    def inner(part: Any) -> Any:
        return _from_hint(part, namespace, depth + 1)

    if depth > kinds.DEEPEST_SEQUENCE:  # an alias may refer to itself
        return Absent
    if isinstance(hint, typing.ForwardRef):
        hint = hint.__forward_arg__
    if isinstance(hint, str):
        # One at a time, so that a name imported only for type checkers spoils no other.
        try:
            return inner(eval(hint, namespace))
        except Exception:
            return Absent
    if type(hint).__module__.startswith("numba."):
        return _from_numba(hint)
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if type(origin).__name__ == "TypeAliasType":
        return inner(origin.__value__[args] if args else origin.__value__)
    if origin is typing.Annotated:
        return inner(args[0])
    if origin in (typing.Union, types.UnionType):
        present = [arg for arg in args if arg is not types.NoneType]
        return inner(present[0]) if len(present) == 1 else Absent
    if origin is np.ndarray:
        return _array(*args[:2])
    if origin is tuple:
        return _tuple(map(inner, args)) if args else Absent
    if not isinstance(origin, type):
        return Absent
    if issubclass(origin, tuple) and (fields := getattr(origin, "_fields", None)):
        hints = inspect.get_annotations(origin)
        return _tuple((inner(hints.get(field)) for field in fields), origin)
    if dataclasses.is_dataclass(origin) and structures.container_of(origin) == "object":
        found = {}
        for field in dataclasses.fields(origin):
            found[field.name] = inner(field.type)
            if found[field.name] is Absent:  # at once, as a tree's class refers to itself twice
                return Absent
        return structures.instance(origin, found.items())
    return _SCALARS[origin](1) if origin in _SCALARS else Absent


def _array(shape: Any = Any, dtype: Any = Any) -> Any:
    """For `np.ndarray[shape, dtype]`. What it leaves open is one axis of float64."""
    axes = typing.get_args(shape)
    (element,) = typing.get_args(dtype) or (Any,)
    if element is Any or isinstance(element, typing.TypeVar):
        element = np.float64
    element = _SCALARS.get(typing.get_origin(element) or element)
    if element is None:
        return Absent
    return samples.array(element, len(axes) if axes and ... not in axes else 1)
