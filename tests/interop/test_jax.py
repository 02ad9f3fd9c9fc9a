import pickle

import numpy as np
import pytest

import enzpy
from enzpy import ArgumentError, UnsupportedError
from enzpy.interop import to_jax
from tests.interop.programs import Spring, cubes, diffuse, mixed, products, spring_energy, summary

jax = pytest.importorskip("jax")
jnp = jax.numpy


@pytest.fixture(autouse=True)
def x64():
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", True)
    yield
    jax.config.update("jax_enable_x64", before)


def first(x, *_, **__):
    return x


def assert_same(found, wanted, rtol=1e-12):
    assert jax.tree.structure(found) == jax.tree.structure(wanted)
    for x, y in zip(jax.tree.leaves(found), jax.tree.leaves(wanted), strict=True):
        assert (x.shape, x.dtype) == (y.shape, y.dtype)
        np.testing.assert_allclose(x, y, rtol=rtol)


def diffuse_in_jax(u, rate, steps=3):
    for _ in range(steps):
        for i in range(1, len(u) - 1):
            u = u.at[i].add(rate * u[i] * (u[i - 1] - 2 * u[i] + u[i + 1]))
    return u


def loss_of(f):
    return lambda u, rate: jnp.sin(f(u, rate)).sum()


def batched(f):
    return lambda u, rate: jax.vmap(f, (0, None))(jnp.stack([u, 2 * u]), rate)


TRANSFORMS = {
    "plain": lambda f: f,
    "jit": jax.jit,
    "grad": lambda f: jax.value_and_grad(loss_of(f), (0, 1)),
    "jit grad": lambda f: jax.jit(jax.grad(loss_of(f), 1)),
    "grad jit": lambda f: jax.grad(loss_of(jax.jit(f))),
    "vmap": batched,
    "jit vmap grad": lambda f: jax.jit(batched(jax.grad(loss_of(f), (0, 1)))),
    "grad vmap": lambda f: jax.grad(loss_of(batched(f)), (0, 1)),
    "jacrev": jax.jacrev,
    "grad remat": lambda f: jax.grad(loss_of(jax.checkpoint(f))),
    "grad scan": lambda f: jax.grad(
        loss_of(lambda u, r: jax.lax.scan(lambda u, _: (f(u, r), None), u, length=2)[0]), (0, 1)
    ),
}


@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_transformations_agree_with_jax(transform):
    u = jnp.array([0.1, 0.7, 0.2, 0.9])
    assert_same(transform(to_jax(diffuse, first))(u, 0.1), transform(diffuse_in_jax)(u, 0.1))
    assert u.tolist() == [0.1, 0.7, 0.2, 0.9]


@pytest.mark.parametrize("wide", [False, True])
def test_scalars_need_no_declaration_in_either_precision(wide, both):
    jax.config.update("jax_enable_x64", wide)
    x = jnp.array([1.0, 2.0])
    found = jax.jit(jax.value_and_grad(to_jax(cubes)))(x, scale=2.0)
    assert_same(found, (2 * (x**3).sum(), 6 * x**2), 1e-6)
    widened = to_jax(lambda x: np.float64(x[0]) * x[1])
    assert_same(jax.jit(jax.value_and_grad(widened))(x), (x[0] * x[1], x[::-1]), 1e-6)


def test_a_traced_integer_bounds_a_loop(builds):
    u, bridged = jnp.array([0.1, 0.7, 0.2]), to_jax(diffuse, first)
    slope = jax.jit(jax.grad(lambda u, n: bridged(u, 0.1, steps=n)[1]))
    for steps in (1, 4):
        assert_same(slope(u, steps), jax.grad(lambda u, n: diffuse_in_jax(u, 0.1, n)[1])(u, steps))
    assert len(builds) <= 2  # the value and the derivative, once each


def test_pytrees_with_integers_strings_and_unused_outputs():
    def result(p, count):
        return {"label": "fit", "totals": (0.0, 0), "z": p["w"]}

    def loss(f, p):
        found = f(p, 2)
        assert found["label"] == "fit"
        return found["totals"][0] * found["totals"][1], found["z"]

    p = {"w": jnp.array([1.0, 2.0]), "inner": [jnp.array([3.0]), 0.5]}
    slope = jax.jit(jax.grad(loss, 1, has_aux=True), static_argnums=0)
    assert_same(slope(to_jax(summary, result), p), slope(summary, p))


def test_a_field_that_a_constructor_derives_keeps_its_derivative():
    @jax.tree_util.register_pytree_node_class
    class Square:
        def __init__(self, side):
            self.side, self.area = side, side * side

        def tree_flatten(self):
            return (self.side,), None

        @classmethod
        def tree_unflatten(cls, _, parts):
            return cls(*parts)

    assert jax.grad(to_jax(lambda s: s.area + s.side))(Square(3.0)).side == 7.0
    energy, x = to_jax(spring_energy), np.array([1.0, 3.0])
    assert jax.grad(lambda k: energy(Spring(k, 1.0), x))(2.0) == 4.0


def test_equal_arguments_are_separate_values():
    def shift(x, y):
        x[0] = 0.0
        return (x * y).sum() + y[0]

    x = jnp.array([2.0, 3.0])
    found = jax.jit(jax.value_and_grad(lambda x: to_jax(shift)(x, x)))(x)
    assert_same(found, (jnp.array(11.0), jnp.array([1.0, 6.0])))


def test_complex_arrays_follow_jaxs_convention():
    z, x = jnp.array([1 + 2j, 0.5 - 1j]), jnp.array([2.0, 3.0])
    seed = jnp.array([0.3 + 1j, 2 - 1j]), jnp.array(0.7)
    bridged = jax.jit(to_jax(mixed, lambda z, x: (z, 0.0)))
    assert_same(jax.vjp(bridged, z, x)[1](seed), jax.vjp(mixed, z, x)[1](seed))


def test_an_array_result_must_be_declared():
    with pytest.raises(ArgumentError, match="`result`"):
        to_jax(products)(jnp.ones(2), 1.0)


@pytest.mark.parametrize(
    "result",
    [np.zeros(3), np.zeros(2, int), np.zeros(2, complex), (np.zeros(2),)],
    ids=["shape", "integer", "complex", "structure"],
)
def test_a_wrong_declaration_is_caught(result):
    with pytest.raises(ArgumentError, match="`result`"):
        to_jax(products, result)(jnp.ones(2), 1.0)


def test_a_wrong_declaration_is_caught_when_only_the_gradient_is_used():
    wrong = to_jax(products, (jax.ShapeDtypeStruct((2,), float),))
    with pytest.raises(Exception, match="structure of `result`"):
        jax.jit(jax.grad(lambda x: wrong(x, 1.0)[0].sum()))(jnp.ones(2)).block_until_ready()


def test_an_integer_that_jax_cannot_hold():
    jax.config.update("jax_enable_x64", False)
    with pytest.raises(OverflowError, match="int32"):
        to_jax(lambda x: int(x) * 2**40)(jnp.array(1.0))


def test_forward_mode_and_second_derivatives_are_refused():
    bridged, x = to_jax(cubes), jnp.array([1.0, 2.0])
    with pytest.raises(TypeError, match="forward-mode"):
        jax.jvp(bridged, (x,), (x,))
    for outer in (jax.jacrev, jax.jacfwd):
        with pytest.raises(UnsupportedError, match="only first derivatives"):
            outer(jax.grad(bridged))(x)
    with pytest.raises(UnsupportedError, match="only first derivatives"):
        jax.grad(lambda w: jax.vjp(bridged, x)[1](w)[0].sum())(1.0)
    assert_same(jax.jacrev(to_jax(enzpy.grad(cubes), first))(x), jnp.diag(6 * x))


CALLS = np.zeros(1)


def counted(x):
    CALLS[0] += 1
    return x * CALLS[0]


def noisy(x):
    return x * np.random.rand()


def guarded(x):
    try:
        return x * x
    except ValueError:
        return x


@pytest.mark.parametrize("f, why", [(counted, "repeat"), (noisy, "repeat"), (guarded, "try")])
def test_refusals_come_while_tracing(f, why):
    with pytest.raises(UnsupportedError, match=why):
        jax.make_jaxpr(jax.grad(to_jax(f)))(1.0)


def test_arguments_that_cannot_cross():
    with pytest.raises(ArgumentError, match="cannot look into a Partial"):
        to_jax(lambda g: g())(jax.tree_util.Partial(cubes, jnp.ones(2)))
    with pytest.raises(ArgumentError, match="key"):
        to_jax(lambda key: 1.0)(jax.random.key(0))


def test_a_budget_and_a_pickle():
    made = to_jax(diffuse, jax.ShapeDtypeStruct((3,), float), memory="1 MB")
    u = jnp.array([0.1, 0.7, 0.2])
    pair = (jax.jacrev(f)(u, 0.1) for f in (pickle.loads(pickle.dumps(made)), diffuse_in_jax))
    assert_same(*pair)


def test_an_array_of_jax_on_the_cpu_is_not_taken_for_a_gpus():
    with pytest.raises(ArgumentError, match="pass a float"):
        enzpy.grad(cubes)(jnp.ones(3))
