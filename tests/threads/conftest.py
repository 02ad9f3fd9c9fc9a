import pytest

import enzpy
from enzpy.runtime.threads import team


@pytest.fixture(autouse=True)
def every_loop_is_cut(monkeypatch):
    """A workspace keeps the grain that it was made with, so all of these tests have the same."""
    monkeypatch.setattr(team, "GRAIN", 1)
    with enzpy.settings.override(threads=True, verify=True):
        yield


@pytest.fixture
def use_threads(monkeypatch):
    """`numba.set_num_threads` would start numba's own threads in the process of all the tests."""
    return lambda count: monkeypatch.setattr(team, "thread_count", lambda: count)
