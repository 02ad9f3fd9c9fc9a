"""A loop over a list of like layers is compiled once, however many there are."""

import numpy as np
import pytest

import enzpy
from enzpy import Const, Duplicated, Reverse, flatten, make_zero, nn
from enzpy.testing import check_gradient

X = np.random.default_rng(0).normal(size=(5, 2))


def layers(depth):
    rng, widths = np.random.default_rng(0), [2 + n % 2 for n in range(depth + 1)]
    return [
        {
            "weight": rng.normal(size=(after, before)),
            "mixing": rng.normal(size=(after, after)),
            "bias": rng.normal(size=after),
            "mean": np.zeros(after),
            "variance": np.ones(after),
        }
        for before, after in zip(widths, widths[1:], strict=False)
    ]


def block(p, x):
    x = nn.batch_norm(x @ p["weight"].T, p["mean"], p["variance"], None, p["bias"], True)
    return nn.gelu(x) @ p["mixing"]


def in_turn(stack, x):
    for p in stack:
        x = block(p, x)
    return np.sum(x**2)


def by_index(stack, x):
    for n in range(len(stack)):
        x = np.tanh(x @ stack[n]["weight"].T + stack[n]["bias"])
    return np.sum(x**2)


def text_for(f, depth):
    stack = layers(depth)
    return enzpy.source(Reverse, f, Duplicated(stack, make_zero(stack)), Const(X))


@pytest.mark.parametrize("f", [in_turn, by_index])
def test_the_code_does_not_depend_on_the_depth(f):
    text = text_for(f, 8)
    assert text == text_for(f, 24)
    assert "matrix(d_stack_weight," in text  # BLAS works on the gathered weights themselves


def test_a_stack_has_the_right_gradient_and_statistics():
    stack, plain = layers(8), layers(8)
    slopes = make_zero(stack)
    enzpy.autodiff(Reverse, in_turn, Duplicated(stack, slopes), Const(X))
    in_turn(plain, X)
    np.testing.assert_allclose(flatten(stack)[0], flatten(plain)[0], atol=1e-12)

    start, rebuilt = flatten(layers(8))
    direction = np.random.default_rng(1).normal(size=len(start))
    up, down = (in_turn(rebuilt(start + step * direction), X) for step in (1e-7, -1e-7))
    assert flatten(slopes)[0] @ direction == pytest.approx((up - down) / 2e-7, rel=1e-6)


def test_a_shared_layer_gets_the_sum_of_its_slopes():
    stack = layers(2) * 4
    shared, apart = (enzpy.grad(by_index)(s, X) for s in (stack, [*map(copied, stack)]))
    np.testing.assert_allclose(shared[0]["weight"], sum(p["weight"] for p in apart[::2]))


def copied(p):
    return {name: part.copy() for name, part in p.items()}


def test_weights_may_change_between_the_sweeps():
    stack = layers(4)
    expected, slopes = enzpy.grad(by_index)(stack, X), make_zero(stack)
    mode = enzpy.ReverseSplitNoPrimal
    forward, reverse = enzpy.autodiff_thunk(mode, by_index, enzpy.Active, Duplicated, Const)
    tape, *_ = forward(Duplicated(stack, slopes), Const(X))
    for p in stack:
        p["weight"][:] = 0
    reverse(Duplicated(stack, slopes), Const(X), 1.0, tape)
    np.testing.assert_allclose(slopes[0]["weight"], expected[0]["weight"])


def test_a_flat_vector_that_is_overwritten_is_still_taped():
    def squared_in_place(flat):
        square = flat[1:10].reshape(3, 3)
        product = square @ square
        flat[:] = 0
        return np.sum(product**2)

    check_gradient(squared_in_place, np.linspace(-1, 2, 11), modes="reverse")


def test_what_packing_would_refuse_is_compiled_without_it():
    def replacing(stack, x):
        total = by_index(stack, x)
        stack[0]["bias"] = stack[0]["bias"] * 2
        return total + stack[0]["bias"].sum()

    found, plain = (enzpy.grad(f)(layers(4), X) for f in (replacing, by_index))
    np.testing.assert_allclose(found[0]["bias"], plain[0]["bias"] + 2)


def test_an_operand_is_made_on_the_tape_and_not_copied_there():
    def convolved(stack, x):
        for p in stack:
            x = nn.max_pool2d(nn.conv2d(x, p["weight"], p["bias"], padding=1), 2, 1)
        return np.sum(x**2)

    rng = np.random.default_rng(0)
    stack = [{"weight": rng.normal(size=(2, 2, 3, 3)) / 3, "bias": np.ones(2)} for _ in range(4)]
    x = rng.normal(size=(2, 2, 5, 5))
    text = enzpy.source(Reverse, convolved, Duplicated(stack, make_zero(stack)), Const(x))
    assert "columns = push_frame(" in text and "columns_saved[" not in text
    start, rebuilt = flatten(stack)
    direction = rng.normal(size=len(start))
    up, down = (convolved(rebuilt(start + step * direction), x) for step in (1e-7, -1e-7))
    slope = flatten(enzpy.grad(convolved)(stack, x))[0] @ direction
    assert slope == pytest.approx((up - down) / 2e-7, rel=1e-6)


def test_a_layer_is_differentiated_without_a_wrapper():
    found = enzpy.jvp(nn.gelu, (X,), (X,))[1]
    np.testing.assert_allclose(found, (nn.gelu(X * 1.000001) - nn.gelu(X * 0.999999)) / 2e-6, 1e-6)
