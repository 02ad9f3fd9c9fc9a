import pytest

import enzpy


@pytest.fixture(autouse=True)
def uncompiled():
    """Generated code runs as plain Python unless a test asks otherwise, as that is far quicker."""
    with enzpy.settings.override(jit=False, threads=False):
        yield
