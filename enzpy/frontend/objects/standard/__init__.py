"""The standard library. Importing this registers its meanings."""

from enzpy.frontend.objects.standard import (  # noqa: F401
    averages,
    combinatorics,
    containers,
    functions,
    queues,
    streams,
    strings,
)
