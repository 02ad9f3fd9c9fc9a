import gc
import pickle
import tracemalloc

import numpy as np
import pytest

import enzpy
from enzpy import ArgumentError, UnsupportedError
from enzpy.api.thunks import Tape
from enzpy.interop import to_torch
from tests.interop.programs import Spring, cubes, diffuse, mixed, products, spring_energy, summary

torch = pytest.importorskip("torch")
gradcheck, assert_close = torch.autograd.gradcheck, torch.testing.assert_close


def leaf(*shape, dtype=torch.float64):
    made = torch.rand(shape, dtype=dtype, generator=torch.Generator().manual_seed(sum(shape)))
    return made.requires_grad_()


def tapes():
    return sum(type(x) is Tape for x in gc.get_objects())


def test_a_function_that_writes_passes_gradcheck_and_leaves_its_tensors_alone(both):
    u, rate, bridged = leaf(6), leaf(), to_torch(diffuse)
    before = u.detach().clone()
    assert gradcheck(bridged, (u, rate, 4))
    assert_close(bridged(u, rate, steps=2), diffuse(u.detach().clone(), rate.detach(), 2))
    with torch.no_grad():
        assert not bridged(u, rate).requires_grad
    assert torch.equal(u, before)


def test_structures_go_in_and_come_out():
    w, a, b = leaf(3), leaf(1), leaf()
    found, wanted = (f({"w": w, "inner": [a, b]}, 2) for f in (to_torch(summary), summary))
    assert found["label"] == "fit" and found["totals"][1] == 3
    assert not found["totals"][1].requires_grad
    for pick in (lambda r: r["z"][1], lambda r: r["z"].sum() * r["totals"][0]):
        pair = (torch.autograd.grad(pick(r), (w, a), retain_graph=True) for r in (found, wanted))
        assert_close(*pair)


def test_objects_hold_tensors_and_only_some_need_gradients():
    k, rest, x = leaf(3), leaf(3).detach() + 1, leaf(1)
    assert gradcheck(lambda k: to_torch(spring_energy)(Spring(k, rest), x.detach()), k)
    assert gradcheck(lambda x: to_torch(spring_energy)(Spring(k.detach(), 0.5), x), x)
    assert gradcheck(to_torch(Spring(np.ones(1), 0.5)), x)


def test_what_is_given_twice_gets_both_parts():
    def twice(p, q):
        return p[0][0] * p[1][0] ** 2 * q[0]

    def call(x):
        shared = [x]
        return to_torch(twice)((shared, shared), shared)

    assert gradcheck(call, leaf(3))
    assert gradcheck(lambda x: to_torch(products)(x[1:], x[:-1]), leaf(4))


def test_long_lists_and_integer_tensors():
    def picked(items, order):
        return [items[i] * items[0] for i in order]

    order, items = torch.tensor([2, 0, 39, 2]), torch.linspace(1, 2, 40).double().requires_grad_()
    assert gradcheck(lambda x: tuple(to_torch(picked)(list(x), order)), items, fast_mode=True)


@pytest.mark.parametrize(
    "view",
    [lambda x: x.T, lambda x: x[::2, 1:], lambda x: x[0].expand(2, 3), lambda x: x[:0]],
    ids=["transposed", "strided", "expanded", "empty"],
)
def test_views(view):
    assert gradcheck(lambda x: to_torch(products)(view(x), 2.0), leaf(4, 3))


def test_float32_stays_float32():
    x = leaf(4, dtype=torch.float32)
    value = to_torch(cubes)(x, scale=2.0)
    value.backward()
    assert_close((value, x.grad), (2 * (x**3).sum(), 6 * x**2))


def test_complex_tensors_follow_pytorchs_convention():
    z, x = leaf(3, dtype=torch.complex128), leaf(3)
    assert gradcheck(to_torch(mixed), (z, x))
    assert gradcheck(lambda z: to_torch(mixed)(z.conj(), x)[0].conj(), z)


def test_an_input_that_is_only_read_is_not_copied(compiled):
    x, bridged = leaf(200_000), to_torch(cubes)
    bridged(x).backward()
    enzpy.release_memory()
    tracemalloc.start()
    try:
        value = bridged(x)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < x.nbytes / 10
    x.data.fill_(2.0)  # unseen by PyTorch, so this shows that the reverse pass reads x itself
    assert_close(torch.autograd.grad(value, x)[0], torch.full_like(x, 12.0))


def test_sharing_written_memory_is_refused():
    def shift(x, y):
        x[0] = y[1] * y[0]
        return x.sum()

    x = leaf(3)
    with pytest.raises(ArgumentError, match="`x` and `y` share; pass a clone"):
        to_torch(shift)(x, x)
    with pytest.raises(ArgumentError, match="`x` holds more than once"):
        to_torch(shift)(leaf(1).expand(3), x)
    assert gradcheck(lambda x: to_torch(shift)(x.clone(), x), x)


@pytest.mark.parametrize("hooks", [False, True])
def test_changing_an_input_between_the_passes_raises(hooks):
    x = leaf(3) * 1
    if hooks:
        with torch.autograd.graph.saved_tensors_hooks(torch.clone, torch.clone):
            value = to_torch(cubes)(x)
    else:
        value = to_torch(cubes)(x)
    x[1:].mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        value.backward()


WEIGHTS = np.ones(3)


def test_changing_what_pytorch_cannot_watch_is_harmless(both):
    def weighted(p, other, frozen):
        return (p[0] ** 2 * p[1] * other * frozen * WEIGHTS).sum()

    x, inner, other = leaf(3), np.full(3, 2.0), np.full(3, 3.0)
    with torch.inference_mode():
        frozen = torch.ones(3, dtype=torch.float64)
    WEIGHTS[:] = 1.0
    value = to_torch(weighted)((x, inner), other, frozen)
    inner[:] = other[:] = WEIGHTS[:] = 0.0
    with torch.inference_mode():
        frozen.zero_()
    assert_close(torch.autograd.grad(value, x)[0], 12 * x)


def test_outputs_are_the_callers_to_overwrite(both):
    def several(x, y):
        y[0] = x[0] * y[1]
        z = np.exp(x * y)
        return x, y, z, z, x[::-1]

    def call(x, y):
        outputs = to_torch(several)(x, y)
        for factor, output in enumerate(outputs, start=2):
            output.mul_(factor)
        return outputs

    x, y = leaf(3), leaf(3) + 1
    before = x.detach().clone()
    assert gradcheck(call, (x, y))
    assert torch.equal(x, before)


def test_the_tape_goes_with_the_graph():
    x, before = leaf(3), tapes()
    value = to_torch(cubes)(x)
    value.backward(retain_graph=True)
    assert tapes() == before + 1
    value.backward()
    assert tapes() == before
    assert_close(x.grad, 6 * x**2)
    with pytest.raises(RuntimeError, match="second time"):
        value.backward()
    with torch.no_grad():
        value = to_torch(cubes)(x)
    assert tapes() == before


def test_a_second_derivative_is_refused_unless_enzpy_takes_the_first():
    x = leaf(3)
    (slope,) = torch.autograd.grad(to_torch(cubes)(x), x, create_graph=True)
    assert_close(slope, 3 * x**2)
    with pytest.raises(UnsupportedError, match="twice"):
        (slope.square().sum() + x.sum()).backward()
    with pytest.raises(UnsupportedError, match="twice"):
        torch.autograd.functional.hessian(to_torch(cubes), x)
    assert gradcheck(to_torch(enzpy.grad(cubes)), x)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_forward_mode_and_torch_func_are_refused():
    x, forward_ad = leaf(3).detach(), torch.autograd.forward_ad
    with forward_ad.dual_level(), pytest.raises(UnsupportedError, match="forward mode"):
        to_torch(cubes)(forward_ad.make_dual(x, x))
    with pytest.raises(RuntimeError, match="functorch"):
        torch.func.grad(to_torch(cubes))(x)


def test_under_pytorchs_checkpoint_and_compile():
    from torch.utils.checkpoint import checkpoint

    x, bridged = leaf(3), to_torch(cubes)
    for call in (
        lambda x: checkpoint(bridged, 2 * x, use_reentrant=False),
        torch.compile(lambda x: bridged(2 * x), backend="eager"),
    ):
        assert_close(torch.autograd.grad(call(x), x)[0], 24 * x**2)


def test_wrong_calls():
    for tensor in (
        torch.ones(2).bfloat16(),
        torch.ones(2, device="meta"),
        torch.ones(2).to_sparse(),
    ):
        with pytest.raises(ArgumentError, match="dense tensors on the CPU"):
            to_torch(cubes)(tensor)
    with pytest.raises(ArgumentError, match="bare"):
        to_torch(cubes)(leaf(2), enzpy.Const(1.0))
    with pytest.raises(IndexError):
        to_torch(lambda x: x[5])(leaf(2))


def test_a_budget_and_a_pickle():
    assert gradcheck(pickle.loads(pickle.dumps(to_torch(diffuse, memory="1 MB"))), (leaf(4), 0.1))


def test_an_argument_that_moved_to_shared_memory_is_an_error():
    x = torch.full((3,), 2.0, requires_grad=True)
    y = to_torch(lambda x: (x**3).sum())(x)
    x.share_memory_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()
