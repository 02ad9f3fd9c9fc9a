"""Questions about dtypes, which are answered at compile time."""

from typing import Any

import numpy as np

from enzpy.library.context import Context, known
from enzpy.library.registry import implements
from enzpy.library.storing import promotes_as
from enzpy.library.values import Raises, Static, Symbol, Tuple, literal


def _register(function: Any, takes_values: bool = False) -> None:
    @implements(function)
    def meaning(c: Context, *args: Symbol, **keywords: Symbol) -> Symbol:
        def given(value: Symbol) -> Any:
            is_value = takes_values and not isinstance(value, Static | Tuple)
            return promotes_as(c, value) if is_value else known(c, value, "a dtype")

        named = {name: given(value) for name, value in keywords.items()}
        try:
            return literal(function(*map(given, args), **named))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise Raises(kind, str(error)) from None


_register(np.result_type, takes_values=True)
_register(np.can_cast, takes_values=True)
_register(np.promote_types)
_register(np.issubdtype)
_register(np.isdtype)
