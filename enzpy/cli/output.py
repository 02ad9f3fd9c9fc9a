"""Where the command's text goes, and in which colours."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from enzpy.cli.errors import CommandError


def painter(when: str, to_file: bool) -> Callable[[str], str]:
    """A function that colours Python text, or one that leaves it plain."""
    terminal = not to_file and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    if when == "never" or (when == "auto" and (not terminal or os.environ.get("NO_COLOR"))):
        return str
    from pygments import highlight
    from pygments.formatters.terminal import TerminalFormatter
    from pygments.lexers.python import PythonLexer

    return partial(highlight, lexer=PythonLexer(), formatter=TerminalFormatter())


@contextlib.contextmanager
def diverted() -> Iterator[None]:
    """Send what the user's code prints to stderr, also if it comes from a child process."""
    stdout = sys.stdout
    stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def write(text: str, file: str | None = None) -> None:
    """Write in UTF-8 whatever the locale, since that is how Python will read the module."""
    data = text.encode(errors="backslashreplace")
    try:
        if file is None:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        else:
            Path(file).write_bytes(data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"cannot write {file or 'the output'}: {error.strerror}") from None
