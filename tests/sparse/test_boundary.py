"""Sparse arguments, shadows, results and seeds; bad matrices; what is refused."""

import re

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import MatrixRankWarning, factorized, splu, spsolve

import enzpy
from enzpy import ArgumentError, Const, Duplicated, UnsupportedError
from enzpy.testing import check_gradient
from tests.sparse.samples import function_of, require_same, samples


@pytest.fixture(autouse=True)
def uncompiled():
    with enzpy.settings.override(jit=False):
        yield


def quadratic(a, y):
    return y @ (a @ y)


@pytest.mark.parametrize("name", "UVDN")
def test_a_gradient_has_the_class_and_the_pattern_of_its_matrix(name):
    a, y = samples()[name], samples()["y"]
    found = enzpy.grad(quadratic)(a, y)
    expected = samples()[name]
    for place in np.ndindex(a.data.shape):
        unit = samples()[name]
        unit.data[...] = 0
        unit.data[place] = 1
        expected.data[place] = quadratic(unit, y)
    require_same(found, expected)
    assert not np.shares_memory(*(getattr(x, "indices", x.data) for x in (a, found)))


def test_one_function_takes_each_class_in_turn_and_within_containers():
    gradient, s, y = enzpy.grad(quadratic, argnums=1), samples()["S"], samples()["y"]
    for a in (s, s.tocsc(), sp.coo_matrix(s), s.T):
        np.testing.assert_allclose(gradient(a, y), (a + a.T) @ y)
    held = {"layers": [s, s.T], "y": y}
    check_gradient(lambda p: p["layers"][0] @ (p["layers"][1] @ p["y"]), held)
    vector, unflatten = enzpy.flatten(held)
    require_same(unflatten(2 * vector)["layers"][1], 2 * s.T)


def test_a_shadow_must_have_the_same_pattern():
    a, y = samples()["S"], samples()["y"]
    shadow = enzpy.make_zero(a)
    enzpy.autodiff(enzpy.Reverse, quadratic, Duplicated(a, shadow), Const(y))
    np.testing.assert_allclose(shadow.toarray(), np.outer(y, y) * (a.toarray() != 0))
    for wrong in (enzpy.make_zero(a[::-1]), enzpy.make_zero(a.tocsc()), np.zeros((4, 4))):
        with pytest.raises(ArgumentError):
            enzpy.autodiff(enzpy.Reverse, quadratic, Duplicated(a, wrong), Const(y))


def test_a_sparse_result_has_seeds_and_tangents_like_it():
    def product(a, b):
        return a @ b

    a, b = samples()["A"], samples()["B"]
    value, pullback = enzpy.vjp(product, a, b)
    require_same(value, a @ b)
    expected = (value @ b.T).toarray() * (a.toarray() != 0)
    np.testing.assert_allclose(pullback(value)[0].toarray(), expected)
    with pytest.raises(ArgumentError, match="entries"):
        pullback(value.sorted_indices())
    require_same(enzpy.jvp(product, (a, b), (a, b))[1], 2 * (a @ b))


def test_a_jacobian_by_a_matrix_has_a_column_for_each_entry():
    a, x = samples()["A"], samples()["x"]
    (found, _) = enzpy.jacobian(enzpy.Reverse, lambda a, x: a @ x, a, Const(x))
    expected, entries = np.zeros((4, a.nnz)), a.tocoo()
    expected[entries.row, np.arange(a.nnz)] = x[entries.col]
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    "body",
    [
        "(sp.csr_array(np.diag(y)) @ w).sum()",
        "(sp.diags_array(y).tocsr() @ w).sum()",
        "((sp.diags(y + 1, format='csr') - sp.eye(3)) @ w).sum()",
        "G = sp.lil_matrix((3, 3)); G.setdiag(y); (G.tocsr() @ w).sum()",
    ],
)
def test_an_entry_that_is_zero_here_keeps_its_derivative(body):
    w = np.array([2.0, 3.0, 5.0])
    found = enzpy.grad(function_of("yw", body))(np.array([1.0, 0.0, -1.0]), w)
    np.testing.assert_allclose(found, w)


def test_the_storage_of_such_a_matrix_is_refused_in_that_call():
    f = enzpy.value_and_grad(function_of("y", "G = sp.csr_array(y); G.data.sum() * G.nnz"))
    assert f(np.array([[1.0, 2.0]]))[0] == 6
    with pytest.raises(UnsupportedError, match=r"case\d+\.py:3: looking at the storage"):
        f(np.array([[1.0, 0.0]]))


def test_a_matrix_changes_in_a_loop_and_in_place():
    def f(a, y, steps):
        power = sp.eye_array(4, format="csr")
        for _ in range(steps):
            power = a @ power
            a.data *= 0.9
        return power @ y

    check_gradient(f, samples()["S"], samples()["y"], 3, modes=["reverse"])


@pytest.mark.parametrize(
    "name, part, place, value",
    [
        ("S", "indices", 1, 4),
        ("S", "indices", 1, -1),
        ("S", "indptr", 2, 99),
        ("S", "indptr", -1, 99),
        ("S", "indptr", 0, -1),
        ("C", "row", 0, 4),
        ("C", "col", 0, -1),
    ],
)
def test_a_malformed_matrix_is_an_error(name, part, place, value):
    gradient, a = enzpy.grad(lambda a: (a @ np.ones(a.shape[1])).sum()), samples()[name]
    gradient(a)
    getattr(a, part)[place] = value
    with pytest.raises(ValueError, match="malformed"):
        gradient(a)


@pytest.mark.parametrize(
    "indices, starts", [([0, 2], [0, 1, 2]), ([0, -1], [0, 1, 2]), ([0, 1], [0, 3, 2])]
)
def test_so_is_one_that_is_built_inside(indices, starts):
    f = function_of("vij", "sp.csr_array((v, i, j), shape=(2, 2)).sum()")
    with pytest.raises(ValueError, match="index"):
        enzpy.grad(f)(np.ones(2), np.array(indices), np.array(starts))


def test_a_singular_system_warns_and_gives_nan():
    with pytest.warns(MatrixRankWarning):
        value, slopes = enzpy.value_and_grad(lambda a: spsolve(a, np.ones(4)).sum())(
            0 * samples()["S"]
        )
    assert np.isnan(value)
    assert np.isnan(slopes.data).all()


def test_an_infinity_meets_no_zero_that_is_not_stored():
    a, x = samples()["H"], samples()["W"]
    x[a.toarray().all(axis=0).argmin()] = np.inf
    found = enzpy.vjp(lambda a, x: a @ x, a, x)[0]
    assert np.isfinite(a @ x).any()
    np.testing.assert_allclose(found, a @ x)


@pytest.mark.parametrize(
    "body, problem",
    [
        ("S.tobsr().sum()", "`.tobsr` of a `csr_array`"),
        ("S[1].sum()", "one axis"),
        ("(S / S).sum()", "dividing by a sparse matrix"),
        ("(S == S).sum() * S.sum()", "this comparison"),
        ("S.indices = S.indptr; S.sum()", "assigning to `.indices`"),
        ("np.dot(S, S).sum()", "not a csr_array"),
        ("(sp.csr_matrix(S).todense() ** 2).sum()", "not a matrix"),
        ("spla.eigsh(S)[0][0]", "eigsh"),
    ],
)
def test_refusals_name_the_line(body, problem):
    with pytest.raises(UnsupportedError, match=rf"case\d+\.py:2: .*{re.escape(problem)}"):
        enzpy.grad(function_of("S", body))(samples()["S"])


def test_compiled_code_takes_a_matrix_whose_dense_form_would_not_fit():
    def f(a, x):
        for _ in range(3):
            x[:] = np.tanh((a @ a + a.T) @ x)
        return x.sum()

    n = 200_000
    a = sp.diags_array([0.3, 0.2], offsets=[0, 7], shape=(n, n), format="csr")
    with enzpy.settings.override(jit=True):
        value, slopes = enzpy.value_and_grad(f)(a, np.ones((n, 2)))
    ends = [f(a * (1 + step), np.ones((n, 2))) for step in (0.0, 1e-6, -1e-6)]
    assert value == pytest.approx(ends[0])
    assert slopes.data @ a.data == pytest.approx((ends[1] - ends[2]) / 2e-6)


def test_storage_that_scipy_would_have_tidied_is_refused_until_it_is():
    lines = ["G = 2 * C", "total = G.sum()", "G.sum_duplicates()", "total * (G.data**2).sum()"]
    check_gradient(function_of("C", "; ".join(lines)), samples()["C"], modes=["reverse"])
    with pytest.raises(UnsupportedError, match="sum_duplicates"):
        enzpy.grad(function_of("C", "; ".join([*lines[:2], lines[3]])))(samples()["C"])


def test_a_table_that_is_filled_in_a_loop_can_be_solved_with():
    def f(x):
        a = sp.lil_matrix((len(x), len(x)))
        for i in range(len(x)):
            a[i, i] = 3 + x[i]
            a[i, i - 1] -= 1.0
        return spsolve(a.tocsr(), x)

    check_gradient(f, samples()["y"], modes=["reverse"])


def test_a_factorisation_from_outside_is_read_at_each_call():
    gradient = enzpy.grad(lambda y, lu, solve: (lu.solve(y) + 2 * solve(y)).sum())
    for a in (samples()["N"], 2 * samples()["N"].T.tocsc()):
        expected = 3 * np.linalg.inv(a.toarray()).sum(axis=0)
        np.testing.assert_allclose(gradient(samples()["y"], splu(a), factorized(a)), expected)


def test_a_nested_derivative_may_use_a_matrix_but_not_be_by_one():
    a, y = samples()["S"], samples()["y"]

    def inner(y, a):
        return quadratic(a, y) * a.sum()

    check_gradient(lambda a, y: enzpy.grad(inner)(y, a), a, y, modes=["reverse"])
    with pytest.raises(UnsupportedError, match="nested derivative by a sparse"):
        enzpy.grad(lambda a, y: enzpy.grad(quadratic)(a, y).sum())(a, y)


def test_a_matrix_may_be_overwritten_between_the_passes():
    a, y = samples()["S"], samples()["y"]
    expected, shadow = enzpy.grad(quadratic)(a, y), 0 * a
    forward, reverse = enzpy.autodiff_thunk(
        enzpy.ReverseSplitWithPrimal, quadratic, enzpy.Active, Duplicated, Const
    )
    tape = forward(Duplicated(a, shadow), Const(y))[0]
    a.data[:], a.indices[:] = np.nan, 0
    reverse(Duplicated(a, shadow), Const(y), 1.0, tape)
    require_same(shadow, expected)
    with pytest.raises(ArgumentError, match="same entries"):
        reverse(Duplicated(a, shadow[::-1]), Const(y), 1.0, tape)


def test_a_result_that_is_sorted_in_place_is_no_model_for_its_seed():
    value, pullback = enzpy.vjp(lambda a, b: a @ b, samples()["A"], samples()["B"])
    assert not value.has_sorted_indices
    value.sort_indices()
    with pytest.raises(ArgumentError, match="entries"):
        pullback(value)
