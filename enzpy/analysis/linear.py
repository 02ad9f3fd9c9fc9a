"""Linear forms over integer unknowns, and a test that inequalities have no solution."""

from collections.abc import Hashable, Iterable
from math import gcd
from typing import Any

# Coefficients by unknown. The key None holds the constant. As a constraint, it means `form >= 0`.
Linear = dict[Any, int]
_MOST_CONSTRAINTS = 120


def combine(a: Linear, b: Linear, times: int = 1, plus: int = 0) -> Linear:
    """`a + times * b + plus`."""
    result = dict(a)
    for unknown, added in (*((u, times * k) for u, k in b.items()), (None, plus)):
        if total := result.get(unknown, 0) + added:
            result[unknown] = total
        else:
            result.pop(unknown, None)
    return result


def at_least(a: Linear, b: Linear, margin: int = 0) -> Linear:
    """The constraint `a >= b + margin`."""
    return combine(a, b, -1, -margin)


def constant_of(form: Linear) -> int | None:
    return form.get(None, 0) if len(form) <= (None in form) else None


def unknowns(form: Linear) -> list[Any]:
    return [unknown for unknown in form if unknown is not None]


def infeasible(constraints: Iterable[Linear]) -> bool:
    """Fourier-Motzkin elimination. True is a proof; False may only mean that none was found."""
    system: dict[frozenset[tuple[Hashable, int]], Linear] = {}

    def contradicts(form: Linear) -> bool:
        terms = [item for item in form.items() if item[0] is not None]
        constant = form.get(None, 0)
        if not terms:
            return constant < 0
        divisor = gcd(*[coefficient for _, coefficient in terms])
        if divisor > 1:  # rounding down is what makes this an integer test
            terms, constant = [(u, k // divisor) for u, k in terms], constant // divisor
            form = {**dict(terms), None: constant}
        key = frozenset(terms)
        if key not in system or constant < system[key].get(None, 0):
            system[key] = form
        return False

    if any(map(contradicts, constraints)):
        return True
    while 0 < len(system) <= _MOST_CONSTRAINTS:
        signs: dict[Hashable, list[int]] = {}
        for form in system.values():
            for unknown, coefficient in form.items():
                if unknown is not None:
                    signs.setdefault(unknown, [0, 0])[coefficient < 0] += 1
        one_sided = {unknown for unknown, (up, down) in signs.items() if not up or not down}
        if one_sided:
            system = {key: form for key, form in system.items() if one_sided.isdisjoint(form)}
            continue
        chosen = min(signs, key=lambda unknown: signs[unknown][0] * signs[unknown][1])
        bounds = [system.pop(key) for key, form in list(system.items()) if chosen in form]
        for lower in (form for form in bounds if form[chosen] > 0):
            for upper in (form for form in bounds if form[chosen] < 0):
                scaled = {unknown: -upper[chosen] * k for unknown, k in lower.items()}
                if contradicts(combine(scaled, upper, lower[chosen])):
                    return True
    return False
