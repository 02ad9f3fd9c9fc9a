"""What a row of the table cannot say: slopes at kinks, when code is compiled, and refusals."""

import itertools

import numpy as np
import pytest

import enzpy
from tests.api import conftest
from tests.library.harness import check_function, define, function_of, modes, run

NAN, INF = np.nan, np.inf
builds = conftest.builds


def numbers(*shape):
    return np.sin(1.0 + np.arange(np.prod(shape, dtype=int))).reshape(shape)


@pytest.mark.parametrize(
    "expression, at, slope",
    [
        ("a.max()", [2, 1, 2, 2], [1 / 3, 0, 1 / 3, 1 / 3]),
        ("a.min(0)", [[1, 5], [1, 4]], [[0.5, 0], [0.5, 1]]),
        ("a.max(1)", [[1, 1], [3, 4]], [[0.5, 0.5], [0, 1]]),
        ("a.max()", [INF, 1, INF], [0.5, 0, 0.5]),
        ("a.max()", [1, NAN, 2], [0, 1, 0]),
        ("a.max(initial=2.0)", [2, 1], [0.5, 0]),
        ("a[1:].max(initial=a[0])", [2, 2, 2], [1 / 3] * 3),
        ("a.max(where=[True, False, True], initial=0)", [2, 2, 2], [0.5, 0, 0.5]),
        ("a.max(where=False, initial=0)", [2, 2], [0, 0]),
        ("np.fmin.reduce(a)", [1, NAN, 1, 1], [1 / 3, 0, 1 / 3, 1 / 3]),
        ("np.maximum.accumulate(a)", [1, 1, 1, 2], [11 / 6, 5 / 6, 1 / 3, 1]),
        ("np.maximum(a, a[::-1] * 1)", [1, 1], [1, 1]),
        ("np.clip(a, 0, 1)", [0, 0.5, 1, 2], [0.5, 1, 0.5, 0]),
        ("np.abs(a)", [0, -1], [0, -1]),
        ("a.prod()", [2, 0, 3], [0, 6, 0]),
        ("a.prod()", [2, 0, 0], [0, 0, 0]),
        ("a.std()", [2, 2], [0, 0]),
        ("np.linalg.norm(a, axis=1)", [[0, 0], [3, 4]], [[0, 0], [0.6, 0.8]]),
        *((f"np.linalg.norm(a, {p})", [0, 0], [0, 0]) for p in (None, 1, 3, 0.5, "np.inf")),
        ("np.linalg.norm(a, np.inf)", [-2, 1, 2], [-0.5, 0, 0.5]),
        ("np.linalg.norm(a, 3)", [0, 2], [0, 1]),
        ("np.where(a > 0, np.sqrt(a), 0)", [-1, 0, 4], [0, 0, 0.25]),
        ("np.log(a, out=np.zeros(2), where=a > 0)", [0, 4], [0, 0.25]),
        ("np.sum(np.log(a), where=a > 0)", [0, 4], [0, 0.25]),
        ("(np.array([[INF, 1], [2, 3]]) @ a)[1]", [1, 1], [2, 3]),
        ("(np.array([[NAN, 1], [2, 3]]) @ a)[1]", [[1, 1], [1, 1]], [[2, 2], [3, 3]]),
    ],
)
def test_slope_at_a_kink(expression, at, slope):
    f = function_of(f"np.sum({expression})", 1, NAN=NAN, INF=INF)
    np.testing.assert_allclose(enzpy.grad(f)(np.array(at, float)), slope, 1e-14)


@modes("optimised", "compiled")
def test_a_new_pattern_of_broadcasting_does_not_recompile(builds):
    f = function_of("np.sum(np.sin(a) * b + a)", 2)
    slopes = enzpy.grad(f, (0, 1))
    shapes = [(2, 3), (1, 3), (2, 1), (1, 1)]
    for first, second in [*itertools.product(shapes, shapes), ((0, 3), (1, 1)), ((5, 1), (1, 7))]:
        a, b = numbers(*first), numbers(*second) + 1
        whole = np.broadcast_arrays(np.cos(a) * b + 1, np.sin(a))
        for found, x, terms in zip(slopes(a, b), (a, b), whole, strict=True):
            spread = tuple(axis for axis in range(2) if x.shape[axis] == 1)
            np.testing.assert_allclose(found, terms.sum(spread, keepdims=True), 1e-13, strict=True)
    with pytest.raises(ValueError, match="broadcast"):
        slopes(numbers(2, 3), numbers(3, 3))
    assert len(builds) == 1


@pytest.mark.parametrize(
    "expression",
    [
        "a.reshape(b, -1) @ a.reshape(-1, b)",
        "a[:b].sum(0) + a[b:, ::b].max()",
        "a[a > 0.1 * b]",
        "np.einsum('ij,kj', a, a[:b]).var(ddof=b - 1)",
        "np.linalg.norm(a, b, axis=1)",
        "np.cross(a.reshape(-1, 3), a[b, :3] * 2)",
        "np.kron(a[:b], np.ones(b))",
        "sum(a[:b])",
        "a[:b, :, None].squeeze(-1)",
    ],
)
def test_new_sizes_do_not_recompile(expression, builds):
    rows = [(numbers(2 * b, 3 * b), b) for b in (2, 3, 1, 4)]
    f = function_of(expression, 2)
    for row in rows:
        np.testing.assert_allclose(run(f, *row), f(*row), 1e-13, 1e-15, strict=True)
    assert len(builds) == 1


@pytest.mark.parametrize(
    "expression, choices",
    [
        ("a.max(b)", [0, 2, -2, None, (0, 1), (2, 0), np.int64(1)]),
        ("a.max(b - 1 if b else a.ndim - 1)", [0, 1, 2]),
        ("a.max(1, keepdims=b)", [False, True]),
        ("a.transpose(b)", [(0, 2, 1), (1, 0, 2), [2, 0, 1]]),
        ("np.squeeze(b)", [numbers(1, 2), numbers(2, 1), numbers(3, 2), numbers(1, 1)]),
        ("np.cross(b, b[::-1])", [numbers(2, 3), numbers(4, 2)]),
        ("np.einsum(b, a)", ["ijk->kji", "ijk->jik"]),
        ("np.linalg.norm(a[0, :2, :2], b)", [1, -1, INF]),
    ],
)
def test_a_value_that_decides_a_type_may_change_between_calls(expression, choices, builds):
    f, rows = function_of(expression, 2), [(numbers(2, 3, 4), choice) for choice in choices]
    check_function(f, rows, ulps=2)
    compiled = len(builds)
    check_function(f, rows, ulps=2)
    assert len(builds) == compiled


def test_a_shape_that_is_passed_in_may_hold_an_unknown(builds):
    shapes = [(4, 6), (-1, 4), (4, -1), (5, 5), (-1, 5), (-1, -1), (0, -1), (-1, 2**62)]
    rows = [(numbers(size), shape) for size in (24, 0) for shape in shapes]
    check_function(function_of("a.reshape(b)", 2), rows)
    assert len(builds) == 1


def test_an_axis_may_be_a_default_or_a_global():
    f = define(
        """
        def centred(x, axis=-1):
            return x - x.max(axis, keepdims=True)
        def f(x, axis=0):
            return (centred(x, axis) * centred(x).min(AXIS)[0])[0, 1]
        """,
        AXIS=0,
    )
    x, value = numbers(3, 3), enzpy.value_and_grad(f)
    for first, inner, outer in itertools.product((0, 1), repeat=3):
        f.__defaults__, f.__globals__["AXIS"] = (first,), outer
        f.__globals__["centred"].__defaults__ = (inner,)
        assert (value(x)[0], value(x, axis=1 - first)[0]) == (f(x), f(x, 1 - first))


@modes("optimised", "compiled")
def test_arguments_that_overlap_are_read_before_they_are_written():
    f = define("def f(a, b):\n    a += b * 2\n    a[:] = b")
    for first, second in itertools.product([slice(0, 40), slice(1, 41)], repeat=2):
        ours, theirs = numbers(41), numbers(41)
        run(f, ours[first], ours[second])
        f(theirs[first], theirs[second])
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    "expression, words",
    [
        ("np.linalg.eig(a)", "`numpy.linalg.eig`"),
        ("np.add(a, a, order='F')", "`order` of `numpy.add`"),
        ("np.add.outer(a, a, order='F')", "`order` of `np.add.outer`"),
        ("np.einsum('ii', a, casting='no')", "`casting` of `numpy.einsum`"),
        ("a.tobytes()", "`.tobytes`"),
        ("a.sum(int(a[0, 0]))", "an axis must be known"),
        ("a.astype(np.float16)", "float16"),
        ("a.ravel('K')", "`order='K'`"),
        ("a[a[0] > 0].squeeze()", "whether a computed length is 1"),
        ("a.reshape(int(a[0, 0]) - 1)", "a computed length of -1"),
    ],
)
def test_a_refusal_names_its_cause_and_its_line(expression, words):
    with pytest.raises(enzpy.UnsupportedError, match=r"\.py:2: ") as caught:
        run(function_of(expression, 1), np.array([[0.5, -1], [2, 3]]))
    assert words in str(caught.value).splitlines()[0]
    assert expression in str(caught.value)


@pytest.mark.parametrize("order", "CF")
def test_a_reshape_that_turns_out_to_split_axes_is_a_view(order):
    source = """
    def f(m, rows):
        parts = m.reshape(rows, 2, -1)
        parts[1, 1] = 7.0
        return m
    """
    check_function(define(source), [(np.ones((3, 4), order=order), 3)])


def test_a_fresh_array_does_not_disturb_an_earlier_reshape():
    source = """
    def f(m):
        for _ in range(2):
            m = 0.5 * m.T.reshape(m.shape)
        return m
    """
    check_function(define(source), [(np.arange(6.0).reshape(2, 3),)])


def test_ties_in_ufunc_at_share_evenly():
    source = """
    def f(x):
        best = np.full(2, -np.inf)
        np.maximum.at(best, [0, 0, 1, 0, 0], x)
        return best.sum()
    """
    found = enzpy.grad(define(source))(np.array([2.0, 2.0, 5.0, 1.0, 2.0]))
    np.testing.assert_allclose(found, [1 / 3, 1 / 3, 1, 0, 1 / 3])


def test_an_input_may_decide_a_rank():
    source = """
    def f(x, mode):
        if x.shape[1] == 1:
            x = x[:, 0]
        return x * (x if mode > 1 else 2.0)
    """
    rows = [
        (np.arange(n * k + 0.0).reshape(n, k), m) for n, k, m in ((3, 1, 0), (3, 2, 2), (2, 4, 0))
    ]
    check_function(define(source), rows)


def test_vectorize_outside_the_function():
    kinked = define("def f(x, k):\n    return x * k if x > 0 else -x\n")
    names = {"plain": np.vectorize(kinked), "single": np.vectorize(kinked, otypes=[np.float32])}
    f = function_of("plain(a, b), single(a, b)", 2, **names)
    check_function(f, [(np.array([[1.5, -2.0], [0.25, 3.0]]), 2.0)])
