"""The detector must object to a plan with any one of its precautions taken out."""

import re
import runpy

import numpy as np
import pytest

import enzpy
from enzpy import Const, Duplicated, Reverse
from tests.threads.programs import SHARED, Case, uniform
from tests.threads.races import Race, watched


def short_rows(w, table):
    return np.sum(np.tanh(table @ w))


CASES = SHARED | {"short_rows": Case(short_rows, (uniform(3), uniform(200, 3)))}


@pytest.mark.parametrize(
    "name, precaution, nothing",
    [
        ("periodic", r"seam=\d+", "seam=0"),
        ("short_rows", r"scratch=\{.*?\}", "scratch={}"),
        ("gather", r"copies=\{.*?\},\s+atomic=\{.*?\}", "copies={}"),
        ("sparse_gather", r"atomic_add\(d_x, (\(.*?\)), (\w+)\)", r"d_x[\1] += \2"),
    ],
    ids=["seam", "scratch", "copies", "atomic"],
)
def test_a_missing_precaution_is_caught(name, precaution, nothing, tmp_path):
    f, (x, *rest) = CASES[name].f, CASES[name].args
    text = enzpy.source(Reverse, f, Duplicated(x, np.zeros_like(x)), *map(Const, rest))

    def run(source):
        file = tmp_path / "derivative.py"
        file.write_text(source)
        with enzpy.settings.override(jit=False), watched() as launches:
            runpy.run_path(str(file))["run"](x, np.zeros_like(x), *rest)
        return launches

    assert run(text)
    with pytest.raises(Race):
        run(re.sub(precaution, nothing, text, flags=re.DOTALL))
