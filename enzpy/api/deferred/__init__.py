"""`autodiff` and its kin inside a user's `@njit` function.

While numba types the caller, sample values stand in for the arguments, and lead to the same
compiled code as a call from Python would. What `autodiff` does around that code in Python is then
emitted as LLVM.
"""

from enzpy.api.autodiff import autodiff
from enzpy.api.deferred import hook

autodiff_deferred = autodiff
hook.watch_for_numba()
