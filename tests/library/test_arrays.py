"""Making arrays, storing into them and taking views of them."""

import itertools
import math

import numpy as np
import pytest

from tests.library.harness import (
    cases,
    check,
    check_function,
    check_refused,
    define,
    function_of,
    grid,
    modes,
    run,
)

MATRIX = np.arange(12.0).reshape(3, 4) - 3.5
LAYOUTS = [MATRIX, np.asfortranarray(MATRIX), np.arange(24.0).reshape(3, 8)[:, ::2]]
CREATION = {
    "constant": """np.zeros(a), np.ones((a, 2), int), np.zeros([2, a], np.float32, "F"),
        np.zeros(()), np.empty((a, 0), bool), np.ones(a, dtype="uint8"), np.empty(a).shape""",
    "full": """np.full(a, 2), np.full((2, a), 1.5), np.full(a, True), np.full(a, np.float32(0.1)),
        np.full(a, -2.7, int), np.full((a, 2), (1, 2.5)), np.full(a, -0.0), np.full(a, 0.5, bool),
        np.full(a, np.int64(300), np.int8)""",
    "diagonal": """np.eye(a), np.eye(a, 2, -1), np.eye(2, a, k=1, dtype=int), np.eye(a, k=7),
        np.identity(a, bool), np.diag(np.arange(a), -1), np.diag((1.0, a))""",
    "triangle": "np.tri(a), np.tri(a, 2, -1, int), np.tri(2, a, k=1, dtype=bool)",
    "nested": """np.array(a), np.array([a, 2.5]), np.array(((1, a), [3, True])), np.array([]),
        np.array([[], []]), np.array([np.float32(1), a]), np.asarray([a, 1.9], dtype=np.int16),
        np.array([np.ones(2, np.float32), (a, 1)]), np.array([True, False]), np.copy((a,))""",
    "arange": """np.arange(a), np.arange(2, a), np.arange(a, -4, -3), np.arange(0, a, 0.1),
        np.arange(a, dtype=np.float32), np.arange(0.5, a, 1.5, int), np.arange(stop=a),
        np.arange(2**60, 2**60 + a), np.arange(np.float32(a)), np.arange(np.int8(a)),
        np.arange(0, a, math.inf), np.arange(-0.0, a)""",
    "linspace": """np.linspace(0, 1, a), np.linspace(-1, 0.3, a, endpoint=False), np.linspace(a, 7),
        np.linspace(-5, 5, a, dtype=int), np.linspace(np.float32(0.1), 1, a),
        np.linspace(np.uint8(9), np.uint8(2), a), np.linspace(0, 0.7, a + 2, retstep=True)""",
}


@cases("name", zip(CREATION), zip(["constant", "diagonal", "arange"]))
def test_creation(name):
    check(f"({CREATION[name]})", (-1,), (0,), (1,), (3,), (7,))


@pytest.mark.parametrize(
    "expression",
    [
        "np.array([[1, 2], [3]])",
        "np.array([np.ones(2), np.ones(a)])",
        "np.array([a * 100], np.int8)",
        "np.full(2, a * 100, np.int8)",
        "np.arange(0, 1, a - 3)",
        "np.arange(a * math.nan)",
        "np.arange(a * math.inf)",
        "np.zeros(a, dtype='nonsense')",
        "np.zeros(a, order='X')",
        "np.array([a], copy=False)",
        "np.diag(np.ones((a, a, a)))",
        "np.finfo(int).eps",
        "np.finfo(np.float32).eps, np.iinfo(np.int16).max, np.finfo(float).tiny",
    ],
)
def test_odd_creation(expression):
    check(expression, (3,))


@cases("which", zip(range(3)), [(1,)])
def test_copies_keep_values_and_layout(which):
    forms = """np.zeros_like(a), np.ones_like(a, int), np.full_like(a, 2.5), a.copy(), np.copy(a),
        np.ones_like(a, shape=(2, 5)), np.array(a, order="F"), a.astype(np.float32), a.astype(int),
        a.astype(bool), np.array(a.T), np.zeros_like(a.T), np.array([[1, 2], [3, 4]], order="f"),
        np.eye(2, order="F"), np.float32(a), a.copy("F"), np.asarray(a, np.int8, "F")"""
    f = function_of(f"({forms})", 1)
    check_function(f, [(LAYOUTS[which],)])
    layouts = [
        [x.flags.f_contiguous for x in xs] for xs in (run(f, LAYOUTS[which]), f(LAYOUTS[which]))
    ]
    assert which == 2 or layouts[0] == layouts[1]  # arbitrary strides are not known in advance


@pytest.mark.parametrize("source", ["a", "a.T", "a[1:]", "a[:, :b]", "a[b]", "a[:b, 1]", "a[::b]"])
def test_a_contiguous_array_is_shared_and_any_other_is_copied(source):
    f = define(f"""
        def f(a, b):
            x, y = np.ascontiguousarray({source}), np.asfortranarray({source})
            x[0] = 50.0
            y[-1] = 60.0
            return x, y
    """)
    check_function(f, list(itertools.product(LAYOUTS[:2], [1, 2])))


def test_sharing_by_conversions():
    f = define("""
        def f(a):
            np.asarray(a)[0, 0] = 9.0
            a.astype(float, copy=False)[0, 1] = 8.0
            a.astype(float)[0, 2] = 7.0
            np.array(a, copy=None)[1, 0] = 6.0
            np.asarray(a, np.float32)[1, 1] = 5.0
            diagonal = np.diag(a, 1)
            a[2].fill(4)
            return diagonal, np.diag(a, -5), np.ascontiguousarray(2.0), np.size(a), np.shape(a.T)
    """)
    check_function(f, [(MATRIX,)])
    check("np.ascontiguousarray(a)", (LAYOUTS[2],))


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e19])
def test_a_cast_that_depends_on_the_processor_is_refused(value):
    check_refused("a.astype(np.uint64)", np.array([value]), match="too large")


STORE = """
    def f(a, b, c):
        if c == 0:
            a[0] = b
        elif c == 1:
            a[1:] = b
        elif c == 2:
            a[:] = (1, b)
        else:
            a.fill(b)
"""


@cases(
    "dtype, type_",
    [
        *itertools.product([np.int8, np.uint8, np.int64], [int, float, np.float64, np.uint64]),
        *itertools.product([np.bool_, np.float32], [int, float]),
        (np.int8, np.uint8),
        (np.uint64, np.int8),
        (np.uint32, bool),
    ],
    [(np.int8, float), (np.bool_, float), (np.float32, int)],
)
def test_stores_convert(dtype, type_):
    values = [x for (x,) in grid(type_)]
    if np.dtype(dtype).kind in "iu" and issubclass(type_, float):  # these are refused
        unchecked = np.dtype(dtype).kind == "u" and type_ is not float
        values = [x for x in values if abs(x) < 2**31 or not (unchecked or math.isfinite(x))]
    rows = itertools.product([np.zeros(2, dtype)], values, range(4))
    check_function(define(STORE), list(rows))


@modes()
def test_slices_with_any_bounds():
    forms = "a[b:c], a[b:], a[:c], a[b:c:2], a[b:c:-1], a[b::-3], a[b:c:d], a[::d], a[b:][::d][:c]"
    bounds = [-(2**63), -9, -2, 0, 1, 5, 2**63 - 1]
    steps = [-(2**63), -2, 0, 1, 3, 2**63 - 1]
    check(forms, *itertools.product([np.arange(5.0)], bounds, bounds, steps))


def test_a_slice_bound_may_be_none_on_one_path():
    check("a[1 : -b if b else None]", (np.arange(5), 0), (np.arange(5), 2))


@cases("which", zip(range(3)), [(2,)])
def test_views(which):
    forms = """a[b], a[b][1], a[:, b], a[b, ::-1], a[..., b], a[None, b], a.T[b], a[1:, 1:][b, b],
        a[b, b, ...], a[()], a[:, None, 1:3].shape, a[np.uint8(1), np.array(b)]"""
    check(f"({forms})", *((LAYOUTS[which], b) for b in (-4, -1, 0, 1, 3)))


@pytest.mark.parametrize(
    "statement",
    [
        "a[1:] = a[:-1]",
        "a[:, ::-1] = a",
        "a[:3, :3] = a[:3, :3].T",
        "a[:] = a[b]",
        "a[:, :b] = a[:, 3:]",
        "a[0, :b] = (1, 2)",
        "a[0] = a[1:b]",
        "a[0] = [[1, 2, 3, 4]]",
        "a[:b] = [[1], [2]]",
        "a[...] = np.array(b)",
        "a[0, b] = np.array(7)",
        "a[0, 0, 0] = 1",
        "a[0], a[b] = a[b], a[0]",
        "a[b, b] //= 2",
        "np.diag(a)[0] = 1",
    ],
)
def test_assignment(statement):
    f = define(f"def f(a, b):\n    {statement}\n")
    check_function(f, [(MATRIX, b) for b in (0, 1, 2, 3)])


@modes()
def test_arrays_of_no_dimensions():
    f = define("""
        def f(a):
            a[()] = a * 2 + a[()]
            a += 1
            b = np.array(a)
            b[...] = math.sin(0) - a
            return a + 1, b, a.shape, a.size, a.ndim, int(a), bool(a), np.sqrt(a), a[None], a[...]
    """)
    check_function(f, [(np.array(1.5, np.float32),)])
