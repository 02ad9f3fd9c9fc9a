"""The viscous Burgers equation. Its plain tape is the velocity of every cell at every step."""

import numba
import numpy as np

from enzpy import checkpoint

DT, VISCOSITY = 0.1, 0.2


@numba.njit
def step(u: np.ndarray, new: np.ndarray) -> None:
    for i in range(1, len(u) - 1):
        advection = 0.5 * u[i] * (u[i + 1] - u[i - 1])
        new[i] = u[i] + DT * (VISCOSITY * (u[i - 1] - 2 * u[i] + u[i + 1]) - advection)


@numba.njit
def plain(start: np.ndarray, steps: int) -> float:
    u, new = start.copy(), start.copy()
    for _ in range(steps):
        step(u, new)
        u, new = new, u
    return float(np.sum(u**2))


def marked(start: np.ndarray, steps: int, snapshots: int | None = None) -> float:
    u, new = start.copy(), start.copy()
    for _ in checkpoint(range(steps), snapshots):
        step(u, new)
        u, new = new, u
    return float(np.sum(u**2))


def waves(cells: int) -> np.ndarray:
    return 0.1 * np.sin(np.arange(cells) / 50)
