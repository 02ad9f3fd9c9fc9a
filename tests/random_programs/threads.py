"""Puts a program through another check with every `range` loop made a `prange`.

That must change no result, since enzpy shares only the loops that it proves independent.
"""

import re
from dataclasses import replace

from enzpy import settings
from tests.threads.races import Race, watched

from . import checks, modes
from .program import imported
from .trial import Mismatch

_CHECKS = [
    *[checks.reverse_with_primal, checks.split] * 2,
    checks.reverse_no_need,
    modes.forward,
    modes.reverse_batch,
]


def with_pranges(program):
    source = re.sub(r"^( *for \w+ in )range\(", r"\1prange(", program.source, flags=re.MULTILINE)
    return replace(program, source=f"from numba import prange\n{source}")


def in_threads(trial, _):
    check, count = trial.choose.one_of(*_CHECKS), trial.choose.one_of(2, 3, 3, 5)
    with (
        imported(with_pranges(trial.program)) as module,
        settings.override(threads=True),
        watched(count),
    ):
        steps = check(trial, module)
        try:
            next(steps)
            # All is done before yielding, so that the patches cannot outlive a failure.
            if not trial.reference.plain.error:
                next(steps, None)
        except Race as race:
            raise Mismatch("sharing", str(race)) from race
    yield
