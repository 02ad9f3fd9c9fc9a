"""Functions of a rank's six numbers and a communicator, each of which gives that rank a number."""

import numpy as np
from mpi4py import MPI

import enzpy

WORLD = MPI.COMM_WORLD
EVEN_OR_ODD = WORLD.Split(WORLD.rank % 2, -WORLD.rank)
FIRST_TWO = WORLD.Split(0 if WORLD.rank < 2 else MPI.UNDEFINED)
RING = WORLD.Create_cart([WORLD.size], periods=[True])
BROADCAST = WORLD.Bcast


def neighbours(comm):
    left = comm.rank - 1 if comm.rank > 0 else MPI.PROC_NULL
    right = comm.Get_rank() + 1 if comm.rank < comm.Get_size() - 1 else MPI.PROC_NULL
    return left, right


def score(y, comm):
    return np.sum(np.sin(y.ravel() * np.arange(1, y.size + 1))) * (1 + comm.rank)


def send_along(x, comm):
    y = x * x
    if comm.rank > 0:
        comm.Recv(y[:4], source=comm.rank - 1, tag=7)
    y *= x
    if comm.rank < comm.size - 1:
        comm.Send([y[1:4], MPI.DOUBLE], dest=comm.rank + 1, tag=7)  # shorter than its buffer
    return score(y, comm)


def halos(x, comm):
    left, right = neighbours(comm)
    u = x.copy()
    for _ in enzpy.checkpoint(range(5), snapshots=2):
        comm.Sendrecv(u[1:2], left, recvbuf=u[-1:], source=right)
        comm.Sendrecv(sendbuf=u[-2:-1], dest=right, recvbuf=u[:1], source=left)
        u[1:-1] += 0.3 * np.sin(u[:-2] - 2 * u[1:-1] + u[2:])
    return score(u, comm)


def overlapped_halos(x, comm):
    left, right = neighbours(comm)
    u, v = x.copy(), x.copy()
    for _ in range(3):
        requests = [comm.Irecv(u[:1], left), comm.Irecv(u[-1:], right)]
        requests += [comm.Isend(u[1:2], left), comm.Isend(u[-2:-1], right)]
        v[2:-2] = u[2:-2] * u[1:-3]
        MPI.Request.Waitall(requests)
        v[1], v[-2] = u[0] * u[1], u[-1] * u[-2]
        u, v = v, u
    return score(u, comm)


def requests_on_some_ranks(x, comm):
    u = x.copy()
    for _ in enzpy.checkpoint(range(3)):
        requests = []
        if comm.rank > 0:
            requests.append(comm.Isend(u[1:2], comm.rank - 1))
            requests.append(comm.Irecv(u[:1], comm.rank - 1))
        if comm.rank < comm.size - 1:
            requests.append(comm.Isend(u[-2:-1], comm.rank + 1))
            requests.append(comm.Irecv(u[-1:], comm.rank + 1))
        MPI.Request.Waitall(requests)
        u[1:-1] = np.cos(u[:-2] * u[2:])
    return score(u, comm)


def requests_from_a_loop(x, comm):
    rows, y, requests = np.zeros((comm.size, 6)), x * x, []
    for other in range(comm.size):
        requests.append(comm.Irecv(rows[other], other))
        requests.append(comm.Isend(y, other))
    for request in requests:
        request.Wait()
    return score(rows, comm)


def waits_in_another_order(x, comm):
    ahead, behind = (comm.rank + 1) % comm.size, (comm.rank - 1) % comm.size
    a, b = np.zeros(3), np.zeros(3)
    first, second = comm.Irecv(a, behind), comm.Irecv(b, behind)
    squares = x[:3] ** 2
    comm.Isend(squares, ahead)  # never waited for
    sent = comm.Isend(np.exp(x[3:]), ahead)
    second.Wait()
    first.Wait()
    first.Wait()
    sent.wait()
    return score(a + 2 * b * a, comm)


def null_requests(x, comm):
    got, sending, receiving = np.ones(6), MPI.REQUEST_NULL, MPI.REQUEST_NULL
    if comm.rank + 1 < comm.size:
        sending = comm.Isend(x, comm.rank + 1)
    if comm.rank > 0:
        receiving = comm.Irecv(got, comm.rank - 1)
    MPI.Request.Waitall([sending, receiving])
    return got @ x**2


def counted_and_timed(x, comm):
    start, got, status = MPI.Wtime(), np.zeros(6), MPI.Status()
    behind, ahead = RING.Shift(0, 1)
    RING.Sendrecv(x[: 2 + comm.rank], ahead, recvbuf=got, source=behind, status=status)
    n = status.Get_count(MPI.DOUBLE)
    return got[:n] @ x[:n] * status.Get_count() * (MPI.Wtime() >= start)


def any_source(x, comm):
    comm.Barrier()  # or a message of the next call might come first
    if comm.rank > 0:
        comm.Send(x * x, 0, tag=comm.rank)
        return x[0]
    total, row, status = 0.0, np.empty(6), MPI.Status()
    for _ in range(comm.size - 1):
        comm.Recv(row, status=status)
        total += np.sum(row * x) * status.Get_source() + status.tag
    return total


def activity_differs(x, comm):
    """One rank sends a constant, and another ignores what it gets."""
    ahead, behind = RING.Shift(0, 1)[::-1]
    y, ignored = np.ones(6) if comm.rank == 0 else x * x, np.empty(6)
    RING.Sendrecv_replace(y, ahead, source=behind)
    RING.Sendrecv(x, ahead, recvbuf=ignored, source=behind)
    RING.Allreduce(MPI.IN_PLACE, np.ones(2))
    return score(y * x + (ignored if comm.rank == 1 else 0.0), comm)


def other_types(x, comm):
    ahead, behind = (comm.rank + 1) % comm.size, (comm.rank - 1) % comm.size
    z, count = np.empty(3, complex), np.zeros(2, np.int32)
    comm.Sendrecv(x[:3] + 1j * x[3:], ahead, recvbuf=z, source=behind)
    comm.Sendrecv(np.full(2, comm.rank + 1, np.int32), ahead, recvbuf=count, source=behind)
    comm.Allreduce(MPI.IN_PLACE, z)
    comm.Allreduce(MPI.IN_PLACE, count)
    columns = np.zeros((2, 3), order="F")
    comm.Sendrecv(x.reshape(2, 3), ahead, recvbuf=columns, source=behind)
    return score((z * z).imag * count[1], comm) + columns[1, 0] * columns[0, 2]


def broadcast_and_reduce(x, comm):
    y, last = x * x, comm.size - 1
    BROADCAST(y, root=last)
    comm.Barrier()
    total = np.zeros(6) if comm.rank == last else None
    comm.Reduce(y * x, total, op=MPI.SUM, root=last)
    z = np.cos(x)
    if comm.rank == 0:
        comm.Reduce(MPI.IN_PLACE, z)
    else:
        comm.Reduce(z, None)
    return score(z, comm) + (0.0 if total is None else score(total, comm))


def other_operations(x, comm):
    high, low = np.empty(6), x.copy()
    comm.Allreduce(x, high, op=MPI.MAX)
    comm.Allreduce(MPI.IN_PLACE, low, MPI.PROD)
    least = comm.allreduce(x[0], op=MPI.MIN)
    is_positive = comm.allreduce(x[1] > 0, op=MPI.LAND)
    return score(high * low, comm) * least * (1 + is_positive)


def numbers(x, comm):
    mean = comm.allreduce(x.sum()) / comm.allreduce(len(x))
    spread = comm.reduce(float(np.sum((x - mean) ** 2)))
    return score(comm.allreduce(x * mean), comm) + (spread if spread is not None else 0.0)


def sum_from_an_integer(x, comm):
    total = 0
    for i in range(comm.rank):
        total += x[i] ** 2
    return np.sin(comm.allreduce(total)) * x[0]


def scatter_and_gather(x, comm):
    whole = np.outer(np.arange(1, comm.size + 1), x[:2]) if comm.rank == 0 else None
    part, everything = np.empty(2), np.empty((comm.size, 2))
    comm.Scatter(whole, part)
    comm.Gather(part * x[2:4], whole)
    comm.Allgather([part * x[4:], MPI.DOUBLE], [everything, 2, MPI.DOUBLE])
    comm.Alltoall(everything * x[0], everything)
    return score(everything, comm) + (score(whole, comm) if comm.rank == 0 else 0.0)


def blocks_in_place(x, comm):
    whole = np.outer(np.arange(1, comm.size + 1), x[:2] * x[2:4])
    comm.Allgather(MPI.IN_PLACE, whole)
    whole *= x[4]
    own = whole[comm.rank]
    comm.Gather(MPI.IN_PLACE if comm.rank == 0 else own, whole if comm.rank == 0 else None)
    whole *= x[5]
    if comm.rank == 0:
        comm.Scatter(whole, MPI.IN_PLACE)
    else:
        comm.Scatter(None, own)
    return score(whole, comm)


def smaller_communicators(x, comm):
    y = x * EVEN_OR_ODD.allreduce(x[0] * (1 + EVEN_OR_ODD.rank))
    if FIRST_TWO != MPI.COMM_NULL:
        FIRST_TWO.Bcast(y[:3], root=FIRST_TWO.size - 1)
    return score(y, comm)


def until_it_settles(x, comm):
    u = x.copy()
    while enzpy.checkpoint(comm.allreduce(u @ u) > 0.1, snapshots=2):
        u = 0.5 * np.sin(u) * comm.allreduce(u[0], op=MPI.MAX)
    return score(u, comm)


PROGRAMS = [
    send_along,
    halos,
    overlapped_halos,
    requests_on_some_ranks,
    requests_from_a_loop,
    waits_in_another_order,
    null_requests,
    counted_and_timed,
    any_source,
    activity_differs,
    other_types,
    broadcast_and_reduce,
    other_operations,
    numbers,
    sum_from_an_integer,
    scatter_and_gather,
    blocks_in_place,
    smaller_communicators,
    until_it_settles,
]
