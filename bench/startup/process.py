"""Run scripts on a program in fresh interpreters, with caches of their own."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.agreement import compare_with_slope

POINT = np.linspace(0.5, 1.5, 12)


@dataclass(frozen=True)
class Workspace:
    folder: Path

    def run(self, script: str) -> Any:
        """Run a script that may import `program` and use `POINT`; it prints one JSON value."""
        prelude = f"import sys; sys.path.append({str(self.folder)!r}); POINT = {POINT.tolist()}\n"
        caches = {
            "ENZPY_CACHE_DIR": str(self.folder / "enzpy-cache"),
            "NUMBA_CACHE_DIR": str(self.folder / "numba-cache"),
        }
        output = subprocess.check_output(
            [sys.executable, "-c", prelude + script], env=os.environ | caches
        )
        return json.loads(output)

    def check(self, what: str, gradient: list[float]) -> list[str]:
        """Compare a gradient at `POINT` with the program run as plain Python."""
        model = runpy.run_path(str(self.folder / "program.py"))["model"]
        return compare_with_slope(what, model, [POINT], [0], [np.array(gradient)])


@contextmanager
def workspace(source: str) -> Iterator[Workspace]:
    """A temporary folder with `source` as its `program.py`, and empty caches."""
    with tempfile.TemporaryDirectory(prefix="enzpy-bench-") as name:
        folder = Path(name)
        (folder / "program.py").write_text(source, encoding="utf-8")
        yield Workspace(folder)
