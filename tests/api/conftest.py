import importlib.util
import itertools
import textwrap

import pytest

import enzpy
from enzpy import pipeline

_NUMBERS = itertools.count()


@pytest.fixture(autouse=True)
def uncompiled():
    """Generated code runs as plain Python unless a test asks otherwise, as that is far quicker."""
    with enzpy.settings.override(jit=False, verify=True):
        yield


@pytest.fixture
def compiled(uncompiled):
    with enzpy.settings.override(jit=True):
        yield


@pytest.fixture(params=[False, True], ids=["plain", "compiled"])
def both(request, uncompiled):
    with enzpy.settings.override(jit=request.param):
        yield


@pytest.fixture
def builds(monkeypatch):
    """A list that gains an item each time that a module is generated."""
    made, generate = [], pipeline.generate

    def counted(trace, *rest):
        made.append(trace.function.name)
        return generate(trace, *rest)

    monkeypatch.setattr(pipeline, "generate", counted)
    return made


@pytest.fixture
def load(tmp_path):
    """Saves a program to a new file and imports it."""

    def module_of(text):
        path = tmp_path / f"program{next(_NUMBERS)}.py"
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return module_of
