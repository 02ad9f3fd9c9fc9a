import gc
import os
import zlib

import pytest

# The same code is generated, and cut into the same parts, on any machine.
os.environ["NUMBA_NUM_THREADS"] = "3"


@pytest.fixture(scope="session", autouse=True)
def cold_cache(tmp_path_factory):
    """No test may depend on, or add to, the cache of the person who runs it."""
    os.environ["ENZPY_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


def pytest_collection_modifyitems(config, items):
    """Of the cases of a test marked `sampled(n)`, the same one in `n` runs each time."""
    if any(f"ENZPY_TEST_{name}" in os.environ for name in ("ALL", "PROGRAMS", "SCIENCE", "GPU")):
        return

    def is_drawn(item):
        mark = item.get_closest_marker("sampled")
        return not mark or zlib.crc32(item.name[::-1].encode()) % mark.args[0] == 0

    config.hook.pytest_deselected(items=[item for item in items if not is_drawn(item)])
    items[:] = filter(is_drawn, items)


def pytest_collection_finish():
    """Compiling makes many objects and few cycles, so most collections would find nothing."""
    gc.freeze()
    gc.set_threshold(100_000)
