"""What the sections need to know about a program."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Single = NDArray[np.float32]
Function = Callable[..., Any]


@dataclass(frozen=True)
class Workload:
    name: str
    program: Function
    """Plain Python that returns a scalar, unless it is there for its Jacobian."""
    inputs: Callable[[], tuple[Any, ...]]
    """Builds the arguments. Integers are compile-time constants for JAX, and only for JAX."""
    argnums: tuple[int, ...]
    peer: Callable[[], Function]
    """Imports JAX and returns the rewrite, which takes the same arguments."""
    peer_style: str
    torch_peer: Callable[[], Function] | None = None
    """The same for PyTorch."""
    torch_style: str = ""
    callees: tuple[Function, ...] = ()
    """The plain functions that the program calls, which numba has to be told about."""
    overwrites: tuple[int, ...] = ()
    """The arguments that the program writes to."""
    tape_limit: int | None = None
    """The target for the tape, in bytes."""
