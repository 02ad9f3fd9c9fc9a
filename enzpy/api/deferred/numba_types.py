"""The numba types of annotations, modes, thunks and tapes."""

from typing import Any

from numba.core import types
from numba.core.datamodel import models, register_default
from numba.core.typeconv import Conversion

from enzpy.api.thunks import Thunk


def _is_safe(context: Any, source: Any, target: Any) -> bool:
    found = context.can_convert(source, target)
    return found is not None and found <= Conversion.safe


class AnnotationType(types.Type):
    """`parts` are the types of `val` and, if there is one, of `dval`."""

    def __init__(self, cls: type, *parts: Any) -> None:
        self.cls = cls
        self.fields = dict(zip(("val", "dval"), parts, strict=False))
        super().__init__(f"{cls.__name__}({', '.join(map(str, parts))})")

    @property
    def key(self) -> Any:
        return self.cls, *self.fields.values()

    @property
    def mutable(self) -> bool:
        return True  # or `prange` would let its iterations share the arrays inside

    def _pairs(self, other: Any) -> list[tuple[Any, Any]]:
        alike = isinstance(other, AnnotationType) and other.cls is self.cls
        return [(kind, other.fields[name]) for name, kind in self.fields.items()] if alike else []

    def unify(self, context: Any, other: Any) -> Any:
        parts = [context.unify_pairs(*pair) for pair in self._pairs(other)]
        return AnnotationType(self.cls, *parts) if parts and None not in parts else None

    def can_convert_to(self, context: Any, other: Any) -> Any:
        pairs = self._pairs(other)
        return Conversion.safe if pairs and all(_is_safe(context, *p) for p in pairs) else None


class Known(types.Dummy):
    """A Python object that is known at compile time, such as a mode."""

    def __init__(self, value: Any, name: str, identity: Any = None) -> None:
        self.value, self._identity = value, identity
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.name, self._identity


class Function(Known, types.Callable):
    """One of enzpy's functions or annotation classes, or a thunk."""

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        if type(context).__module__.startswith("numba.cuda"):
            from enzpy.api.gpu import compiled

            return compiled.signature_of(self, args, dict(keywords))
        from enzpy.api.deferred import calls

        return calls.signature_of(self, args, dict(keywords))

    def get_call_signatures(self) -> Any:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return self, tuple(signature.pysig.parameters)


def mode_type(mode: Any) -> Known:
    return Known(mode, repr(mode))


def thunk_type(thunk: Thunk) -> Function:
    name = f"{thunk.part} thunk of {getattr(thunk.f, '__name__', '')}"
    return Function(thunk, name, (repr(thunk.mode), thunk.f, thunk.returns, thunk.classes))


class TapeType(types.Type):
    """A tape holds a workspace, the forward pass's inputs, and the shadow of its result."""

    def __init__(self, call: Any, inputs: Any, shadow: Any) -> None:
        self.call = call
        owner = types.MemInfoPointer(types.voidptr)
        self.fields = {"owner": owner, "inputs": inputs, "shadow": shadow}
        super().__init__(f"Tape({call.f.__name__}, {inputs})")

    @property
    def key(self) -> Any:
        return self.call.f, self.call.code, *self.fields.values()

    def unify(self, context: Any, other: Any) -> Any:
        """Inference may meet a call again with wider types. No tape is ever converted."""
        if not isinstance(other, TapeType) or other.call.f is not self.call.f:
            return None
        if other.call.code.request != self.call.code.request:
            return None
        return other if _is_safe(context, self.fields["inputs"], other.fields["inputs"]) else None


@register_default(AnnotationType)
@register_default(TapeType)
class _FieldsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, list(kind.fields.items()))


register_default(Known)(models.OpaqueModel)
register_default(Function)(models.OpaqueModel)


def declare(typing: Any, functions: tuple[Any, ...], attribute_template: Any) -> None:
    """Types enzpy's names for one target. numba-cuda has a template class of its own."""

    class Fields(attribute_template):
        key = AnnotationType

        def generic_resolve(self, kind: AnnotationType, name: str) -> Any:
            return kind.fields.get(name)

    for function in functions:
        typing.insert_global(function, Function(function, f"enzpy.{function.__name__}"))
    typing.insert_attributes(Fields(typing))
