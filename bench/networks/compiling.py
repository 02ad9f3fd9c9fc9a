"""The time of a first gradient."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import bench
from bench.networks.network import Network

FIRST_CALL = """
import sys
from time import perf_counter

sys.path.append({root!r})
from bench.networks import NETWORKS
from bench.networks.ours import gradient_of

(network,) = (each for each in NETWORKS if each.name == {name!r})
gradient = gradient_of(network, *network.inputs(*{options!r}))
start = perf_counter()
gradient()
print(perf_counter() - start)
"""


@contextmanager
def empty_cache() -> Iterator[None]:
    """For this process and its children, so that it can load what they have compiled."""
    with (
        tempfile.TemporaryDirectory(prefix="enzpy-bench-") as folder,
        mock.patch.dict(os.environ, ENZPY_CACHE_DIR=folder),
    ):
        yield


def first_call_seconds(network: Network, *options: int) -> float:
    """In a fresh process."""
    root = str(Path(bench.__file__).parent.parent)
    script = FIRST_CALL.format(root=root, name=network.name, options=options)
    return float(subprocess.check_output([sys.executable, "-c", script]))
