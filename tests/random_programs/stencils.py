"""Stencils in time loops: scatters that become gathers, snapshots of boxes, periodic edges."""

from . import arrays
from .expressions import linear, squash, stable
from .kernels import extras, kernel
from .scope import Scope
from .statements import intrude


def _offsets(s, rank):
    reach = s.choose.one_of([-1, 1], [-1, 1], [-1, 1], [-1], [1], [-2, 1], [-1, 2])
    offsets = [
        tuple(distance if k == axis else 0 for k in range(rank))
        for axis in range(rank)
        for distance in reach
    ]
    if rank == 2 and s.choose.chance(0.25):
        offsets[-1] = (reach[0], reach[-1])
    return offsets


def _subscript(i, offset, size, edge):
    if offset == 0 or edge == "interior":
        return str(i + offset)
    if edge == "clamped":
        return f"max({i + offset}, 0)" if offset < 0 else f"min({i + offset}, {size - 1})"
    if edge == "wrapping" and (i + offset).indexes(size.low):
        return str(i + offset)
    return f"{i + offset} % {size}"


def _update(s, centre, neighbours):
    style = s.choose.one_of("linear", "diffusion", "diffusion", "varying", "any")
    if style == "linear":
        return linear(s, [centre, *neighbours])
    if style == "any":
        return stable(s, [centre, *neighbours[:3], *extras(s)])
    rate = squash(s, centre if style == "varying" else s.choose.pick(s.floats))
    return f"{centre} + 0.125 * {rate} * ({' + '.join(neighbours)} - {len(neighbours)} * {centre})"


def _sweep(s, out, source, older=None):
    """One pass over a box of `out`."""
    rank = len(out.shape)
    offsets = _offsets(s, rank)
    edge = s.choose.one_of(*["interior"] * 4, "periodic", "periodic", "wrapping", "clamped")
    sizes = [s.size(source, axis) for axis in range(rank)]
    body, indices = s, {}
    for axis in range(rank) if s.choose.chance(0.85) else reversed(range(rank)):
        distances = [0, *(offset[axis] for offset in offsets)] if edge == "interior" else [0]
        start = -min(distances) + s.choose.chance(0.1)
        step = 2 if s.choose.chance(0.1) else 1
        stop = sizes[axis] - max(distances)
        body, indices[axis] = body.over(start, stop, s.choose.chance(0.12), step)

    def at(array, offset=(0,) * rank):
        subscripts = [_subscript(indices[k], offset[k], sizes[k], edge) for k in range(rank)]
        return f"{array}[{', '.join(subscripts)}]"

    neighbours = [at(source, offset) for offset in offsets]
    if s.choose.chance(0.3):
        field = s.choose.pick(s.find(shape=out.shape))
        neighbours[0] = f"({neighbours[0]} * {squash(body, at(field))})"
    update = _update(body, at(source), neighbours)
    if older:
        update = f"{update} - 0.25 * {at(older)}"
    if s.choose.chance(0.1):
        body = body.block(f"if {at(source)} > -0.3")
    intrude(body, 0.08)
    if s.choose.chance(0.12):
        body.emit(f"{at(out)} += 0.125 * ({update})")
    else:
        body.emit(f"{at(out)} = {update}")


def _copy(s, out, source):
    body, indices = s, []
    for axis in range(len(out.shape)):
        body, i = body.over(0, body.size(out, axis))
        indices.append(i.text)
    body.emit(f"{out}[{', '.join(indices)}] = {source}[{', '.join(indices)}]")


def _time_loop(s, rank):
    # Most stencils have an empty interior on the smallest arrays.
    u = max(s.array(rank=rank, writable=True), s.array(rank=rank, writable=True), key=_room)
    scheme = s.choose.one_of(
        "in place",
        "in place",
        "swap",
        "swap",
        "swap",
        "copy back",
        "there and back",
        "rotate",
        "fresh",
    )
    new = None if scheme in ("in place", "fresh") else arrays.partner(s, u)
    older = arrays.allocate(s, u.shape) if scheme == "rotate" else None
    counts = [i for i in s.ints if i.text == "steps"] * 2
    step, _ = s.over(0, s.choose.pick([*counts, s.choose.integer(1, 4)]))
    if scheme == "fresh":
        new = arrays.allocate(step, u.shape)
    _sweep(step, new or u, u, older)
    intrude(step, 0.2)
    if scheme == "swap":
        step.emit(f"{u}, {new} = {new}, {u}")
    elif scheme == "rotate":
        step.emit(f"{older}, {u}, {new} = {u}, {new}, {older}")
    elif scheme == "fresh":
        step.emit(f"{u} = {new}")
    elif scheme == "copy back":
        _copy(step, u, new)
    elif scheme == "there and back":
        _sweep(step, u, new)
    s.floats.append(s.let("t", f"{u}[{', '.join(f'{u}.shape[{k}] // 2' for k in range(rank))}]"))


def _room(array):
    return min(array.shape)


@kernel.add(7)
def stencil_1d(s):
    _time_loop(s, 1)


@kernel.add(8, when=Scope.has_matrix)
def stencil_2d(s):
    _time_loop(s, 2)


@kernel.add(2)
def single_sweep(s):
    u = s.array(writable=True)
    _sweep(s, s.choose.one_of(u, arrays.partner(s, u)), u)
