import collections
import copy
import dataclasses
import functools
import inspect
import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cloudpickle
import dask
import joblib
import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import enzpy
from enzpy import Active, Duplicated, grad, value_and_grad
from enzpy.interop import hess, hessp, jac
from tests.interop.programs import Spring, cubes, decorated, products, with_a_rule

X = np.array([1.0, 2.0])
ROOT = Path(__file__).parents[2]
CASES = {
    "grad": (lambda: grad(cubes), X),
    "options": (lambda: value_and_grad(cubes, (1, 0), memory="1 MB"), X, 2.0),
    "nested": (lambda: grad(grad(products)), 2.0, 3.0),
    "object": (lambda: grad(Spring(X, 0.5)), X),
    "method": (lambda: grad(Spring(X, 0.5).energy), X),
    "partial": (lambda: grad(functools.partial(cubes, scale=2.0)), X),
    "numba": (lambda: grad(numba.njit(products)), 2.0, 3.0),
    "rule": (lambda: grad(with_a_rule), 1.0),
    "decorator": (lambda: decorated, 2.0),
    "jac": (lambda: jac(products, 1), X, X),
    "hess": (lambda: hess(cubes), X),
    "hessp": (lambda: hessp(cubes), X, X),
    "forward thunk": (
        lambda: enzpy.autodiff_thunk(enzpy.Forward, cubes, Duplicated, Duplicated),
        Duplicated(X, np.ones(2)),
    ),
}


@pytest.fixture
def uncompiled_children(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)


@pytest.mark.parametrize("pickler", [pickle, cloudpickle])
@pytest.mark.parametrize("name", CASES)
def test_a_round_trip_after_calls(name, pickler):
    make, *args = CASES[name]
    made = make()
    wanted = [made(*args) for _ in range(2)]  # the second call takes the shortest path
    again = pickle.loads(pickler.dumps(made))
    assert_equal([again(*args) for _ in range(2)], wanted)


def test_compiled_code_stays_behind(compiled):
    slope = grad(products)
    before = pickle.dumps(slope)
    assert slope(2.0, 3.0) == slope(2.0, 3.0) == 12.0
    assert pickle.dumps(slope) == before and len(before) < 300
    assert pickle.loads(before)(2.0, 3.0) == 12.0


def test_the_two_passes_stay_a_pair():
    mode = enzpy.ReverseSplitModified(enzpy.ReverseSplitWithPrimal, [False])
    pair = enzpy.autodiff_thunk(mode, cubes, Active, Duplicated, memory="1 MB")
    forward, reverse = pickle.loads(pickle.dumps(pair))
    x = Duplicated(X, np.zeros(2))
    tape, value, _ = forward(x)
    reverse(x, 1.0, tape)
    assert (value, x.dval.tolist()) == (9.0, [3.0, 12.0])
    assert pickle.loads(pickle.dumps(enzpy.Reverse)) is enzpy.Reverse


def test_closures_need_cloudpickle():
    vector, unflatten = enzpy.flatten({"x": X})
    inner, ruled = grad(products), enzpy.with_partials(lambda x: x, lambda x: 10.0)
    slope = grad(lambda v: cubes(unflatten(v)["x"]) + inner(v[0], 3.0) + ruled(v[1]))
    assert pickle.loads(cloudpickle.dumps(slope))(vector).tolist() == [9.0, 22.0]
    with pytest.raises((pickle.PicklingError, AttributeError), match="local object"):
        pickle.dumps(slope)


def test_a_gradient_still_acts_as_a_function():
    class Model:
        def energy(self, x):
            return x**3

        force = grad(energy, 1)

    slope = grad(cubes)
    assert Model().force(2.0) == grad(lambda x, m: m.force(x))(2.0, Model()) == 12.0
    assert slope.__name__ == "grad(cubes)" and "grad(cubes)" in repr(slope)
    assert inspect.signature(slope) == inspect.signature(cubes)
    assert copy.copy(slope) is copy.deepcopy(slope) is slope
    holder = {"f": grad(Spring(X, 0.5)), "x": X}
    assert enzpy.make_zero(holder)["f"] is holder["f"]


def test_multiprocessing(uncompiled_children):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_equal(list(pool.map(grad(cubes), [X, 2 * X])), [3 * X**2, 12 * X**2])


def test_copies_of_one_function_are_compiled_once(builds):
    sent = cloudpickle.dumps(grad(lambda x: 7.0 * x * x))
    assert [pickle.loads(sent)(x) for x in (1.0, 2.0)] == [14.0, 28.0]
    assert len(builds) == 1


def test_joblib_and_dask_run_functions_from_a_notebook(cell, uncompiled_children):
    """The workers have no file to read for any of these cells."""
    cell("import math, enzpy, numba\ndef wave(x):\n    return math.sin(x)")
    cell("class Model:\n    @property\n    def k(self):\n        return 3.0\nmodel = Model()")
    cell("password = 'unrelated'")
    slope = cell("enzpy.grad(lambda x: model.k * wave(x))")
    assert b"unrelated" not in cloudpickle.dumps(slope)
    token, tasks = dask.base.tokenize(slope), [dask.delayed(slope)(x) for x in (0.0, 1.0)]
    with joblib.externals.loky.ProcessPoolExecutor(1) as pool:  # what `joblib.Parallel` runs on
        found = dask.compute(*tasks, scheduler="processes", pool=pool)
        assert_allclose(found, 3 * np.cos([0.0, 1.0]))
        assert slope(0.0) == 3.0 and dask.base.tokenize(slope) == token
        cell("@numba.njit\ndef wave(x):\n    return x * x")
        assert pool.submit(slope, 2.0).result() == 12.0


def test_generated_methods_survive_being_sent_by_value(uncompiled_children):
    @dataclasses.dataclass
    class Stiffness:
        k: float

    Pair = collections.namedtuple("Pair", "a b")

    def f(x):
        return Stiffness(x).k * Pair(x, 2.0).a

    with joblib.externals.loky.ProcessPoolExecutor(1) as pool:
        assert pool.submit(grad(f), 3.0).result() == 6.0
