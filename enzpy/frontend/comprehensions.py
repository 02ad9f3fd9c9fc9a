"""Comprehensions and generator expressions, as the functions that Python makes of them."""

from functools import lru_cache

import libcst as cst

from enzpy.frontend import functions, syntax
from enzpy.frontend.lowering import Lowering, lowers
from enzpy.frontend.objects import dict_methods, iteration, list_methods
from enzpy.frontend.python import objects
from enzpy.library.values import Refusal, Sequence, Symbol

Comprehension = cst.GeneratorExp | cst.ListComp | cst.SetComp | cst.DictComp
_GIVEN = cst.Name(syntax.HIDDEN)


def _element(node: Comprehension) -> cst.BaseExpression:
    if isinstance(node, cst.DictComp):
        return cst.Tuple([cst.Element(node.key), cst.Element(node.value)])
    return node.elt


def _function(node: Comprehension, *body: cst.BaseStatement) -> cst.FunctionDef:
    outer = [cst.NameItem(cst.Name(name)) for name in syntax.walrus_targets(node)]
    declared = [cst.SimpleStatementLine([cst.Nonlocal(outer)])] if outer else []
    parameters = cst.Parameters([cst.Param(_GIVEN)])
    return cst.FunctionDef(
        cst.Name("comprehension"), parameters, cst.IndentedBlock([*declared, *body])
    )


@lru_cache(maxsize=1024)
def _as_a_generator(node: Comprehension) -> cst.FunctionDef:
    def loop(clause: cst.CompFor, source: cst.BaseExpression) -> cst.For:
        inner = clause.inner_for_in
        body: cst.BaseStatement = (
            loop(inner, inner.iter)
            if inner
            else cst.SimpleStatementLine([cst.Expr(cst.Yield(_element(node)))])
        )
        for test in reversed(clause.ifs):
            body = cst.If(test.test, cst.IndentedBlock([body]))
        return cst.For(clause.target, source, cst.IndentedBlock([body]))

    return _function(node, loop(node.for_in, _GIVEN))


@lru_cache(maxsize=1024)
def _as_a_mapping(node: Comprehension) -> cst.FunctionDef | None:
    """One item for each. A closure inside could tell that each has a scope of its own."""
    lasting = (
        x for x in syntax.walk(_element(node)) if isinstance(x, cst.Lambda | cst.GeneratorExp)
    )
    if node.for_in.ifs or node.for_in.inner_for_in or any(lasting):
        return None
    binding = cst.Assign([cst.AssignTarget(node.for_in.target)], _GIVEN)
    return _function(node, cst.SimpleStatementLine([binding, cst.Return(_element(node))]))


@lowers(cst.GeneratorExp, cst.ListComp, cst.SetComp, cst.DictComp)
def _comprehension(c: Lowering, node: Comprehension) -> Symbol:
    if node.for_in.asynchronous:
        raise Refusal("`async for` is not supported", "Use an ordinary loop.")
    source = c.lower(node.for_in.iter)
    if not objects.is_object(source):
        source = iteration.source_of(c, source)
    mapping = _as_a_mapping(node) if isinstance(source, Sequence) else None
    function = functions.closure(c, mapping or _as_a_generator(node), {})
    items = iteration.map_(c, function, source) if mapping else c.invoke(function, source)
    if isinstance(node, cst.ListComp):
        return list_methods.made_from(c, items)
    if isinstance(node, cst.GeneratorExp):
        return items
    return (dict_methods.make_set if isinstance(node, cst.SetComp) else dict_methods.make_dict)(
        c, items
    )
