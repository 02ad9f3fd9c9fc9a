"""Split mode on a GPU."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

from enzpy.api import memory, results, shadowing
from enzpy.api.gpu.call import Call
from enzpy.api.gpu.whole import on_copies
from enzpy.errors import ArgumentError
from enzpy.interface import Request


class DeviceTape:
    """What a forward pass leaves on the GPU. It can be reversed any number of times."""

    def __init__(self, call: Call, request: Request, private: bool = False) -> None:
        """Runs the forward pass."""
        self.call, self.request, self._lock = call, request, threading.Lock()
        self.origin = call.f, request
        self._inputs, self._overlaps = call.inputs(private), call.overlaps
        self._executable, workspace = call.executable, call.executable.check_out()
        flat = call.run(0, workspace, *self._inputs)
        self._workspace, self._mark = workspace, workspace.mark()
        result = call.code.interface.result
        self.value = results.rebuild_result(result, flat) if request.with_primal else None
        self.result_shadow: Any = None

    def reverse(self, shadows: memory.Shadows, seed: Any) -> Iterator[Any]:
        call, generated = self.call, self._executable.generated
        seed = call.wrap(seed, "the seed")
        seeds = results.flatten_seed(call.code.interface, self.request.seeded, seed)
        passed = call.all_shadows(generated.shadowed, self._inputs, shadows)
        reloaded = [self._inputs[number] for number in generated.reloaded]
        try:
            return call.run(1, self._workspace, *reloaded, *passed, *seeds)
        finally:
            self._workspace.rewind(self._mark)
            self._workspace.drop_shadows()

    def reverse_into(self, args: Sequence[Any], seed: Any) -> tuple[Any, ...]:
        with self._lock:
            try:
                shadows = self.call.callers_shadows(self.call.wrap(args, "an argument"), [])
                if self.call.overlaps != self._overlaps:
                    raise ArgumentError("the shadows must overlap as those of the forward pass did")
                return shadowing.deliver(self.call.code, [args], self.reverse(shadows, seed), [{}])
            finally:
                self.call.overlaps = self._overlaps

    def pull_back(self, seed: Any = None, /) -> Any:
        call, shadows = self.call, memory.Shadows()
        with self._lock:
            scalars = self.reverse(shadows, seed)
        return call.export(shadowing.gradients(call.code, call.values, scalars, shadows))

    def __del__(self) -> None:
        if hasattr(self, "_workspace"):
            self._executable.check_in(self._workspace)

    def __reduce__(self) -> Any:
        raise TypeError("a tape cannot be copied or pickled")


def vjp(f: Any, values: Sequence[Any], request: Request) -> Any:
    tape = DeviceTape(on_copies(f, values, request), request, private=True)
    return tape.call.export(tape.value), tape.pull_back
