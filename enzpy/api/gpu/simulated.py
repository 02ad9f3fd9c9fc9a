"""`autodiff` and thunks when a kernel in numba's simulator calls them, as plain Python."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from enzpy import settings
from enzpy.api.autodiff import split_return
from enzpy.api.gpu import glue
from enzpy.api.gpu.call import mapped
from enzpy.data import kinds
from enzpy.marks.annotations import Annotation

_written: dict[Any, Any] = {}
_writing = threading.Lock()


def sample(value: Any) -> Any:
    """What numba's type for `value` would give."""
    if hasattr(value, "dtype") and hasattr(type(value), "__len__"):
        return np.zeros((2,) * len(value.shape), value.dtype)
    return value.item() if type(value) in (np.float64, np.int64) else value


def _key(value: Any) -> Any:
    if isinstance(value, Annotation):
        return type(value), kinds.kind_of(value.val), kinds.kind_of(getattr(value, "dval", None))
    return value if callable(value) else kinds.kind_of(value)


def _glue(owner: Any, given: Sequence[Any], write: Callable[[Sequence[Any]], Any]) -> Any:
    samples = mapped(sample, tuple(given))
    with _writing:
        key = owner, settings.current, *map(_key, samples)
        if key not in _written:
            _written[key] = write(samples)
        return _written[key]


def autodiff(mode: Any, f: Any, given: Sequence[Any], seed: Any) -> Any:
    has_seed = seed is not None
    call = _glue((mode, f, has_seed), given, lambda x: glue.for_autodiff(mode, f, x, has_seed, 0))
    return call(*split_return(given)[1], *[seed] * has_seed)


def call_thunk(thunk: Any, given: Sequence[Any]) -> Any:
    owner = thunk.part, repr(thunk.mode), thunk.f, thunk.returns, thunk.classes
    return _glue(owner, given[: len(thunk.classes)], lambda x: glue.for_thunk(thunk, x))(*given)
