"""`scipy.sparse.linalg`."""

import scipy.sparse.linalg

from enzpy.library.algorithms import tools
from enzpy.library.algorithms.sparse import solvers
from enzpy.library.context import Context
from enzpy.library.references import Partial
from enzpy.library.registry import OUTSIDE_METHODS
from enzpy.library.science.writing import written_in, written_with_objects
from enzpy.library.values import NONE, Opaque, Static, Symbol

written_in(solvers, scipy.sparse.linalg, written_with_objects)


def _solve_with(c: Context, lu: Opaque) -> Symbol:
    factors = c.invoke(Static(solvers.Factors), c.invoke(Static(tools.factors_in), lu), NONE)
    return Partial((Static(solvers.Factors.solve), factors))


OUTSIDE_METHODS[scipy.sparse.linalg.SuperLU, "solve"] = _solve_with
