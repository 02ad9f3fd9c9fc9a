"""Calls of the layers. `F` is `enzpy.nn`, `torch.nn.functional` or the textbook definitions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    call: Callable
    shapes: list[tuple[int, ...]]
    constants: tuple[np.ndarray, ...] = ()

    def arrays(self, dtype=np.float64):
        """Positive, so that any of them will do for a variance."""
        rng = np.random.default_rng(0)
        return [rng.uniform(0.2, 2.0, shape).astype(dtype) for shape in self.shapes]


# The second query sees no key.
SEEN = np.array([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0]], bool)
QKV = [(2, 3, 2), (2, 4, 2), (2, 4, 3)]

CASES = {
    "batch_norm": Case(
        lambda F, x, w, b: F.batch_norm(x, None, None, w, b, training=True),
        [(2, 3, 2, 2), (3,), (3,)],
    ),
    "batch_norm of rows": Case(
        lambda F, x: F.batch_norm(x, None, None, training=True, eps=0.1), [(4, 3)]
    ),
    "batch_norm in inference": Case(
        lambda F, x, w, b, mean, variance: F.batch_norm(x, mean, variance, w, b),
        [(2, 3, 2), (3,), (3,)],
        (np.array([0.5, -1.0, 2.0]), np.array([0.3, 1.0, 4.0])),
    ),
    "layer_norm": Case(lambda F, x, w, b: F.layer_norm(x, (4,), w, b), [(3, 4), (4,), (4,)]),
    "layer_norm of two axes": Case(lambda F, x: F.layer_norm(x, (3, 2), eps=0.1), [(2, 3, 2)]),
    "conv2d": Case(
        lambda F, x, w, b: F.conv2d(x, w, b, padding=1), [(2, 2, 3, 2), (3, 2, 3, 2), (3,)]
    ),
    "conv2d with every option": Case(
        lambda F, x, w: F.conv2d(x, w, None, (2, 1), (0, 1), (1, 2), 2),
        [(1, 4, 5, 3), (6, 2, 2, 2)],
    ),
    "max_pool2d": Case(lambda F, x: F.max_pool2d(x, 2), [(2, 2, 5, 4)]),
    "max_pool2d with every option": Case(
        lambda F, x: F.max_pool2d(-x, (3, 2), (2, 1), 1, (1, 2)), [(1, 2, 4, 3)]
    ),
    "avg_pool2d": Case(lambda F, x: F.avg_pool2d(x, (2, 3), (1, 2), (0, 1)), [(2, 2, 3, 4)]),
    "gelu": Case(lambda F, x: F.gelu(4 * (x - 1)), [(7,)]),
    "gelu by tanh": Case(lambda F, x: F.gelu(4 * (x - 1), approximate="tanh"), [(7,)]),
    "log_softmax": Case(lambda F, x: F.log_softmax(x, 1), [(2, 3, 2)]),
    "attention": Case(lambda F, q, k, v: F.scaled_dot_product_attention(q, k, v), QKV),
    "causal attention": Case(
        lambda F, q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True, scale=0.3), QKV
    ),
    "attention with a selection": Case(
        lambda F, q, k, v, seen: F.scaled_dot_product_attention(q, k, v, seen), QKV, (SEEN,)
    ),
    "attention with a bias": Case(
        lambda F, q, k, v, bias: F.scaled_dot_product_attention(q, k, v, bias), [*QKV, (3, 4)]
    ),
}
