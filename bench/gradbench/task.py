"""One function of an eval, cut into the part that is timed and the parts that are not."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


def as_json(result: Any) -> Any:
    return np.asarray(result).tolist()


class Task(NamedTuple):
    read: Callable[[Any], tuple[Any, ...]]  # from the message's input to the arguments of `run`
    run: Callable[..., Any]
    write: Callable[[Any], Any] = as_json


def fields(*names: str) -> Callable[[Any], tuple[Any, ...]]:
    """A `read` that takes these fields of the input, with arrays for lists."""

    def read(given: Any) -> tuple[Any, ...]:
        values = (given[name] for name in names)
        return tuple(np.array(x, float) if isinstance(x, list) else x for x in values)

    return read
