"""What generated code imports."""

# ruff: noqa: F401
from numpy.exceptions import AxisError
from numpy.linalg import LinAlgError

from enzpy.data.kinds import paired
from enzpy.errors import ArgumentError, NeedsGuards, UnsupportedError
from enzpy.runtime.batches import batch_of, batched, converted, lane, pack, splat, unit
from enzpy.runtime.blas import add_product, add_times, matrix, subtract_product, subtract_times
from enzpy.runtime.host import in_python
from enzpy.runtime.indices import broadcast, broadcasts, spread, within, wrap
from enzpy.runtime.kernel import kernel
from enzpy.runtime.libraries import fortran, fourier, special
from enzpy.runtime.loops import lanes, rarely, simd
from enzpy.runtime.memory import (
    empty,
    heap_empty,
    heap_zeros,
    new_id,
    pop,
    pop_frame,
    pop_once,
    push,
    push_frame,
    relayout,
    release,
    reserve,
    reshaped,
    rewind,
    shadow_of,
    tape_top,
    zeros,
)
from enzpy.runtime.mpi.collectives import (
    mpi_barrier,
    mpi_broadcast,
    mpi_exchange,
    mpi_gather,
    mpi_gather_to_all,
    mpi_scatter,
    mpi_sum,
    mpi_sum_and_scatter,
    mpi_sum_at_root,
)
from enzpy.runtime.mpi.foreign import constant as mpi_constant
from enzpy.runtime.mpi.messages import (
    about_message,
    begin_messages,
    end_messages,
    finish_receiving,
    finish_sending,
    free_message,
    give_adjoint,
    new_message,
    next_sender,
    read_message,
    start_receiving,
    start_sending,
    take_adjoint,
    write_message,
)
from enzpy.runtime.outside import host_of
from enzpy.runtime.patterns import (
    columns_of_product,
    count_disorder,
    rows_of_entries,
    sort_entries,
    starts_of_product,
    unite,
)
from enzpy.runtime.polygamma import polygamma
from enzpy.runtime.pools import claim, pool, zeroed_pool
from enzpy.runtime.prefetch import prefetch_next
from enzpy.runtime.scalar import (
    acos,
    acosh,
    add_fits,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cbrt,
    ceil,
    copysign,
    cosh,
    erfc,
    exp2,
    floor,
    fma,
    fmod,
    gamma,
    highest,
    hypot,
    ldexp,
    lgamma,
    log2,
    log10,
    lowest,
    max,
    maximum,
    min,
    minimum,
    mul_fits,
    nextafter,
    remainder,
    require,
    rint,
    select,
    signbit,
    sinh,
    sqrt,
    sub_fits,
    tan,
    times,
    trunc,
    truncate,
)
from enzpy.runtime.scans import has_nonzero, holds_nan
from enzpy.runtime.session import Session
from enzpy.runtime.slopes.error import dawsn_slope, erfcx_slope
from enzpy.runtime.slopes.gaps import polygamma_gap
from enzpy.runtime.slopes.incomplete import betainc_slope, gammainc_slope, stdtr_slope
from enzpy.runtime.slopes.zeta import hurwitz_zeta
from enzpy.runtime.snapshots import address_of, bytes_of, next_snapshot, snapshot_count
from enzpy.runtime.supervision import keep_within, poll
from enzpy.runtime.threads.copies import atomic_add
from enzpy.runtime.threads.launch import in_threads
from enzpy.runtime.vecmath import cos, erf, exp, expm1, log, log1p, pow, powi, sin, tanh
from enzpy.runtime.windows import settle, window, window_for_sums
