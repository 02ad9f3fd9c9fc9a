"""The timed evals in JAX, as a tool of its own. Each call waits for its result."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import logsumexp

from bench import machine
from bench.gradbench import protocol
from bench.gradbench.evals import ba
from bench.gradbench.task import Task


def gmm(alpha: Any, mu: Any, q: Any, below: Any, x: Any, m: int, gamma: float) -> Any:
    """Without its constant terms."""
    (n, d), k = x.shape, len(alpha)
    columns, rows = np.triu_indices(d, 1)
    roots = jnp.zeros((k, d, d)).at[:, rows, columns].set(below) + jnp.exp(q)[:, None] * jnp.eye(d)
    whitened = jnp.einsum("kij,knj->kni", roots, x - mu[:, None])
    beta = (alpha + q.sum(1))[:, None] - 0.5 * (whitened**2).sum(2)
    prior = m * q.sum() - gamma**2 / 2 * (roots**2).sum()
    return logsumexp(beta, 0).sum() - n * logsumexp(alpha) + prior


def lstm(main: Any, extra: Any, start: Any, text: Any) -> Any:
    layers = main.reshape(-1, 2, 4, text.shape[1])

    def step(state: Any, x: Any) -> Any:
        new = []
        for (w, b), (hidden, cell) in zip(layers, state, strict=True):
            gates = jnp.stack([x, hidden, x, hidden]) * w + b
            forget, admit, emit = jax.nn.sigmoid(gates[:3])
            cell = cell * forget + admit * jnp.tanh(gates[3])
            x = emit * jnp.tanh(cell)
            new.append((x, cell))
        return new, x

    state = list(zip(start[0::2], start[1::2], strict=True))
    scores = jax.lax.scan(step, state, text[:-1] * extra[0])[1] * extra[1] + extra[2]
    return -jnp.mean(text[1:] * (scores - jnp.log(jnp.exp(scores).sum(1, keepdims=True) + 2)))


def llsq(x: Any, n: int) -> Any:
    t = -1 + jnp.arange(n) * 2 / (n - 1)
    return jnp.sum((jnp.sign(t) - jnp.polyval(x[::-1], t, unroll=len(x))) ** 2) / 2


def lse(x: Any) -> Any:
    largest = x.max()
    return largest + jnp.log(jnp.exp(x - largest).sum())


def ode(x: Any, steps: int) -> Any:
    def rate(y: Any) -> Any:
        return x * jnp.concatenate([jnp.ones(1), y[:-1]])

    def step(y: Any, _: None) -> Any:
        k1 = rate(y)
        k2 = rate(y + h / 2 * k1)
        k3 = rate(y + h / 2 * k2)
        return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + rate(y + h * k3)), None

    h = 2 / steps
    return jax.lax.scan(step, jnp.zeros_like(x), length=steps)[0][-1]


def reprojection(own: Any, seen: Any) -> Any:
    r, p = own[:3], own[11:14] - own[3:6]
    angle = jnp.sqrt(r @ r)
    axis, cosine = r / angle, jnp.cos(angle)
    turned = cosine * p + jnp.sin(angle) * jnp.cross(axis, p) + (1 - cosine) * (axis @ p) * axis
    flat = turned[:2] / turned[2]
    radius2 = flat @ flat
    return own[14] * (
        own[6] * (1 + own[9] * radius2 + own[10] * radius2**2) * flat + own[7:9] - seen
    )


def bundle(cameras: Any, points: Any, weights: Any, pairs: Any, seen: Any) -> Any:
    count, first_weight = len(pairs), cameras.size + points.size
    own = jnp.hstack([cameras[pairs[:, 0]], points[pairs[:, 1]], weights[:, None]])
    blocks = jax.vmap(jax.jacrev(reprojection))(own, seen)
    of_weights = first_weight + jnp.arange(count)
    of_cameras = ba.CAMERA * pairs[:, :1] + jnp.arange(ba.CAMERA)
    of_points = cameras.size + ba.POINT * pairs[:, 1:] + jnp.arange(ba.POINT)
    columns = jnp.hstack([of_cameras, of_points, of_weights[:, None]] * 2)
    penalties = jax.vmap(jax.grad(lambda w: 1 - w * w))(weights)
    return (
        jnp.append(jnp.arange(0, blocks.size, ba.WIDTH), blocks.size + jnp.arange(count + 1)),
        jnp.append(columns, of_weights).astype(jnp.int32),
        jnp.append(blocks, penalties),
    )


DERIVATIVES: dict[str, tuple[str, Callable[..., Any]]] = {
    "gmm": ("jacobian", jax.jit(jax.grad(gmm, (0, 1, 2, 3)))),
    "lstm": ("jacobian", jax.jit(jax.grad(lstm, (0, 1)))),
    "llsq": ("gradient", jax.jit(jax.grad(llsq), static_argnums=1)),
    "lse": ("gradient", jax.jit(jax.grad(lse))),
    "ode": ("gradient", jax.jit(jax.grad(ode), static_argnums=1)),
    "ba": ("jacobian", jax.jit(bundle)),
}


def tasks(module: str) -> dict[str, Task]:
    name, derivative = DERIVATIVES[module]
    ours = protocol.our_tasks(module)[name]

    def read(given: Any) -> tuple[Any, ...]:
        return tuple(jnp.asarray(x) if np.ndim(x) else x for x in ours.read(given))

    def run(*args: Any) -> Any:
        return jax.block_until_ready(derivative(*args))

    on_host = partial(jax.tree.map, np.asarray)
    return {name: Task(read, run, lambda found: ours.write(on_host(found)))}


if __name__ == "__main__":
    machine.configure_jax()
    protocol.serve(sys.stdin, sys.stdout, "jax", tasks)
