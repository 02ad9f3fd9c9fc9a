"""The ways of calling enzpy that every program is put through."""

import re
import traceback
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

import enzpy
from enzpy import settings

from . import checkpoints, modes, oracle
from .choices import Choices
from .dual import Discard
from .program import imported
from .trial import Mismatch, Trial, close, compare, overwritten, require
from .whole_arrays import oracle as array_oracle


def _seed_option(trial):
    return {} if trial.seed is None else {"seed": trial.seed}


def reverse_with_primal(trial, module):
    trial.vary_shadow_layouts()
    derivatives, result = enzpy.autodiff(
        enzpy.ReverseWithPrimal, module.f, *trial.annotations(), **_seed_option(trial)
    )
    yield
    trial.check_result(result)
    trial.check_final_state()
    trial.check_gradient(derivatives)


def reverse_no_need(trial, module):
    """Neither the result nor the arrays are wanted, so the most primal work can be dropped."""
    annotations = trial.annotations(enzpy.DuplicatedNoNeed)
    (derivatives,) = enzpy.autodiff(enzpy.Reverse, module.f, *annotations, **_seed_option(trial))
    yield
    trial.check_final_state(unspecified=trial.active)
    trial.check_gradient(derivatives)


def split(trial, module):
    annotations = trial.annotations()
    returned = enzpy.Active if trial.program.returns else enzpy.Const
    forward, reverse = enzpy.autodiff_thunk(
        enzpy.ReverseSplitWithPrimal, module.f, returned, *map(type, annotations)
    )
    tape, result, _ = forward(*annotations)
    yield
    trial.check_result(result)
    trial.check_final_state()
    with overwritten(trial, module, result):
        ruined = {block: contents.copy() for block, contents in trial.memory.items()}
        for _ in range(2):
            seed = [trial.seed] if trial.program.returns else []
            (derivatives,) = reverse(*trial.annotations(), *seed, tape)
            trial.check_gradient(derivatives)
            trial.check_untouched(ruined)
            trial.reseed()


def value_and_grad(trial, module):
    program, scale = trial.program, trial.reference.scale
    argnums = tuple(k for k, a in enumerate(program.arguments) if a.block in trial.active)
    result, gradients = enzpy.value_and_grad(module.f, argnums=argnums)(*trial.values)
    yield
    trial.check_result(result)
    trial.check_untouched(program.memory)
    expected = trial.reference.gradient([1.0], {})
    found = {program.arguments[k]: g for k, g in zip(argnums, gradients, strict=True)}
    for block in trial.active:
        sharing = trial.sharing(block)
        if len(sharing) > 1:
            # Overlapping arguments get separate partials unless `f` may write their memory, which
            # is for enzpy's analysis to say. Separate ones must add up to the whole.
            total = {block: np.zeros_like(expected[block])}
            for argument in sharing:
                argument.of(total)[...] += found[argument]
            if close(total[block], expected[block], scale).all():
                continue
        for argument in sharing:
            compare("gradient", f"d_{argument.name}", found[argument], argument.of(expected), scale)


# Each is a generator that yields once the program has run: its own exception must come before.
CHECKS = [reverse_with_primal, reverse_no_need, split, value_and_grad]
EVERY_CHECK = [*CHECKS, *modes.CHECKS]


@dataclass(frozen=True)
class Variant:
    check: object
    optimize: bool
    jit: bool
    checkpointed: bool = False

    def __str__(self):
        return f"{self.check.__name__}(optimize={self.optimize}, jit={self.jit})"


@dataclass(frozen=True)
class Failure:
    variant: Variant
    symptom: str  # what a reduced program must keep
    active: list
    detail: str
    refused: bool = False

    def __str__(self):
        return f"{self.variant} with {', '.join(self.active)} active\n{self.detail}"


def variants(program, jit, checks=CHECKS):
    """The simplest first, so that the first failure points at the stage to blame."""
    checks = [c for c in checks if c is not value_and_grad or program.returns == ((),)]
    chosen = [Variant(c, optimize, jit=False) for optimize in (False, True) for c in checks]
    if jit:
        # Compiling is slow, and users run optimised code, so the checks take turns unoptimised.
        chosen.append(Variant(checks[program.seed % len(checks)], optimize=False, jit=True))
        chosen += [Variant(check, optimize=True, jit=True) for check in checks]
    return chosen


# Only for the arrays that are reshaped and then written on purpose, which alone are named `flat`.
_EXPECTED_REFUSAL = re.compile(r"may or may not be a view\s+flat\d+ = ")


def _perform(check, trial, module):
    steps, expected = check(trial, module), trial.reference.plain.error
    try:
        next(steps)
    except Exception as error:
        if type(error) is not expected:
            raise
    else:
        require(expected is None, "exception", f"Python raises {expected}, enzpy does not")
        next(steps, None)


def _attempt(program, reference, module, variant):
    # The settings do not enter the seed, so each of them is tried on the same call.
    trial = Trial(program, reference, Choices(f"{program.seed} {variant.check.__name__}"))
    active = [a.name for a in program.arguments if a.block in trial.active]
    try:
        with (
            settings.override(optimize=variant.optimize, jit=variant.jit, verify=True),
            checkpoints.marking_loops(program.seed) if variant.checkpointed else nullcontext(),
        ):
            _perform(variant.check, trial, module)
    except Mismatch as mismatch:
        return Failure(variant, f"wrong {mismatch.subject}", active, str(mismatch))
    except Exception as error:
        if isinstance(error, enzpy.UnsupportedError) and _EXPECTED_REFUSAL.search(str(error)):
            raise Discard("a write to a reshaped array is refused") from error
        if isinstance(error, enzpy.UnsupportedError) and checkpoints.REFUSAL in str(error):
            raise Discard("a checkpointed loop writes to arguments that overlap") from error
        origin = traceback.extract_tb(error.__traceback__)[-1].name
        detail = "".join(traceback.format_exception(error, limit=-8))
        if reference.plain.error:
            detail += f"Python raises {reference.plain.error.__name__}"
        if isinstance(error, enzpy.UnsupportedError):
            first = re.search(r"\.py:\d+: (.*)", str(error))
            problem = first[1] if first else error
            return Failure(variant, f"refused: {problem}", active, str(error), refused=True)
        return Failure(variant, f"{type(error).__name__} in {origin}", active, detail)
    return None


def consult(program):
    return (array_oracle if program.whole_arrays else oracle).consult(program)


def first_failure(program, tried):
    """None if enzpy agrees with Python in all these variants. May raise `Discard`.

    A refusal is returned only if no other variant goes wrong.
    """
    reference = consult(program)
    refusal = None
    with imported(program) as module:
        for variant in tried:
            failure = _attempt(program, reference, module, variant)
            if failure and not failure.refused:
                return failure
            refusal = refusal or failure
    return refusal


def report(program, failure):
    return f"seed {program.seed}: {failure}\n\n{program}"
