"""The cost of k-means, and its Newton direction."""

import numpy as np
from numba import njit

from bench.gradbench.task import Task, fields
from enzpy import Const, grad, jvp


@njit
def cost(centroids: np.ndarray, points: np.ndarray) -> float:
    total = 0.0
    for point in points:
        nearest = np.inf
        for centroid in centroids:
            squared = 0.0
            for j in range(len(point)):
                squared += (point[j] - centroid[j]) ** 2
            nearest = min(nearest, squared)
        total += nearest
    return total


slopes_of_cost = grad(cost)


def direction(centroids: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The Hessian is diagonal, so its product with ones is all of it."""
    tangents = np.ones_like(centroids), None
    slopes, curvatures = jvp(slopes_of_cost, (centroids, Const(points)), tangents)
    return np.asarray(slopes / curvatures)


read = fields("centroids", "points")
TASKS = {"cost": Task(read, cost), "dir": Task(read, direction)}
