"""Lets a reverse loop redo each forward iteration just before reversing it, and tape nothing.

That is worth its cost for a plain reduction, and for a nest such as a pair sum, whose tape would
be far larger than the data that it reads.
"""

from enzpy.derive.fusion import merge
from enzpy.derive.reloading import Reloading, Snapshot
from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, Const, For, Loop, Op, Value, While
from enzpy.ir.traverse import captured, clone, defined_in, merge_inputs, substitute, walk


def replay_loops(reloading: Reloading) -> list[Block]:
    """Returns the bodies of the replayed loops, which now hold both sweeps."""
    nesting = reloading.nesting
    chosen: list[tuple[For, For, set[Op], list[Snapshot]]] = []
    covered: set[Op] = set()
    for reverse in nesting.order:
        forward = reverse.attrs.get("mirror")
        if (
            isinstance(forward, For)
            and isinstance(reverse, For)
            and forward in nesting.order
            and reverse not in covered
        ):
            needed = _slice(forward, reverse, reloading)
            snapshots = _snapshots_if_worthwhile(forward, needed, reloading) if needed else None
            if needed and snapshots is not None:
                chosen.append((forward, reverse, needed, snapshots))
                covered.update(walk([reverse]))
    snapshots = list(dict.fromkeys(snapshot for *_, taken in chosen for snapshot in taken))
    # Asked first, as the analyses do not follow edits.
    lost = {load for each in snapshots for load in each.loads if not reloading.is_intact(load)}
    twins = {
        load: beside[-1]
        for snapshot in snapshots
        for load, beside in reloading.take(snapshot).items()
        if load in lost
    }
    return [
        _replay(forward, reverse, needed, twins, reloading)
        for forward, reverse, needed, _ in chosen
    ]


def _slice(forward: For, reverse: For, reloading: Reloading) -> set[Op] | None:
    """The operations of one iteration that its reverse needs, if no other iteration matters."""
    inside, aliases = defined_in([forward]) - set(forward.results), reloading.aliases
    if any(op.code in ("python", "apply", "native", "push_frame") for op in walk([forward])):
        return None
    writes = [op for op in walk(forward.body.ops) if op.code in opcodes.WRITES]
    pending: list[Value | Op] = list(captured(reverse.body))
    ops: set[Op] = set()
    seen: set[Value] = {forward.counter}
    while pending:
        item = pending.pop()
        if isinstance(item, Value):
            if item in inside and item not in seen:
                seen.add(item)
                assert item.op is not None
                if item.op is forward or item.op.code == "new_id":
                    return None
                pending += [item.op, *(merge_inputs(item) or ())]
        elif item is not forward and item not in ops:
            ops.add(item)
            pending += [
                reloading.nesting.owner[reloading.nesting.block_of[item]],
                *item.args[: 2 if item.blocks else None],
            ]
            if isinstance(item, While):
                pending.append(item.carried[0])
            if item.code == "load" and item.args[0] in inside:
                if not inside.issuperset(aliases.roots(item.args[0])):
                    return None
                pending += [op for op in writes if aliases.may_alias(op.args[0], item.args[0])]
            elif item.code in opcodes.WRITES and not inside.issuperset(aliases.roots(item.args[0])):
                return None
    return ops


def _snapshots_if_worthwhile(
    forward: For, needed: set[Op], reloading: Reloading
) -> list[Snapshot] | None:
    nesting, inside = reloading.nesting, defined_in([forward])
    outer = len(nesting.loops(forward))

    def long_loops(loops: tuple[Loop, ...]) -> list[Loop]:
        return [
            loop
            for loop in loops[outer:]
            if not isinstance(loop.stop, Const) or loop.stop.value > 16
        ]

    dear = [
        op
        for op in needed
        if (op.blocks and op.results) or opcodes.cost(op) >= 4 or op.code in opcodes.WRITES
    ]
    if not dear or any(isinstance(op, While) or "product" in op.attrs for op in needed):
        return None
    loads = [
        op
        for op in nesting.order
        if op in needed and op.code == "load" and op.args[0] not in inside
    ]
    tape_rank = max(len(long_loops(nesting.loops(op))) for op in dear)
    data_rank = max(
        (
            sum(bool(long_loops(nesting.loops_of(i))) for i in opcodes.indices(load))
            for load in loads
        ),
        default=1,
    )
    overwritten = [load for load in loads if not reloading.is_intact(load)]
    if tape_rank > max(data_rank, 1):
        snapshots = [reloading.snapshot_for(load) for load in overwritten]
        ahead = [s for s in snapshots if s is not None and forward not in nesting.loops(s.nest)]
        return ahead if len(ahead) == len(snapshots) else None
    if "array" in forward.attrs and not any(op.blocks for op in needed):
        return None
    is_reduction = inside.issuperset(reloading.aliases.written([forward]))
    at_top = nesting.block_of[(reloading.path(forward) or [forward])[0]] is nesting.root
    return [] if is_reduction and at_top and not overwritten else None


def _replay(
    forward: For, reverse: For, needed: set[Op], twins: dict[Op, Op], reloading: Reloading
) -> Block:
    mapping: dict[Value, Value] = {}
    copies: dict[Op, Op] = {}
    again = clone(forward, mapping, copies)
    assert isinstance(again, For)
    again.attrs["descending"] = reverse.descending
    # The copy must have no effects. What the reverse does not need of the rest is dead code.
    effects = {
        copy
        for op, copy in copies.items()
        if op not in needed and op.code in (*opcodes.WRITES, *opcodes.OBSERVABLE)
    }
    for op in walk([again]):
        for block in op.blocks:
            block.ops = [inner for inner in block.ops if inner not in effects]
    from_snapshots = {
        copies[load].result: copies[twin].result for load, twin in twins.items() if twin in copies
    }
    substitute([again], from_snapshots)
    substitute(
        reverse.body.ops,
        {
            old: from_snapshots.get(new, new)
            for old, new in mapping.items()
            if old not in forward.results
        },
    )
    for op in walk(reverse.body.ops):
        if op.attrs.get("mirror") in copies:
            op.attrs["mirror"] = copies[op.attrs["mirror"]]
    ops = reloading.nesting.block_of[reverse].ops
    ops[ops.index(reverse)] = again
    merge(again, reverse, reloading.joint)
    again.attrs["replayed"] = True
    return again.body
