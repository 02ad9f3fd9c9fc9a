"""Each layer's value and derivatives."""

import numpy as np
import pytest

import enzpy
from enzpy import Const, nn
from enzpy.testing import check_gradient
from tests.nn import textbook
from tests.nn.cases import CASES

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
ONE_FOR_EACH_LAYER = [name for name in CASES if " " not in name]


@every_case
def test_values_follow_the_definitions(case):
    expected = case.call(textbook, *case.arrays(), *case.constants)
    found = case.call(nn, *case.arrays(), *case.constants)
    np.testing.assert_allclose(found, expected, atol=1e-13, rtol=0, strict=True)
    narrow = [x.astype(np.float32) if x.dtype == float else x for x in case.constants]
    single = case.call(nn, *case.arrays(np.float32), *narrow)
    np.testing.assert_allclose(single, expected.astype(np.float32), 1e-5, 1e-6, strict=True)


@every_case
def test_gradients_follow_differences(case):
    constants = map(Const, case.constants)
    check_gradient(case.call, Const(nn), *case.arrays(), *constants, modes="reverse")


@pytest.mark.parametrize("name", ONE_FOR_EACH_LAYER)
def test_the_other_modes_follow_differences(name):
    case = CASES[name]
    check_gradient(case.call, Const(nn), *case.arrays(), modes=["forward", "batch", "second"])


@every_case
def test_values_and_gradients_are_pytorchs(case):
    torch = pytest.importorskip("torch")
    tensors = [torch.tensor(x, requires_grad=True) for x in case.arrays()]
    expected = case.call(torch.nn.functional, *tensors, *map(torch.tensor, case.constants))
    seed = np.random.default_rng(1).normal(size=expected.shape)
    expected.backward(torch.tensor(seed))
    value, pullback = enzpy.vjp(case.call, Const(nn), *case.arrays(), *map(Const, case.constants))
    np.testing.assert_allclose(value, expected.detach(), atol=1e-12, rtol=0)
    for slope, tensor in zip(pullback(seed)[1:], tensors, strict=False):
        np.testing.assert_allclose(slope, tensor.grad, atol=1e-12, rtol=0)


def train(x, mean, variance):
    return nn.batch_norm(x, mean, variance, training=True, momentum=0.25)


def test_training_moves_the_running_statistics():
    x = np.random.default_rng(0).normal(size=(3, 2, 4))
    mean, variance = np.array([1.0, -2.0]), np.array([2.0, 4.0])
    check_gradient(train, x, mean, variance)  # which compares their final contents too
    train(x, mean, variance)
    np.testing.assert_allclose(mean, [0.75, -1.5] + x.mean((0, 2)) / 4)
    np.testing.assert_allclose(variance, [1.5, 3.0] + x.var((0, 2), ddof=1) / 4)


def test_a_large_mean_does_not_spoil_the_variance():
    x = np.random.default_rng(0).normal(1e5, 1.0, (50, 2)).astype(np.float32)
    expected = textbook.batch_norm(x.astype(float), None, None, training=True)
    np.testing.assert_allclose(nn.batch_norm(x, None, None, training=True), expected, atol=1e-5)


def test_huge_logits_do_not_overflow():
    value, slope = enzpy.value_and_grad(lambda x: nn.log_softmax(x, 0)[0])(np.array([0.0, 1e4]))
    assert value == -1e4 and slope.tolist() == [1, -1]


def test_ties_share_the_slope_of_a_maximum():
    image = np.array([[[[3.0, 1.0], [3.0, 2.0]]]])
    slope = enzpy.grad(lambda x: nn.max_pool2d(x, 2).sum())(image)
    assert slope.ravel().tolist() == [0.5, 0, 0.5, 0]


def test_a_batch_that_starts_far_from_its_mean_is_normalised():
    x = np.random.default_rng(0).normal(size=(64, 2)).astype(np.float32)
    x[:8] += 1000
    expected = textbook.batch_norm(x.astype(float), None, None, training=True)
    np.testing.assert_allclose(nn.batch_norm(x, None, None, training=True), expected, atol=1e-5)


def test_a_large_mean_does_not_spoil_images_whose_batch_is_last_in_memory():
    x = np.random.default_rng(0).normal(1e4, 1.0, (8192, 2)).astype(np.float32).T
    expected = textbook.layer_norm(x.astype(float), (8192,))
    np.testing.assert_allclose(nn.layer_norm(x, 8192), expected, atol=1e-3)


def test_wide_running_statistics_neither_widen_the_result_nor_lose_digits():
    x, mean, variance = np.float32([[1e4], [10001]]), np.array([10000.0004]), np.ones(1)
    expected = textbook.batch_norm(x.astype(float), mean, variance).astype(np.float32)
    compiled, _ = enzpy.vjp(lambda x, m, v: nn.batch_norm(x, m, v), x, Const(mean), Const(variance))
    for found in nn.batch_norm(x, mean, variance), compiled:
        np.testing.assert_allclose(found, expected, rtol=1e-6, strict=True)


NARROW = {
    "log_softmax": (lambda x: nn.log_softmax(x, 1), np.uint8([[0, 3, 5]])),
    "gelu": (lambda x: nn.gelu(x, "tanh"), np.int16([-40, 1, 40])),
    "layer_norm": (lambda x: nn.layer_norm(x, 3), np.float16([[0, 40, 1000]])),
    "attention": (lambda x: nn.scaled_dot_product_attention(x, x, x), np.uint8([[16], [3]])),
}


@pytest.mark.parametrize(("layer", "x"), NARROW.values(), ids=NARROW)
def test_narrow_types_do_not_overflow(layer, x):
    np.testing.assert_allclose(layer(x), layer(x.astype(float)), rtol=1e-5)
