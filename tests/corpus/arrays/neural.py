"""Neural network layers written directly in NumPy."""

import numpy as np

from tests.corpus.kit import Case

EPS = 1e-5


def log_softmax(z, axis=-1):
    z = z - z.max(axis=axis, keepdims=True)
    return z - np.log(np.exp(z).sum(axis=axis, keepdims=True))


def batchnorm_classifier(W1, gamma, beta, W2, running, X, labels, training=True, momentum=0.1):
    """Cross entropy of a small network. Training updates the `running` mean and variance."""
    h = X @ W1
    if training:
        mean, var = h.mean(axis=0), h.var(axis=0)
        running *= 1 - momentum
        running += momentum * np.stack([mean, var])
    else:
        mean, var = running
    h = gamma * (h - mean) / np.sqrt(var + EPS) + beta
    h[h < 0] = 0
    logp = log_softmax(h.dot(W2))
    return -logp[np.arange(len(labels)), labels].mean() + 1e-3 * np.sum(W1 * W1)


def conv_block(images, kernels, bias):
    """Same-size convolution, leaky ReLU and 2x2 max pooling on NCHW images."""
    n, _, height, width = images.shape
    filters, _, kh, kw = kernels.shape
    padded = np.pad(images, ((0, 0), (0, 0), (kh // 2, kh // 2), (kw // 2, kw // 2)))
    out = np.zeros((n, height, width, filters))
    for i in range(kh):
        for j in range(kw):
            window = padded[..., i : i + height, j : j + width]
            out += np.tensordot(window, kernels[:, :, i, j], axes=([1], [1]))
    out = out.transpose(0, 3, 1, 2) + bias.reshape(1, -1, 1, 1)
    out = np.maximum(out, 0.1 * out)
    return out.reshape(n, filters, height // 2, 2, width // 2, 2).max(axis=(3, 5))


def causal_attention(x: np.ndarray, w_qkv: np.ndarray, w_out: np.ndarray, heads: int = 2):
    """Pre-norm multi-head self-attention with a residual connection."""
    B, T, C = x.shape
    assert C % heads == 0, f"{C} channels do not split into {heads} heads"
    normed = (x - x.mean(-1, keepdims=True)) / (x.std(-1, keepdims=True) + EPS)
    q, k, v = np.split(normed @ w_qkv, 3, axis=-1)
    q = q.reshape(B, T, heads, -1).swapaxes(1, 2)
    k = k.reshape(B, T, heads, -1).swapaxes(1, 2)
    v = v.reshape(B, T, heads, -1)
    scores = q @ k.swapaxes(-1, -2) / np.sqrt(C // heads)
    scores = np.where(np.tril(np.ones((T, T), dtype=bool)), scores, -np.inf)
    weights = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    weights /= np.sum(weights, axis=-1, keepdims=True)
    mixed = np.einsum("bhts,bshd->bthd", weights, v)
    return x + mixed.reshape(B, T, C) @ w_out


def sigmoid(x):
    return 1.0 / (1.0 + np.exp(-x))


def lstm_sequence(weights, bias, embedding, tokens):
    """Summed next-token cross entropy of a single-precision LSTM with tied embeddings."""
    batch, length = tokens.shape
    H = bias.shape[0] // 4
    h = np.zeros((batch, H), dtype=np.float32)
    c = np.zeros_like(h)
    states = np.empty((batch, length, H), dtype=weights.dtype)
    for t in range(length):
        gates = np.concatenate((embedding[tokens[:, t]], h), axis=1) @ weights + bias
        keep, write, read = sigmoid(gates[:, :H]), sigmoid(gates[:, H : 2 * H]), gates[:, -H:]
        c = keep * c + write * np.tanh(gates[:, 2 * H : 3 * H])
        h = sigmoid(read) * np.tanh(c)
        states[:, t] = h
    logp = log_softmax(states[:, :-1] @ embedding.T)
    return -np.take_along_axis(logp, tokens[:, 1:, None], axis=2).sum()


def classifier_args(r):
    weights = r.normal(size=(4, 5)), r.uniform(0.5, 1.5, 5), r.normal(size=5), r.normal(size=(5, 3))
    return *weights, r.uniform(0.5, 1.5, (2, 5)), r.normal(size=(8, 4)), r.integers(0, 3, 8)


def lstm_args(r):
    floats = [r.normal(0, 0.6, shape).astype(np.float32) for shape in [(8, 16), 16, (6, 4)]]
    return *floats, r.integers(0, 3, (24, 6))


CASES = [
    Case(batchnorm_classifier, classifier_args, wrt=(0, 1, 2, 3), label="train"),
    Case(batchnorm_classifier, lambda r: (*classifier_args(r), False), label="eval"),
    Case(
        conv_block,
        lambda r: (r.normal(size=(2, 2, 4, 4)), r.normal(size=(3, 2, 3, 3)), r.normal(size=3)),
    ),
    Case(
        causal_attention,
        lambda r: (r.normal(size=(2, 4, 6)), r.normal(0, 0.4, (6, 18)), r.normal(size=(6, 6))),
    ),
    Case(lstm_sequence, lstm_args),
]
