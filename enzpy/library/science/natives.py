"""Turns the library's description of a native call into a routine and its arguments."""

from enzpy.derive.native import Buffer, Native, Operands
from enzpy.derive.routines import returned
from enzpy.ir.nodes import ONE, ZERO, Value, const
from enzpy.ir.types import FLOAT, BufferType, ScalarType
from enzpy.library import lengths, views
from enzpy.library.complexes.splitting import paired, real_types, to_reals
from enzpy.library.context import Context, known
from enzpy.library.convert import as_index, as_scalar
from enzpy.library.creation import element_type
from enzpy.library.lengths import Shape
from enzpy.library.values import Array, Static, Symbol, Tuple

_LAST = -1  # the place of a linear call's operand


def is_packed(c: Context, array: Array, layouts: str = "C") -> bool:
    """Whether the elements of `array`, in C order, are all of its buffer's memory."""
    buffer = array.buffer
    _, rank, layout = buffer.buffer_type
    if layout not in layouts or rank != array.rank or array.origins:
        return False
    axes = range(rank)[:: -1 if layout == "F" else 1]
    steps = tuple(tuple(ONE if a == axis else ZERO for axis in axes) for a in range(rank))
    return views.mapping(array) == ((ZERO,) * rank, steps) and all(
        lengths.same(c.dim(buffer, axis), n) for axis, n in zip(axes, array.shape, strict=True)
    )


def _shape(c: Context, shape: Symbol) -> Shape:
    assert isinstance(shape, Tuple)
    return tuple(as_index(c, length) for length in shape.items)


class Call:
    def __init__(self, c: Context) -> None:
        self.c, self.args = c, list[Value]()
        self.results: list[tuple[ScalarType, Shape]] = []

    def place(self, value: Value) -> int:
        if value not in self.args:
            self.args.append(value)
        return self.args.index(value)

    def packed(self, array: Array, layouts: str = "C") -> Value:
        is_ready = is_packed(self.c, array, layouts)
        return to_reals(self.c, (array if is_ready else views.copied(self.c, array)).buffer)[0]

    def buffer(self, element: ScalarType, shape: Shape) -> Buffer:
        (type_,) = real_types(BufferType(element, len(shape)))
        assert isinstance(type_, BufferType)
        return Buffer(type_, tuple(map(self.place, (*shape, const(2))[: type_.rank])))

    def operands(
        self, description: tuple[Symbol, ...], roles: dict[str, int | Buffer]
    ) -> tuple[str, Operands]:
        c, function = self.c, known(self.c, description[0], "a routine")
        found: list[int | str | Buffer] = []
        for operand in description[1:]:
            if isinstance(operand, Static):
                found.append(operand.object)
            elif isinstance(operand, Array):
                layouts = "CF" if function == "fortran" else "C"
                found.append(self.place(self.packed(operand, layouts)))
            elif not isinstance(operand, Tuple):
                found.append(self.place(as_scalar(c, operand).value))
            elif (role := known(c, operand.items[0], "a role")) in roles:
                found.append(roles[role])
            else:
                found.append(self.written(role, *operand.items[1:]))
        return function, tuple(found)

    def written(self, role: str, first: Symbol, dtype: Symbol | None = None) -> Buffer:
        if isinstance(first, Array):
            element, shape, source = first.element, first.shape, self.place(self.packed(first))
        else:
            assert dtype is not None
            element, shape, source = element_type(self.c, dtype, FLOAT), _shape(self.c, first), None
        self.results += [(element, shape)] * (role != "scratch")
        return self.buffer(element, shape)._replace(copy_of=source, is_result=role != "scratch")

    def apply(self, routine: Native) -> list[Array]:
        """The results are copies, which their readers absorb, since a routine's are not written."""
        c, found = self.c, []
        op = c.effect("apply", *self.args, routine=routine)
        for (element, shape), result in zip(self.results, routine.results, strict=True):
            buffer = op.add_result(returned(result.type))
            found.append(Array(paired(c, buffer) if element.is_complex else buffer, shape))
        return [views.copied(c, array) for array in found]


def native(c: Context, *description: Symbol) -> Symbol:
    call = Call(c)
    return Tuple(tuple(call.apply(Native(*call.operands(description, {})))))


def linear(
    c: Context, x: Array, shape: Symbol, dtype: Symbol, forward: Tuple, transposed: Tuple
) -> Symbol:
    call, result = Call(c), (element_type(c, dtype, FLOAT), _shape(c, shape))
    ends = call.buffer(x.element, x.shape), call.buffer(*result)

    def described(description: Tuple, source: Buffer, target: Buffer) -> tuple[str, Operands]:
        roles: dict[str, int | Buffer] = {
            "operand": _LAST,
            "result": target,
            "in place": target._replace(copy_of=_LAST),
            "consumed": source._replace(copy_of=_LAST, is_result=False),
        }
        return call.operands(description.items, roles)

    routine = Native(*described(forward, *ends), described(transposed, *ends[::-1]))
    call.args.append(call.packed(views.copied(c, x) if x.frozen else x))
    call.results = [result]
    return call.apply(routine)[0]
