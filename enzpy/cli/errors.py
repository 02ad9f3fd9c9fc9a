"""The error for a mistake on the command line."""

from enzpy.errors import EnzpyError


class CommandError(EnzpyError):
    """The command cannot do what it was asked, for a reason that its user can mend."""
