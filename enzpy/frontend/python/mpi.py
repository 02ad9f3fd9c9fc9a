"""mpi4py's objects. Whatever communicates is compiled or refused, and never left to Python.

There it would lose the derivatives of what it receives.
"""

import sys
from dataclasses import replace
from functools import partial
from types import MethodType
from typing import Any

import numpy as np

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import snapshots
from enzpy.frontend.python.calling import call_python
from enzpy.ir.nodes import Value
from enzpy.library.algorithms import mpi
from enzpy.library.references import Ref
from enzpy.library.science import mpi as meanings
from enzpy.library.templates import Built
from enzpy.library.values import (
    Maker,
    Method,
    Opaque,
    Optional,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
)

_COMMUNICATING = """Send Recv Sendrecv Sendrecv_replace Isend Irecv Bcast Reduce Allreduce Scatter
Gather Allgather Alltoall Barrier allreduce reduce barrier""".split()
_OF_REQUESTS = {"Wait": mpi.Wait, "Waitall": mpi.Waitall, "waitall": mpi.Waitall}
_NUMBERS = {"rank": "rank", "size": "size", "Get_rank": "rank", "Get_size": "size"}
_DATA = ("ndim", "dim", "dims", "coords", "periods", "name")
_QUERIES = {
    "Shift": ("tuple", "int", "int"),
    "Get_cart_rank": "int",
    "Get_dim": "int",
    "Abort": None,
}
_OPERATIONS = "SUM PROD MAX MIN LAND LOR".split()
_ADVICE = (
    f"Use one of {', '.join(_COMMUNICATING[:-3])} and allreduce, or do this outside the function. "
    "If no derivative should cross, do it in a function that `enzpy.inactive` wraps."
)


def _module() -> Any:
    return sys.modules.get("mpi4py.MPI")


def _communicates(sample: Any) -> bool:
    module = _module()
    cls = sample if isinstance(sample, type) else type(sample)
    return module is not None and issubclass(
        cls, (module.Comm, module.Request, module.Win, module.Message)
    )


def attribute(c: Lowering, owner: Opaque, name: str) -> Symbol | None:
    if name == "size" and _module() and isinstance(owner.sample, _module().Datatype):
        return c.environment.read((*owner.path, ("attribute", name)), name)
    if not _communicates(owner.sample):
        return None
    c.uses_mpi, is_comm = True, isinstance(owner.sample, _module().Comm)
    label = f"`{name}`"
    if is_comm and name in _NUMBERS:
        number = _number(c, owner, _NUMBERS[name])
        return Method(number, lambda c, number: number, label) if "Get" in name else number
    if is_comm and name in _DATA:
        return c.environment.read((*owner.path, ("attribute", name)), name)
    if is_comm and name in _QUERIES:
        return Method(owner, partial(_query, name), label, takes_objects=True)
    if is_comm and name in _COMMUNICATING and not isinstance(owner.sample, _module().Intercomm):
        return Method(owner, partial(_communicate, name), label, takes_objects=True)
    if owner.sample is _module().Request and name in _OF_REQUESTS:
        return Static(_OF_REQUESTS[name])
    if name in ("Wait", "wait") and _is_null_request(c, owner):
        return Static(mpi.wait_for_nothing)
    what = owner.sample if isinstance(owner.sample, type) else type(owner.sample)
    raise Refusal(f"`{what.__name__}.{name}` of MPI is not supported", _ADVICE)


def _is_null_request(c: Lowering, request: Opaque) -> bool:
    return isinstance(request.sample, _module().Request) and bool(
        c.attribute_now(request, "handle") == _module().REQUEST_NULL.handle
    )


def callee(c: Lowering, function: Opaque) -> Symbol | None:
    """What stands for a class of mpi4py's, or for a method that was bound outside."""
    sample, module = function.sample, _module()
    if module is not None and sample is module.Status:
        return Static(mpi.Status)
    if not isinstance(sample, MethodType) or not _communicates(sample.__self__):
        return None
    name = c.environment.pin(function.path, "attribute", "__name__")
    owner = c.environment.read((*function.path, ("inner", "__self__")), "comm")
    assert isinstance(owner, Opaque)
    return attribute(c, owner, name)


def are_one_communicator(c: Lowering, *pair: Symbol) -> Value | None:
    """None unless both are communicators."""
    module = _module()
    comms = [
        x for x in pair if isinstance(x, Opaque) and module and isinstance(x.sample, module.Comm)
    ]
    return c("eq", *(_handle(c, comm).value for comm in comms)) if len(comms) == 2 else None


def _handle(c: Lowering, comm: Opaque) -> Scalar:
    handle = c.environment.read((*comm.path, ("handle", None)), "comm")
    assert isinstance(handle, Scalar)
    return handle


def finish(c: Lowering) -> None:
    if links := c.environment.made.get(meanings.LINKS):
        meanings.end_messages(c, links)


def _number(c: Lowering, comm: Opaque, name: str) -> Scalar:
    number = c.environment.read((*comm.path, ("unless null", name)), name)
    assert isinstance(number, Scalar)
    c.raise_unless(c("ge", number.value, 0), RuntimeError, "the communicator is COMM_NULL")
    return number


def _query(name: str, c: Lowering, comm: Opaque, /, *args: Symbol, **keywords: Symbol) -> Symbol:
    method, maker = Built("getattr", (comm, Static(name))), Maker(name, c.position)
    return call_python(c, method, args, keywords, _QUERIES[name], "random", maker)


def _communicate(name: str, c: Lowering, comm: Opaque, /, *args: Symbol, **named: Symbol) -> Symbol:
    if c.in_routine or c.in_rule or c.target != "cpu":
        where = "on a GPU" if c.target != "cpu" else "inside a nested derivative or a rule"
        raise Refusal(f"MPI is not supported {where}", "Communicate outside it.")
    if c.environment.call.request.width:
        raise Refusal(
            "MPI is not supported in a batch, a Jacobian or a Hessian",
            "Take one derivative at a time, with `grad`, `vjp`, `jvp` or `hvp`.",
        )
    parts = _handle(c, comm), _number(c, comm, "rank"), _number(c, comm, "size")
    stand_in = Tuple(parts, "Comm", ("handle", "rank", "size"))
    given = {key: _translated(c, value) for key, value in named.items()}
    return c.invoke(
        Static(getattr(mpi, name)), stand_in, *(_translated(c, x) for x in args), **given
    )


def _translated(c: Lowering, value: Symbol) -> Symbol:
    """An argument as `algorithms/mpi.py` takes it."""
    if isinstance(value, Optional):
        return replace(value, value=_translated(c, value.value))
    if isinstance(value, Ref) and value.kind == "list":
        value = snapshots.as_values(c, value)
    if isinstance(value, Tuple):
        return Tuple(tuple(_translated(c, item) for item in value.items))
    if not isinstance(value, Opaque):
        return value
    module, sample = _module(), value.sample
    if sample is module.IN_PLACE:
        return Static("in place")
    if isinstance(sample, module.Op):
        handle = c.attribute_now(value, "handle")
        return Static(
            next((x for x in _OPERATIONS if getattr(module, x).handle == handle), "other")
        )
    if isinstance(sample, module.Datatype) and sample.is_predefined:
        return Static(np.dtype(c.attribute_now(value, "typestr") or object))
    if isinstance(sample, module.Status):
        return value
    raise Refusal(f"passing {value.describe()} to MPI is not supported", "Pass a NumPy array.")
