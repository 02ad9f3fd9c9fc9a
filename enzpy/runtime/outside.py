"""The Python side of a call that compiled code makes to a function of the user's."""

import functools
import numbers
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from enzpy.data import forms, kinds, sparse, structures
from enzpy.errors import UnsupportedError
from enzpy.marks.annotations import Active, Duplicated
from enzpy.marks.rules import ConstWithShadow

_HOSTS: "WeakValueDictionary[Any, Host]" = WeakValueDictionary()
_ACCEPTED = {"b": bool, "i": numbers.Integral, "u": numbers.Integral, "f": numbers.Real}
_EXHAUSTED = object()
_GLIMPSED = 1024


_MUTATORS = """append extend insert pop remove clear sort reverse update setdefault popitem add
discard __setitem__ __delitem__ __iadd__ __imul__ __ior__ __iand__ __isub__""".split()


def host_of(ws: Any) -> "Host":
    return _HOSTS[ws]


def glimpse(array: np.ndarray) -> bytes:
    """The contents, or a sample of a large array's: this is compared after each call of Python."""
    return array.flat[:: array.size // _GLIMPSED | 1].tobytes()


class _Misfit(Exception):
    pass


class Host:
    """The Python objects of one call: those that its interface lists, then those that it makes."""

    def __init__(
        self, ws: Any, objects: list[Any], check: Callable[[str], None] | None = None
    ) -> None:
        """`check` raises if Python has changed what compiled code reads."""
        self._objects, self._made, self._check = objects, list[Any](), check
        self._watched: dict[str, list[tuple[np.ndarray, bytes]]] = {}  # by the place of the call
        self._shared: list[np.ndarray] = []  # the arrays of the last result that are not new
        self._lent: list[tuple[Any, dict[str, Any]]] = []
        self._journal: list[tuple[Any, ...]] = []
        self._run, self._replaying = 0, iter(self._journal)
        _HOSTS[ws] = self

    def __getitem__(self, number: int) -> Any:
        return self._objects[number] if number >= 0 else self._made[~number]

    def call(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        keywords: tuple[tuple[str, Any], ...],
        form: forms.Form,
        where: str,
        mutable: tuple[np.ndarray, ...] = (),
        run: int | None = None,
        watched: bool = False,
        meddles: bool = False,
    ) -> tuple[Any, ...]:
        """The result as flat values, then a flag and an array for each of the `mutable` ones."""
        if run:
            if run != self._run:
                self._run, self._replaying = run, iter(self._journal)
            return next(self._replaying)
        before = [array.tobytes() for array in mutable]
        held = [function(*args, **dict(keywords))]
        while self._lent:
            made, fields = self._lent.pop()
            if list(map(id, structures.fields_of(made).values())) != list(map(id, fields.values())):
                raise UnsupportedError(
                    f"{where}\n  This call has changed an object that compiled code holds. "
                    "Return the new value from it."
                )
        if meddles:
            self._require_unchanged(where)
        self._shared.clear()
        try:
            flat = list(self._flat(held, 0, form, True))
        except _Misfit:
            found, wanted = forms.spelled(forms.form_of(held[0])), forms.spelled(form)
            found = type(held[0]).__name__ if found == "object" else found
            raise UnsupportedError(
                f"{where}\n  This call returned {found}, where the code was compiled for {wanted}. "
                "Give the type with `returns=`, or convert the result inside the function."
            ) from None
        if watched:
            self._watch(where, (args, keywords))
        for array, old in zip(mutable, before, strict=True):
            flat += [array.tobytes() != old, array]
        if run is not None:
            self._journal.append(tuple(flat))
        return tuple(flat)

    def _watch(self, where: str, given: Any) -> None:
        """Compiled code has copies of these arrays, which it uses after they could change."""
        arrays = self._shared
        if any(np.may_share_memory(x, other) for x in arrays for other in _arrays_in(given)):
            raise UnsupportedError(
                f"{where}\n  This call returned an array that it was given. Return a copy."
            )
        self._watched[where] = [(array, glimpse(array)) for array in arrays]

    def _require_unchanged(self, caller: str) -> None:
        if self._check:
            self._check(caller)
        for where, arrays in self._watched.items():
            if any(glimpse(array) != contents for array, contents in arrays):
                raise UnsupportedError(
                    f"{where}\n  Python has since changed the array that this call returned. "
                    "Return a copy."
                )

    def _flat(self, holder: Any, key: int, form: forms.Form, is_new: bool) -> Iterator[Any]:
        """`is_new` says that nothing else refers to the holder."""
        is_new = is_new and sys.getrefcount(holder[key]) <= _ALONE
        value = holder[key]
        if form == "object":
            self._made.append(value)
            yield -len(self._made)
        elif isinstance(form, str):
            yield from _number(value, forms.dtype_of(form))
        elif form is not None and form[0] == "array":
            copy, is_new = _array(value, np.dtype(form[1]), form[2], is_new)
            self._shared += [] if is_new else [value]
            yield from (copy, is_new)
        elif form is not None and form[0] == "optional":
            yield value is not None
            yield from self._flat([_zero(form[1]) if value is None else value], 0, form[1], False)
        elif form is not None:
            if not isinstance(value, tuple | list) or len(value) != len(form) - 1:
                raise _Misfit
            for number, item in enumerate(form[1:]):
                yield from self._flat(value, number, item, is_new)

    @staticmethod
    def frozen(array: np.ndarray) -> np.ndarray:
        array = array.view()
        array.flags.writeable = False
        return array

    @staticmethod
    def unchanging(container: Any) -> Any:
        """A list, a dict or a set of which compiled code has the original."""
        return _unchanging_class(container.__class__)(container)

    def watched(self, made: Any) -> Any:
        """An object of which compiled code has the original. The call must not change it."""
        self._lent.append((made, structures.fields_of(made)))
        return made

    @staticmethod
    def write_back(holder: Any, action: tuple[str, Any], value: Any) -> None:
        what, key = action
        if what == "extend":
            holder.extend(value)
        elif what == "replace":
            holder[:] = value
        elif what == "keep" and isinstance(holder, set):
            holder.clear()
        elif what == "keep":  # these keys, in this order
            entries = {each: holder.get(each) for each in value}
            holder.clear()
            holder.update(entries)
        if what == "keep" and isinstance(holder, set):
            holder.update(value)
        elif what not in ("extend", "replace", "keep") and not isinstance(holder, set):
            (structures.put if value[0] else structures.remove)(holder, action, value[1])

    @staticmethod
    def picked(index: int, *options: Any) -> Any:
        return options[index]

    @staticmethod
    def instance(cls: type, fields: Iterable[tuple[str, Any]]) -> Any:
        return structures.instance(cls, fields)

    sparse_matrix = staticmethod(sparse.assembled)
    frozen_matrix = staticmethod(sparse.frozen)

    @staticmethod
    def partial(parts: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
        placed = len(parts) - len(keywords)
        return functools.partial(
            parts[0], *parts[1:placed], **dict(zip(keywords, parts[placed:], strict=True))
        )

    @staticmethod
    def annotated(is_active: bool, value: Any, shadow: Any) -> Any:
        return Duplicated(value, shadow) if is_active else ConstWithShadow(value, shadow)

    @staticmethod
    def marked(is_active: bool, value: Any, shadow: Any) -> Any:
        return Active(value) if is_active else ConstWithShadow(value, shadow)

    @staticmethod
    def advance(iterator: Iterator[Any]) -> Any:
        """The next item in a tuple, or None."""
        item = next(iterator, _EXHAUSTED)
        return None if item is _EXHAUSTED else (item,)

    @staticmethod
    def unpack(iterable: Any, count: int) -> tuple[Any, ...]:
        items = tuple(islice(iterable, count + 1))
        if len(items) != count:
            how = "too many" if len(items) > count else "not enough"
            raise ValueError(f"{how} values to unpack (expected {count})")
        return items

    @staticmethod
    def as_in_numba(function: Callable[..., Any]) -> Callable[..., Any]:
        """In `@njit` code, `np.random` and `random` have states of their own."""

        def call(*args: Any, **keywords: Any) -> Any:
            return _jitted(function, len(args), tuple(keywords))(*args, *keywords.values())

        return call


@cache
def _unchanging_class(cls: Any) -> type:
    def refuse(*_: Any, **__: Any) -> None:
        raise UnsupportedError(
            f"Python that the function calls has changed a {cls.__name__} that compiled code "
            "holds.\n  Return the new value from the call."
        )

    names = (name for name in _MUTATORS if hasattr(cls, name))
    return type(cls.__name__, (cls,), dict.fromkeys(names, refuse))


def _arrays_in(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    for item in value if isinstance(value, tuple | list) else ():
        yield from _arrays_in(item)


@cache
def _jitted(function: Callable[..., Any], count: int, keywords: tuple[str, ...]) -> Any:
    """numba cannot pass `*args` on beside keywords, so the call is spelled out."""
    import numba

    names = [f"value{number}" for number in range(count + len(keywords))]
    passed = [*names[:count], *map("{}={}".format, keywords, names[count:])]
    text = f"lambda {', '.join(names)}: function({', '.join(passed)})"
    return numba.njit(eval(text, {"function": function}))


def _references_to_a_new_item() -> int:
    holder = [np.empty(0)]
    return sys.getrefcount(holder[0])


_ALONE = _references_to_a_new_item()


def _number(value: Any, dtype: np.dtype[Any]) -> list[Any]:
    if isinstance(value, np.ndarray | np.bool_) and not value.ndim:
        value = value.item()
    if not isinstance(value, _ACCEPTED.get(dtype.kind, numbers.Complex)):
        raise _Misfit
    number = dtype.type(value)
    return [number.real, number.imag] if dtype.kind == "c" else [number]


def _array(value: Any, dtype: np.dtype[Any], rank: int, is_new: bool) -> list[Any]:
    """The array, and whether the program may write to its copy with no one the wiser."""
    if not isinstance(value, np.ndarray | np.generic) or isinstance(value, np.ma.MaskedArray):
        raise _Misfit
    casting: Any = "same_kind" if dtype.kind in "fc" else "safe"
    if value.ndim != rank or not np.can_cast(value.dtype, dtype, casting):
        raise _Misfit
    copy = np.array(value, dtype, order="C")
    is_alone = value.base is None or sys.getrefcount(value.base) <= _ALONE
    return [kinds.parts_of(copy) if dtype.kind == "c" else copy, is_new and is_alone]


def _zero(form: forms.Form) -> Any:
    if form is None or form == "object" or form[0] == "optional":
        return None
    if isinstance(form, str):
        return forms.dtype_of(form).type(0)
    return np.zeros((0,) * form[2], form[1]) if form[0] == "array" else tuple(map(_zero, form[1:]))
