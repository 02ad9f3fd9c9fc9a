"""Makes a scalar function of one argument from the subject, as `hvp` needs."""

import hashlib
import linecache
from functools import lru_cache
from itertools import count
from types import CodeType
from typing import Any

import numpy as np

from enzpy.data.structures import Route
from enzpy.testing.subject import Outcome, Subject


def _expression(root: str, route: Route) -> str:
    for action, key in route:
        if action == "nth":
            root = f"list({root}.values())"
        root += f".{key}" if action == "field" else f"[{key!r}]"
    return root


@lru_cache(maxsize=64)
def _code(text: str) -> CodeType:
    """Compiled code is kept by code object, so equal texts share one."""
    # The compiler reads source, and finds this where tracebacks do.
    file = f"<check_gradient {hashlib.sha256(text.encode()).hexdigest()[:12]}>"
    linecache.cache[file] = (len(text), None, text.splitlines(True), file)
    return compile(text, file, "exec")


def weighted(subject: Subject, weights: Outcome) -> Any:
    """The inner product of the subject's outcome with weights of this form.

    It takes a tuple of the arguments that have shadows, one of the others, and one of the
    conjugate weights, leaf by leaf.
    """
    moving, held = count(), count()
    args = [
        f"moving[{next(moving)}]" if has else f"held[{next(held)}]" for has in subject.has_shadow
    ]
    outputs = [("result", subject.result.parts[n], w) for n, w in weights.result.items()]
    outputs += [(args[subject.owners[p]], subject.parts[p], w) for p, w in weights.final.items()]
    numbers, lines = count(), []
    for root, part, weight in outputs:
        for output in (_expression(root, route) for route in part.routes):
            term = f"np.sum(weights[{next(numbers)}] * {output})"
            lines.append(f"    total += {term}{'.real' if np.iscomplexobj(weight) else ''}\n")
    text = (
        "def check_gradient(moving, held, weights):\n"
        f"    result, total = f({', '.join(args)}), 0.0\n"
        f"{''.join(lines)}    return total\n"
    )
    namespace: dict[str, Any] = {"__name__": __name__, "f": subject.function(), "np": np}
    exec(_code(text), namespace)
    return namespace["check_gradient"]
