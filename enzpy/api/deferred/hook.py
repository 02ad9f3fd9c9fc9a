"""Extends numba when it first compiles something, so that neither import pays for the other."""

import sys
from functools import cache
from typing import Any

from enzpy.annotations import Annotation, Mode
from enzpy.api.thunks import Tape, Thunk

# `import numba` looks for this module after it has loaded all that `_attach` needs.
_SIGN_OF_NUMBA = "numba.core.decorators"


class _Watcher:
    """An import finder that finds nothing."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name == _SIGN_OF_NUMBA and "numba.core.typing.typeof" in sys.modules:
            _attach()


def watch_for_numba() -> None:
    if _SIGN_OF_NUMBA in sys.modules:
        _attach()
    else:
        sys.meta_path.insert(0, _Watcher())


@cache
def _attach() -> None:
    from numba.core import event
    from numba.core.typing.typeof import typeof_impl

    class BeforePasses(event.Listener):
        def on_start(self, _: Any) -> None:
            _install()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:run_pass", BeforePasses())
    for cls in (Annotation, Mode, Tape, Thunk):  # arguments are typed before any pass runs
        typeof_impl.register(cls, _typeof)


@cache
def _install() -> None:
    from enzpy.api.deferred import registry

    registry.install()


def _typeof(value: Any, context: Any) -> Any:
    from enzpy.api.deferred import boxing

    return boxing.typeof(value, context)
