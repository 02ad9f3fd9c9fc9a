import warnings

import numpy as np
import pytest

from enzpy import settings

MODES = {
    "unoptimised": {"jit": False, "optimize": False},
    "optimised": {"jit": False, "optimize": True},
    "compiled": {"jit": True, "optimize": True},
    "compiled unoptimised": {"jit": True, "optimize": False},
}


@pytest.fixture(autouse=True)
def mode(request):
    """Tests run optimised and uncompiled, unless they are parametrised indirectly."""
    name = getattr(request, "param", "optimised")
    with (
        settings.override(verify=True, threads=False, **MODES[name]),
        np.errstate(all="ignore"),
        warnings.catch_warnings(action="ignore"),
    ):
        yield name
