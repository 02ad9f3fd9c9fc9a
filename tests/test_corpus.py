"""Every corpus case in each mode; in reverse mode, with and without optimiser and compiler."""

import importlib
import pkgutil
import re
import zlib
from pathlib import Path

import pytest

import enzpy
from tests import programs
from tests.corpus import arrays, check, loops, objects

_COMPILED_ONE_IN = 16
_ALWAYS_COMPILED = {"loops", "arrays"}
MODULES = [
    importlib.import_module(f"{package.__name__}.{found.name}")
    for package in (loops, arrays, objects, programs)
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


@pytest.fixture(params=["optimised", "plain"])
def pipeline(request, file):
    """Optimised code is also compiled: always, or for one in four of the longer programs."""
    full = request.param == "optimised"
    jit = full and (file.parent.name in _ALWAYS_COMPILED or lot_of(request) % 4 == 0)
    with enzpy.settings.override(jit=jit, optimize=full, verify=True):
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


@cases(lambda case: not case.raises and case.expect is None)
def test_split(case, file, one_pipeline):
    right_or_refused(check.check_split, case, file)


@cases(lambda case: not case.raises)
def test_forward(case, file, one_pipeline):
    right_or_refused(check.check_forward, case, file)


@cases(check.has_hessian)
def test_hvp(case, file, one_pipeline):
    right_or_refused(check.check_hvp, case, file)


@cases(lambda case: case.raises)
def test_raises_as_python_does(case, file, pipeline):
    with pytest.raises(case.raises) as caught:
        check.gradient(case)
    assert not isinstance(caught.value, enzpy.EnzpyError)
