"""Time several contenders under the same conditions."""

import math
import timeit
from collections.abc import Callable, Mapping


def best_times(
    contenders: Mapping[str, Callable[[], object]], *, rounds: int, calls: int = 1
) -> dict[str, float]:
    """The least seconds per call of each contender, over `rounds` batches of `calls` calls.

    They take turns, so that a busy spell on the machine cannot fall on one of them alone.
    """
    timers = {name: timeit.Timer(call) for name, call in contenders.items()}
    for timer in timers.values():
        timer.timeit(1)  # Compiles, and fills any cache.
    best = dict.fromkeys(timers, math.inf)
    for _ in range(rounds):
        for name, timer in timers.items():
            best[name] = min(best[name], timer.timeit(calls) / calls)
    return best
