"""`scipy.fft`."""

import scipy.fft

from enzpy.library.algorithms.fourier import cosines, scipy_api
from enzpy.library.science.writing import written_in

written_in(scipy_api, scipy.fft)
written_in(cosines, scipy.fft)
