"""IR as text."""

from collections import Counter

from enzpy.ir.nodes import Block, Const, Function, Op, Slot, Value


def show(function: Function, anonymous: bool = False) -> str:
    """With `anonymous`, functions that differ only in names and positions print alike."""
    return _Printer(anonymous).function(function)


class _Printer:
    def __init__(self, anonymous: bool) -> None:
        self.anonymous = anonymous
        self.names: dict[Value, str] = {}
        self.taken: Counter[str] = Counter()
        self.slots: dict[Slot, int] = {}
        self.lines: list[str] = []

    def function(self, function: Function) -> str:
        name = "" if self.anonymous else function.name
        self.lines.append(f"function {name}({self.typed(function.params)}):")
        for group in function.overlaps:
            self.lines.append(f"  overlap {self.listed(group)}")
        self.block(function.body, 1)
        return "\n".join(self.lines) + "\n"

    def name(self, value: Value) -> str:
        if isinstance(value, Const):
            plain = value.scalar_type.name in ("bool", "int64", "float64")
            return repr(value.value) if plain else f"{value.type}({value.value!r})"
        if value not in self.names:
            stem = "" if self.anonymous else value.name
            count = self.taken[stem]
            self.taken[stem] += 1
            self.names[value] = f"%{stem}" + (
                f"{'.' * bool(stem)}{count}" * (count > 0 or not stem)
            )
        return self.names[value]

    def listed(self, values: list[Value] | tuple[Value, ...]) -> str:
        return ", ".join(map(self.name, values))

    def typed(self, values: list[Value]) -> str:
        return ", ".join(f"{self.name(value)}: {value.type}" for value in values)

    def attribute(self, value: object) -> str:
        if isinstance(value, Slot):
            return (
                f"#{id(value) if self.anonymous else self.slots.setdefault(value, len(self.slots))}"
            )
        if isinstance(value, Function) and self.anonymous:
            return f"#{id(value)}"
        return value.name if isinstance(value, Function) else repr(value)

    def block(self, block: Block, depth: int) -> None:
        for op in block.ops:
            self.op(op, depth)
        if block.yields:
            self.lines.append(f"{'  ' * depth}yield {self.listed(block.yields)}")

    def op(self, op: Op, depth: int) -> None:
        indent = "  " * depth
        attrs = "".join(
            f" {key}={self.attribute(value)}"
            for key, value in op.attrs.items()
            if value is not None and value is not False and not isinstance(value, Op)
        )
        results = f"{self.typed(op.results)} = " if op.results else ""
        params = f" with {self.typed(op.blocks[0].params)}" if op.code in ("for", "while") else ""
        where = f"  # {op.position.brief}" if op.position and not self.anonymous else ""
        self.lines.append(
            f"{indent}{results}{op.code}({self.listed(op.args)}){attrs}{params}{where}"
        )
        for number, block in enumerate(op.blocks):
            if number:
                self.lines.append(f"{indent}else")
            self.block(block, depth + 1)
