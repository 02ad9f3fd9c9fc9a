"""An LSTM with diagonal weights, which predicts the bits of a text's next character."""

import numpy as np
from numba import njit

from bench.gradbench.task import Task, fields
from enzpy import grad


@njit
def sigmoid(x: float) -> float:
    return float(1 / (1 + np.exp(-x)))


@njit
def advance(
    w: np.ndarray, b: np.ndarray, hidden: np.ndarray, cell: np.ndarray, x: np.ndarray
) -> None:
    """One layer, in place. The rows of its weights and biases are those of its four gates."""
    for i in range(len(x)):
        forget = sigmoid(x[i] * w[0, i] + b[0, i])
        admit = sigmoid(hidden[i] * w[1, i] + b[1, i])
        emit = sigmoid(x[i] * w[2, i] + b[2, i])
        change = np.tanh(hidden[i] * w[3, i] + b[3, i])
        cell[i] = cell[i] * forget + admit * change
        hidden[i] = x[i] = emit * np.tanh(cell[i])


@njit
def loss(main: np.ndarray, extra: np.ndarray, start: np.ndarray, text: np.ndarray) -> float:
    length, bits = text.shape
    layers = main.reshape(-1, 2, 4, bits)
    hidden, cell = start[0::2].copy(), start[1::2].copy()
    total = 0.0
    for t in range(length - 1):
        x = text[t] * extra[0]
        for n in range(len(layers)):
            advance(layers[n, 0], layers[n, 1], hidden[n], cell[n], x)
        scores = x * extra[1] + extra[2]
        total += np.sum(text[t + 1] * (scores - np.log(np.exp(scores).sum() + 2)))
    return -total / ((length - 1) * bits)


read = fields("main_params", "extra_params", "state", "sequence")
TASKS = {
    "objective": Task(read, loss),
    "jacobian": Task(read, grad(loss, (0, 1)), lambda x: np.concatenate(x, axis=None).tolist()),
}
