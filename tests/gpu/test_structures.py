"""On a GPU, dicts and objects may be used in a function, but do not pass in or out of it."""

import numpy as np
import pytest
from numba import cuda, float64
from numpy.testing import assert_allclose

import enzpy
from enzpy import (
    Active,
    Const,
    Duplicated,
    Forward,
    Reverse,
    ReverseWithPrimal,
    UnsupportedError,
    autodiff,
    autodiff_deferred,
    grad,
    jvp,
    vjp,
)
from tests.gpu.compiling import compile_kernel
from tests.gpu.modes import on_device, on_host
from tests.objects.common import Layer, Point, Spring, power, vec


def stretched(x, a):
    parts = {"spring": Spring(a, 1.0), "ends": [x[0], x[1]]}
    return sum(parts["spring"].k * (end - parts["spring"].rest) ** 2 for end in parts["ends"])


@pytest.mark.on_device
def test_objects_inside_a_function():
    dx, da = grad(stretched, (0, 1))(on_device(vec(2, 4)), 3.0)
    assert_allclose([*on_host(dx), da], [6, 18, 10])


@pytest.mark.on_device
def test_lists_and_named_tuples_pass_and_so_do_constant_settings():
    def f(p, at, options):
        return Point(np.sum(p[0] * p[-1]) * at.x, options["spring"].k)

    arrays = [on_device(vec(n, 1)) for n in range(20)]
    value, pullback = vjp(f, arrays, Point(2.0, 0.0), Const({"spring": Spring(7.0, 0.0)}))
    found, at, _ = pullback(Point(1.0, 1.0))
    assert (type(value), value, at) == (Point, (2.0, 7.0), (1.0, 0.0))
    assert_allclose(list(map(on_host, found)), [[38, 2], *[[0, 0]] * 18, [0, 2]])


@pytest.mark.on_device
def test_a_dict_or_an_object_with_device_arrays_or_derivatives_is_refused():
    x = on_device(vec(1, 2))
    for name, call in [
        ("dict", lambda: grad(lambda p: p["x"][0])({"x": x})),
        ("Layer", lambda: vjp(lambda p: p[0].b, [Layer(x, 1.0)])),
        ("Spring", lambda: jvp(lambda p, x: p.k, (Spring(1.0, 2.0), x), (Spring(1.0, 2.0), x))),
        ("dict", lambda: grad(lambda p, x: p["x"][0] * x[0], 1)({"x": x}, x)),
        ("dict", lambda: autodiff(Reverse, lambda p: 1.0, Duplicated({"x": x}, {"x": x}))),
    ]:
        with pytest.raises(UnsupportedError, match=f"`p` is or holds a {name}.*GPU.\n  Pass its"):
            call()


@pytest.mark.on_device
def test_a_dict_or_an_object_as_the_result_is_refused():
    x = on_device(vec(1, 2))
    for name, f in [("dict", lambda x: {"x": 2 * x}), ("Layer", lambda x: (1, Layer(x, x[0])))]:
        expected = rf"test_structures.py:\d+: .* returns a {name}.*GPU.\n  Return numbers"
        with pytest.raises(UnsupportedError, match=expected):
            vjp(f, x)
        with pytest.raises(UnsupportedError, match=expected):
            enzpy.source(Forward, f, Duplicated(x, enzpy.make_zero(x)))


def changing(x, items):
    items[0] = x[0]
    return x[0]


def halving(x):
    return x if x < 1 else halving(x / 2)


def positive(x):
    return sum([each for each in x if each > 0][1:])


@pytest.mark.on_device
def test_an_integer_that_decides_a_recursion_or_a_list_is_compiled_in():
    slopes = grad(lambda x, n: power(x[0], n) + sum([x[0] ** k for k in range(n)][1:]))
    found = [on_host(slopes(on_device(vec(2)), n))[0] for n in (3, 4, 3)]
    assert_allclose(found, [12 + 5, 32 + 17, 12 + 5])


@pytest.mark.on_device
def test_what_the_data_decide_and_changes_to_a_list_are_refused_with_the_line():
    x = on_device(vec(1, 2))
    with pytest.raises(UnsupportedError, match=r"(?s)structures.py:\d+: .*Write it as a loop"):
        grad(lambda x: halving(x[0]))(x)
    with pytest.raises(UnsupportedError, match=r"test_structures.py:\d+: .*list"):
        grad(positive)(x)
    with pytest.raises(UnsupportedError, match=r"test_structures.py:\d+: .*GPU"):
        autodiff(Reverse, changing, Duplicated(x, enzpy.make_zero(x)), Const([1.0]))


on_thread = cuda.jit(device=True)(stretched)


@cuda.jit
def slopes(x, out):
    i = cuda.grid(1)
    out[i] = autodiff_deferred(Reverse, on_thread, Const(x), Active(out[i]))[0][1]


def check_slopes():
    out = np.ones(2)
    slopes[1, 2](vec(2, 4), out)
    assert_allclose(out, 10)


def test_objects_inside_a_device_function(device):
    device(check_slopes)
    assert compile_kernel(slopes.py_func, (float64[::1], float64[::1])).spilled_bytes == 0


@cuda.jit(device=True)
def as_an_object(a):
    return Spring(a, a)


@cuda.jit
def returning(x):
    autodiff_deferred(ReverseWithPrimal, as_an_object, Active(x[0]))


@cuda.jit
def passing(x):
    autodiff_deferred(Reverse, on_thread, Active([x[0], x[1]]), Const(1.0))


@pytest.mark.simulated
def test_structures_do_not_pass_inside_a_kernel():
    with pytest.raises(UnsupportedError, match="returns a Spring.*inside a kernel"):
        returning[1, 1](vec(1, 2))
    with pytest.raises(UnsupportedError, match="`x` is or holds a list.*inside a kernel"):
        passing[1, 1](vec(1, 2))


raised = cuda.jit(device=True)(power)


@cuda.jit
def recursing(x):
    x[0] = autodiff_deferred(Reverse, raised, Active(x[0]), Const(len(x)))[0][0]


def check_recursing():
    with pytest.raises(UnsupportedError, match="the value of `n` decides"):
        recursing[1, 1](vec(1, 2, 3))


def test_a_depth_that_differs_between_calls_is_refused_inside_a_kernel(simulator):
    simulator(check_recursing)
    with pytest.raises(UnsupportedError, match="the value of `n` decides"):
        compile_kernel(recursing.py_func, (float64[::1],))


def test_compiling_a_kernel_refuses_an_object_as_the_result():
    with pytest.raises(UnsupportedError, match="returns a Spring.*inside a kernel"):
        compile_kernel(returning.py_func, (float64[::1],))
