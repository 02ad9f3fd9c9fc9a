"""Confine the benchmark to one core, and describe the machine for the record."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
# Read before `pin`. The first core tends to handle the interrupts, so the last ones are used.
CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def core_count() -> int:
    return len(CORES) or os.cpu_count() or 1


def confine(cores: int) -> None:
    if CORES:
        os.sched_setaffinity(0, CORES[-cores:])


def pin() -> None:
    """Call this before importing NumPy or a peer, which size their thread pools on import."""
    confine(1)
    os.environ.update(dict.fromkeys(THREAD_COUNTS, "1"))
    os.environ.update(
        XLA_FLAGS="--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
        JAX_PLATFORMS="cpu",
    )


@contextmanager
def children_on(cores: int) -> Iterator[None]:
    """A process started in here has so many cores, and as many of numba's threads."""
    confine(cores)
    os.environ["NUMBA_NUM_THREADS"] = str(cores)
    try:
        yield
    finally:
        pin()


def configure_jax() -> None:
    import jax

    jax.config.update("jax_enable_x64", True)
    # On one core, handing each call to another thread would only slow JAX down.
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def configure_torch() -> None:
    import torch

    torch.set_num_threads(1)
    torch.set_num_interop_threads(1)


def processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def describe() -> dict[str, str]:
    facts = {"cpu": processor(), "python": platform.python_version()}
    for package in ("enzpy", "numpy", "numba", "jax", "torch"):
        with suppress(metadata.PackageNotFoundError):
            facts[package] = metadata.version(package)
    return facts
