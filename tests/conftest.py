import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def cold_cache(tmp_path_factory):
    """No test may depend on, or add to, the cache of the person who runs it."""
    os.environ["ENZPY_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
