"""Complex numbers at the boundary: conventions, shadows, seeds and holomorphic mode."""

import numpy as np
import pytest

import enzpy
from enzpy import Active, BatchDuplicated, Const, Duplicated, autodiff

Z = np.array([[1 + 2j, -0.5 + 1j, 3j], [2 - 1j, 0.3 + 0j, -1 - 1j]])


@pytest.fixture(autouse=True)
def uncompiled(request):
    with enzpy.settings.override(jit="compiled" in request.node.name, verify=True):
        yield


def slopes(f, z):
    """`df/dre + i df/dim`, by finite differences."""
    found = np.zeros_like(z)
    for index in np.ndindex(z.shape):
        for unit in (1, 1j):
            step = np.zeros_like(z)
            step[index] = 1e-6 * unit
            found[index] += unit * (f(z + step) - f(z - step)) / 2e-6
    return found


def energy(z):
    w = np.exp(0.3j * z) / (2 + z) + np.sqrt(z) * z.conj() ** 2
    total = 0
    for row in w @ z.T:
        total += row[0] * row[1] ** -1 + np.log(row[0]) ** 1.7
    return np.sum(np.abs(w) ** 2) + total.real * total.imag


def rotate(z):
    z *= 1j
    z.imag[0] = z.real[1] ** 2
    z.real = 2 * z.real
    return abs(z).sum()


@pytest.mark.parametrize("layout", [np.array, np.asfortranarray, lambda z: z.repeat(2, 1)[:, ::2]])
@pytest.mark.parametrize("f", [energy, rotate])
def test_gradient_is_by_the_real_part_plus_i_times_by_the_imaginary_part(f, layout):
    np.testing.assert_allclose(enzpy.grad(f)(layout(Z)), slopes(f, Z), rtol=1e-6)
    (forward,) = enzpy.gradient(enzpy.Forward, f, layout(Z))
    np.testing.assert_allclose(forward, slopes(f, Z), rtol=1e-6)


def test_every_mode_compiled():
    expected, v = slopes(energy, Z), Z[::-1] * (1 - 1j)
    np.testing.assert_allclose(enzpy.grad(energy)(Z), expected, rtol=1e-6)
    value, slope = enzpy.jvp(energy, (Z,), (v,))
    assert (value, slope) == pytest.approx((energy(Z), np.vdot(expected, v).real))


def test_hvp():
    gradient, v = enzpy.grad(energy), Z[::-1] * (1 - 1j)
    expected = (gradient(Z + 1e-6 * v) - gradient(Z - 1e-6 * v)) / 2e-6
    np.testing.assert_allclose(enzpy.hvp(energy, Z, v), expected, rtol=1e-6)


def test_squared_magnitude_has_its_curvature_at_zero():
    assert enzpy.hvp(lambda z: abs(z) ** 2, 0j, 1 + 2j) == 2 + 4j
    assert enzpy.hessian(lambda x: abs(x) ** 2, 0.0) == 2


def test_scalars_keep_their_types():
    for kind in (complex, np.complex64, np.complex128):
        value, found = enzpy.value_and_grad(lambda z: (z * z).real)(kind(1 + 2j))
        assert (type(found), found) == (kind, 2 - 4j)
        assert (type(value), value) == (type(kind(1).real), -3)


def test_complex64_stays_single():
    z = Z.astype(np.complex64)
    value, tangent = enzpy.jvp(lambda z: 2j * z * 0.5, (z,), (z,))
    assert value.dtype == tangent.dtype == np.complex64
    np.testing.assert_array_equal(tangent, 1j * z)


def test_a_complex_result_needs_a_seed():
    def square(z):
        return z * z

    with pytest.raises(enzpy.ArgumentError, match="complex number, so it needs a seed"):
        autodiff(enzpy.Reverse, square, Active(1j))
    with pytest.raises(enzpy.ArgumentError, match="real scalar"):
        enzpy.grad(square)(1j)
    assert autodiff(enzpy.Reverse, square, Active(1 + 2j), seed=1j) == ((1j * (2 - 4j),),)


def scale(z, a):
    z *= a
    return z.sum()


def test_shadows_in_split_mode_and_in_batches():
    z, shadows = Z.copy(), (np.zeros_like(Z), np.ones_like(Z, order="F"))
    mode = enzpy.ReverseSplitWidth(enzpy.ReverseSplitWithPrimal, 2)
    forward, reverse = enzpy.autodiff_thunk(mode, scale, Active, BatchDuplicated, Active)
    tape, value, _ = forward(BatchDuplicated(z, shadows), Active(2j))
    assert value == pytest.approx(2j * Z.sum())
    ((_, by_a),) = reverse(BatchDuplicated(z, shadows), Active(2j), (1j, 0), tape)
    assert by_a == pytest.approx((1j * Z.sum().conjugate(), Z.sum().conjugate()))
    np.testing.assert_allclose(shadows, [np.full(Z.shape, 2), np.full(Z.shape, -2j)])


def test_a_real_shadow_for_a_complex_array_is_refused():
    with pytest.raises(enzpy.ArgumentError, match="complex128.*but its shadow is.*float64"):
        autodiff(enzpy.Reverse, rotate, Duplicated(Z.copy(), np.zeros(Z.shape)))


def test_holomorphic():
    z = 0.3 + 0.7j
    (derivative,), value = autodiff(enzpy.ReverseHolomorphicWithPrimal, lambda z: z**3, Active(z))
    assert (derivative, value) == pytest.approx((3 * z**2, z**3))
    w, dw = Z.copy(), np.full_like(Z, 1j)
    ((_, by_a),) = autodiff(enzpy.ReverseHolomorphic, scale, Duplicated(w, dw), Active(z), seed=2j)
    assert by_a == pytest.approx(3j * Z.sum())
    np.testing.assert_allclose(dw, np.full(Z.shape, 3j * z))
    (found,) = enzpy.gradient(enzpy.ReverseHolomorphic, lambda z: np.exp(z).sum(), Z)
    np.testing.assert_allclose(found, np.exp(Z))


def test_holomorphic_mode_gives_the_wirtinger_derivative_of_any_other_function():
    found = autodiff(enzpy.ReverseHolomorphic, lambda z: z * z * z.conjugate(), Active(1 + 2j))
    assert found == ((10,),)


@pytest.mark.parametrize(
    "f, arg, message",
    [
        (lambda z: z * 1j, Active(1.0), "to be complex"),
        (lambda z: z.real, Active(1j), "complex result"),
    ],
)
def test_holomorphic_mode_refuses_what_is_real(f, arg, message):
    with pytest.raises(enzpy.ArgumentError, match=message):
        autodiff(enzpy.ReverseHolomorphic, f, arg)


def test_jacobians():
    x, z = np.array([0.1, 0.2]), Z[0]
    for mode in (enzpy.Forward, enzpy.Reverse):
        (found,) = enzpy.jacobian(mode, lambda x: np.exp(1j * x), x)
        np.testing.assert_allclose(found, np.diag(1j * np.exp(1j * x)))
        with pytest.raises(enzpy.ArgumentError, match="ReverseHolomorphic"):
            enzpy.jacobian(mode, lambda z: z * z, z)
    found, none = enzpy.jacobian(enzpy.ReverseHolomorphic, lambda z, a: a * z * z, z, Const(1j))
    np.testing.assert_allclose(found, np.diag(2j * z))
    assert none is None


def test_an_order_of_complex_numbers_is_refused_with_its_line():
    with pytest.raises(enzpy.UnsupportedError, match=r"test_complex.py:\d+.*complex"):
        enzpy.grad(lambda z: max(z, 1.0).real)(1j)


def test_print(capsys):
    def noisy(z):
        print(z[0], z, complex(z[1]))
        return z[0].real

    z = Z[0].astype(np.complex64)
    noisy(z)
    expected = capsys.readouterr().out
    enzpy.grad(noisy)(z)
    assert capsys.readouterr().out == expected
