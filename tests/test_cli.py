"""The `enzpy` command."""

import ast
import contextlib
import importlib.metadata
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import enzpy
from enzpy import Active, Const, Duplicated, DuplicatedNoNeed, MixedDuplicated, pipeline
from enzpy.cli import main, target

MODEL = """\
import dataclasses
import functools
import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

WEIGHTS = np.array([0.5, 1.5, 2.5])
EYE = np.eye(2)
NUMBER = 3


def energy(x: np.ndarray, a: float, steps=2):
    for _ in range(steps):
        for i in range(len(x)):
            x[i] = math.sin(a * x[i]) * WEIGHTS[i]
    return x[0] * x[1] + x[2]


def first(v, a: float):
    return a * a


def options(x: float, n=2, scale=0.5, *, shift=1.0):
    return n * scale * x + shift


def only(x: float, n=2, scale=0.5, /):
    return n * scale * x


def variadic(*xs):
    return xs[0] * xs[1]


def square(x: float):
    return x * x


def apply(g, x: float):
    return g(x)


def untyped(u, n):
    return u * n


def weighted(x: float, w: np.ndarray = EYE):
    return x * w[0, 0]


def refused(x: float):
    with open("log") as log:
        return x


def passing(f):
    @functools.wraps(f)
    def wrapper(*args):
        return 2.0 * f(*args)

    return wrapper


decorated = passing(square)


class Pair(NamedTuple):
    a: float
    n: "int"


class Solver:
    @staticmethod
    def step(x: float):
        return x * x


@dataclasses.dataclass
class Layer:
    w: np.ndarray
    b: float

    def __call__(self, x: float):
        return self.w[0] * x * x + self.b


@dataclasses.dataclass
class Tree:
    left: "Tree | None"
    right: "Tree | None"


LAYER = Layer(WEIGHTS, 2.0)
with_layer = functools.partial(apply, LAYER)


def at_two(layer: Layer):
    return layer(2.0)


def stacked(p):
    return sum(layer(p["x"]) for layer in p["layers"])


def depth(tree: Tree):
    return 1.0


def halving(x: float):
    return x if x < 1 else halving(x / 2)


def series(x: float, n: int):
    terms = [x]
    for _ in range(n):
        terms.append(terms[-1] * x)
    return sum(terms) + (series(x, n - 1) if n else 0.0)
"""
ESCAPE = re.compile(r"\x1b\[[0-9;]*m")
VECTOR, MATRIX = np.ones(3), np.ones((3, 3))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "model.py").write_text(MODEL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)
    before = set(sys.modules)
    yield tmp_path
    for name in set(sys.modules) - before:
        if str(tmp_path) in str(getattr(sys.modules[name], "__file__", "")):
            del sys.modules[name]


@pytest.fixture
def model(folder):
    return runpy.run_path(str(folder / "model.py"))


@pytest.fixture
def command(capfd):
    def run(*words):
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capfd.readouterr())

    return run


@pytest.fixture
def dump(command):
    def run(*words):
        status, out, err = command("dump", *words)
        assert (status, err) == (0, "")
        return out

    return run


def process(*words, stdout=subprocess.PIPE, cwd=None, **variables):
    home = str(Path(enzpy.__file__).parent.parent)
    return subprocess.run(
        [sys.executable, *words],
        stdout=stdout,
        stderr=subprocess.PIPE,
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": home, **variables},
        encoding="utf-8",
    )


def shadowed(value, cls=Duplicated):
    return cls(value, enzpy.make_zero(value))


def source(f, *args, mode=enzpy.Reverse):
    return enzpy.source(mode, f, *args)


def run_signature(text):
    return ast.unparse(ast.parse(text).body[-1].args)


@pytest.mark.parametrize(
    ("word", "argument"),
    [
        ("float", Active(1.0)),
        ("v=const:float", Const(1.0)),
        ("active:f32", Active(np.float32(1))),
        ("v=Active:float64", Active(np.float64(1))),
        ("v=-0.5", Active(1.0)),
        ("complex", Active(1j)),
        ("c64[:]", shadowed(np.ones(3, np.complex64))),
        ("int", 1),
        ("u8", np.uint8(1)),
        ("bool", True),
        ("None", None),
        ("'a=b:c'", "a=b:c"),
        ("v=dup:f64[:,:]", shadowed(MATRIX)),
        ("v = const : f64[:, :, F]", Const(MATRIX.T)),
        ("f64[:,:,:,F]", shadowed(np.ones((2, 2, 2), order="F"))),
        ("f64[:,any]", shadowed(VECTOR[::2])),
        ("f64[:,:,any]", shadowed(MATRIX[::2, ::2])),
        ("f64[()]", shadowed(np.ones(()))),
        ("noneed:f32[:,C]", shadowed(np.ones(3, np.float32), DuplicatedNoNeed)),
        ("i64[:]", np.arange(3)),
        ("(float,(float,int))", Active((1.0, (1.0, 1)))),
        ("[f64[:],f64[:]]", shadowed([VECTOR, VECTOR.copy()])),
        ("(f64[:],float)", shadowed((VECTOR, 1.0), MixedDuplicated)),
    ],
)
def test_spelling(dump, model, word, argument):
    assert dump("model.py:first", word) == source(model["first"], argument, Active(1.0))


@pytest.mark.parametrize(
    ("hint", "word"),
    [
        ("int", "int"),
        ("bool", "bool"),
        ("np.float32", "f32"),
        ("np.ndarray", "f64[:]"),
        ("NDArray", "f64[:]"),
        ("NDArray[np.float32]", "f32[:]"),
        ("NDArray[np.int32]", "i32[:]"),
        ("NDArray[np.floating]", "f64[:]"),
        ("np.ndarray[tuple[int, int], np.dtype[np.float32]]", "f32[:,:]"),
        ("tuple[float, 'np.ndarray']", "(float,f64[:])"),
        ("'NDArray[np.float32] | None'", "f32[:]"),
        ("Annotated[float, 'metres']", "float"),
        ("__import__('numba').float32[::1, :]", "f32[:,:,F]"),
    ],
)
def test_type_from_annotation(dump, folder, hint, word):
    (folder / "model.py").write_text(f"{MODEL}\ndef f(v: {hint}, a: float):\n    return a * a\n")
    assert dump("model.py:f") == dump("model.py:f", word)


@pytest.mark.parametrize("hint", ["'Missing'", "tuple[float, ...]", "NDArray[np.str_]", "[1]"])
def test_annotation_that_says_too_little(command, folder, hint):
    (folder / "model.py").write_text(f"{MODEL}\ndef f(v: {hint}, a: 'float'):\n    return a\n")
    assert "cannot tell the type of `v`." in command("dump", "model.py:f").err


def test_wrong_guess_at_a_rank_is_pointed_out(command, dump, folder):
    (folder / "model.py").write_text(f"{MODEL}\ndef f(u: np.ndarray):\n    return u[0, 1]\n")
    status, _, err = command("dump", "model.py:f")
    assert status == 0 and "always raises" in err and "f64[:,:]" in err
    dump("model.py:f", "u=f64[:,:]")


def test_type_from_named_tuple(dump, folder):
    (folder / "model.py").write_text(f"{MODEL}\ndef f(p: Pair):\n    return p.a * p.n\n")
    assert "nb.int64" in dump("model.py:f")


def test_type_from_numba_signature(dump, folder):
    (folder / "jitted.py").write_text(
        "from numba import njit\n"
        "@njit('f8(f4[::1, :], i4, UniTuple(f8, 2))')\n"
        "def f(x, n, p):\n"
        "    return x[0, n] * p[1]\n"
    )
    assert dump("jitted:f") == dump("jitted:f", "f32[:,:,F]", "i32", "(f64,f64)")


@pytest.mark.parametrize(
    ("words", "signature"),
    [
        ("options", "x, seed=1.0, *, n=2, scale=0.5, shift=1.0"),
        ("options scale=active", "x, scale, seed=1.0, *, n=2, shift=1.0"),
        ("options shift=f32 n=int", "x, n, shift, seed=1.0, *, scale=0.5"),
        ("only scale=active", "x, n, scale, seed=1.0"),
        ("weighted w=dup", "x, w, d_w, seed=1.0"),
        ("variadic float float", "xs_0, xs_1, seed=1.0"),
        ("apply square", "x, seed=1.0"),
        ("decorated", "args_0, seed=1.0"),
        ("Solver.step", "x, seed=1.0"),
        ("options scale=dup --mode forward", "x, x_dot, scale, scale_dot, *, n=2, shift=1.0"),
        ("options scale=float --mode hvp", "x, x_dot, scale, *, n=2, shift=1.0"),
        ("options shift=active --mode jacobian-reverse", "x, shift, *, n=2, scale=0.5"),
        ("square --width 2", "x, seed=(1.0,) * 2"),
    ],
)
def test_binding(dump, words, signature):
    assert run_signature(dump(*f"model.py:{words}".split())) == signature


@pytest.mark.parametrize(
    ("word", "mode"),
    [
        ("reverse-with-primal", enzpy.ReverseWithPrimal),
        ("split", enzpy.ReverseSplitNoPrimal),
        ("split-with-primal", enzpy.ReverseSplitWithPrimal),
        ("ReverseSplitWithPrimal", enzpy.ReverseSplitWithPrimal),
    ],
)
def test_modes(dump, model, word, mode):
    expected = source(model["square"], Active(1.0), mode=mode)
    assert dump("model.py:square", "--mode", word) == expected


@pytest.mark.parametrize(
    ("word", "mode"), [("forward", enzpy.Forward), ("forward-with-primal", enzpy.ForwardWithPrimal)]
)
def test_forward_modes(dump, model, word, mode):
    expected = source(model["energy"], shadowed(VECTOR), shadowed(1.0), mode=mode)
    assert dump("model.py:energy", "--mode", word) == expected


@pytest.mark.parametrize("mode", [enzpy.Forward, enzpy.Reverse], ids=repr)
def test_width(dump, model, mode):
    batch = enzpy.BatchDuplicated(VECTOR, (np.zeros(3), np.zeros(3)))
    expected = source(model["energy"], batch, Const(1.0), mode=mode)
    assert dump("model.py:energy", "a=const", "--mode", repr(mode), "--width", "2") == expected


@pytest.mark.parametrize(
    ("words", "call"),
    [
        ("hvp", lambda f: enzpy.hvp(f, VECTOR, VECTOR, 1.0)),
        ("hessian", lambda f: enzpy.hessian(f, VECTOR, 1.0)),
        ("hessian --width 2", lambda f: enzpy.hessian(f, VECTOR, 1.0, chunk=2)),
        ("jacobian-forward", lambda f: enzpy.jacobian(enzpy.Forward, f, VECTOR, 1.0)),
        (
            "jacobian-forward x=const",
            lambda f: enzpy.jacobian(enzpy.Forward, f, Const(VECTOR), 1.0),
        ),
        (
            "jacobian-reverse --width 4",
            lambda f: enzpy.jacobian(enzpy.Reverse, f, VECTOR, 1.0, chunk=4),
        ),
    ],
)
def test_dump_shows_what_the_function_runs(dump, model, monkeypatch, words, call):
    made, generate = [], pipeline.generate
    monkeypatch.setattr(pipeline, "generate", lambda *a: made.append(generate(*a)) or made[-1])
    with enzpy.settings.override(jit=False):
        call(model["energy"])
    (ran,) = made
    assert dump("model.py:energy", "--mode", *words.split()).startswith(ran.text)


def test_debug_nans(dump, folder):
    (folder / "root.py").write_text("def f(x: float):\n    return x**0.5\n")
    plain, watched = {}, {}
    exec(dump("root.py:f"), plain)
    exec(dump("root.py:f", "--debug-nans"), watched)
    with enzpy.settings.override(jit=False), np.errstate(all="ignore"):
        assert plain["run"](0.0) == (np.inf,)
        with pytest.raises(FloatingPointError, match="root.py:2"):
            watched["run"](0.0)


def test_return_activity(dump, model):
    expected = source(model["energy"], Const, shadowed(VECTOR), Active(1.0))
    assert dump("model.py:energy", "--return", "const") == expected


def test_unoptimised_code(dump, model):
    with enzpy.settings.override(optimize=False):
        expected = source(model["energy"], shadowed(VECTOR), Active(1.0))
    assert dump("model.py:energy", "--no-optimize") == expected != dump("model.py:energy")


def test_ir(dump):
    texts = {stage: dump("model.py:energy", "--ir", stage) for stage in pipeline.STAGES}
    assert dump("model.py:energy", "--ir") == texts["final"] != texts["lowered"]
    assert all("sin" in text and "import" not in text for text in texts.values())
    assert all(stage in dump("--help") for stage in pipeline.STAGES)


def test_arguments_may_follow_options(dump):
    expected = dump("model.py:untyped", "f32", "int", "--no-optimize")
    assert dump("model.py:untyped", "f32", "--no-optimize", "int") == expected
    assert dump("model.py:untyped", "--no-optimize", "n=int", "u=f32") == expected


def test_output_runs_alone_and_agrees_with_autodiff(dump, model, folder):
    (folder / "out").mkdir()
    variants = {
        "plain": [],
        "primal": ["--mode", "reverse-with-primal"],
        "halves": ["--mode", "split-with-primal"],
        "naive": ["--mode", "reverse-with-primal", "--no-optimize"],
    }
    for name, words in variants.items():
        assert dump("model.py:energy", *words, "-o", f"out/{name}.py") == ""
    (folder / "model.py").rename(folder / "model.txt")
    script = (
        "import importlib, json, sys, numpy as np\n"
        "for name in sys.argv[1:]:\n"
        "    x, dx = np.array([0.3, 0.5, 0.7]), np.zeros(3)\n"
        "    results = importlib.import_module(name).run(x, dx, 1.25)\n"
        "    print(json.dumps([*x, *dx, *results]))\n"
    )
    done = process("-c", script, *variants, cwd=folder / "out")
    assert done.returncode == 0, done.stderr

    (folder / "model.txt").rename(folder / "model.py")
    x, dx = np.array([0.3, 0.5, 0.7]), np.zeros(3)
    (_, da), value = enzpy.autodiff(
        enzpy.ReverseWithPrimal, model["energy"], Duplicated(x, dx), Active(1.25)
    )
    plain, *others = map(json.loads, done.stdout.splitlines())
    assert plain == pytest.approx([*x, *dx, da], rel=1e-13)
    assert others == [pytest.approx([*x, *dx, value, da], rel=1e-13)] * 3


def run_of(text):
    namespace = {}
    exec(text, namespace)
    return enzpy.settings.override(jit=False)(namespace["run"])


@pytest.mark.parametrize("words", [[], ["Layer(w=f64[:],b=float)"], ["layer=dup:LAYER"]], ids=str)
def test_an_object_is_inferred_spelled_or_named(dump, words):
    d_w = np.zeros(3)
    assert run_of(dump("model.py:at_two", *words))(VECTOR, d_w, 5.0) == (1.0,)
    assert d_w.tolist() == [4, 0, 0]


def test_a_dict_and_a_long_list(dump, model):
    run = run_of(dump("model.py:stacked", "{'x':float,'layers':[Layer(w=f64[:],b=float)]*20}"))
    d_w, d_b = np.zeros(25), np.zeros(25)
    layers = [model["Layer"](np.ones(1), 0.0)] * 25
    assert run(layers=layers, d_layers_w=d_w, d_layers_b=d_b, x=3.0) == (150.0,)
    assert (set(d_w), set(d_b)) == ({9}, {1})


@pytest.mark.parametrize("name", ["LAYER", "LAYER.__call__", "with_layer"])
def test_the_function_may_be_an_object_or_bound_to_one(dump, name):
    assert run_of(dump(f"model.py:{name}"))(3.0) == (3.0,)


@pytest.mark.parametrize("mode", ["reverse", "split", "forward", "hvp"])
def test_growing_lists_and_recursion(dump, mode):
    """With n = 2 it is 3x + 2x**2 + x**3."""
    run = run_of(dump("model.py:series", "--mode", mode))
    found = run(2.0, 1.0, 2) if mode in ("forward", "hvp") else run(2.0, 2)
    assert found == ((16.0,) if mode == "hvp" else (23.0,))


def test_file_imports_its_siblings_and_the_current_directory(dump, folder):
    (folder / "my work").mkdir()
    (folder / "my work/sibling.py").write_text("def cube(x):\n    return x * x * x\n")
    (folder / "my work/top file.py").write_text(
        "from model import square\nfrom sibling import cube\nf = lambda x: cube(square(x))\n"
    )
    assert "sibling.py:2" in dump("my work/top file.py:f", "float")


def test_file_or_module_in_a_package(dump, folder):
    (folder / "pack").mkdir()
    (folder / "pack/__init__.py").write_text("RATE = 2.0\n")
    (folder / "pack/part.py").write_text("from . import RATE\nf = lambda x: RATE * x\n")
    assert dump("pack/part.py:f", "float") == dump("pack.part:f", "float")


def test_file_named_like_an_imported_module(dump, folder):
    (folder / "json.py").write_text("def f(x: float):\n    return x * x\n")
    assert "json.py:2" in dump("json.py:f")
    assert sys.modules["json"] is json


def test_windows_drive_colon():
    assert target.split(r"C:\my work\model.py:Solver.step") == (
        r"C:\my work\model.py",
        ["Solver", "step"],
    )


def test_what_a_script_does_on_import_stays_out_of_the_dump(folder):
    (folder / "noisy.py").write_text(
        "import argparse, os, sys\n"
        "argparse.ArgumentParser().parse_args()\n"
        "print('NOISE'); sys.__stdout__.write('NOISE'); os.write(1, b'NOISE')\n"
        "def f(x: float):\n"
        "    return x * x\n"
        "if __name__ == '__main__':\n"
        "    raise SystemExit(3)\n"
    )
    done = process("-m", "enzpy", "dump", "noisy.py:f")
    assert (done.returncode, done.stderr.count("NOISE")) == (0, 3)
    assert "NOISE" not in done.stdout and "def run(" in done.stdout


def test_output_file_is_relative_to_where_the_command_started(dump, folder):
    (folder / "away").mkdir()
    (folder / "model.py").write_text(f"{MODEL}\nimport os\nos.chdir('away')\n")
    dump("model.py:square", "-o", "out.py")
    assert (folder / "out.py").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model.py", "file.py:function"),
        (r"C:\work\model.py", "file.py:function"),
        ("absent.py:f", "there is no file absent.py"),
        ("absent.part:f", "there is no module absent.part"),
        ("model.py:enrgy", "did you mean `energy`?"),
        ("model.py:Solver.nothing", "has no `Solver.nothing`"),
        ("model.py:NUMBER", "not callable"),
        ("math:sin float", "not a Python or numba function"),
        ("model.py:untyped", "cannot tell the type of `u`, `n`"),
        ("model.py:untyped n=int u=dup", "'u=dup:f64[:,:]'"),
        ("model.py:square y=float", "no parameter `y`"),
        ("model.py:square float x=float", "`x` is given twice"),
        ("model.py:square float float", "too many arguments"),
        ("model.py:variadic active", "needs a type"),
        ("model.py:square x=f65", "`f65` is not a type"),
        ("model.py:square x=dupe:f64", "`dupe` is not an activity"),
        ("model.py:square x=f64[3,:]", "one `:` for each axis"),
        (f"model.py:square x=f64[{':,' * 100}]", "at most 32 axes"),
        ("model.py:square x=f64[:", "write a type such as"),
        ("model.py:square x=", "write a type such as"),
        ("model.py:square x=exit(7)", "write a type such as"),
        ("model.py:square x={w:f64}", "keys are literals"),
        ("model.py:square x=Pair(a=f64)", "has the fields a, n"),
        ("model.py:square x=Layer(**LAYER)", "name each field"),
        ("model.py:square x=[f64]*99999999999", "at most 10,000 items"),
        ("model.py:square x=[[f64]*9999]*9999", "at most 10,000 items"),
        ("model.py:depth", "cannot tell the type of `tree`"),
        ("model.py:at_two --target cuda", "`layer` is or holds a Layer"),
        ("model.py:halving --target cuda", "Write it as a loop"),
        ("model.py:square x=active:f64[:]", "`x` is Active but holds an array"),
        ("model.py:square x=active:int", "pass a float"),
        ("model.py:square --mode sideways", "reverse-with-primal"),
        ("model.py:square --return mixed", "active, const, dup"),
        ("model.py:square --mode forward --return active", "Duplicated or Const"),
        ("model.py:square x=active --mode forward", "for reverse mode"),
        ("model.py:square --mode hessian --return const", "takes no --return"),
        ("model.py:square --mode hvp --width 2", "takes no --width"),
        ("model.py:square --width 0", "from 1 to"),
        ("model.py:square --width 100000", "from 1 to"),
        ("model.py:square x=int --mode hvp", "pass a float"),
        ("model.py:square x=f64[:] --mode hessian", "needs a real scalar result"),
        ("model.py:square x=const --mode jacobian-forward", "holds floats"),
        ("model.py:square x=const --mode hvp", "the first argument"),
        ("model.py:energy a=active --mode hessian", "the first argument"),
        ("model.py:square --ir late", "lowered"),
        ("model.py:square -o absent/out.py", "cannot write"),
        ("model.py:square -o ./model.py", "own file"),
        ("model.py:refused", 'with open("log") as log:'),
    ],
)
def test_mistakes_get_one_message(command, folder, words, message):
    status, out, err = command("dump", *words.split())
    assert (status, out) == (1, "")
    assert err.startswith("enzpy: ") and message in err and "Traceback" not in err
    assert (folder / "model.py").read_text() == MODEL


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("def f(:", "broken.py:2: SyntaxError"),
        ("1 / 0", "broken.py:2: ZeroDivisionError"),
        ("import absent", "broken.py:2: ModuleNotFoundError"),
        ("raise SystemExit(0)", "broken.py:2: it exits"),
    ],
)
@pytest.mark.parametrize("place", ["broken.py", "broken"])
def test_failed_import_names_the_line(command, folder, place, line, message):
    (folder / "broken.py").write_text(f"\n{line}\n")
    status, _, err = command("dump", f"{place}:f")
    assert status == 1 and message in err and err.count("\n") == 1


@pytest.mark.parametrize("words", ["", "dump", "dump model.py:f --fast", "cache", "cache info x"])
def test_usage(command, words):
    status, out, err = command(*words.split())
    assert (status, out) == (2, "") and err.startswith("usage:")


def test_version(command):
    assert command("--version") == (0, f"enzpy {importlib.metadata.version('enzpy')}\n", "")


@pytest.mark.parametrize(
    ("terminal", "no_color", "when", "coloured"),
    [
        (True, "", "auto", True),
        (False, "", "auto", False),
        (True, "1", "auto", False),
        (True, "", "never", False),
        (False, "1", "always", True),
    ],
)
def test_colour(dump, monkeypatch, terminal, no_color, when, coloured):
    plain = dump("model.py:square")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    text = dump("model.py:square", "--color", when)
    assert (text != plain) == coloured and ESCAPE.sub("", text) == plain


def test_file_is_plain_even_from_a_terminal(dump, folder, monkeypatch):
    plain = dump("model.py:square")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    dump("model.py:square", "-o", "out.py")
    assert (folder / "out.py").read_text("utf-8") == plain


def test_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    with contextlib.closing(os.fdopen(writer)) as pipe:
        done = process("-m", "enzpy", "dump", "model.py:square", stdout=pipe)
    assert (done.returncode, done.stderr) == (141, "")


def test_non_ascii_text_in_the_c_locale(folder):
    (folder / "greek.py").write_text("def énergie(θ):\n    return θ * θ\n", "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = process("-m", "enzpy", "dump", "greek.py:énergie", "θ=float", **ascii_only)
    assert done.returncode == 0, done.stderr
    assert "return θ * θ" in done.stdout


def test_explain_measures_when_it_has_values(command):
    status, out, err = command("explain", "model.py:energy", "f64[3]", "0.5", "steps=1000")
    assert (status, err) == (0, "")
    assert "stores 24 kB" in out and "active: x" in out and "For sizes" not in out
    assert "stores 0 B" in command("explain", "model.py:weighted", "0.5", "EYE").out


def test_explain_runs_nothing_on_types(command):
    status, out, _ = command("explain", "model.py:energy", "--memory", "1MB")
    assert status == 0 and "was not run" in out and "checkpointed" in out and "For sizes" in out


def test_explain_reports_what_the_function_raises(command):
    status, _, err = command("explain", "model.py:energy", "f64[2]", "0.5")
    assert status == 1 and "raises IndexError" in err
