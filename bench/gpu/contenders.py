"""Calls to time. Each starts from arrays on the GPU, and returns when the GPU has finished."""

from functools import partial
from typing import Any

import numpy as np
from numba import cuda

from bench.contenders import Contender, Result, jitted
from bench.gpu.workloads import Problem
from bench.workload import Single
from enzpy import Active, Const, Duplicated, Reverse, autodiff, make_zero, make_zero_


def _on_device(problem: Problem) -> list[Any]:
    return [cuda.to_device(x.copy()) if np.ndim(x) else x for x in problem.args]


class Primal:
    def __init__(self, problem: Problem) -> None:
        self.launch, self.args = problem.kernel[problem.launch], _on_device(problem)

    def __call__(self) -> Any:
        self.launch(*self.args)
        cuda.synchronize()
        return self.args[-1]


class Gradient:
    def __init__(self, problem: Problem, seed: Single) -> None:
        self.launch, self.argnums = problem.kernel[problem.launch], problem.argnums
        *inputs, self.out = _on_device(problem)
        self.seed, self.out_shadow = cuda.to_device(seed), make_zero(self.out)
        self.annotated: list[Any] = [Const(x) for x in inputs]
        for n in (n for n in problem.argnums if n < len(inputs)):
            x = inputs[n]
            self.annotated[n] = Active(x) if np.isscalar(x) else Duplicated(x, make_zero(x))
        self.shadows = [x.dval for x in self.annotated if isinstance(x, Duplicated)]
        self.annotated.append(Duplicated(self.out, self.out_shadow))

    def alone(self) -> Result:
        """Both sweeps, into the shadows as they are."""
        (scalars,) = autodiff(Reverse, self.launch, *self.annotated)
        cuda.synchronize()
        return self.out, [getattr(self.annotated[n], "dval", scalars[n]) for n in self.argnums]

    def afresh(self) -> Result:
        """The peers start each gradient from nothing, so against them this is the fair call."""
        make_zero_(self.shadows)
        self.out_shadow.copy_to_device(self.seed)
        return self.alone()


def jax_contender(problem: Problem, seed: Single) -> Contender:
    import jax

    def value_and_gradients(seed: Any, *args: Any) -> Result:
        def in_active(*active: Any) -> Any:
            merged = dict(enumerate(args)) | dict(zip(problem.argnums, active, strict=True))
            return problem.peer(jax.numpy, *merged.values())

        value, pullback = jax.vjp(in_active, *(args[n] for n in problem.argnums))
        return value, pullback(seed)

    return jitted(value_and_gradients, (seed, *problem.args, *problem.static))


def torch_contender(problem: Problem, seed: Single, device: str, backend: str | None) -> Contender:
    """Eager, or compiled by `backend`."""
    import torch

    weights, *args = (torch.tensor(np.asarray(x), device=device) for x in (seed, *problem.args))
    leaves = [args[n].requires_grad_() for n in problem.argnums]
    peer = partial(torch.compile(problem.peer, backend=backend) if backend else problem.peer, torch)

    def value_and_gradients() -> Result:
        value = peer(*args, *problem.static)
        gradients = torch.autograd.grad(value, leaves, weights)
        if device == "cuda":
            torch.cuda.synchronize()
        return value.detach(), gradients

    return value_and_gradients


def on_host(result: Result) -> Result:
    def fetch(x: Any) -> Any:
        if hasattr(x, "copy_to_host"):
            return x.copy_to_host()
        return np.asarray(x.cpu() if hasattr(x, "cpu") else x)

    return fetch(result[0]), list(map(fetch, result[1]))
