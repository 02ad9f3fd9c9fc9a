"""Recovers the stiffness of a membrane from its sag, through assembly and `spsolve`.

Linear triangles solve `-div(k grad u) = 1` on the unit square, with `u = 0` on its edge. The
gradient costs one more pair of triangular solves, with the factors that are already there.
"""

import numpy as np
import scipy.optimize
import scipy.sparse
from scipy.sparse.linalg import spsolve

import enzpy

SIDE = 17  # nodes
SMOOTHING = 1e-8


def make_mesh():
    x, y = np.meshgrid(*[np.linspace(0.0, 1.0, SIDE)] * 2, indexing="ij")
    node = np.arange(SIDE**2).reshape(SIDE, SIDE)
    a, b, c, d = (
        corner.ravel() for corner in (node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:])
    )
    triangles = np.concatenate([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    return np.column_stack([x.ravel(), y.ravel()]), triangles, node[1:-1, 1:-1].ravel()


POINTS, TRIANGLES, INTERIOR = make_mesh()


def sag(log_stiffness):
    rows, columns, values = [], [], []
    load = np.zeros(len(POINTS))
    for nodes in TRIANGLES:
        edges = POINTS[np.roll(nodes, 1)] - POINTS[np.roll(nodes, 2)]
        area = abs(edges[0, 0] * edges[1, 1] - edges[0, 1] * edges[1, 0]) / 2
        stiffness = np.exp(log_stiffness[nodes].mean())
        for i in range(3):
            load[nodes[i]] += area / 3
            for j in range(3):
                rows.append(nodes[i])
                columns.append(nodes[j])
                values.append(stiffness * (edges[i] @ edges[j]) / (4 * area))
    matrix = scipy.sparse.coo_array((values, (rows, columns))).tocsr()
    return spsolve(matrix[INTERIOR][:, INTERIOR], load[INTERIOR])


def misfit(log_stiffness, observed):
    field = log_stiffness.reshape(SIDE, SIDE)
    roughness = np.sum(np.diff(field, axis=0) ** 2) + np.sum(np.diff(field, axis=1) ** 2)
    return 1e4 * (np.sum((sag(log_stiffness) - observed) ** 2) + SMOOTHING * roughness)


def main():
    """The root mean square error of the field, before and after."""
    truth = 0.8 * np.exp(-20 * np.sum((POINTS - [0.35, 0.6]) ** 2, axis=1))
    found = scipy.optimize.minimize(
        enzpy.value_and_grad(misfit),
        np.zeros(len(POINTS)),
        args=(sag(truth),),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 300},
    )
    before, after = (np.sqrt(np.mean((guess - truth) ** 2)) for guess in (0.0, found.x))
    print(f"error in log stiffness: {before:.3f} at first, {after:.3f} after {found.nit} steps")
    return before, after


if __name__ == "__main__":
    main()
