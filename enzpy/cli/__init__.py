"""The `enzpy` command."""

from enzpy.cli.command import main

__all__ = ["main"]
