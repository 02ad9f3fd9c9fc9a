"""The vectorisable elementary functions, against mpmath."""

import functools
import math
import os
import re
import subprocess
import sys
from unittest import mock

import mpmath
import numba
import numpy as np
import pytest
import scipy.special

import enzpy
from enzpy.nn import activations
from enzpy.runtime import vecmath
from enzpy.runtime.compiler import compile_entry
from enzpy.runtime.kernel import Kernel
from enzpy.runtime.vecmath import lowering

NAMES = [name for name in vecmath.__all__ if name not in ("pow", "powi")]
DTYPES = [np.float64, np.float32]
# glibc's sin is 2 ulp off next to some large multiples of pi.
LIBM_ULPS = 3

each_function = pytest.mark.parametrize("name", NAMES)
each_dtype = pytest.mark.parametrize("dtype", DTYPES)
with_and_without_fma = pytest.mark.parametrize("fused", [True, False], ids=["fma", "no_fma"])


def documented_ulps(name):
    return float(re.search(r"within ([\d.]+) ulp", getattr(vecmath, name).__doc__)[1])


@functools.cache
def compiled_loop(name, dtype, fused, fastmath=False):
    function = getattr(vecmath, name)

    def loop(x, out):
        for i in range(len(x)):
            out[i] = function(x[i])

    array = numba.from_dtype(dtype)[::1]
    # Either choice runs on any CPU: LLVM calls libm for an fma that the hardware lacks.
    with mock.patch.object(lowering, "has_fma", return_value=fused):
        return numba.njit((array, array), fastmath=fastmath)(loop)


def apply(loop, x):
    out = np.empty_like(x)
    loop(x, out)
    return out


def assert_same_bits(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


def with_neighbours(points, dtype):
    bits = np.array(points, dtype).view(f"i{np.dtype(dtype).itemsize}")
    return np.concatenate([(bits + step).view(dtype) for step in range(-2, 3)])


def near_multiples_of_half_pi(dtype):
    """In each binade, a float unusually close to a multiple, found by continued fractions."""
    digits = np.finfo(dtype).nmant + 1
    points = []
    with mpmath.workprec(400):
        for exponent in range(1, 40):
            ulp = mpmath.ldexp(1, exponent - digits)
            rest, before, count = mpmath.frac(2 * ulp / mpmath.pi), 0, 1
            while count < 2**digits:
                quotient, rest = int(1 / rest), mpmath.frac(1 / rest)
                before, count = count, quotient * count + before
            points.append(float(before * ulp))
    return points


@functools.cache
def arguments(name, dtype):
    """Finite arguments of every size, and those at which a formula changes course."""
    rng = np.random.default_rng(0)
    info = np.finfo(dtype)
    ln2 = np.log(2)
    edges = [info.smallest_normal, 3 * info.smallest_subnormal, info.eps / 4, info.eps / 2, 1]
    if name in ("sin", "cos"):
        edges += [2.0**23, *(np.arange(1, 17) * np.pi / 4), *near_multiples_of_half_pi(dtype)]
        widest = 2.0**24
    elif name in ("log", "log1p"):
        edges += [0.5**0.5, 2**0.5, 1 - 0.5**0.5, 2**0.5 - 1, 2, 2 / info.eps]
        widest = 100
    elif name == "erf":
        edges += [4, 6]
        widest = 6
    else:
        exponents = np.array([0.25, 0.5, 1.5, info.nmant + 4, info.maxexp - 0.5, info.maxexp])
        widest = (info.nmant + 1 - info.minexp) * ln2
        edges += [*(exponents * ln2), info.minexp * ln2, widest]
    sizes = [
        with_neighbours(edges, dtype),
        [info.max, info.smallest_subnormal],
        np.exp2(rng.uniform(info.minexp - info.nmant, info.maxexp - 0.01, 300)),
        np.exp2(rng.uniform(-info.nmant - 4, 0, 200)),
        1 - np.exp2(rng.uniform(-info.nmant, 0, 100)),
        rng.uniform(0, 1, 100) * info.smallest_normal,
        rng.uniform(0.9, 1.01, 200) * widest,
        *(rng.uniform(0, top, 400) for top in (0.5, 2, 40, widest)),
    ]
    x = np.concatenate(sizes).astype(dtype)
    # Shuffled, so that one vector holds arguments that take different paths.
    x = rng.permutation(np.concatenate([x, -x]))
    return x[x > {"log": 0, "log1p": -1}.get(name, -np.inf)]


def rounded_rows(exact_values, dtype):
    """The values rounded to `dtype`, their ulps, and the rounding errors in ulps."""
    info = np.finfo(dtype)
    rows = []
    with mpmath.workprec(100), np.errstate(over="ignore"):
        for exact in exact_values:
            ulp = mpmath.ldexp(1, max(mpmath.frexp(exact)[1] - 1, info.minexp) - info.nmant)
            rounded = float(dtype(float(exact)))
            rows.append((rounded, float(ulp), float((rounded - exact) / ulp)))
    return np.array(rows).T


def errors_in_ulps(actual, rows):
    """Where the exact result overflows, the error is zero for the right infinity."""
    rounded, ulp, rounding = rows
    with np.errstate(invalid="ignore"):
        error = np.abs((actual - rounded) / ulp + rounding)
    return np.where(np.isfinite(rounded), error, np.where(actual == rounded, 0, np.inf))


@functools.cache
def reference(name, dtype):
    x = arguments(name, dtype)
    if name in ("exp", "expm1", "tanh", "erf"):
        x = x.clip(-1000, 1000)  # saturated by then, and mpmath is slow further out
    return rounded_rows(map(getattr(mpmath, name), x.tolist()), dtype)


@with_and_without_fma
@each_dtype
@each_function
def test_error_is_within_the_documented_bound(name, dtype, fused):
    x = arguments(name, dtype)
    actual = apply(compiled_loop(name, dtype, fused), x)
    error = errors_in_ulps(actual, reference(name, dtype))
    bound = np.full_like(error, documented_ulps(name))
    if name in ("sin", "cos"):
        bound[np.abs(x) > 2**23] = LIBM_ULPS
    assert (error <= bound).all(), f"at {x[(error - bound).argmax()]!r}"


@with_and_without_fma
@each_dtype
@each_function
def test_special_values_match_numpy(name, dtype, fused):
    info = np.finfo(dtype)
    values = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, -info.smallest_subnormal]
    values += {
        "log": [1, -1, -info.max],
        "log1p": [-1, -1 - info.eps, -info.max, info.smallest_subnormal],
        "sin": [info.smallest_subnormal],
        "cos": [info.smallest_subnormal],
    }.get(name, [info.max, -info.max, 800, -800, info.smallest_subnormal])
    x = np.tile(np.array(values, dtype), 16)
    with np.errstate(all="ignore"):
        expected = getattr(scipy.special if name == "erf" else np, name)(x)
    assert_same_bits(apply(compiled_loop(name, dtype, fused), x), expected)


@with_and_without_fma
@each_dtype
@each_function
def test_vector_and_scalar_code_give_the_same_bits(name, dtype, fused):
    loop = compiled_loop(name, dtype, fused)
    x = arguments(name, dtype)
    one_by_one = np.concatenate([apply(loop, x[i : i + 1]) for i in range(len(x))])
    assert_same_bits(apply(loop, x), one_by_one)


def vector_products(dispatcher):
    code = dispatcher.inspect_llvm(dispatcher.signatures[0])
    return len(re.findall(r"fmul <\d+ x (?:double|float)>", code))


@each_dtype
@each_function
def test_loops_vectorise(name, dtype):
    assert vector_products(compiled_loop(name, dtype, False))
    if lowering.has_fma(numba.core.registry.cpu_target.target_context):
        assert vector_products(compiled_loop(name, dtype, True))


@functools.cache
def compiled_power(name, dtype, fused, fastmath=False):
    function = getattr(vecmath, name)

    def loop(x, y, out):
        for i in range(len(x)):
            out[i] = function(x[i], y[i])

    array = numba.from_dtype(dtype)[::1]
    exponents = numba.int64[::1] if name == "powi" else array
    with mock.patch.object(lowering, "has_fma", return_value=fused):
        return numba.njit((array, exponents, array), fastmath=fastmath)(loop)


def power(name, x, y, fused, fastmath=False):
    out = np.empty_like(x)
    compiled_power(name, x.dtype.type, fused, fastmath)(x, y, out)
    return out


def all_pairs(x, y):
    return (grid.ravel() for grid in np.meshgrid(x, y))


@functools.cache
def power_arguments(name, dtype):
    """Bases of every size, with exponents that spread the powers over the whole range and past."""
    rng = np.random.default_rng(0)
    info = np.finfo(dtype)
    lowest = info.minexp - info.nmant
    bases = [
        with_neighbours([info.smallest_normal, 3 * info.smallest_subnormal, 0.5, 2], dtype),
        [info.max, info.smallest_subnormal],
        np.exp2(rng.uniform(lowest, info.maxexp - 0.01, 600)),
        np.exp2(rng.uniform(lowest, info.maxexp, 600) / rng.integers(2, 20, 600)),
        rng.uniform(0, 1, 100) * info.smallest_normal,
        rng.uniform(0.5, 2, 600),
        # The series for the logarithm is at its worst here.
        rng.uniform(0.98, 1.02, 600) * rng.choice([0.5**0.5, 2**0.5], 600),
        1 + np.exp2(rng.uniform(-info.nmant, -1, 600)) * rng.choice([-1, 1], 600),
    ]
    x = rng.permutation(np.tile(np.concatenate(bases).astype(dtype), 3))
    signs = rng.choice([-1, 1], len(x)).astype(dtype)
    if name == "powi":
        return x * signs, rng.integers(-20, 21, len(x))
    spans = [(lowest, info.maxexp), (-2, 2), (lowest - 3, info.minexp + 1)]
    spans.append((info.maxexp - 1, info.maxexp + 0.5))
    binades = rng.uniform(*rng.choice(spans, len(x)).T)
    y = (binades / np.log2(x.astype(float))).astype(dtype)
    whole = rng.random(len(x)) < 0.25
    return np.where(whole, x * signs, x), np.where(whole, np.trunc(y), y)


@functools.cache
def power_reference(name, dtype):
    x, y = power_arguments(name, dtype)
    with mpmath.workprec(100):
        exact = list(map(mpmath.power, x.tolist(), y.tolist()))
    # Far out of range an ulp is not a float64, and all that matters is the sign.
    limit = mpmath.ldexp(1, np.finfo(dtype).maxexp + 1)
    return rounded_rows([max(-limit, min(value, limit)) for value in exact], dtype)


each_power = pytest.mark.parametrize("name", ["pow", "powi"])


@with_and_without_fma
@each_dtype
@each_power
def test_power_is_within_the_documented_bound(name, dtype, fused):
    x, y = power_arguments(name, dtype)
    error = errors_in_ulps(power(name, x, y, fused), power_reference(name, dtype))
    bound = documented_ulps(name) if name == "pow" else np.where(abs(y) < 16, abs(y), 1)
    worst = (error - bound).argmax()
    assert (error <= bound).all(), f"at {x[worst]!r} ** {y[worst]!r}"


@with_and_without_fma
@each_dtype
def test_powers_that_are_floats_are_exact(dtype, fused):
    info = np.finfo(dtype)
    cases = [(b, n, b**n) for b in range(-40, 41) for n in range(40) if abs(b**n) < 2 << info.nmant]
    cases += [(2, n, 2.0**n) for n in range(info.minexp - info.nmant, info.maxexp)]
    cases += [(b * b, y, b ** int(2 * y)) for b in range(250) for y in (0.5, 1.5)]
    cases += [(x, 1, x) for x in arguments("exp", dtype)]
    x, y, expected = np.array(cases, dtype).T.copy()
    assert_same_bits(power("pow", x, y, fused), expected)


def special_bases(dtype):
    info = np.finfo(dtype)
    sizes = np.array([0, 1, np.inf, np.nan, info.max, info.smallest_subnormal, 0.25, 4], dtype)
    return np.concatenate([sizes, -sizes])


@with_and_without_fma
@each_dtype
def test_special_powers_match_c(dtype, fused):
    info = np.finfo(dtype)
    # Around these two sizes, floats stop having fractions and then stop being odd.
    last_parities = with_neighbours([1 / info.eps, 2 / info.eps], dtype)
    sizes = [0, 1, 2, 3, 1.5, 2.5, 2001, 2.0**64, np.inf, np.nan, info.max, info.smallest_subnormal]
    sizes = np.concatenate([np.array(sizes, dtype), last_parities])
    x, y = all_pairs(special_bases(dtype), np.concatenate([sizes, -sizes]))
    with np.errstate(all="ignore"):
        # NumPy's scalars call libm. Its array loops may not.
        expected = np.array([a**b for a, b in zip(x, y, strict=True)])
        uncompiled = np.array([vecmath.pow(a, b) for a, b in zip(x, y, strict=True)])
    assert_same_bits(power("pow", x, y, fused), expected)
    assert_same_bits(uncompiled, expected)


@with_and_without_fma
@each_dtype
def test_half_is_not_a_square_root_at_minus_zero_and_minus_infinity(dtype, fused):
    x, expected = np.array([-0.0, -np.inf], dtype), np.array([0.0, np.inf], dtype)
    assert_same_bits(power("pow", x, np.full_like(x, 0.5), fused), expected)
    assert_same_bits(np.array([vecmath.pow(a, dtype(0.5)) for a in x]), expected)


@with_and_without_fma
@each_dtype
def test_special_integer_powers_match_c(dtype, fused):
    x, n = all_pairs(special_bases(dtype), [*range(-18, 19), 2001, -2001, 2**63 - 1, -(2**63)])
    with np.errstate(all="ignore"):
        expected = np.array([a ** dtype(b) for a, b in zip(x, n, strict=True)])
        uncompiled = np.array([vecmath.powi(a, b) for a, b in zip(x, n, strict=True)])
    assert_same_bits(power("powi", x, n, fused), expected)
    assert_same_bits(uncompiled, expected)


@with_and_without_fma
@each_dtype
@each_power
def test_vector_and_scalar_powers_give_the_same_bits(name, dtype, fused):
    x, y = power_arguments(name, dtype)
    one_by_one = [power(name, x[i : i + 1], y[i : i + 1], fused) for i in range(len(x))]
    assert_same_bits(power(name, x, y, fused), np.concatenate(one_by_one))


@each_dtype
@each_power
def test_loops_of_powers_vectorise(name, dtype):
    assert vector_products(compiled_power(name, dtype, False))
    if lowering.has_fma(numba.core.registry.cpu_target.target_context):
        assert vector_products(compiled_power(name, dtype, True))


def test_a_callers_fastmath_does_not_reach_the_exact_sums():
    x, y = power_arguments("pow", np.float64)
    strict, fast = power("pow", x, y, False), power("pow", x, y, False, fastmath=True)
    finite = np.isfinite(strict)
    np.testing.assert_array_equal(fast[finite], strict[finite])


@pytest.mark.parametrize(
    ("name", "exponent"), [("pow", 2), ("pow", np.float32(2)), ("powi", 2.0)], ids=str
)
def test_other_exponents_do_not_compile(name, exponent):
    function = getattr(vecmath, name)
    with pytest.raises(numba.TypingError):
        numba.njit(lambda x, y: function(x, y))(1.5, exponent)


@each_dtype
@pytest.mark.parametrize("name", vecmath.__all__)
def test_generated_loops_vectorise(name, dtype):
    function = activations.erf if name == "erf" else getattr(np, name, None)

    def apply_function(x, y, out):
        for i in range(len(x)):
            out[i] = function(x[i])

    def apply_power(x, y, out):
        for i in range(len(x)):
            out[i] = x[i] ** y

    # The loop is inactive, so any vector product belongs to the function itself.
    program = apply_function if name in NAMES else apply_power
    args = np.ones(3, dtype), 3 if name == "powi" else dtype(1.7), np.ones(3, dtype)
    text = enzpy.source(enzpy.ReverseWithPrimal, program, *map(enzpy.Const, args))
    assert f"{name}(x[i]" in text
    namespace = {"__name__": f"vectorised_{name}_{dtype.__name__}"}
    exec(compile(text, "<generated>", "exec", dont_inherit=True), namespace)
    entry = [value for value in namespace.values() if isinstance(value, Kernel)][-1]
    assert re.search(r"fmul <\d+ x (double|float)>", compile_entry(entry).library.get_llvm_str())


def test_sin_still_vectorises_when_linked_from_other_functions():
    first = numba.njit(lambda x: vecmath.sin(x), forceinline=True)
    second = numba.njit(lambda x: vecmath.sin(x + 1), forceinline=True)

    @numba.njit
    def loop(x, out):
        for i in range(len(x)):
            out[i] = first(x[i]) + second(x[i]) + vecmath.sin(x[i] + 2)

    x = arguments("sin", np.float64)
    expected = np.sin(x) + np.sin(x + 1) + np.sin(x + 2)
    np.testing.assert_allclose(apply(loop, x), expected, rtol=0, atol=2e-15)
    assert vector_products(loop)


def test_sin_and_cos_share_their_reduction():
    both = numba.njit("f8(f8)", no_cfunc_wrapper=True)(lambda x: vecmath.sin(x) * vecmath.cos(x))
    body = both.inspect_llvm(both.signatures[0]).split("\ndefine ")[1]
    two_over_pi = f"0x{np.float64(2 / np.pi).view(np.uint64):X}"
    assert body.count(two_over_pi) == 1


@pytest.mark.parametrize("name", ["exp", "log1p", "sin"])
def test_a_callers_fastmath_does_not_reach_the_formulas(name):
    x = arguments(name, np.float64)
    strict = apply(compiled_loop(name, np.float64, False), x)
    fast = apply(compiled_loop(name, np.float64, False, fastmath=True), x)
    finite = np.isfinite(strict)
    np.testing.assert_array_equal(fast[finite], strict[finite])


@each_dtype
def test_result_has_the_arguments_type(dtype):
    kind = numba.from_dtype(dtype)
    function = numba.njit((kind,))(lambda x: vecmath.exp(x))
    assert function.nopython_signatures[0].return_type == kind


@pytest.mark.parametrize("argument", [1, 1j, np.ones(2)], ids=["int", "complex", "array"])
def test_other_types_do_not_compile(argument):
    with pytest.raises(numba.TypingError):
        numba.njit(lambda x: vecmath.exp(x))(argument)


@each_dtype
@each_function
def test_uncompiled_is_numpy(name, dtype):
    result = getattr(vecmath, name)(dtype(0.7))
    assert type(result) is dtype
    assert result == dtype(getattr(math if name == "erf" else np, name)(dtype(0.7)))


CACHED_SCRIPT = """
import numba, numpy as np
from enzpy.runtime import vecmath

@numba.njit(cache=True)
def loop(x, out):
    for i in range(len(x)):
        out[i] = vecmath.sin(x[i]) + vecmath.log(x[i])

x = np.geomspace(2, 1e300, 100)
out = np.empty_like(x)
loop(x, out)
np.testing.assert_allclose(out, np.sin(x) + np.log(x), rtol=1e-14)
print(sum(loop.stats.cache_hits.values()))
"""


def test_callers_load_from_the_cache(tmp_path):
    script = tmp_path / "cached.py"
    script.write_text(CACHED_SCRIPT)
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    hits = [subprocess.check_output([sys.executable, script], env=env) for _ in range(2)]
    assert [int(count) for count in hits] == [0, 1]
