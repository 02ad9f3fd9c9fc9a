"""What a name or an attribute means."""

import importlib
import sys
from dataclasses import replace
from functools import partial, wraps
from types import ModuleType
from typing import Any

import libcst as cst
import numpy as np
from libcst.helpers import get_full_name_for_node

from enzpy.data import kinds
from enzpy.devices import driver
from enzpy.frontend import syntax
from enzpy.frontend.annotated import Annotated
from enzpy.frontend.branches import each_case
from enzpy.frontend.lowering import REFUSED, Closure, Lowering, lowers
from enzpy.frontend.objects import (
    dicts,
    fields,
    generated,
    instances,
    keys,
    lists,
    operators,
    snapshots,
    structured,
)
from enzpy.frontend.objects.iteration import storable
from enzpy.frontend.objects.meanings import METHODS
from enzpy.frontend.python import objects
from enzpy.ir.nodes import Const
from enzpy.library import cuda, indexing, sequences
from enzpy.library.context import known
from enzpy.library.convert import present
from enzpy.library.messages import Stream, text
from enzpy.library.references import UNBOUND, OneOf, Structured
from enzpy.library.registry import ARRAY_ATTRIBUTES, ARRAY_METHODS, LIBRARY_ADVICE, UFUNC_METHODS
from enzpy.library.storing import to_array
from enzpy.library.ufuncs import ON_SCALARS
from enzpy.library.values import (
    EVERYTHING,
    Array,
    Method,
    Opaque,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_absent,
    is_none,
    literal,
)
from enzpy.library.views import scalar_if_0d

_WITH_FIXED_ATTRIBUTES = (ModuleType, np.dtype, np.finfo, np.iinfo, type(sys.float_info))
_IMPORTABLE = frozenset(
    """math cmath numpy scipy numba enzpy logging random time warnings bisect collections copy
    dataclasses functools heapq itertools operator statistics types""".split()
)
_KEYWORDS = {"True": True, "False": False, "None": None, "__debug__": __debug__}


@lowers(cst.Name)
def _name(c: Lowering, node: cst.Name) -> Symbol:
    name = syntax.name_of(node)
    return literal(_KEYWORDS[name]) if name in _KEYWORDS else read(c, name)


def _home(c: Lowering, name: str) -> tuple[Symbol | None, Any]:
    """What holds a variable, and its key there. In enzpy's own code, nothing holds a global."""
    frame, is_global = c.frame, False
    code = frame.code
    for scope, holder in zip(
        (frame.scope, *code.scopes), (frame.ref, *code.parts[1:]), strict=True
    ):
        if is_global := name in scope.declared:
            break
        if name in scope.locals:
            return holder, name
    function, path = kinds.python_function(code.function.object), code.function.path
    assert function is not None
    if path is None:
        return None, name
    if name in function.__code__.co_freevars and not is_global:
        cell = (*path, ("cell", function.__code__.co_freevars.index(name)))
        return c.environment.variables_at(cell, "cell"), ("contents", name)
    return c.environment.variables_at((*path, ("globals", None)), "namespace"), ("global", name)


def read(c: Lowering, name: str) -> Symbol:
    holder, key = _home(c, name)
    if holder is None:
        function: Any = kinds.python_function(c.frame.function.object)
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        return (
            literal(cells[name].cell_contents)
            if name in cells
            else c.environment.read_from(Static(function.__globals__), "global", name, name)
        )
    value = fields.get(c, holder, key, name)
    error = UnboundLocalError if holder is c.frame.ref else NameError
    problem = f"cannot access variable {name!r} where it is not associated with a value"
    if value is UNBOUND:
        raise Raises(error, problem if key is name else f"name {name!r} is not defined")
    c.raise_unless(fields.is_bound(value), error, problem)
    return fields.bare(value)


def first_argument(c: Lowering) -> Symbol:
    """Of the method that is running, for `super()`."""
    frame = c.frame
    while frame.code.is_implicit and frame.parent is not None:
        frame = frame.parent
    return frame.variables[syntax.name_of(syntax.parameters(frame.code.node)[0].name)]


def bind(c: Lowering, name: str, value: Symbol) -> None:
    holder, key = (c.frame.ref, name) if name in c.frame.scope.locals else _home(c, name)
    assert holder is not None
    fields.put(c, holder, key, storable(c, value))
    if isinstance(value, Scalar | Array):
        named = value.value if isinstance(value, Scalar) else value.buffer
        if not named.name and not isinstance(named, Const):
            named.name = name


def attribute_name(c: Lowering, node: cst.Attribute) -> str:
    return c.frame.code.source.mangled(syntax.name_of(node.attr))


@lowers(cst.Attribute)
def _attribute(c: Lowering, node: cst.Attribute) -> Symbol:
    is_called = node is c.callee
    return attribute_of(c, c.lower(node.value), attribute_name(c, node), is_called)


def attribute_of(c: Lowering, owner: Symbol, name: str, is_called: bool = False) -> Symbol:
    if objects.is_object(owner):
        return objects.attribute(c, owner, name, is_called)
    if isinstance(owner, Optional):
        c.raise_unless(owner.present, AttributeError, f"None has no attribute {name!r}")
        owner = owner.value
    owner = present(c, owner)
    kind = (
        "tuple"
        if isinstance(owner, Tuple) and not owner.fields
        else dicts.kind_of(owner) or fields.kind_of(owner)
    )
    if kind and (kind, name) in METHODS:
        return Method(owner, METHODS[kind, name], f"`.{name}()`")
    if isinstance(owner, Tuple) and owner.fields:
        found = owner.items[owner.fields.index(name)] if name in owner.fields else None
        if found := found or generated.of_named_tuple(c, owner, name):
            return found
    if isinstance(owner, Structured):
        return structured.attribute(c, owner, name)
    if (
        isinstance(owner, instances.Super)
        or instances.is_class(owner)
        or instances.class_of(c, owner)
    ):
        if name == "__dict__":
            return c.invoke(Static(vars), owner)
        return instances.get_attribute(c, owner, name)
    if isinstance(owner, OneOf):
        if is_called:  # a method of the library cannot leave a branch
            return Method(owner, partial(_call_method, name), f"`.{name}()`", True)
        return each_case(c, owner, lambda option: attribute_of(c, option, name))
    if isinstance(owner, Closure) and name == "__name__":
        return Static(owner.name)
    return attribute(c, owner, name)


def _call_method(
    name: str, c: Lowering, owner: OneOf, /, *args: Symbol, **keywords: Symbol
) -> Symbol:
    return each_case(
        c, owner, lambda x: c.invoke(attribute_of(c, x, name, True), *args, **keywords)
    )


def set_attribute(c: Lowering, owner: Symbol, name: str, value: Symbol) -> None:
    owner = present(c, owner)
    if isinstance(owner, Array | Scalar) and name in ("flat", "real", "imag"):
        where = EVERYTHING if name == "flat" else Static(Ellipsis)
        indexing.set_item(c, attribute(c, owner, name), where, snapshots.plain(c, value))
    elif isinstance(owner, Structured) and owner.has_attributes:
        structured.set_item(c, owner, Static(name), snapshots.plain(c, value))
    elif isinstance(owner, OneOf) and not instances.class_of(c, owner):
        each_case(c, owner, lambda option: set_attribute(c, option, name, value))
    else:
        instances.set_attribute(c, owner, name, storable(c, value))


def _string_method(
    name: str, c: Lowering, owner: Symbol, /, *args: Symbol, **keywords: Symbol
) -> Symbol:
    """Strings are known when the function is compiled, so Python does the work now."""
    if name == "format" and not keywords:
        return text(c, "format", (owner, *(snapshots.for_message(c, arg) for arg in args)))
    if name == "join":
        items = sequences.items_of(c, args[0])
        pattern = known(c, owner, "the separator").replace("{", "{{").replace("}", "}}")
        return text(c, "format", (Static(pattern.join(["{}"] * len(items))), *items))
    string, *given = (known(c, keys.as_string(c, x), "this string") for x in (owner, *args))
    named = {key: known(c, keys.as_string(c, x), "this string") for key, x in keywords.items()}
    try:
        found = getattr(string, name)(*given, **named)
    except (TypeError, ValueError) as error:
        raise Raises(type(error), str(error)) from None
    return lists.new(c, list(map(literal, found))) if type(found) is list else literal(found)


def attribute(c: Lowering, owner: Symbol, name: str) -> Symbol:
    found: Symbol | None = None
    advice = "Pass the numbers and arrays that you need as arguments."
    if isinstance(owner, Array):
        found, advice = _array_attribute(c, owner, name), LIBRARY_ADVICE
    elif operators.is_text(owner) and hasattr(str, name):
        found = Method(owner, partial(_string_method, name), f"`.{name}()`", True)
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
    if isinstance(owner.object, np.ufunc) and owner.object in ON_SCALARS and name in UFUNC_METHODS:
        return Method(owner, UFUNC_METHODS[name], f"`np.{owner.object.__name__}.{name}`")
    if name in ("py_func", "__name__", "__wrapped__") and kinds.python_function(owner.object):
        return c.environment.read_from(owner, "attribute", name, name)
    is_method = owner.origin is not None and callable(getattr(owner.object, name, None))
    if not isinstance(owner.object, _WITH_FIXED_ATTRIBUTES) and not is_method:
        return None
    if isinstance(owner.object, ModuleType) and owner.path:  # its functions may assign to it
        home = c.environment.variables_at((*owner.path, ("namespace", None)), "namespace")
        if c.heap.peek(home, ("global", name)):
            return fields.get(c, home, ("global", name), name)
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
