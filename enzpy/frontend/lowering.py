"""The state of a lowering in progress, and its recovery from errors.

Lowering is abstract interpretation: it runs the syntax tree on symbols and leaves IR behind.
The handlers of each kind of node are in sibling modules, which register them here.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

import libcst as cst

from enzpy import limits
from enzpy.data.kinds import Path
from enzpy.errors import Position, UnsupportedError, describe_refusal, unsupported
from enzpy.frontend import pinning, syntax
from enzpy.frontend.environment import Environment
from enzpy.frontend.heap.lessons import Lessons, is_last_resort
from enzpy.frontend.heap.state import Heap, Variables
from enzpy.frontend.source import Source
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, TRUE, ZERO, Const, Op, Slot, Value
from enzpy.ir.types import BOOL, BufferType, ScalarType
from enzpy.library import arena
from enzpy.library.context import Context
from enzpy.library.references import UNBOUND, Compound, Conflict, Ref
from enzpy.library.values import (
    Array,
    Cure,
    DeadEnd,
    Maker,
    Opaque,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Static,
    Symbol,
    Undecided,
    Untyped,
    literal,
)

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
HANDLERS: dict[Any, Callable[..., Any]] = {}

# `break`, `continue` and `return` set these variables, which no Python name can clash with.
SKIP, STOP, RETURNED, RESULT = "%skip", "%stop", "%returned", "%result"
YES, NO = Scalar(TRUE), Scalar(FALSE)
REFUSED: Symbol = Conflict("already refused")  # what a refusal leaves; it raises no second error

_UNSUPPORTED: dict[type, tuple[str, str]] = {
    cst.Try: ("`try`", "Test for the condition with `if`."),
    cst.TryStar: ("`try`", "Test for the condition with `if`."),
    cst.ClassDef: ("a class inside a function", "Define it at module level."),
    cst.Await: ("`await`", "Use an ordinary function."),
}


def lowers(*node_types: type | str) -> Callable[[F], F]:
    """A string names something else that this module leaves to those above it."""

    def register(handler: F) -> F:
        HANDLERS.update(dict.fromkeys(node_types, handler))
        return handler

    return register


class Unreachable(Exception):
    """The path being lowered has raised, so nothing more runs on it."""


class Report(str):
    """The text of a refusal, and what might cure it."""

    cures: tuple[Cure, ...] = ()
    is_undecided = False


@dataclass(frozen=True)
class Closure(Compound):
    """A function's code. Its parts are its defaults, then the frames whose variables it uses."""

    node: cst.FunctionDef | cst.Lambda
    source: Source
    function: Static  # the outermost enclosing function, which has the globals and the cells
    scopes: tuple[syntax.Scope, ...] = ()  # of those frames, innermost first

    @property
    def is_implicit(self) -> bool:
        """Whether it stands for a comprehension."""
        return self.node not in self.source.ranges

    @property
    def name(self) -> str:
        is_named = isinstance(self.node, cst.FunctionDef)
        return syntax.name_of(self.node.name) if is_named else "<lambda>"  # type: ignore[union-attr]

    def describe(self) -> str:
        return "a function"


class Consumer(NamedTuple):
    """The loop that takes a generator's items. `take` gives whether it wants no more."""

    take: Callable[[Symbol], Value]
    can_leave: bool


@dataclass(eq=False)
class Frame:
    """One inlined call."""

    code: Closure
    scope: syntax.Scope
    ref: Ref
    variables: Variables
    caller: Position | None
    parent: Frame | None
    route: tuple[cst.CSTNode | None, ...]  # the calls since the last of the user's functions
    loop_depth: int = 0
    consumer: Consumer | None = None
    recursion: Any = None  # what `recursion.py` knows of this call

    @property
    def function(self) -> Static:
        return self.code.function

    @property
    def is_users(self) -> bool:
        return self.function.path is not None

    def flag(self, name: str) -> Value:
        flag = self.variables[name]
        assert isinstance(flag, Scalar)
        return flag.value


@dataclass
class Pools:
    """Those of one function. `tops` has, for each family, the first row that is free."""

    builder: Builder
    made: dict[object, Value]
    tops: Ref
    outer: Pools | None = None  # if the function is a routine
    families: dict[Hashable, Slot] = field(default_factory=dict)


class Mark(NamedTuple):
    """A point in a lowering, to go back to."""

    ops: int
    refusals: int
    counts: tuple[int, int]
    trail: int
    births: Counter[Hashable]


class Lowering(Context):
    def __init__(self, environment: Environment, lessons: Lessons) -> None:
        super().__init__()
        self.environment, self.lessons, self.heap = environment, lessons, Heap()
        self.pools = Pools(environment.prologue, environment.made, self.heap.new("tops"))
        self.escapes = 0  # how often the place of something in a pool has been stored
        self.node: cst.CSTNode | None = None  # the one being lowered
        self.depth: Value = ZERO  # of recursion
        self.is_watched = False  # no derivative may reach the Python that values are readied for
        self.deciding = False  # every branch that follows from the inputs is decided now
        self.compared: set[Ref] = set()  # objects from outside that `is` has told apart
        self.compared_routes: set[tuple[Path, Any]] = set()  # the same, in long lists
        self.written_at: dict[Ref, Position | None] = {}  # objects from outside
        self.lists_read: set[Ref] = set()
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
        self.loop_marks: list[tuple[Value, ...]] | None = None  # while a loop's header is lowered
        self.lenient = False  # a function that is refused may run in Python instead
        self.uses_mpi = False  # and then none may
        self.in_rule = False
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
        source, name, caller = frame.code.source, frame.code.name, frame.caller
        if frame.is_users and node in source.ranges:  # in enzpy's own code, blame the call
            if frame.code.is_implicit and caller and caller.file == source.file:
                name, caller = caller.function, caller.caller
            self.position = Position(source.file, *source.locate(node), name, caller)

    @property
    def site(self) -> Hashable:
        """Names this place in the program, in every lowering of it."""
        return self.position, self.frame.route if self.frames else (), self.node

    def mark(self) -> Mark:
        counts, births = (self.spoiled, self.undecided), self.heap.births.copy()
        return Mark(len(self.block.ops), len(self.refusals), counts, self.heap.mark(), births)

    def rewind(self, mark: Mark) -> None:
        del self.block.ops[mark.ops :], self.refusals[mark.refusals :]
        self.heap.undo(mark.trail)
        (self.spoiled, self.undecided), self.heap.births = mark.counts, mark.births.copy()

    def cures_since(self, reported: int) -> list[Cure]:
        """For each refusal that has one, the first cure that has not been tried."""
        found = (self.lessons.first_new(getattr(x, "cures", ())) for x in self.refusals[reported:])
        return [each for each in found if each]

    def held(self, ref: Ref, key: Any) -> Symbol:
        """A variable or a field, even if it has no value or one that cannot be used."""
        found = self.heap.peek(ref, key)
        if found is None and ref.kind == "tops":
            return Scalar(ZERO)
        return found or (HANDLERS["initial"](self, ref, key) if ref.path else UNBOUND)

    def everything_in(self, ref: Ref) -> dict[Any, Symbol]:
        keys = [*(HANDLERS["initial keys"](self, ref) if ref.path else ()), *self.heap.fields[ref]]
        return {key: self.held(ref, key) for key in keys}

    def pool(self, family: Hashable, name: Hashable, type_: ScalarType, *row: Value) -> Value:
        pools, key = self.pools, ("pool", family, name, type_)
        if key not in pools.made:
            slot, pools.builder.position = self.family_of(family), self.position
            pools.made[key] = pools.builder.new_pool(
                BufferType(type_, 1 + len(row)), row, slot, False
            )
        return pools.made[key]

    def buffer_at(self, home: Any) -> Value:
        """A buffer itself, or the path to an input, which is the same in every lowering."""
        if isinstance(home, Value):
            return home
        return cast(Array, self.environment.read(home, self.environment.name_of(home))).buffer

    def claim(self, family: Hashable, length: Value) -> None:
        self.effect("claim", length, family=self.family_of(family))

    def family_of(self, family: Hashable) -> Slot:
        outer = self.pools.outer
        while outer is not None and not arena.is_one(family):
            if family in outer.families:
                raise Refusal(
                    "a list whose length varies cannot be used in a nested derivative or a rule",
                    "Make an array of it first.",
                )
            outer = outer.outer
        return self.pools.families.setdefault(family, Slot())

    def take_from(self, family: Hashable, count: Value) -> Value:
        top = self.held(self.pools.tops, family)
        assert isinstance(top, Scalar)
        end = self("add", top.value, count)
        self.heap.put(self.pools.tops, family, Scalar(end))
        self.claim(family, end)
        return top.value

    def for_python(self, value: Symbol, is_watched: bool) -> Symbol:
        return cast(Symbol, HANDLERS["for Python"](self, value, is_watched))

    def sequence(self, value: Symbol) -> Sequence:
        return cast(Sequence, HANDLERS["sequence"](self, value))

    def describe(self, problem: str, advice: str) -> str:
        assert self.position is not None
        return describe_refusal(self.position, problem, advice)

    def report(self, refusal: Refusal) -> None:
        report = Report(self.describe(refusal.problem, refusal.advice))
        report.cures = (*refusal.cures, *self.last_resorts)
        report.is_undecided = isinstance(refusal, Undecided)
        self.refusals.append(report)
        self.spoiled += 1
        self.undecided += isinstance(refusal, Undecided)
        if isinstance(refusal, Untyped):
            self.untyped[self.refusals[-1]] = refusal.maker

    def tentatively(self, action: Callable[[], T], unless_undecided: bool = False) -> T | None:
        """The result of `action`, or None and no trace of it if anything in it is refused."""
        mark, known, learned = self.mark(), self.environment.mark(), dict(self.memo)
        reported, found = mark.refusals, None
        try:
            found = action()
        except Refusal as refusal:
            self.report(refusal)
        except (Unreachable, Raises):
            if len(self.refusals) == reported:
                raise
        if len(self.refusals) == reported:
            return found
        if unless_undecided and self.undecided != mark.counts[1] and self.loop_depth:
            return cast(T, REFUSED)  # unrolling the loop may cure it
        for facts in self.cures_since(reported):
            if not is_last_resort(facts):
                self.lessons.learn(facts)
        self.last_refusal, self.memo = self.refusals[reported], learned
        self.rewind(mark)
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

    def attribute_now(self, owner: Opaque, *names: str) -> Any:
        way = (("attribute", name) for name in names[:-1])
        return self.environment.pin((*owner.path, *way), "attribute", names[-1])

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
                if isinstance(error, DeadEnd):
                    raise Unreachable from None
                return otherwise
            self.raise_unless(FALSE, error.error, error.message)
            raise Unreachable from None

    def lower(self, node: cst.CSTNode, *more: Any) -> Symbol:
        """Lower an expression or a statement."""
        outer, mark = (self.position, self.node), len(self.block.ops)
        self.move_to(node)
        self.node = node
        self.limit(self.emitted, limits.OPERATIONS, "operations once its calls are inlined")
        self.emitted += 1
        try:
            if type(node) not in HANDLERS:
                return self._refuse(node)
            found = self.attempt(lambda: HANDLERS[type(node)](self, node, *more), REFUSED)
            return self._placed(found, mark) if isinstance(found, Array) else found
        finally:
            self.position, self.node = outer

    def _placed(self, array: Array, mark: int) -> Array:
        """An array that has just been made, in the arena if it has to be."""
        made = array.buffer.made_by("alloc")
        if (
            not made
            or not self.lessons.has("arena", made.position)
            or made.position != self.position
        ):
            return array
        since = self.block.ops[mark:]
        if made not in since or any(each.copy is array.buffer for each in self.stand_ins):
            return array
        if made is since[-1] and not made.attrs["zeroed"]:
            return arena.allocate(self, array.element, array.shape)
        return arena.moved(self, array)

    def _refuse(self, node: cst.CSTNode) -> Symbol:
        unknown = f"this syntax ({type(node).__name__})", "Rewrite it with simpler statements."
        what, advice = _UNSUPPORTED.get(type(node), unknown)
        self.report(Refusal(f"{what} is not supported", advice))
        self.frame.variables.update(dict.fromkeys(syntax.assigned_names(node), REFUSED))
        if isinstance(node, cst.Try | cst.TryStar):  # there may be more to report
            self.lower(node.body)
        return REFUSED

    def truth(self, value: Symbol) -> Value:
        unknown = Value(BOOL)
        if value is REFUSED:
            return unknown
        return self.attempt(lambda: HANDLERS["truth"](self, value), unknown)

    def call(
        self, function: Symbol, args: list[Symbol], keywords: dict[str, Symbol] | None = None
    ) -> Symbol:
        try:
            return HANDLERS["call back"](self, function, args, keywords or {})
        except Raises as error:
            self.raise_unless(FALSE, error.error, error.message)
        except Unreachable:
            pass
        # The call may be in a loop that does not run, and then there is no result to go on with.
        raise Raises(UnsupportedError, "passing a function that always raises is not supported")

    def inline(self, function: Callable[..., Any], /, *args: Symbol, **keywords: Symbol) -> Symbol:
        return cast(Symbol, HANDLERS["inline"](self, function, list(args), keywords))

    def run(self, function: Callable[..., Any], *args: Any) -> Symbol:
        """As `inline`, but lists and objects come back as themselves."""
        return self.invoke(Static(function), *map(literal, args))

    def invoke(self, function: Symbol, *args: Symbol, **keywords: Symbol) -> Symbol:
        return self.sound(HANDLERS["call"](self, function, list(args), keywords))

    def sound(self, value: Symbol) -> Symbol:
        """`value`, for a use that could make nothing of one that was refused."""
        if value is REFUSED:
            self.spoiled += 1
            raise Refusal("only an echo", "")
        return value
