"""What a name or an attribute means."""

import importlib
import sys
from dataclasses import replace
from functools import wraps
from types import ModuleType

import libcst as cst
import numpy as np
from libcst.helpers import get_full_name_for_node

from enzpy import kinds
from enzpy.devices import driver
from enzpy.frontend import syntax
from enzpy.frontend.annotated import Annotated
from enzpy.frontend.lowering import REFUSED, Frame, Lowering, lowers
from enzpy.frontend.python import objects
from enzpy.ir.nodes import Const
from enzpy.library import cuda
from enzpy.library.convert import present
from enzpy.library.merge import (
    CONFLICT_ADVICE,
    STARTING_ADVICE,
    UNBOUND,
    Conflict,
    MaybeUnbound,
    Mixed,
)
from enzpy.library.messages import Stream, text
from enzpy.library.registry import ARRAY_ATTRIBUTES, ARRAY_METHODS, LIBRARY_ADVICE, UFUNC_METHODS
from enzpy.library.storing import to_array
from enzpy.library.ufuncs import ON_SCALARS
from enzpy.library.values import (
    Array,
    Method,
    Opaque,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Static,
    Symbol,
    Tuple,
    Undecided,
    is_none,
    literal,
)
from enzpy.library.views import scalar_if_0d

_WITH_FIXED_ATTRIBUTES = (ModuleType, np.dtype, np.finfo, np.iinfo, type(sys.float_info))
_IMPORTABLE = frozenset("math cmath numpy scipy numba enzpy logging random time warnings".split())
_CHANGE_A_LIST = frozenset(["append", "extend", "insert", "pop", "clear"])
_KEYWORDS = {"True": True, "False": False, "None": None, "__debug__": __debug__}


@lowers(cst.Name)
def _name(c: Lowering, node: cst.Name) -> Symbol:
    name = syntax.name_of(node)
    if name in _KEYWORDS:
        return literal(_KEYWORDS[name])
    frame: Frame | None = c.frame
    while frame is not None and name not in frame.scope.declared:
        if name in frame.scope.locals:
            return _local(c, frame, name)
        frame = frame.enclosing
    owner = c.frame.function
    function = kinds.python_function(owner.object)
    assert function is not None
    if frame is None and name in function.__code__.co_freevars:
        value = c.environment.read_from(
            owner, "cell", function.__code__.co_freevars.index(name), name
        )
    else:
        value = c.environment.read_global(owner, name)
    if is_absent(value):
        raise Raises(NameError, f"name {name!r} is not defined")
    return value


def is_absent(value: Symbol) -> bool:
    return isinstance(value, Static) and value.object is kinds.Absent


def _local(c: Lowering, frame: Frame, name: str) -> Symbol:
    value = frame.variables.get(name, UNBOUND)
    error = UnboundLocalError if frame is c.frame else NameError
    problem = f"cannot access variable {name!r} where it is not associated with a value"
    if value is UNBOUND:
        raise Raises(error, problem)
    if isinstance(value, MaybeUnbound):
        c.raise_unless(value.bound, error, problem)
        value = value.value
    if value is REFUSED:
        c.spoiled += 1
    elif isinstance(value, Conflict):
        raise Undecided(f"`{name}` is {value.reason}", CONFLICT_ADVICE)
    elif isinstance(value, Mixed):
        if value.array is None:
            return value.number
        problem = f"`{name}` is still a number here, but an array on other paths"
        c.refuse_unless(value.is_array, problem, STARTING_ADVICE)
        return value.array
    return value


def bind(c: Lowering, name: str, value: Symbol) -> None:
    if name in c.frame.scope.declared:
        raise Refusal(
            f"assigning to the global `{name}` is not supported",
            "Return the value, or store it in an element of an array.",
        )
    c.frame.variables[name] = REFUSED
    c.frame.variables[name] = storable(c, value)
    if isinstance(value, Scalar | Array):
        named = value.value if isinstance(value, Scalar) else value.buffer
        if not named.name and not isinstance(named, Const):
            named.name = name


def storable(c: Lowering, value: Symbol) -> Symbol:
    """An iterator remembers how far it got, which the compiled code would not."""
    if isinstance(value, Sequence) and value.name != "range" and c.frame.function.path is not None:
        raise Refusal(
            f"keeping {value.describe()} for later is not supported",
            "Loop over it where it is made.",
        )
    return value


@lowers(cst.Attribute)
def _attribute(c: Lowering, node: cst.Attribute) -> Symbol:
    name, is_called, environment = syntax.name_of(node.attr), node is c.callee, c.environment
    is_plain = isinstance(node.value, cst.Name | cst.Attribute)
    before = environment.lists_as_objects
    environment.lists_as_objects |= is_plain and name in _CHANGE_A_LIST
    try:
        owner = c.lower(node.value)
    finally:
        environment.lists_as_objects = before
    if objects.is_object(owner):
        return objects.attribute(c, owner, name, is_called)
    return attribute(c, present(c, owner), name)


def attribute(c: Lowering, owner: Symbol, name: str) -> Symbol:
    found: Symbol | None = None
    advice = "Pass the numbers and arrays that you need as arguments."
    if isinstance(owner, Array):
        found, advice = _array_attribute(c, owner, name), LIBRARY_ADVICE
    elif isinstance(owner, Tuple) and name in owner.fields:
        found = owner.items[owner.fields.index(name)]
    elif isinstance(owner, Tuple):
        advice = "Use a NumPy array, such as `np.zeros(n)`."
    elif isinstance(owner, Scalar):
        found = _scalar_attribute(c, owner, name)
    elif isinstance(owner, Annotated):
        found = owner.attribute(name)
    elif isinstance(owner, Stream):
        found = Opaque(
            f"`.{name}()`", (("library", f"sys:{owner.name}"), ("attribute", name)), print
        )
    elif is_none(owner):
        raise Raises(AttributeError, f"None has no attribute {name!r}")
    elif isinstance(owner, Static):
        found = _static_attribute(c, owner, name)
    if found is None:
        raise Refusal(f"`.{name}` of {owner.describe()} is not supported", advice)
    return found


def _array_attribute(c: Lowering, owner: Array, name: str) -> Symbol | None:
    if name in ARRAY_METHODS:
        return Method(owner, ARRAY_METHODS[name], f"`.{name}()`")
    return ARRAY_ATTRIBUTES[name](c, owner) if name in ARRAY_ATTRIBUTES else None


def _scalar_attribute(c: Lowering, owner: Scalar, name: str) -> Symbol | None:
    """NumPy's scalars have the methods of a 0-d array, and give scalars in place of those."""
    if name in ("real", "imag"):
        return ARRAY_ATTRIBUTES[name](c, owner)
    if name == "conjugate":
        return Method(owner, ARRAY_METHODS[name], "`.conjugate()`")
    found = None if owner.weak else _array_attribute(c, to_array(c, owner), name)

    def as_scalar(result: Symbol) -> Symbol:
        return (
            scalar_if_0d(c, result) if isinstance(result, Array) and not owner.is_boxed else result
        )

    if isinstance(found, Method):
        method = found.function
        return replace(found, function=wraps(method)(lambda *a, **k: as_scalar(method(*a, **k))))
    return found and as_scalar(found)


def _static_attribute(c: Lowering, owner: Static, name: str) -> Symbol | None:
    if isinstance(owner.object, cuda.Name):
        return cuda.attribute(c, f"{owner.object.dotted}.{name}")
    if driver.is_module(owner.object):
        return cuda.attribute(c, name)
    if owner.object is sys and name not in ("float_info", "maxsize"):
        return Stream(name) if name in ("stdout", "stderr") else None
    if type(owner.object) is str and name == "format":
        return Method(owner, lambda c, *parts: text(c, "format", parts), "`.format()`")
    if isinstance(owner.object, np.ufunc) and owner.object in ON_SCALARS and name in UFUNC_METHODS:
        return Method(owner, UFUNC_METHODS[name], f"`np.{owner.object.__name__}.{name}`")
    if name == "py_func" and kinds.python_function(owner.object):
        return c.environment.read_from(owner, "attribute", name, name)
    is_method = owner.origin is not None and callable(getattr(owner.object, name, None))
    if not isinstance(owner.object, _WITH_FIXED_ATTRIBUTES) and not is_method:
        return None
    value = c.environment.read_from(owner, "attribute", name, name)
    if is_absent(value):
        raise Raises(AttributeError, f"{owner.describe()} has no attribute {name!r}")
    return value


def _library(name: str) -> Static:
    if name.partition(".")[0] not in _IMPORTABLE:
        raise Refusal(
            f"importing `{name}` inside a function is not supported",
            "Import it at the top of the module.",
        )
    return Static(importlib.import_module(name))


def _bound_name(alias: cst.ImportAlias) -> str:
    return alias.evaluated_alias or alias.evaluated_name.partition(".")[0]


@lowers(cst.Import, cst.ImportFrom)
def _import(c: Lowering, node: cst.Import | cst.ImportFrom) -> None:
    assert not isinstance(node.names, cst.ImportStar)  # Python forbids it in a function
    c.frame.variables.update({_bound_name(alias): REFUSED for alias in node.names})
    for alias in node.names:
        if isinstance(node, cst.Import):
            value: Symbol = _library(alias.evaluated_name if alias.asname else _bound_name(alias))
        else:
            dotted = "." * len(node.relative) + (get_full_name_for_node(node.module or "") or "")
            value = attribute(c, _library(dotted), alias.evaluated_name)
        bind(c, _bound_name(alias), value)
