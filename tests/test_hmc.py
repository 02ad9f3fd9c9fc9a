"""The sampler's moments, against those of the same posterior by quadrature."""

import numpy as np

from examples import hmc


def exact_moments():
    """Given tau everything is normal, which leaves one integral. Its nodes follow tau's prior."""
    tau = hmc.PRIOR_SCALE * np.tan((np.arange(20_000) + 0.5) / 20_000 * np.pi / 2)
    variances = hmc.ERRORS**2 + tau[:, None] ** 2
    precision = (1 / variances).sum(1) + hmc.PRIOR_SCALE**-2
    mu = (hmc.EFFECTS / variances).sum(1) / precision
    misfit = (hmc.EFFECTS**2 / variances).sum(1) - precision * mu**2
    weights = np.exp(-0.5 * (misfit + np.log(variances).sum(1) + np.log(precision)))
    shrinking = hmc.ERRORS[0] ** 2 / variances[:, 0]
    first = shrinking * mu + (1 - shrinking) * hmc.EFFECTS[0]
    given_tau = {
        "mu": (mu, 1 / precision),
        "tau": (tau, 0.0),
        "first school": (first, shrinking * tau**2 + shrinking**2 / precision),
    }
    return {
        name: [np.average(moment, weights=weights) for moment in (mean, mean**2 + variance)]
        for name, (mean, variance) in given_tau.items()
    }


def test_the_sampler_finds_the_posteriors_moments():
    found = hmc.main()
    for name, moments in exact_moments().items():
        for power, exact in enumerate(moments, start=1):
            batches = (found[name] ** power).reshape(40, -1).mean(1)
            error = batches.std(ddof=1) / np.sqrt(len(batches))
            assert error < 0.03 * exact
            assert abs(batches.mean() - exact) < 4 * error, (name, power)
