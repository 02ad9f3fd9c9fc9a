"""`scipy.sparse`."""

import scipy.sparse

from enzpy.library.algorithms.sparse import constructors, formats, scipy_api, storage
from enzpy.library.science.tools import when_compiling
from enzpy.library.science.writing import written_in, written_with_objects

when_compiling(storage.class_for)
written_in(scipy_api, scipy.sparse, written_with_objects)
for _name in formats.STAND_INS:
    _format, _kind = _name.split("_")
    written_with_objects(
        constructors.construct, getattr(scipy.sparse, _name), first=(_format, _kind == "array")
    )
