"""Iterative solvers, assembly, multigrid and graph convolution on sparse matrices."""

import numpy as np
import scipy.sparse as sp
from scipy.special import log_softmax

from tests.corpus.kit import Case


def conjugate_gradient(A, b, rtol=1e-13, maxiter=40):
    """Jacobi-preconditioned conjugate gradients on the symmetric part of `A`."""
    A = (A + A.T) / 2
    inverse_diagonal = 1 / A.diagonal()
    x = np.zeros(A.shape[1])
    r = b.copy()
    z = inverse_diagonal * r
    p, rz = z.copy(), r @ z
    for _ in range(maxiter):
        Ap = A @ p
        step = rz / (p @ Ap)
        x += step * p
        r -= step * Ap
        if np.linalg.norm(r) < rtol * np.linalg.norm(b):
            break
        z = inverse_diagonal * r
        rz, previous = r @ z, rz
        p = z + rz / previous * p
    return x


def rod_impact(stiffness, mass, velocity, steps=12, dt=0.1):
    """Assemble a bar from triplets (duplicates add up) and run central differences."""
    left = np.arange(len(stiffness))
    rows = np.concatenate([left, left, left + 1, left + 1])
    cols = np.concatenate([left, left + 1, left, left + 1])
    values = np.concatenate([stiffness, -stiffness, -stiffness, stiffness])
    K = sp.coo_matrix((values, (rows, cols)), shape=(len(mass), len(mass))).tocsr()
    u, v = np.zeros_like(mass), velocity.copy()
    for _ in range(steps):
        v -= dt * K.dot(u) / mass
        v[0] = 0.0
        u += dt * v
    return 0.5 * u @ (K @ u)


def two_grid(A, P, b, omega, cycles=2):
    """Residual reduction of a two-grid cycle with a Galerkin coarse operator."""
    coarse = (P.T @ A @ P).toarray()
    smoother = omega / A.diagonal()
    x = np.zeros_like(b)
    for _ in range(cycles):
        x += smoother * (b - A @ x)
        x += P @ np.linalg.solve(coarse, P.T @ (b - A @ x))
        x += smoother * (b - A @ x)
    return np.log(np.linalg.norm(b - A @ x) / np.linalg.norm(b))


def gcn_loss(adjacency, features, weights, labels, train):
    """Graph convolutional network with learnable edge weights."""
    A = adjacency + sp.eye_array(adjacency.shape[0], format="csr")
    D = sp.diags_array(np.asarray(A.sum(axis=1)).ravel() ** -0.5)
    A = D @ A @ D
    h = features
    for W in weights[:-1]:
        h = np.tanh(A @ (h @ W))
    logp = log_softmax(A @ h @ weights[-1], axis=1)
    return -logp[train, labels[train]].mean()


def laplacian(r, n):
    bands = [r.uniform(-1.1, -0.9, n - 1), r.uniform(2.4, 2.8, n), r.uniform(-1.1, -0.9, n - 1)]
    return sp.diags_array(bands, offsets=[-1, 0, 1], format="csr")


def hierarchy(r):
    P = np.zeros((7, 3))
    for j in range(3):
        P[2 * j : 2 * j + 3, j] = 0.5, 1.0, 0.5
    return laplacian(r, 7), sp.csc_array(P), r.normal(size=7), 0.6


def citations(r):
    edges = sp.csr_array(r.uniform(0.5, 1.5, (7, 7)) * (r.random((7, 7)) < 0.35))
    weights = [r.normal(size=(3, 4)), r.normal(size=(4, 2))]
    return edges, r.normal(size=(7, 3)), weights, r.integers(0, 2, 7), np.array([0, 2, 3, 6])


CASES = [
    Case(conjugate_gradient, lambda r: (laplacian(r, 8), r.normal(size=8))),
    Case(rod_impact, lambda r: (r.uniform(5, 9, 5), r.uniform(0.8, 1.2, 6), r.normal(size=6))),
    Case(two_grid, hierarchy),
    Case(gcn_loss, citations),
]
