import numpy as np
import pytest
from scipy.linalg import solve_triangular

import enzpy


def test_a_call_that_counts_on_being_in_place_is_refused():
    def f(u):
        solve_triangular(2 * np.eye(2), u, overwrite_b=True)
        return u.sum()

    with pytest.raises(enzpy.UnsupportedError, match=r"test_overwriting.py:10: `overwrite_b`"):
        enzpy.grad(f)(np.ones(2))
