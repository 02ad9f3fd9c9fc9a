"""The methods of mpi4py's communicators and requests.

`comm` has a `handle`, a `rank` and a `size`. An operation is its name, a datatype is a dtype, and
`MPI.IN_PLACE` is a string. `library/science/mpi.py` has the meanings of the first few functions.
"""

from typing import Any

import numpy as np

from enzpy.library.algorithms.tools import only_compiled, refuse_unless

_OTHER_DATATYPE = "a datatype other than the array's own is not supported"
_UNDEFINED = -32766  # in MPICH and in Open MPI
_SLICE = "Pass a slice of the array."


def packed(array: Any) -> Any:
    """A new vector, in the order of the array's memory."""
    only_compiled()


def unpack(array: Any, vector: Any, count: int) -> None:
    """The reverse, for the first `count` elements."""
    only_compiled()


def start_send(comm: Any, vector: Any, dest: int, tag: int) -> int:
    only_compiled()


def finish_send(message: int) -> None:
    only_compiled()


def start_receive(comm: Any, array: Any, source: Any, tag: Any, blocks: bool) -> int:
    """None stands for any source, or any tag."""
    only_compiled()


def finish_receive(handle: int, message: int, array: Any) -> tuple[Any, int, int, int]:
    """A vector of the array's size, how much of it was filled, the source and the tag."""
    only_compiled()


def collective(name: str, comm: Any, root: int, vector: Any, length: int) -> Any:
    """The vector that `mpi_<name>` in the runtime makes."""
    only_compiled()


def meet(comm: Any) -> None:
    only_compiled()


def travels_as_float(number: Any) -> bool:
    """True too for a sum that starts as an integer, and may have stayed one."""
    only_compiled()


def typed_like(value: Any, number: Any) -> Any:
    """`value` as a number of the same type, Python's or NumPy's."""
    only_compiled()


def _array(spec: Any, blocks: int = 1) -> Any:
    """The array of `[array, count, datatype]` and its shorter forms."""
    if not isinstance(spec, tuple):
        return spec
    array = spec[0]
    for part in spec[1:]:
        if isinstance(part, np.dtype):
            refuse_unless(part == array.dtype, _OTHER_DATATYPE, "Leave the datatype out.")
        elif part is not None:
            refuse_unless(not isinstance(part, tuple), "a displacement is not supported", _SLICE)
            if part < 0 or part * blocks > array.size:
                raise ValueError("the count of a message is larger than its buffer")
            if array.ndim == 1:
                array = array[: part * blocks]
            refuse_unless(part * blocks == array.size, "this count is not supported", _SLICE)
    return array


class Status:
    def __init__(self) -> None:
        self.source = -1
        self.tag = -1
        self.count = 0  # in bytes

    def Get_source(self) -> int:
        return self.source

    def Get_tag(self) -> int:
        return self.tag

    def Get_count(self, datatype: Any = None) -> int:
        size = 1 if datatype is None else datatype.size
        return self.count // size if self.count % size == 0 else _UNDEFINED


def _receive(handle: int, message: int, array: Any, status: Any) -> None:
    vector, count, source, tag = finish_receive(handle, message, array)
    unpack(array, vector, count)
    if status is not None:
        refuse_unless(
            isinstance(status, Status),
            "a status from outside is not supported",
            "Call `MPI.Status()` inside the function.",
        )
        status.source = source
        status.tag = tag
        status.count = count * vector.itemsize


class Request:
    """One that sends has no `array`."""

    def __init__(self, handle: int, message: int, array: Any) -> None:
        self.handle = handle
        self.message = message
        self.array = array

    def Wait(self, status: Any = None) -> bool:
        if self.message != 0:
            if self.array is None:
                finish_send(self.message)
            else:
                _receive(self.handle, self.message, self.array, status)
            self.message = 0
        return True

    def wait(self, status: Any = None) -> None:
        self.Wait(status)


def wait_for_nothing(status: Any = None) -> bool:
    return True


def Wait(request: Any, status: Any = None) -> bool:
    request.Wait(status)
    return True


def Waitall(requests: Any, statuses: Any = None) -> bool:
    refuse_unless(statuses is None, "`statuses` is not supported", "Call `Wait` on each request.")
    for request in requests:
        request.Wait()
    return True


def Isend(comm: Any, buf: Any, dest: int, tag: int = 0) -> Request:
    return Request(comm.handle, start_send(comm, packed(_array(buf)), dest, tag), None)


def Irecv(comm: Any, buf: Any, source: Any = None, tag: Any = None) -> Request:
    array = _array(buf)
    return Request(comm.handle, start_receive(comm, array, source, tag, False), array)


def Send(comm: Any, buf: Any, dest: int, tag: int = 0) -> None:
    finish_send(start_send(comm, packed(_array(buf)), dest, tag))


def Recv(comm: Any, buf: Any, source: Any = None, tag: Any = None, status: Any = None) -> None:
    array = _array(buf)
    _receive(comm.handle, start_receive(comm, array, source, tag, True), array, status)


def Sendrecv(
    comm: Any,
    sendbuf: Any,
    dest: int,
    sendtag: int = 0,
    recvbuf: Any = None,
    source: Any = None,
    recvtag: Any = None,
    status: Any = None,
) -> None:
    message = start_send(comm, packed(_array(sendbuf)), dest, sendtag)
    Recv(comm, recvbuf, source, recvtag, status)
    finish_send(message)


def Sendrecv_replace(
    comm: Any,
    buf: Any,
    dest: int,
    sendtag: int = 0,
    source: Any = None,
    recvtag: Any = None,
    status: Any = None,
) -> None:
    Sendrecv(comm, buf, dest, sendtag, buf, source, recvtag, status)


def Barrier(comm: Any) -> None:
    meet(comm)


def barrier(comm: Any) -> None:
    meet(comm)


def _fill(array: Any, vector: Any) -> None:
    if array.size < vector.size:
        raise ValueError("the buffer is too small for what it is to receive")
    unpack(array, vector, vector.size)


def Bcast(comm: Any, buf: Any, root: int = 0) -> None:
    array = _array(buf)
    vector = collective("broadcast", comm, root, packed(array), array.size)
    if comm.rank != root:
        _fill(array, vector)


def _combined(op: str, rows: Any) -> Any:
    if op == "SUM":
        return rows.sum(axis=0)
    if op == "PROD":
        return rows.prod(axis=0)
    if op == "MAX":
        return rows.max(axis=0)
    if op == "MIN":
        return rows.min(axis=0)
    refuse_unless(
        op == "LAND" or op == "LOR",
        "this MPI operation is not supported",
        "Use SUM, PROD, MAX, MIN, LAND or LOR.",
    )
    return rows.all(axis=0) if op == "LAND" else rows.any(axis=0)


def _reduced(comm: Any, vector: Any, op: str, name: str, root: int) -> Any:
    """Any operation but a sum is done here, where its derivative is known."""
    n = vector.size
    if op != "SUM":
        rows = collective("gather_to_all", comm, 0, vector, n * comm.size).reshape(comm.size, n)
        return _combined(op, rows).astype(vector.dtype)
    if np.issubdtype(vector.dtype, np.inexact):
        return collective(name, comm, root, vector, n)
    return collective(name, comm, root, vector.astype(np.int64), n).astype(vector.dtype)


def _given(sendbuf: Any, recvbuf: Any, blocks: int = 1) -> Any:
    return packed(_array(recvbuf if isinstance(sendbuf, str) else sendbuf, blocks))


def Reduce(comm: Any, sendbuf: Any, recvbuf: Any, op: str = "SUM", root: int = 0) -> None:
    vector = _reduced(comm, _given(sendbuf, recvbuf), op, "sum_at_root", root)
    if comm.rank == root:
        _fill(_array(recvbuf), vector)


def Allreduce(comm: Any, sendbuf: Any, recvbuf: Any, op: str = "SUM") -> None:
    _fill(_array(recvbuf), _reduced(comm, _given(sendbuf, recvbuf), op, "sum", 0))


def allreduce(comm: Any, sendobj: Any, op: str = "SUM") -> Any:
    if isinstance(sendobj, np.ndarray):
        return _reduced(comm, sendobj.flatten(), op, "sum", 0).reshape(sendobj.shape)
    refuse_unless(
        np.isscalar(sendobj) and not isinstance(sendobj, str),
        "reducing anything but a number or an array is not supported",
        "Make an array of it.",
    )
    if np.iscomplexobj(sendobj):
        return typed_like(_reduced(comm, np.array([sendobj]), op, "sum", 0)[0], sendobj)
    # Each rank compiles for its own types, and the bits of a 1 tell a float from an integer.
    pair = np.ones(2, np.float64 if travels_as_float(sendobj) else np.int64)
    pair[0] = sendobj
    pairs = collective("gather_to_all", comm, 0, pair, 2 * comm.size).reshape(comm.size, 2)
    refuse_unless(
        np.all(pairs[:, 1] == 1),
        "some ranks reduce an integer here, and others a float",
        "Convert it with `float(...)`.",
    )
    value = _combined(op, pairs[:, :1])[0]
    is_count = isinstance(sendobj, bool) and (op == "SUM" or op == "PROD")
    return typed_like(value, 0 if is_count else sendobj)


def reduce(comm: Any, sendobj: Any, op: str = "SUM", root: int = 0) -> Any:
    value = allreduce(comm, sendobj, op)
    return value if comm.rank == root else None


def _blocks(comm: Any, vector: Any) -> int:
    if vector.size % comm.size != 0:
        raise ValueError("the buffer's length is not a multiple of the number of ranks")
    return int(vector.size // comm.size)


def _own_block(comm: Any, sendbuf: Any, recvbuf: Any) -> Any:
    if not isinstance(sendbuf, str):
        return packed(_array(sendbuf))
    whole = packed(_array(recvbuf, comm.size))
    n = _blocks(comm, whole)
    return whole[comm.rank * n : (comm.rank + 1) * n].copy()


def Gather(comm: Any, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
    block = _own_block(comm, sendbuf, recvbuf)
    whole = collective("gather", comm, root, block, block.size * comm.size * (comm.rank == root))
    if comm.rank == root:
        _fill(_array(recvbuf, comm.size), whole)


def Allgather(comm: Any, sendbuf: Any, recvbuf: Any) -> None:
    block = _own_block(comm, sendbuf, recvbuf)
    whole = collective("gather_to_all", comm, 0, block, block.size * comm.size)
    _fill(_array(recvbuf, comm.size), whole)


def Scatter(comm: Any, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
    if isinstance(recvbuf, str):
        whole = packed(_array(sendbuf, comm.size))
        collective("scatter", comm, root, whole, _blocks(comm, whole))
        return
    array = _array(recvbuf)
    whole, n = np.empty(0, array.dtype), array.size
    if comm.rank == root:
        whole = packed(_array(sendbuf, comm.size))
        n = _blocks(comm, whole)
    _fill(array, collective("scatter", comm, root, whole, n))


def Alltoall(comm: Any, sendbuf: Any, recvbuf: Any) -> None:
    whole = _given(sendbuf, recvbuf, comm.size)
    n = _blocks(comm, whole) * comm.size
    _fill(_array(recvbuf, comm.size), collective("exchange", comm, comm.size, whole, n))
