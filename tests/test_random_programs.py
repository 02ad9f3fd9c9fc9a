"""enzpy against plain Python on random programs.

By default the same programs run every time. For a long run, set ENZPY_TEST_PROGRAMS to a count and
ENZPY_TEST_SEED to any integer. One program in fifteen is also compiled. Whole-array programs cost
more, so there are a quarter as many, and each is put through only some of the variants. The modes
beyond plain reverse have programs of their own, a few of them compiled. Programs of objects take
one variant each, and a few of them may be refused.
"""

import inspect
import math
import os

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

import enzpy
from tests.random_programs import checks, modes, threads
from tests.random_programs.dual import SHIMS, Discard, Dual
from tests.random_programs.generate import generate
from tests.random_programs.objects.generate import generate as generate_objects
from tests.random_programs.objects.screen import sharing_matters
from tests.random_programs.oracle import run_plain
from tests.random_programs.reduce import reduce
from tests.random_programs.whole_arrays import traced
from tests.random_programs.whole_arrays.generate import generate as generate_whole_arrays
from tests.random_programs.whole_arrays.tape import TAPE, pull_back

COUNT = int(os.environ.get("ENZPY_TEST_PROGRAMS", 150))
SEED = int(os.environ.get("ENZPY_TEST_SEED", 0))
SHARDS = 10  # separate tests, which can run side by side
STREAMS = SHARDS + len(modes.CHECKS)
MOST_REFUSED = 0.1  # of the programs of objects


def some_variants(program, jit):
    variants = checks.variants(program, jit)
    if not program.whole_arrays:
        return variants
    if jit:
        return [variants[-1 - program.seed % 3]]
    return variants[program.seed % 3 :: 3]


def compare_with_python(count, stream, jit, family=generate, variants=some_variants):
    # Hypothesis draws a program's seed and not each of its thousands of choices, which would
    # outgrow its buffer. So it has nothing to shrink, and `--show` does that instead. Bytes,
    # because its integers mix in constants from whatever modules happen to be imported.
    @hypothesis.seed(f"{SEED} {stream} {jit}")
    @hypothesis.settings(
        max_examples=max(1, count),
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        report_multiple_bugs=False,
    )
    @hypothesis.given(st.binary(min_size=4, max_size=4).map(int.from_bytes))
    def run(number):
        # Hypothesis always starts at 0, which must not be the same program in every stream.
        program = family(number + 2**32 * (2 * (SEED * STREAMS + stream) + jit))
        try:
            failure = checks.first_failure(program, variants(program, jit))
        except Discard:
            hypothesis.reject()
        if failure:
            command = f"python -m tests.random_programs --show={program.seed}{' --jit' * jit}"
            command += " --arrays" * program.whole_arrays
            command += " --checkpoints" * failure.variant.checkpointed
            raise AssertionError(f"{checks.report(program, failure)}\n\nTo reduce it: {command}")

    run()


@pytest.mark.sampled(4)
@pytest.mark.parametrize("shard", range(SHARDS))
def test_uncompiled_derivatives_agree_with_python(shard):
    compare_with_python(2 * COUNT // 3 // SHARDS, shard, jit=False)


@pytest.mark.sampled(4)
@pytest.mark.parametrize("shard", range(SHARDS))
def test_compiled_derivatives_agree_with_python(shard):
    compare_with_python(COUNT // SHARDS // 15, shard, jit=True)


@pytest.mark.sampled(4)
@pytest.mark.parametrize("shard", range(SHARDS))
def test_uncompiled_array_derivatives_agree_with_numpy(shard):
    compare_with_python(
        (COUNT // 4 + shard) // SHARDS, shard, jit=False, family=generate_whole_arrays
    )


@pytest.mark.sampled(4)
@pytest.mark.parametrize("shard", range(SHARDS // 2))
def test_compiled_array_derivatives_agree_with_numpy(shard):
    compare_with_python(COUNT // 2 // SHARDS // 15, shard, jit=True, family=generate_whole_arrays)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("check", modes.CHECKS, ids=lambda check: check.__name__)
@pytest.mark.parametrize(
    "family, jit, share",
    [(generate, False, 30), (generate, True, 150), (generate_whole_arrays, False, 75)],
    ids=["uncompiled", "compiled", "arrays"],
)
def test_the_modes_agree(family, jit, share, check):
    def variants(program, jit):
        return [checks.Variant(check, optimize=jit or program.seed % 4 > 0, jit=jit)]

    stream = SHARDS + modes.CHECKS.index(check)
    compare_with_python(COUNT // share, stream, jit, family, variants)


@pytest.mark.parametrize(
    "family, share", [(generate, 15), (generate_whole_arrays, 30)], ids=["scalar", "arrays"]
)
def test_threads_change_no_result(family, share):
    variant = checks.Variant(threads.in_threads, optimize=True, jit=False)
    compare_with_python(COUNT // share, 0, False, family, lambda *_: [variant])


@pytest.mark.parametrize(
    "family, share", [(generate, 20), (generate_whole_arrays, 50)], ids=["scalar", "arrays"]
)
def test_checkpoints_change_no_result(family, share):
    def variants(program, jit):
        check = checks.CHECKS[program.seed % 3]
        return [checks.Variant(check, program.seed % 5 > 0, jit, checkpointed=True)]

    compare_with_python(COUNT // share, 1, False, family, variants)


@pytest.mark.parametrize(
    "jit, count", [(False, COUNT // 12), (True, COUNT // 150)], ids=["uncompiled", "compiled"]
)
def test_derivatives_through_objects_agree_with_python(jit, count):
    # The slow modes take fewer turns, and none compiled.
    turns = checks.CHECKS[:3] if jit else [*checks.CHECKS * 2, *modes.CHECKS]
    first, refusals = 2**32 * (2 * SEED + jit), []
    for program in map(generate_objects, range(first, first + count)):
        check = turns[program.seed % len(turns)]
        if check is checks.value_and_grad and program.returns != ((),):
            check = checks.reverse_with_primal
        variant = checks.Variant(check, optimize=jit or program.seed % 3 > 0, jit=jit)
        failure = checks.first_failure(program, [variant])
        command = f"python -m tests.random_programs --objects --show={program.seed}{' --jit' * jit}"
        if failure and not failure.refused:
            raise AssertionError(f"{checks.report(program, failure)}\n\nTo reduce it: {command}")
        if failure:
            refusals.append(f"seed {program.seed}: {failure.symptom}")
    assert len(refusals) <= math.ceil(MOST_REFUSED * count), "\n".join(refusals)


def kept(seeds, family=generate):
    for program in map(family, seeds):
        try:
            yield program, checks.consult(program)
        except Discard:
            continue


def finite_differences(program, reference, random, step):
    """A random direction, and the slope of every output along it."""
    direction = {block: random.uniform(-1, 1, n) for block, n in reference.sizes.items()}
    ends = []
    for distance in (step, -step):
        memory = program.fresh_memory()
        for block, change in direction.items():
            memory[block] += distance * change
        ends.append(run_plain(program, memory).outputs(direction))
    return np.concatenate(list(direction.values())), (ends[0] - ends[1]) / (2 * step)


def test_few_programs_are_discarded_and_some_raise():
    errors = [reference.plain.error for _, reference in kept(range(200))]
    assert errors.count(None) >= 170
    assert IndexError in errors


def test_few_array_programs_are_discarded_and_their_sizes_vary():
    found = [(p, ref.plain.error) for p, ref in kept(range(150), generate_whole_arrays)]
    assert ValueError in [error for _, error in found]
    shapes = [
        next(a for a in program.arguments if a.name == "mat").of(program.memory).shape
        for program, error in found
        if not error
    ]
    assert len(shapes) >= 130
    assert sum(n < 10 for n, _ in shapes) >= 50
    assert sum(n > 16 and d <= 4 for n, d in shapes) >= 10
    assert sum(n > 16 and d >= 10 for n, d in shapes) >= 10


def test_array_oracle_agrees_with_finite_differences():
    step, compared = 1e-7, 0
    random = np.random.default_rng(0)
    for program, reference in kept(range(120), generate_whole_arrays):
        if reference.plain.error or reference.margin < 10 * step:
            continue
        direction, slopes = finite_differences(program, reference, random, step)
        seeds = random.uniform(-1, 1, slopes.size)
        expected = pytest.approx(seeds @ slopes, rel=1e-5, abs=1e-7 * reference.scale)
        assert reference.pull_back(seeds) @ direction == expected, str(program)
        compared += 1
    assert compared >= 90


def test_array_oracle_follows_the_contract_at_kinks():
    def gradient(f):
        TAPE.clear()
        x = traced.lift(np.array([1.5, 1.5, 0.0]))
        TAPE.scale[x.cells] = 1.0
        with np.errstate(all="ignore"):
            result = f(x)
        adjoints = np.zeros(TAPE.count)
        adjoints[result.cells] = 1.0
        pull_back(TAPE.steps, adjoints)
        return adjoints[x.cells].tolist()

    shim = traced.SHIMS["np"]
    assert gradient(shim.max) == [0.5, 0.5, 0.0]
    assert gradient(shim.prod) == [0.0, 0.0, 2.25]
    assert gradient(lambda x: shim.clip(x, 0.0, 2.0).sum()) == [1.0, 1.0, 0.5]
    assert gradient(lambda x: shim.sqrt(abs(x))[2]) == [0.0, 0.0, 0.0]
    with pytest.raises(Discard):  # a sum in another order need not tie
        gradient(lambda x: shim.maximum((0.1 * x).sum(), (0.1 * x).sum()))


def test_programs_of_objects_raise_nothing_and_most_depend_on_sharing():
    found = list(kept(range(40), generate_objects))
    assert [reference.plain.error for _, reference in found] == [None] * 40
    assert sum(sharing_matters(program) for program, _ in found) >= 30


@pytest.mark.parametrize(
    "family, count", [(generate, 120), (generate_objects, 60)], ids=["scalar", "objects"]
)
def test_oracle_agrees_with_finite_differences(family, count):
    step, compared = 1e-6, 0
    random = np.random.default_rng(0)
    for program, reference in kept(range(count), family):
        if reference.plain.error or reference.margin < 10 * step:
            continue
        direction, slopes = finite_differences(program, reference, random, step)
        np.testing.assert_allclose(
            reference.jacobian @ direction,
            slopes,
            atol=1e-7 * reference.scale,
            rtol=1e-5,
            err_msg=str(program),
        )
        compared += 1
    assert compared >= 60


def test_oracle_follows_the_contract_at_kinks():
    x, y, zero = (Dual(v, d, scale=1.0) for v, d in zip((1.5, 1.5, 0.0), np.eye(3), strict=True))
    assert SHIMS["max"](x, y).tangent.tolist() == [0.5, 0.5, 0.0]
    assert SHIMS["min"](x, y, 1.5).tangent.tolist() == [1 / 3, 1 / 3, 0.0]
    assert not np.any(SHIMS["math"].sqrt(abs(zero)).tangent)
    assert not np.any(SHIMS["math"].hypot(zero, zero).tangent)
    with pytest.raises(Discard):
        SHIMS["max"](x, y + 1e-12)


@pytest.mark.parametrize("family", [generate, generate_whole_arrays], ids=["scalar", "arrays"])
def test_a_wrong_gradient_is_caught_reported_and_reduced(monkeypatch, family):
    autodiff = enzpy.autodiff

    def slightly_wrong(mode, f, *annotations, **options):
        derivatives, *rest = autodiff(mode, f, *annotations, **options)
        for annotation in annotations:
            if isinstance(annotation, enzpy.Duplicated):
                annotation.dval.flat[-1] += 1e-5
        return (tuple(d if d is None else d + 1e-5 for d in derivatives), *rest)

    program = next(
        p for p, ref in kept(range(50), family) if not ref.plain.error and ref.scale < 100
    )
    tried = [checks.Variant(checks.reverse_with_primal, optimize=False, jit=False)]
    assert checks.first_failure(program, tried) is None

    monkeypatch.setattr(enzpy, "autodiff", slightly_wrong)
    failure = checks.first_failure(program, tried)
    assert failure.symptom == "wrong gradient"
    report = checks.report(program, failure)
    assert "reverse_with_primal" in report
    assert program.source in report
    assert "_memory = np.array([" in report
    shorter, same_failure = reduce(program, failure)
    assert len(shorter.source) < len(program.source)
    assert same_failure.symptom == "wrong gradient"


def test_a_refusal_is_told_apart_hides_nothing_and_is_reduced():
    def refuses_methods(trial, module):
        if ".push(" in inspect.getsource(module.f):
            raise enzpy.UnsupportedError("program.py:3: no methods")
        yield

    def crashes(trial, module):
        yield 1 / 0

    refusing, crashing = (checks.Variant(c, False, False) for c in (refuses_methods, crashes))
    programs = map(generate_objects, range(100))
    program = next(p for p in programs if ".push(" in p.source.partition("def f(")[2])
    assert not checks.first_failure(program, [refusing, crashing]).refused
    refusal = checks.first_failure(program, [refusing])
    assert (refusal.refused, refusal.symptom) == (True, "refused: no methods")
    shorter, _ = reduce(program, refusal)
    assert len(shorter.source) < len(program.source) / 2


@pytest.mark.parametrize(
    "check, name, symptom",
    [
        (modes.forward, "autodiff", "wrong tangent"),
        (modes.forward_batch, "autodiff", "wrong lane"),
        (modes.jacobians, "jacobian", "wrong Jacobian"),
        (modes.hessians, "hvp", "wrong hvp"),
    ],
)
def test_a_slightly_wrong_mode_is_caught(monkeypatch, check, name, symptom):
    original = getattr(enzpy, name)

    def nudged(value):
        if isinstance(value, tuple):
            return tuple(map(nudged, value))
        return None if value is None else value + 1e-5

    def slightly_wrong(first, *args, **options):
        found = original(first, *args, **options)
        if first is enzpy.ForwardWithPrimal:
            return nudged(found[0]), found[1]
        return nudged(found) if name == "hvp" else found

    program = next(
        p for p, ref in kept(range(50)) if p.returns and not ref.plain.error and ref.scale < 10
    )
    monkeypatch.setattr(enzpy, name, slightly_wrong)
    failure = checks.first_failure(program, [checks.Variant(check, optimize=False, jit=False)])
    assert failure.symptom == symptom
