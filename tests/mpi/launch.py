"""Starts ranks on this machine, with the `mpiexec` of the mpich wheel."""

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
MPIEXEC = Path(sys.executable).with_name("mpiexec")
LOCAL = ["-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]


def run_ranks(count, *arguments, jit=True, timeout=600):
    """What Python prints, given these arguments. An exception on any rank stops them all."""
    command = [MPIEXEC, *LOCAL, "-n", str(count), sys.executable, "-m", "mpi4py", *arguments]
    environment = os.environ | {"NUMBA_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)}
    environment |= {} if jit else {"NUMBA_DISABLE_JIT": "1"}
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as ranks:
        try:
            output, _ = ranks.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(ranks.pid, signal.SIGTERM)
            raise
    assert ranks.returncode == 0, output
    return output
