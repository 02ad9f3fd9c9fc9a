"""One workload in forward mode, as a Hessian-vector product, and in batches."""

from functools import partial
from typing import Any

import numpy as np

from bench.agreement import compare, compare_with_difference, compare_with_terms
from bench.contenders import Contenders
from bench.report import Report
from bench.timing import best_times
from bench.workload import Function, Workload
from enzpy import (
    Active,
    BatchDuplicated,
    Const,
    Duplicated,
    ForwardWithPrimal,
    Reverse,
    autodiff,
    grad,
    hvp,
)

WIDTH = 8
ROUNDS = 7  # Fewer than elsewhere, as a round has some forty passes.
LANES = range(WIDTH)
SEEDS = tuple(1.0 + lane for lane in LANES)


class Passes:
    """Calls of `autodiff` that can be repeated: each pays to copy or clear what it writes."""

    def __init__(self, workload: Workload) -> None:
        self.workload, self.args = workload, workload.inputs()
        rng = np.random.default_rng(0)
        active = {i: np.asarray(self.args[i]) for i in workload.argnums}
        self.tangents = {
            i: [rng.normal(size=x.shape).astype(x.dtype)[()] for _ in LANES]
            for i, x in active.items()
        }
        self.shadows = {i: [np.zeros_like(x) for _ in LANES] for i, x in active.items() if x.ndim}

    def _private(self, position: int, value: Any) -> Any:
        return value.copy() if position in self.workload.overwrites else value

    def _annotated(self, shadows: dict[int, list[Any]]) -> list[Any]:
        def annotate(i: int, value: Any) -> Any:
            if i not in shadows:
                return Active(value) if i in self.workload.argnums else Const(value)
            if len(shadows[i]) == 1:
                return Duplicated(value, shadows[i][0])
            return BatchDuplicated(value, tuple(shadows[i]))

        return [annotate(i, self._private(i, arg)) for i, arg in enumerate(self.args)]

    def forward(self, *lanes: int) -> tuple[Any, Any]:
        """The tangent, or a tuple of them, and the value."""
        tangents = {i: [self._private(i, t[n]) for n in lanes] for i, t in self.tangents.items()}
        return autodiff(ForwardWithPrimal, self.workload.program, *self._annotated(tangents))

    def reverse(self, *lanes: int) -> list[list[Any]]:
        """For each lane, the gradients times its seed. The next call overwrites them."""
        shadows = {i: [each[lane] for lane in lanes] for i, each in self.shadows.items()}
        for each in shadows.values():
            for shadow in each:
                shadow.fill(0.0)
        is_batch = len(lanes) > 1
        seed = tuple(SEEDS[lane] for lane in lanes) if is_batch else SEEDS[lanes[0]]
        (scalars,) = autodiff(Reverse, self.workload.program, *self._annotated(shadows), seed=seed)
        columns = [
            shadows[i] if i in shadows else scalars[i] if is_batch else [scalars[i]]
            for i in self.workload.argnums
        ]
        return [list(row) for row in zip(*columns, strict=True)]


def check(passes: Passes, primal: Function, contenders: Contenders) -> list[str]:
    workload, name = passes.workload, passes.workload.name
    singles = [[np.copy(part) for part in passes.reverse(lane)[0]] for lane in LANES]
    gradients = [part / SEEDS[0] for part in singles[0]]
    tangents, value = passes.forward(*LANES)
    messages = compare(f"{name}, value in a batch", [value], [primal(*passes.args)])
    messages += compare(f"{name}, value in forward mode", [passes.forward(0)[1]], [value])
    messages += compare(f"{name}, Reverse against grad", gradients[:1], [contenders["grad"]()])
    alone = [passes.forward(lane)[0] for lane in LANES]
    messages += compare(f"{name}, forward batch against single passes", [tangents], [alone])
    for lane, batched in zip(LANES, passes.reverse(*LANES), strict=True):
        what = f"{name}, lane {lane}"
        messages += compare(f"{what}, reverse batch against a single pass", batched, singles[lane])
        pairs = zip(gradients, passes.tangents.values(), strict=True)
        terms = np.concatenate([np.ravel(gradient * each[lane]) for gradient, each in pairs])
        messages += compare_with_terms(f"{what}, forward against reverse", alone[lane], terms)
    return messages + compare_with_difference(
        f"{name}, hvp",
        grad(workload.program),
        passes.args,
        passes.tangents[0][0],
        contenders["hvp"](),
    )


def measure(workload: Workload, primal: Function, report: Report) -> dict[str, float]:
    passes, f = Passes(workload), workload.program
    x, *rest = passes.args
    contenders: Contenders = {
        "primal": partial(primal, x, *rest),
        "forward": partial(passes.forward, 0),
        "grad": partial(grad(f), x, *rest),
        "hvp": partial(hvp, f, x, passes.tangents[0][0], *rest),
        "8 forward": lambda: [passes.forward(lane) for lane in LANES],
        "forward batch": partial(passes.forward, *LANES),
        "8 reverse": lambda: [passes.reverse(lane) for lane in LANES],
        "reverse batch": partial(passes.reverse, *LANES),
    }
    seconds = best_times(contenders, rounds=ROUNDS)
    # Checked last, so that state left behind by repeated calls would show.
    report.disagreements += check(passes, primal, contenders)
    return seconds
