"""Generated code changes only on purpose. `ENZPY_UPDATE_GOLDEN=1 pytest` rewrites the files."""

import os
from pathlib import Path

import numpy as np
import pytest

import enzpy
from enzpy import Active, Const, Duplicated, ForwardWithPrimal, Reverse, ReverseSplitWithPrimal
from tests.golden import programs

VECTOR = np.ones(3)
CALLS = {
    "log_likelihood": (Reverse, Const(VECTOR), Active(0.0), Active(1.0)),
    "diffusion": (Reverse, Duplicated(VECTOR, np.zeros(3)), Active(0.1), 10),
    "logistic": (Reverse, Duplicated(VECTOR, np.zeros(3)), Const(np.ones((3, 3))), Const(VECTOR)),
    "smoothing": (Reverse, Duplicated(np.ones((3, 3)), np.zeros((3, 3)))),
    "square_root": (ReverseSplitWithPrimal, Active(2.0)),
    "decay": (ForwardWithPrimal, Duplicated(VECTOR, np.zeros(3)), Duplicated(0.5, 1.0)),
}


@pytest.mark.parametrize("name", CALLS)
def test_generated_code(name):
    mode, *args = CALLS[name]
    with enzpy.settings.override(threads=name == "smoothing"):
        text = enzpy.source(mode, getattr(programs, name), *args)
    file = Path(programs.__file__).with_name(f"{name}.txt")
    if os.environ.get("ENZPY_UPDATE_GOLDEN"):
        file.write_text(text, encoding="utf-8")
    assert text == file.read_text(encoding="utf-8")
