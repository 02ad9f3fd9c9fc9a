"""Calls a generated module's machine code from a user's compiled function.

The call goes by address. LLVM then need not optimise the derivative again, its bits are those that
Python gets, and numba declines to cache a caller that would go stale.
"""

from collections.abc import Sequence
from typing import Any

from numba.core import types

from enzpy.api.deferred.frame import Frame, Value
from enzpy.api.deferred.pool import Pool
from enzpy.api.dispatch import Specialization
from enzpy.backend.executable import Executable


class Program:
    _loaded: dict[Specialization, "Program"] = {}  # for good, as machine code points into them

    def __init__(self, executable: Executable) -> None:
        assert executable.compiled is not None
        self.generated, self._entries = executable.generated, executable.compiled
        self.pool = Pool(self.generated.slots, executable.namespace)

    @classmethod
    def of(cls, code: Specialization, f: Any, values: Sequence[Any]) -> "Program":
        if code not in cls._loaded:
            cls._loaded[code] = cls(code.executable((), f, values))
        return cls._loaded[code]

    def call(self, frame: Frame, entry: int, ws: Any, args: Sequence[Value]) -> tuple[Any, Value]:
        """The status, and a new reference to the flat results if that is good."""
        context, b, compiled = frame.context, frame.builder, self._entries[entry]
        returned, kinds = compiled.signature.return_type, compiled.signature.args
        passed = [
            arg.llvm if isinstance(kind, types.Array) else frame.cast(arg, kind).llvm
            for arg, kind in zip(args, kinds[1:], strict=True)
        ]
        name = compiled.fndesc.llvm_func_name
        address = context.add_dynamic_addr(b, compiled.library.get_pointer_to_function(name), name)
        callee = b.bitcast(
            address, context.call_conv.get_function_type(returned, kinds).as_pointer()
        )
        status, flat = context.call_conv.call_function(b, callee, returned, kinds, [ws, *passed])
        return status, Value(returned, flat)

    def start(self, frame: Frame, args: Sequence[Value]) -> tuple[Any, list[Value]]:
        """Run the first entry. Its workspace is the caller's to give back, unless it raises."""
        ws = self.pool.take(frame)
        status, flat = self.call(frame, 0, ws, args)
        with frame.builder.if_then(status.is_error, likely=False):
            self.pool.free(frame, ws)
        frame.propagate(status)
        return ws, frame.items(frame.own(flat))
