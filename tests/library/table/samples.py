"""The arguments of the table's rows. No two floats are close, so no row sits on a kink."""

import numpy as np

_rng = np.random.default_rng(7)
_pool = iter(_rng.permutation(np.linspace(-2, 2, 400) + 0.0013))


def _floats(*shape):
    return np.array([next(_pool) for _ in range(int(np.prod(shape)))]).reshape(shape)


def _with_nan(array, *places):
    array.flat[list(places)] = np.nan
    return array


SAMPLES = {
    "s": 0.7,
    "t": -1.3,
    "z": np.array(1.9),
    "v": _floats(5),
    "w": _floats(5),
    "u": _floats(3),
    "u2": _floats(3),
    "r": _floats(4),
    "p": np.abs(_floats(5)) + 0.1,  # positive
    "q": np.array([0.13, 0.42, 0.77]),  # between 0 and 1, and sorted
    "knots": np.array([-1.55, -0.45, 0.35, 0.95, 1.75]),
    "one": _floats(1),
    "empty": np.zeros(0),
    "M": _floats(3, 4),
    "N": _floats(3, 4),
    "K": _floats(4, 2),
    "S": _floats(3, 3),
    "P": np.abs(_floats(3, 4)) + 0.1,
    "column": _floats(3, 1),
    "row": _floats(1, 4),
    "T": _floats(2, 3, 4),
    "U": _floats(2, 4, 3),
    "holes": _with_nan(_floats(5), 1),
    "Holes": _with_nan(_floats(3, 4), 1, 6, 7),
    "n": 2,
    "i": np.array([2, 0, 2, -1]),
    "j": np.array([1, 0, 3, 1]),
    "counts": np.array([1, 0, 3, 2, 1]),
    "small": np.array([3, -2, 7, 0, 5], np.int8),
    "I": np.array([[2, 0, 1, 1], [0, 2, 2, 0], [1, 1, 0, 2]]),
    "b": np.array([True, False, True, True, False]),
    "B": np.array([[1, 0, 1, 1], [0, 0, 1, 0], [1, 1, 0, 1]], bool),
    "D": _floats(3, 3) + 5 * np.eye(3),  # either triangle gives a positive definite matrix
    "Ds": _floats(2, 3, 3) + 5 * np.eye(3),
    "bands": _floats(4, 5) + np.array([[0], [6], [0], [0]]),
}


def _made_complex(x):
    imaginary = _rng.uniform(0.2, 1.2, np.shape(x)) * _rng.choice([-1, 1], np.shape(x))
    found = x + 1j * imaginary
    return np.asarray(found) if isinstance(x, np.ndarray) else complex(found)


COMPLEX_SAMPLES = {
    name: _made_complex(x) for name, x in SAMPLES.items() if np.result_type(x).kind == "f"
}
