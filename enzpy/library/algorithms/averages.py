"""The `statistics` module. Python works in fractions; exact sums come within rounding of that."""

import math
import operator
from statistics import StatisticsError
from typing import Any


def _require(count: int, least: int) -> None:
    if count < least:
        raise StatisticsError("there are too few data points")


def _ratio(top: int, bottom: int) -> Any:
    return top // bottom if top % bottom == 0 else top / bottom


def mean(data: list[Any], are_ints: bool) -> Any:
    _require(len(data), 1)
    return _ratio(sum(data), len(data)) if are_ints else math.fsum(data) / len(data)


def weighted_mean(data: list[Any], weights: list[Any]) -> float:
    if len(data) != len(weights):
        raise StatisticsError("data and weights must be the same length")
    total = math.fsum(weights)
    if total == 0:
        raise StatisticsError("sum of weights must be non-zero")
    return math.fsum(map(operator.mul, data, weights)) / total


def variance(data: list[Any], centre: Any, lost: int, are_ints: bool) -> Any:
    """`lost` is the number of degrees of freedom that the mean takes."""
    count = len(data)
    _require(count, 1 + lost)
    # The rounding of this centre cancels in the last line, so no sum has to be exact.
    middle = centre
    if centre is None:
        middle = sum(data) // count if are_ints else sum(map(float, data)) / count
    drift = squares = 0 if are_ints else 0.0
    for item in data:
        offset = (item if are_ints or centre is not None else float(item)) - middle
        drift, squares = drift + offset, squares + offset * offset
    if centre is not None:
        drift = 0
    if are_ints:
        return _ratio(count * squares - drift * drift, count * (count - lost))  # type: ignore[arg-type]
    return (squares - drift * drift / count) / (count - lost)


def median(data: Any, side: str) -> Any:
    ordered = sorted(data)
    _require(len(ordered), 1)
    low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    if side != "both":
        return low if side == "low" else high
    return high if len(ordered) % 2 else (low + high) / 2
