"""Extends numba when it first compiles something, so that neither import pays for the other."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from enzpy.api.thunks import Tape, Thunk
from enzpy.marks.annotations import Annotation, Mode

# `import numba` looks for this module after it has loaded all that `_attach` needs.
_SIGN_OF_NUMBA = "numba.core.decorators"
_SIGN_OF_CUDA = "numba.cuda.decorators"  # likewise; the simulator never looks for it


class _Watcher:
    """An import finder that finds nothing."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name == _SIGN_OF_NUMBA and "numba.core.typing.typeof" in sys.modules:
            _attach()
        elif name == _SIGN_OF_CUDA:
            _attach_to_cuda()


def watch_for_numba() -> None:
    sys.meta_path.insert(0, _Watcher())
    if _SIGN_OF_NUMBA in sys.modules:
        _attach()
    if _SIGN_OF_CUDA in sys.modules:
        _attach_to_cuda()


def _before_passes(event: Any, name: str, action: Callable[[], None]) -> None:
    class BeforePasses(event.Listener):
        def on_start(self, _: Any) -> None:
            action()

        def on_end(self, _: Any) -> None:
            pass

    event.register(name, BeforePasses())


@cache
def _attach() -> None:
    from numba.core import event
    from numba.core.typing.typeof import typeof_impl

    _before_passes(event, "numba:run_pass", _install)
    for cls in (Annotation, Mode, Tape, Thunk):  # arguments are typed before any pass runs
        typeof_impl.register(cls, _typeof)


@cache
def _attach_to_cuda() -> None:
    if "numba.cuda.core" in sys.modules:  # or this is numba's own, older target
        from numba.cuda.core import event

        _before_passes(event, "numba-cuda:run_pass", _install_for_cuda)


@cache
def _install_for_cuda() -> None:
    from enzpy.api.gpu import compiled

    compiled.install()


@cache
def _install() -> None:
    from enzpy.api.deferred import registry

    registry.install()


def _typeof(value: Any, context: Any) -> Any:
    from enzpy.api.deferred import boxing

    return boxing.typeof(value, context)
