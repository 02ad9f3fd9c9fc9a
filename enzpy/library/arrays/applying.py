"""Functions that call one of the user's."""

import numpy as np

from enzpy.ir.nodes import FALSE, ONE, ZERO, Value
from enzpy.ir.types import BOOL, FLOAT, INT, ScalarType
from enzpy.library import indexing, lengths, storing, views
from enzpy.library.arrays.arguments import ZERO_, as_axis, as_axis_list
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.context import Context, known
from enzpy.library.convert import as_typed, present
from enzpy.library.creation import as_array, element_type
from enzpy.library.registry import call, implements
from enzpy.library.sequences import items_of
from enzpy.library.storing import to_array
from enzpy.library.values import (
    NONE,
    Array,
    Method,
    Number,
    Raises,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)

_FLOAT = Static(float)
_PYTHON_TYPES = {"c": complex, "f": float, "i": int, "u": int, "b": bool}


@implements(np.fromfunction, exact_layout=True)
def _fromfunction(
    c: Context, function: Symbol, shape: Symbol, *, dtype: Symbol = _FLOAT, **keywords: Symbol
) -> Symbol:
    return c.call(function, items_of(c, call(c, np.indices, shape, dtype)), keywords)


@implements(np.mask_indices)
def _mask_indices(c: Context, n: Symbol, mask_func: Symbol, k: Symbol = ZERO_) -> Symbol:
    return call(c, np.nonzero, c.call(mask_func, [call(c, np.ones, (n, n), int), k]))


def _first_call(
    c: Context, function: Symbol, args: list[Symbol], keywords: dict[str, Symbol], advice: str
) -> Symbol:
    """The call whose result decides a dtype, which cannot depend on the path that it takes."""
    before = c.kinds_merged
    result = c.call(function, args, keywords)
    if c.kinds_merged == before:
        return result

    def fits_lower_kind(x: Scalar) -> Value:
        if x.type.is_complex:
            return c("eq", c("imag", x.value, to=x.type.part), 0)
        if x.type.is_float:
            return c("eq", c("floor", x.value), x.value)
        return FALSE if x.type == BOOL else c("within", c.cast(x.value, INT), 2)

    for item in result.items if isinstance(result, Tuple) else [result]:
        fits = elementwise(c, fits_lower_kind, to_array(c, item))
        problem = (
            "the first result may be of a narrower kind, to which NumPy converts all the others"
        )
        c.refuse_unless(c("not", call(c, np.all, fits).value), problem, advice)
    return result


@implements(np.apply_along_axis)
def _apply_along_axis(
    c: Context, func1d: Symbol, axis: Symbol, arr: Symbol, *args: Symbol, **keywords: Symbol
) -> Symbol:
    array = to_array(c, arr)
    along = as_axis(c, axis, array.rank)
    others = [each for each in range(array.rank) if each != along]
    shape = [array.shape[each] for each in others]
    problem = "Cannot apply_along_axis when any iteration dimensions are 0"
    c.raise_unless(c.all([c("gt", length, 0) for length in shape]), ValueError, problem)

    def arguments(index: list[Value]) -> list[Symbol]:
        return [views.line(c, array, [*index[:along], ZERO, *index[along:]], along), *args]

    def store(index: list[Value], found: Symbol) -> None:
        axes = [(each, ONE, result.shape[each]) for each in added]
        cell = views.view(c, result, [*index, *[ZERO] * first.rank], axes)
        storing.assign(c, cell, to_array(c, found), fresh=True)

    origin: list[Value] = [ZERO] * len(shape)
    advice = "Return a float on every path, such as `0.0` for `0`."
    first = to_array(c, _first_call(c, func1d, arguments(origin), keywords, advice))
    result = views.allocate(c, first.element, [*shape, *first.shape])
    added = range(len(shape), result.rank)
    store(origin, first)
    with c.nest(shape, mark="serial") as index:
        is_first = c.all([c("eq", i, 0) for i in index])
        with c.inside(c.branch(c("not", is_first)).blocks[0]):
            store(index, c.call(func1d, arguments(index), keywords))
    return views.permuted(c, result, [*range(along), *added, *range(along, len(shape))])


@implements(np.apply_over_axes)
def _apply_over_axes(c: Context, func: Symbol, a: Symbol, axes: Symbol) -> Symbol:
    array = to_array(c, a)
    for axis in as_axis_list(c, axes, array.rank):
        found = to_array(c, c.call(func, [array, literal(axis)]))
        if found.rank not in (array.rank, array.rank - 1):
            raise Raises(ValueError, "function is not returning an array of the correct shape")
        array = found if found.rank == array.rank else call(c, np.expand_dims, found, axis)
    return array


def _conditions(c: Context, condlist: Symbol, x: Array) -> list[Array]:
    """One condition may stand for a list of one."""
    condlist = present(c, condlist)
    if isinstance(condlist, Array):
        is_single = not condlist.rank or (condlist.rank == 1 and x.rank > 0)
    else:
        first = condlist.items[0] if isinstance(condlist, Tuple) and condlist.items else None
        is_single = first is None or (x.rank > 0 and not storing.is_array_like(first))
    given = [condlist] if is_single else items_of(c, condlist)
    return [as_array(c, condition, literal(bool)) for condition in given]


@implements(np.piecewise)
def _piecewise(
    c: Context, x: Symbol, condlist: Symbol, funclist: Symbol, *args: Symbol, **keywords: Symbol
) -> Symbol:
    array = to_array(c, x)
    masks, pieces = _conditions(c, condlist, array), items_of(c, funclist)
    if len(pieces) == len(masks) + 1:
        masks.append(to_array(c, call(c, np.logical_not, call(c, np.any, tuple(masks), axis=0))))
    if len(pieces) != len(masks):
        raise Raises(ValueError, "piecewise needs a function for each condition, or one more")
    result = call(c, np.zeros_like, array)
    for mask, piece in zip(masks, pieces, strict=True):
        source, target = array, result
        if not mask.rank:
            source, target, mask = (call(c, np.expand_dims, y, 0) for y in (array, result, mask))
        if isinstance(piece, Scalar | Number | Array | Tuple):
            indexing.set_item(c, target, mask, piece)
            continue
        picked = to_array(c, indexing.get_item(c, source, mask))
        with c.inside(c.branch(c("gt", views.size(c, picked), 0)).blocks[0]):
            indexing.set_item(c, target, mask, c.call(piece, [picked, *args], keywords))
    return result


def _result_types(c: Context, otypes: Symbol) -> list[ScalarType]:
    is_codes = isinstance(otypes, Static) and type(otypes.object) is str
    given = map(Static, known(c, otypes, "`otypes`")) if is_codes else items_of(c, otypes)
    return [element_type(c, each, FLOAT) for each in given]


def _vectorized(c: Context, made: Tuple, /, *args: Symbol, **keywords: Symbol) -> Symbol:
    function, otypes = made.items
    arrays = [to_array(c, x) for x in (*args, *keywords.values())]
    if not arrays:
        return c.call(function, [])

    def split(items: list[Symbol]) -> tuple[list[Symbol], dict[str, Symbol]]:
        return items[: len(args)], dict(zip(keywords, items[len(args) :], strict=True))

    def outputs(result: Symbol) -> tuple[Symbol, ...]:
        return (
            result.items if isinstance(result, Tuple) and result.container != "list" else (result,)
        )

    if is_none(otypes):
        problem = "cannot call `vectorize` on size 0 inputs unless `otypes` is set"
        c.raise_unless(c.all([c("gt", views.size(c, x), 0) for x in arrays]), ValueError, problem)
        firsts: list[Symbol] = [views.read(c, x, [ZERO] * x.rank) for x in arrays]
        trial = _first_call(c, function, *split(firsts), "Pass `otypes=[float]`.")
        types = [as_typed(c, each).type for each in outputs(trial)]
    else:
        types = _result_types(c, otypes)
    shape = lengths.broadcast_shapes(c, [x.shape for x in arrays])

    def items(index: list[Value]) -> list[Value]:
        scalars = [
            call(c, _PYTHON_TYPES[x.element.kind], views.read_broadcast(c, x, index, shape))
            for x in arrays
        ]
        results = outputs(c.call(function, *split(scalars)))
        if len(results) != len(types):
            raise Raises(ValueError, "the function must return one result for each of `otypes`")
        return [storing.to_element(c, *pair) for pair in zip(results, types, strict=True)]

    found = views.tabulate_all(c, shape, items)
    return found[0] if len(found) == 1 else Tuple(tuple(found))


@implements(np.vectorize)
def _vectorize(c: Context, pyfunc: Symbol, otypes: Symbol = NONE) -> Symbol:
    return Method(Tuple((pyfunc, otypes)), _vectorized, "a vectorized function")
