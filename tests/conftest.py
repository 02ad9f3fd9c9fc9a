import os

import pytest

# The same code is generated, and cut into the same parts, on any machine.
os.environ["NUMBA_NUM_THREADS"] = "3"


@pytest.fixture(scope="session", autouse=True)
def cold_cache(tmp_path_factory):
    """No test may depend on, or add to, the cache of the person who runs it."""
    os.environ["ENZPY_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
