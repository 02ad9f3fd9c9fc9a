"""Every library entry against NumPy, for value, dtype, shape and derivative."""

import importlib
import pkgutil
import zlib

import pytest

import enzpy
from tests.library import table
from tests.library.table import checks

_COMPILED_ONE_IN = 40
MODULES = {
    found.name: importlib.import_module(f"{table.__name__}.{found.name}")
    for found in pkgutil.iter_modules(table.__path__)
}
ROWS = [
    pytest.param(checks.Row.parse(line), id=f"{topic}: {line}")
    for topic, module in MODULES.items()
    for line in getattr(module, "ROWS", "").strip().splitlines()
]


@pytest.mark.sampled(6)
@pytest.mark.parametrize("row", ROWS)
def test_row(row):
    """Compiling is slow, as is verifying each pass, so those are for samples of the rows."""
    lot = zlib.crc32(row.code.encode())
    with enzpy.settings.override(
        jit=lot % _COMPILED_ONE_IN == 0, optimize=True, verify=lot % 4 == 0
    ):
        checks.check(row)


@pytest.mark.sampled(24)
@pytest.mark.parametrize("row", ROWS)
def test_row_in_single_precision_and_scattered(row):
    lot = zlib.crc32(row.code.encode())
    with enzpy.settings.override(jit=False, optimize=lot % 3 == 0, verify=lot % 4 == 1):
        checks.check(row, checks.single_and_scattered)
