"""The table of sparse products. Backward means the gradients of both operands, from a seed."""

import statistics
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import scipy.sparse

import enzpy
from bench.agreement import compare
from bench.report import Report, Row
from bench.timing import best_times

SHAPES = ((512, 512), (2048, 512))
SPARSITIES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98)
OPERANDS = ("sparse", "dense", "vector")
TOKENS = 256
LEAST_MEAN, LEAST_IN_A_CELL = 2.0, 1.0
ROUNDS = 5
_HOPELESS = 0.3  # seconds, beyond which a layout of PyTorch's is timed only once

Call = Callable[[], Any]


def pruned(rng: np.random.Generator, shape: tuple[int, int], sparsity: float) -> Any:
    """By magnitude. Rows differ in scale, so they differ in length, as trained ones do."""
    weights = rng.normal(size=shape) * rng.lognormal(sigma=0.25, size=(shape[0], 1))
    weights[abs(weights) <= np.quantile(abs(weights), sparsity)] = 0
    return scipy.sparse.csr_array(weights.astype(np.float32))


def multiply(a: Any, b: Any) -> Any:
    return a @ b


def dense(x: Any) -> np.ndarray:
    return np.asarray(x.toarray() if scipy.sparse.issparse(x) else x)


def by_enzpy(a: Any, b: Any, seed: Any) -> tuple[Any, ...]:
    value, pullback = enzpy.vjp(multiply, a, b)
    return value, *pullback(seed)


def forward_by_enzpy(a: Any, b: Any) -> Any:
    given = enzpy.Const(a), enzpy.Const(b)
    return enzpy.autodiff(enzpy.ReverseWithPrimal, multiply, enzpy.Const, *given)[1]


def by_numpy(a: np.ndarray, b: np.ndarray, seed: np.ndarray) -> tuple[np.ndarray, ...]:
    return a @ b, (seed @ b.T if b.ndim == 2 else np.outer(seed, b)), a.T @ seed


def on_patterns(found: Any, models: Any) -> list[np.ndarray]:
    pairs = zip(found, models, strict=True)
    return [x * (dense(like) != 0) if scipy.sparse.issparse(like) else x for x, like in pairs]


def by_torch(a: Any, b: Any, seed: Any) -> dict[str, tuple[Call, Call]]:
    """Forward, and forward with backward, for each way that PyTorch has to write it."""
    import torch

    def tensor(x: Any, layout: Any, as_matrix: bool) -> Any:
        made = torch.from_numpy(dense(x).reshape(x.shape[0], -1) if as_matrix else dense(x))
        return made.to_sparse(layout=layout) if scipy.sparse.issparse(x) else made

    def both(function: Any, left: Any, right: Any, cotangent: Any) -> tuple[Any, ...]:
        value = function(left, right)
        return value, *torch.autograd.grad(value, (left, right), cotangent)

    def forward(function: Any, left: Any, right: Any) -> Any:
        with torch.no_grad():
            return function(left, right)

    ways = {}
    layouts = {"csr": torch.sparse_csr, "csc": torch.sparse_csc, "coo": torch.sparse_coo}
    functions = {"sparse.mm": torch.sparse.mm, "matmul": torch.matmul}
    functions |= {"mv": torch.mv} if b.ndim == 1 else {}
    for (label, layout), (name, function) in product(layouts.items(), functions.items()):
        left, right = (tensor(x, layout, name != "mv").requires_grad_() for x in (a, b))
        ways[f"{label} {name}"] = (
            partial(forward, function, left, right),
            partial(both, function, left, right, tensor(seed, layout, name != "mv")),
        )
    return ways


def fastest_of_torch(a: Any, b: Any, seed: Any) -> tuple[str, Call, Call]:
    ways, seconds = by_torch(a, b, seed), {}
    for name, (_, both) in ways.items():
        try:
            seconds[name] = best_times({name: both}, rounds=1)[name]
        except (RuntimeError, NotImplementedError):  # not every layout has a backward pass
            continue
        if seconds[name] < _HOPELESS:
            seconds[name] = best_times({name: both}, rounds=2)[name]
    best = min(seconds, key=seconds.__getitem__)
    return best, *ways[best]


def measure(report: Report, operand: str, a: Any, b: Any, use_torch: bool) -> Row:
    seed = a @ b
    numbers = seed.data if operand == "sparse" else seed
    numbers[...] = np.random.default_rng(1).normal(size=numbers.shape)
    full = dense(a), dense(b), dense(seed)
    calls: dict[str, Call] = {
        "SciPy fwd": partial(multiply, a, b),
        "dense fwd": partial(multiply, *full[:2]),
        "dense both": partial(by_numpy, *full),
        "enzpy fwd": partial(forward_by_enzpy, a, b),
        "enzpy both": partial(by_enzpy, a, b, seed),
    }
    what, expected = f"sparse @ {operand}", on_patterns(by_numpy(*full), (seed, a, b))
    report.disagreements += compare(what, list(map(dense, calls["enzpy both"]())), expected)
    row: Row = {}
    if use_torch:
        row["layout"], calls["torch fwd"], calls["torch both"] = fastest_of_torch(a, b, seed)
        theirs = [x.detach().to_dense().numpy() for x in calls["torch both"]()]
        shaped = (x.reshape(y.shape) for x, y in zip(theirs, expected, strict=True))
        report.disagreements += compare(
            f"torch, {what}", on_patterns(shaped, (seed, a, b)), expected
        )
    seconds = best_times(calls, rounds=ROUNDS)
    times: Row = {name: 1e3 * time for name, time in seconds.items()}
    ratio = {"torch/enzpy": seconds["torch both"] / seconds["enzpy both"]} if use_torch else {}
    return {**times, **ratio, **row}


def run(use_torch: bool) -> Report:
    warnings.filterwarnings("ignore", "Sparse .* is in beta")
    report, rng, ratios = Report(), np.random.default_rng(0), list[Any]()
    for operand, shape, sparsity in product(OPERANDS, SHAPES, SPARSITIES):
        sides = (shape[1], TOKENS)[: 1 if operand == "vector" else 2]
        b = rng.normal(size=sides).astype(np.float32)
        b = pruned(rng, (shape[1], shape[1]), sparsity) if operand == "sparse" else b
        row = measure(report, operand, pruned(rng, shape, sparsity), b, use_torch)
        cell: Row = {"shape": "{} x {}".format(*shape), "sparsity": sparsity}
        report.add(f"sparse @ {operand}, float32, in ms", cell | row)
        ratios.append(row.get("torch/enzpy"))
    if use_torch:
        mean = statistics.geometric_mean(ratios)
        report.at_least("PyTorch / enzpy, geometric mean", mean, LEAST_MEAN)
        report.at_least("PyTorch / enzpy, least", min(ratios), LEAST_IN_A_CELL)
    return report
