"""For each page whose snippets are fragments: code to run before them, and checks for after."""

IMPORTS = """
import math, numba, numpy as np, scipy.special, enzpy
from enzpy import *
from enzpy.testing import check_gradient
from numba import njit
x, dx = np.array([0.3, 0.5, 0.9]), np.zeros(3)
"""

AROUND = {
    "api.md": (
        """
from scipy.optimize import minimize
params, a, n, w = {"w": x.copy()}, 2.0, 2, 3.0
def loss(p): return np.sum((p["w"] - 1) ** 2)
def f(x, a=1.0, n=2): return a * np.sum(x**n)
def energy(q, stiffness): return stiffness * np.sum(q**4)
""",
        """
np.testing.assert_allclose(found.x, 1, atol=1e-6)
check_gradient(lambda k: trajectory(x.copy(), x.copy(), k), 2.0)
""",
    ),
    "deferred.md": (
        "",
        """
descend(njit(lambda x, data: ((x - data) ** 2).sum()), x, np.ones(3), 1000)
np.testing.assert_allclose(x, 1, atol=1e-6)
""",
    ),
    "gpu.md": (
        """
from numba import cuda
n, blocks, u, target = 3, 1, x.copy(), np.ones(3)
x, y = cuda.to_device(x), cuda.to_device(x)
@cuda.jit(device=True)
def potential(x): return x * x
""",
        """
out = cuda.device_array(3)
slopes[1, 3](x, out)
np.testing.assert_allclose([da, *out.copy_to_host()], [1.7, 0.6, 1.0, 1.8])
""",
    ),
    "nn.md": (
        """
layers = [{"weight": np.eye(3), "scale": x.copy(), "shift": dx}]
x, target = np.arange(6.0).reshape(2, 3) ** 2, np.ones((2, 3))
""",
        'assert np.isclose(value, loss(layers, x, target)) and slopes[0]["scale"].any()',
    ),
    "rules.md": (
        """
import logging
from tqdm import tqdm
log, WEIGHTS, history = logging.getLogger(), np.ones(7), []
def choose_edges(x): return np.histogram_bin_edges(x)
""",
        """
assert grad(loss)(x, np.random.default_rng(0)).shape == (3,)
check_gradient(lambda v: j0(v), 0.7)
check_gradient(lambda a, b: solve(a, b), np.eye(3) + 0.1, x)
""",
    ),
    "scale.md": ("", "check_gradient(settled, x)"),
    "threads.md": ("x = np.eye(3)", "check_gradient(energy, x)"),
}
