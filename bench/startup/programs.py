"""Source text of modules that define `model(x)`, for measuring how compile time grows."""

import random
from pathlib import Path

# Each is bounded and damped, so that a thousand of them keep values and slopes moderate.
TERMS = (
    "math.sin({a}) * math.cos({b})",
    "math.tanh({a} - {b})",
    "{a} / (1.0 + {a} * {a} + {b} * {b})",
    "math.exp(-({a} ** 2)) * math.sin({b})",
    "math.sin({a} + 0.5 * {b})",
    "{b} / math.sqrt(1.0 + {a} ** 2 + {b} ** 2)",
)


def realistic() -> str:
    return Path(__file__).with_name("realistic.py").read_text(encoding="utf-8")


def module(body: list[str]) -> str:
    header = "import math\n\nimport numpy as np\n\n\ndef model(x):\n"
    return header + "".join(f"    {line}\n" for line in body)


def term(rng: random.Random, a: str, b: str) -> str:
    # Distinct coefficients keep a compiler from merging one line with another.
    return f"{rng.uniform(0.02, 0.1):.4f} * {rng.choice(TERMS).format(a=a, b=b)}"


def loop_nests(lines: int) -> str:
    """A function of `lines` lines: distinct loop nests with branches, updating shared arrays."""
    rng = random.Random(0)
    body = ["n = len(x)", "u = x.copy()", "v = x.copy()", "w = np.zeros(n)", "total = 0.0"]
    while len(body) + 8 + 2 <= lines:
        out, left, right = rng.sample("uvw", 3)
        inner = rng.choice(["range(i)", "range(n)", "range(i, n)", "range(0, n, 2)"])
        body += [
            "for i in range(n):",
            f"    s = {term(rng, f'{left}[i]', 'x[i]')}",
            f"    for j in {inner}:",
            f"        if {right}[j] > {rng.uniform(0.2, 1.2):.4f}:",
            f"            s += {term(rng, f'{left}[i]', f'{right}[j]')}",
            "        else:",
            f"            s -= {term(rng, f'{left}[j]', f'{out}[i]')}",
            f"    {out}[i] = 0.7 * {out}[i] + 0.3 * x[i] + s",
        ]
    while len(body) + 2 < lines:
        body.append(f"total += {term(rng, 'u[0]', 'v[1]')}")
    return module([*body, "return total + u[n - 1] + v[n - 1] + w[n - 1]"])


def straight_line(lines: int) -> str:
    """A function of `lines` lines: one time loop around a long body of scalar assignments."""
    rng = random.Random(0)
    states = [f"s{i}" for i in range(8)]
    body = [f"{', '.join(states)} = {', '.join(f'x[{i}]' for i in range(8))}"]
    body.append("for t in range(len(x)):")
    for line in range(lines - 4):
        state = states[line % len(states)]
        coupling = term(rng, *rng.sample(states, 2))
        body.append(f"    {state} = 0.9 * {state} + 0.1 * x[t] + {coupling}")
    return module([*body, f"return {' + '.join(states)}"])
