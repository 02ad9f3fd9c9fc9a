"""Polynomials. NumPy's older functions put the highest power first, and its series put it last.

A family of series is named by the prefix of its functions, such as "cheb".
"""

from typing import Any

import numpy as np


def horner(p: Any, x: Any, y: Any) -> Any:
    for coefficient in p:
        y = y * x + coefficient
    return y


def derivative(p: Any, m: int) -> Any:
    if m < 0:
        raise ValueError("Order of derivative must be positive")
    for _ in range(m):
        p = p[:-1] * np.arange(len(p) - 1, 0, -1)
    return p


def integral(p: Any, m: int, k: Any) -> Any:
    if m < 0 or (len(k) != 1 and len(k) < m):
        raise ValueError("the order must not be negative, and `k` needs 1 or `m` constants")
    for step in range(m):
        p = np.append(p / np.arange(len(p), 0, -1), k[0 if len(k) == 1 else step])
    return p


def with_length(p: Any, n: int) -> Any:
    return np.concatenate((np.zeros(n - len(p), p.dtype), p))


def without_leading_zeros(p: Any) -> Any:
    """One zero is kept, if there is nothing else."""
    first = 0
    while first < len(p) - 1 and p[first] == 0:
        first += 1
    return p[first:]


def from_roots(roots: Any) -> Any:
    p = np.zeros(len(roots) + 1, roots.dtype)
    p[0] = 1
    for n in range(len(roots)):
        for k in range(n, -1, -1):
            p[k + 1] -= roots[n] * p[k]
    return p


def recurrence(family: str, k: int, x: Any) -> tuple[Any, float]:
    """`a` and `b` such that the family's `P[k + 1] = a * P[k] - b * P[k - 1]`."""
    if family == "cheb":
        return x * (2.0 if k else 1.0), 1.0
    if family == "leg":
        return x * ((2.0 * k + 1) / (k + 1.0)), k / (k + 1.0)
    if family == "lag":
        return (2.0 * k + 1 - x) / (k + 1.0), k / (k + 1.0)
    if family == "herm":
        return 2.0 * x, 2.0 * k
    return x, float(k)


def series_value(family: str, coefficients: Any, x: Any) -> Any:
    """Clenshaw's sum, which is Horner's for powers. `x` has the type of the result."""
    y, carried = coefficients[-1] + x * 0, x * 0
    for k in range(len(coefficients) - 2, -1, -1):
        if family == "poly":
            y = coefficients[k] + y * x
        else:
            a, b = recurrence(family, k, x)
            y, carried = coefficients[k] - carried + a * y, b * y
    return y


def basis(family: str, x: Any, out: Any) -> None:
    earlier, y = x * 0, x * 0 + 1
    for k in range(len(out)):
        out[k] = y
        a, b = recurrence(family, k, x)
        earlier, y = y, a * y if family == "poly" else a * y - b * earlier


def series_derivative(family: str, coefficients: Any, m: int, scale: Any) -> None:
    """In place. Each step leaves one coefficient fewer, and a zero after them."""
    n = len(coefficients)
    widened: Any = complex if np.iscomplexobj(coefficients) else float
    for length in range(n, max(n - m, 0), -1):
        above = near = far = 0.0  # the old coefficient of degree k + 1, and two running sums
        for k in range(length - 1, -1, -1):
            if family == "cheb":
                near, far = far + 2.0 * (k + 1) * above, near
                new = near if k else near / 2
            elif family == "leg":
                near, far = far + above, near
                new = (2.0 * k + 1) * near
            elif family == "lag":
                new = near = near - above
            else:
                new = (k + 1.0) * above * (2 if family == "herm" else 1)
            above, coefficients[k] = widened(coefficients[k] * scale), new
