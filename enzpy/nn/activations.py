"""Non-linear functions without parameters."""

import math

import numpy as np

from enzpy.marks.annotations import stop_gradient
from enzpy.nn.precision import as_floats

_ROOT_OF_HALF = math.sqrt(0.5)
_TANH_SLOPE = math.sqrt(2 / math.pi)
_TANH_CUBIC = 0.044715


def erf(x: np.ndarray) -> np.ndarray:
    """NumPy has none. In compiled code this is enzpy's own: see `library/arrays/layers.py`."""
    import scipy.special  # slow to import

    return scipy.special.erf(x)


def gelu(x: np.ndarray, approximate: str = "none") -> np.ndarray:
    """`x` times the normal distribution function at `x`, or its approximation by "tanh"."""
    if approximate == "none":
        return 0.5 * x * (1 + erf(x * _ROOT_OF_HALF))
    if approximate == "tanh":
        return 0.5 * x * (1 + np.tanh(_TANH_SLOPE * (x + _TANH_CUBIC * x * x * x)))
    raise ValueError("gelu: `approximate` must be 'none' or 'tanh'")


def log_softmax(x: np.ndarray, dim: int) -> np.ndarray:
    """The logarithms of probabilities that are proportional to `exp(x)` along the axis `dim`."""
    if dim is None:  # NumPy would take every axis, and PyTorch would guess one
        raise ValueError("log_softmax: `dim` must name an axis")
    x = as_floats(x)
    # The result does not depend on the shift, so its derivative would only cancel.
    shifted = x - stop_gradient(x).max(axis=dim, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=dim, keepdims=True))
