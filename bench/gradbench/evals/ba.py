"""Bundle adjustment: the residuals of each observation, and their sparse Jacobian."""

import math
from typing import Any

import numpy as np
from numba import njit

from bench.gradbench.task import Task
from enzpy import Active, Const, Duplicated, Reverse, autodiff_deferred

CAMERA, POINT = 11, 3  # parameters
WIDTH = CAMERA + POINT + 1  # entries in the row of a residual
Vector = tuple[float, float, float]
Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # where each starts, the columns, the values


@njit
def rotated(r: Vector, p: Vector) -> Vector:
    """By Rodrigues' formula, about `r` and through its length."""
    squared = r[0] ** 2 + r[1] ** 2 + r[2] ** 2
    cosine, across, along = 1.0, 1.0, 0.0
    if squared != 0:
        angle = math.sqrt(squared)
        cosine, across = math.cos(angle), math.sin(angle) / angle
        along = (1 - cosine) / squared * (r[0] * p[0] + r[1] * p[1] + r[2] * p[2])
    return (
        cosine * p[0] + across * (r[1] * p[2] - r[2] * p[1]) + along * r[0],
        cosine * p[1] + across * (r[2] * p[0] - r[0] * p[2]) + along * r[1],
        cosine * p[2] + across * (r[0] * p[1] - r[1] * p[0]) + along * r[2],
    )


@njit
def residual(c: np.ndarray, point: np.ndarray, weight: float, seen: float, axis: int) -> float:
    """A camera is a rotation, a centre, a focal length, a principal point and a distortion."""
    x, y, z = rotated((c[0], c[1], c[2]), (point[0] - c[3], point[1] - c[4], point[2] - c[5]))
    u, v = x / z, y / z
    radius2 = u * u + v * v
    scale = c[6] * (1 + c[9] * radius2 + c[10] * radius2**2)
    return float(weight * (scale * (v if axis else u) + c[7 + axis] - seen))


@njit
def penalty(weight: float) -> float:
    return 1 - weight * weight


@njit
def objective(
    cameras: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    pairs: np.ndarray,
    seen: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    residuals, penalties = np.empty_like(seen), np.empty_like(weights)
    for i in range(len(pairs)):
        camera, point = cameras[pairs[i, 0]], points[pairs[i, 1]]
        for axis in range(2):
            residuals[i, axis] = residual(camera, point, weights[i], seen[i, axis], axis)
        penalties[i] = penalty(weights[i])
    return residuals, penalties


@njit
def jacobian(
    cameras: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    pairs: np.ndarray,
    seen: np.ndarray,
) -> Rows:
    count, first_weight = len(pairs), cameras.size + points.size
    last = 2 * WIDTH * count  # the rows of the penalties come after
    starts = np.concatenate((np.arange(0, last, WIDTH), np.arange(last, last + count + 1)))
    columns, values = np.empty(last + count, np.int32), np.zeros(last + count)
    for i in range(count):
        camera, point = pairs[i, 0], pairs[i, 1]
        for axis in range(2):
            at = (2 * i + axis) * WIDTH
            values[at + WIDTH - 1] = autodiff_deferred(
                Reverse,
                residual,
                Duplicated(cameras[camera], values[at : at + CAMERA]),
                Duplicated(points[point], values[at + CAMERA : at + CAMERA + POINT]),
                Active(weights[i]),
                Const(seen[i, axis]),
                Const(axis),
            )[0][2]
            for j in range(CAMERA):
                columns[at + j] = CAMERA * camera + j
            for j in range(POINT):
                columns[at + CAMERA + j] = cameras.size + POINT * point + j
            columns[at + WIDTH - 1] = first_weight + i
        columns[last + i] = first_weight + i
        values[last + i] = autodiff_deferred(Reverse, penalty, Active(weights[i]))[0][0]
    return starts, columns, values


def read(given: Any) -> tuple[np.ndarray, ...]:
    """The input has one of each thing, to be repeated."""
    n, m, p = given["n"], given["m"], given["p"]
    cameras, points, seen = (
        np.tile(np.array(given[name], float), (count, 1))
        for name, count in (("cam", n), ("x", m), ("feat", p))
    )
    return cameras, points, np.full(p, float(given["w"])), np.arange(p)[:, None] % [n, m], seen


def write_objective(found: tuple[np.ndarray, np.ndarray]) -> dict[str, Any]:
    residuals, penalties = found
    return {
        "reproj_error": {"elements": residuals[0].tolist(), "repeated": len(residuals)},
        "w_err": {"element": float(penalties[0]), "repeated": len(penalties)},
    }


def write_jacobian(found: Rows) -> dict[str, Any]:
    named = zip(("rows", "cols", "vals"), found, strict=True)
    return {name: np.append(part[: 2 * WIDTH], part[-1]).tolist() for name, part in named}


TASKS = {
    "objective": Task(read, objective, write_objective),
    "jacobian": Task(read, jacobian, write_jacobian),
}
