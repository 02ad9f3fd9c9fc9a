"""Which variable, attribute or method a name means, and when that is settled."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from tests.corpus.kit import Case


def partial_keeps_objects_and_not_names(x, gain):
    def weigh(weights, value, *, gain):
        return gain * weights[0] * value

    weights = [x[0]]
    bound = functools.partial(weigh, weights, gain=gain)
    weights[0] *= x[1]
    weights, gain = [x[2]], gain**2
    return bound(x[2]) + bound(weights[0], gain=gain) * bound(1.0)


def default_list_lasts_as_long_as_its_def(x):
    total = 0.0
    for start in x[:2]:

        def remember(value, seen=[start]):  # noqa: B006
            seen.append(value * seen[-1])
            return sum(seen)

        total += remember(x[2]) * remember(x[3], [1.0]) + remember(x[3])
    return total


def each_recursive_call_has_its_own_cell(x):
    def descend(depth, report):
        mine = x[depth]

        def bump(amount):
            nonlocal mine
            mine *= amount

        if depth + 1 < len(x):
            descend(depth + 1, bump)
        report(math.sin(mine) + 2.0)
        return mine

    return descend(0, lambda amount: None)


class Spring:
    stiffness = 2.0

    def __init__(self, stretch):
        self.stretch = stretch

    def force(self):
        return self.stiffness * self.stretch

    @classmethod
    def doubled(cls, stretch):
        return cls(2 * stretch)


class Hardening(Spring):
    def force(self):
        return super().force() * (1 + self.stretch**2)


class Preloaded(Spring):
    stiffness = 3.0

    def force(self):
        return super().force() + 0.5


class Mount(Hardening, Preloaded):
    pass


def bound_method_keeps_its_object(x, y):
    spring = first = Spring(x)
    force = spring.force
    spring = Spring(y)
    first.stiffness *= y
    spring.force = lambda: x * y
    return force() * spring.force() + Spring.force(spring)


def super_follows_the_instance_and_not_the_class(x):
    return Mount.doubled(x).force() * Hardening(x).doubled(x).force()


def walrus_leaks_and_a_failed_guard_still_binds(x):
    level = peak = x[0]
    levels = [level := level * math.cos(v) for v in x[1:]]
    match levels:
        case [peak, *_] if peak > 100.0:
            return peak
        case [*_, before, _]:
            return peak * before + level


def squared(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs) ** 2

    return wrapper


def halves_its_step(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        kwargs["step"] = kwargs.get("step", 1.0) / 2
        return function(*args, **kwargs) + kwargs["step"]

    return wrapper


@squared
@halves_its_step
def recursion_goes_through_the_decorators(x, depth, *, step):
    if depth == 0:
        return x * step
    options = {"step": step * x}
    inner = recursion_goes_through_the_decorators(x, depth - 1, **options)
    return math.sin(inner) * options["step"]


@dataclass
class Disc:
    radius: float

    def __post_init__(self):
        self.area = math.pi * self.radius**2

    @property
    def rim(self):
        return 2 * math.pi * self.radius

    @functools.cached_property
    def diameter(self):
        return 2 * self.radius


def stored_values_go_stale_and_properties_do_not(radius, growth):
    disc, sizes = Disc(radius), []
    for _ in range(2):
        disc.radius *= growth
        sizes.append((disc.area, disc.rim, disc.diameter))
    return np.array(sizes)


def equal_keys_of_different_types_are_one_key(x):
    table = {1: x[0], (0, 1): x[1], "1": x[2]}
    table[True] *= table[False, 1]
    table[np.int64(1)] += table["1"] ** 2
    kinds = [isinstance(v, float) + 2 * isinstance(v, int) for v in (x[0], True, x)]
    return len(table) * table[1] * (kinds[0] + kinds[1] - kinds[2])


CASES = [
    Case(partial_keeps_objects_and_not_names, lambda r: (r.normal(size=3), 1.4)),
    Case(default_list_lasts_as_long_as_its_def, lambda r: (r.normal(size=4),)),
    Case(each_recursive_call_has_its_own_cell, lambda r: (r.normal(size=4),)),
    Case(bound_method_keeps_its_object, lambda r: (0.6, -1.3)),
    Case(super_follows_the_instance_and_not_the_class, lambda r: (0.4,)),
    Case(walrus_leaks_and_a_failed_guard_still_binds, lambda r: (r.normal(size=4),)),
    Case(recursion_goes_through_the_decorators, lambda r: (1.3, 2)),
    Case(stored_values_go_stale_and_properties_do_not, lambda r: (0.9, 1.2)),
    Case(equal_keys_of_different_types_are_one_key, lambda r: (r.normal(size=3),)),
]
