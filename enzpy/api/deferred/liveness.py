"""Keeps `parallel=True` from dropping a write to an array that an annotation or a tape holds.

numba removes a store to an array whose name is not used again. It would not know that
`dx[:] = 1.0` is read through an earlier `Duplicated(x, dx)`.
"""

from typing import Any

from numba.core import ir, ir_utils, types

from enzpy.api.deferred.numba_types import AnnotationType, TapeType


def _hides_arrays(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_hides_arrays, kind))
    return isinstance(kind, AnnotationType | TapeType)


def install() -> None:
    earlier = ir_utils.alias_analysis_extensions.get(ir.Assign)

    def note(assign: Any, args: Any, typemap: Any, code: Any, aliases: Any, live: Any) -> None:
        if earlier:
            earlier(assign, args, typemap, code, aliases, live)
        names = [variable.name for variable in assign.list_vars()] if typemap else []
        if not any(_hides_arrays(typemap.get(name)) for name in names):
            return
        if not isinstance(live, set):  # numba asks only whether a loop's arrays may alias at all
            aliases.setdefault(assign.target.name, set())
            return
        for name in names:  # it grows, by whatever the arrays were made from
            if name not in live and not ir_utils.is_immutable_type(name, typemap):
                live.add(name)
                names += aliases.get(name, ())
                for source in code._definitions.get(name, ()):
                    if isinstance(source, ir.Expr) and source.op == "build_tuple":
                        names += [item.name for item in source.items]

    ir_utils.alias_analysis_extensions[ir.Assign] = note
