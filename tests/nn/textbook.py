"""The layers' definitions, an element at a time, with no regard for speed or rounding."""

import math
from itertools import product

import numpy as np


def _scaled(x, mean, variance, weight, bias, eps):
    y = (x - mean) / np.sqrt(variance + eps)
    return y * (1 if weight is None else weight) + (0 if bias is None else bias)


def batch_norm(x, mean, variance, weight=None, bias=None, training=False, eps=1e-5):
    y = np.empty_like(x)
    for c in range(x.shape[1]):
        moments = (x[:, c].mean(), x[:, c].var()) if training else (mean[c], variance[c])
        affine = (None if each is None else each[c] for each in (weight, bias))
        y[:, c] = _scaled(x[:, c], *moments, *affine, eps)
    return y


def layer_norm(x, shape, weight=None, bias=None, eps=1e-5):
    parts = [_scaled(p, p.mean(), p.var(), weight, bias, eps) for p in x.reshape(-1, *shape)]
    return np.reshape(parts, x.shape)


def _slid(x, channels, kernel, stride, padding, dilation, element):
    """`element(image, channel, taps)`, where a tap is a place in the kernel and in the image."""
    kernel, stride, padding, dilation = (
        np.broadcast_to(each, 2) for each in (kernel, stride, padding, dilation)
    )
    sides = (x.shape[2:] + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1
    y = np.empty((len(x), channels, *sides))
    for n, c, *place in np.ndindex(y.shape):
        taps = [(k, place * stride - padding + k * dilation) for k in np.ndindex(*kernel)]
        y[n, c, *place] = element(
            x[n], c, [(k, at) for k, at in taps if (at >= 0).all() and (at < x.shape[2:]).all()]
        )
    return y


def conv2d(x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1):
    filters, depth = weight.shape[:2]

    def element(image, f, taps):
        first = f * groups // filters * depth
        terms = product(range(depth), taps)
        total = sum(weight[f, c, *k] * image[first + c, *at] for c, (k, at) in terms)
        return total + (0 if bias is None else bias[f])

    return _slid(x, filters, weight.shape[2:], stride, padding, dilation, element)


def max_pool2d(x, kernel, stride=None, padding=0, dilation=1):
    def element(image, c, taps):
        return max(image[c, *at] for _, at in taps)

    return _slid(x, x.shape[1], kernel, stride or kernel, padding, dilation, element)


def avg_pool2d(x, kernel, stride, padding):
    def element(image, c, taps):
        return sum(image[c, *at] for _, at in taps) / math.prod(kernel)

    return _slid(x, x.shape[1], kernel, stride, padding, 1, element)


@np.vectorize
def gelu(x, approximate="none"):
    if approximate == "tanh":
        return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * math.erfc(-x / math.sqrt(2))


def log_softmax(x, dim):
    return np.log(np.exp(x) / np.exp(x).sum(dim, keepdims=True))


def scaled_dot_product_attention(query, key, value, mask=None, is_causal=False, scale=None):
    y = np.zeros(query.shape[:-1] + value.shape[-1:])
    for n, i in np.ndindex(query.shape[:2]):
        weights = np.exp(key[n] @ query[n, i] * (scale or query.shape[-1] ** -0.5))
        if mask is not None:
            weights *= mask[i] if mask.dtype == bool else np.exp(mask[i])
        if is_causal:
            weights[i + 1 :] = 0
        if weights.any():
            y[n, i] = np.average(value[n], 0, weights)
    return y
