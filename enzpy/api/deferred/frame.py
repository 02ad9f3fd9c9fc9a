"""The LLVM function that stands for one call of enzpy in compiled code."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types

from enzpy.api.deferred import raising


class Value(NamedTuple):
    type: Any
    llvm: Any


class Plan(NamedTuple):
    """What a call returns, and how to compute it. `emit` borrows its arguments and its result."""

    result: Any
    emit: Callable[..., Value]


class Frame:
    """Releases what it owns on every way out, which numba's own functions do not do."""

    def __init__(self, context: Any, builder: Any, where: str) -> None:
        self.context, self.builder, self._where = context, builder, where
        self._owned: list[Value] = []

    def own(self, value: Value) -> Value:
        """Not under a condition: all later exits release it."""
        self._owned.append(value)
        return value

    def retain(self, value: Value) -> Value:
        self.context.nrt.incref(self.builder, *value)
        return value

    def release(self) -> None:
        for value in self._owned:
            self.context.nrt.decref(self.builder, *value)

    def fail(self, error: type, message: str) -> None:
        self.release()
        self.context.call_conv.return_user_exc(self.builder, error, (message + self._where,))

    def require(self, ok: Any, error: type, message: str) -> None:
        with self.builder.if_then(self.builder.not_(ok), likely=False):
            self.fail(error, message)

    def propagate(self, status: Any) -> None:
        with self.builder.if_then(status.is_error, likely=False):
            self.release()
            self.context.call_conv.return_status_propagate(self.builder, status)

    def items(self, value: Value) -> list[Value]:
        return [
            Value(kind, self.builder.extract_value(value.llvm, place))
            for place, kind in enumerate(value.type)
        ]

    def field(self, value: Value, name: str) -> Value:
        place = list(value.type.fields).index(name)
        return Value(value.type.fields[name], self.builder.extract_value(value.llvm, place))

    def struct(self, kind: Any, parts: Iterable[Value]) -> Value:
        return Value(kind, self.context.make_tuple(self.builder, kind, [p.llvm for p in parts]))

    def pack(self, items: Sequence[Value], cls: type | None = None) -> Value:
        return self.struct(types.BaseTuple.from_types([item.type for item in items], cls), items)

    def cast(self, value: Value, to: Any) -> Value:
        return Value(to, self.context.cast(self.builder, value.llvm, value.type, to))

    def constant(self, kind: Any, value: Any) -> Value:
        return Value(kind, self.context.get_constant_generic(self.builder, kind, value))

    def dummy(self, kind: Any = types.none) -> Value:
        return Value(kind, self.context.get_dummy_value())


def call_plan(
    context: Any, builder: Any, plan: Plan, kinds: Sequence[Any], args: Sequence[Any], where: str
) -> Any:
    """A function of its own, so that a `try` in the caller catches what it raises."""
    convention, module = context.call_conv, builder.module
    prototype = convention.get_function_type(plan.result, kinds)
    function = ir.Function(module, prototype, module.get_unique_name("enzpy_deferred"))
    function.linkage = "internal"
    inner = ir.IRBuilder(function.append_basic_block())
    frame = Frame(context, inner, where)
    given = map(Value, kinds, convention.decode_arguments(inner, kinds, function))
    result = frame.retain(plan.emit(frame, *given))
    assert result.type == plan.result, (result.type, plan.result)
    frame.release()
    convention.return_value(inner, context.get_return_value(inner, *result))

    status, returned = convention.call_function(builder, function, plan.result, kinds, args)
    with cgutils.if_unlikely(builder, status.is_error):
        raising.pass_on(context, builder, status, where)
    return returned
