"""Compiled code on disk. Any trouble with the cache only means compiling again.

Entries are pickles, so they are read only from a folder that nobody else can write. Each is
written under a temporary name and then renamed, and carries a checksum.
"""

import contextlib
import hashlib
import os
import pickle
import stat
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

_DEFAULT_MEGABYTES = 500
_SUFFIX = ".enzpy"


def directory() -> Path:
    if given := os.environ.get("ENZPY_CACHE_DIR"):
        root = Path(given).expanduser()
    else:
        import platformdirs

        root = platformdirs.user_cache_path("enzpy", appauthor=False)
    return root / (f"user-{os.getuid()}" if hasattr(os, "getuid") else "user")


def _is_private(folder: Path) -> bool:
    status = folder.lstat()
    if not hasattr(os, "getuid"):
        return stat.S_ISDIR(status.st_mode)
    return (
        stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077
    )


@cache
def _toolchain() -> str:
    """Everything besides the program that shapes the machine code."""
    import llvmlite.binding as llvm
    import numba
    import numpy
    from numba.core.codegen import get_host_cpu_features

    package = Path(__file__).parent.parent
    sources = sorted(
        (str(f.relative_to(package)), f.stat().st_size, f.stat().st_mtime_ns)
        for f in package.rglob("*.py")
    )
    options = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    machine = llvm.get_process_triple(), llvm.get_host_cpu_name(), get_host_cpu_features()
    versions = sys.version, __debug__, numpy.__version__, numba.__version__, llvm.llvm_version_info
    return repr((sources, options, machine, versions))


def _file_name(key: str) -> str:
    return (
        hashlib.sha256(f"{_toolchain()}{key}".encode(errors="backslashreplace")).hexdigest()[:40]
        + _SUFFIX
    )


def _checksum(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(name.encode() + payload).digest()


def load(key: str) -> Any:
    """What was stored under `key`, or None."""
    try:
        file = directory() / _file_name(key)
        if not _is_private(file.parent):
            return None
        content = file.read_bytes()
    except (OSError, RuntimeError):
        return None
    if content[:32] != _checksum(file.name, content[32:]):
        return None
    with contextlib.suppress(OSError):
        file.touch()  # the least recently used entries go first
    return pickle.loads(content[32:])


def store(key: str, value: Any) -> None:
    name, payload = _file_name(key), pickle.dumps(value)
    with contextlib.suppress(OSError, RuntimeError):
        folder = directory()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_private(folder):
            return
        descriptor, temporary = tempfile.mkstemp(_SUFFIX, "unfinished-", folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(_checksum(name, payload) + payload)
            os.replace(temporary, folder / name)
        finally:
            Path(temporary).unlink(missing_ok=True)
        _trim()


def size_limit() -> int:
    try:
        return int(float(os.environ["ENZPY_CACHE_MAX_MB"]) * 1e6)
    except (KeyError, ValueError, OverflowError):
        return _DEFAULT_MEGABYTES * 10**6


def entries() -> list[tuple[float, int, Path]]:
    """When each entry was last used, its size and its file, oldest first."""
    found = []
    with contextlib.suppress(OSError):
        for file in directory().glob(f"*{_SUFFIX}"):
            with contextlib.suppress(OSError):  # another process may have just removed it
                status = file.stat()
                found.append((status.st_mtime, status.st_size, file))
    return sorted(found)


def _trim() -> None:
    present = entries()
    excess = sum(size for _, size, _ in present) - size_limit()
    for _, size, file in present:
        if excess <= 0:
            break
        file.unlink(missing_ok=True)
        excess -= size


def clear() -> int:
    """Remove every entry, and return how many there were."""
    present = entries()
    for *_, file in present:
        file.unlink(missing_ok=True)
    return len(present)
