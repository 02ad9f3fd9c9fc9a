"""The entry points for a user's kernel, and for a function that one thread differentiates."""

from enzpy.gpu import limits, tapes
from enzpy.gpu.launching import Launcher
from enzpy.gpu.schedule import spell_out
from enzpy.gpu.tapes import Place
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Block, Const, Function, Slot, Value, const
from enzpy.ir.traverse import walk
from enzpy.ir.types import INT, BufferType

_WITHIN_A_CALL, _BETWEEN_PASSES = 1024, 32  # elements for a tape of unknown length
_TOO_LONG = (
    "this loop needs more than the {} elements of tape that one thread has here\n"
    "Give it a constant bound, or differentiate the whole launch with `autodiff`."
)


def _shared_slots(passes: list[Function]) -> frozenset[Slot]:
    if len(passes) == 1:
        return frozenset()
    forward, reverse = ({op.attrs.get("slot") for op in walk(x.body.ops)} for x in passes)
    return frozenset(slot for slot in forward & reverse if slot)


def launch_each(passes: list[Function], launcher: Launcher) -> list[Function]:
    """For each pass, a host function that launches it as the user did."""
    hosts, outliving = [], _shared_slots(passes)
    for thread in passes:
        b = Builder(Block(thread.params))
        threads = b.effect("thread_count").add_result(INT, "threads")
        sums = ["add"] * len(thread.body.yields)
        b.block.yields = launcher.launch(b, thread, threads, sums, outliving)
        hosts.append(Function(f"launch_{thread.name}", b.block))
    return hosts


def keep_tapes_locally(passes: list[Function]) -> int:
    """Returns how many values the first of two passes gives last, and the second takes last."""
    outliving, saved = _shared_slots(passes), dict[Slot, list[Value]]()
    for function in passes:
        limits.require_room(function)
        ahead, behind, places = Builder(), Builder(), {}
        spare = _BETWEEN_PASSES if outliving else _WITHIN_A_CALL
        for room in tapes.rooms_in(function, outliving):
            height = room.height(Builder(), lambda x: x if isinstance(x, Const) else None)
            is_bounded = isinstance(height, Const) and height.value <= max(spare, tapes.MOST_LOCAL)
            size = max(height.value, 1) if isinstance(height, Const) and is_bounded else spare
            earlier = [Value(x.type, x.name) for x in saved.get(room.slot, ())]
            size, is_stack = len(earlier[1:]) or size, room.is_stack or room.slot in outliving
            type_ = BufferType(room.element, 1)
            cells = ahead.alloc(
                type_, [const(size)], room.slot in outliving, room.name, space="local"
            )
            top = tapes.counter(ahead, earlier[0] if earlier else ZERO, f"{room.name}_top")
            is_stack &= room.ops[0].code != "alloc"
            places[room.slot] = Place(cells, (), top if is_stack else None, not is_bounded)
            for row, value in enumerate(earlier[1:]):
                ahead.store(cells, [const(row)], value)
            if earlier:
                saved[room.slot] = earlier
            elif room.slot in outliving:
                contents = (behind.load(cells, [const(row)]) for row in range(size))
                saved[room.slot] = [behind.load(top, ()), *contents]
        tapes.place_slots(function, places, _TOO_LONG.format(spare))
        function.body.ops = [*ahead.block.ops, *function.body.ops, *behind.block.ops]
        flat = [value for values in saved.values() for value in values]
        (function.body.yields if function is passes[0] else function.params).extend(flat)
        spell_out(function)
    return len(flat)
