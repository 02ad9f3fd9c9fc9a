"""A generated module, loaded and ready to call."""

import hashlib
import linecache
from collections.abc import Callable
from typing import Any

from enzpy.interface import Generated
from enzpy.runtime import room, symbols
from enzpy.runtime.workspace import SHADOW_SLOT, CompiledWorkspace, Workspace
from enzpy.spares import Spares

AnyWorkspace = CompiledWorkspace | Workspace


def load_text(text: str) -> dict[str, Any]:
    name = f"enzpy_{hashlib.sha256(text.encode()).hexdigest()[:20]}"
    file = f"<{name}>"
    linecache.cache[file] = (len(text), None, text.splitlines(True), file)
    namespace: dict[str, Any] = {"__name__": name}
    exec(compile(text, file, "exec", dont_inherit=True), namespace)
    return namespace


def machine_code(generated: Generated) -> tuple[list[Any], list[Any]]:
    """The compiled entry points, and the same in a form that can be pickled."""
    from enzpy.runtime.compiler import compile_entry

    namespace = load_text(generated.text)
    compiled = [compile_entry(namespace[name]) for name in generated.entries]
    return compiled, [result._reduce() for result in compiled]


def revive(stored: list[Any]) -> list[Any]:
    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.registry import cpu_target
    from numba.core.runtime import rtsys

    for (_, _, (object_code, _)), *_ in stored:
        symbols.link_all(object_code)
    with global_compiler_lock:
        rtsys.initialize(cpu_target.target_context)
        return [CompileResult._rebuild(cpu_target.target_context, *payload) for payload in stored]


class Executable:
    def __init__(
        self, generated: Generated, compiled: list[Any] | None, classes: dict[str, type]
    ) -> None:
        """Without `compiled` entry points, the module runs as plain Python."""
        self.generated, self.compiled = generated, compiled
        needs_module = compiled is None or generated.calls_python
        self.namespace = load_text(generated.text) if needs_module else {}
        self.namespace.update(classes)
        self.entries: list[Callable[..., tuple[Any, ...]]] = (
            [self.namespace[name] for name in generated.entries]
            if compiled is None
            else [result.entry_point for result in compiled]
        )
        # A reverse sweep pops all that was pushed, except for ids.
        self._has_leftovers = len(generated.entries) > 1 or SHADOW_SLOT in generated.tape_slots
        self.spare = Spares()

    def new_workspace(self) -> AnyWorkspace:
        if self.generated.on_gpu:
            from enzpy.runtime.gpu.workspace import DeviceWorkspace

            return DeviceWorkspace()
        kind = Workspace if self.compiled is None else CompiledWorkspace
        return kind(self.generated.slots, self.namespace, self.generated.notes)

    def check_out(self) -> AnyWorkspace:
        try:
            return self.spare.pop()
        except IndexError:
            return self.new_workspace()

    def check_in(self, workspace: AnyWorkspace) -> None:
        if self._has_leftovers:
            workspace.rewind()
        if workspace.knows_threads:
            workspace.forget_threads()
        if workspace.is_large or len(self.spare) > 1:
            self.spare.keep(workspace, room.KEPT)
        else:
            self.spare.append(workspace)

    def run(self, *args: Any) -> tuple[Any, ...]:
        """Both sweeps."""
        workspace = self.check_out()
        try:
            results = self.entries[0](workspace.handle, *args)
        except BaseException:
            workspace.free()
            raise
        self.check_in(workspace)
        return results
