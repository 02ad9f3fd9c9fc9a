"""What the tables of rules have in common."""

from collections.abc import Callable
from typing import NoReturn

from enzpy.errors import describe_refusal, unsupported
from enzpy.ir.terms import Term

Rules = dict[str, tuple[Callable[..., Term] | None, ...]]


def refuse(at: Term, derivative: str) -> NoReturn:
    """A rule runs only for an operand that is active, so no other use is refused."""
    assert at.b.position is not None
    advice = "Pass that argument as a constant, or apply `stop_gradient` to it."
    raise unsupported([describe_refusal(at.b.position, f"{derivative} is not supported", advice)])


def one_higher(order: Term, function: str, others: int = 0) -> int:
    """The next order of a derivative by a parameter, for which there are series up to 2."""
    if order.constant + others == 2:
        refuse(order, f"the third derivative of {function}")
    return order.constant + 1
