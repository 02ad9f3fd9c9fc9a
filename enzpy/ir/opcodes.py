"""Every operation code, with its effects and its rough cost.

Pure scalar operations never trap: integers wrap, and floats give inf or NaN. Their operands have
the type of their result, unless noted. Indices are already checked and not negative.

    plus(a, b)              a sum that may be reordered
    times(a, b)             a product in which zero times anything is zero
    powi(x, n)              a float to an int64 power
    min, max                of two or more, with the NaN rules of Python's; `minimum` has NumPy's
    highest, lowest         as `maximum` and `minimum`, but in any order and with no derivative
    stop(x)                 x, with no derivative
    graft(x, y)             x, with the derivative of y
    sloped(r, x, p, ...)    r, whose partial derivative by each x is the p after it
    varies(x)               whether a derivative may reach x. The front end settles it at its end.
    barred(x)               x, but the program is refused with `refusal` if it needs a derivative
    polygamma(x, n)         the derivative of `lgamma` of order n + 1, for an int64 n
    special(*x)             the function `name` of float64: SciPy's, or the runtime's if `own`
    within(i, n)            0 <= i < n
    wrap(i, n)              i + n if i is negative
    broadcast(*n)           the length that these broadcast to: any that is not 1
    broadcasts(n, to)       n == to or n == 1
    spread(i, n)            the index into a broadcast axis: 0 if n is 1, else i
    add_fits(a, b), ...     the int64 result does not overflow

    dim(b)                  the length of axis `axis`
    stride(b)               its step in bytes
    reshaped(b, *shape)     the memory of a C-ordered buffer, under another shape
    relayout(b)             the same memory under a type with more leading axes or any layout
    alloc(*shape)           a new buffer: in workspace `slot`, or on the heap if it has none
    load(b, *index), store(b, *index, x)
    accumulate(b, *index, x)    b[index] += x; may be reordered unless `ordered`, and be `atomic`
    window(b, *index, n, count)         a run along b's last axis, which is broadcast if n is 1
    settle(b, *index, n, count, w)      completes the sums that went into a `zeroed` window
    add_product(m, n, k, *c, *a, *b)    c += a @ b. Each matrix is a buffer, its first index, and
                            the steps of that down and across. Only the last pass makes this.

    pool(*shape)            a buffer in `slot` whose first axis grows. It is made at the top of a
                            function, is only ever indexed, and has no `dim` on that axis.
    claim(n)                every pool of this `family` is at least n long from here on
    pool_now(*shape)        a pool's memory, which lasts until the next claim. Only the last pass
                            makes this.

    check(ok)               raises `error` with `message` unless ok
    host(*values)           runs `call` in Python, to print or to raise
    python(*values)         runs `call` in Python, which gives back numbers and new buffers
    apply(*values)          runs `routine`, which only reads its buffers, and makes new ones.
                            If `checked`, it runs for its exceptions even when nothing uses it.
    native(*values)         runs the runtime's `function`, which `writes` some of its buffers.
                            Its strings go among the operands as `texts`, and it may take the
                            `workspace` first. One that is `in_order` is for no other thread.
                            Until linking, none writes.
    apart(a, b)             refuses the program with `refusal` if two references may overlap

    checkpoint(i, count, bytes)     the loop whose counter is i keeps snapshots. 0: no limit given.
    budget(bytes)           the function's tapes and temporary arrays must fit in this

    push(x), pop()          a scalar on or off the tape in `slot`. Popped `once`, it leaves zero.
    push_frame(*shape), pop_frame(*shape)   the same for a whole buffer
    new_id()                a negative number that names a heap buffer
    shadow_of(id, *shape)   that buffer's shadow, zero when first asked for
    release(id)             ends that shadow's life
    distinct(a, b)          a promise that two references name different buffers
    turn()                  where the forward sweep ends and the reverse sweep starts
    call(*values)           runs the function `callee`
    tape_top(), rewind(top) where the tape in `slot` ends, and a return to there
    reserve(*shape)         room on the tape in `slot` for so many more of this `element`
    per_part(x)             x, unless threads share the next loop: then each part has its own

On a GPU, a function is what one thread does. An `alloc` in the `space` "shared" belongs to a block.
An `accumulate` is atomic there unless it is `owned`. The user's own atomic says `how` it
combines, and may give the old value. A `load` marked `exchange` leaves zero, atomically.

    thread_index(axis), block_index(axis), block_size(axis), grid_size(axis)
    shared_length(itemsize) how many elements fit in the launch's dynamic shared memory
    barrier()               waits for the other threads of the block
    position(kind)          counted over all axes: "thread", "block" or "thread_in_block"
    across_block(cells, x)  for the block's first thread, all their x combined as `how` says

The host has these, and buffers whose memory is the GPU's.

    thread_count(trips)     how many threads to start; with no operand, those of the user's launch
    launch(threads, *values)    runs the kernel `callee`
    duplicate(b)            a new buffer with b's contents
    combined(b, threads)    what each block has left in b, combined as `how` says

While the front end lowers a recursive function, `recurse(*values)` is a call of its `machine`.

Only the front end has complex numbers. A cast of one takes its real part, and its `abs` is complex.

    complex(re, im), imag(z), conj(z)
    parts(b)                the same memory as real numbers, with a last axis of 2
    paired(b)               the reverse of that

Only the last passes make batches, which hold one derivative in each lane. A batch may be multiplied
or divided by a single number. `ne` of batches asks about any lane, and `eq` about all.

    pack(*x), splat(x)      a batch of these numbers and then zeros, or of copies of one
    unit(k)                 a batch that is 1 in lane k, if there is one, and 0 in the others
    lane(x, k)              one lane
    batched(b)              the same memory, with its last axis as the lanes

A `for` loop marked `array` runs over an axis of a whole-array operation, and one marked `product`
over a side of a matrix product. One marked `parallel` is a `prange`, whose sums may be reordered.
One marked `again` redoes steps from a snapshot.
One marked `entries` runs over a sparse matrix, and reads about all of each array that it indexes.
Beyond that, the marks only say which transformations are likely to pay.
A loop's `title` names its kernel.
"""

from dataclasses import dataclass
from typing import NamedTuple

from enzpy.ir.nodes import Const, Op, Value
from enzpy.runtime.vecmath.power import SMALL_POWER

NEGATED = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}  # unless NaN
COMPARISONS = frozenset(NEGATED)
FITS = frozenset(["add_fits", "sub_fits", "mul_fits"])
PREDICATES = COMPARISONS | FITS | {"within", "signbit", "broadcasts", "varies"}
COMMUTATIVE = frozenset("add mul plus times and or xor eq ne broadcast".split())
IN_ANY_ORDER = ("plus", "highest", "lowest")
TRANSCENDENTAL = frozenset(
    """exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh
    asinh acosh atanh cbrt hypot pow erf erfc gamma lgamma polygamma fmod remainder nextafter
    ldexp special""".split()
)
VECTORISED = frozenset(["exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "erf", "pow"])
_DIVIDING = frozenset(["div", "floordiv", "mod", "sqrt"])
_CHEAP = frozenset(
    """add sub mul neg abs plus times powi min max minimum maximum and or xor not invert lshift
    rshift select cast stop wrap floor ceil trunc rint copysign fma graft sloped barred dim
    stride relayout reshaped highest lowest broadcast spread""".split()
)
ON_BATCHES = frozenset(["pack", "splat", "unit", "lane", "batched"])
_ON_COMPLEX = frozenset(["complex", "imag", "conj", "parts", "paired"])
GEOMETRY = frozenset("thread_index block_index block_size grid_size shared_length".split())
PURE = PREDICATES | TRANSCENDENTAL | _DIVIDING | _CHEAP | ON_BATCHES | _ON_COMPLEX | GEOMETRY

READS = frozenset(["load", "accumulate"])
WRITES = frozenset(["store", "accumulate"])
ACCESSES = READS | WRITES
IN_FLAT_LOOP = PURE | ACCESSES | {"if"}  # all that a loop may hold if it is to vectorise
OPAQUE = frozenset(["host", "python", "apply"])  # no pass sees inside; each reads its buffers
OBSERVABLE = OPAQUE | {"check", "apart", "barrier", "claim", "recurse", "checkpoint", "budget"}
PUSHES = frozenset(["push", "push_frame"])
POPS = frozenset(["pop", "pop_frame"])
MAKES_BUFFER = frozenset(["alloc", "push_frame", "pop_frame", "shadow_of", "pool", "pool_now"])
ALL = (
    PURE
    | ACCESSES
    | OBSERVABLE
    | PUSHES
    | POPS
    | MAKES_BUFFER
    | {"position", "across_block", "thread_count", "launch", "combined", "duplicate"}
    | {
        "window",
        "settle",
        "add_product",
        "native",
        "new_id",
        "release",
        "distinct",
        "turn",
        "tape_top",
        "rewind",
        "reserve",
        "per_part",
        "call",
        "if",
        "for",
        "while",
    }
)


class Operand(NamedTuple):
    """The next operand of a `host` operation, as a value of this Python or NumPy type."""

    type_name: str


@dataclass(frozen=True)
class Joined:
    """A "tuple" or a "list" of parts, or the first applied to the rest: "format", "%" or "if".

    Any other kind names a function to apply to the parts.
    """

    kind: str
    parts: "tuple[Template, ...]"


class Outside(NamedTuple):
    """One of the Python objects that the call's interface lists."""

    number: int


Template = Operand | Outside | Joined | str | None


class ExceptionClass(NamedTuple):
    """A built-in exception, or the user's class that `path` leads to and its built-in `base`."""

    name: str
    base: str
    path: tuple[tuple[str, object], ...] | None = None


class HostCall(NamedTuple):
    """`print(*args, **keywords)`, or `raise raises(*args, **keywords)`."""

    raises: ExceptionClass | None
    args: tuple[Template, ...]
    keywords: tuple[tuple[str, Template], ...] = ()
    stream: str = "stdout"


class PythonCall(NamedTuple):
    """`callee(*args, **keywords)`, whose result has this `form`.

    After that result come a flag and an array for each of the `mutable` operands: whether the call
    changed it, and its contents.
    """

    callee: Template
    args: tuple[Template, ...]
    keywords: tuple[tuple[str, Template], ...]
    form: object
    # No derivative may reach a call that is "unmarked" or "random", and none leaves one that is
    # "inactive" or a "sink". Only those that are unmarked or inactive may touch the program's data.
    # One that is "pure" is part of a rule, and may run any number of times.
    effect: str
    refusal: str  # if a derivative does reach it
    mutable: tuple[int, ...] = ()  # places among the operands
    watched: bool = False  # the arrays that it returns are used after others are written
    replayed: bool = False  # a last operand counts the runs; later ones get the first one's results


def has_effects(op: Op) -> bool:
    """Whether it would show if `op` ran twice, or not at all, in a run that does not raise."""
    if op.code == "apply":
        return bool(op.attrs["routine"].has_effects)
    if op.code == "python":
        return bool(op.attrs["call"].effect != "pure")
    return op.code == "host" and op.attrs["call"].raises is None


def placement(allocation: Op) -> dict[str, str]:
    """What the shadow of an allocation has in common with it."""
    return {"space": allocation.attrs["space"]} if "space" in allocation.attrs else {}


def is_pool(buffer: Value) -> bool:
    while (retyped := buffer.made_by("paired", "parts")) is not None:
        buffer = retyped.args[0]
    return buffer.made_by("pool") is not None


def is_shared(buffer: Value) -> bool:
    return buffer.op is not None and buffer.op.attrs.get("space") == "shared"


def is_product(op: Op) -> bool:
    """Whether `op` is a power that is written out as a few multiplications."""
    exponent = op.args[1] if op.code == "powi" else None
    return isinstance(exponent, Const) and abs(exponent.value) <= SMALL_POWER


def cost(op: Op) -> int:
    """Roughly the cycles of throughput that one execution takes."""
    if op.code == "pow":
        return 25
    if op.code in TRANSCENDENTAL:
        return 14 if op.code in VECTORISED else 30
    if op.code == "powi" and not is_product(op):
        return 15
    return 4 if op.code in _DIVIDING else 1


def vectorises(op: Op) -> bool:
    """Whether a pure operation has a vector form."""
    return op.code in VECTORISED or op.code in PURE - TRANSCENDENTAL - {"mod", "floordiv"}


def can_speculate(op: Op) -> bool:
    """Whether `op` may run where the program would not have run it."""
    if op.code in ("floordiv", "mod"):  # uncompiled code raises on a zero divisor
        divisor = op.args[1]
        return op.result.scalar_type.is_float or (isinstance(divisor, Const) and divisor.value != 0)
    return op.code in PURE


def indices(access: Op) -> list[Value]:
    return access.args[1:] if access.code == "load" else access.args[1:-1]
