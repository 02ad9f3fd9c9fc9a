"""`ord`, `chr` and `format`. Strings are known when the function is compiled."""

from functools import partial
from typing import Any

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import keys, snapshots
from enzpy.frontend.objects.classes import by_case
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.library.context import known
from enzpy.library.messages import text
from enzpy.library.values import Raises, Refusal, Static, Symbol, literal

_PLAIN = Static("")


def _now(function: Any, c: Lowering, value: Symbol, /) -> Symbol:
    def of(option: Symbol) -> Symbol:
        given = known(c, keys.as_string(c, option), f"the argument of `{function.__name__}`")
        try:
            return literal(function(given))
        except (TypeError, ValueError, OverflowError) as error:
            raise Raises(type(error), str(error)) from None

    return by_case(c, value, of)


intrinsic(ord)(partial(_now, ord))
intrinsic(chr)(partial(_now, chr))


@intrinsic(format)
def _format(c: Lowering, value: Symbol, spec: Symbol = _PLAIN, /) -> Symbol:
    pattern = known(c, keys.as_string(c, spec), "the format")
    if type(pattern) is not str:
        raise Raises(TypeError, "format() argument 2 must be a string")
    if "{" in pattern or "}" in pattern:
        raise Refusal("a brace in a format is not supported", "Fill with another character.")
    return text(c, "format", (Static(f"{{:{pattern}}}"), snapshots.for_message(c, value)))
