"""Hand tracking: how far measured points are from the skin of a posed hand."""

import math
from typing import Any, NamedTuple

import numpy as np

from bench.gradbench.task import Task
from enzpy import Const, Forward, jacobian, jvp

FINGERS = 5


class Hand(NamedTuple):
    parents: np.ndarray  # of each bone, or -1
    relatives: np.ndarray  # each bone's place at rest, as seen from its parent
    inverse_absolutes: np.ndarray
    vertices: np.ndarray  # at rest, in homogeneous coordinates
    weights: np.ndarray  # of each bone, for each vertex
    triangles: np.ndarray
    is_mirrored: bool


def joint_angles(theta: np.ndarray, bones: int) -> np.ndarray:
    """About x and about z. Of a finger's four bones the last three bend, and the second spreads."""
    angles = np.zeros((bones, 2))
    for finger in range(FINGERS):
        bone, own = 2 + 4 * finger, theta[6 + 4 * finger :]
        angles[bone] = own[:2]
        angles[bone + 1 : bone + 3, 0] = own[2:4]
    return angles


def joint(bend: float, spread: float) -> np.ndarray:
    c, s = math.cos(bend), math.sin(bend)
    about_x = np.array([[1, 0, 0, 0], [0, c, -s, 0], [0, s, c, 0], [0, 0, 0, 1]])
    c, s = math.cos(spread), math.sin(spread)
    about_z = np.array([[c, -s, 0, 0], [s, c, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    return about_z @ about_x


def rotation(vector: np.ndarray) -> np.ndarray:
    angle = np.linalg.norm(vector)
    if angle < 1e-4:
        return np.eye(3)
    x, y, z = axis = vector / angle
    cross, cosine = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), math.cos(angle)
    return cosine * np.eye(3) + math.sin(angle) * cross + (1 - cosine) * np.outer(axis, axis)


def skin(theta: np.ndarray, hand: Hand) -> np.ndarray:
    bones = len(hand.parents)
    angles, absolutes = joint_angles(theta, bones), np.empty((bones, 4, 4))
    for bone, parent in enumerate(hand.parents):
        relative = hand.relatives[bone] @ joint(angles[bone, 0], angles[bone, 1])
        absolutes[bone] = relative if parent < 0 else absolutes[parent] @ relative
    moves = absolutes[:, :3] @ hand.inverse_absolutes
    blends = (hand.weights @ moves.reshape(bones, 12)).reshape(-1, 3, 4)
    posed = np.einsum("vij,vj->vi", blends, hand.vertices)
    if hand.is_mirrored:
        posed[:, 0] *= -1
    return posed @ rotation(theta[:3]).T + theta[3:6]


def residuals(
    theta: np.ndarray, us: np.ndarray, hand: Hand, matches: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """A point matches a place `us` on a triangle, or a vertex if there are no `us`."""
    posed = skin(theta, hand)
    if len(us) == 0:
        return np.ravel(points - posed[matches])
    corners, u, v = posed[hand.triangles[matches]], us[:, :1], us[:, 1:]
    return np.ravel(points - u * corners[:, 0] - v * corners[:, 1] - (1 - u - v) * corners[:, 2])


def derivatives(theta: np.ndarray, us: np.ndarray, *rest: Any) -> np.ndarray:
    """A residual depends on its own `us` alone, so two columns hold those of all."""
    data, still = [Const(each) for each in rest], [None] * len(rest)
    by_us = [
        jvp(residuals, (Const(theta), us, *data), (None, np.tile(unit, (len(us), 1)), *still))[1]
        for unit in np.eye(2 if len(us) else 0)
    ]
    return np.column_stack([*by_us, jacobian(Forward, residuals, theta, Const(us), *data)[0]])


def read(given: Any) -> tuple[Any, ...]:
    data, model = given["data"], given["data"]["model"]
    floats = "base_relatives", "inverse_base_absolutes", "base_positions", "weights"
    relatives, inverses, vertices, weights = (np.array(model[name], float) for name in floats)
    parents, triangles = np.array(model["parents"]), np.array(model["triangles"])
    hand = Hand(parents, relatives, inverses, vertices, weights, triangles, model["is_mirrored"])
    theta, us = np.array(given["theta"], float), np.array(given["us"], float).reshape(-1, 2)
    return theta, us, hand, np.array(data["correspondences"]), np.array(data["points"], float)


TASKS = {"objective": Task(read, residuals), "jacobian": Task(read, derivatives)}
