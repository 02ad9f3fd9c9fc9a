"""The corpus in each mode; in reverse mode, with and without optimiser and compiler."""

import importlib
import os
import pkgutil
import re
import zlib
from pathlib import Path

import pytest

import enzpy
from tests import programs
from tests.corpus import arrays, check, loops, objects, science

_COMPILED_ONE_IN = 16
_ONE_IN = [("optimised", 4), ("plain", 16)]
MODULES = [
    importlib.import_module(f"{package.__name__}.{found.name}")
    for package in (loops, arrays, objects, science, programs)
    for found in pkgutil.iter_modules(package.__path__)
]
CASES = [
    pytest.param(case, Path(module.__file__), id=f"{Path(module.__file__).stem}:{case.name}")
    for module in MODULES
    for case in module.CASES
]


def cases(wanted):
    return pytest.mark.parametrize("case, file", [p for p in CASES if wanted(p.values[0])])


def lot_of(request):
    return zlib.crc32(request.node.name.encode()) % _COMPILED_ONE_IN


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.sampled(n)) for name, n in _ONE_IN])
def pipeline(request):
    """Optimised code is also compiled, and verified after each pass: always, or for samples."""
    full, is_thorough = request.param == "optimised", "ENZPY_TEST_ALL" in os.environ
    jit, verify = (is_thorough or lot_of(request) % n == 0 for n in (_COMPILED_ONE_IN, 4))
    with enzpy.settings.override(jit=full and jit, optimize=full, verify=verify):
        yield


@pytest.fixture
def one_pipeline(request):
    """Compiling is slow, so that is for a sample of the cases. A few others run unoptimised."""
    lot = lot_of(request)
    with enzpy.settings.override(jit=lot == 0, optimize=lot % 4 != 1, verify=True):
        yield


def right_or_refused(checker, case, file):
    try:
        checker(check.Probe(case))
    except enzpy.UnsupportedError as error:
        if not (case.may_refuse and re.search(rf"{re.escape(file.name)}:\d+", str(error))):
            raise


@cases(lambda case: not case.raises)
def test_reverse(case, file, pipeline):
    right_or_refused(check.check_reverse, case, file)


@pytest.mark.sampled(16)
@cases(lambda case: not case.raises and case.expect is None)
def test_split(case, file, one_pipeline):
    right_or_refused(check.check_split, case, file)


@pytest.mark.sampled(16)
@cases(lambda case: not case.raises)
def test_forward(case, file, one_pipeline):
    right_or_refused(check.check_forward, case, file)


@pytest.mark.sampled(16)
@cases(check.has_hessian)
def test_hvp(case, file, one_pipeline):
    right_or_refused(check.check_hvp, case, file)


@cases(lambda case: case.raises)
def test_raises_as_python_does(case, file, pipeline):
    with pytest.raises(case.raises) as caught:
        check.gradient(case)
    assert not isinstance(caught.value, enzpy.EnzpyError)
