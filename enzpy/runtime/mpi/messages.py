"""Messages between two ranks, and their adjoints.

A message is a copy in memory of its own. One of floats starts with its kind and a number, and has a
plane for its values and, in forward mode, one for their tangents. Its adjoint comes back under a
tag made of that number, so the order in which a program waits for its messages does not matter.
Nothing waits for an adjoint to be taken before the reverse sweep ends.

`links` is the address of a few words that last for one call: a ring of the messages that are still
being sent, how many are still to be received, and the next number.
"""

from typing import Any

from enzpy.errors import UnsupportedError
from enzpy.runtime.kernel import kernel
from enzpy.runtime.mpi.foreign import (
    ANY_RANK,
    ANY_TAG,
    BYTE,
    FIRST_OWN_TAG,
    NO_RANK,
    SOURCE_FIELD,
    TAG_FIELD,
    as_count,
    c,
    c_int,
    checked,
    constant,
    set_word,
    word,
)
from enzpy.runtime.scalar import require
from enzpy.runtime.snapshots import address_of, bytes_of

# The words of a message. Those from `_KIND` on are what is sent, or from `_DATA` if `_KIND` is 0.
_NEXT, _PREVIOUS, _REQUEST, _FLAG, _PLANES = range(5)
SIZE, SOURCE, TAG, _EXPECTED = range(5, 9)  # `SIZE` is the bytes of a plane
_STATUS, _KIND, NUMBER, _DATA = 9, 16, 17, 18
_RECEIVING, _COUNTER, LINKS = 2, 3, 16  # `links` has a status too, and so many words
_SIGNATURE = 0x656E7A7079000000
_HIGH_TAG = "enzpy keeps the upper half of MPI's tags for adjoints. Use a smaller tag."
_STOLEN = "an Irecv from any source with any tag has met an adjoint. Give it a source or a tag."
_UNLIKE = (
    "a message of floats was not sent with this dtype, or not by a function that is being "
    "differentiated in this mode. Both ends of it must be."
)
_UNFINISHED = "the function has returned without waiting for an Irecv. Wait for it there."
_separate = kernel(separate=True)


@_separate
def begin_messages(links: int) -> None:
    set_word(links, _NEXT, links)
    set_word(links, _PREVIOUS, links)


@_separate
def new_message(links: int, size: int, planes: int, float_size: int) -> Any:
    """`float_size` is the bytes of an element, or 0 if it is no float."""
    message = c("malloc", 8 * _DATA + as_count(size * planes + 16))
    require(message != 0, MemoryError, "there is no memory for a message")
    kind = _SIGNATURE + 256 * planes + float_size if float_size > 0 else 0
    set_word(message, SIZE, size)
    set_word(message, _PLANES, planes)
    set_word(message, _KIND, kind)
    set_word(message, _EXPECTED, kind)
    set_word(message, NUMBER, word(links, _COUNTER))
    set_word(links, _COUNTER, word(links, _COUNTER) + 1)
    return message


@_separate
def about_message(message: int, place: int) -> Any:
    return word(message, place)


@kernel
def _plane(message: int, plane: int) -> Any:
    return message + 8 * _DATA + plane * word(message, SIZE)


@_separate
def write_message(plane: int, message: int, data: Any) -> None:
    c("memcpy", _plane(message, plane), address_of(data), word(message, SIZE))


@_separate
def read_message(plane: int, message: int, data: Any) -> None:
    c("memcpy", address_of(data), _plane(message, plane), word(message, SIZE))


@_separate
def free_message(message: int) -> None:
    c("free", message)


@kernel
def _start(message: int) -> Any:
    return message + 8 * (_KIND if word(message, _EXPECTED) != 0 else _DATA)


@kernel
def _length(message: int) -> Any:
    return _plane(message, word(message, _PLANES)) - _start(message)


@_separate
def _post(links: int, message: int, comm: int, peer: int, tag: int) -> None:
    first, length, request = _start(message), _length(message), message + 8 * _REQUEST
    checked(c("MPI_Isend", first, length, constant(BYTE), peer, tag, comm, request))
    last = word(links, _PREVIOUS)
    set_word(message, _PREVIOUS, last)
    set_word(message, _NEXT, links)
    set_word(last, _NEXT, message)
    set_word(links, _PREVIOUS, message)


@_separate
def start_sending(links: int, message: int, comm: int, peer: int, tag: int) -> None:
    require(tag < constant(FIRST_OWN_TAG), UnsupportedError, _HIGH_TAG)
    _post(links, message, comm, peer, tag)


@_separate
def finish_sending(message: int) -> None:
    checked(c("MPI_Wait", message + 8 * _REQUEST, message + 8 * _STATUS))
    set_word(word(message, _PREVIOUS), _NEXT, word(message, _NEXT))
    set_word(word(message, _NEXT), _PREVIOUS, word(message, _PREVIOUS))
    c("free", message)


@_separate
def end_messages(links: int) -> None:
    require(word(links, _RECEIVING) == 0, UnsupportedError, _UNFINISHED)
    while word(links, _NEXT) != links:
        finish_sending(word(links, _NEXT))


@kernel
def _of_status(message: int, field: int) -> Any:
    return c_int(message + 8 * _STATUS + constant(field))


@_separate
def next_sender(message: int, comm: int, peer: int, tag: int, ranks: int) -> Any:
    """For a receive that may block. A rank that is ahead may have sent an adjoint already."""
    if peer != constant(ANY_RANK) or tag != constant(ANY_TAG):
        return peer
    status, flag, candidate = message + 8 * _STATUS, message + 8 * _FLAG, 0
    checked(c("MPI_Probe", peer, tag, comm, status))
    found = _of_status(message, TAG_FIELD) < constant(FIRST_OWN_TAG)
    while not found:
        checked(c("MPI_Iprobe", candidate, tag, comm, flag, status))
        found = c_int(flag) != 0 and _of_status(message, TAG_FIELD) < constant(FIRST_OWN_TAG)
        candidate = (candidate + 1) % ranks
    return _of_status(message, SOURCE_FIELD)


@_separate
def start_receiving(links: int, message: int, comm: int, peer: int, tag: int) -> None:
    require(tag < constant(FIRST_OWN_TAG), UnsupportedError, _HIGH_TAG)
    first, length, request = _start(message), _length(message), message + 8 * _REQUEST
    checked(c("MPI_Irecv", first, length, constant(BYTE), peer, tag, comm, request))
    set_word(message, SOURCE, peer)
    set_word(links, _RECEIVING, word(links, _RECEIVING) + 1)


@_separate
def finish_receiving(links: int, message: int) -> None:
    status, flag = message + 8 * _STATUS, message + 8 * _FLAG
    checked(c("MPI_Wait", message + 8 * _REQUEST, status))
    set_word(links, _RECEIVING, word(links, _RECEIVING) - 1)
    if word(message, SOURCE) == constant(NO_RANK):
        set_word(message, SIZE, 0)
        set_word(message, TAG, constant(ANY_TAG))
        return
    checked(c("MPI_Get_count", status, constant(BYTE), flag))
    size = c_int(flag) - (_plane(message, 0) - _start(message))
    set_word(message, SIZE, size // word(message, _PLANES))
    set_word(message, SOURCE, _of_status(message, SOURCE_FIELD))
    set_word(message, TAG, _of_status(message, TAG_FIELD))
    require(word(message, TAG) < constant(FIRST_OWN_TAG), UnsupportedError, _STOLEN)
    require(
        size >= 0 and word(message, _KIND) == word(message, _EXPECTED), UnsupportedError, _UNLIKE
    )


@kernel
def _tag_for(number: int) -> Any:
    return constant(FIRST_OWN_TAG) + number % (constant(FIRST_OWN_TAG) - 2)


@_separate
def _oldest_is_sent(links: int) -> bool:
    oldest = word(links, _NEXT)
    if oldest == links:
        return False
    flag = oldest + 8 * _FLAG
    checked(c("MPI_Test", oldest + 8 * _REQUEST, flag, oldest + 8 * _STATUS))
    return c_int(flag) != 0


@_separate
def give_adjoint(links: int, comm: int, peer: int, number: int, size: int, adjoint: Any) -> None:
    if peer != constant(NO_RANK):
        while _oldest_is_sent(links):
            finish_sending(word(links, _NEXT))
        message = new_message(links, size, 1, 0)
        write_message(0, message, adjoint)
        _post(links, message, comm, peer, _tag_for(number))


@_separate
def take_adjoint(links: int, comm: int, peer: int, number: int, adjoint: Any) -> None:
    first, length, status = address_of(adjoint), bytes_of(adjoint), links + 8 * _STATUS
    checked(c("MPI_Recv", first, length, constant(BYTE), peer, _tag_for(number), comm, status))
