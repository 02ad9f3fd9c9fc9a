"""make_zero, make_zero_ and holds_floats on every kind of structure."""

import enum
import logging
from collections import OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import numba
import numpy as np
import pytest
import scipy.sparse

from enzpy.data.shadows import holds_floats, make_zero, make_zero_
from enzpy.errors import ArgumentError

Pair = namedtuple("Pair", "first second")
RECORD = np.dtype([("n", "i4"), ("x", "f8", 2), ("inner", [("z", "c8"), ("tag", "U2")])])


@dataclass
class Mutable:
    first: object
    second: object


@dataclass(frozen=True)
class Frozen:
    first: object
    second: object


@dataclass(frozen=True, slots=True)
class FrozenSlots:
    first: object
    second: object


class Slotted:
    __slots__ = ("__hidden", "unset")

    def __init__(self, value):
        self.__hidden = value

    def __call__(self):
        return self.__hidden


class AttributeDict(dict):
    def __init__(self, **items):
        super().__init__(items)
        self.__dict__ = self


class Rate(float, enum.Enum):
    FAST = 2.0


def read_only(a):
    view = a.view()
    view.flags.writeable = False
    return view


MUTABLE = [
    lambda a, b: [a, b],
    lambda a, b: {1.5: a, "b": b},
    lambda a, b: OrderedDict(z=a, y=b),
    lambda a, b: defaultdict(list, a=a, b=b),
    lambda a, b: deque([a, b], maxlen=3),
    lambda a, b: SimpleNamespace(a=a, b=b),
    lambda a, b: np.array([a, b, None], object),
    Mutable,
]
IMMUTABLE = [lambda a, b: (a, b), Pair, Frozen, FrozenSlots]


@pytest.mark.parametrize("kind", [float, complex, np.float16, np.float32, np.float64, np.complex64])
def test_scalars_keep_their_type(kind):
    zero = make_zero(kind("nan"))
    assert type(zero) is kind and zero == 0 and holds_floats(zero)


def test_values_without_floats_are_shared():
    values = [3, True, "s", None, np.int8(1), np.arange(3), [1, (2, {})], Mutable(1, "a"), np]
    values += [read_only, Mutable, Rate.FAST, np.random.default_rng(0), np.random.RandomState(0)]
    values += [numba.njit(read_only), logging.getLogger(), (i for i in [1.0]), np.dtype(float)]
    for value in values:
        assert not holds_floats(value)
        assert make_zero(value) is value
        assert make_zero([value, 1.0])[0] is value
        assert make_zero_(value) is None


@pytest.mark.parametrize("dtype", ["f4", ">f8", "c16"])
def test_lone_arrays_get_compact_writable_shadows(dtype):
    x = np.ones((2, 3, 4), dtype)
    for a in (x, x.T, x.transpose(1, 0, 2)[::-2], x[0, 0, 0, ...], x[:0], read_only(x)):
        shadow = make_zero(a)
        np.testing.assert_array_equal(shadow, np.zeros_like(a), strict=True)
        assert shadow.flags.owndata and shadow.flags.writeable
        assert a.size == 0 or shadow.strides == np.zeros_like(a).strides


def test_self_overlap_is_kept_unless_nothing_can_write_to_it():
    x = np.ones(3)
    assert make_zero(np.lib.stride_tricks.as_strided(x, (2, 2), (8, 8))).strides == (8, 8)
    rows = np.broadcast_to(x, (2, 3))
    assert 0 not in make_zero(rows).strides + make_zero([rows])[0].strides
    assert make_zero([rows, x])[0].strides == (0, 8)


def test_views_of_one_buffer():
    z = np.ones((2, 2), complex)
    dz, again, column, imaginary = make_zero([z, z, z[::-1, 1], read_only(z.imag)])
    assert again is dz and not dz.any()
    column[0] = 2
    imaginary[0, 0] = 3
    assert dz.tolist() == [[3j, 0], [0, 2]] and (z == 1).all()


def test_structured_arrays_and_records():
    x = np.array([(7, (1, 2), (3j, "ab"))] * 2, RECORD)
    expected = np.array([(7, (0, 0), (0, "ab"))] * 2, RECORD)
    assert (make_zero(x) == expected).all()
    assert make_zero(x.view(np.recarray)).n.tolist() == [7, 7]
    assert type(make_zero(x[0])) is np.void and make_zero(x[0]) == expected[0]
    dx, field = make_zero((x, x["x"]))
    field[1] = 5
    assert dx["x"].tolist() == [[0, 0], [5, 5]]
    make_zero_(x[0])
    assert x["x"].tolist() == [[0, 0], [1, 2]]
    make_zero_(x)
    assert (x == expected).all()


def test_object_fields_and_masks():
    x = np.array([(1.0, [2.0, 3], 4)], [("x", "f8"), ("o", "O"), ("n", "i8")])
    assert make_zero(x).tolist() == [(0.0, [0.0, 3], 4)]
    assert x.tolist() == [(1.0, [2.0, 3], 4)]
    assert make_zero(np.ma.array([1.0, 2.0], mask=[False, True])).tolist() == [0.0, None]


@pytest.mark.parametrize("outer", MUTABLE + IMMUTABLE)
@pytest.mark.parametrize("inner", MUTABLE + IMMUTABLE)
def test_nested_containers(outer, inner):
    def build(value):
        return outer(inner(value, 7), inner(np.full(2, value), "name"))

    x = build(1.5)
    assert holds_floats(x)
    assert repr(make_zero(x)) == repr(build(0.0))
    assert repr(x) == repr(build(1.5))
    if outer in IMMUTABLE and inner in IMMUTABLE:
        with pytest.raises(ArgumentError, match="make_zero"):
            make_zero_(x)
        assert repr(x) == repr(build(1.5))
    else:
        make_zero_(x)
        assert repr(x) == repr(build(0.0))


def test_private_slots_and_dicts_that_are_their_own_attributes():
    shadow = make_zero(Slotted(2.0))
    assert shadow() == 0 and not hasattr(shadow, "unset")
    shadow = make_zero(AttributeDict(a=1.0, n=2))
    shadow.a += 5
    assert shadow == {"a": 5.0, "n": 2}


def test_cycles_through_tuples():
    x = ([], 1.0)
    x[0].append((x, x))
    shadow = make_zero(x)
    assert shadow[1] == 0 and shadow[0][0][0] is shadow[0][0][1] is shadow
    holder = [x]
    make_zero_(holder)
    assert holder[0][1] == 0 and holder[0][0] is x[0] and x[0][0][0] is holder[0]
    no_floats = [1]
    no_floats.append(no_floats)
    assert make_zero(no_floats) is no_floats


@pytest.mark.parametrize("kind", [list, tuple])
def test_deep_nesting(kind):
    x = 1.0
    for _ in range(5000):
        x = kind([x])
    shadow, holder = make_zero(x), [x]
    make_zero_(holder)
    zeroed = holder[0]
    for _ in range(5000):
        (shadow,), (zeroed,) = shadow, zeroed
    assert shadow == zeroed == 0.0


@pytest.mark.filterwarnings("error")
def test_typed_lists():
    x = numba.typed.List([np.float32(1), np.float32(2)])
    shadow = make_zero(x)
    assert numba.typeof(shadow) == numba.typeof(x)
    assert (list(shadow), list(x)) == ([0, 0], [1, 2])
    make_zero_(x)
    assert list(x) == [0, 0]
    a = np.ones(2)
    shadow, da = make_zero((numba.typed.List([a]), a))
    da[0] = 3
    assert shadow[0].tolist() == [3, 0]


def test_typed_dicts():
    x = numba.typed.Dict()
    x[4] = 1.5
    assert (dict(make_zero(x)), dict(x)) == ({4: 0.0}, {4: 1.5})


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
@pytest.mark.parametrize("kind", [scipy.sparse.coo_array, scipy.sparse.coo_matrix])
def test_sparse_patterns_are_kept(kind, layout):
    dense = np.array([[1.0, 0, 2], [0, 0, 0], [0, 3, 0]])
    x = kind(dense).asformat(layout)
    shadow = make_zero(x)
    assert type(shadow) is type(x) and shadow.nnz == x.nnz and not shadow.toarray().any()
    np.testing.assert_array_equal(x.toarray(), dense)
    make_zero_(x)
    assert x.nnz == shadow.nnz and not x.toarray().any()


def test_using_a_sparse_shadow_leaves_the_primal_alone():
    unsorted = scipy.sparse.csr_array(([1.0, 2.0], [1, 0], [0, 2]))
    make_zero(unsorted).sort_indices()
    assert unsorted.toarray().tolist() == [[2, 1]]
    rows = scipy.sparse.lil_array(np.diag([1.0, 0.0]))
    make_zero(rows)[1, 1] = 5
    assert rows.toarray().tolist() == [[1, 0], [0, 0]]


def test_zeroing_in_place_keeps_identities():
    a = np.ones(2)
    pair, zeros = (a, 1.0), (a, 0.0)
    dx = [pair, pair, zeros, read_only(np.ones(1))]
    make_zero_(dx)
    assert dx[0] is dx[1] and dx[0][0] is a and dx[0][1] == 0 and dx[2] is zeros
    assert a.tolist() == [0, 0] and dx[3].tolist() == [0]


def test_read_only_view_is_zeroed_through_its_writable_base():
    a = np.ones(3)
    with pytest.raises(ArgumentError):
        make_zero_((a[1:], read_only(a)))
    assert a.tolist() == [1, 1, 1]
    make_zero_((a, read_only(a)))
    assert a.tolist() == [0, 0, 0]


@pytest.mark.parametrize("wrap", [float, np.complex64, lambda v: read_only(np.array([v]))])
def test_only_nonzero_immutable_values_are_refused(wrap):
    assert make_zero_(wrap(0.0)) is None
    for value in (1.0, np.nan):
        with pytest.raises(ArgumentError, match="in place"):
            make_zero_(wrap(value))
