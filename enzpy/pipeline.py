"""The compiler's stages, in order."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from enzpy.backend import supervision
from enzpy.backend.emit_module import emit
from enzpy.backend.pools import place_pools
from enzpy.backend.prefetching import prefetch_frames
from enzpy.derive import unguarding
from enzpy.derive.batching import matrix, planes, sparsity
from enzpy.derive.batching.varying import varying_values
from enzpy.derive.batching.widening import widen
from enzpy.derive.isolation import isolate_calls
from enzpy.derive.modes import Modes
from enzpy.derive.references import place_allocations
from enzpy.derive.seeds import check_seeds_early
from enzpy.derive.split import split
from enzpy.frontend.trace import Trace
from enzpy.gpu import kernels, limits, ownership
from enzpy.gpu import schedule as gpu_schedule
from enzpy.gpu.emit_module import emit as emit_for_gpu
from enzpy.gpu.launching import Launcher
from enzpy.gpu.offload import offload
from enzpy.interface import Generated, Overlaps, Request, Shadow, padded
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Value
from enzpy.ir.printer import show
from enzpy.ir.types import INT
from enzpy.ir.verifier import verify
from enzpy.optimize import schedule
from enzpy.optimize.fresh_shadows import overwrite_shadow
from enzpy.optimize.products import call_blas
from enzpy.optimize.threads import share_loops
from enzpy.reporting.notes import Notes, Polled
from enzpy.settings import Settings

STAGES = ("lowered", "optimized", "differentiated", "final")
_SUFFIXES = {"reverse": "gradient", "forward": "tangent", "hvp": "hvp"}
_MATRICES = {"reverse": "jacobian", "forward": "jacobian", "hvp": "hessian"}


class _Compilation:
    """Transforms `trace.function` in place."""

    def __init__(
        self, trace: Trace, request: Request, overlaps: Overlaps, settings: Settings
    ) -> None:
        self.function, self.outputs = trace.function, trace.outputs
        self.request, self.modes = request, Modes(settings)
        self.inputs = list(self.function.params)
        described = list(zip(self.inputs, trace.interface.inputs, strict=True))
        self.active = [param for param, given in described if given.active]
        self.roles = {p: request.roles[i.argument] for p, i in described if i.argument is not None}
        self.function.overlaps = tuple(tuple(self.inputs[i] for i in group) for group in overlaps)
        self.primal_results = len(self.function.body.yields) * request.with_primal
        self.shadows: dict[Value, Shadow] = {}
        self.seeds: list[Value] = []
        self.first = Value(INT, "first")  # of the rows or columns that a batch fills
        self.entries = [self.function]
        self.callees: list[Function] = []
        self.polled: tuple[Polled, ...] = ()
        self.owns_shadows = request.new_shadows and not overlaps and settings.optimize
        self.uncleared: list[int] = []
        self.may_repeat = self.owns_shadows and not request.guarded and trace.interface.repeatable
        self.is_unguarded = False

    def stages(self) -> Iterator[str]:
        function, request, run = self.function, self.request, self.modes.run
        function.kept -= {p for p, role in self.roles.items() if not role.kept and not role.seeded}
        budgets = [op.args[0] for op in function.body.ops if op.code == "budget"]
        isolate_calls(function)
        run(function, [])
        yield "lowered"
        run(function, [*schedule.BEFORE, *schedule.WITH_FIXED_INPUTS * (not request.split)])
        yield "optimized"
        {"reverse": self.reverse, "forward": self.forward, "hvp": self.hvp}[request.method]()
        function.body.params = [*self.inputs, *self.shadows, *self.seeds]
        yield "differentiated"
        if request.matrix:
            function.body.params.append(self.first)
        elif not request.split:
            check_seeds_early(function)
        on_seeds = [self.use_sparsity] * request.matrix + [self.skip_zeroing] * self.owns_shadows
        threads = self.modes.settings.threads and self.modes.settings.optimize
        on_guards = [self.drop_guards] * (self.may_repeat and unguarding.can_drop_guards(function))
        batched = self.varying if request.width else None
        run(function, schedule.after(batched, on_seeds, threads, on_guards))
        call_blas(function)  # after the optimiser, which does not know what a product touches
        if self.is_unguarded:
            wanted = (
                p for p, shadow in self.shadows.items() if self.inputs[shadow.number] in self.active
            )
            unguarding.require_no_nan(function, wanted)
        if request.matrix:
            self.fill_matrix()
        if request.split:
            self.entries = list(split(function, self.primal_results))
        if request.width:
            self.batch(self.entries[-1])
        self.callees = self.modes.link(self.entries)
        for each in (*self.entries, *self.callees):
            place_pools(each)
        if threads:
            share_loops(self.entries, self.callees)
        self.supervise(budgets)
        if self.modes.settings.optimize:
            prefetch_frames(self.entries[0])
        yield "final"

    def supervise(self, budgets: list[Value]) -> None:
        self.polled = supervision.add_polls(self.entries, self.callees)
        for each in (*self.entries, *self.callees):
            supervision.reserve_tapes(each)
        if budgets and budgets[0] in self.inputs:
            supervision.enforce_budget(self.entries[0], budgets[0])

    def note_shadows(self, of: dict[Value, int], level: int) -> None:
        shadows = self.function.shadows
        self.shadows |= {shadows[p]: Shadow(n, level) for p, n in of.items() if p in shadows}

    @property
    def numbers(self) -> dict[Value, int]:
        return {param: number for number, param in enumerate(self.inputs)}

    def reverse(self) -> None:
        request, roles, at_risk = self.request, self.roles, None
        if request.split or request.matrix:
            at_risk = {p for p in self.inputs if p not in roles or roles[p].overwritten}
            at_risk = at_risk if request.split else set()
        unneeded = {param for param, role in roles.items() if not role.kept}
        self.modes.reverse(
            self.function, self.active, self.outputs, request.with_primal, unneeded, at_risk
        )
        self.note_shadows(self.numbers, 0)
        self.seeds = self.function.seeds

    def tangents(self) -> None:
        function = self.function
        self.modes.tangents(function, self.active, self.outputs, self.request.with_primal)
        self.note_shadows(self.numbers, 0)
        self.seeds = function.seeds
        for param, role in self.roles.items():
            function.kept -= {param} if not role.kept else set()
            function.kept -= {function.shadows.get(param)} if not role.seeded else set()

    def forward(self) -> None:
        self.tangents()
        self.modes.finish(self.function)

    def hvp(self) -> None:
        """The gradient of the slope along the tangents."""
        function, body = self.function, self.function.body
        self.tangents()
        tangents = {param: shadow.number for param, shadow in self.shadows.items()}
        body.yields = [Builder(body).load(y, ()) if y.is_buffer else y for y in body.yields]
        self.modes.run(function, schedule.BEFORE)
        outputs = list(range(len(body.yields)))
        self.modes.reverse(function, self.active, outputs, False, unit_seeds=True)
        self.note_shadows(self.numbers, 1)
        self.note_shadows(tangents, 2)

    def varying(self, function: Function | None = None) -> set[Value]:
        function = function or self.function
        sources = [param for param, shadow in self.shadows.items() if shadow.level < 2]
        return varying_values(
            function, (p for p in (*sources, *self.seeds) if p in function.params)
        )

    def of_active(self, level: int, scalars: list[Value]) -> list[Value]:
        """For each active input, its shadow of this level or the next of `scalars`."""
        shadows = {self.inputs[s.number]: p for p, s in self.shadows.items() if s.level == level}
        remaining = iter(scalars)
        return [shadows[p] if p.is_buffer else next(remaining) for p in self.active]

    def use_sparsity(self, function: Function) -> None:
        is_reverse = self.request.method == "reverse"
        seeds = self.seeds if is_reverse else self.of_active(0, self.seeds)
        sparsity.narrow_to_seeds(function, seeds, self.first, self.request.width)
        if is_reverse:
            sparsity.skip_idle_loops(function, self.varying())

    def skip_zeroing(self, function: Function) -> None:
        arrays = (param for param in self.active if param in function.shadows)
        self.uncleared = [self.inputs.index(x) for x in arrays if overwrite_shadow(function, x)]

    def drop_guards(self, function: Function) -> None:
        self.is_unguarded = unguarding.drop_guards(function)

    def fill_matrix(self) -> None:
        function, method, width = self.function, self.request.method, self.request.width
        yields = function.body.yields
        derivatives, yields[self.primal_results :] = yields[self.primal_results :], []
        if method == "reverse":
            results = [yields[place] for place in self.outputs]
            matrix.by_rows(function, results, self.of_active(0, derivatives), self.first, width)
        else:
            outputs = self.of_active(1, derivatives) if method == "hvp" else derivatives
            seeded, name = self.of_active(0, self.seeds), _MATRICES[method]
            matrix.by_columns(
                function, list(self.shadows), seeded, outputs, self.first, width, name
            )
        shared = {param for group in function.overlaps for param in group}
        matrix.allocate_within(
            function, {p: self.inputs[s.number] for p, s in self.shadows.items() if p not in shared}
        )
        self.shadows = {param: shadow for param, shadow in self.shadows.items() if param in shared}
        self.seeds = []

    def batch(self, entry: Function) -> None:
        request, varying = self.request, self.varying(entry)
        widen(entry, varying, request.width, padded(request.width))
        shared = {param for group in entry.overlaps for param in group}
        for param, shadow in self.shadows.items():
            is_callers = self.inputs[shadow.number] in self.active and not request.matrix
            form = "planes" if is_callers and param not in shared else "lanes"
            self.shadows[param] = shadow._replace(form=form if param in varying else "plain")
        apart, together = (
            [param for param, shadow in self.shadows.items() if shadow.form == form]
            for form in ("planes", "lanes")
        )
        if not request.matrix:
            planes.give_planes(entry, self.primal_results * (not request.split), request.width)
        planes.take_planes(entry, [*apart, *self.seeds], request.width)
        planes.take_lanes(entry, together)
        place_allocations(entry)


class _GpuCompilation(_Compilation):
    """The `callees` are kernels."""

    saved = 0

    def stages(self) -> Iterator[str]:
        function, request, run = self.function, self.request, self.modes.run
        in_kernel, optimize = request.target != "offload", self.modes.settings.optimize
        function.kept -= {p for p, role in self.roles.items() if not role.kept and not role.seeded}
        run(function, [])
        limits.require_no_python(function)
        yield "lowered"
        run(function, gpu_schedule.BEFORE if in_kernel else schedule.BEFORE)
        if in_kernel:
            limits.require_fit_for_a_thread(function, self.active, self.outputs)
            ownership.mark_ownership(function, request.rank)
        if in_kernel and optimize and request.method == "reverse" and not request.split:
            ownership.mark_undone_stores(function)
        yield "optimized"
        {"reverse": self.reverse, "forward": self.forward}[request.method]()
        function.body.params = [*self.inputs, *self.shadows, *self.seeds]
        yield "differentiated"
        if not request.split:
            check_seeds_early(function)
            function.name += f"_{_SUFFIXES[request.method]}"
        run(function, gpu_schedule.AFTER if in_kernel else gpu_schedule.ON_THE_HOST)
        launcher = Launcher()
        if not in_kernel:
            offload(function, launcher)
        if request.split:
            self.entries = list(split(function, self.primal_results))
        if request.target == "kernel":
            self.entries = kernels.launch_each(self.entries, launcher)
        elif in_kernel:
            self.saved = kernels.keep_tapes_locally(self.entries)
        self.callees = launcher.kernels
        yield "final"


def _compilation(trace: Trace, request: Request, *rest: Any) -> _Compilation:
    return (_Compilation if request.target == "cpu" else _GpuCompilation)(trace, request, *rest)


def show_ir(
    trace: Trace, request: Request, overlaps: Overlaps, settings: Settings, stage: str
) -> str:
    compilation = _compilation(trace, request, overlaps, settings)
    for reached in compilation.stages():
        if reached == stage:
            break
    return "\n".join(map(show, [*compilation.callees, *compilation.entries]))


def generate(trace: Trace, request: Request, overlaps: Overlaps, settings: Settings) -> Generated:
    compilation, name = _compilation(trace, request, overlaps, settings), trace.function.name
    for _ in compilation.stages():
        pass
    shadows = tuple(compilation.shadows.values())
    written = name, compilation.callees, compilation.entries, compilation.inputs, shadows
    if isinstance(compilation, _GpuCompilation):
        for kernel in compilation.callees if settings.verify else ():
            verify(kernel, after="the last stage")
        return emit_for_gpu(*written, compilation.saved)
    if not request.split:
        trace.function.name += f"_{(_MATRICES if request.matrix else _SUFFIXES)[request.method]}"
    for entry in compilation.entries if settings.verify else ():
        verify(entry, after="the last stage")
    lines = {note: None for each in (trace.function, *compilation.callees) for note in each.notes}
    generated = emit(*written, Notes(tuple(lines), polled=compilation.polled))
    return replace(generated, uncleared=tuple(compilation.uncleared))
