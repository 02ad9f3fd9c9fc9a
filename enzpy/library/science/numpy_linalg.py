"""`numpy.linalg`."""

import numpy.linalg

from enzpy.library.algorithms.linalg import numpy_api
from enzpy.library.science.writing import written_in

written_in(numpy_api, numpy.linalg, in_c_order=True)
