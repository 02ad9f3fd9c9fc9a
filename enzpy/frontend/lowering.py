"""The state of a lowering in progress, and its recovery from errors.

Lowering is abstract interpretation: it runs the syntax tree on symbols and leaves IR behind.
The handlers of each kind of node are in sibling modules, which register them here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import libcst as cst

from enzpy import limits
from enzpy.errors import Position, UnsupportedError, describe_refusal, unsupported
from enzpy.frontend import pinning, syntax
from enzpy.frontend.environment import Environment
from enzpy.frontend.source import Source
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, TRUE, Const, Op, Value
from enzpy.ir.types import BOOL
from enzpy.kinds import Path
from enzpy.library.convert import truth
from enzpy.library.merge import Conflict
from enzpy.library.values import (
    Context,
    Handle,
    Maker,
    Method,
    Opaque,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Undecided,
    Untyped,
)

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
HANDLERS: dict[type, Callable[..., Any]] = {}

# `break`, `continue` and `return` set these variables, which no Python name can clash with.
SKIP, STOP, RETURNED, RESULT = "%skip", "%stop", "%returned", "%result"
YES, NO = Scalar(TRUE), Scalar(FALSE)
REFUSED: Symbol = Conflict("already refused")  # what a refusal leaves; it raises no second error

_NO_COMPREHENSION = "Write a `for` loop that fills an array or adds to a total."
_UNSUPPORTED: dict[type, tuple[str, str]] = {
    cst.Try: ("`try`", "Test for the condition with `if`."),
    cst.TryStar: ("`try`", "Test for the condition with `if`."),
    cst.With: ("`with`", "Move the `with` outside the differentiated function."),
    cst.Match: ("`match`", "Write it with `if` and `elif`."),
    cst.ClassDef: ("a class", "Use tuples, arrays and functions."),
    cst.Nonlocal: ("`nonlocal`", "Return the new value, or keep it in a one-element array."),
    cst.ListComp: ("a list comprehension", _NO_COMPREHENSION),
    cst.GeneratorExp: ("a generator expression", _NO_COMPREHENSION),
    cst.SetComp: ("a set", _NO_COMPREHENSION),
    cst.DictComp: ("a dict", _NO_COMPREHENSION),
    cst.Set: ("a set", "Use a tuple."),
    cst.Dict: ("a dict", "Use a tuple, or separate variables."),
    cst.Yield: ("`yield`", "Fill an array and return it."),
    cst.Await: ("`await`", "Use an ordinary function."),
}


def lowers(*node_types: type) -> Callable[[F], F]:
    def register(handler: F) -> F:
        HANDLERS.update(dict.fromkeys(node_types, handler))
        return handler

    return register


class Unreachable(Exception):
    """The path being lowered has raised, so nothing more runs on it."""


@dataclass(eq=False)
class Frame:
    """One inlined call."""

    name: str
    source: Source
    scope: syntax.Scope
    function: Static  # the outermost enclosing function, which has the globals and the cells
    enclosing: Frame | None
    caller: Position | None
    node: cst.CSTNode
    variables: dict[str, Symbol] = field(default_factory=dict)
    loop_depth: int = 0

    def flag(self, name: str) -> Value:
        flag = self.variables[name]
        assert isinstance(flag, Scalar)
        return flag.value


class Lowering(Context):
    def __init__(self, environment: Environment) -> None:
        super().__init__()
        self.environment = environment
        self.frames: list[Frame] = []
        self.refusals: list[str] = []
        self.spoiled = 0  # how often a refused value has been made or read
        self.undecided = 0  # how many refusals were for a value or a type that varies
        self.conflicts: set[Position | None] = set()  # branches whose arms leave different types
        self.decisive: set[Position | None] = set()  # those that are now decided at compile time
        self.branch_depth = self.loop_depth = 0
        self.memo: dict[Any, Any] = {}
        self.callee: cst.CSTNode | None = None  # the expression that is about to be called
        self.discarded: cst.CSTNode | None = None  # the one whose value is about to be ignored
        self.is_used = True  # whether anything takes the result of the call being lowered
        self.modes: tuple[str, ...] = ()  # those that will differentiate what is being lowered
        self.lenient = False  # a function that is refused may run in Python instead
        self.in_rule = self.in_routine = False
        self.reported_before: dict[Op, int] = {}  # how many refusals each call of Python follows
        self.last_refusal = ""  # what made `tentatively` give up
        self.untyped: dict[str, Maker] = {}  # the refusals that a result's type would cure

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def about(self, question: Callable[[Any], T], node: cst.CSTNode) -> T:
        """A fact about syntax. Loop bodies and callees are lowered many times."""
        if (question, node) not in self.memo:
            self.memo[question, node] = question(node)
        return self.memo[question, node]

    def move_to(self, node: cst.CSTNode) -> None:
        frame = self.frame
        if frame.function.path is not None:  # inside enzpy's own functions, blame the call
            self.position = Position(
                frame.source.file, *frame.source.locate(node), frame.name, frame.caller
            )

    def describe(self, problem: str, advice: str) -> str:
        assert self.position is not None
        return describe_refusal(self.position, problem, advice)

    def report(self, refusal: Refusal) -> None:
        self.refusals.append(self.describe(refusal.problem, refusal.advice))
        self.spoiled += 1
        self.undecided += isinstance(refusal, Undecided)
        if isinstance(refusal, Untyped):
            self.untyped[self.refusals[-1]] = refusal.maker

    def tentatively(self, action: Callable[[], T], unless_undecided: bool = False) -> T | None:
        """The result of `action`, or None and no trace of it if anything in it is refused."""
        block, reported, counts = self.block, len(self.refusals), (self.spoiled, self.undecided)
        emitted, known, learned = len(block.ops), self.environment.mark(), dict(self.memo)
        found = None
        try:
            found = action()
        except Refusal as refusal:
            self.report(refusal)
        except (Unreachable, Raises):
            if len(self.refusals) == reported:
                raise
        if len(self.refusals) == reported:
            return found
        if unless_undecided and self.undecided != counts[1] and self.loop_depth:
            return cast(T, REFUSED)  # unrolling the loop may cure it
        self.last_refusal = self.refusals[reported]
        del self.refusals[reported:], block.ops[emitted:]
        (self.spoiled, self.undecided), self.memo = counts, learned
        self.environment.forget_since(known)
        return None

    @contextmanager
    def setting(self, **values: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in values}
        vars(self).update(values)
        try:
            yield
        finally:
            vars(self).update(before)

    def outside(self, path: Path) -> int:
        return self.environment.objects.setdefault(path, len(self.environment.objects))

    def once(self, key: object, make: Callable[[Builder], Value]) -> Value:
        environment = self.environment
        if key not in environment.made:
            with environment.prologue.inside(environment.prologue.block):
                environment.prologue.position = self.position
                environment.made[key] = make(environment.prologue)
        return environment.made[key]

    def constant(self, value: Value) -> Const | None:
        return pinning.pin(self.environment, value)

    def guess(self, value: Value) -> Const | None:
        return pinning.guess(self.environment, value)

    def is_one(self, length: Value) -> bool:
        guess = pinning.guess_is_one(self.environment, length)
        self.refuse_unless(
            self("eq" if guess else "ne", length, 1),
            "the rank of this result depends on whether a computed length is 1",
            "Name the axis, or index it away.",
        )
        return guess

    def refuse_unless(self, ok: Value, problem: str, advice: str) -> None:
        if ok is not TRUE:
            self.check(ok, "UnsupportedError", self.describe(problem, advice))

    def limit(self, used: int, allowed: int, what: str) -> None:
        if used > allowed:
            problem = f"the program has more than {allowed} {what}"
            raise unsupported([self.describe(problem, "Make it smaller: use loops, or split it.")])

    def attempt(self, action: Callable[[], T], otherwise: T, since: int | None = None) -> T:
        """Run `action`. If it is refused, note why and go on, so as to list every refusal.

        An error is only an echo if a refused value was read `since` that count of them.
        """
        spoiled = self.spoiled if since is None else since
        try:
            return action()
        except (Refusal, Raises) as error:
            if self.spoiled != spoiled:
                return otherwise
            if isinstance(error, Refusal):
                self.report(error)
                return otherwise
            self.raise_unless(FALSE, error.error, error.message)
            raise Unreachable from None

    def lower(self, node: cst.CSTNode, *more: Any) -> Symbol:
        """Lower an expression or a statement."""
        outer = self.position
        self.move_to(node)
        self.limit(self.emitted, limits.OPERATIONS, "operations once its calls are inlined")
        self.emitted += 1
        try:
            if type(node) not in HANDLERS:
                return self._refuse(node)
            return self.attempt(lambda: HANDLERS[type(node)](self, node, *more), REFUSED)
        finally:
            self.position = outer

    def _refuse(self, node: cst.CSTNode) -> Symbol:
        unknown = f"this syntax ({type(node).__name__})", "Rewrite it with simpler statements."
        what, advice = _UNSUPPORTED.get(type(node), unknown)
        self.report(Refusal(f"{what} is not supported", advice))
        self.frame.variables.update(dict.fromkeys(syntax.assigned_names(node), REFUSED))
        if isinstance(node, cst.Try | cst.TryStar | cst.With):  # there may be more to report
            self.lower(node.body)
        return REFUSED

    def truth(self, value: Symbol) -> Value:
        if isinstance(value, Handle | Opaque):
            value = self.attempt(lambda: self.call(Static(bool), [value]), REFUSED)
        unknown = Value(BOOL)
        return unknown if value is REFUSED else self.attempt(lambda: truth(self, value), unknown)

    def call(
        self, function: Symbol, args: list[Symbol], keywords: dict[str, Symbol] | None = None
    ) -> Symbol:
        try:
            return HANDLERS[Method](self, function, args, keywords or {})
        except Raises as error:
            self.raise_unless(FALSE, error.error, error.message)
        except Unreachable:
            pass
        # The call may be in a loop that does not run, and then there is no result to go on with.
        raise Raises(UnsupportedError, "passing a function that always raises is not supported")

    def inline(self, function: Callable[..., Any], *args: Symbol) -> Symbol:
        return HANDLERS[Static](self, Static(function), list(args), {})
