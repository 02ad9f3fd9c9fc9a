"""The vectorisable elementary functions, against mpmath."""

import functools
import os
import re
import subprocess
import sys
from unittest import mock

import mpmath
import numba
import numpy as np
import pytest

from enzpy.runtime import vecmath
from enzpy.runtime.vecmath import lowering

NAMES = vecmath.__all__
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


@functools.cache
def reference(name, dtype):
    """The exact results rounded to `dtype`, their ulps, and the rounding errors in ulps."""
    info = np.finfo(dtype)
    x = arguments(name, dtype)
    if name in ("exp", "expm1", "tanh"):
        x = x.clip(-1000, 1000)  # saturated by then, and mpmath is slow further out
    rows = []
    with mpmath.workprec(100), np.errstate(over="ignore"):
        for value in x.tolist():
            exact = getattr(mpmath, name)(value)
            ulp = mpmath.ldexp(1, max(mpmath.frexp(exact)[1] - 1, info.minexp) - info.nmant)
            rounded = float(dtype(float(exact)))
            rows.append((rounded, float(ulp), float((rounded - exact) / ulp)))
    return np.array(rows).T


@with_and_without_fma
@each_dtype
@each_function
def test_error_is_within_the_documented_bound(name, dtype, fused):
    x = arguments(name, dtype)
    actual = apply(compiled_loop(name, dtype, fused), x)
    rounded, ulp, rounding = reference(name, dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(actual[~finite], rounded[~finite])
    error = np.abs((actual[finite] - rounded[finite]) / ulp[finite] + rounding[finite])
    bound = np.full_like(error, documented_ulps(name))
    if name in ("sin", "cos"):
        bound[np.abs(x) > 2**23] = LIBM_ULPS
    assert (error <= bound).all(), f"at {x[finite][(error - bound).argmax()]!r}"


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
        expected = getattr(np, name)(x)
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
    assert result == getattr(np, name)(dtype(0.7))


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
