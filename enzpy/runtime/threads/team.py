"""The process's worker threads, which start when a call first has enough work for them."""

import os
import sys
import threading
from typing import Any

GRAIN = 20_000  # the least work that pays for another thread, in about cycles
MOST_THREADS = 256

_starting = threading.Lock()
_pool: Any = None


def thread_count() -> int:
    """What `numba.get_num_threads()` says, without starting numba's own threads for that."""
    import numba

    layer = sys.modules.get("numba.np.ufunc.parallel")
    is_running = getattr(layer, "_is_initialized", False)
    count = numba.get_num_threads() if is_running else numba.config.NUMBA_NUM_THREADS
    return min(int(count), MOST_THREADS)


def start(count: int) -> list[int]:
    """The addresses of the pool's entry points, once it has workers for `count` parts."""
    global _pool
    if _pool is None or _pool.workers < count - 1:
        from enzpy.runtime.threads.pool import Pool

        with _starting:
            _pool = _pool or Pool(MOST_THREADS)
            _pool.grow(count - 1)
    return list(_pool.entries)


def _after_fork() -> None:
    global _starting
    _starting = threading.Lock()
    if _pool is not None:
        _pool.forget_workers()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
