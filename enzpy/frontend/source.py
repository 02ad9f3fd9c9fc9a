"""Finds a function's source, proves that it is the code that runs, and parses it."""

import __future__

import ast
import linecache
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from enzpy import limits
from enzpy.frontend.syntax import walk
from enzpy.library.values import Refusal

_FUTURE_FLAGS = sum(
    getattr(__future__, name).compiler_flag for name in ("annotations", "barry_as_FLUFL")
)
_SMALLER = "Split it into smaller functions, or use loops."
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass(frozen=True, eq=False)
class Source:
    """One function's syntax tree, and where its nodes are in the file."""

    node: cst.FunctionDef | cst.Lambda
    file: str
    lines: list[str]
    ranges: Mapping[cst.CSTNode, CodeRange]
    line_offset: int
    owner: str = ""  # the class whose body holds it

    def mangled(self, name: str) -> str:
        """Inside a class, Python reads `__name` as another name."""
        is_private = self.owner and name.startswith("__") and not name.endswith("__")
        return f"_{self.owner}{name}" if is_private else name

    def locate(self, node: cst.CSTNode) -> tuple[int, int, str]:
        start = self.ranges[node].start
        line = start.line + self.line_offset
        return line, start.column, self.lines[line - 1]


def read_source(function: FunctionType) -> Source:
    code = function.__code__
    rewritten = "@pytest_ar" in function.__globals__
    text = ""
    for _ in range(2):
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        if text and (source := _parse(code, code.co_filename, text, rewritten)):
            return source
        linecache.checkcache(code.co_filename)  # the module may have been edited and reloaded
    if not text:
        raise Refusal(
            f"the source of `{function.__name__}` is not available: it was made by `exec`, typed "
            "at a prompt that keeps no source, or its file is gone",
            "Define it in a .py file, or in an IPython or Jupyter cell.",
        )
    raise Refusal(
        f"the source of `{function.__name__}` is not the code that runs: its file has changed "
        "since it was imported, or a tool rewrote it",
        "Reload the module or restart Python.",
    )


@lru_cache(maxsize=256)
def _parse(code: CodeType, file: str, text: str, rewritten: bool) -> Source | None:
    module = _parse_file(text)
    found = _locate(module, code) if module else None
    if module is None or found is None:
        return None
    statement, definition = found
    _check_size(definition)
    # IPython compiles each statement of a cell by itself, which can give other bytecode.
    flags = code.co_flags & _FUTURE_FLAGS
    if code not in _compile(text, file, flags, None, rewritten) and (
        code not in _compile(text, file, flags, statement, rewritten)
    ):
        return None
    owner = _owner(module.body[statement], definition)
    lines = text.split("\n")
    snippet, offset = _snippet(lines, definition)
    try:
        wrapper = MetadataWrapper(cst.parse_module(snippet), unsafe_skip_copy=True)
    except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
        raise Refusal(
            f"libcst cannot parse this function: {error}", "Simplify its syntax."
        ) from None
    node = next(n for n in walk(wrapper.module) if isinstance(n, cst.FunctionDef | cst.Lambda))
    return Source(node, file, lines, wrapper.resolve(PositionProvider), offset, owner)


@lru_cache(maxsize=16)
def _parse_file(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError):
        return None


@lru_cache(maxsize=32)
def _compile(text: str, file: str, flags: int, only: int | None, rewritten: bool) -> list[CodeType]:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text.removeprefix("\ufeff"))
        if only is not None:
            module.body = [module.body[only]]
        elif rewritten:
            from _pytest.assertion.rewrite import rewrite_asserts

            rewrite_asserts(module, text.encode(), file)
        try:
            flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            return list(_nested_code(compile(module, file, "exec", flags, dont_inherit=True)))
        except SyntaxError:
            return []


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_code(constant)


def _span(node: Any) -> tuple[tuple[int, int], tuple[int, int]]:
    return (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)


def _first_line(node: Any) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _locate(module: ast.Module, code: CodeType) -> tuple[int, Definition] | None:
    """The definition that made `code`, and the number of the top-level statement that holds it."""
    candidates = [
        (number, node)
        for number, statement in enumerate(module.body)
        if _first_line(statement) <= code.co_firstlineno <= _span(statement)[1][0]
        for node in ast.walk(statement)
        if isinstance(node, Definition)
        and _first_line(node) == code.co_firstlineno
        and getattr(node, "name", "<lambda>") == code.co_name
    ]
    if len(candidates) > 1:  # several lambdas on a line: take the innermost that holds the code
        spans: list[Any] = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if d]
        candidates = [
            (number, node)
            for number, node in candidates
            if isinstance(node, ast.Lambda)
            and spans
            and all(
                _span(node.body)[0] <= start and end <= _span(node.body)[1] for start, end in spans
            )
        ]
    return max(candidates, key=lambda pair: _span(pair[1])[0], default=None)


def _check_size(definition: Definition) -> None:
    level: list[ast.AST] = [definition]
    count = depth = 0
    while level:
        count, depth = count + len(level), depth + 1
        if depth > limits.SYNTAX_DEPTH:
            raise Refusal(f"this function nests more than {limits.SYNTAX_DEPTH} deep", _SMALLER)
        if count > limits.SYNTAX_NODES:
            raise Refusal(
                f"this function has more than {limits.SYNTAX_NODES} syntax nodes", _SMALLER
            )
        level = [child for node in level for child in ast.iter_child_nodes(node)]


def _owner(statement: ast.stmt, definition: Definition) -> str:
    classes = (node for node in ast.walk(statement) if isinstance(node, ast.ClassDef))
    around = [cls.name.lstrip("_") for cls in classes if definition in ast.walk(cls)]
    for node in ast.walk(definition) if around else ():
        name = node.id if isinstance(node, ast.Name) else ""
        if name.startswith("__") and not name.endswith("__"):
            raise Refusal(
                f"the private name `{name}` inside a class is not supported",
                "Give it one leading underscore.",
            )
    return around[-1] if around else ""


def _snippet(lines: list[str], definition: Definition) -> tuple[str, int]:
    """Text that parses by itself and keeps its columns, and what to add to its line numbers."""
    (first, start), (last, end) = _span(definition)
    part = lines[first - 1 : last]
    part[-1] = part[-1].encode()[:end].decode()
    if isinstance(definition, ast.Lambda):
        indent = len(part[0].encode()[:start].decode())
        part[0] = " " * indent + part[0][indent:]
        return "(\n" + "\n".join(part) + "\n)\n", first - 2
    margin = part[0].encode()[:start].decode().lstrip("\ufeff")
    part[0] = margin.rpartition("\f")[2] + part[0].lstrip("\ufeff \t\f")  # a form feed resets it
    opening = "if 1:" if part[0][0] in " \t" else "pass"
    return "\n".join([opening, *part, ""]), first - 2
