import pytest

import enzpy


@pytest.fixture(autouse=True)
def uncompiled():
    """Generated code runs as plain Python unless a test asks otherwise, as that is far quicker."""
    with enzpy.settings.override(jit=False, verify=True):
        yield


@pytest.fixture
def compiled(uncompiled):
    with enzpy.settings.override(jit=True):
        yield
