"""Questions about libcst trees that need no types."""

import dataclasses
import unicodedata
from collections.abc import Iterator
from functools import cache

import libcst as cst

_TRIVIA = ("whitespace", "lpar", "rpar", "comma", "leading_lines", "header", "footer", "semicolon")
_SCOPES = (cst.FunctionDef, cst.Lambda, cst.ClassDef, cst.BaseComp)
_EXITS = (cst.Return, cst.Break, cst.Continue)
HIDDEN = "_enzpy_item"  # a variable of every function, for the code that stands for its syntax


def name_of(name: cst.Name) -> str:
    """Python reads identifiers in normal form: `µ` and `μ` are one variable."""
    return unicodedata.normalize("NFKC", name.value)


@cache
def _child_fields(cls: type) -> list[str]:
    names = [field.name for field in dataclasses.fields(cls)]
    return [name for name in names if not any(word in name for word in _TRIVIA)]


def children(node: cst.CSTNode) -> list[cst.CSTNode]:
    """Much faster than `node.children`, which rebuilds the node."""
    found: list[cst.CSTNode] = []
    for name in _child_fields(type(node)):
        child = getattr(node, name)
        if isinstance(child, list | tuple):
            found += child
        elif isinstance(child, cst.CSTNode):
            found.append(child)
    return found


def walk(node: cst.CSTNode, into_scopes: bool = True) -> Iterator[cst.CSTNode]:
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        if into_scopes or not isinstance(node, _SCOPES):
            stack += reversed(children(node))


def statements(suite: cst.BaseSuite | cst.If | cst.Else | None) -> list[cst.CSTNode]:
    """The statements of a block, with those that share a line taken apart."""
    if suite is None or isinstance(suite, cst.If):
        return [suite] if suite else []
    if isinstance(suite, cst.Else):
        return statements(suite.body)
    found: list[cst.CSTNode] = []
    for line in suite.body:
        found += line.body if isinstance(line, cst.SimpleStatementLine) else [line]
    return found


def always_exits(block: list[cst.CSTNode]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, cst.If):
        return always_exits(statements(last.body)) and always_exits(statements(last.orelse))
    return isinstance(last, _EXITS)


def can_leave(loop: cst.For | cst.While) -> bool:
    """Whether the loop's body has a `return`, or a `break` of its own."""

    def breaks(node: cst.CSTNode) -> bool:
        if isinstance(node, cst.For | cst.While):
            return node.orelse is not None and breaks(node.orelse)
        if isinstance(node, (*_SCOPES, cst.BaseExpression)):
            return False
        return isinstance(node, cst.Break) or any(map(breaks, children(node)))

    return breaks(loop.body) or can_return(loop)


def can_yield(loop: cst.For | cst.While) -> bool:
    return any(isinstance(node, cst.Yield) for node in walk(loop.body, False))


def can_return(loop: cst.For | cst.While) -> bool:
    return any(isinstance(node, cst.Return) for node in walk(loop.body, False))


def _targets(node: cst.CSTNode) -> Iterator[str]:
    if isinstance(node, cst.Name):
        yield name_of(node)
    elif isinstance(node, cst.Tuple | cst.List):
        for element in node.elements:
            yield from _targets(element.value)


def assigned_names(root: cst.CSTNode) -> list[str]:
    """The names that `root` binds or deletes in its own scope."""
    names: list[str] = []
    for node in walk(root, into_scopes=False):
        if isinstance(node, cst.BaseComp):
            names += walrus_targets(node)
        elif isinstance(node, cst.MatchAs | cst.MatchStar | cst.MatchMapping):
            captured = node.rest if isinstance(node, cst.MatchMapping) else node.name
            names += [name_of(captured)] if captured else []
        elif isinstance(
            node,
            cst.AssignTarget | cst.AugAssign | cst.AnnAssign | cst.For | cst.NamedExpr | cst.Del,
        ):
            names += _targets(node.target)
        elif isinstance(node, cst.FunctionDef | cst.ClassDef | cst.AsName):
            names += _targets(node.name)
        elif isinstance(node, cst.ImportAlias) and node.asname is None:
            names.append(node.evaluated_name.partition(".")[0])
    return list(dict.fromkeys(names))


def walrus_targets(comprehension: cst.BaseComp) -> list[str]:
    """These belong to the function around it."""
    pending, names = children(comprehension), list[str]()
    for node in pending:
        pending += [] if isinstance(node, cst.Lambda) else children(node)
        names += _targets(node.target) if isinstance(node, cst.NamedExpr) else ()
    return names


def mentioned_names(root: cst.CSTNode) -> list[str]:
    return list(dict.fromkeys(name_of(node) for node in walk(root) if isinstance(node, cst.Name)))


@dataclasses.dataclass(frozen=True)
class Scope:
    locals: frozenset[str]
    declared: frozenset[str]  # by `global`
    captured: frozenset[str]  # mentioned by nested functions
    mentioned: frozenset[str]
    is_generator: bool


def parameters(function: cst.FunctionDef | cst.Lambda) -> list[cst.Param]:
    return [child for child in children(function.params) if isinstance(child, cst.Param)]


def scope_of(function: cst.FunctionDef | cst.Lambda) -> Scope:
    nodes = list(walk(function.body, into_scopes=False))
    declared, outer = (
        {name_of(item.name) for n in nodes if isinstance(n, cls) for item in n.names}
        for cls in (cst.Global, cst.Nonlocal)
    )
    names = {name_of(param.name) for param in parameters(function)} | {
        *assigned_names(function.body)
    }
    captured = {name for n in nodes if isinstance(n, _SCOPES) for name in mentioned_names(n)}
    groups = names - declared - outer | {HIDDEN}, declared, captured, mentioned_names(function.body)
    return Scope(*map(frozenset, groups), any(isinstance(node, cst.Yield) for node in nodes))  # type: ignore[call-arg, arg-type]
