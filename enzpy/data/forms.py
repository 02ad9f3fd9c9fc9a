"""The types of what Python hands back to compiled code, as literals that generated text can hold.

A form is None, which ignores the value; "object", for a value that stays in Python; the name of
one of Python's numbers or of a NumPy scalar type; `("array", dtype, rank)`; `("tuple", *forms)`;
or `("optional", form)`.
"""

from typing import Any

import numpy as np

from enzpy.data.kinds import DTYPES, PYTHON_SCALARS

Form = Any
PYTHON_NUMBERS = {cls.__name__: cls for cls in PYTHON_SCALARS}


def form_of(example: Any) -> Form:
    """The form of a value, or of a scalar type. Anything else is an object."""
    if example is None:
        return None
    cls = example if isinstance(example, type) else type(example)
    if cls in PYTHON_SCALARS:
        return cls.__name__
    if issubclass(cls, np.generic) and cls.__name__ in DTYPES.values():
        return "bool_" if cls is np.bool_ else cls.__name__
    if type(example) is np.ndarray and example.dtype in DTYPES:
        return "array", example.dtype.name, example.ndim
    return ("tuple", *map(form_of, example)) if type(example) is tuple else "object"


def dtype_of(form: str) -> np.dtype[Any]:
    return np.dtype(PYTHON_NUMBERS.get(form, form.rstrip("_")))


def spelled(form: Form) -> str:
    """What to write for `returns=`."""
    if form is None or form == "object" or form in PYTHON_NUMBERS:
        return str(form)
    if isinstance(form, str):
        return f"np.{form}"
    if form[0] == "array":
        return f"np.empty({(0,) * form[2]}, np.{form[1]})"
    if form[0] == "optional":
        return spelled(form[1])
    return f"({', '.join(map(spelled, form[1:]))}{',' * (len(form) == 2)})"
