"""The modified Bessel function of the first kind and order 0."""

import math
from typing import Any


def i0_of_square(square: Any) -> Any:
    """`i0(sqrt(square))`, which is smooth at 0 where the root is not."""
    total = 1.0
    if square <= 625:  # the power series; beyond, the asymptotic one converges to the last bit
        for k in range(40, 0, -1):
            total = 1 + total * square / (4.0 * k * k)
        return total
    x = math.sqrt(square)
    for k in range(20, 0, -1):
        total = 1 + total * (2.0 * k - 1) ** 2 / (8.0 * k * x)
    return math.exp(x) * total / math.sqrt(2 * math.pi * x)
