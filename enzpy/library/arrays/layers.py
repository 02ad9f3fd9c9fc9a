"""The one function in `enzpy.nn` that is not compiled from its source."""

from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.context import Context
from enzpy.library.registry import implements
from enzpy.library.values import Symbol
from enzpy.nn import activations


@implements(activations.erf)
def _erf(c: Context, x: Symbol) -> Symbol:
    return elementwise(c, lambda item: c("erf", item.value), x)
