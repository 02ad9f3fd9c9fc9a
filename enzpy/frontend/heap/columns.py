"""Values in memory. A column holds one field of every row of a family, in a pool for each leaf.

Its form is the join of all that the program ever stores in it, which takes a lowering to learn.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

from enzpy.frontend.heap.crossing import IntoMemory, holds_addresses
from enzpy.frontend.heap.lessons import cure
from enzpy.frontend.lowering import REFUSED, Lowering
from enzpy.ir.nodes import Value
from enzpy.library import forms, merge
from enzpy.library.complexes.splitting import from_reals, real_types, to_reals
from enzpy.library.forms import Form
from enzpy.library.references import UNBOUND, Conflict
from enzpy.library.values import Symbol


class Column(NamedTuple):
    family: Hashable
    name: Any
    pools: Hashable  # the family of pools that it is in

    def form(self, c: Lowering) -> Form | None:
        """None if nothing is ever stored."""
        c.lessons.consulted.add((self.family, self.name))
        return c.lessons.columns.get(self.family, {}).get(self.name)

    def _pool(self, c: Lowering, number: int, type_: Any) -> Value:
        pool = c.pool(self.pools, (self.name, number), type_)
        pool.name = pool.name or str(self.name[1] if type(self.name) is tuple else "items")
        return pool

    def read(self, c: Lowering, row: Value) -> Symbol:
        form = self.form(c)
        if form is None:
            return UNBOUND
        found = []
        for number, leaf in enumerate(merge.leaves(c, UNBOUND, form)):
            pools = [self._pool(c, 2 * number + n, x) for n, x in enumerate(real_types(leaf.type))]
            found.append(from_reals(c, leaf.type, (c.load(pool, [row]) for pool in pools)))

        def curable(part: Form) -> Form:
            if isinstance(part, Conflict):
                return replace(part, cures=(*part.cures, cure("fixed", self.family)))
            return part

        return IntoMemory(c).thawed(merge.rebuild(c, forms.mapped(form, curable), iter(found)))

    def copy(self, c: Lowering, source: Value, target: Value) -> None:
        for number, leaf in enumerate(merge.leaves(c, UNBOUND, self.form(c) or UNBOUND)):
            for part, type_ in enumerate(real_types(leaf.type)):
                pool = self._pool(c, 2 * number + part, type_)
                c.store(pool, [target], c.load(pool, [source]))

    def write(self, c: Lowering, row: Value, value: Symbol) -> None:
        if value is REFUSED:
            return
        crossing, key = IntoMemory(c), (self.family, self.name)
        known = c.lessons.columns.setdefault(self.family, {})
        frozen = crossing.frozen(key, value)
        form = crossing.form(key, frozen)
        if any(part is REFUSED for part in forms.within(form)):
            return
        form = forms.join(known.get(self.name, form), form)
        crossing.reconsider(key, form)
        c.lessons.is_stale |= form != known.get(self.name) and key in c.lessons.consulted
        c.lessons.consulted.add(key)
        known[self.name] = form
        c.escapes += holds_addresses(form)
        with c.setting(last_resorts=(cure("fixed", self.family), *c.last_resorts)):
            leaves = merge.leaves(c, frozen, form)
        for number, leaf in enumerate(leaves):
            for part, real in enumerate(to_reals(c, leaf)):
                c.store(self._pool(c, 2 * number + part, real.type), [row], real)
