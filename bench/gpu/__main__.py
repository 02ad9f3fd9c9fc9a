"""Time gradients on a GPU. A missed target is reported; only a wrong result fails the run."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from bench import machine


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench.gpu", description=__doc__)
    add = parser.add_argument
    add("-k", metavar="TEXT", default="", help="keep the workloads whose name contains TEXT")
    add("--no-jax", action="store_true", help="leave out the comparison with JAX")
    add("--no-torch", action="store_true", help="leave out PyTorch")
    add(
        "--smoke", action="store_true", help="only check agreement, in the simulator and on the CPU"
    )
    add("--json", metavar="FILE", type=Path, help="also write the results to FILE")
    return parser


def configure(smoke: bool) -> None:
    """Before numba or JAX is imported, which is when they read these."""
    if smoke:
        os.environ.update(NUMBA_ENABLE_CUDASIM="1", JAX_PLATFORMS="cpu")
        sys.setswitchinterval(1e-5)  # The simulator spins while it waits for its threads.
    # JAX would take most of the GPU's memory, and multiply matrices in less than float32.
    os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", JAX_DEFAULT_MATMUL_PRECISION="highest")


def sees_gpu(peer: str) -> bool:
    module = __import__(peer)
    return bool(module.default_backend() == "gpu" if peer == "jax" else module.cuda.is_available())


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"cannot write a file at {options.json}")
    if find_spec("numba_cuda") is None:
        parser.error("numba-cuda is missing: run pip install '.[cuda]'")
    configure(options.smoke)
    from numba import cuda

    from enzpy.devices.driver import is_simulated

    if not options.smoke and (is_simulated() or not cuda.is_available()):
        parser.error("there is no CUDA GPU to time; --smoke checks the benchmark without one")
    peers = [peer for peer in ("jax", "torch") if not getattr(options, f"no_{peer}")]
    for peer in peers:
        if find_spec(peer) is None or not (options.smoke or sees_gpu(peer)):
            parser.error(f"{peer} is missing, or was built without CUDA: pass --no-{peer}")
    from bench.gpu import section, workloads

    names = [name for name in workloads.WORKLOADS if options.k in name]
    if not names:
        parser.error(
            f"no workload matches {options.k!r}; there are {', '.join(workloads.WORKLOADS)}"
        )

    gpu = "simulated" if options.smoke else cuda.get_current_device().name
    facts = {"gpu": gpu.decode() if isinstance(gpu, bytes) else gpu} | machine.describe()
    print(", ".join(f"{name} {value}" for name, value in facts.items()), end="\n\n", flush=True)
    report = section.run(names, peers, options.smoke)
    print(report)
    if options.json:
        results = {"machine": facts, "gpu": asdict(report)}
        options.json.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    return int(bool(report.disagreements))


if __name__ == "__main__":
    sys.exit(main())
