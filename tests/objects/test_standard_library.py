"""The standard library, against plain Python."""

import bisect
import collections
import copy
import functools
import heapq
import itertools as it
import operator
import statistics
from collections import Counter, deque
from dataclasses import dataclass

import numpy as np
import pytest

import enzpy
from enzpy.api import dispatch

X = np.array([0.7, -1.3, 2.1, 0.4, 1.6, -0.2, 0.9])
FOR_ANY_LENGTH, FOR_A_FIXED_LENGTH = [], []


def any_length(f):
    FOR_ANY_LENGTH.append(f)
    return f


def fixed_length(f):
    FOR_A_FIXED_LENGTH.append(f)
    return f


def both(f):
    return any_length(fixed_length(f))


def name_of(f):
    return f.__name__


@pytest.fixture(autouse=True)
def interpreted():
    with enzpy.settings.override(jit=False, verify=True):
        yield


def agree(f, x, compiled=None):
    value, gradient = (compiled or enzpy.value_and_grad(f))(x)
    slopes = [(f(x + step) - f(x - step)) / 2e-6 for step in 1e-6 * np.eye(len(x))]
    assert value == pytest.approx(f(x.copy()), rel=1e-13)
    assert gradient == pytest.approx(slopes, rel=1e-6, abs=1e-6)


def digest(items):
    """Depends on the items and on their order."""
    total = 0.0
    for item in items:
        total = 0.9 * total + item
    return total


@dataclass
class Scale:
    by: float

    def apply(self, v, shift=0.0):
        return self.by * v + shift


@dataclass
class Square:
    inner: Scale

    def apply(self, v, shift=0.0):
        return self.inner.by * v * v + shift


@dataclass(frozen=True)
class Point:
    at: float


@both
def products(x):
    grid = digest(a * k for a, k in it.product(x, range(len(x))))
    return grid + digest(a * b * b for a, b in it.product(x, repeat=2))


@both
def selections(x):
    total = digest(x[i] * x[j] ** 2 for i, j in it.combinations(range(len(x)), 2))
    total += digest(a - b * c for a, b, c in it.combinations_with_replacement(x, 3))
    return total + digest(a * b * b for a, b in it.permutations(x, 2))


@fixed_length
def selections_of_every_size(x):
    total = digest(a * b - c for a, b, c in it.permutations(x[:3]))
    return total + len(list(it.combinations(x, 0))) + len(list(it.combinations(x, 5)))


@both
def a_pool_is_a_copy(x):
    y, total = [v * v for v in x], 0.0
    for a, b in it.combinations(y, 2):
        total += a * b
        y[-1] = total
    return total


@fixed_length
def objects_of_several_classes(x):
    layers = [Scale(x[0]), Square(Scale(x[1])), Scale(x[2])]
    total = digest(f.apply(g.apply(x[3])) for f, g in it.combinations(layers, 2))
    total += digest(f.apply(g.apply(x[3])) for f, g in it.pairwise(layers))
    total += digest(f.apply(v) for f, v in it.product(layers, (x[0], 2)))
    return total + digest(f.apply(v) for f, v in zip(it.cycle(layers), np.arange(7), strict=False))


@fixed_length
def items_of_several_types(x):
    mixed = (x[0], np.array([x[1], x[2]]), x[3])
    total = sum(np.sum(a * b) for a, b in it.combinations(mixed, 2))
    total += sum(np.sum(a * b) for a, b in it.pairwise(mixed))
    return total + sum(np.sum(a * a) for a in it.chain(mixed, it.islice(mixed, 1, None)))


@both
def pairs(x):
    total = digest(a * b * k for k, (a, b) in enumerate(it.pairwise(x)))
    total += digest(a * b * b for a, b in it.pairwise(v for v in x if v > 0))
    return total + digest(a - b for a, b in it.pairwise(v * v for v in x))


@both
def kept_items_do_not_change(x):
    y, z, total = [v * v for v in x], [v + 1 for v in x], 0.0
    for k, (a, b) in enumerate(it.pairwise(y)):
        y[k + 1] = a * b
    for k, v in zip(range(2 * len(z)), it.cycle(z), strict=False):
        total += v
        z[-1] = z[k % len(z)] * total / 9
    return digest(y) + total


@both
def chains(x):
    late = [1.0]
    joined = it.chain(x, late, (v * v for v in x if v > 0))
    late.append(x[0])
    return digest(joined) + digest(it.chain.from_iterable((v, v * v) for v in x))


@both
def running_totals(x):
    total = digest(it.accumulate(x)) + digest(it.accumulate(x, operator.mul, initial=2))
    return total + np.array(list(it.accumulate(x, max))).sum()


@both
def endless(x):
    total = digest(k * v for k, v in zip(it.count(3, -2), x, strict=False))
    total += digest(t * v for t, v in zip(it.count(x[0], x[1]), x, strict=False))
    total += digest(map(pow, x, it.repeat(2))) + digest(it.repeat(x[1], len(x)))
    total += digest(map(operator.mul, x, it.cycle([1, -1])))
    total += digest(it.islice(it.cycle(v for v in x if v > 0), 9))
    for k in it.count():
        if k * k > len(x):
            return total * k
    return total


@both
def slices(x):
    total = digest(it.islice(x, 1, None, 2)) + digest(it.islice(x, len(x) - 1))
    rest, seen = iter(x), []
    total += digest(it.islice(rest, 1)) * digest(it.islice(rest, 1, 3, 4)) + digest(rest)
    noted = (seen.append(v) or v for v in x if v > 0)
    return total + digest(it.islice(noted, 1, 2)) * digest(seen)


@both
def zipped(x):
    total = digest(it.starmap(operator.mul, enumerate(x)))
    total += digest(a * b for a, b in it.zip_longest(x, x[2:], fillvalue=x[0]))
    total += digest(a if b is None else a * b for a, b in it.zip_longest(x, x[1:]))
    first, second = it.tee(v * v for v in x)
    next(second)
    return total + digest(map(operator.mul, first, second))


@both
def filters(x):
    total = digest(it.takewhile(lambda v: v < 2, x)) * digest(it.dropwhile(lambda v: v < 2, x))
    total += digest(it.filterfalse(lambda v: v < 0, x))
    return total + digest(it.compress(x, it.cycle((1, 0, 1))))


@both
def groups(x):
    total = 0.0
    for is_positive, members in it.groupby(x, key=lambda v: v > 0):
        total = total / 2 + (digest(members) ** 2 if is_positive else next(members))  # noqa: B031
    return total + digest(len(list(run)) * k for k, run in it.groupby([int(v) for v in x]))


@both
def heaps(x):
    heap = list(x)
    heapq.heapify(heap)
    total = digest(heap) + heapq.heapreplace(heap, x[0] ** 2) * heapq.heappushpop(heap, x[1] + 3)
    return total + digest(heap)


@any_length
def a_heap_of_tuples(x):
    heap = []
    for k, v in enumerate(x):
        heapq.heappush(heap, (k % 2, v))
    return heapq.heappop(heap)[1] * digest(v for _, v in heap)


@both
def extremes(x):
    return digest(heapq.nsmallest(2, x)) * digest(heapq.nlargest(3, x, key=lambda v: v > 0))


@both
def sorted_lists(x):
    kept = []
    for v in x:
        bisect.insort(kept, v, key=int)
    left, right = bisect.bisect_left(kept, 0, key=int), bisect.bisect(kept, 0, 1, key=int)
    return digest(kept) * left + right * bisect.bisect_right([0, 1, 2], x[0], hi=2)


@both
def a_window(x):
    window, total = deque(maxlen=3), 0.0
    for v in x:
        window.append(v * v)
        total += sum(window) / len(window) + window[0] * window[-1]
    window.appendleft(total)
    return np.array(window) @ np.arange(window.maxlen) + np.mean(window) + digest(reversed(window))


@both
def a_queue(x):
    queue, total = deque(x), 0.0
    queue.rotate(2)
    queue.extendleft([x[0] ** 2])
    queue.rotate(-1)
    queue[1] = queue.pop() * 2
    while queue:
        total = total / 2 + (v := queue.popleft())
        if v > 1:
            queue.extend((v / 3, v / 4))
    return total


@any_length
def the_rest_of_a_deque(x):
    queue = deque(x)
    other = copy.copy(queue)
    queue.insert(-1, 5.0)
    queue.reverse()
    queue.remove(x[1])
    queue += queue
    other = np.int64(2) * other + deque([x[0]])
    match other:
        case [first, *_] if isinstance(other, collections.deque) and other != queue:
            return first * digest(queue) + queue.index(5.0) + queue.count(5.0) + (5.0 in other)
    return 0.0


@any_length
def a_deque_of_records(x):
    queue, total = deque([(Scale(x[0]), x * x, 0)]), 0.0
    while queue:
        scale, row, depth = queue.popleft()
        total = total / 2 + scale.apply(row[depth])
        if depth < 2:
            queue.append((Scale(total), row + 1, depth + 1))
    return total


@both
def counts(x):
    counted = Counter(int(v) for v in x)
    return digest(x[k] * n for k, n in counted.most_common(2)) * counted.total()


@both
def getters(x):
    total = digest(map(operator.itemgetter(1), enumerate(x)))
    total += digest(operator.itemgetter(2, 0)(x))
    total += digest(map(operator.attrgetter("inner.by"), [Square(Scale(v)) for v in x]))
    total += operator.methodcaller("apply", x[0], shift=x[1])(Scale(x[2]))
    y = np.ones(len(x))
    operator.imul(y, np.array(x))
    return operator.iadd(total, digest(functools.reduce(operator.iadd, [[x[0]], list(y)], [])))


@both
def a_comparison(x):
    key = functools.cmp_to_key(lambda a, b: abs(a) - abs(b))
    return digest(sorted(x, key=key)) * max(x, key=key)


@both
def memoised(x):
    calls = 0

    @functools.cache
    def paths(n):
        nonlocal calls
        calls += 1
        return x[n] if n < 2 else x[0] * paths(n - 1) + paths(n - 2) / 3

    return paths(8 * len(x)) * calls


@any_length
def the_least_recent_is_forgotten(x):
    calls = []

    @functools.lru_cache(maxsize=2)
    def square(k):
        calls.append(k)
        return x[k] ** 2

    return digest(square(k * k % 5 % 3) for k in range(3 * len(x))) * len(calls)


@fixed_length
def equal_floats_are_not_shared(x):
    @functools.lru_cache
    def square(v):
        return v * v

    @functools.cache
    def cube(point):
        return point.at**3

    return square(0.7) + square(x[0]) + cube(Point(0.7)) + cube(Point(x[0]))


@both
def averages(x):
    total = statistics.mean(x) * statistics.median(x) + statistics.median_low(x)
    total += statistics.variance(x) * statistics.pstdev(v * v for v in x)
    return total + statistics.stdev(x, x[0]) * statistics.pvariance(range(len(x)))


@any_length
def weighted(x):
    return statistics.fmean(x, [v * v for v in x]) * statistics.mean(range(len(x)))


@fixed_length
def characters(x):
    named = {chr(ord("a") + k): v for k, v in enumerate(x)}
    return named["b"] * digest(ord(letter) for letter in "xyz") + len(format(2.5, "07.2f"))


@pytest.mark.sampled(2)
@pytest.mark.parametrize("f", FOR_ANY_LENGTH, ids=name_of)
def test_any_length(f, monkeypatch):
    compiled = enzpy.value_and_grad(f)
    agree(f, X, compiled)
    monkeypatch.setattr(dispatch, "traced", lambda *_: pytest.fail("it was compiled again"))
    agree(f, X[:4], compiled)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("f", FOR_A_FIXED_LENGTH, ids=name_of)
def test_a_fixed_length(f):
    agree(lambda x: f([x[0], x[1], x[2], x[3]]), X[:4])


def grouped_generator(x):
    return sum(sum(run) for _, run in it.groupby(v for v in x if v > 0))


def padded_generator(x):
    return sum(a * b for a, b in it.zip_longest(x, filter(None, x), fillvalue=1.0))


def returned_deque(x):
    return deque(x)


def changed_deque(x):
    queue = deque(x)
    for v in queue:
        queue.append(v)
    return queue[0]


def refused_item(x):
    pair = [1.0, 2.0]
    for _ in x:
        pair[0] = pair[0].hex()
    return pair[1]


def truncated_mean(x):
    return x[0] * statistics.mean(np.arange(len(x)))


@pytest.mark.parametrize(
    "f",
    [
        grouped_generator,
        padded_generator,
        returned_deque,
        changed_deque,
        refused_item,
        truncated_mean,
    ],
    ids=name_of,
)
def test_refusals_name_the_line(f):
    with pytest.raises(enzpy.UnsupportedError, match=r"test_standard_library.py:\d+"):
        enzpy.vjp(f, X)


@pytest.mark.parametrize(
    ("f", "error"),
    [
        (lambda x: heapq.heappop(list(x[:0])), IndexError),
        (lambda x: deque(x)[len(x)], IndexError),
        (lambda x: deque(x, 0).popleft(), IndexError),
        (lambda x: sum(it.islice(x, -len(x))), ValueError),
        (lambda x: statistics.variance(x[:1]), statistics.StatisticsError),
    ],
)
def test_errors_are_pythons(f, error):
    for function in (f, enzpy.grad(f)):
        with pytest.raises(error):
            function(X)
