"""Imports the function that `file.py:function` or `module:function` names."""

import difflib
import importlib
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from enzpy.cli.errors import CommandError
from enzpy.cli.spelling import identifier


def split(target: str) -> tuple[str, list[str]]:
    """The file or module, and the attributes. The last colon parts them: `C:\\a.py:f` has two."""
    place, _, attribute = target.rpartition(":")
    names = identifier(attribute).split(".")
    if not place or not all(name.isidentifier() for name in names):
        raise CommandError(f"name the function as file.py:function or module:function: {target}")
    return place, names


@contextmanager
def loaded(target: str) -> Iterator[tuple[ModuleType, Any]]:
    """The module and the function. Its folder stays importable, for imports inside functions."""
    place, names = split(target)
    path, argv = sys.path[:], sys.argv
    sys.path.insert(0, os.getcwd())
    sys.argv = [place]  # a script may parse its command line on import
    try:
        module = _import(place)
        yield module, _attribute(module, place, names)
    finally:
        sys.path[:], sys.argv = path, argv


def _import(place: str) -> ModuleType:
    is_file = place.endswith(".py") or not all(part.isidentifier() for part in place.split("."))
    if is_file and not os.path.isfile(place):
        raise CommandError(f"there is no file {place}")
    try:
        return _import_file(Path(place).absolute()) if is_file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise CommandError(f"there is no module {place}") from None
        raise CommandError(f"importing {place} failed: {_describe(error)}") from None


def _import_file(file: Path) -> ModuleType:
    sys.path.insert(0, str(file.parent))
    root, parts = file.resolve().parent, [] if file.stem == "__init__" else [file.stem]
    while root.name.isidentifier() and (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    in_package = root != file.resolve().parent
    if in_package and file.suffix == ".py" and "." not in file.stem:  # for its relative imports
        sys.path.insert(0, str(root))
        return importlib.import_module(".".join(parts))
    name = file.stem
    while name in sys.modules:  # the file may be called `random.py`
        name += "_"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    # As Python runs a script: no bytecode is read, which could be stale, or left behind.
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


def _describe(error: BaseException) -> str:
    """The error and the user's line that led to it, in place of a traceback."""
    what = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}"
    if isinstance(error, SystemExit):
        what = 'it exits; put that code under `if __name__ == "__main__":`'
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "<module>"]
    return f"{frames[-1].filename}:{frames[-1].lineno}: {what}" if frames else what


def _attribute(module: ModuleType, place: str, names: list[str]) -> Any:
    found: Any = module
    for depth, name in enumerate(names):
        if not hasattr(found, name):
            close = difflib.get_close_matches(name, dir(found), n=1)
            hint = f"; did you mean `{close[0]}`?" if close else ""
            raise CommandError(f"{place} has no `{'.'.join(names[: depth + 1])}`{hint}")
        found = getattr(found, name)
    return found
