"""Makes a scalar function of one argument from the subject, as `hvp` needs."""

import hashlib
import linecache
from itertools import count
from typing import Any

import numpy as np

from enzpy.testing.leaves import paths_of
from enzpy.testing.subject import Outcome, Subject


def weighted(subject: Subject, weights: Outcome) -> Any:
    """The inner product of the subject's outcome with weights of this form.

    It takes a tuple of the arguments that have shadows, one of the others, and one of the
    conjugate weights.
    """
    moving, held = count(), count()
    args = [
        f"moving[{next(moving)}]" if has else f"held[{next(held)}]" for has in subject.has_shadow
    ]
    in_result, in_args = paths_of(subject.form), paths_of(subject.values)
    outputs = [("result", *in_result[number]) for number in weights.result]
    outputs += [(args[in_args[place][0]], *in_args[place][1:]) for place in weights.final]
    terms = []
    for number, weight in enumerate([*weights.result.values(), *weights.final.values()]):
        root, *path = outputs[number]
        term = f"np.sum(weights[{number}] * {root}{''.join(f'[{index}]' for index in path)})"
        terms.append(f"{term}.real" if np.iscomplexobj(weight) else term)
    text = (
        "def check_gradient(moving, held, weights):\n"
        f"    result = f({', '.join(args)})\n"
        f"    return {' + '.join(terms)}\n"
    )
    # The compiler reads source, and finds this where tracebacks do.
    file = f"<check_gradient {hashlib.sha256(text.encode()).hexdigest()[:12]}>"
    linecache.cache[file] = (len(text), None, text.splitlines(True), file)
    namespace: dict[str, Any] = {"__name__": __name__, "f": subject.f, "np": np}
    exec(compile(text, file, "exec"), namespace)
    return namespace["check_gradient"]
