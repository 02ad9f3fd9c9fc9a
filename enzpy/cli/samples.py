"""Values that stand for a type: the compiler looks at an argument's kind, never at its contents."""

from typing import Any

import numpy as np

from enzpy.data import kinds
from enzpy.data.shadows import make_zero
from enzpy.marks.annotations import Active, Annotation, Const, Duplicated, MixedDuplicated, Shadowed

MAX_RANK = 32


def array(dtype: Any, rank: int, layout: str = "C", shape: tuple[int, ...] = ()) -> np.ndarray:
    # Two axes of length 2 are enough to tell the layouts apart.
    shape = shape or ((2, 2) + (1,) * rank)[:rank]
    if layout == "A" and rank:
        return np.ones((2 * shape[0], *shape[1:]), dtype)[::2]
    return np.ones(shape, dtype, order="F" if layout == "F" else "C")


def annotated(value: Any, cls: type[Annotation]) -> Annotation:
    return cls(value, make_zero(value)) if issubclass(cls, Shadowed) else cls(value)


def usual_activity(value: Any) -> type[Annotation]:
    floats = {type(leaf) for leaf in kinds.float_leaves(value)}
    if kinds.ArrayKind in floats:
        return MixedDuplicated if kinds.ScalarKind in floats else Duplicated
    return Active if floats else Const
