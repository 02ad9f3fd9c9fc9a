"""Run on each rank: what is refused, and that no message has gone by then."""

import numpy as np
import pytest
from mpi4py import MPI

import enzpy

comm, x = MPI.COMM_WORLD, np.ones(4)
other = 1 - comm.rank


def pickled():
    return comm.recv(source=other)


def unsupported_on_one_rank(x):
    comm.Send(x, other)
    if comm.rank == 0:
        comm.Scan(x, x)
    return x.sum()


def hidden_in_a_helper(x):
    comm.Send(x, other)
    return x.sum() * float(pickled())


def unknown_operation(x):
    return comm.allreduce(x[0], MPI.BXOR)


def other_datatype(x):
    comm.Bcast([x, MPI.INT])
    return x.sum()


def total(x):
    return comm.allreduce(x.sum())


def nested(x):
    return enzpy.grad(total)(x).sum()


def mixed_numbers(x, n):
    return comm.allreduce(n) * x.sum()


def mixed_dtypes(x):
    comm.Sendrecv(x.astype(np.float32), other, recvbuf=x, source=other)
    return x.sum()


def strided(x):
    comm.Send(x[::2], other)
    return x.sum()


def never_waits(x):
    comm.Irecv(x, MPI.PROC_NULL)
    return x.sum()


def wildcard_behind_an_adjoint(x):
    """Rank 1 is in its reverse sweep while rank 0 still waits for its own message."""
    y = np.empty(4)
    if comm.rank == 1:
        comm.Recv(y, 0)
        return y @ y
    comm.Send(x, 1)
    wait_for_a_message()
    request = comm.Isend(3 * x, 0)
    comm.Recv(y)
    request.Wait()
    return y.sum()


wait_for_a_message = enzpy.inactive(lambda: comm.Probe(1), returns=None)

if __name__ == "__main__":
    for f, problem in [
        (unsupported_on_one_rank, "Scan` of MPI is not supported"),
        (hidden_in_a_helper, "recv` of MPI is not supported"),
        (unknown_operation, "this MPI operation"),
        (other_datatype, "a datatype other than"),
        (nested, "inside a nested derivative"),
    ]:
        with pytest.raises(enzpy.UnsupportedError, match=rf"mistakes.py:\d+: .*{problem}"):
            enzpy.grad(f)(x)
    with pytest.raises(enzpy.UnsupportedError, match="a Jacobian"):
        enzpy.jacobian(enzpy.Forward, total, x)
    with pytest.raises(BufferError, match="contiguous"):
        enzpy.grad(strided)(x)
    comm.Barrier()
    assert not comm.Iprobe()
    comm.Barrier()
    with pytest.raises(enzpy.UnsupportedError, match="an integer here, and others a float"):
        enzpy.grad(mixed_numbers)(x, 1 if comm.rank else 1.0)
    with pytest.raises(enzpy.UnsupportedError, match="without waiting"):
        enzpy.grad(never_waits)(x)
    with pytest.raises(enzpy.UnsupportedError, match="not sent with this dtype"):
        enzpy.grad(mixed_dtypes)(x)
    comm.Barrier()
    np.testing.assert_array_equal(enzpy.grad(wildcard_behind_an_adjoint)(x), 0 if comm.rank else 5)
    print("refused")
