"""`print` and exceptions give exactly Python's text."""

import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest

from tests.library.harness import check_refused, define, modes, outcome, run

Point = namedtuple("Point", "x y")
ARGUMENTS = (0.1, -7, np.array([[1.5, 2], [3, 1e-9]], np.float32), Point(np.float64(2), True))
PRINTS = r"""
    import sys

    def f(x, n, a, p):
        print()
        print(x, n, a, p, a[0, 0], a[:, 0], n > 0, a[0, 0] > 0, None, 2**n, 2**-n, 10**30)
        print((x,), [n, a[1, 1], "s"], (), a.shape, a.dtype, np.array(x), x if n > 0 else None)
        print("a", "b", sep="", end="|")
        print(x, n, sep=None, end=f"{n}\n", flush=True)
        print("warning", x, file=sys.stderr)
        print(f"{x:.3e} {n:+05d} {a[0, 1]!r} {x=} {n = :>4} {{}} {x:{-n}.{2}f} {'é'!a} \t{p}")
        print("%d %5.2f %s %r %%" % (n, x, a[0], a[0, 0]), "%s" % x, "%s, %s" % p)
        print("{} {:.1%}".format(n, x), "{1}{0}{1}".format(n, "-"), "=" * 5, "a" + str(x) + "b")
        print(repr(a), str(a[0, 0]), repr("it's"), f"{a.dtype}", np.uint64(2**64 - 1), np.int8(n))
        before = str(a)
        a[0, 0] = 9
        print(before)
"""


def fresh():
    return [x.copy() if isinstance(x, np.ndarray) else x for x in ARGUMENTS]


@modes()
def test_print(capsys):
    f = define(PRINTS)
    f(*fresh())
    expected = capsys.readouterr()
    run(f, *fresh())
    assert capsys.readouterr() == expected


def test_print_in_a_compiled_loop(tmp_path):
    """In a process of its own, as a mistake in handing over the GIL would hang this one."""
    script = tmp_path / "progress.py"
    script.write_text(
        "import enzpy, numpy as np\n"
        "def f(a):\n"
        "    for i in range(len(a)):\n"
        "        print(i, a[i])\n"
        "    return a[0, 0]\n"
        "enzpy.grad(f)(np.eye(2))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=30)
    assert (done.stdout, done.stderr) == ("0 [1. 0.]\n1 [0. 1.]\n", "")


class SolverError(RuntimeError):
    pass


RAISES = [
    "raise ValueError",
    "raise KeyError('it\\'s {x} 100%')",
    "raise ValueError(f'x = {x:.2f}, é', n)",
    "raise SolverError('after %d steps' % n, a[0], (x, None))",
    "raise np.linalg.LinAlgError('singular')",
    "assert x > 1",
    "assert x > 1, a[0, 0]",
    "print(f'{x:d}')",
    "print('%d %d' % (n,))",
    "print(x, sep=n)",
]


@modes()
def test_exceptions():
    branches = "".join(f"    if k == {k}:\n        {line}\n" for k, line in enumerate(RAISES))
    f = define(f"def f(k, x, n, a, p):\n{branches}", SolverError=SolverError)
    for k in range(len(RAISES)):
        found, expected = outcome(run, f, k, *ARGUMENTS), outcome(f, k, *ARGUMENTS)
        assert (type(found), repr(found)) == (type(expected), repr(expected))


@pytest.mark.parametrize("shown", ["(a.dtype,)", "f'{a.dtype!r}'", "'%d' % 10**30"])
def test_text_that_would_differ_is_refused(shown):
    check_refused(f"print({shown})", *ARGUMENTS[2:], match="part of a message")
