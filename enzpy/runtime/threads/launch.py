"""`in_threads`: a kernel whose range is cut into parts when there is enough work in it."""

from collections.abc import Callable, Sequence
from functools import partial, wraps
from itertools import zip_longest
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from enzpy.runtime.batches import BatchType, alignment, spread_to
from enzpy.runtime.kernel import Kernel
from enzpy.runtime.primitive import Primitive, call_c
from enzpy.runtime.slots import I1, I64, WORDS, SlotWriter, of_header, of_team
from enzpy.runtime.threads import copies
from enzpy.runtime.threads.plan import COMBINERS, STARTS, TRIPS_PER_SEAM, Plan, run_uncompiled
from enzpy.runtime.workspace import FIRST_PART, GRAIN, OWNER, RUN_PARTS, THREADS

_ON_NUMBERS = {"add": ("add", "fadd"), "mul": ("mul", "fmul"), "and": ("and_",), "or": ("or_",)}


def in_threads(**options: Any) -> Callable[[Kernel], Primitive]:
    """Calling the result does what calling the kernel does. `Plan` describes the options."""
    plan = Plan(**options)

    def decorate(kernel: Kernel) -> Primitive:
        def compiled(kinds: Sequence[Any]) -> Any:
            from enzpy.runtime.compiler import compile_inner

            return compile_inner(kernel, *map(types.unliteral, kinds))

        def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
            return _Launch(context, builder.module, plan, kernel, compiled(signature.args)).call(
                builder, args
            )

        python = wraps(kernel.function)(partial(run_uncompiled, kernel, plan))
        return Primitive(python, lambda *kinds: compiled(kinds).signature.return_type, lower)

    return decorate


def _least(b: Any, *values: Any) -> Any:
    first, *others = values
    return call_c(b, "llvm.smin.i64", I64, [first, _least(b, *others)]) if others else first


def _define_count(context: Any, module: Any) -> Any:
    """`count(ws, work, most)`: how many parts to make, or 0 if Python has raised."""
    kind = ir.FunctionType(I64, [I64] * 3)
    count = cgutils.get_or_insert_function(module, kind, "enzpy_count_parts")
    if count.is_declaration:
        count.linkage = "linkonce_odr"
        count.attributes.add("noinline")
        b, (ws, work, most) = ir.IRBuilder(count.append_basic_block()), count.args
        with b.if_then(cgutils.is_null(b, of_header(b, ws, THREADS))):
            python = context.get_python_api(b)
            gil = python.gil_ensure()
            owner = b.inttoptr(of_header(b, ws, OWNER), python.pyobj)
            result = python.call_method(owner, "ask_for_threads")
            python.decref(result)
            python.gil_release(gil)
            with b.if_then(cgutils.is_null(b, result)):
                b.ret(I64(0))
        parts = _least(b, b.sdiv(work, of_header(b, ws, GRAIN)), most, of_header(b, ws, THREADS))
        b.ret(call_c(b, "llvm.smax.i64", I64, [parts, I64(1)]))
    return count


class _Launch:
    """Writes one call, and the two functions that it needs for more than one part."""

    def __init__(self, context: Any, module: Any, plan: Plan, kernel: Kernel, callee: Any) -> None:
        self.context, self.module, self.plan, self.callee = context, module, plan, callee
        self.names, self.kinds = kernel.parameters, callee.signature.args
        self.returned, self.is_separate = callee.signature.return_type, kernel.separate
        values = ir.LiteralStructType([context.get_value_type(kind) for kind in self.kinds])
        self.result_type = context.get_value_type(self.returned)
        # The arguments, the count of parts, where their results go, and which arrays are copied.
        flags = [I1] * len(plan.copies)
        self.job_type = ir.LiteralStructType([values, I64, self.result_type.as_pointer(), *flags])

    def kind(self, name: str) -> Any:
        return self.kinds[self.names.index(name)]

    def call_kernel(self, b: Any, args: Sequence[Any], inline: bool = False) -> Any:
        function = self.context.declare_function(self.module, self.callee.fndesc)
        hints = ["alwaysinline"] * inline
        return self.checked(b, function, self.returned, self.kinds, args, hints)

    def call(self, b: Any, args: Sequence[Any]) -> Any:
        context, ws = self.context, args[0]
        context.add_linking_libs([self.callee.library])
        parts = self.parts(b, *args[:4])
        if self.plan.pushes is not None:
            top = SlotWriter(context, b, ws, I64(self.plan.pushes)).push(I64(8))
            b.store(parts, b.bitcast(top, WORDS))
        result = cgutils.alloca_once(b, self.result_type)
        with b.if_else(b.icmp_signed("==", parts, I64(1)), likely=True) as (one, several):
            with one:
                b.store(self.call_kernel(b, args, inline=not self.is_separate), result)
            with several:
                kinds = (types.int64, *self.kinds)
                launch = self.define("launch", self.returned, kinds, self.write_launch)
                b.store(self.checked(b, launch, self.returned, kinds, [parts, *args]), result)
        return b.load(result)

    def parts(self, b: Any, ws: Any, cost: Any, first: Any, stop: Any) -> Any:
        if self.plan.pops is not None:
            top = SlotWriter(self.context, b, ws, I64(self.plan.pops)).pop(I64(8))
            return b.load(b.bitcast(top, WORDS))
        trips, grain = b.sub(stop, first), of_header(b, ws, GRAIN)
        work, parts = b.mul(cost, trips), cgutils.alloca_once_value(b, I64(1))
        is_large = b.icmp_signed(">=", work, b.shl(grain, I64(1)))
        with b.if_then(b.and_(is_large, cgutils.is_not_null(b, grain)), likely=False):
            most = b.sdiv(trips, I64(TRIPS_PER_SEAM * self.plan.seam or 1))
            b.store(b.call(_define_count(self.context, self.module), [ws, work, most]), parts)
            with b.if_then(cgutils.is_null(b, b.load(parts)), likely=False):
                self.context.call_conv.return_exc(b)
        return b.load(parts)

    def define(self, role: str, returned: Any, kinds: Sequence[Any], write: Any) -> Any:
        convention = self.context.call_conv
        kind, name = convention.get_function_type(returned, kinds), self.callee.fndesc.mangled_name
        function = cgutils.get_or_insert_function(self.module, kind, f"{name}.{role}")
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            function.attributes.add("noinline")
            function.attributes.add("optnone")  # it runs once for much work
            b = ir.IRBuilder(function.append_basic_block())
            result = write(b, *convention.decode_arguments(b, kinds, function))
            convention.return_value(b, self.context.get_return_value(b, returned, result))
        return function

    def checked(self, b: Any, *call: Any) -> Any:
        status, result = self.context.call_conv.call_function(b, *call)
        with b.if_then(status.is_error, likely=False):
            self.context.call_conv.return_status_propagate(b, status)
        return result

    def unpacked(self, b: Any, result: Any) -> list[Any]:
        count = len(self.plan.reductions)
        return [result] if count == 1 else [b.extract_value(result, n) for n in range(count)]

    def packed(self, b: Any, values: Sequence[Any]) -> Any:
        if len(values) == 1:
            return values[0]
        return (
            self.context.make_tuple(b, self.returned, values) if values else self.result_type(None)
        )

    def workspace(self, b: Any, ws: Any, part: Any) -> Any:
        return of_team(b, ws, b.add(part, I64(FIRST_PART)))

    def write_launch(self, b: Any, parts: Any, *args: Any) -> Any:
        from enzpy.runtime.threads.pool import RUN

        plan, context, given = self.plan, self.context, dict(zip(self.names, args, strict=True))
        ws, cost, first, stop = args[:4]
        work, together = b.mul(cost, b.sub(stop, first)), b.icmp_signed(">", cost, I64(0))
        copied = dict.fromkeys([*plan.copies, *plan.atomic], I1(0))
        for name in plan.copies:
            size = context.make_array(self.kind(name))(context, b, given[name]).nitems
            copied[name] = b.icmp_signed("<=", size, b.sdiv(work, b.mul(parts, parts)))
        for name, is_copied in copied.items():
            pays = b.icmp_signed(">=", parts, I64(plan.atomic_from))
            together = b.and_(together, b.or_(is_copied, b.and_(pays, I1(name in plan.atomic))))
        flags = {flag: b.and_(together, b.not_(copied[name])) for name, flag in plan.atomic.items()}
        copied = {name: b.and_(together, copied[name]) for name in plan.copies}
        results = b.alloca(self.result_type, b.add(parts, I64(1)))
        values = cgutils.make_anonymous_struct(b, list((given | flags).values()))
        fields = [values, parts, results, *copied.values()]
        job = cgutils.alloca_once_value(b, cgutils.make_anonymous_struct(b, fields))
        job, kinds = b.ptrtoint(job, I64), (types.int64, types.int64)
        task = self.define("task", types.int64, kinds, self.write_task)
        run = b.inttoptr(of_team(b, ws, I64(RUN_PARTS)), RUN.as_pointer())
        error = b.bitcast(b.function.args[1], WORDS)
        status = b.call(run, [error, b.ptrtoint(task, I64), job, parts, together])
        with b.if_then(cgutils.is_not_null(b, status)):
            b.ret(status)
        if plan.seam:
            self.checked(b, task, types.int64, kinds, [job, parts])
        for name, slot in plan.copies.items():
            with b.if_then(copied[name]), cgutils.for_range(b, parts, I64(1)) as loop:
                own = SlotWriter(context, b, self.workspace(b, ws, loop.index), I64(slot))
                copies.add_back(own, self.kind(name), given[name])
        with cgutils.for_range(b, b.add(parts, I64(min(plan.seam, 1))), I64(1)) as loop:
            sides = [self.unpacked(b, b.load(b.gep(results, [n]))) for n in (I64(0), loop.index)]
            pairs = zip(plan.reductions, *sides, strict=True)
            b.store(self.packed(b, [self.combined(b, *pair) for pair in pairs]), results)
        return b.load(results)

    def combined(self, b: Any, name: str, *pair: Any) -> Any:
        how, kind = self.plan.reductions[name], self.kind(name)
        if how not in _ON_NUMBERS:
            return COMBINERS[how].lower(self.context, b, kind(kind, kind), pair)
        return getattr(b, _ON_NUMBERS[how][isinstance(kind, types.Float | BatchType)])(*pair)

    def write_task(self, b: Any, job: Any, part: Any) -> Any:
        """As `Plan.stretches` and `run_uncompiled` do for one part."""
        plan, context, one = self.plan, self.context, I64(1)
        whole = b.load(b.inttoptr(job, self.job_type.as_pointer()))
        values, parts, results, *copied = cgutils.unpack_tuple(b, whole)
        given = dict(zip(self.names, cgutils.unpack_tuple(b, values), strict=True))
        ws, cost, first, stop = (given.pop(name) for name in self.names[:4])
        is_seams, is_first = b.icmp_signed("==", part, parts), cgutils.is_null(b, part)
        ws = self.workspace(b, ws, b.urem(part, parts))
        own_arrays = (plan.copies | plan.scratch).items()
        for (name, slot), is_copied in zip_longest(own_arrays, copied, fillvalue=I1(1)):
            chosen = cgutils.alloca_once_value(b, given[name])
            with b.if_then(b.and_(is_copied, b.not_(b.or_(is_first, is_seams)))):
                own = SlotWriter(context, b, ws, I64(slot))
                b.store(copies.zeros_like(own, self.kind(name), given[name]), chosen)
            given[name] = b.load(chosen)
        for name, how in plan.reductions.items():
            if how in STARTS:
                kind, vector = self.kind(name), given[name].type
                start = context.get_constant(getattr(kind, "element", kind), STARTS[how])
                start = spread_to(b, start, vector) if alignment(kind) else start
                given[name] = b.select(is_first, given[name], start)
        result = cgutils.alloca_once_value(b, self.packed(b, [given[n] for n in plan.reductions]))
        count, chunks = b.select(is_seams, parts, I64(plan.rounds)), b.mul(parts, I64(plan.rounds))
        with cgutils.for_range(b, count) as loop:
            turn = b.sub(b.sub(count, one), loop.index) if plan.descending else loop.index
            chunk = b.select(is_seams, turn, b.add(part, b.mul(turn, parts)))
            low, high = (
                b.add(first, b.sdiv(b.mul(b.sub(stop, first), k), chunks))
                for k in (chunk, b.add(chunk, one))
            )
            past_seam = b.add(low, I64(plan.seam))
            ends = b.select(is_seams, low, past_seam), b.select(is_seams, past_seam, high)
            given.update(zip(plan.reductions, self.unpacked(b, b.load(result)), strict=True))
            b.store(self.call_kernel(b, [ws, cost, *ends, *given.values()]), result)
        b.store(b.load(result), b.gep(results, [part]))
        return I64(0)
