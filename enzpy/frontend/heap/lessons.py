"""What one lowering of a function has learned for the next.

Every object starts out as cheap as it can be. A refusal names the facts that would cure it, and
the function is lowered again with them. Facts are only ever added, so that comes to an end.

    growing site        this list has its items in pools of its own, and a run-time length
    pooled site         this object is a row in the pools of its family, so memory can refer to it
    same (site, site)   these are of one family
    apart site          this object is never joined with a newer one, only chosen in its place
    table site          this dict or set is a hash table
    live site           a loop over this list reads its length at each step
    arena position      the arrays that are made here are made in the arena
    machine site        this call recurses through a stack in memory
    identity id         this object from outside is reached in several ways
    read path           this list from outside is not only appended to
    packed path         this short list from outside is gathered as a long one is

These are last resorts, which specialise the code on more of its inputs:

    fixed site          this family stays in the compiler after all
    unrolled loop       this loop is unrolled
    inlined site        this recursion is unrolled
    unpacked path       each item of this long list from outside is an input of its own
    opaque path         only Python uses this object from outside
"""

from collections.abc import Hashable, Iterable
from typing import Any

from enzpy.data.kinds import Path
from enzpy.library.forms import Form
from enzpy.library.references import Ref
from enzpy.library.values import Cure, Fact

_LAST_RESORTS = frozenset(["fixed", "unrolled", "inlined", "unpacked", "opaque"])
_IN_MEMORY = frozenset(["growing", "pooled", "table", "arena", "machine"])
_CHANGE_FORMS = frozenset(["pooled", "same", "table", "arena", "packed"]) | _LAST_RESORTS


class Overtaken(Exception):
    """The lowering has learned something that it would have had to know from the start."""


def cure(kind: str, *keys: Any) -> Cure:
    return frozenset((kind, key) for key in keys)


def pooling(sites: Iterable[Hashable]) -> Cure:
    """Objects that meet are of one family."""
    first, *others = sites
    return cure("pooled", first, *others) | cure("same", *((first, x) for x in others))


def is_last_resort(facts: Cure) -> bool:
    return any(kind in _LAST_RESORTS for kind, _ in facts)


def outside_site(path: Path) -> Hashable:
    return "outside", path


def path_of(site: Any) -> Path | None:
    return site[1] if site[0] == "outside" else None


class Lessons:
    def __init__(self, has_memory: bool) -> None:
        self.has_memory = has_memory
        self.facts: dict[Fact, None] = {}
        self.columns: dict[Hashable, dict[Any, Form]] = {}  # by family
        self.outside: dict[Any, Ref] = {}  # forms refer to these, so they last
        self.consulted: set[Hashable] = set()  # the columns that this lowering has relied on
        self.is_stale = False  # the lowering in progress has been overtaken
        self._parents: dict[Hashable, Hashable] = {}
        self._forms_are_outdated = False

    def begin(self) -> None:
        self.is_stale = False
        self.consulted.clear()
        if self._forms_are_outdated:
            self.columns, self._forms_are_outdated = {}, False
        for kind, pair in self.facts:
            if kind == "same" and self.family(pair[0]) != self.family(pair[1]):
                self._parents[self.family(pair[1])] = self.family(pair[0])

    def family(self, site: Hashable) -> Hashable:
        while site in self._parents:
            site = self._parents[site]
        return site

    def has(self, kind: str, key: Any) -> bool:
        return (kind, key) in self.facts and not (kind in _IN_MEMORY and self.is_fixed(key))

    def is_fixed(self, site: Hashable) -> bool:
        family = self.family(site)
        return any(kind == "fixed" and self.family(key) == family for kind, key in self.facts)

    def _allows(self, kind: str, key: Any) -> bool:
        if kind not in _IN_MEMORY:
            return True
        is_ours = kind in ("growing", "arena") or path_of(key) is None
        return self.has_memory and is_ours and not self.is_fixed(key)

    def first_new(self, cures: Iterable[Cure]) -> Cure | None:
        possible = (x for x in cures if all(self._allows(*fact) for fact in x))
        return next((x for x in possible if not x <= self.facts.keys()), None)

    def unpack_short_lists(self) -> bool:
        """Whether any was packed. That only saves code, so it must never cost a refusal."""
        return self.learn(cure("unpacked", *(key for kind, key in self.facts if kind == "packed")))

    def learn(self, facts: Cure | None) -> bool:
        """Whether there was anything to learn."""
        if not facts or self.first_new([facts]) is None:
            return False
        self.facts |= dict.fromkeys(facts)
        self._forms_are_outdated |= any(kind in _CHANGE_FORMS for kind, _ in facts)
        self.is_stale = True
        return True
