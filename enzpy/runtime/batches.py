"""Batches: one derivative in each lane. Compiled, a batch is a vector of the processor's."""

import operator
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models
from numba.core.imputils import lower_constant
from numba.extending import register_model, typeof_impl

from enzpy.runtime.primitive import primitive

_I32 = ir.IntType(32)
COMPARISONS = (operator.eq, operator.ne)


class Batch(np.ndarray):
    """Uncompiled, it is an array that never changes. `!=` asks about any lane, `==` about all."""

    def __iadd__(self, other: Any) -> Any:  # type: ignore[misc]
        return self + other

    def __isub__(self, other: Any) -> Any:  # type: ignore[misc]
        return self - other

    def __eq__(self, other: Any) -> Any:
        return not self != other

    def __ne__(self, other: Any) -> Any:
        return bool((np.asarray(self) != np.asarray(other)).any())


class BatchArray(np.ndarray):
    """Uncompiled, an array of batches is one of records."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return found["lanes"].copy().view(Batch) if isinstance(found, np.void) else found

    def __setitem__(self, index: Any, value: Any) -> None:
        np.asarray(self)["lanes"][index] = value


class BatchKind:
    """Stands where a dtype would."""

    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        self.dtype = np.dtype([("lanes", element, (width,))])


batch_of = cache(BatchKind)


def as_asked(array: np.ndarray, dtype: Any) -> Any:
    return array.view(BatchArray) if isinstance(dtype, BatchKind) else array


class BatchType(types.Type):
    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"{element}x{width}")


@register_model(BatchType)
class _BatchModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: BatchType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


class _KindType(types.Type):
    def __init__(self, instance_type: BatchType) -> None:
        self.instance_type = instance_type
        super().__init__(f"class({instance_type})")


register_model(_KindType)(models.OpaqueModel)
lower_constant(_KindType)(lambda context, *_: context.get_dummy_value())


@typeof_impl.register(BatchKind)
def _typeof_kind(kind: BatchKind, _: Any) -> Any:
    return _KindType(BatchType(getattr(types, np.dtype(kind.element).name), kind.width))


def alignment(kind: Any) -> int | None:
    """A batch in memory is aligned only as its lanes are."""
    return kind.element.bitwidth // 8 if isinstance(kind, BatchType) else None


def spread_to(builder: Any, value: Any, vector: Any) -> Any:
    """`value` in every lane, unless it is a vector already."""
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(vector(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, vector.count)(None))


def lower_operator(builder: Any, function: Any, args: Sequence[Any]) -> Any:
    """The operators that a batch does not share with a float."""
    if function is operator.neg:
        return builder.fneg(args[0])
    lanes = builder.fcmp_unordered("!=", *args)
    bits = builder.bitcast(lanes, ir.IntType(lanes.type.count))
    return builder.icmp_unsigned("!=" if function is operator.ne else "==", bits, bits.type(0))


def _named_type(*args: Any) -> Any:
    return args[0].instance_type


def _lower_pack(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    vector = context.get_value_type(signature.return_type)(None)
    for number, value in enumerate(args[1:]):
        vector = builder.insert_element(vector, value, _I32(number))
    return vector


@primitive(_named_type, _lower_pack)
def pack(kind: BatchKind, *lanes: Any) -> Batch:
    """A batch of these numbers, and then zeros."""
    return np.array([*lanes, *[0] * (kind.width - len(lanes))], kind.element).view(Batch)


def _lower_splat(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    return spread_to(builder, args[1], context.get_value_type(signature.return_type))


@primitive(_named_type, _lower_splat)
def splat(kind: BatchKind, x: Any) -> Batch:
    """`x` in every lane."""
    return np.full(kind.width, x, kind.element).view(Batch)


def _lower_unit(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    vector = context.get_value_type(signature.return_type)
    numbers = ir.VectorType(args[1].type, vector.count)
    counted = numbers([args[1].type(k) for k in range(vector.count)])
    chosen = builder.icmp_signed("==", counted, spread_to(builder, args[1], numbers))
    return builder.select(chosen, spread_to(builder, vector.element(1), vector), vector(None))


@primitive(_named_type, _lower_unit)
def unit(kind: BatchKind, number: int) -> Batch:
    """1 in that lane, if there is one, and 0 in the others."""
    return (np.arange(kind.width) == number).astype(kind.element).view(Batch)


def _lower_converted(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    widens = signature.return_type.element.bitwidth > signature.args[1].element.bitwidth
    convert = builder.fpext if widens else builder.fptrunc
    return convert(args[1], context.get_value_type(signature.return_type))


@primitive(_named_type, _lower_converted)
def converted(kind: BatchKind, x: Batch) -> Any:
    """`x` in the other precision."""
    return x.astype(kind.element)


@primitive(lambda x, _: x.element, lambda _, b, __, args: b.extract_element(*args))
def lane(x: Batch, number: int) -> Any:
    return x[number]


def _lower_batched(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    from numba.np.arrayobj import populate_array  # slow to import on a warm start

    old = context.make_array(signature.args[1])(context, builder, args[1])
    new = context.make_array(signature.return_type)(context, builder)
    shape, strides = (cgutils.unpack_tuple(builder, x)[:-1] for x in (old.shape, old.strides))
    size = builder.mul(old.itemsize, old.itemsize.type(signature.return_type.dtype.width))
    data = builder.bitcast(old.data, new.data.type)
    populate_array(new, data, shape, strides, size, old.meminfo)
    return new._getvalue()


@primitive(
    lambda kind, a, layout: types.Array(kind.instance_type, a.ndim - 1, layout.literal_value),
    _lower_batched,
)
def batched(kind: BatchKind, array: np.ndarray, layout: str) -> Any:
    """The same memory, with the last axis as the lanes. The other axes have this layout."""
    if array.size == 0:
        return np.empty(array.shape[:-1], kind.dtype).view(BatchArray)
    return array.view(kind.dtype)[..., 0].view(BatchArray)
