"""Yield curves, options, forecasts, fault trees and the tuning of an optimiser."""

import functools
import math
import operator
from dataclasses import dataclass, field
from enum import Enum
from itertools import combinations, cycle, repeat, starmap, zip_longest
from typing import NamedTuple

import numpy as np

from tests.corpus.kit import Case


@dataclass
class Curve:
    """Discount factors, log-linear between pillars and beyond the last."""

    years: list = field(default_factory=lambda: [0.0])
    logs: list = field(default_factory=lambda: [0.0])

    def __call__(self, t):
        k = next((k for k, year in enumerate(self.years) if year >= t), len(self.years) - 1)
        share = (t - self.years[k - 1]) / (self.years[k] - self.years[k - 1])
        return math.exp((1 - share) * self.logs[k - 1] + share * self.logs[k])

    def __setitem__(self, year, discount):
        if year > self.years[-1]:
            self.years.append(float(year))
            self.logs.append(0.0)
        self.logs[-1] = math.log(discount)

    @classmethod
    def from_par_rates(cls, quotes):
        curve = cls()
        for maturity, rate in sorted(quotes.items()):
            curve[maturity] = (1 + rate) ** -maturity
            for _ in range(3):
                coupons = rate * sum(map(curve, range(1, maturity)))
                curve[maturity] = (1 - coupons) / (1 + rate)
        return curve


def pension_deficit(quotes, payments, assets):
    """Assets less discounted liabilities, and the curve that discounted them."""
    curve = Curve.from_par_rates(quotes)
    return assets - sum(starmap(lambda t, cash: cash * curve(t), payments)), curve


class Right(Enum):
    CALL = 1
    PUT = -1

    def payoff(self, spot, strike):
        return max(self.value * (spot - strike), 0.0)


class Option(NamedTuple):
    right: Right
    strike: float
    exercise: tuple = ()


def bermudan_book(market, book, steps=5):
    """The value of a book of options on a binomial lattice, keyed by the net number of rises."""
    dt = market["expiry"] / steps
    up, growth = math.exp(market["vol"] * dt**0.5), math.exp(market["rate"] * dt)
    p = (growth - 1 / up) / (up - 1 / up)
    if not 0 < p < 1:
        raise ArithmeticError(f"{steps} steps are too few: the chance of a rise is {p:.3f}")

    def price(right, strike, exercise):
        def intrinsic(level):
            return right.payoff(market["spot"] * up**level, strike)

        values = {level: intrinsic(level) for level in range(-steps, steps + 1, 2)}
        for step in reversed(range(steps)):
            values = {
                level: (p * values[level + 1] + (1 - p) * values[level - 1]) / growth
                for level in range(-step, step + 1, 2)
            }
            if step in exercise:
                values.update({k: max(held, intrinsic(k)) for k, held in values.items()})
        return values[0]

    return sum(lots * price(*option) for lots, option in book)


def smoother(weight, start):
    value = start

    def read():
        return value

    def blend(sample):
        nonlocal value
        previous, value = value, weight * sample + (1 - weight) * value
        return value - previous

    return read, blend


def demand_forecast_error(weights, demand, period=3, damping=None):
    """One-step errors of Holt and Winters' method, with a smoother for each thing it tracks."""
    alpha, beta, *seasonal = weights
    level, set_level = smoother(alpha, np.mean(demand[:period]))
    trend, set_trend = smoother(beta, 0)
    seasons = [smoother(seasonal[0], d / level()) for d in demand[:period]]
    errors = []
    for actual, (season, set_season) in zip(demand[period:], cycle(seasons)):
        drift = trend() if damping is None else damping * trend()
        errors.append(actual - (level() + drift) * season())
        set_trend(set_level(actual / season() - drift) + drift)
        set_season(actual / level())
    return math.sqrt(sum(e * e for e in errors) / len(errors))


@dataclass(frozen=True)
class Weibull:
    life: float
    shape: float


def failure_chance(node, parts, hours):
    match node:
        case str(name) if isinstance(part := parts[name], Weibull):
            return -math.expm1(-((hours / part.life) ** part.shape))
        case str(name):
            return parts[name]
        case ["all", *inputs]:
            return gate_chance(len(inputs), inputs, parts, hours)
        case ["any", *inputs]:
            return gate_chance(1, inputs, parts, hours)
        case [int(needed), *inputs]:
            return gate_chance(needed, inputs, parts, hours)
    raise ValueError(f"not a gate: {node}")


def gate_chance(needed, inputs, parts, hours):
    chances = list(map(failure_chance, inputs, repeat(parts), repeat(hours)))
    total = 0.0
    for size in range(needed, len(inputs) + 1):
        for failed in combinations(range(len(inputs)), size):
            terms = (p if k in failed else 1 - p for k, p in enumerate(chances))
            total += functools.reduce(operator.mul, terms, 1.0)
    return total


def cooling_loss_risk(parts, hours, tree):
    """The log odds of the top event of a fault tree."""
    chance = failure_chance(tree, parts, hours)
    return math.log(chance / (1 - chance))


def clipped(limit):
    def decorate(gradient):
        @functools.wraps(gradient)
        def wrapper(*args, **kwargs):
            slopes = gradient(*args, **kwargs)
            norm = math.sqrt(sum(np.sum(g**2) for g in slopes))
            return slopes if norm <= limit else [g * (limit / norm) for g in slopes]

        return wrapper

    return decorate


@clipped(1.5)
def regression_slopes(weights, bias, *, features, labels, ridge=0.0):
    residual = np.tanh(features @ weights + bias) - labels
    return [features.T @ residual + ridge * weights, residual.sum(keepdims=True)]


def loss_after_training(settings, start, data, schedule):
    """Validation loss after a few steps of momentum, as a function of the optimiser's settings."""
    options = dict(settings)
    rate, momentum = options.pop("rate"), options.pop("momentum", 0.0)
    slopes_at = functools.partial(regression_slopes, **data["train"], **options)
    parameters = [p.copy() for p in start]
    velocities = [np.zeros_like(p) for p in parameters]
    for _, factor in zip_longest(range(5), schedule, fillvalue=0.5):
        for p, v, g in zip(parameters, velocities, slopes_at(*parameters), strict=True):
            v *= momentum
            v -= rate * factor * g
            p += v
    weights, bias = parameters
    features, labels = data["test"].values()
    return np.mean((np.tanh(features @ weights + bias) - labels) ** 2)


def scheme(r):
    return {5: 0.041, 1: 0.03, 2: 0.034}, [(0.5, 3.0), (1.7, 4.0), (3.2, 5.0), (6.5, 9.0)], 17.0


def trading_desk(r):
    market = {"spot": 1.0, "vol": 0.3, "rate": 0.06, "expiry": 1.5}
    return market, [(3, Option(Right.PUT, 1.1, (2, 4))), (-2, Option(Right.CALL, 0.95))]


def plant(r):
    parts = {f"pump {k}": Weibull(4.0 + k, 1.5) for k in range(3)}
    parts |= {"grid": 0.2, "diesel": Weibull(3.0, 0.8), "operator": 0.05}
    tree = ["any", [2, "pump 0", "pump 1", "pump 2"], ["all", "grid", "diesel"], "operator"]
    return parts, 2.0, tree


def experiment(r):
    data = {
        split: {"features": r.normal(size=(5, 3)), "labels": r.uniform(-1, 1, 5)}
        for split in ("train", "test")
    }
    settings = {"rate": 0.2, "momentum": 0.7, "ridge": 0.1}
    return settings, [r.normal(size=3), r.normal(size=1)], data, [1.0, 0.8]


CASES = [
    Case(pension_deficit, scheme),
    Case(bermudan_book, trading_desk),
    Case(demand_forecast_error, lambda r: ([0.4, 0.2, 0.3], r.uniform(2, 4, 10)), label="linear"),
    Case(
        demand_forecast_error,
        lambda r: ((0.4, 0.2, 0.3), r.uniform(2, 4, 9), 2, 0.8),
        label="damped",
    ),
    Case(cooling_loss_risk, plant),
    Case(loss_after_training, experiment, wrt=(0, 1, 3)),
]
