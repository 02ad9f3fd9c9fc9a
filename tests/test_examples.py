import numpy as np

from enzpy.testing import check_gradient
from examples import finite_elements, gaussian_process, heat_inverse, implicit_newton, small_network


def test_the_conductivity_field_is_recovered():
    before, after = heat_inverse.main()
    assert before > 0.2
    assert after < 0.04


def test_a_newton_solver_has_its_implicit_derivative():
    truth = implicit_newton.TRUTH
    check_gradient(implicit_newton.steady_state, truth, modes=["reverse", "forward"])
    np.testing.assert_allclose(implicit_newton.fit(), truth, rtol=1e-5)


def test_a_stiffness_is_recovered_through_a_sparse_solve():
    before, after = finite_elements.main()
    assert after < before / 4


def test_a_gaussian_process_finds_its_hyperparameters():
    np.testing.assert_allclose(gaussian_process.fit(), gaussian_process.TRUTH, rtol=0.25)


def test_a_small_network_learns():
    losses, accuracy = small_network.train()
    assert losses[0] > 1.3 and max(losses[-10:]) < 0.2
    assert accuracy > 0.95
