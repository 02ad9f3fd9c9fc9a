"""`scipy.linalg`."""

import scipy.linalg

from enzpy.library.algorithms.linalg import constructors, scipy_api
from enzpy.library.science.writing import written_in

written_in(scipy_api, scipy.linalg)
written_in(constructors, scipy.linalg)
