"""Collective operations as functions from one packed array to another, which starts as zeros.

Those that add take an `int64` or floats, and `kind` is the place of their datatype.
"""

from typing import Any

from enzpy.runtime.kernel import kernel
from enzpy.runtime.mpi.foreign import BYTE, FLOAT, SUM, as_count, c, checked, constant
from enzpy.runtime.snapshots import address_of, bytes_of

_separate = kernel(separate=True)


@kernel
def _items(array: Any, kind: int) -> Any:
    return as_count(bytes_of(array) // (4 if kind == FLOAT else 8))


@_separate
def mpi_barrier(comm: int) -> None:
    checked(c("MPI_Barrier", comm))


@_separate
def mpi_broadcast(comm: int, root: int, rank: int, kind: int, x: Any, y: Any) -> None:
    if rank == root:
        c("memcpy", address_of(y), address_of(x), bytes_of(y))
    checked(c("MPI_Bcast", address_of(y), as_count(bytes_of(y)), constant(BYTE), root, comm))


@_separate
def mpi_sum_at_root(comm: int, root: int, rank: int, kind: int, x: Any, y: Any) -> None:
    count, datatype = _items(x, kind), constant(kind)
    checked(
        c("MPI_Reduce", address_of(x), address_of(y), count, datatype, constant(SUM), root, comm)
    )


@_separate
def mpi_sum(comm: int, root: int, rank: int, kind: int, x: Any, y: Any) -> None:
    count, datatype = _items(x, kind), constant(kind)
    checked(c("MPI_Allreduce", address_of(x), address_of(y), count, datatype, constant(SUM), comm))


@_separate
def mpi_scatter(comm: int, root: int, rank: int, kind: int, x: Any, y: Any) -> None:
    n, byte = as_count(bytes_of(y)), constant(BYTE)
    checked(c("MPI_Scatter", address_of(x), n, byte, address_of(y), n, byte, root, comm))


@_separate
def mpi_gather(comm: int, root: int, rank: int, kind: int, x: Any, y: Any) -> None:
    n, byte = as_count(bytes_of(x)), constant(BYTE)
    checked(c("MPI_Gather", address_of(x), n, byte, address_of(y), n, byte, root, comm))


@_separate
def mpi_gather_to_all(comm: int, root: int, rank: int, kind: int, x: Any, y: Any) -> None:
    n, byte = as_count(bytes_of(x)), constant(BYTE)
    checked(c("MPI_Allgather", address_of(x), n, byte, address_of(y), n, byte, comm))


@_separate
def mpi_sum_and_scatter(comm: int, root: int, rank: int, kind: int, x: Any, y: Any) -> None:
    count, datatype, op = _items(y, kind), constant(kind), constant(SUM)
    checked(c("MPI_Reduce_scatter_block", address_of(x), address_of(y), count, datatype, op, comm))


@_separate
def mpi_exchange(comm: int, ranks: int, rank: int, kind: int, x: Any, y: Any) -> None:
    n, byte = as_count(bytes_of(x) // ranks), constant(BYTE)
    checked(c("MPI_Alltoall", address_of(x), n, byte, address_of(y), n, byte, comm))
