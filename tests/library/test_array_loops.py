"""Loops whose first iteration changes a type, and loops that count through axes."""

import numpy as np
import pytest

import enzpy
from tests.library.harness import define, run
from tests.library.table import checks

CASES = {
    "a total": """
        total = 0
        for k in range(n):
            total = total + v * k
        return total""",
    "a total in place": """
        total = 0.0
        for x in M:
            total += x * x
        return total, M""",
    "a total that starts as a row": """
        total = None
        for x in M:
            if total is None:
                total = x
            else:
                total += x * s
        return total, M""",
    "a rank that grows": """
        total = r
        for k in range(n + 1):
            total = np.sin(total) + M
        return total""",
    "integers that become floats": """
        x = counts
        for k in range(n):
            x = x * s + v
        return x""",
    "backwards": """
        total = 1
        for k in range(n, -1, -1):
            total = total * s + M[k]
        for x in reversed(M):
            t = t * x + 1
        return total, t""",
    "steps and zip": """
        total, other = 0, 0
        for k in range(4, 0, -n):
            total = total * s + v * k
        for k, (x, y) in enumerate(zip(M, u)):
            other = other * y + x * k
        return total, other""",
    "break and else": """
        total = 0
        for x in M:
            total = total + x
            if total[0] * s > n:
                break
        else:
            total = -total
        return total""",
    "break at once": """
        total = 0
        for x in M:
            total = total + x
            if n > 1:
                break
        else:
            total = -total
        return total""",
    "continue": """
        total = 0
        for k in range(3):
            total = total + M[k]
            if k != n:
                continue
            total = total * s
        return total""",
    "continue before the first update": """
        total = 0
        for k in range(3):
            if k == 0:
                continue
            total = total + M[k]
        return total""",
    "continue on the data": """
        total = 0
        for x in M:
            if x[0] * M[0, 0] > 0 and x[0] == M[0, 0]:
                continue
            total += x * s
        return total""",
    "only some rows": """
        total, best, count = 0, -np.inf, 0
        for x in np.abs(T[0] - T[0, 0]):
            scaled = total * s
            if x.sum() > 0:
                total = scaled + x
                best = np.maximum(best, x)
                count += 1
            if count > 1:
                t += total[0] * best.sum()
        return total, best, t""",
    "pairs": """
        total = 0
        for a in range(len(M)):
            for e in range(a):
                total += M[a] * M[e]
        return total, M""",
    "pairs in while loops": """
        total, a = 0.0, 0
        while a < 3:
            e = 0
            while e < a:
                total = total * s + M[a] * M[e]
                e += 1
            a += 1
        return total * 2""",
    "a row that is then written": """
        total = 0
        for k in range(len(M)):
            if k == n - 1:
                total = M[k]
            total += s
        return total, M""",
    "return": """
        total = 0
        for k in range(3):
            total = total + M[k]
            if k == n - 1:
                return total * s
        return total""",
    "nested": """
        total = 0
        for a in range(n):
            for x in T[a]:
                total = total * s + x
        return total""",
    "nested with two totals": """
        total = 0
        for block in T:
            part = 0.0
            for x in block:
                part += x
                if part[0] > 9:
                    break
            total += part * part
        return total""",
    "two that change in turn": """
        x, y = 0, 0
        for k in range(n + 2):
            x, y = y * s, x + v
        return x + y""",
    "while": """
        total, k = 0, 0
        while k < n + 1:
            total = total * s + M[k]
            k += 1
        else:
            total = total * t
        return total""",
    "while true": """
        total, k = 0, 0
        while True:
            total += M[k]
            k += 1
            if k == 1:
                continue
            if k >= n:
                break
        return total""",
    "in a callee": """
        def horner(x):
            total = 0
            for a in u:
                total = total * x + a
            return total
        return horner(s), horner(v), horner(M)""",
    "the builtin": "\n        return sum(T), sum(T[0], r), sum((v, w, s))",
    "where on scalars": """
        total = 0.0
        for x in v:
            total = np.where(x > 0, total + x * x, total * s)
            total += t
        best = 0.0
        if n > 1:
            best = np.where(s > 0, s, t)
        return total * best""",
    "where on scalars, with another name": """
        total = 0.0
        for x in v:
            total = np.where(x > 0, total + x * x, total * s)
            kept = total
            total += t
        return kept""",
    "every axis": """
        total = 0
        for axis in range(T.ndim):
            total = total + np.cumsum(T, axis) * T.shape[axis]
        return total""",
    "every axis backwards": """
        for axis in reversed(range(1, T.ndim)):
            T = np.sin(T).sum(axis=axis)
        return T""",
    "axes, with break and continue": """
        total = 0.0
        for axis in range(T.ndim):
            if axis == 1:
                continue
            total += T.max(axis).sum()
            if total > 99:
                break
        else:
            total *= s
        return total""",
    "axes within steps": """
        for step in range(n):
            for axis, length in enumerate(M.shape):
                M = M - s * M.mean(axis, keepdims=True) / length
            for axis in range(M.ndim):
                M = M * M.sum(axis, keepdims=True)
        return M""",
    "pairs of axes": """
        total = 0
        for a in range(T.ndim):
            for e in range(a):
                total += (T.sum((a, e)) ** 2).sum()
        return total""",
}


@pytest.mark.parametrize("name", CASES)
def test_loop(name):
    checks.check(checks.Row(CASES[name], ""))


def test_a_loop_that_must_run_is_refused_when_it_does_not():
    f = define("def f(n, v):" + CASES["a total"])
    assert run(f, 2, np.ones(2)).tolist() == [1, 1]
    with pytest.raises(enzpy.UnsupportedError, match=r"py:3: this loop did not run"):
        run(f, 0, np.ones(2))


def test_a_total_that_is_still_a_number_is_refused():
    f = define("""
        def f(M):
            total = 0
            for x in M:
                if x[0] > 0:
                    total += x
            return total""")
    assert run(f, np.array([[-1.0, 5], [1, 2], [3, 4]])).tolist() == [4, 6]
    with pytest.raises(enzpy.UnsupportedError, match=r"py:7: `total` is still a number"):
        run(f, -np.ones((2, 2)))
