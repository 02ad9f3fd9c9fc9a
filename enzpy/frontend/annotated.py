"""An annotation, such as `Duplicated(x, dx)`, inside the code that is being compiled."""

from dataclasses import dataclass

from enzpy.ir.nodes import FALSE, TRUE, Value
from enzpy.library.context import Context
from enzpy.library.values import Symbol
from enzpy.marks.annotations import Const


@dataclass(frozen=True, eq=False)
class Annotated(Symbol):
    """In a rule, it is of class `cls` if `is_active`, and otherwise `Const`."""

    cls: type
    val: Symbol
    dval: Symbol | None = None
    is_active: Value = TRUE

    def describe(self) -> str:
        return f"a `{self.cls.__name__}`"

    def attribute(self, name: str) -> Symbol | None:
        return {"val": self.val, "dval": self.dval}.get(name)

    def is_instance(self, c: Context, classes: tuple[type, ...]) -> Value:
        answers = (TRUE if issubclass(cls, classes) else FALSE for cls in (self.cls, Const))
        return c("select", self.is_active, *answers)
