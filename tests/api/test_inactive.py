"""Calls of any Python from code that no derivative passes through."""

import collections
import contextlib
import json
import logging
import random
import time

import numba
import numpy as np
import pytest
import scipy.special

import enzpy
from enzpy import Const, UnsupportedError, grad, inactive

X = np.array([0.3, -0.8, 1.1])
log = logging.getLogger("simulation")


@pytest.fixture(autouse=True)
def uncompiled(request):
    with enzpy.settings.override(jit="compiled" in request.node.name, verify=True):
        yield


def walk(x, rng, steps):
    state, total = x.copy(), 0.0
    for step in range(steps):
        noise = rng.normal(size=len(x))
        noise *= 0.1
        state = np.sin(state) * (1 + noise) + rng.uniform(0, 1) * x[rng.integers(3)]
        total += np.sum(state**2)
        log.info("step %d: %.3f", step, total)
    return total


def slopes(f, x):
    steps = 1e-6 * np.eye(len(x))
    return np.array([(f(x + step) - f(x - step)) / 2e-6 for step in steps])


@pytest.mark.parametrize("how", ["plain", "compiled"])
def test_random_numbers_and_logging_happen_once_in_order(how, caplog):
    expected, rng = (
        slopes(lambda x: walk(x, np.random.default_rng(1), 4), X),
        np.random.default_rng(1),
    )
    with caplog.at_level(logging.INFO):
        walk(X, reference := np.random.default_rng(1), 4)
        found = grad(walk)(X, rng, 4)
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert caplog.messages[4:] == caplog.messages[:4] and len(caplog.messages) == 8
    assert rng.random() == reference.random()


@pytest.mark.parametrize(
    "derivative",
    [
        lambda rng: enzpy.gradient(enzpy.Forward, walk, X, rng, 3, chunk=1)[0],
        lambda rng: enzpy.jacobian(enzpy.Reverse, walk, X, rng, 3)[0],
        lambda rng: enzpy.vjp(walk, X, rng, 3)[1](1.0)[0],
    ],
)
def test_every_pass_sees_the_same_draws(derivative, caplog):
    expected = grad(walk)(X, reference := np.random.default_rng(2), 3)
    with caplog.at_level(logging.INFO):
        np.testing.assert_allclose(derivative(rng := np.random.default_rng(2)), expected)
    assert len(caplog.messages) == 3 and rng.random() == reference.random()


def test_hessian_of_a_random_function():
    found = enzpy.hessian(walk, X, np.random.default_rng(3), 2, chunk=1)
    np.testing.assert_allclose(
        found, slopes(lambda x: grad(walk)(x, np.random.default_rng(3), 2), X), rtol=1e-5
    )


def draws(x):
    np.random.seed(4)
    random.seed(5)
    rng, order = np.random.default_rng(6), np.arange(3)
    rng.shuffle(order)
    weights = np.random.randn(3) + np.random.normal(np.zeros(3), 2.0) + rng.dirichlet(np.ones(3))
    weights += rng.standard_normal((2, 3), dtype=np.float32)[1] + rng.poisson(2.0, 3)
    weights += rng.permutation(3) + rng.choice(weights, 3) + np.random.rand() + random.gauss(0, 1)
    return np.sum(x[order] * weights) * np.random.randint(1, 9) * random.randint(1, 9)


def test_the_types_of_draws_are_known():
    value, found = enzpy.value_and_grad(draws)(X)
    assert value == pytest.approx(draws(X))
    np.testing.assert_allclose(found, slopes(draws, X), rtol=1e-6)


@numba.njit
def jitted_noise(x, seed):
    np.random.seed(seed)
    return np.sum(x * np.random.normal(0.0, 1.0, size=3))


def test_njit_code_draws_from_numbas_state():
    np.random.seed(0)
    assert enzpy.value_and_grad(jitted_noise)(X, 7)[0] == pytest.approx(jitted_noise(X, 7))
    assert np.random.random() == np.random.RandomState(0).random()


def test_a_draw_that_depends_on_an_active_value_is_refused():
    with pytest.raises(UnsupportedError, match=r"test_inactive.py:\d+.*normal.*carry derivatives"):
        grad(lambda x: np.random.normal(x, 1.0))(1.0)


MASSES = {1: 1.008, 6: 12.011, 8: 16}
SETTINGS = {"scale": 2.0, "label": "water"}


def test_table_look_ups():
    def f(x, elements):
        total = 0.0
        for i in range(len(x)):
            if elements[i] in MASSES:
                total += MASSES[elements[i]] * x[i]
        return total * SETTINGS["scale"] + MASSES.get(len(x), 0.5) * x[0] * len(MASSES)

    np.testing.assert_allclose(grad(f)(X, np.array([8, 2, 1])), [33.5, 0, 2.016])
    with pytest.raises(KeyError):
        grad(lambda x, k: MASSES[k] * x)(1.0, 3)


class Bar:
    def __init__(self, items):
        self.items = items
        events.append("open")

    def __iter__(self):
        for item in self.items:
            events.append(item)
            yield item
        events.append("close")


events = []


def test_a_progress_bar_runs_in_step_with_its_loop():
    def f(x):
        start = time.perf_counter()
        for i in Bar(range(1, 6, 2)):
            x = x * i
            events.append(f"x is {x:.1f}")
        log.debug("took %s", time.perf_counter() - start)
        return x

    for _ in range(2):
        events.clear()
        assert grad(f)(2.0) == 15
        assert events == ["open", 1, "x is 2.0", 3, "x is 6.0", 5, "x is 30.0", "close"]


def parse(n):
    try:
        return {0: 1.5}[n]
    except KeyError:
        return 2.5


def annotated(n) -> float:
    return {0: 1.5}.get(n, 2.5)


def test_the_error_shows_the_line_to_add():
    with pytest.raises(UnsupportedError) as caught:
        grad(lambda x: x * parse(1))(1.0)
    assert "parse = enzpy.inactive(parse, returns=float)" in str(caught.value)
    typed = inactive(parse, returns=float)
    assert grad(lambda x: x * typed(1))(1.0) == 2.5
    assert grad(lambda x: x * float(parse(0)))(1.0) == 1.5
    assert grad(lambda x: x * annotated(0))(1.0) == 1.5
    assert grad(lambda x: x * scipy.special.j0(0.0))(1.0) == 1


def test_a_function_that_a_derivative_reaches_is_refused_for_what_it_holds():
    with pytest.raises(UnsupportedError, match="`try` is not supported"):
        grad(lambda x: x * parse(x))(1.0)


def test_a_result_of_another_type_is_an_error():
    typed = inactive(parse, returns=int)
    with pytest.raises(UnsupportedError, match=r"(?s)test_inactive.py:\d+.*returned float"):
        grad(lambda x: x * typed(1))(1.0)


def test_no_derivative_passes_through_an_inactive_function():
    solve = inactive(np.linalg.solve, returns=np.empty(0))
    norm, history = inactive(lambda x: np.sqrt(x @ x)), []

    def f(x):
        inactive(history.append)(x[0])
        return np.sum(x * solve(np.diag(x), np.ones(3))) + norm(x) * x[0]

    np.testing.assert_allclose(grad(f)(X), 1 / X + [np.linalg.norm(X), 0, 0])
    assert history == [X[0]] and norm(X) == np.linalg.norm(X)


def test_an_active_value_cannot_be_stored_in_python_unmarked():
    history = collections.deque()

    def f(x):
        history.append(x)
        return x

    with pytest.raises(UnsupportedError, match="(?s)history.append.*enzpy.inactive"):
        grad(f)(1.0)


@inactive
def fill(buffer, x):
    buffer[:] = json.loads(json.dumps(sorted(x.tolist())))


def test_python_may_write_an_array_that_has_no_derivative():
    def f(x):
        weights = np.empty(3)
        fill(weights, x)
        return weights @ x

    np.testing.assert_allclose(grad(f)(X), np.sort(X))
    with pytest.raises(ValueError, match="read-only"):
        grad(lambda x: (fill(x, x), x.sum())[1])(X)


level = np.ones(1)


def raise_level():
    with contextlib.suppress(KeyError):
        level[0] += 1


def test_python_that_changes_what_compiled_code_reads_is_caught():
    def f(x):
        y = x * level[0]
        raise_level()
        return y * x

    with pytest.raises(UnsupportedError, match="has changed `level`"):
        grad(f)(1.0)


def test_python_that_could_read_what_compiled_code_writes_is_refused():
    def f(x):
        level[0] = x
        return x * float(parse(0))

    with pytest.raises(UnsupportedError, match="writes to `level`"):
        grad(f)(1.0)


def test_an_exception_reaches_the_caller_compiled():
    def f(x, name):
        return x * float(getattr(np, name))

    assert grad(f)(1.0, "pi") == np.pi
    with pytest.raises(AttributeError, match="nothing"):
        grad(f)(1.0, "nothing")


def test_each_call_has_its_own_objects():
    def f(x, table):
        return x * table[int(x)]

    assert [enzpy.gradient(f, 1.0, Const({1: slope}))[0] for slope in (2.0, 3.0)] == [2, 3]
