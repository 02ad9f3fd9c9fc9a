"""The steps of each mode of differentiation, with the optimiser between them."""

from collections.abc import Set

from enzpy.derive.checkpoints.marks import drop_marks, prepare_marks
from enzpy.derive.markers import drop_markers
from enzpy.derive.native import expand_natives
from enzpy.derive.plan import plan_tape
from enzpy.derive.references import place_allocations
from enzpy.derive.sweep import add_reverse_sweep
from enzpy.derive.tangents import add_tangents
from enzpy.ir.nodes import Function, Value, const
from enzpy.ir.traverse import substitute_in, walk
from enzpy.ir.verifier import verify
from enzpy.optimize import schedule
from enzpy.optimize.dead_code import remove_dead_code
from enzpy.optimize.products import call_blas
from enzpy.settings import Settings


class Modes:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def run(self, function: Function, passes: list[schedule.Pass], scoped: bool = True) -> None:
        for step in [*(passes if self.settings.optimize else ()), remove_dead_code]:
            step(function)
            if self.settings.verify and scoped:
                verify(function, after=repr(step))

    def tangents(
        self, function: Function, inputs: list[Value], outputs: list[int], with_primal: bool
    ) -> None:
        """The result can be differentiated again, or else needs `finish`."""
        add_tangents(function, inputs, outputs, with_primal, self.settings.debug_nans)

    def link(self, entries: list[Function]) -> list[Function]:
        """Compile the routines that `entries` apply. Each comes after those that it calls."""
        for entry in entries:
            expand_natives(entry)
        callees: list[Function] = []
        built: dict[object, Function] = {}
        for op in (op for entry in entries for op in walk(entry.body.ops) if op.code == "apply"):
            routine = op.attrs["routine"]
            if routine not in built:
                callee = built[routine] = routine.build(self)
                self.run(callee, schedule.after(None, threads=self.settings.threads))
                call_blas(callee)
                callees += [*self.link([callee]), callee]
            op.code, op.attrs = "call", {"callee": built[routine]}
        return callees

    def finish(self, function: Function) -> None:
        drop_markers(function)
        drop_marks(function)
        self.run(function, [])
        place_allocations(function)

    def reverse(
        self,
        function: Function,
        inputs: list[Value],
        outputs: list[int],
        with_primal: bool,
        unneeded: Set[Value] = frozenset(),
        at_risk: set[Value] | None = None,
        unit_seeds: bool = False,
    ) -> None:
        """No caller needs the final contents of `unneeded`. `at_risk` is as for `plan_tape`."""
        prepare_marks(function)
        place_allocations(function)
        watched = self.settings.debug_nans
        partials = add_reverse_sweep(
            function, inputs, outputs, with_primal, watched, at_risk or set()
        )
        function.kept -= unneeded
        if unit_seeds:
            substitute_in(function.body, {x: const(1, x.scalar_type) for x in function.seeds})
        self.run(function, schedule.BETWEEN, scoped=False)
        plan_tape(function, partials, at_risk, self.settings.optimize)
        self.run(function, [])
