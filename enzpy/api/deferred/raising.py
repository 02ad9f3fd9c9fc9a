"""Hands an exception to the compiled caller, in the cases that numba would get wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from enzpy.runtime.primitive import call_c

_MAY_BE_LOST = (
    "an exception was raised in a worker thread, where numba drops it and skips the rest of that "
    "thread's iterations; run the loop serially to see it"
)


def pass_on(context: Any, builder: Any, status: Any, where: str) -> None:
    convention = context.call_conv
    is_caught = convention.check_try_status(builder).in_try
    with builder.if_then(builder.not_(is_caught)):
        _warn_in_a_worker(context, builder, _MAY_BE_LOST + where)
    with builder.if_else(builder.and_(is_caught, status.is_python_exc)) as (replace, propagate):
        with replace:  # numba's handlers see only numba's own exceptions
            with _holding_the_gil(context, builder) as python:
                python.err_clear()
            convention.set_static_user_exc(builder, Exception)
        with propagate:
            convention.return_status_propagate(builder, status)


@contextmanager
def _holding_the_gil(context: Any, builder: Any) -> Iterator[Any]:
    python = context.get_python_api(builder)
    gil = python.gil_ensure()
    yield python
    python.gil_release(gil)


def _warn_in_a_worker(context: Any, builder: Any, message: str) -> None:
    """The threads of `prange` are unknown to Python."""
    state = call_c(builder, "PyGILState_GetThisThreadState", cgutils.voidptr_t, [])
    with (
        builder.if_then(cgutils.is_null(builder, state)),
        _holding_the_gil(context, builder) as python,
    ):
        category = python.get_c_object("PyExc_RuntimeWarning")
        text = context.insert_const_string(builder.module, message)
        failed = call_c(
            builder, "PyErr_WarnEx", ir.IntType(32), [category, text, cgutils.intp_t(1)]
        )
        with builder.if_then(cgutils.is_not_null(builder, failed)):  # warnings are errors
            python.err_write_unraisable(python.get_null_object())
