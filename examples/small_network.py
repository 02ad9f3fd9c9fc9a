"""Trains a small convolutional network to tell which way a bar lies in a noisy image."""

import numpy as np

import enzpy
from enzpy import nn

SIDE = 8
FILTERS = 8
DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])


def bars(rng, count):
    images = rng.normal(0, 0.2, (count, 1, SIDE, SIDE)).astype(np.float32)
    labels = rng.integers(len(DIRECTIONS), size=count)
    for image, label in zip(images, labels, strict=True):
        middle = rng.integers(2, SIDE - 2, size=2)
        rows, columns = (middle + np.arange(-2, 3)[:, None] * DIRECTIONS[label]).T
        image[0, rows, columns] += 1
    return images, labels


def initial_parameters(rng):
    return {
        "filters": rng.standard_normal((FILTERS, 1, 3, 3), np.float32) / 3,
        "scale": np.ones(FILTERS, np.float32),
        "shift": np.zeros(FILTERS, np.float32),
        "weight": np.zeros((FILTERS, len(DIRECTIONS)), np.float32),
    }


def log_probabilities(p, running, images, training):
    x = nn.conv2d(images, p["filters"])
    x = nn.batch_norm(x, running[0], running[1], p["scale"], p["shift"], training)
    x = nn.max_pool2d(nn.gelu(x), SIDE - 2)
    return nn.log_softmax(x[:, :, 0, 0] @ p["weight"], 1)


def loss(p, running, images, labels):
    """`value_and_grad` works on copies, so the running statistics come back as a result."""
    found = log_probabilities(p, running, images, True)
    return -np.mean(found[np.arange(len(labels)), labels]), running


def train(steps=150, rate=0.2):
    """The loss at each step, and then the accuracy on new images."""
    rng = np.random.default_rng(0)
    p, losses = initial_parameters(rng), []
    running = np.zeros(FILTERS, np.float32), np.ones(FILTERS, np.float32)
    step = enzpy.value_and_grad(loss, has_aux=True)
    for _ in range(steps):
        (value, running), slopes = step(p, running, *bars(rng, 32))
        losses.append(value)
        for name in p:
            p[name] -= rate * slopes[name]
    images, labels = bars(rng, 500)
    guesses = log_probabilities(p, running, images, False).argmax(1)  # plain NumPy
    return losses, np.mean(guesses == labels)


if __name__ == "__main__":
    losses, accuracy = train()
    print(f"loss: {losses[0]:.3f} -> {losses[-1]:.3f}; accuracy on new images: {accuracy:.1%}")
