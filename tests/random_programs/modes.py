"""Checks of the modes beyond plain reverse: against it, against each other, and against Python.

As in `checks`, each is a generator that yields once the program has run.
"""

import math
from dataclasses import replace

import numpy as np

import enzpy
from enzpy import Active, BatchDuplicated, BatchDuplicatedNoNeed, Const, Duplicated

from .oracle import TOLERANCE
from .program import imported, leaves_of
from .trial import compare, overwritten, require

ROUNDING = 1e-12  # of the size of a derivative's terms
_WIDTHS = (1, 2, 3, 3, 4, 5, 7)
_MOST_PASSES, _LARGEST_CHUNK = 3, 64  # uncompiled passes are slow


def _same(subject, name, actual, expected, scale):
    if actual is None or expected is None:
        require(actual is expected, subject, f"{name} is {actual}, but should be {expected}")
    else:
        compare(subject, name, actual, expected, scale, ROUNDING)


def _same_lane(trial, alone, found, expected):
    """`alone` is the same call without a batch. The last two are what each returned."""
    scale = trial.reference.scale
    for block, shadow in alone.shadow_memory.items():
        _same("lane", f"the shadow of {block}", trial.shadow_memory[block], shadow, scale)
    for name, shadow in alone.shadows.items():
        _same("lane", f"d_{name}", trial.shadows[name], shadow, scale)
    for pair in zip(leaves_of(found), leaves_of(expected), strict=True):
        _same("lane", "what is returned", *pair, scale)


def _batch(lanes, annotate, cls=BatchDuplicated):
    """One call on the first lane's arguments, with the shadows of all."""
    return [
        cls(group[0].val, tuple(a.dval for a in group))
        if type(group[0]) is Duplicated
        else group[0]
        for group in zip(*map(annotate, lanes), strict=True)
    ]


def _lanes(trial):
    lanes = [trial, *(trial.twin() for _ in range(trial.choose.one_of(*_WIDTHS) - 1))]
    for lane in lanes[1:]:
        lane.reseed()
    twins = [lane.twin() for lane in lanes]
    for lane in lanes:
        lane.vary_shadow_layouts()
    return lanes, twins


def _reverse(trial, module):
    return enzpy.autodiff(enzpy.Reverse, module.f, *trial.annotations(), seed=trial.seed)[0]


def forward(trial, module):
    """Seeds times tangents must be the same sum on the way out as on the way in."""
    backward = trial.twin()
    backward.reseed()
    trial.vary_shadow_layouts()
    tangent, result = enzpy.autodiff(enzpy.ForwardWithPrimal, module.f, *trial.tangents())
    yield
    trial.check_result(result)
    trial.check_final_state()
    trial.gather_shadows()
    derivatives = _reverse(backward, module)
    backward.check_gradient(derivatives)
    out, back = [], []
    for seed, leaf in zip(backward.result_seeds, leaves_of(tangent) or [None], strict=False):
        require(leaf is None or np.shape(leaf) == np.shape(seed), "tangent", f"it is {tangent}")
        out.append(np.sum(seed * (0 if leaf is None else leaf)))
    for block, direction in trial.final_seeds.items():
        out.append(backward.final_seeds[block] @ trial.shadow_memory[block])
        back.append(backward.shadow_memory[block] @ direction)
    for argument, derivative in zip(trial.program.arguments, derivatives, strict=True):
        if derivative is not None:
            back.append(derivative * trial.scalar_tangents[argument.block])
    scale = trial.reference.scale * math.sqrt(sum(trial.reference.sizes.values()))
    _same("tangent", "its product with the seeds", math.fsum(out), math.fsum(back), scale)


def forward_batch(trial, module):
    lanes, twins = _lanes(trial)
    cls = trial.choose.one_of(BatchDuplicated, BatchDuplicatedNoNeed)
    annotations = _batch(lanes, lambda lane: lane.tangents(), cls)
    tangents, result = enzpy.autodiff(enzpy.ForwardWithPrimal, module.f, *annotations)
    yield
    trial.check_result(result)
    trial.check_final_state(unspecified=trial.active if cls is BatchDuplicatedNoNeed else ())
    for lane, alone, tangent in zip(lanes, twins, tangents, strict=True):
        (expected,) = enzpy.autodiff(enzpy.Forward, module.f, *alone.tangents())
        lane.gather_shadows()
        _same_lane(lane, alone, tangent, expected)


def _with_an_array(trial):
    """A reverse batch takes its width from an array's shadows."""
    arrays = [block for block in trial.program.float_blocks() if block in trial.array_blocks]
    if arrays and not trial.shadows:
        trial.active = [*trial.active, arrays[0]]
        trial.reseed()
    return bool(arrays)


def _check_reverse_lanes(lanes, twins, module, derivatives):
    for number, (lane, alone) in enumerate(zip(lanes, twins, strict=True)):
        found = tuple(None if each is None else each[number] for each in derivatives)
        lane.check_gradient(found)
        _same_lane(lane, alone, found, _reverse(alone, module))


def reverse_batch(trial, module):
    if not _with_an_array(trial):
        yield from split_batch(trial, module)
        return
    lanes, twins = _lanes(trial)
    annotations = _batch(lanes, lambda lane: lane.annotations())
    seeds = tuple(lane.seed for lane in lanes) if trial.program.returns else None
    found, result = enzpy.autodiff(enzpy.ReverseWithPrimal, module.f, *annotations, seed=seeds)
    yield
    trial.check_result(result)
    trial.check_final_state()
    _check_reverse_lanes(lanes, twins, module, found)


def split_batch(trial, module):
    lanes, twins = _lanes(trial)
    annotations = _batch(lanes, lambda lane: lane.annotations())
    mode = enzpy.ReverseSplitWidth(enzpy.ReverseSplitWithPrimal, len(lanes))
    returned = Active if trial.program.returns else Const
    first, second = enzpy.autodiff_thunk(mode, module.f, returned, *map(type, annotations))
    tape, result, _ = first(*annotations)
    yield
    trial.check_result(result)
    trial.check_final_state()
    seeds = [tuple(lane.seed for lane in lanes)] if trial.program.returns else []
    with overwritten(trial, module, result):
        (derivatives,) = second(*annotations, *seeds, tape)
    _check_reverse_lanes(lanes, twins, module, derivatives)


def _chunk(trial, count):
    return min(max(trial.choose.one_of(*_WIDTHS), -(-count // _MOST_PASSES)), _LARGEST_CHUNK)


def _size(trial, block):
    return sum(np.size(argument.of(trial.memory)) for argument in trial.sharing(block))


def jacobians(trial, module):
    program, scale, most = trial.program, trial.reference.scale, _MOST_PASSES * _LARGEST_CHUNK
    blocks = sorted(trial.active, key=lambda block: _size(trial, block))
    while len(blocks) > 1 and sum(_size(trial, block) for block in blocks) > most:
        blocks.pop()
    args = [
        value if argument.block in blocks else Const(value)
        for argument, value in zip(program.arguments, trial.values, strict=True)
    ]
    chunk = _chunk(trial, sum(_size(trial, block) for block in blocks))
    columns, result = enzpy.jacobian(enzpy.ForwardWithPrimal, module.f, *args, chunk=chunk)
    yield
    trial.check_result(result)
    chunk = _chunk(trial, sum(map(math.prod, program.returns)))
    rows = enzpy.jacobian(enzpy.Reverse, module.f, *args, chunk=chunk)
    trial.check_untouched(program.memory)
    expected = trial.reference.gradient(trial.result_seeds, {})
    for argument, *both in zip(program.arguments, columns, rows, strict=True):
        for pair in zip(*map(leaves_of, both), strict=True):
            _same("Jacobian", f"by {argument.name}", *pair, scale)
        if argument.block in blocks and len(trial.sharing(argument.block)) == 1:
            pairs = zip(trial.result_seeds, leaves_of(both[0]), strict=False)
            terms = [np.tensordot(w, part, np.ndim(w)) for w, part in pairs if part is not None]
            wanted = np.asarray(argument.of(expected))
            compare(
                "Jacobian", f"d_{argument.name}", np.asarray(sum(terms, 0 * wanted)), wanted, scale
            )


def _objective(program, chosen):
    """A scalar that depends on all that the program leaves, with `chosen` as first parameter."""
    names = [argument.name for argument in program.arguments]
    count = len(program.returns)
    parts = [f"_result[{k}]" for k in range(count)] if count > 1 else ["_result"] * count
    floats = program.float_blocks()
    parts += [a.name for a in program.arguments if a.block in floats and program.is_array(a)]
    total = " + ".join(f"{1 + k / 4} * np.sum(np.sin({part}))" for k, part in enumerate(parts))
    parameters = ", ".join(sorted(names, key=lambda name: name != chosen.name))
    source = (
        f"import numpy as np\n\n\ndef objective({parameters}):\n"
        f"    _result = _program({', '.join(names)})\n    return {total or 0.0}\n"
    )
    return replace(program, source=source)


def hessians(trial, module):
    program, reference = trial.program, trial.reference
    small = [block for block in trial.active if _size(trial, block) <= _LARGEST_CHUNK]
    block = small[0] if small else min(program.float_blocks(), key=lambda b: _size(trial, b))
    chosen = trial.choose.one_of(*trial.sharing(block))
    rest = [argument for argument in program.arguments if argument is not chosen]
    x, *others = (argument.of(trial.memory) for argument in (chosen, *rest))
    direction = {block: trial.random(trial.memory[block].shape)}
    v = chosen.of(direction)
    with imported(_objective(program, chosen)) as outer:
        outer._program = module.f
        product = enzpy.hvp(outer.objective, x, v, *others)
        yield
        matrix = enzpy.hessian(outer.objective, x, *others, chunk=_chunk(trial, np.size(x)))
        trial.check_untouched(program.memory)
        require(np.shape(matrix) == 2 * np.shape(x), "Hessian", f"its shape is {np.shape(matrix)}")
        matrix = np.reshape(matrix, (np.size(x), np.size(x)))
        scale = max(reference.scale**2, np.abs(matrix).max(initial=0))
        compare("Hessian", "its transpose", matrix.T, matrix, scale, TOLERANCE)
        compare("hvp", "the product", np.ravel(product), matrix @ np.ravel(v), scale, TOLERANCE)
        step = 1e-6 / reference.scale
        if reference.margin > 1e-4 and len(trial.sharing(block)) == 1:
            ends = []
            for distance in (step, -step):
                moved = {block: trial.memory[block] + distance * direction[block]}
                ends.append(enzpy.grad(outer.objective)(chosen.of(moved), *others))
            slope = np.ravel(ends[0] - ends[1]) / (2 * step)
            compare("hvp", "the gradient's slope", np.ravel(product), slope, scale, 1e-5)


CHECKS = [forward, forward_batch, reverse_batch, split_batch, jacobians, hessians]
