"""The array arguments: their sizes, their layouts, and the memory that they share."""

import math

import numpy as np

from ..generate import Inputs
from ..scope import Array, IndexArray
from .views import inserted, replaced, share

MAX_LISTED = 60  # floats that a report spells out


def _spread(choose, low, high):
    """Evenly in the logarithm."""
    return round(low * (high / low) ** choose.real(0, 1))


def extents(choose):
    """Rows, columns and one more. Some fast paths are chosen by sizes at run time."""
    small = [choose.one_of(1, 2, 3, 3, 4, 4, 5, 5, 6, 7) for _ in range(3)]
    rows = _spread(choose, 17, 150)
    return choose.weighted(
        [
            (8, small),
            (3, [small[0], small[0], small[2]]),
            (3.5, [rows, choose.integer(1, 4), small[2]]),
            (2.5, [rows, _spread(choose, 5, 40), small[2]]),
            (3, [_spread(choose, 10, 34), _spread(choose, 10, 24), _spread(choose, 10, 24)]),
        ]
    )


class ArrayInputs(Inputs):
    def __init__(self, choose, small):
        super().__init__(choose)
        # In a large array one tie or another would be too close to call.
        self.coarse = small and choose.chance(0.15)
        self.recipes = {}

    def block(self, size, **views):
        if size <= MAX_LISTED or self.coarse:
            self.add(self.floats(size), **views)
            return
        # The old generator, because NumPy promises to keep its stream.
        recipe = f"np.random.RandomState({self.choose.integer(0, 9999)}).uniform(-1.3, 1.3, {size})"
        self.add(eval(recipe, {"np": np}), **views)
        self.recipes[self.arguments[-1].block] = recipe

    def array(self, name, shape):
        choose = self.choose
        order = list(range(len(shape)))
        order = choose.one_of(*[order] * 6, order[::-1], order[::-1], choose.shuffled(order))
        stored, cuts = [shape[axis] for axis in order], ""
        if choose.chance(0.25):
            axis = choose.integer(0, len(shape) - 1)
            n = stored[axis]
            stored[axis], cut = choose.one_of((n + 1, "1:"), (2 * n, "::2"), (n, "::-1"))
            cuts = f"[{':, ' * axis}{cut}]"
        view = f".reshape{tuple(stored)}" * (len(shape) > 1) + cuts
        if order != sorted(order):
            view += f".transpose{tuple(order.index(axis) for axis in range(len(shape)))}"
        self.block(math.prod(stored), **{name: view})

    def overlapping(self, first, second, shape):
        axis = self.choose.integer(0, len(shape) - 1)
        n, lead = shape[axis], ":, " * axis
        options = [
            *[(n, "", "")] * 2,
            (n + 1, f"[{lead}1:]", f"[{lead}:-1]"),
            (n + 1, f"[{lead}:-1]", f"[{lead}1:]"),
            (n, "", f"[{lead}::-1]"),
            (2 * n, f"[{lead}::2]", f"[{lead}1::2]"),
            *[(n, "", ".T")] * (2 * (len(shape) > 1 and shape == shape[::-1])),
        ]
        extent, one, other = self.choose.pick(options)
        stored = replaced(shape, axis, extent)
        grid = f".reshape{stored}" * (len(shape) > 1)
        self.block(math.prod(stored), **{first: grid + one, second: grid + other})


def array_arguments(s, inputs, n, d, k):
    choose = s.choose
    shapes = {"x": (n,), "mat": (n, d)}
    overlap = choose.one_of(*["none"] * 9, "vectors", "matrices", "column")
    if overlap == "column":
        grid = f".reshape({n}, {d})"
        inputs.block(n * d, mat=grid, x=f"{grid}[:, {choose.integer(0, d - 1)}]")
        share(s, "x", Array("mat", (n, d)))
    elif overlap != "none":
        first, second = ("x", "y") if overlap == "vectors" else ("mat", "other")
        shapes[second] = shapes[first]
        inputs.overlapping(first, second, shapes[first])
        share(s, second, Array(first, shapes[first]))

    batch = min(k, 3) if n * d * k > 600 else k
    for name, shape, probability in (
        ("y", (n,), 0.2),
        ("row", (d,), 0.5),
        ("other", (n, d), 0.35),
        ("weight", (d, k), 0.9 if k >= 10 else 0.5),
        ("cube", inserted((n, d), choose.one_of(0, 0, 1, 2), batch), 0.3 * (n * d < 1000)),
        # Only the call shows that these broadcast.
        ("thin", choose.one_of((n, 1), (1, d), (1,), (1, 1), (n, 1, d), (1, n, 1)), 0.45),
    ):
        if name not in shapes and choose.chance(probability):
            shapes[name] = shape
    made = {argument.name for argument in inputs.arguments}
    for name, shape in shapes.items():
        if name not in made:
            inputs.array(name, shape)
    s.arrays += choose.shuffled([Array(name, shape) for name, shape in shapes.items()])

    if choose.chance(0.06):
        inputs.block(1, point=".reshape(())")
        s.module.zero_rank.append("point")
    size, extent = choose.one_of((n, n), (n, n), (n, d), (d, n), (n + 2, n))
    low = choose.one_of(0, 0, -extent)
    inputs.add([choose.integer(low, extent - 1) for _ in range(size)], idx="")
    s.index_arrays.append(IndexArray("idx", size, low, extent - 1))
