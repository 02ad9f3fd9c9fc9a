"""The types in which the layers compute."""

import numpy as np


def as_floats(x: np.ndarray) -> np.ndarray:
    """`x`, widened if it holds integers, which wrap round, or float16, which overflows."""
    return x.astype(np.result_type(x.dtype, np.float32), copy=False)
