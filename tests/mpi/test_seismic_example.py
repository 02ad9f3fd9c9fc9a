"""The example starts MPI, so it runs only in other processes."""

import os
import re
import subprocess
import sys

import numpy as np

from tests.mpi.launch import ROOT, run_ranks

EXAMPLE = ROOT / "examples" / "seismic_inversion.py"
SHORT = ["--iterations", "8"]


def run_without_mpi4py(folder, *arguments):
    (folder / "mpi4py.py").write_text("raise ImportError")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stderr + done.stdout


def table(output):
    """The misfit and the model's error, before and after. Only one rank may print them."""
    before, after = re.findall(r"^(?:before|after) +(\S+) +(\S+)$", output, re.MULTILINE)
    return np.array([before, after], dtype=float)


def test_the_velocity_is_recovered_alike_alone_and_on_two_ranks(tmp_path):
    alone = run_without_mpi4py(tmp_path, EXAMPLE, *SHORT)
    shared = run_ranks(2, EXAMPLE, tmp_path / "shared.png", *SHORT)

    misfit_left, error_left = table(alone)[1] / table(alone)[0]
    assert misfit_left < 0.02
    assert error_left < 0.6
    np.testing.assert_allclose(table(shared), table(alone), rtol=1e-4)
    assert "compiling" in alone and "compiling" in shared  # the bar
    for name in ("seismic_inversion.png", "shared.png"):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")
