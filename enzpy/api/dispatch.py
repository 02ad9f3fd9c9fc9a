"""Finds the compiled code for a call: in memory, on disk, or by compiling."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from enzpy import settings
from enzpy.api import guards, leaves, scattering
from enzpy.data import kinds, paths, structures
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.interface import Interface, Overlaps, Request, SameAs, with_values

if TYPE_CHECKING:
    from enzpy.backend.executable import Executable
    from enzpy.frontend.trace import Trace

T = TypeVar("T")
_COMPILING, _STARTING = threading.Lock(), threading.Lock()
_STACK_BYTES, _RECURSION_LIMIT = 256 * 2**20, 60_000
_RECURSION_LIMIT_INLINE = 5_000  # what an ordinary stack can bear
_INTERFACES_ON_DISK = 8


def with_deep_stack(task: Callable[[], T]) -> T:
    """Run the compiler, which recurses over nested programs, as do libcst and numba."""
    lock = getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None)
    if lock is not None and lock.is_locked():
        return _on_this_stack(task)  # a worker would wait for the lock that this thread holds
    outcome: list[Any] = []

    def run() -> None:
        with _COMPILING:
            limit, collecting = sys.getrecursionlimit(), gc.isenabled()
            gc.disable()  # compiling makes many objects and little garbage
            sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
            try:
                outcome.extend([task(), None])
            except BaseException as error:
                outcome.extend([None, error])
            finally:
                sys.setrecursionlimit(limit)
                if collecting:
                    gc.enable()

    with _STARTING:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            worker = threading.Thread(target=run, name="enzpy compiler", daemon=True)
            worker.start()
        finally:
            threading.stack_size(usual)
    worker.join()
    result, error = outcome
    if error is not None:
        raise error.with_traceback(None) if isinstance(error, UnsupportedError) else error
    return result


def _on_this_stack(task: Callable[[], T]) -> T:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT_INLINE))
    try:
        return task()
    except RecursionError:
        raise UnsupportedError(
            "the function is nested too deeply to differentiate while its caller is compiled.\n"
            "  Make the same call once from Python first."
        ) from None
    finally:
        if sys.getrecursionlimit() == _RECURSION_LIMIT_INLINE:  # or a worker has changed it since
            sys.setrecursionlimit(limit)


def code_of(f: Any) -> Any:
    function = kinds.python_function(f) or kinds.named_function(f)
    names = (kinds.library_name(each) or "enzpy.nn." for each in (f, function))
    if function is not None and all(name.startswith("enzpy.nn.") for name in names):
        return function.__code__
    if not callable(f):
        raise ArgumentError(
            f"the function to differentiate is {type(f).__name__!r}, which is not callable"
        )
    name = (
        getattr(f, "__qualname__", None)
        or getattr(f, "__name__", None)
        or f"this {type(f).__name__}"
    )
    raise UnsupportedError(
        f"enzpy reads a function's source, and {name} is not a Python or "
        "numba function, a method or a callable object of yours.\n"
        "  Wrap it in a `def` or a `lambda` that calls plain functions on numbers and arrays."
    )


def traced(f: Any, args: Sequence[Any], request: Request) -> Trace:
    from enzpy.frontend.trace import trace  # a warm start never imports the compiler

    return trace(f, args, request)


class Specialization:
    """One function and request, for all the calls that an `Interface` covers."""

    def __init__(
        self, site: Site, interface: Interface, f: Any, args: Sequence[Any], trace: Trace | None
    ) -> None:
        result = with_values(interface.result, lambda path: paths.follow(path, f, args))
        self.request, self.settings = site.request, site.settings
        self.interface = interface = replace(interface, result=result)
        self.match = guards.matcher(interface, f, args)
        self.inputs, self.written = interface.inputs, interface.written
        self.arrays, self.active_arrays = interface.arrays, interface.active_arrays
        self.sources = leaves.sources_of(interface.inputs)
        self.shared = [  # objects that the active arguments hold twice, and that are changed
            (same.path, path)
            for path, same in interface.assumptions
            if isinstance(same, SameAs) and all(paths.is_inward(x) for x in (path, same.path))
            if self.request.roles[path[0][1]].active
            if structures.container_of(type(paths.follow(path, f, args)))
        ]
        self.scattered = scattering.written_copies(interface, self.request)
        self.launchers: dict[Any, Any] = {}
        self.executables: dict[Overlaps, Executable] = {}
        self._trace = trace  # not yet used up by the pipeline
        self._guarded = self.request.guarded

    def executable(self, overlaps: Overlaps, f: Any, args: Sequence[Any]) -> Executable:
        if overlaps not in self.executables:
            with_deep_stack(lambda: self._build(overlaps, f, args))
        found = self.executables[overlaps]
        if self.scattered:
            found = scattering.putting_back(found, self.scattered, f, args)
        if not self.interface.objects:
            return found
        from enzpy.api.hosting import Hosted

        return Hosted(found, self.interface, self.match, f, args)

    def restore_guards(self, f: Any, args: Sequence[Any]) -> None:
        """For good, as a function that has met a NaN is likely to meet more."""

        def rebuild() -> None:
            if not self._guarded:
                self.executables[()] = self._compiled(
                    self.request._replace(guarded=True), (), f, args
                )
                self.launchers, self._guarded = {}, True

        with_deep_stack(rebuild)

    def _build(self, overlaps: Overlaps, f: Any, args: Sequence[Any]) -> None:
        if overlaps not in self.executables:  # or another thread was first
            self.executables[overlaps] = self._compiled(self.request, overlaps, f, args)

    def _compiled(
        self, request: Request, overlaps: Overlaps, f: Any, args: Sequence[Any]
    ) -> Executable:
        from enzpy.backend import cache, executable

        key = repr((request, self.settings, self.interface, overlaps))
        stored, compiled = cache.load(key) if self.settings.jit else None, None
        if stored is not None:
            generated, compiled = stored[0], stored[1] and executable.revive(stored[1])
        else:
            from enzpy import pipeline

            trace, self._trace = self._trace or traced(f, args, request), None
            if trace.interface != self.interface:
                raise UnsupportedError(
                    "the function's globals changed while it was being compiled; call it again"
                )
            generated = pipeline.generate(trace, request, overlaps, self.settings)
            payloads = None  # numba-cuda compiles a kernel at its first launch
            if self.settings.jit and not generated.on_gpu:
                compiled, payloads = executable.machine_code(generated)
            if self.settings.jit:
                cache.store(key, (generated, payloads))
        classes = {name: paths.follow(path, f, args) for name, path in generated.classes}
        return executable.Executable(generated, compiled, classes)


class Site:
    """All the specializations of one function's code for one request."""

    _known: dict[tuple[int, Request, settings.Settings], Site] = {}

    def __init__(self, code: Any, request: Request) -> None:
        self.code, self.request, self.settings = code, request, settings.current
        self.specializations: list[Specialization] = []

    @classmethod
    def of(cls, f: Any, request: Request) -> Site:
        code = code_of(f)
        key = id(code), request, settings.current
        return cls._known.get(key) or cls._known.setdefault(key, cls(code, request))

    def lookup(self, f: Any, args: Sequence[Any]) -> tuple[Specialization, list[Any]] | None:
        for specialization in self.specializations:
            inputs = specialization.match(f, args)
            if inputs is not None:
                return specialization, inputs
        return None

    def resolve(self, f: Any, args: Sequence[Any]) -> tuple[Specialization, list[Any]]:
        """The specialization for this call, and the call's inputs."""
        while (found := self.lookup(f, args)) is None:
            with_deep_stack(lambda: self._specialize(f, args))
        return found

    def _specialize(self, f: Any, args: Sequence[Any]) -> None:
        from enzpy.backend import cache

        if self.lookup(f, args):  # another thread was first
            return
        key = repr((self.request, kinds.kind_of(f), list(map(kinds.kind_of, args))))
        stored = (cache.load(key) if self.settings.jit else None) or []
        interface, trace = (
            next((each for each in stored if guards.holds(each, f, args)), None),
            None,
        )
        if interface is None:
            trace = traced(f, args, self.request)
            interface = trace.interface
            if self.settings.jit:
                cache.store(key, [interface, *stored][:_INTERFACES_ON_DISK])
        self.specializations = [
            Specialization(self, interface, f, args, trace),
            *self.specializations,
        ]
