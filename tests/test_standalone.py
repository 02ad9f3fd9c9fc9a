"""The function `run`, at the end of a printed module, gives the numbers that the API gives."""

import ast
import inspect
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import enzpy
from enzpy import (
    Active,
    ArgumentError,
    BatchDuplicated,
    Const,
    Duplicated,
    Forward,
    ForwardWithPrimal,
    Reverse,
    ReverseWithPrimal,
    autodiff,
)
from enzpy.api.copies import request_for_copies
from enzpy.api.inspection import text_of
from enzpy.marks.annotations import ReverseSplitWidth, ReverseSplitWithPrimal
from tests.objects.common import Layer, Spring, power, sum_of_powers, vec

WEIGHTS = np.array([0.5, -np.inf, 2.5])


def mixing(x, a, scratch):
    """`scratch` needs a hidden shadow."""
    for i in range(3):
        scratch[i, 1] = math.sin(a * x[i]) * max(WEIGHTS[i], 1.0)
    for i in range(3):
        x[i] = scratch[i, 1] * scratch[i - 1, 1]
    return x[0] * x[1] + x[2]


def spreading(x, a, scratch):
    return mixing(x, a, scratch), 3, a * x


def shifting(x, y):
    for i in range(len(x)):
        x[i] *= y[i]
    return x[0] * y[0]


@pytest.fixture(autouse=True)
def uncompiled():
    with enzpy.settings.override(jit=False):
        yield


def load(text):
    namespace = {}
    exec(text, namespace)
    return namespace["run"]


def point(order="C"):
    return np.array([0.3, 0.5, 0.7]), 1.25, np.zeros((3, 2), order=order)


def directions(width, size=3):
    return tuple(np.random.default_rng(0).normal(size=(width, size)).copy())


def assert_same(got, expected):
    if isinstance(expected, tuple):
        assert isinstance(got, tuple) and len(got) == len(expected)
        for pair in zip(got, expected, strict=True):
            assert_same(*pair)
    else:
        assert_allclose(got, expected, rtol=1e-13, strict=True)


def test_forward():
    x, a, scratch = point()
    args = Duplicated(x, *directions(1)), Duplicated(a, 0.5), Const(scratch)
    run = load(enzpy.source(ForwardWithPrimal, spreading, *args))
    (first, _, last), value = autodiff(ForwardWithPrimal, spreading, *args)
    (x, a, scratch), (x_dot,) = point(), directions(1)
    assert_same(run(x, x_dot, a, 0.5, scratch), (*value, first, last))
    assert_same((x, x_dot), (args[0].val, args[0].dval))
    assert "the value, then the tangent" in run.__doc__ and "`x_dot` is written" in run.__doc__


@pytest.mark.parametrize(("order", "jit"), [("C", False), ("F", False), ("F", True)])
def test_forward_batch(order, jit):
    (x, a, scratch), a_dot = point(order), (1.0, 0.0, -2.0)
    args = BatchDuplicated(x, directions(3)), BatchDuplicated(a, a_dot), Const(scratch)
    run = load(enzpy.source(Forward, mixing, *args))
    expected = autodiff(Forward, mixing, *args)
    (x, a, scratch), x_dot = point(order), directions(3)
    with enzpy.settings.override(jit=jit):
        assert_same((run(x, x_dot, a, a_dot, scratch), x_dot), (expected, args[0].dval))
    assert "a tuple of 3" in run.__doc__


@pytest.mark.parametrize("mode", [ReverseWithPrimal, ReverseSplitWidth(ReverseSplitWithPrimal, 3)])
def test_reverse_batch(mode):
    (x, a, scratch), seeds = point(), (1.0, 2.0, -3.0)
    args = BatchDuplicated(x, directions(3)), Active(a), Const(scratch)
    run = load(enzpy.source(mode, mixing, *args))
    (_, d_a, _), value = autodiff(ReverseWithPrimal, mixing, *args, seed=seeds)
    (x, a, scratch), d_x = point(), directions(3)
    assert_same((run(x, d_x, a, scratch, seeds), d_x), ((value, d_a), args[0].dval))


@pytest.mark.parametrize("mode", [Forward, Reverse], ids=repr)
def test_batch_of_overlapping_arguments(mode):
    def arguments():
        whole, shadows = np.arange(1.0, 5.0), directions(3, 4)
        parts = slice(1, None), slice(-1)
        return shadows, [BatchDuplicated(whole[p], tuple(s[p] for s in shadows)) for p in parts]

    expected, args = arguments()
    run = load(enzpy.source(mode, shifting, *args))
    outcome = autodiff(mode, shifting, *args)
    got, (x, y) = arguments()
    assert_same(run(x.val, x.dval, y.val, y.dval), outcome if mode.forward else ())
    assert_same(got, expected)


def printed(f, args, active, **options):
    return load(text_of(f, args, request_for_copies(active, **options)))


def test_hvp():
    run = printed(mixing, point(), [True, False, False], method="hvp")
    x, a, scratch = point()
    expected = enzpy.hvp(mixing, x, *directions(1), a, scratch)
    assert_same(run(x, *directions(1), a, scratch), (expected,))
    assert "`x`, `scratch` are unspecified" in run.__doc__


def test_hvp_of_a_scalar_and_an_array():
    def f(p):
        return p[0] ** 3 * np.sum(p[1] ** 2)

    a, x, (v,) = 2.0, point()[0], directions(1)
    run = printed(f, [(a, x)], [True], method="hvp")
    assert_same(run(a, 0.5, x, v), enzpy.hvp(f, (a, x), (0.5, v)))


@pytest.mark.parametrize("width", [1, 2, 3])
def test_hessian(width):
    run = printed(mixing, point("F"), [True, False, False], method="hvp", width=width, matrix=True)
    assert_same(run(*point("F")), (enzpy.hessian(mixing, *point("F")),))


def test_hessian_of_overlapping_arguments():
    def views():
        whole = np.arange(1.0, 5.0)
        return whole[1:], whole[:-1]

    run = printed(shifting, views(), [True, False], method="hvp", width=2, matrix=True)
    assert_same(run(*views()), (enzpy.hessian(shifting, *views()),))


@pytest.mark.parametrize("method", ["forward", "reverse"])
def test_jacobian(method):
    options = {"with_primal": True, "method": method, "width": 3, "matrix": True}
    run = printed(spreading, point(), [True, True, False], **options)
    x, a, scratch = point()
    by_x, by_a, _ = enzpy.jacobian(Forward, spreading, x, a, Const(scratch))
    matrix = np.column_stack([np.vstack(by_x[::2]), np.hstack(by_a[::2])])
    assert_same(run(*point()), (*spreading(*point()), matrix))
    assert "a column for each float of `x`, `a`" in run.__doc__


def test_complex_numbers_are_pairs():
    def f(z, w):
        return np.sum(z * z) * w

    z, dz, w = np.array([1 + 2j, 3 - 1j]), np.zeros(2, complex), 0.5 + 2j
    args = Duplicated(z, dz), Active(w)
    run = load(enzpy.source(ReverseWithPrimal, f, *args))
    (_, dw), value = autodiff(ReverseWithPrimal, f, *args, seed=2 - 1j)
    d_parts = np.zeros((2, 2))
    got = run(z.view(float).reshape(2, 2), d_parts, w.real, w.imag, 2.0, -1.0)
    assert_same(got, (value.real, value.imag, dw.real, dw.imag))
    assert_same(d_parts.view(complex).ravel(), dz)
    assert "complex number" in run.__doc__


def test_result_that_is_an_int_or_a_float():
    run = load(enzpy.source(ReverseWithPrimal, lambda a: a * a if a > 0 else 7, Active(1.0)))
    assert (run(3.0), run(-3.0)) == ((9.0, 6.0), (7, 0.0))


def test_shadows_of_the_wrong_shape_are_refused():
    x, a, scratch = point()
    run = load(enzpy.source(Reverse, mixing, Duplicated(x, x.copy()), Const(a), Const(scratch)))
    with pytest.raises(ArgumentError, match=r"`d_x` must have shape \(3,\)"):
        run(x, np.zeros(2), a, scratch)
    args = BatchDuplicated(x, directions(2)), Const(a), Const(scratch)
    run = load(enzpy.source(Reverse, mixing, *args))
    with pytest.raises(ArgumentError, match="`d_x` must be a tuple of 2"):
        run(x, directions(3), a, scratch)
    with pytest.raises(ArgumentError, match="each of `d_x` must have shape"):
        run(x, directions(2, 4), a, scratch)
    with pytest.raises(ArgumentError, match="`seed` must be a tuple of 2"):
        run(x, directions(2), a, scratch, 1.0)


@pytest.mark.parametrize("jit", [False, True])
def test_the_caller_passes_its_own_python_objects(jit):
    def f(a, rng):
        return a * rng.normal() * float(np.polynomial.Legendre.basis(2)(0.5))

    run = load(enzpy.source(Reverse, f, Active(1.0), Const(np.random.default_rng(0))))
    with enzpy.settings.override(jit=jit):
        got = run(2.0, argument_1_normal=np.random.default_rng(1).normal)
    assert_same(got, (f(1.0, np.random.default_rng(1)),))


def with_shadow(value):
    return Duplicated(value, enzpy.make_zero(value))


def summary(run):
    return " ".join(run.__doc__.split())


def test_dicts_and_objects_are_taken_apart_in_the_order_of_the_arguments():
    def f(p, a):
        return p["layer"](a) * p['the "scale"']

    p = {'the "scale"': 2.0, "layer": Layer(vec(1, 2), 3.0), "unread": 1.0}
    run = load(enzpy.source(Reverse, f, with_shadow(p), Active(1.0)))
    assert list(inspect.signature(run).parameters) == ["w", "d_w", "b", "thescale", "a", "seed"]
    d_w = np.zeros(2)
    assert_same((run(vec(1, 2), d_w, 3.0, 2.0, 5.0), d_w), ((12.0, 84.0, 60.0), vec(50, 50)))
    assert "`w` is `p['layer'].w`" in summary(run) and """`p['the "scale"']`""" in summary(run)


def test_a_long_list_is_passed_whole():
    def f(layers):
        return sum(layer(2.0) for layer in layers)

    def layers(count, dtype=float):
        return [Layer(np.ones(1 + n % 2, dtype), float(n)) for n in range(count)]

    run = load(enzpy.source(ReverseWithPrimal, f, with_shadow(layers(20))))
    d_w, d_b = np.zeros(45), np.zeros(30)
    assert_same(run(layers(30), d_w, d_b), (f(layers(30)),))
    assert_same((d_w, d_b), (np.full(45, 4.0), 2.0 * np.arange(30)))
    assert "all of `layers[:].w`" in summary(run)
    with pytest.raises(ArgumentError, match=r"`d_layers_w` must have shape \(30,\)"):
        run(layers(20), d_w, d_b)
    for wrong in (layers(2), layers(30, np.float32), [1.0] * 30):
        with pytest.raises(ArgumentError, match="`layers` must have 17 or more items"):
            run(wrong, d_w, d_b)


@pytest.mark.parametrize("count", [20, 2000])
def test_a_long_list_from_outside_is_passed_only_if_it_is_large(count):
    table = [float(n) for n in range(count)]
    run = load(enzpy.source(Reverse, lambda a, n: a * table[n], Active(1.0), Const(0)))
    assert_same(run(2.0, -1, **({"table": table} if count > 1000 else {})), (count - 1.0,))


@pytest.mark.parametrize("jit", [False, True])
def test_growing_lists_and_recursion(jit):
    def f(a, n):
        return sum_of_powers(a, n) + power(a, n)

    run = load(enzpy.source(ReverseWithPrimal, f, Active(1.0), Const(1)))
    with enzpy.settings.override(jit=jit):
        assert_same((run(2.0, 3), run(1.0, 100)), ((22.0, 29.0), (101.0, 5150.0)))


def test_a_structured_result_is_flattened():
    def f(a, n):
        return {"all": [Spring(a * k, a) for k in range(n)], "way": "up" if n > 5 else "down"}

    run = load(enzpy.source(ReverseWithPrimal, f, Active(1.0), Const(1)))
    k, rest, way, d_a = run(2.0, 3, vec(1, 1, 1), vec(0, 0, 10))
    assert_same((k, rest, d_a), (vec(0, 2, 4), vec(2, 2, 2), 13.0))
    parts = "`result['all'][:].k`, `result['all'][:].rest`, `result['way']` as an index into"
    assert ast.literal_eval(summary(run).split(parts)[1].split(".")[0].strip())[way] == "down"


def test_a_field_that_is_replaced():
    def f(layer):
        layer.b = layer.b**2

    layer, d_final = Layer(vec(1), 3.0), vec(10)
    run = load(enzpy.source(Reverse, f, with_shadow(layer)))
    assert_same((run(3.0, d_final, argument_0=layer), layer.b), ((60.0,), 9.0))
    assert "final value of `layer.b`" in summary(run) and "`argument_0` is `layer`" in summary(run)
