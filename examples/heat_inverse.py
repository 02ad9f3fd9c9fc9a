"""Recover the conductivity inside a plate from a few noisy temperature sensors.

The solver is ordinary Python that overwrites and swaps its buffers. enzpy compiles its gradient
with respect to every cell's conductivity, and SciPy's L-BFGS-B does the rest.

    python examples/heat_inverse.py
"""

import math

import numpy as np
from scipy.optimize import minimize

import enzpy

SIDE = 25  # cells along each edge of the plate
SENSOR_SPACING = 2  # cells between sensors
READINGS = 8  # times that each sensor is read
STEPS_PER_READING = 25
NOISE = 0.001  # of a sensor, on temperatures between 0 and 1
SMOOTHING = 1e-4  # weight of the penalty on roughness
BOUNDS = (0.2, 3.0)  # of the conductivity
DT = 0.08  # the explicit scheme is stable while DT * conductivity <= 1/4


def step(k: np.ndarray, u: np.ndarray, new: np.ndarray) -> None:
    """Advance the temperature `u` into `new`. The edges keep their temperature."""
    n, m = u.shape
    for i in range(1, n - 1):
        for j in range(1, m - 1):
            flow = (
                (k[i, j] + k[i + 1, j]) * (u[i + 1, j] - u[i, j])
                + (k[i, j] + k[i - 1, j]) * (u[i - 1, j] - u[i, j])
                + (k[i, j] + k[i, j + 1]) * (u[i, j + 1] - u[i, j])
                + (k[i, j] + k[i, j - 1]) * (u[i, j - 1] - u[i, j])
            )
            new[i, j] = u[i, j] + 0.5 * DT * flow


def simulate(k: np.ndarray, initial: np.ndarray, readings: np.ndarray) -> None:
    """Fill `readings[time, row, column]` with what the sensors see as the plate cools."""
    u = initial.copy()
    new = initial.copy()
    times, rows, columns = readings.shape
    for t in range(times):
        for _ in range(STEPS_PER_READING):
            step(k, u, new)
            u, new = new, u
        for i in range(rows):
            for j in range(columns):
                readings[t, i, j] = u[1 + SENSOR_SPACING * i, 1 + SENSOR_SPACING * j]


def misfit(k: np.ndarray, initial: np.ndarray, observed: np.ndarray) -> float:
    predicted = np.empty_like(observed)
    simulate(k, initial, predicted)
    times, rows, columns = observed.shape
    total = 0.0
    for t in range(times):
        for i in range(rows):
            for j in range(columns):
                total += (predicted[t, i, j] - observed[t, i, j]) ** 2
    return total


def roughness(k: np.ndarray) -> float:
    n, m = k.shape
    total = 0.0
    for i in range(n - 1):
        for j in range(m - 1):
            total += (k[i + 1, j] - k[i, j]) ** 2 + (k[i, j + 1] - k[i, j]) ** 2
    return total


def objective(k: np.ndarray, initial: np.ndarray, observed: np.ndarray) -> float:
    # There are more cells than sensors, so of the fields that fit we ask for a smooth one.
    return misfit(k, initial, observed) + SMOOTHING * roughness(k)


def make_experiment() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true conductivity, the initial temperature and the noisy readings."""
    y, x = np.mgrid[0 : 1 : SIDE * 1j, 0 : 1 : SIDE * 1j]
    conductor = np.exp(-((x - 0.32) ** 2 + (y - 0.35) ** 2) / 0.03)
    insulator = np.exp(-((x - 0.7) ** 2 + (y - 0.68) ** 2) / 0.03)
    truth = 1.0 + 1.0 * conductor - 0.6 * insulator
    # Conductivity shows only where heat flows, so hot and cold patches cover the whole plate.
    initial = 0.5 + 0.5 * np.sin(3 * math.pi * x) * np.sin(4 * math.pi * y)
    sensors = len(range(1, SIDE - 1, SENSOR_SPACING))
    observed = np.empty((READINGS, sensors, sensors))
    simulate(truth, initial, observed)
    observed += np.random.default_rng(0).normal(scale=NOISE, size=observed.shape)
    return truth, initial, observed


def recover(guess: np.ndarray, initial: np.ndarray, observed: np.ndarray) -> np.ndarray:
    value_and_gradient = enzpy.value_and_grad(objective)

    def evaluate(flat: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = value_and_gradient(flat.reshape(guess.shape), initial, observed)
        return value, gradient.ravel()

    result = minimize(
        evaluate,
        guess.ravel(),
        jac=True,
        method="L-BFGS-B",
        bounds=[BOUNDS] * guess.size,
        options={"maxiter": 200},
    )
    print(f"L-BFGS-B fitted {guess.size} unknowns with {result.nfev} gradients.\n")
    return result.x.reshape(guess.shape)


def picture(k: np.ndarray) -> list[str]:
    """Darker marks conduct better. Every other row is left out, since characters are tall."""
    shades = " .:-=+*#%@"
    levels = np.digitize(k, np.linspace(0.55, 1.9, len(shades) - 1))
    return ["".join(shades[level] for level in row) for row in levels[::2]]


def main() -> tuple[float, float]:
    """Returns the relative error of the field before and after the fit."""
    truth, initial, observed = make_experiment()
    guess = np.ones_like(truth)
    recovered = recover(guess, initial, observed)

    before, after = (
        float(np.linalg.norm(k - truth) / np.linalg.norm(truth)) for k in (guess, recovered)
    )
    print(f"{'':8}{'misfit':>10}{'field error':>14}")
    print(f"{'before':8}{misfit(guess, initial, observed):10.2e}{before:14.1%}")
    print(f"{'after':8}{misfit(recovered, initial, observed):10.2e}{after:14.1%}")
    print(f"The noise alone gives a misfit of about {observed.size * NOISE**2:.1e}.\n")
    print(f"{'true':{SIDE}}   recovered")
    for left, right in zip(picture(truth), picture(recovered), strict=True):
        print(f"{left}   {right}")
    return before, after


if __name__ == "__main__":
    main()
