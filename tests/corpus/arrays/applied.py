"""A robot arm, a link graph, a bond book and an audio compressor."""

import numpy as np

from tests.corpus.kit import Case

COUPON_DATES = np.arange(0.5, 5.01, 0.5)


def dh_matrix(theta, d, a, alpha):
    ct, st, ca, sa = np.cos(theta), np.sin(theta), np.cos(alpha), np.sin(alpha)
    return np.array(
        [
            [ct, -st * ca, st * sa, a * ct],
            [st, ct * ca, -ct * sa, a * st],
            [0, sa, ca, d],
            [0, 0, 0, 1],
        ]
    )


def arm_jacobian(q, links):
    """Tool position and geometric Jacobian of a serial arm with revolute joints."""
    T = np.eye(4)
    origins, axes = np.zeros((len(q), 3)), np.zeros((len(q), 3))
    for i in range(len(q)):
        origins[i], axes[i] = T[:3, 3], T[:3, 2]
        T = T @ dh_matrix(q[i], *links[i])
    tool = T[:3, -1]
    return tool, np.hstack([np.cross(axes, tool - origins), axes]).T


def pagerank(weights, teleport, damping, src, dst):
    """Personalised PageRank over a weighted edge list; dangling pages teleport."""
    n = teleport.size
    out_weight = np.zeros(n)
    np.add.at(out_weight, src, weights)
    dangling = out_weight == 0
    share = weights / out_weight[src]
    jump = teleport / np.sum(teleport)
    rank = np.full(n, 1.0 / n)
    for _ in range(25):
        new = (1 - damping + damping * rank[dangling].sum()) * jump
        np.add.at(new, dst, damping * share * rank[src])
        rank = new
    return rank


def bond_book(zero_rates, pillars, hazard, coupons, maturities, recovery=0.4):
    """Prices of defaultable bonds off an interpolated curve, and a curve roughness penalty."""
    t = COUPON_DATES
    discount = np.exp(-np.interp(t, pillars, zero_rates) * t)
    bucket = np.clip(np.searchsorted(pillars, t), 0, len(hazard) - 1)
    survival = np.exp(-np.cumsum(hazard[bucket] * np.diff(t, prepend=0.0)))
    default = -np.diff(np.concatenate(([1.0], survival)))
    alive = t <= maturities[:, None]
    flows = np.outer(coupons / 2, np.ones_like(t)) * alive
    flows[np.arange(len(coupons)), alive.sum(axis=1) - 1] += 1
    prices = flows @ (discount * survival) + recovery * (alive * discount * default).sum(1)
    return 100 * prices, np.sum(np.diff(zero_rates, n=2) ** 2)


def multiband_compressor(audio, cutoff, threshold_db, ratio, taps=9, hop=8):
    """Split at `cutoff` with a windowed sinc, then compress each band frame by frame."""
    n = np.arange(taps) - (taps - 1) / 2
    lowpass = np.sinc(2 * cutoff * n) * np.hamming(taps)
    lowpass /= lowpass.sum()
    low = np.convolve(audio, lowpass, mode="same")
    bands = np.array([low, audio - low])
    frames = bands.reshape(2, -1, hop)
    level = 10 * np.log10(np.mean(frames**2, axis=2) + 1e-9)
    excess = (level - threshold_db[:, None]).clip(min=0)
    frames *= (10 ** (-excess * (1 - 1 / ratio) / 20))[..., None]
    return np.tanh(bands.sum(axis=0))


CASES = [
    Case(arm_jacobian, lambda r: (r.uniform(-2, 2, 4), r.uniform(0.1, 1.2, (4, 3)))),
    Case(
        pagerank,
        lambda r: (
            r.uniform(0.5, 2, 9),
            r.uniform(0.5, 2, 6),
            0.85,
            np.array([0, 0, 1, 1, 2, 3, 3, 4, 4]),
            np.array([1, 2, 2, 5, 0, 2, 4, 0, 5]),
        ),
    ),
    Case(
        bond_book,
        lambda r: (
            r.uniform(0.02, 0.05, 4),
            np.array([0.7, 1.8, 3.2, 4.7]),
            r.uniform(0.01, 0.03, 4),
            np.array([0.03, 0.045, 0.06]),
            np.array([2.0, 3.5, 5.0]),
        ),
        wrt=(0, 1, 2, 3),
    ),
    Case(
        multiband_compressor,
        lambda r: (r.normal(0, 0.5, 32), 0.18, np.array([-13.0, -9.0]), 4.0),
    ),
]
