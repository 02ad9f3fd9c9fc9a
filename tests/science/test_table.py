"""Each row against NumPy or SciPy: value, dtype and shape, and derivatives in every mode.

A sample runs in reverse mode, and a smaller one otherwise. `ENZPY_TEST_SCIENCE=all` runs them all,
and the name of a variant runs that one alone. `ENZPY_TEST_JIT=1` compiles every row.
"""

import importlib
import os
import pkgutil
import zlib

import pytest

import enzpy
from enzpy.testing import check_gradient
from tests.library.harness import outcome
from tests.library.table import checks
from tests.library.table.samples import COMPLEX_SAMPLES, SAMPLES
from tests.science import table

_COMPILED_ONE_IN = 16
_COMPLEX = {**SAMPLES, **COMPLEX_SAMPLES}
MODULES = [
    importlib.import_module(f"{table.__name__}.{found.name}")
    for found in pkgutil.iter_modules(table.__path__)
]
ROWS = [
    (module, checks.Row.parse(line))
    for module in MODULES
    for table_name in ["ROWS", *["MORE_ROWS"] * ("ENZPY_TEST_SCIENCE" in os.environ)]
    for line in getattr(module, table_name, "").strip().splitlines()
]


def in_other_modes(row, samples, modes):
    f, args = row.function(), [checks.as_given(samples[name]) for name in row.names]
    if not row.note and not isinstance(outcome(f, *args), Exception):
        check_gradient(f, *args, modes=modes)


VARIANTS = {
    "reverse": checks.check,
    "single": lambda row: checks.check(row, checks.single_and_scattered),
    "complex": lambda row: checks.check(row, samples=_COMPLEX),
    "second": lambda row: in_other_modes(row, SAMPLES, ["second"]),
    "batch": lambda row: in_other_modes(row, SAMPLES, ["batch"]),
    "complex second": lambda row: in_other_modes(row, _COMPLEX, ["forward", "second"]),
}


def variants_of(module, row):
    is_real = not getattr(module, "COMPLEX", True)
    others = [x for x in list(VARIANTS)[1:] if not (is_real and "complex" in x)]
    if wanted := os.environ.get("ENZPY_TEST_SCIENCE"):
        return [x for x in ("reverse", *others) if wanted in (x, "all")]
    return ["reverse", others[zlib.crc32(row.code.encode()) % len(others)]]


@pytest.mark.parametrize(
    "row, variant",
    [
        pytest.param(
            row,
            variant,
            id=f"{module.__name__.rpartition('.')[2]} {variant}: {row.code}",
            marks=pytest.mark.sampled(4 if variant == "reverse" else 20),
        )
        for module, row in ROWS
        for variant in variants_of(module, row)
    ],
)
def test_row(row, variant):
    lot = zlib.crc32(row.code.encode()) // len(VARIANTS)
    jit = variant == "reverse" and lot % _COMPILED_ONE_IN == 0 or "ENZPY_TEST_JIT" in os.environ
    with enzpy.settings.override(jit=jit, verify=lot % 4 == 1):
        VARIANTS[variant](row)
