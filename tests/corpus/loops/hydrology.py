"""Rainfall-runoff, infiltration and river routing models, as they are calibrated."""

# ruff: noqa: B905  (the programs stay as people write them)

from math import exp, log, sqrt

import numpy as np

from tests.corpus.kit import Case

SPIN_UP = 5  # days left out of the score


def hbv_nse(params, precip, temp, pet, q_obs):
    """Nash-Sutcliffe efficiency of an HBV-style model: snow, soil and two groundwater boxes."""
    t_melt, ddf, fc, beta, k_fast, k_slow, perc = params
    snow, soil, upper, lower = 0, 0.6 * fc, 0, 2.0
    q_sim = np.zeros(len(precip))
    for day, (p, t) in enumerate(zip(precip, temp)):
        if t < t_melt:
            snow += p
            water = 0
        else:
            melt = min(snow, ddf * (t - t_melt))
            snow -= melt
            water = p + melt
        recharge = water * (soil / fc) ** beta
        soil += water - recharge
        soil -= pet[day] * min(1.0, soil / (0.7 * fc))
        upper += recharge
        down = min(perc, upper)
        upper -= down
        lower += down
        q_sim[day] = k_fast * upper + k_slow * lower
        upper *= 1 - k_fast
        lower *= 1 - k_slow

    mean = 0.0
    for day in range(SPIN_UP, len(q_obs)):
        mean += q_obs[day] / (len(q_obs) - SPIN_UP)
    num = den = 0.0
    for day in range(SPIN_UP, len(q_obs)):
        num += (q_sim[day] - q_obs[day]) ** 2
        den += (q_obs[day] - mean) ** 2
    return 1 - num / den


def muskingum_network(flow, k, x, downstream, dt=1.0):
    """Route `flow[reach, time]` in place. Reaches are sorted from the headwaters to the outlet."""
    n_reach, n_time = flow.shape
    for r in range(n_reach):
        denom = 2 * k[r] * (1 - x) + dt
        c0 = (dt - 2 * k[r] * x) / denom
        c1 = (dt + 2 * k[r] * x) / denom
        c2 = 1 - c0 - c1
        q = flow[r]
        previous_inflow = q[0]
        for t in range(1, n_time):
            previous_inflow, q[t] = q[t], c0 * q[t] + c1 * previous_inflow + c2 * q[t - 1]
        if downstream[r] < 0:
            continue
        for t in range(n_time):
            flow[downstream[r], t] += q[t]


def ponded_depth(f_old, ks, suction, dt, tol=1e-13):
    f = f_old + sqrt(2 * ks * suction * dt)
    for _ in range(50):
        residual = f - f_old - suction * log((f + suction) / (f_old + suction)) - ks * dt
        step = residual * (f + suction) / f
        f -= step
        if abs(step) < tol:
            return f
    raise RuntimeError("Green-Ampt iteration did not converge")


def green_ampt(log_ks: float, psi: float, deficit: float, rain, dt: float = 0.25):
    """Surface runoff per step and the total infiltration."""
    assert 0 < deficit < 1, "moisture deficit is a fraction"
    ks = exp(log_ks)
    runoff = np.zeros_like(rain)
    total = 0.05
    for i, intensity in enumerate(rain):
        capacity = ks * (1 + psi * deficit / total)
        if intensity <= capacity:
            total += intensity * dt
        else:
            new_total = ponded_depth(total, ks, psi * deficit, dt)
            runoff[i] = intensity * dt - (new_total - total)
            total = new_total
    return runoff, total


def backwater_profile(manning_n, bed, discharge, depth_at_weir, width=12.0, dx=150.0):
    """Standard-step water surface profile, marching upstream from a weir."""
    g = 9.81
    depth = np.empty(bed.size)
    depth[-1] = depth_at_weir
    for i in range(bed.size - 2, -1, -1):
        head, slope = section(depth[i + 1], manning_n[i + 1], discharge, width, g)
        target = bed[i + 1] + head + 0.5 * dx * slope
        h, change = depth[i + 1], 1.0
        while abs(change) > 1e-13:
            head, slope = section(h, manning_n[i], discharge, width, g)
            change = target - (bed[i] + head - 0.5 * dx * slope)
            h += 0.9 * change
        depth[i] = h
    return depth


def section(h, n, q, width, g):
    area = width * h
    radius = area / (width + 2 * h)
    velocity = q / area
    return h + velocity**2 / (2 * g), (n * velocity) ** 2 / radius ** (4 / 3)


CASES = [
    Case(
        hbv_nse,
        lambda r: (
            np.array([0.5, 2.5, 40.0, 1.8, 0.3, 0.08, 1.2]),
            r.gamma(1.5, 4.0, 30),
            r.normal(3.0, 4.0, 30),
            r.uniform(0.5, 2.5, 30),
            r.uniform(1.0, 7.0, 30),
        ),
        wrt=(0, 1, 2),
    ),
    Case(
        muskingum_network,
        lambda r: (r.uniform(1, 5, (5, 12)), r.uniform(1, 2, 5), 0.2, np.array([2, 2, 4, 4, -1])),
    ),
    Case(green_ampt, lambda r: (-0.4, 11.0, 0.3, r.uniform(0.5, 7.0, 14))),
    Case(
        backwater_profile,
        lambda r: (r.uniform(0.025, 0.04, 8), np.linspace(0.8, 0.1, 8), 20.0, 2.6),
    ),
]
