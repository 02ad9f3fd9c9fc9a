"""Image the rock between two wells by acoustic full-waveform inversion.

Shots are fired in each well and recorded in the other. enzpy differentiates the misfit of the
traces through the wave solver and through the MPI calls that share the shots among the ranks, and
SciPy's L-BFGS-B fits the velocity of every cell. It needs matplotlib; mpi4py is optional.

    python examples/seismic_inversion.py [picture.png]
    mpiexec -n 4 python examples/seismic_inversion.py [picture.png]
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numba import njit
from scipy.optimize import OptimizeResult, minimize
from tqdm import tqdm

import enzpy

NZ, NX = 71, 41  # cells in depth, and from well to well
SPONGE = 15  # absorbing cells beyond each edge
DX = 0.01  # km
DT = 0.002  # s; leapfrog is stable while DT * velocity / DX <= 0.707
STEPS = 260
SNAPSHOTS = 20  # states that the gradient keeps, in place of one for each step
FREQUENCY = 15.0  # Hz, at the peak of the source's spectrum
BACKGROUND = 2.0  # km/s
BOUNDS = (1.5, 3.0)  # km/s
NOISE = 0.02  # relative to the root mean square of the traces

# A shot is its row, its column, and the column of the well that listens.
SHOTS = np.array([(z, x, NX - 1 - x) for x in (0, NX - 1) for z in (5, 25, 45, 65)])
RECEIVERS = np.arange(1, NZ, 2)  # rows


def ricker() -> np.ndarray:
    phase = (np.pi * (FREQUENCY * DT * np.arange(STEPS) - 1.2)) ** 2
    return (1 - 2 * phase) * np.exp(-phase)


def sponge() -> np.ndarray:
    """The damping of each cell per step: none in the model, and rising towards the edges."""
    z, x = (np.pad(np.zeros(n), SPONGE, "linear_ramp", end_values=1) for n in (NZ, NX))
    return 0.2 * (z[:, None] ** 2 + x**2)


WAVELET, DAMPING = ricker(), sponge()


@njit  # only for making the data quickly: enzpy would compile it anyway
def step(courant2: np.ndarray, u: np.ndarray, old: np.ndarray) -> None:
    """Overwrite `old`, the pressure one step before `u`, with the pressure one step after."""
    n, m = u.shape
    for i in range(1, n - 1):
        for j in range(1, m - 1):
            laplacian = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u[i, j]
            d = DAMPING[i, j]
            old[i, j] = (2 * u[i, j] - (1 - d) * old[i, j] + courant2[i, j] * laplacian) / (1 + d)


def record(velocity: np.ndarray, shot: int) -> np.ndarray:
    """The pressure that one shot causes, as `traces[time, receiver]`."""
    z, x, well = SHOTS[shot] + SPONGE
    courant2 = (np.pad(velocity, SPONGE, "edge") * DT / DX) ** 2
    u, old = np.zeros_like(courant2), np.zeros_like(courant2)
    traces = np.empty((STEPS, len(RECEIVERS)))
    for t in enzpy.checkpoint(range(STEPS), snapshots=SNAPSHOTS):
        step(courant2, u, old)
        u, old = old, u
        u[z, x] += WAVELET[t]
        traces[t] = u[RECEIVERS + SPONGE, well]
    return traces


def misfit(velocity: np.ndarray, observed: np.ndarray, comm: Any) -> float:
    """This rank's share of the misfit of rank 0's model. Without MPI, `comm` is None."""
    rank, size = 0, 1
    if comm is not None:
        rank, size = comm.rank, comm.size
        velocity = velocity.copy()
        comm.Bcast(velocity, root=0)  # in reverse, this sums the ranks' gradients on rank 0
    total = 0.0
    for shot in range(rank, len(SHOTS), size):
        total += 0.5 * np.sum((record(velocity, shot) - observed[shot]) ** 2)
    if comm is not None:
        total = comm.allreduce(total)
    # enzpy differentiates the sum of the ranks' results, so each returns its share.
    return total / size


def make_experiment() -> tuple[np.ndarray, np.ndarray]:
    """The true velocity, with a fast body and a slow one, and the noisy traces of each shot."""
    z, x = DX * np.mgrid[:NZ, :NX]
    fast = np.exp(-((((x - 0.16) / 0.09) ** 2 + ((z - 0.23) / 0.07) ** 2) ** 2))
    slow = np.exp(-((((x - 0.24) / 0.09) ** 2 + ((z - 0.47) / 0.07) ** 2) ** 2))
    truth = BACKGROUND + 0.25 * fast - 0.2 * slow
    observed = np.array([record(truth, shot) for shot in range(len(SHOTS))])
    observed += np.random.default_rng(0).normal(scale=NOISE * observed.std(), size=observed.shape)
    return truth, observed


def invert(
    guess: np.ndarray, observed: np.ndarray, iterations: int, comm: Any
) -> tuple[np.ndarray, list[float]]:
    """The fitted velocity, and each misfit on the way. All ranks take the same steps."""
    value_and_gradient = enzpy.value_and_grad(misfit)
    misfits: list[float] = []
    is_quiet = comm is not None and comm.rank > 0
    bar = tqdm(desc="compiling", total=iterations, leave=False, disable=is_quiet)

    def evaluate(flat: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = value_and_gradient(flat.reshape(guess.shape), observed, comm)
        if comm is not None:
            value, gradient = comm.bcast((value * comm.size, gradient), root=0)
        if not misfits:
            bar.reset()  # or the time to compile would count towards the estimate
        misfits.append(value)
        bar.set_description(f"misfit {value:.2e}")
        return value, gradient.ravel()

    def show_sweep(name: str, fraction: float | None) -> None:
        bar.set_postfix_str(f"{name} {fraction or 0:4.0%}")

    def count(intermediate_result: OptimizeResult) -> None:
        bar.update()

    with bar, enzpy.progress(show_sweep):
        result = minimize(
            evaluate,
            guess.ravel(),
            jac=True,
            method="L-BFGS-B",
            bounds=[BOUNDS] * guess.size,
            callback=count,
            options={"maxiter": iterations},
        )
    return result.x.reshape(guess.shape), misfits


def draw(truth: np.ndarray, recovered: np.ndarray, path: Path) -> None:
    figure = Figure(figsize=(7.5, 5.5), layout="compressed")  # without pyplot, Agg draws it
    panels = figure.subplots(1, 2, sharey=True)
    z, x = DX * np.arange(NZ), DX * np.arange(NX)
    reach = np.abs(truth - BACKGROUND).max()
    low, high = BACKGROUND - reach, BACKGROUND + reach
    for axes, title, velocity in zip(
        panels, ("True", "Recovered"), (truth, recovered), strict=True
    ):
        mesh = axes.pcolormesh(x, z, velocity, cmap="RdBu", vmin=low, vmax=high)
        wells = np.repeat(x[[0, -1]], len(RECEIVERS)), np.tile(z[RECEIVERS], 2)
        axes.plot(*wells, "k.", markersize=3, clip_on=False, label="receivers")
        shots = x[SHOTS[:, 1]], z[SHOTS[:, 0]]
        axes.plot(*shots, "k*", markersize=13, mfc="gold", clip_on=False, zorder=3, label="shots")
        axes.set(title=title, xlabel="distance (km)", aspect="equal")
    panels[0].set_ylabel("depth (km)")
    panels[0].invert_yaxis()
    figure.colorbar(mesh, ax=panels, label="velocity (km/s)")
    figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, dpi=120)


def world() -> Any:
    """All the ranks, or None without mpi4py. Importing it starts MPI."""
    try:
        from mpi4py import MPI
    except ImportError:
        return None
    return MPI.COMM_WORLD


def main() -> None:
    parser = argparse.ArgumentParser(description="Cross-well full-waveform inversion.")
    parser.add_argument("picture", nargs="?", type=Path, default="seismic_inversion.png")
    parser.add_argument("--iterations", type=int, default=40, help="of L-BFGS-B")
    options = parser.parse_args()

    comm = world()
    truth, observed = make_experiment()
    guess = np.full_like(truth, BACKGROUND)
    recovered, misfits = invert(guess, observed, options.iterations, comm)
    if comm is not None and comm.rank > 0:
        return

    before, after = (1000 * np.sqrt(np.mean((v - truth) ** 2)) for v in (guess, recovered))
    print(f"L-BFGS-B fitted {guess.size} unknowns with {len(misfits)} gradients.\n")
    print(f"{'':8}{'misfit':>12}{'rms error (m/s)':>18}")
    print(f"{'before':8}{misfits[0]:12.5e}{before:18.3f}")
    print(f"{'after':8}{min(misfits):12.5e}{after:18.3f}")
    noise = 0.5 * observed.size * (NOISE * observed.std()) ** 2
    print(f"The noise alone gives a misfit of about {noise:.1e}.\n")
    draw(truth, recovered, options.picture)
    print(f"The true and the recovered model are in {options.picture}.")


if __name__ == "__main__":
    main()
