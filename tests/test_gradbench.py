"""GradBench accepts an absolute error of 1e-4. These are relative checks, without it."""

import io
import json
import math

import numpy as np
import pytest
from scipy import sparse, stats

from bench.gradbench import protocol
from bench.gradbench.evals import ba, det, gmm, ht, kmeans, llsq, lse, lstm, ode, particle, saddle
from enzpy import settings

rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def uncompiled():
    with settings.override(jit=False):
        yield


def differences(f, x, step=1e-6):
    """A column for each element of `x`."""
    units = np.eye(x.size).reshape(-1, *x.shape)
    return np.stack([np.ravel(f(x + step * v) - f(x - step * v)) / (2 * step) for v in units], 1)


def agree(found, expected):
    np.testing.assert_allclose(np.ravel(found), np.ravel(expected), rtol=1e-6, atol=1e-8)


@pytest.fixture
def plain(monkeypatch):
    """Takes numba's wrappers off a module, which would take long to compile."""

    def unwrap(module):
        for name, value in list(vars(module).items()):
            if hasattr(value, "py_func"):
                monkeypatch.setattr(module, name, value.py_func)

    return unwrap


def test_the_protocol():
    messages = [
        {"kind": "start"},
        {"kind": "define", "module": "nothing"},
        {"kind": "define", "module": "hello"},
        {"kind": "evaluate", "module": "hello", "function": "double", "input": 3},
        {"kind": "analysis", "of": 3, "valid": True},
        {"kind": "evaluate", "module": "lse", "function": "primal"}
        | {"input": {"x": [0, 0], "min_runs": 3, "min_seconds": 0}},
    ]
    out = io.StringIO()
    protocol.serve((json.dumps({"id": n} | x) for n, x in enumerate(messages)), out)
    start, unknown, known, doubled, analysed, timed = map(json.loads, out.getvalue().splitlines())
    assert (start, analysed) == ({"id": 0, "tool": "enzpy"}, {"id": 4})
    assert (unknown["success"], known["success"], doubled["output"]) == (False, True, 6.0)
    assert [x["name"] for x in timed["timings"]].count("evaluate") == 3
    agree(timed["output"], math.log(2))


def test_gmm():
    alpha, mu, q, below, x = (rng.normal(size=n) / 2 for n in (2, (2, 3), (2, 3), (2, 3), (5, 3)))
    args = [alpha, mu, q, below, x, 1, 1.5]
    precisions = [root.T @ root for root in map(gmm.factor, q, below)]
    densities = [
        stats.multivariate_normal(mean, np.linalg.inv(p)).pdf(x)
        for mean, p in zip(mu, precisions, strict=True)
    ]
    prior = sum(stats.wishart(5, np.eye(3) / 1.5**2).logpdf(p) for p in precisions)
    weights = np.exp(alpha) / np.exp(alpha).sum()
    agree(gmm.log_posterior(*args), np.log(weights @ densities).sum() + prior)
    for n, found in enumerate(gmm.TASKS["jacobian"].run(*args)):
        agree(
            found,
            differences(lambda v, n=n: gmm.log_posterior(*args[:n], v, *args[n + 1 :]), args[n]),
        )


def test_lse():
    x = rng.normal(size=9) * 20
    found = lse.TASKS["gradient"].run(x)
    np.testing.assert_allclose(found, np.exp(x) / np.exp(x).sum(), rtol=1e-12)


def test_llsq():
    x, t = rng.random(5), np.linspace(-1, 1, 9)
    powers = np.vander(t, 5, increasing=True)
    agree(llsq.TASKS["gradient"].run(x, 9), powers.T @ (powers @ x - np.sign(t)))


def test_ode():
    x = rng.random(4)  # the solution is a polynomial, which these steps follow exactly
    agree(ode.TASKS["gradient"].run(x, 3), x.prod() * 2**4 / math.factorial(4) / x)


def test_det():
    a = rng.random((5, 5))
    agree(det.TASKS["gradient"].run(a), np.linalg.det(a) * np.linalg.inv(a).T)


def test_kmeans():
    points = rng.random((12, 2))
    centroids = points[:3].copy()
    nearest = ((points[:, None] - centroids) ** 2).sum(2).argmin(1)
    means = [points[nearest == k].mean(0) for k in range(3)]
    agree(kmeans.direction(centroids, points), centroids - means)


def test_lstm(plain):
    main, extra, start, text = (rng.random(n) for n in ((4, 8), (3, 2), (4, 2), (5, 2)))
    by_main, by_extra = lstm.TASKS["jacobian"].run(main, extra, start, text)
    plain(lstm)
    agree(by_main, differences(lambda v: lstm.loss(v, extra, start, text), main))
    agree(by_extra, differences(lambda v: lstm.loss(main, v, start, text), extra))


def test_ba(plain):
    cameras, points, weights = rng.random((2, 11)), 3 + rng.random((3, 3)), rng.random(4)
    cameras[:, :3] /= 5
    pairs, seen = np.arange(4)[:, None] % [2, 3], rng.random((4, 2))
    plain(ba)
    starts, columns, values = ba.jacobian(cameras, points, weights, pairs, seen)

    def residuals(v):
        found = ba.objective(v[:22].reshape(2, 11), v[22:31].reshape(3, 3), v[31:], pairs, seen)
        return np.concatenate(found, axis=None)

    expected = differences(residuals, np.concatenate([cameras, points, weights], axis=None))
    agree(sparse.csr_array((values, columns, starts)).toarray(), expected)


@pytest.mark.parametrize(
    "on_triangles", [pytest.param(False, marks=pytest.mark.sampled(1000)), True]
)
def test_ht(on_triangles):
    bones, triangles = 22, np.array([[0, 1, 2], [1, 2, 3]])
    frames = np.eye(4) + rng.normal(size=(2, bones, 4, 4)) / 10
    parents = np.array([-1, *(0 if n % 4 == 0 else n for n in range(bones - 1))])
    hand = ht.Hand(parents, *frames, rng.random((4, 4)), rng.random((4, bones)), triangles, True)
    theta, us = rng.random(26), rng.random((2 * on_triangles, 2))
    rest = hand, np.array([1, 0]), rng.random((2, 3))
    by_theta = differences(lambda v: ht.residuals(v, us, *rest), theta)
    by_us = [differences(lambda v: ht.residuals(theta, us + v, *rest), np.zeros(2))] * on_triangles
    agree(ht.derivatives(theta, us, *rest), np.hstack([*by_us, by_theta]))


@pytest.mark.parametrize(
    "modes", ["fr", *(pytest.param(x, marks=pytest.mark.sampled(1000)) for x in ("ff", "rf", "rr"))]
)
def test_nested_descents(modes):
    """The expected figures are GradBench's."""
    with settings.override(jit=True):
        np.testing.assert_allclose(particle.TASKS[modes].run(0.0), 0.2071918746486116, rtol=1e-9)
        found = saddle.TASKS[modes[::-1]].run(np.ones(2))
    np.testing.assert_allclose(found, 8.246324826140356e-06, rtol=1e-9)
