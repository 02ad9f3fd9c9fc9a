"""Replaces each complex scalar by its two parts, and gives each complex buffer a last axis of 2."""

from collections.abc import Iterator, Sequence

from enzpy.errors import describe_refusal, unsupported
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, ZERO, Block, Const, Function, If, Loop, Op, Value, const
from enzpy.ir.traverse import definitions, operands, walk
from enzpy.ir.types import BOOL, BufferType, Type, complex_of, element_of
from enzpy.library.complexes import elementary, formulas, inverses
from enzpy.library.complexes.formulas import Pair
from enzpy.library.convert import REAL_ADVICE

FORMULAS = {**formulas.FORMULAS, **elementary.FORMULAS, **inverses.FORMULAS}
_BY_PARTS = ("stop", "graft", "plus", "rint")
_TWO = const(2)


def _is_complex(value: Value) -> bool:
    return element_of(value.type).is_complex


def real_types(type_: Type) -> list[Type]:
    """What a value of this type becomes."""
    if not element_of(type_).is_complex:
        return [type_]
    if isinstance(type_, BufferType):
        return [BufferType(type_.element.part, type_.rank + 1, type_.layout)]
    return [type_.part] * 2


def parts(b: Builder, buffer: Value) -> Value:
    return b("parts", buffer, to=real_types(buffer.type)[0])


def paired(b: Builder, buffer: Value) -> Value:
    element, rank, layout = buffer.buffer_type
    found = b("paired", buffer, to=BufferType(complex_of(element), rank - 1, layout))
    found.name = buffer.name
    return found


def to_reals(b: Builder, value: Value) -> list[Value]:
    if not _is_complex(value):
        return [value]
    if value.is_buffer:
        return [parts(b, value)]
    part = value.scalar_type.part
    return [b.cast(value, part), b("imag", value, to=part)]


def from_reals(b: Builder, type_: Type, reals: Iterator[Value]) -> Value:
    if not element_of(type_).is_complex:
        return next(reals)
    if isinstance(type_, BufferType):
        return paired(b, next(reals))
    return b("complex", next(reals), next(reals), to=type_)


def split_complex(function: Function) -> None:
    """Parameters and yields are split too, in place."""
    body = function.body
    inside = (value for op in walk(body.ops) for value in (*operands(op), *definitions(op)))
    if any(map(_is_complex, (*body.params, *body.yields, *inside))):
        _Splitter().block(body, None)


class _Splitter:
    def __init__(self) -> None:
        self.reals: dict[Value, list[Value]] = {}

    def of(self, value: Value) -> list[Value]:
        if isinstance(value, Const) and _is_complex(value):
            return [const(x, value.scalar_type.part) for x in (value.value.real, value.value.imag)]
        return self.reals.get(value, [value])

    def flat(self, values: Sequence[Value]) -> list[Value]:
        return [real for value in values for real in self.of(value)]

    def define(self, values: list[Value], op: Op | None) -> list[Value]:
        for value in filter(_is_complex, values):
            self.reals[value] = [Value(type_, "", op) for type_ in real_types(value.type)]
            self.name(value)
        return self.flat(values)

    def name(self, value: Value) -> None:
        suffixes = ("_re", "_im") if len(self.reals[value]) == 2 else ("",)
        for real, suffix in zip(self.reals[value], suffixes, strict=True):
            if value.name and not real.name and not isinstance(real, Const):
                real.name = value.name + suffix

    def block(self, block: Block, owner: Op | None) -> None:
        block.params = self.define(block.params, owner)
        ops, block.ops = block.ops, []
        b = Builder(block)
        for op in ops:
            b.position = op.position
            if isinstance(op, If | Loop) or not any(map(_is_complex, (*op.args, *op.results))):
                op.args, op.results = self.flat(op.args), self.define(op.results, op)
                b.append(op)
                for inner in op.blocks:
                    self.block(inner, op)
            elif op.code == "apart":
                b.effect(op.code, *self.flat(op.args), **op.attrs)
            elif op.code in opcodes.WRITES:
                *cell, real, imaginary = self.flat(op.args)
                b.effect(op.code, *cell, ZERO, real, **op.attrs)
                b.effect(op.code, *cell, ONE, imaginary, **op.attrs)
            else:
                self.reals[op.result] = list(self.value(b, op))
                self.name(op.result)
        block.yields = self.flat(block.yields)

    def value(self, b: Builder, op: Op) -> Sequence[Value]:
        code, args, flat = op.code, list(map(self.of, op.args)), self.flat(op.args)
        to = real_types(op.result.type)[0]
        if code in ("parts", "paired", "complex"):
            return flat
        if code in ("alloc", "reshaped"):
            return [b.effect(code, *flat, _TWO, **op.attrs).add_result(to)]
        if code in ("relayout", "dim", "stride"):
            return [b(code, *flat, to=to, **op.attrs)]
        if code == "load":
            return [b.load(flat[0], [*flat[1:], part]) for part in (ZERO, ONE)]
        if code == "imag":
            return flat[1:]
        if code == "select":
            return [b(code, flat[0], *arms) for arms in zip(*args[1:], strict=True)]
        if code in _BY_PARTS:
            return [b(code, *same) for same in zip(*args, strict=True)]
        if code == "varies":
            return [b("or", *(b(code, real) for real in flat))]
        if code == "barred":
            return [b(code, real, **op.attrs) for real in flat]
        if code == "sloped":  # the function is taken to be holomorphic
            terms = list(zip(args[1::2], args[2::2], strict=True))
            re = [v for (x, y), (p, q) in terms for v in (x, p, y, b("neg", q))]
            im = [v for (x, y), (p, q) in terms for v in (x, q, y, p)]
            return [b(code, flat[0], *re), b(code, flat[1], *im)]
        if code in ("eq", "ne"):
            tests = (b(code, *same) for same in zip(*args, strict=True))
            return [b("and" if code == "eq" else "or", *tests)]
        if code == "cast":
            return _cast(b, flat, op.result)
        if code not in FORMULAS:
            assert op.position is not None
            problem = "this operation is not supported on complex numbers"
            raise unsupported([describe_refusal(op.position, problem, REAL_ADVICE)])
        found: Pair = FORMULAS[code](b, *(Pair(*x) if len(x) == 2 else x[0] for x in args))
        return found


def _cast(b: Builder, reals: list[Value], result: Value) -> list[Value]:
    to = result.scalar_type
    if to == BOOL:
        return [b("or", *(b("ne", real, 0) for real in reals))]
    return [b.cast(real, to.part) for real in (*reals, ZERO)[: 1 + to.is_complex]]
