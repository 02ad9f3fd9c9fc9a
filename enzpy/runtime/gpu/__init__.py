"""What generated kernels call. Importing this imports numba-cuda."""

# ruff: noqa: F401, F403
from enzpy.devices.driver import is_simulated
from enzpy.runtime.gpu.cooperation import *
from enzpy.runtime.gpu.kernels import function, kernel
from enzpy.runtime.gpu.scalars import *

if is_simulated():
    from enzpy.runtime.gpu.simulated import *
else:
    from enzpy.runtime.gpu.hardware import *
