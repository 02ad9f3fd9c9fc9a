"""What compiled code is specialised on: the kind of each value that it reads from outside."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import marshal
import sys
from dataclasses import dataclass
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from enzpy.data import structures
from enzpy.data.overlap import is_writable
from enzpy.data.structures import StandInForFunction, is_library_module
from enzpy.devices import driver
from enzpy.devices.arrays import DeviceArray, is_device_array

_INTEGERS = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64"
DTYPES = {
    np.dtype(name): name for name in f"{_INTEGERS} float32 float64 complex64 complex128".split()
}
PYTHON_SCALARS = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
ARRAYS = np.ndarray | DeviceArray
LONGEST_SEQUENCE = 1000
DEEPEST_SEQUENCE = 20
_MAY_HAVE_FIELDS = frozenset([np.ndarray, np.recarray, np.void, np.record])
_WRAPPERS = frozenset(
    [functools.partial, functools.cached_property, type(functools.cache(abs))]
    + [property, staticmethod, classmethod]
)
_INDEX_TRICKS = {id(getattr(np, n)): f"numpy.{n}" for n in "r_ c_ s_ index_exp mgrid ogrid".split()}


@dataclass(frozen=True)
class ScalarKind:
    dtype: str
    weak: bool  # Python's own scalars are weak: they take on the dtype of a NumPy operand


@dataclass(frozen=True)
class ArrayKind:
    dtype: str
    rank: int
    layout: str = "C"
    writable: bool = True


@dataclass(frozen=True)
class TupleKind:
    items: tuple[Kind, ...]
    container: str = "tuple"  # or the name of a named tuple
    fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class ContainerKind:
    """As `structures.container_of` says. What it holds is looked at when it is used."""

    container: str


@dataclass(frozen=True)
class StructuredKind:
    """An array with named fields, or one record of it."""

    names: tuple[str, ...]
    dtype: str
    rank: int
    has_attributes: bool  # as an `np.recarray`


@dataclass(frozen=True)
class StaticKind:
    """A value that is fixed at compile time: None, a string, a module, a dtype, a class."""

    category: str
    text: str


@dataclass(frozen=True)
class FunctionKind:
    fingerprint: str
    jitted: bool
    signature: tuple[str, ...] = ()  # the result's type, then the arguments', if numba was told
    loops: tuple[str, ...] | None = (
        None  # of a `@vectorize` function, as "dd->d"; none if any will do
    )


@dataclass(frozen=True)
class OpaqueKind:
    """A value that compiled code cannot use."""

    description: str


Kind = (
    ScalarKind
    | ArrayKind
    | TupleKind
    | ContainerKind
    | StructuredKind
    | StaticKind
    | FunctionKind
    | OpaqueKind
)
Leaf = ScalarKind | ArrayKind


class Absent:
    """Stands for a global, a cell or a default that is not there."""


def kind_of(value: Any, depth: int = 0) -> Kind:
    cls = type(value)
    if cls in _MAY_HAVE_FIELDS and value.dtype.names:
        named = cls in (np.recarray, np.record)
        return StructuredKind(value.dtype.names, repr(value.dtype.descr), value.ndim, named)
    if cls is np.ndarray or cls is np.memmap or cls is DeviceArray:
        if value.dtype not in DTYPES:
            return OpaqueKind(f"an array of {value.dtype}")
        return ArrayKind(DTYPES[value.dtype], value.ndim, layout_of(value), is_writable(value))
    if cls in PYTHON_SCALARS:
        if cls is int and not -(2**63) <= value < 2**63:
            return StaticKind("integer", hex(value))
        return ScalarKind(PYTHON_SCALARS[cls], weak=True)
    if isinstance(value, np.generic) and value.dtype in DTYPES:
        return ScalarKind(DTYPES[value.dtype], weak=False)
    container = structures.container_of(cls)
    if container == "tuple":
        if len(value) > LONGEST_SEQUENCE:
            return ContainerKind("long tuple")
        if depth >= DEEPEST_SEQUENCE:
            return OpaqueKind(f"a {cls.__name__} nested more than {DEEPEST_SEQUENCE} deep")
        items = tuple(kind_of(item, depth + 1) for item in value)
        return TupleKind(items, cls.__name__, getattr(cls, "_fields", ()))
    return ContainerKind(container) if container else _kind_of_object(value)


def _kind_of_users(value: Any) -> Kind | None:
    """Classes, the members of enums, and what wraps a function."""
    cls = type(value)
    if isinstance(value, type) and structures.is_users_class(value):
        return StaticKind("class", _description(value))
    if structures.is_enum(cls) and structures.is_users_class(cls):
        return StaticKind("member", f"{_description(cls)} {value!r}")
    if cls is MethodType and python_function(value.__func__):
        owner = value.__self__
        is_known = structures.is_users_class(owner if isinstance(owner, type) else type(owner))
        return StaticKind("wrapper", "method") if is_known else None
    return StaticKind("wrapper", cls.__name__) if cls in _WRAPPERS else None


def _description(cls: type) -> str:
    """All that compiled code learns from a class itself, as opposed to its members."""
    missing = dataclasses.MISSING
    fields = [
        (x.name, x._field_type.name, x.init, x.compare, x.kw_only, x.default_factory is missing)
        for x in getattr(cls, "__dataclass_fields__", {}).values()
    ]
    bases = [(base.__module__, base.__qualname__) for base in cls.__mro__]
    abstract = sorted(getattr(cls, "__abstractmethods__", ()))
    others = [getattr(cls, name, None) for name in ("_fields", "_member_names_", "__slots__")]
    return repr([bases, fields, structures.is_frozen(cls), abstract, others])


def _kind_of_object(value: Any) -> Kind:
    if value is None or value is Absent or value is ... or type(value) is str:
        return StaticKind("constant", repr(value))
    if isinstance(value, np.dtype) or _is_fixed_slice(value) or _is_mode(value):
        return StaticKind("constant", repr(value))
    if type(value).__module__ == "numba.core.types.scalars":  # `from numba import float32`
        return StaticKind("library", f"numba.{value}")
    if driver.is_module(value):
        return StaticKind("library", "numba.cuda")
    if name := driver.name_in_module(value):
        return StaticKind("cuda", name)
    if isinstance(value, ModuleType):
        return StaticKind("library" if is_library_module(value) else "module", value.__name__)
    if name := library_name(value):
        return StaticKind("library", name)
    if type(value) is np.vectorize and not value.excluded and value.signature is None:
        return StaticKind("vectorize", repr(value.otypes))
    if isinstance(value, type) and issubclass(value, BaseException):
        return StaticKind("exception", f"{value.__qualname__}({builtin_base(value)})")
    if users := _kind_of_users(value):
        return users
    function = python_function(value)
    if function is not None:
        is_jitted = function is not value and not isinstance(value, StandInForFunction)
        return FunctionKind(
            fingerprint(function.__code__), is_jitted, _signature(value), _loops(value)
        )
    if is_device_array(value):
        return OpaqueKind("an array on a GPU")
    if isinstance(value, type):
        return OpaqueKind(f"the class {value.__qualname__}")
    return OpaqueKind(f"a value of type {type(value).__qualname__}")


def _is_mode(value: Any) -> bool:
    return (type(value).__module__, type(value).__name__) == ("enzpy.marks.annotations", "Mode")


def _is_fixed_slice(value: Any) -> bool:
    return type(value) is slice and all(
        part is None or type(part) is int for part in (value.start, value.stop, value.step)
    )


def _signature(dispatcher: Any) -> tuple[str, ...]:
    is_fixed = type(dispatcher) is not FunctionType and not getattr(
        dispatcher, "_can_compile", True
    )
    if not is_fixed or len(dispatcher.nopython_signatures) != 1:
        return ()
    (only,) = dispatcher.nopython_signatures
    return tuple(map(str, (only.return_type, *only.args)))


def _loops(function: Any) -> tuple[str, ...] | None:
    if type(function).__name__ != "DUFunc":
        return None
    return tuple(function.types) if function._frozen else ()


def layout_of(array: np.ndarray) -> str:
    flags = array.flags
    if not flags.aligned:
        return "A"
    return "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"


def python_function(value: Any) -> FunctionType | None:
    """The Python function that `value` is, or that enzpy or numba's `jit` or `vectorize` wraps."""
    if type(value) is FunctionType:
        return value
    if isinstance(value, StandInForFunction):
        value = value.__call__
    elif type(value).__module__.startswith("numba.") and type(value).__name__ != "GUFunc":
        value = getattr(getattr(value, "_dispatcher", value), "py_func", None)
    return value if type(value) is FunctionType else None


RECIPE = "enzpy_recipe"


def with_recipe(made: Any, options: dict[str, Any], *functions: Any) -> Any:
    """Note on one of enzpy's own closures what it does. The compiler reads that, not its source."""
    setattr(made, RECIPE, (repr(options), *functions))
    return made


def has_recipe(value: Any) -> bool:
    """A user's decorator may have copied the attribute to a function of its own."""
    value = value.__call__ if isinstance(value, StandInForFunction) else value
    return (
        type(value) is FunctionType
        and hasattr(value, RECIPE)
        and value.__globals__.get("__name__", "").partition(".")[0] == "enzpy"
    )


def unwrapped(value: Any) -> tuple[FunctionType | None, int]:
    """The function whose parameters `value` has, and how many of them are given already."""
    if has_recipe(value) and (inner := unwrapped(getattr(value, RECIPE)[1]))[0]:
        return inner
    if function := python_function(value):
        return function, 0
    kind = kind_of(value)
    if kind == ContainerKind("object") and callable(value):
        inner_value, given = type(value).__call__, 1
    elif kind == StaticKind("wrapper", "method"):
        inner_value, given = value.__func__, 1
    elif type(value) is functools.partial:
        inner_value, given = value.func, len(value.args)
    elif type(value) in _WRAPPERS and callable(value):
        inner_value, given = value.__wrapped__, 0
    else:
        return None, 0
    function, more = unwrapped(inner_value)
    return function, given + more


def named_function(value: Any) -> FunctionType | None:
    return unwrapped(value)[0]


def fingerprint(code: CodeType) -> str:
    # Later marshal versions depend on reference counts, so equal code could hash differently.
    return hashlib.sha256(marshal.dumps(code, 2)).hexdigest()


def builtin_base(exception: type) -> str:
    return next(cls.__name__ for cls in exception.__mro__ if cls.__module__ == "builtins")


def _distribution_name(value: Any) -> str | None:
    """Of `scipy.stats.norm` and its like, which are instances, and of their methods."""
    owner = value.__self__ if type(value) is MethodType else value
    name, stats = type(owner).__name__.removesuffix("_gen"), sys.modules.get("scipy.stats")
    if stats is None or not callable(owner) or vars(stats).get(name) is not owner:
        return None
    return f"scipy.stats.{name}" + ("" if owner is value else f".{value.__name__}")


def library_name(value: Any) -> str | None:
    if id(value) in _INDEX_TRICKS:
        return _INDEX_TRICKS[id(value)]
    if distribution := _distribution_name(value):
        return distribution
    name = getattr(value, "__name__", None) if callable(value) else None
    home = getattr(value, "__module__", None) if name else None
    if isinstance(value, np.ufunc):
        home = "numpy" if vars(np).get(value.__name__) is value else "scipy.special"
    module = sys.modules.get(home) if isinstance(home, str) else None
    if isinstance(name, str) and module and is_library_module(module):
        return f"{home}.{name}" if vars(module).get(name) is value else None
    return None


def float_leaves(value: Any) -> list[Leaf]:
    """The kinds of the floats and the arrays of floats that `value` holds."""
    found = map(kind_of, structures.leaves_of(value))
    return [kind for kind in found if isinstance(kind, Leaf) and is_float(kind)]


def is_float(leaf: Leaf) -> bool:
    return leaf.dtype.startswith(("float", "complex"))


def is_complex(leaf: object) -> bool:
    return isinstance(leaf, Leaf) and leaf.dtype.startswith("complex")


def parts_of(array: np.ndarray) -> np.ndarray:
    """Compiled code has a complex array as this real view, whose last axis holds the two parts."""
    return array[..., None].view(array.real.dtype)


def paired(parts: np.ndarray) -> np.ndarray:
    """The reverse of `parts_of`."""
    return parts.view(f"c{2 * parts.itemsize}")[..., 0]


# A path leads from the differentiated function, or from an argument, to a value that it reads.
Path = tuple[tuple[str, Any], ...]
FUNCTION: Path = (("function", None),)
