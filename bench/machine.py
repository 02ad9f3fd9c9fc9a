"""Confine the benchmark to one core, and describe the machine for the record."""

import os
import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path

THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


def pin() -> None:
    """Call this before importing NumPy or a peer, which size their thread pools on import."""
    if hasattr(os, "sched_setaffinity"):
        # The first core tends to handle the interrupts.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(dict.fromkeys(THREAD_COUNTS, "1"))
    os.environ.update(
        XLA_FLAGS="--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
        JAX_PLATFORMS="cpu",
    )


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
