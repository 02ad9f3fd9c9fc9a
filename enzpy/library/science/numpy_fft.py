"""`numpy.fft`."""

import numpy.fft

from enzpy.library.algorithms.fourier import numpy_api
from enzpy.library.science.writing import written_in

written_in(numpy_api, numpy.fft, in_c_order=True)
