"""Ways to come by an array: allocation, row views and choice at run time."""

from .expressions import atom, condition, index
from .scope import Array, Int


def extents(s, shape):
    """The shape as source text, taken from other arrays where they have such an extent."""
    sizes = []
    for extent in shape:
        known = [(a, k) for a in s.arrays for k in range(len(a.shape)) if a.shape[k] == extent]
        constant = not known or (extent <= 4 and s.choose.chance(0.3))
        sizes.append(Int.literal(extent) if constant else s.size(*s.choose.pick(known)))
    return str(sizes[0]) if len(sizes) == 1 else f"({', '.join(map(str, sizes))})"


def allocation(s, shape):
    alike = s.find(shape=shape)
    if alike and s.choose.chance(0.55):
        form = s.choose.one_of("{}.copy()", "{}.copy()", "np.zeros_like({})")
        return form.format(s.choose.pick(alike))
    size = extents(s, shape)
    return s.choose.one_of(
        f"np.zeros({size})", f"np.ones({size})", f"np.full({size}, 0.5 * {atom(s)})"
    )


def declare(s, text, shape, writable=True):
    array = Array(s.let("u" if len(shape) == 1 else "grid", text), shape, writable)
    s.arrays.append(array)
    return array


def allocate(s, shape):
    return declare(s, allocation(s, shape), shape)


def reference(s, shape, writable=True):
    """An existing array or row of this shape, or else a new array."""
    options = [array.name for array in s.find(shape=shape, writable=writable)]
    for matrix in s.find(rank=2, writable=writable):
        if matrix.shape[1:] == shape:
            options.append(f"{matrix}[{index(s, matrix)}]")
    return s.choose.recent(options) if options else allocation(s, shape)


def selection(s, shape, writable=True):
    first, second = reference(s, shape, writable), reference(s, shape, writable)
    return f"{first} if {condition(s)} else {second}"


def partner(s, array):
    """Another writable array of the same shape. It may share memory with the first."""
    others = s.find(shape=array.shape, writable=True, besides=[array])
    return s.choose.pick(others) if others and s.choose.chance(0.6) else allocate(s, array.shape)
