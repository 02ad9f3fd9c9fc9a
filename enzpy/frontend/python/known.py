"""What enzpy knows of common functions that it does not compile: their effects and result types."""

import ast
import inspect
import io
import itertools
import logging
import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args, get_origin

import numpy as np

from enzpy.data import forms, kinds
from enzpy.frontend.lowering import Lowering
from enzpy.ir.types import FLOAT, INT
from enzpy.library import storing
from enzpy.library.creation import element_type
from enzpy.library.values import NONE, Array, Handle, Opaque, Scalar, Symbol, Tuple, is_none
from enzpy.library.values import Sequence as Counted

_CLOCKS = "time perf_counter monotonic process_time thread_time".split()
_MAKE = {
    "default_rng": np.random.Generator,
    "Generator": np.random.Generator,
    "RandomState": np.random.RandomState,
    "Random": random.Random,
    "getLogger": logging.Logger,
}
_WHOLE = """integers randint random_integers poisson binomial negative_binomial geometric
hypergeometric logseries zipf multinomial multivariate_hypergeometric""".split()
_VECTORS = ("dirichlet", "multivariate_normal", "multinomial", "multivariate_hypergeometric")
_NOT_DRAWS = ("get_state", "spawn", "bytes", "permuted", "get_bit_generator")
_STANDARD_FLOATS = """random uniform gauss normalvariate lognormvariate expovariate betavariate
gammavariate paretovariate weibullvariate vonmisesvariate triangular""".split()
_STANDARD_INTS = ("randint", "randrange", "getrandbits", "binomialvariate")
_ANNOTATIONS = {**forms.PYTHON_NUMBERS, "None": None}
_LOOKED_AT = 1000  # entries of a dict


class Knowledge(NamedTuple):
    effect: str = "unmarked"
    form: forms.Form = "object"
    may_write: bool = True
    cls: type | None = None  # of the result


def about(
    c: Lowering,
    function: Any,
    owner: type | None,
    args: Sequence[Symbol],
    keywords: Mapping[str, Symbol],
) -> Knowledge:
    """`owner` is the class of which `function` is a method."""
    method = getattr(function, "__func__", function)
    if kinds.has_recipe(method):
        options = ast.literal_eval(getattr(method, kinds.RECIPE)[0])
        if options["kind"] == "inactive":
            return Knowledge("inactive", options.get("returns", annotated_form(method)))
    name, home = getattr(function, "__name__", ""), getattr(function, "__module__", None) or ""
    owner = owner or type(getattr(function, "__self__", None))
    package = (home if owner is type(None) else owner.__module__).partition(".")[0]
    is_random = package == "random" or home.startswith("numpy.random")
    if name in _MAKE and (is_random or package == "logging"):
        return Knowledge("random", may_write=False, cls=_MAKE[name])
    if issubclass(owner, np.random.Generator | np.random.RandomState) or home == "numpy.random":
        writes = name in ("shuffle", "permuted") or "out" in keywords
        return Knowledge("random", _drawn(c, function, owner, args, keywords), writes)
    if issubclass(owner, random.Random):
        form = (
            "float" if name in _STANDARD_FLOATS else "int" if name in _STANDARD_INTS else "object"
        )
        return Knowledge("random", form, name == "shuffle")
    if (home == "time" and name in (*_CLOCKS, "sleep")) or (home, name) == ("mpi4py.MPI", "Wtime"):
        return Knowledge("random", None if name == "sleep" else "float", False)
    is_output = issubclass(owner, logging.Logger | logging.LoggerAdapter | io.TextIOWrapper)
    is_bar = package == "tqdm" and owner is not type(None)
    if is_output or is_bar or function is print or home in ("logging", "_warnings", "warnings"):
        return Knowledge("sink", may_write=False)
    if isinstance(function, np.ufunc) and not keywords and len(args) == function.nin:
        return Knowledge(form=_of_ufunc(c, function, args), may_write=False)
    return Knowledge(
        form=annotated_form(function), cls=function if isinstance(function, type) else None
    )


def annotated_form(function: Any) -> forms.Form:
    hint = getattr(function, "__annotations__", {}) if inspect.isroutine(function) else {}
    returned = hint.get("return", object)
    returned = _ANNOTATIONS.get(returned, object) if isinstance(returned, str) else returned
    if get_origin(returned) is tuple:
        returned = get_args(returned)
    form = forms.form_of(returned) if isinstance(returned, type | tuple | None) else "object"
    return "object" if "object" in repr(form) else form


def _rank(c: Lowering, value: Symbol) -> int:
    return storing.to_array(c, value).rank if storing.is_array_like(value) else 0


def _shaped(dtype: Any, rank: int, scalar: str) -> forms.Form:
    return ("array", np.dtype(dtype).name, rank) if rank else scalar


def _of_ufunc(c: Lowering, ufunc: np.ufunc, args: Sequence[Symbol]) -> forms.Form:
    if not all(isinstance(arg, Scalar | Array) for arg in args):
        return "object"
    samples = [storing.promotes_as(c, arg) for arg in args]
    given = [
        x if isinstance(x, np.dtype) else np.dtype(bool) if x is False else type(x) for x in samples
    ]
    try:
        results = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))[ufunc.nin :]
    except TypeError:
        return "object"
    rank = max(_rank(c, arg) for arg in args)
    found = [_shaped(dtype, rank, forms.form_of(dtype.type)) for dtype in results]
    return found[0] if len(found) == 1 else ("tuple", *found)


def _drawn(
    c: Lowering, function: Any, owner: type, args: Sequence[Symbol], keywords: Mapping[str, Symbol]
) -> forms.Form:
    name = function.__name__
    if name in ("seed", "shuffle", "set_state"):
        return None
    if name in ("rand", "randn"):
        return _shaped(float, len(args), "float")
    given = _by_name(function, args, keywords)
    if (
        given is None
        or name in _NOT_DRAWS
        or any(isinstance(x, Handle | Opaque) for x in given.values())
    ):
        return "object"
    size, out, dtype = (given.pop(key, NONE) for key in ("size", "out", "dtype"))
    if isinstance(out, Array):
        return "object"
    rank = len(size.items) if isinstance(size, Tuple) else int(not is_none(size))
    element = element_type(c, dtype, INT if name in _WHOLE else FLOAT).numpy
    if name in ("choice", "permutation"):
        pool = next(iter(given.values()), NONE)
        element = storing.natural_element(c, pool).numpy if _rank(c, pool) else np.dtype(np.int64)
        rank += max(_rank(c, pool), 1) - (name == "choice")
    elif name in _VECTORS:
        rank += 1
    elif is_none(size):
        rank = max((_rank(c, value) for value in given.values()), default=0)
    is_numpys = name == "integers" or (name == "choice" and _rank(c, next(iter(given.values()))))
    return _shaped(
        element, rank, forms.form_of(element.type if is_numpys else element.type().item())
    )


def _by_name(
    function: Any, args: Sequence[Symbol], keywords: Mapping[str, Symbol]
) -> dict[str, Symbol] | None:
    """Older versions of NumPy have the signature only as the first line of the docstring."""
    heading = (function.__doc__ or "").strip().partition(")")[0].partition("(")
    names = [part.partition("=")[0].strip() for part in heading[2].split(",")]
    if heading[0].strip() != function.__name__:
        try:
            names = [name for name in inspect.signature(function).parameters if name != "self"]
        except (TypeError, ValueError):
            return None
    return {**dict(zip(names, args, strict=False)), **keywords}


def item_form(c: Lowering, name: str, args: Sequence[Symbol]) -> forms.Form:
    """A progress bar has the items of what it wraps. The guess is checked at each item."""
    first = args[0] if args else None
    if name.rpartition(".")[2] in (*dir(itertools), "map", "zip", "enumerate"):
        return "object"
    if isinstance(first, Counted) or name.endswith("trange"):
        return "int"
    if isinstance(first, Array) and first.rank:
        return _shaped(first.element.numpy, first.rank - 1, forms.form_of(first.element.numpy.type))
    return "object"


def common_form(values: Any) -> forms.Form:
    found = {forms.form_of(value) for value, _ in zip(values, range(_LOOKED_AT), strict=False)}
    if len(found) > 1 and found <= {"int", "float", "float64"}:
        return "float"
    return (found.pop() if len(found) == 1 else None) or "object"
