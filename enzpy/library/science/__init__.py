"""Linear algebra, Fourier transforms and SciPy. Each part is loaded once a program can use it."""

import sys
from importlib import import_module

# By the module that the program has imported. SciPy's take too long to import for everyone.
_PARTS = {
    "numpy.linalg": "numpy_linalg",
    "numpy.fft": "numpy_fft",
    "scipy.special": "scipy_special",
    "scipy.linalg": "scipy_linalg",
    "scipy.fft": "scipy_fft",
    "scipy.sparse": "scipy_sparse",
    "scipy.sparse.linalg": "scipy_sparse_linalg",
    "scipy.stats": "scipy_stats",
}
_waiting = dict(_PARTS)


def load_parts() -> None:
    for module in [module for module in _waiting if module in sys.modules]:
        import_module(f"{__name__}.{_waiting.pop(module)}")


def load_every_part() -> None:
    for module in _PARTS:
        import_module(module)
    load_parts()


def stand_in_for(sparse_class: type) -> type:
    from enzpy.library.algorithms.sparse.formats import STAND_INS

    return STAND_INS[sparse_class.__name__]
