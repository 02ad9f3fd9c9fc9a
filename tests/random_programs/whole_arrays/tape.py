"""Every float that a run computes, numbered, with its partials by earlier ones.

Like `dual`, this shares nothing with enzpy, and `scale` and `noise` mean what they do there. It
works backwards because these programs have thousands of inputs.
"""

import numpy as np

from ..dual import FEW_ULP, TOO_CLOSE, TOO_LARGE, Discard

MAX_CELLS = 400_000  # the uncompiled derivative of a longer run takes many seconds


class Tape:
    def __init__(self):
        self.value, self.scale, self.noise = np.zeros((3, MAX_CELLS))
        self.reordered = np.zeros(MAX_CELLS, bool)  # its bits depend on the order of a reduction
        self.clear()

    def clear(self):
        self.count, self.steps, self.margin = 0, [], np.inf

    def record(self, value, *terms, rounding=0.0, reordered=False):
        """Numbers for new cells, laid out like `value`. A term is (partials, operand's numbers).

        The terms of a reduction are larger than `value`, which broadcasts against them.
        """
        value = np.asarray(value, float)
        start, stop = self.count, self.count + value.size
        if stop > MAX_CELLS:
            raise Discard("too long a run")
        if not np.all(np.abs(value) < TOO_LARGE):
            raise Discard("a value blows up")
        self.count = stop
        cells = np.empty_like(value, np.int64)
        cells[...] = np.arange(start, stop).reshape(value.shape)

        scale, noise, inherited = totals = np.zeros((3, value.size))
        for term in terms:
            results, partials, operands = (a.ravel() for a in np.broadcast_arrays(cells, *term))
            moves = (self.scale[operands] + self.noise[operands] > 0) & (partials != 0)
            results, partials, operands = results[moves], partials[moves], operands[moves]
            if not np.isfinite(partials).all():
                raise Discard("an infinite slope")
            self.steps.append((results, partials, operands))
            for total, known in zip(totals, (self.scale, self.noise, self.reordered), strict=True):
                np.add.at(total, results - start, np.abs(partials) * known[operands])

        flat = value.ravel()
        rounding = np.broadcast_to(rounding, value.shape).ravel()
        self.value[start:stop], self.scale[start:stop] = flat, scale
        self.noise[start:stop] = noise + rounding + (noise > 0) * np.abs(flat) * FEW_ULP / 4
        self.reordered[start:stop] = (inherited > 0) | (reordered & (rounding > 0))
        return cells

    def twins(self, a, b):
        """Equal, and by the same computation (or by exact ones), so equal under enzpy too."""
        alike = (self.value[a] == self.value[b]) & (self.noise[a] == self.noise[b])
        return (a == b) | (alike & ~self.reordered[a] & ~self.reordered[b])

    def order(self, a, b):
        """-1, 0 or 1 for each pair. Every decision that depends on a float is taken here."""
        difference = self.value[a] - self.value[b]
        gap = np.abs(difference)
        limit = TOO_CLOSE * np.maximum(1.0, np.abs(self.value[a]))
        limit = np.maximum(limit, 10 * (self.noise[a] + self.noise[b]))
        if np.any((gap < limit) & ~self.twins(a, b)):
            raise Discard("a comparison is too close to call")
        reach = self.scale[a] + self.scale[b]
        movable = (a != b) & (reach > 0)
        self.margin = np.min(gap / reach, where=movable, initial=self.margin)
        return np.sign(difference)


def pull_back(steps, adjoints, absolute=False):
    """Updates the adjoint of every cell. With `absolute`, no terms cancel."""
    for results, partials, operands in reversed(steps):
        np.add.at(adjoints, operands, (abs(partials) if absolute else partials) * adjoints[results])


TAPE = Tape()
