"""Fetches the memory of a tape's next frame while the rows of this step are computed.

A tape outgrows the cache, so the copy that fills a frame would otherwise only wait for memory.
"""

from collections.abc import Iterator

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import For, Function, If, Loop, Op
from enzpy.ir.traverse import walk
from enzpy.ir.types import holds_floats

_MOST_FRAMES = 4


def prefetch_frames(function: Function) -> None:
    for loop in [op for op in walk(function.body.ops) if isinstance(op, Loop)]:
        ops = loop.body.ops
        frames = [op for op in ops if op.code == "push_frame" and len(op.args) > 1][:_MOST_FRAMES]
        for rows in _busiest(ops[ops.index(frames[-1]) :] if frames else []):
            b = Builder(position=rows.position)
            row, count = b("sub", rows.counter, rows.start), b("sub", rows.stop, rows.start)
            for frame in frames:
                args = frame.result, row, count
                b.effect("native", *args, function="prefetch_next", writes=(), texts=())
            rows.body.ops[:0] = b.block.ops


def _busiest(ops: list[Op]) -> Iterator[For]:
    """The loop over rows that computes most, on each side of a branch."""
    op = max(ops, key=_arithmetic, default=None)
    if isinstance(op, If):
        for arm in op.blocks:
            yield from _busiest(arm.ops)
    elif isinstance(op, For) and _arithmetic(op):
        yield op


def _arithmetic(nest: Op) -> int:
    """In its inner loops."""
    inner = walk(op for block in nest.blocks for op in block.ops if isinstance(op, Loop))
    return sum(op.code != "load" and any(holds_floats(x.type) for x in op.results) for op in inner)
