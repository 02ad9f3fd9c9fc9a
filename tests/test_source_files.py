"""Source as people save it, and names and strings that must stay the user's own."""

import importlib
import importlib.util
import linecache
import math
import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import enzpy
from enzpy import Active, Duplicated, UnsupportedError

CUBE = """\
def f(x):
    y = x
    for i in range(2):
        y = y * x
    return y
"""
NESTED = '''\
class Outer:
    def make(self):
        if self:
            def f(x):
                """A docstring
at column 0."""
                note = """
def f(x):
    return x
"""
# a comment at column 0
                return (x *
x * x)
        return f

f = Outer().make()
'''
DECORATED = """\
import functools

def same(f):
    return f

def times_x(g):
    @functools.wraps(g)
    def wrapper(x):
        return x * g(x)
    return wrapper

@times_x
@(
    same
)
def f(x):
    return x * x
"""
# In each, `f(x)` is x cubed.
FILES = {
    "crlf": CUBE.replace("\n", "\r\n").encode(),
    "cr": CUBE.replace("\n", "\r").encode(),
    "mixed newlines": CUBE.replace("\n", "\r\n", 2).encode(),
    "bom": CUBE.encode("utf-8-sig"),
    "bom and lambda": "f = lambda x: x * x * x\r\n".encode("utf-8-sig"),
    "tabs": CUBE.replace("    ", "\t"),
    "form feed between": f"a = 1\n\f\n{CUBE}",
    "form feed before def": f"\f{CUBE}",
    "form feed in body": CUBE.replace("    return", "\f\n    return"),
    "form feed in indent": CUBE.replace("    return", "\f    return"),
    "unicode line separators": f"# a\u2028b\x85c\x1cd\n{CUBE}".replace("= x", "= x  # \u2029 z"),
    "latin-1": f"# coding: latin-1\n# é\n{CUBE.replace('y', 'é')}".encode("latin-1"),
    "non-ascii names": CUBE.replace("x", "θ").replace("y", "温度"),
    "nfkc-equal locals": "def f(µ):\n    ﬁ = μ * µ\n    return fi * μ\n",
    "nfkc-equal globals": "ℌ = 1.0\ndef ﬁt(ª):\n    return a * ℌ\nf = lambda x: ﬁt(ª=x) * x * x\n",
    "nfkc-equal attribute": "import math\ndef f(x):\n    return math.ｐｏｗ(x, 3.0)\n",
    "no final newline": CUBE.rstrip(),
    "final comment": CUBE + "    # the end",
    "backslashes": "def \\\n  f(x):\n    y = x * \\\nx\n    return \\\n  y * x\n",
    "backslash in lambda": "f = \\\n  lambda x: x * \\\n  x * x\n",
    "one line": "def f(x): y = x * x; return y * x;\n",
    "nested with strings at column 0": NESTED,
    "decorated": DECORATED,
    "redefined": f"def f(x):\n    return x\n{CUBE}",
    "conditional": "if 0:\n    def f(x): return x\nelse:\n    def f(x): return x * x * x\n",
    "future import": "from __future__ import annotations\n" + CUBE.replace("(x)", "(x: No)"),
    "lambdas on a line": "e, f, g = lambda x: x, lambda x: x * x * x, lambda x: x * x\n",
    "lambda after non-ascii": "é = 'ééé'; e, f = (lambda x: x), (lambda x: x * x * x); g = 'é'\n",
    "nested lambdas": "f = (lambda a: lambda x: a * x * x * x)(1.0)\n",
    "lambda as default": "f = lambda x, g=lambda x: x * x: g(x) * x\n",
    "lambda in a dict": "f = {\n  1: lambda x: (x *\n x * x),  # )\n  2: lambda x: x}[1]\n",
}
NAMES = """ws np nb times kernel run range select seed d_x session require t1 within push pop tape
x_len x_tape value math globals Session IndexError f_gradient float int len _ __class__""".split()
STRINGS = [
    'it\'s "quoted" \'\'\' """',
    "two\nraise SystemExit\rraise SystemExit",
    "{x} {0} {{ } %s",
    "back\\slash \\N{DASH} \\",
    "'); raise SystemExit; ('",
    "coding: rot13 \0 \f \u2028 é",
]


@pytest.fixture(autouse=True)
def without_jit():
    with enzpy.settings.override(jit=False):
        yield


@pytest.fixture
def load(tmp_path):
    def load(content, name="model.py"):
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        spec = importlib.util.spec_from_file_location("model", file)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load


def standalone(f, *args, mode=enzpy.Reverse):
    """The namespace of the printed module, read as Python reads a file."""
    namespace = {"__name__": "printed"}
    exec(compile(enzpy.source(mode, f, *args).encode(), "<printed>", "exec"), namespace)
    return namespace


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_file_as_saved(load, content):
    f = load(content).f
    assert enzpy.value_and_grad(f)(2.0) == (f(2.0), 12.0)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_refusal_names_the_line(load, newline):
    text = "\ufeff# \u2028\n\f\ndef f(é):\n\tif é:\n\t\twith é:\n\t\t\tpass\n\treturn é\n"
    f = load(text.replace("\n", newline), "my work/a model.py").f
    with pytest.raises(UnsupportedError, match=r"a model\.py:5: .*\n +with é:\n +\^"):
        enzpy.grad(f)(2.0)


def test_path_with_spaces(load):
    assert enzpy.grad(load(CUBE, "my work/é (copy).py").f)(2.0) == 12.0


def test_lambdas_on_one_line_stay_distinct():
    functions = [lambda x: 2.0 * x, lambda x: 3.0 * x, lambda x: x, lambda x: 1.0, lambda x: -x]
    assert [enzpy.grad(f)(1.0) for f in functions] == [2.0, 3.0, 1.0, 0.0, -1.0]


def test_function_whose_asserts_pytest_rewrote():
    def f(x):
        assert x > 0.0, "not positive"
        return math.log(x)

    assert enzpy.grad(f)(2.0) == 0.5
    with pytest.raises(AssertionError, match="not positive"):
        enzpy.grad(f)(-1.0)


@pytest.fixture
def cell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))

    def cell(text):
        shell.run_cell(text, store_history=True).raise_error()
        return shell.user_ns

    yield cell
    InteractiveShell.clear_instance()


def test_ipython_cells(cell):
    assert enzpy.grad(cell(CUBE)["f"])(2.0) == 12.0
    slope = enzpy.grad(cell("def g(x):\n    return 2.0 * f(x)")["g"])
    assert slope(2.0) == 24.0
    cell("import math\ndef f(x):\n    return math.sin(x)")
    assert slope(2.0) == pytest.approx(2 * math.cos(2.0))
    assert enzpy.grad(cell("%pwd\nh = lambda x: math.exp(x)")["h"])(0.0) == 1.0
    assert enzpy.grad(cell("    def k(x):\n        return x * x")["k"])(2.0) == 4.0
    assert cell("import enzpy\ns = enzpy.grad(lambda x: x * math.pi)(1.0)")["s"] == math.pi
    assert enzpy.grad(cell("lambda x: 5.0 * x")["_"])(2.0) == 5.0


def test_function_without_source_says_why(load):
    namespace = {}
    exec(CUBE, namespace)
    with pytest.raises(UnsupportedError, match="source of `f` is not available.*`exec`"):
        enzpy.grad(namespace["f"])(2.0)
    caller = load("def f(x):\n    return g(x)\n")
    caller.g = namespace["f"]
    with pytest.raises(UnsupportedError, match=r"(?s)`exec`.*model\.py:2|model\.py:2.*`exec`"):
        enzpy.grad(caller.f)(2.0)


@pytest.mark.parametrize(
    "edited",
    [
        CUBE.replace("y * x", "y + x"),
        CUBE.replace("2", "3"),
        f"def f(x):\n    return x\n{CUBE}",
        CUBE.replace("f(x)", "g(x)"),
        "def f(:\n",
        b"\xff\xfe",
        "",
    ],
    ids=["operator", "constant", "another in its place", "renamed", "broken", "binary", "emptied"],
)
def test_file_edited_after_import_is_refused(load, tmp_path, edited):
    f = load(CUBE).f
    (tmp_path / "model.py").write_bytes(edited if isinstance(edited, bytes) else edited.encode())
    with pytest.raises(UnsupportedError, match="has changed|is not available"):
        enzpy.grad(f)(2.0)


def test_lambdas_swapped_after_import_are_refused(load, tmp_path):
    f = load("f, g = lambda x: x * x, lambda x: x + x\n").f
    (tmp_path / "model.py").write_text("f, g = lambda x: x + x, lambda x: x * x\n")
    with pytest.raises(UnsupportedError, match="has changed"):
        enzpy.grad(f)(3.0)


def test_reloaded_module_gets_a_new_derivative(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    file = tmp_path / "reloaded_model.py"
    file.write_text(CUBE)
    module = importlib.import_module(file.stem)
    try:
        old = module.f
        assert enzpy.grad(old)(2.0) == 12.0
        assert str(file) in linecache.cache  # the stale text that must not be used
        file.write_text(CUBE.replace("range(2)", "range(2 + 1)"))
        importlib.reload(module)
        assert enzpy.grad(module.f)(2.0) == 32.0
        assert enzpy.grad(old)(2.0) == 12.0
    finally:
        del sys.modules[file.stem]


# Each overwrites what it multiplies, branches and indexes, so it needs most of the runtime.
ROLES = {
    "argument": "def f(x, NAME):\n    a = NAME\n{loop}    return x[1]\n",
    "array": "def f(NAME, a):\n{loop_on_name}    return NAME[1]\n",
    "local": "def f(x, b):\n    NAME = b * 1.0\n    a = NAME\n{loop}    return x[1]\n",
    "global": "NAME = 1.0\ndef f(x, b):\n    a = b * NAME\n{loop}    return x[1]\n",
    "function": "def NAME(x, a):\n{loop}    return x[1]\nf = NAME\n",
}
LOOP = """\
    for i in steps(1, x.shape[0]):
        x[i] = x[i] * x[i - 1] * (a if a > 0.0 else -a)
"""


@pytest.mark.parametrize("name", NAMES)
def test_names_of_generated_code_are_free_for_users(load, name):
    for role, template in ROLES.items():
        text = template.format(loop=LOOP, loop_on_name=LOOP.replace("x", "NAME"))
        f = load(
            "from builtins import range as steps\n" + text.replace("NAME", name), role + ".py"
        ).f
        x, dx = np.array([2.0, 3.0]), np.zeros(2)
        derivatives = enzpy.autodiff(enzpy.Reverse, f, Duplicated(x, dx), Active(5.0))
        assert (derivatives, dx.tolist()) == (((None, 6.0),), [15.0, 10.0]), role


def test_printed_module_survives_all_those_names_at_once(load):
    scalars = [name for name in NAMES if name != "run"]
    f = load(
        "from builtins import range as steps\n"
        f"def run(x, {', '.join(scalars)}):\n"
        f"    a = {' * '.join(scalars)}\n{LOOP}    return x[1]\n"
    ).run
    x, dx, ones = np.array([2.0, 3.0]), np.zeros(2), [1.0] * len(scalars)
    printed = standalone(f, Duplicated(x, dx), *map(Active, ones), mode=enzpy.ReverseSplitNoPrimal)
    assert printed["run"](x, dx, *ones) == (6.0,) * len(scalars)
    assert dx.tolist() == [3.0, 2.0]


@pytest.mark.parametrize("text", STRINGS)
def test_strings_stay_data(load, capsys, text):
    comment = "".join(c for c in text if c not in "\n\r\0")
    f = load(
        f"\n\nLABEL = {text!r}\n"
        "def f(x, i):\n"
        f"    {text!r}\n"
        f"    print({text!r}, LABEL, i, sep={text!r})  # {comment}\n"
        f"    assert i != 1, {text!r}\n"
        "    if i == 2:\n"
        "        raise ValueError(f'{LABEL}{i}')\n"
        f"    return x[i] * x[i]  # {comment}\n"
    ).f
    x = np.array([3.0])
    assert enzpy.grad(f)(x, 0).tolist() == [6.0]
    assert capsys.readouterr().out == text * 4 + "0\n"
    for i, error, message in [(1, AssertionError, text), (2, ValueError, f"{text}2")]:
        with pytest.raises(error) as caught:
            enzpy.grad(f)(x, i)
        assert str(caught.value) == message
    with pytest.raises(IndexError):
        enzpy.grad(f)(x, 3)
    assert "run" in standalone(f, Duplicated(x, np.zeros(1)), 0)


@pytest.mark.parametrize("text", STRINGS)
def test_file_and_function_names_stay_data(load, text):
    name = text.replace("\0", "")
    f = load("def f(x, i):\n    return x[i] * x[i]\n", f"{name}.py").f
    f.__name__ = f.__qualname__ = name
    x = np.array([3.0])
    assert enzpy.grad(f)(x, 0).tolist() == [6.0]
    with pytest.raises(IndexError):
        enzpy.grad(f)(x, 3)
    assert "run" in standalone(f, Duplicated(x, np.zeros(1)), 0)


def test_private_names_in_a_class_are_refused(load):
    f = load(
        "__k, _C__k = 5.0, 1.0\n"
        "class C:\n"
        "    @staticmethod\n"
        "    def f(x):\n"
        "        return __k * x\n"
    ).C.f
    with pytest.raises(enzpy.UnsupportedError, match="private name `__k`"):
        enzpy.grad(f)(2.0)
