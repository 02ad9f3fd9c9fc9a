"""The disk cache, across real processes and at the level of its entries."""

import json
import math
import os
import stat
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pytest

import enzpy
from enzpy.backend import cache
from enzpy.cli import main

MODEL = """\
import other

RATE = {rate}

def inner(x):
    return {inner} * x

def f(x):
    return {outer} * RATE * inner(other.g(x))
"""
OTHER = "def g(x):\n    return {factor} * x * x\n"
SLOPE = "import model\nresult = enzpy.grad(model.f)(1.0)"
SCRIPT = """\
import json, sys
import numpy as np
import enzpy
{}
print(json.dumps([result, "libcst" in sys.modules]))
"""


class Outcome(NamedTuple):
    result: Any
    compiled: bool  # only the compiler imports libcst
    printed: list[str]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The folder that entries go to. The programs are in the current directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ENZPY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("ENZPY_CACHE_MAX_MB", raising=False)
    monkeypatch.delenv("NUMBA_DISABLE_JIT", raising=False)
    write_model()
    return cache.directory()


def write_model(rate=1.0, inner=1.0, outer=1.0, factor=1.0):
    """The slope of `model.f` at 1 is twice the product of these."""
    Path("model.py").write_text(MODEL.format(rate=rate, inner=inner, outer=outer))
    Path("other.py").write_text(OTHER.format(factor=factor))


def start(code):
    # Without -B, Python itself would miss an edit of the same size within the same second.
    return subprocess.Popen(
        [sys.executable, "-B", "-c", SCRIPT.format(code)],
        env={**os.environ, "PYTHONPATH": str(Path(enzpy.__file__).parent.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    out, err = process.communicate()
    assert (process.returncode, err) == (0, "")
    *printed, last = out.splitlines()
    return Outcome(*json.loads(last), printed)


def run(code=SLOPE):
    return finish(start(code))


def test_only_an_edit_to_the_code_recompiles():
    assert run() == (2.0, True, [])
    assert run() == (2.0, False, [])
    write_model(rate=3.0)
    assert run() == (6.0, False, [])
    write_model(outer=5.0)
    assert run() == (10.0, True, [])
    write_model(inner=7.0)
    assert run() == (14.0, True, [])
    write_model(factor=9.0)
    assert run() == (18.0, True, [])
    write_model()
    assert run() == (2.0, False, [])


def test_functions_of_one_name_stay_distinct():
    for module, function in [("first", "sin"), ("second", "exp")]:
        Path(f"{module}.py").write_text(
            "import math\n"
            "def f(x):\n"
            "    total = 0.0\n"
            "    for i in range(len(x)):\n"
            f"        total += math.{function}(x[i])\n"
            "    return total\n"
        )
    slopes = "import {0}\nresult = [enzpy.grad(m.f)(np.ones(1))[0] for m in [{0}]]"
    # Compiled apart, so that numba's counters give both the same serial numbers.
    run(slopes.format("first"))
    run(slopes.format("second"))
    both = run(slopes.format("first, second, first"))
    assert not both.compiled
    assert both.result == pytest.approx([math.cos(1), math.e, math.cos(1)])


def test_array_results_printing_and_exceptions_from_a_warm_cache():
    Path("rich.py").write_text(
        "import numpy as np\n"
        "class TooLarge(ValueError):\n"
        "    pass\n"
        "def f(x):\n"
        "    if x > 5.0:\n"
        "        raise TooLarge(f'{x} is too large')\n"
        "    print('at', x)\n"
        "    y = np.zeros(2)\n"
        "    y[1] = x * x\n"
        "    return y\n"
    )
    code = (
        "import rich\n"
        "value, pullback = enzpy.vjp(rich.f, 3.0)\n"
        "result = [value.tolist(), *pullback(np.ones(2))]\n"
        "try:\n"
        "    enzpy.vjp(rich.f, 6.0)\n"
        "except rich.TooLarge as error:\n"
        "    result.append(str(error))"
    )
    expected = [[0.0, 9.0], 6.0, "6.0 is too large"]
    assert run(code) == (expected, True, ["at 3.0"])
    assert run(code) == (expected, False, ["at 3.0"])


def test_two_processes_at_once_then_damage(folder):
    assert [finish(each).result for each in [start(SLOPE), start(SLOPE)]] == [2.0, 2.0]
    assert not list(folder.glob("unfinished*"))
    assert run() == (2.0, False, [])
    # The largest entry is the machine code: losing it leaves the other entry pointing at nothing.
    *_, largest = sorted(folder.iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-100])
    assert run() == (2.0, True, [])
    assert run() == (2.0, False, [])


def test_unwritable_folder(monkeypatch):
    # Permissions would not stop root, but nobody can make a folder inside a file.
    monkeypatch.setenv("ENZPY_CACHE_DIR", str(Path("model.py", "cache").absolute()))
    assert run() == (2.0, True, [])
    assert main(["cache", "info"]) == main(["cache", "clear"]) == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:10],
        lambda data: data[:-1],
        lambda data: data + b"\0",
        lambda data: bytes(len(data)),
        lambda data: data.replace(b"value", b"valve"),
    ],
    ids=["empty", "stub", "truncated", "extended", "zeroed", "garbled"],
)
def test_damaged_entry_is_ignored_then_replaced(folder, damage):
    cache.store("key", "value")
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert cache.load("key") is None
    cache.store("key", "value")
    assert cache.load("key") == "value"


def test_entry_under_another_name_is_ignored(folder):
    cache.store("a", 1)
    cache.store("b", 2)
    first, second = folder.iterdir()
    first.write_bytes(second.read_bytes())
    assert (cache.load("a"), cache.load("b")) in [(1, None), (None, 2)]


def test_folder_is_private_whatever_the_umask(folder):
    usual = os.umask(0)
    try:
        cache.store("key", "value")
    finally:
        os.umask(usual)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert [stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()] == [0o600]


@pytest.mark.parametrize("mode", [0o770, 0o707], ids=oct)
def test_folder_that_others_can_write_is_not_trusted(folder, mode):
    cache.store("key", "value")
    folder.chmod(mode)
    assert cache.load("key") is None
    cache.store("another", "value")
    assert len(cache.entries()) == 1


def test_linked_folder_is_not_trusted(folder, tmp_path):
    cache.store("key", "value")
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    assert cache.load("key") is None


def test_size_bound_drops_the_least_recently_used(monkeypatch):
    monkeypatch.setenv("ENZPY_CACHE_MAX_MB", "0.035")
    for age, key in enumerate("abc"):
        cache.store(key, bytes(10_000))
        os.utime(cache.entries()[-1][2], (age, age))
    cache.load("a")
    cache.store("d", bytes(10_000))
    assert [key for key in "abcd" if cache.load(key)] == ["a", "c", "d"]
    cache.store("huge", bytes(100_000))
    assert sum(size for _, size, _ in cache.entries()) <= 35_000


@pytest.mark.parametrize("bound", ["", "lots", "nan", "inf"])
def test_meaningless_size_bound_means_the_default(monkeypatch, bound):
    default = cache.size_limit()
    monkeypatch.setenv("ENZPY_CACHE_MAX_MB", bound)
    assert cache.size_limit() == default


def test_info_and_clear(folder, capfd):
    def command(action):
        assert main(["cache", action]) == 0
        return capfd.readouterr().out

    assert "removed 0 entries" in command("clear")
    cache.store("a", 1)
    cache.store("b", 2)
    (folder / "notes.txt").write_text("not an entry")
    info = command("info")
    assert str(folder) in info and "entries: 2" in info and "500 MB" in info
    assert "removed 2 entries" in command("clear")
    assert cache.load("a") is None
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]
