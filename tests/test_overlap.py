"""Shared memory between arrays, checked against byte-by-byte enumeration."""

import itertools
import weakref

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from enzpy.data import overlap
from enzpy.data.overlap import mirrored, overlap_groups, overlaps_itself, share_alike


def byte_addresses(a):
    return [
        a.ctypes.data + sum(i * s for i, s in zip(index, a.strides, strict=True)) + byte
        for index in np.ndindex(a.shape)
        for byte in range(a.itemsize)
    ]


def sharing(arrays):
    first = {}
    return [first.setdefault(byte, len(first)) for a in arrays for byte in byte_addresses(a)]


def enumerated_groups(arrays):
    groups = []
    for i, a in enumerate(arrays):
        members, covered = [i], set(byte_addresses(a))
        for group in [group for group in groups if group[1] & covered]:
            groups.remove(group)
            members, covered = members + group[0], covered | group[1]
        groups.append((members, covered))
    return tuple(sorted(tuple(sorted(members)) for members, _ in groups if len(members) > 1))


def random_view(rng, base):
    starts = [rng.integers(n) for n in base.shape]
    view = base[tuple(slice(i, i + rng.integers(6), rng.integers(1, 4)) for i in starts)]
    view = view[tuple(slice(None, None, rng.choice([-1, 1])) for _ in starts)]
    view = view.transpose(rng.permutation(base.ndim))
    return (view, view.real, view.imag)[rng.integers(3)]


@pytest.mark.parametrize("count", [2, 5, 16, 17, 60])
@pytest.mark.parametrize("shape", [(90,), (4, 40), (5, 6, 7)])
def test_random_views_agree_with_enumeration(count, shape):
    rng = np.random.default_rng(count)
    bases = [rng.random(shape) + 1j * rng.random(shape) for _ in range(2)]
    for _ in range(10):
        views = [random_view(rng, bases[rng.integers(2)]) for _ in range(count)]
        assert not any(map(overlaps_itself, views))
        assert overlap_groups(views) == enumerated_groups(views)
        for copy in (False, True):
            mirrors = mirrored(views, copy)
            assert sharing(mirrors) == sharing(views)
            assert share_alike(views, mirrors)
            for view, mirror in zip(views, mirrors, strict=True):
                assert mirror.strides == view.strides or view.size == 0
                assert not any(np.shares_memory(mirror, base) for base in bases)
                np.testing.assert_array_equal(mirror, view * copy, strict=True)


def test_overlaps_itself():
    x = np.arange(6.0)
    assert overlaps_itself(np.broadcast_to(x, (2, 6)))
    assert overlaps_itself(sliding_window_view(x, 2))
    assert overlaps_itself(as_strided(x, (3,), (4,)))
    for a in (x, x[::2, None], np.broadcast_to(x, (0, 2, 6)), np.eye(3).diagonal(), np.array(1.0)):
        assert not overlaps_itself(a)


def test_groups():
    x, m = np.zeros(8), np.zeros((3, 3))
    assert overlap_groups([]) == overlap_groups([x, m]) == ()
    assert overlap_groups([x[::2], x[1::2], m[:, 0], m[:, 1]]) == ()
    assert overlap_groups([x, m, x]) == ((0, 2),)
    assert overlap_groups([x[:3], m, x[5:], m.T, x[2:6]]) == ((0, 2, 4), (1, 3))
    assert overlap_groups([m, sliding_window_view(x, 2)]) == ((1,),)
    assert overlap_groups([np.ndarray((3,), strides=(0,))]) == ((0,),)
    assert overlap_groups([np.zeros(0)] * 2) == overlap_groups([x, x[2:2]]) == ()


def test_too_hard_counts_as_overlapping(monkeypatch):
    def give_up(*_):
        raise np.exceptions.TooHardError

    monkeypatch.setattr(np, "shares_memory", give_up)
    x = np.zeros(8)
    assert overlap_groups([x[::2], x[1::2]]) == ((0, 1),)


@pytest.mark.parametrize(
    ("views_of", "sizes"),
    [
        (lambda m: list(m.reshape(2000, -1)), []),
        (lambda m: list(m.T), []),
        (lambda m: [*m.T, m[-1]], [2001]),
        (lambda m: [*m.T, m], [2001]),
        (lambda m: [m] * 2000, [2000]),
        (lambda m: [m[0, i : i + 999] for i in range(1000)], [1000]),
        (lambda m: [m[0, i : i + 999 : 2] for i in range(1000)], [500, 500]),
        (lambda m: [m[i : i + 2, j] for i in (0, 2) for j in range(1000)], []),
    ],
)
def test_many_views_need_few_pair_tests(monkeypatch, views_of, sizes):
    views = views_of(np.zeros((4, 2000)))
    calls, share_bytes = itertools.count(1), overlap._share_bytes
    monkeypatch.setattr(overlap, "_share_bytes", lambda a, b: next(calls) and share_bytes(a, b))
    assert [len(group) for group in overlap_groups(views)] == sizes
    assert next(calls) < 3 * len(views)


def test_share_alike_ignores_layout_but_not_sharing():
    x, dx, spaced = np.zeros(5), np.zeros(5), np.zeros(10)[::-2]
    assert share_alike([x[1:], x[:-1]], [spaced[1:], spaced[:-1]])
    assert not share_alike([x[1:], x[:-1]], [dx[:-1], dx[1:]])
    assert not share_alike([x, x], [dx, dx.copy()])
    assert not share_alike([x, x[::-1]], [dx, dx])
    m, dm = np.zeros((3, 3)), np.zeros((3, 3), order="F")
    assert share_alike([m, m[0]], [dm, dm[0]])
    assert not share_alike([m, m[0]], [dm, dm[:, 0]])
    z, dz = np.zeros(3, complex), np.zeros(6, complex)[::2]
    assert share_alike([z, z.imag], [dz, dz.imag])
    assert not share_alike([z, z.imag], [dz, dz.real])


def test_vast_broadcasts_are_never_expanded():
    x = np.broadcast_to(np.arange(2.0), (10**12, 2))
    assert share_alike([x], [np.broadcast_to(np.zeros(4)[::2], x.shape)])
    assert not share_alike([x[:3]], [np.zeros((3, 2))])
    assert mirrored([x], copy=True)[0][-1].tolist() == [0, 1]


@pytest.mark.parametrize("copy", [False, True])
def test_mirror_of_a_lone_contiguous_array_owns_its_data(copy):
    x = np.arange(6.0)
    for a in (x, x[2:], x[:, None], x.reshape(2, 3).T, x[:0], x[1:2][::-1], np.array(2.0)):
        first, second = mirrored([a, a], copy)
        assert first is second and first.flags.owndata
        assert first.strides == a.strides or a.size == 0
        np.testing.assert_array_equal(first, a * copy)


def test_mirror_keeps_dtypes_alignment_and_the_read_only_flag():
    x = np.arange(4.0)
    raw = x.view(np.uint8)[3:]
    views = [raw, x[1:], raw[:8].view(np.float32)]
    views[1].flags.writeable = False
    copies = mirrored(views, copy=True)
    assert sharing(copies) == sharing(views)
    assert [a.tobytes() for a in copies] == [a.tobytes() for a in views]
    assert [a.flags.aligned for a in copies] == [True, True, False]
    assert [a.flags.writeable for a in copies] == [True, False, True]
    assert all(a.flags.writeable for a in mirrored(views, copy=False))


def test_mirrored_object_views_own_their_references():
    objects = np.array([{1}, {2}, {3}])
    alive = weakref.ref(objects[1])
    head, backwards = mirrored([objects[:2], objects[::-1]], copy=True)
    del objects
    head[0] = "new"
    assert backwards.tolist() == [{3}, {2}, "new"]
    del head, backwards
    assert alive() is None
