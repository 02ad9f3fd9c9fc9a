"""Compiled code calls pocketfft's inner loops itself, which uncompiled code leaves to NumPy."""

import numpy as np
import pytest
from scipy.fft import dct

from enzpy.testing import check_gradient


def every_loop(x):
    there = np.fft.fft(x, axis=1)
    back = np.fft.ifft(there * there, norm="ortho")
    half = np.fft.rfft(x, axis=1)
    return back, np.fft.rfft(x), np.fft.irfft(half * half, 5, axis=1), dct(x, axis=0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_each_kind_along_each_axis_at_odd_and_even_lengths(dtype):
    x = np.random.default_rng(0).normal(size=(2, 5, 4)).astype(dtype)
    check_gradient(every_loop, x, modes=["reverse"])
