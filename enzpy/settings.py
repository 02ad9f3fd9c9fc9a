"""Switches for debugging the compiler and the code that it writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Settings(NamedTuple):
    optimize: bool = True
    jit: bool = True
    verify: bool = False
    debug_nans: bool = False
    threads: bool = False


def _numba_has_threads() -> bool:
    """Importing numba to ask would make `import enzpy` several times slower."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (os.environ.get("NUMBA_NUM_THREADS") or str(usable or 1)).strip() != "1"


current = Settings(
    jit=os.environ.get("NUMBA_DISABLE_JIT", "0") in ("", "0"), threads=_numba_has_threads()
)


@contextmanager
def override(
    *,
    optimize: bool | None = None,
    jit: bool | None = None,
    verify: bool | None = None,
    debug_nans: bool | None = None,
    threads: bool | None = None,
) -> Iterator[None]:
    """Change the settings of the whole process for the length of a `with` block.

    `optimize=False` skips the optimiser, `jit=False` runs generated code as plain Python, where
    `pdb` can step through it, and `verify=True` checks the IR after every pass.
    `debug_nans=True` raises `FloatingPointError` where a NaN or an infinity enters a derivative.
    `threads=False` writes code that never uses more than the calling thread.
    """
    global current
    before = current
    asked = (optimize, jit, verify, debug_nans, threads)
    current = Settings(
        *(old if new is None else new for old, new in zip(before, asked, strict=True))
    )
    try:
        yield
    finally:
        current = before
