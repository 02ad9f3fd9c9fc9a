"""Puts a program through the usual checks with its loops checkpointed, or under a budget."""

import random
from contextlib import contextmanager
from unittest import mock

from enzpy.derive import modes
from enzpy.derive.checkpoints import marks
from enzpy.ir.nodes import ZERO, Loop, Op, const
from enzpy.ir.traverse import walk

REFUSAL = "checkpointing a loop that writes to"


@contextmanager
def marking_loops(seed):
    chooser = random.Random(seed)

    def prepare(function):
        if chooser.random() < 0.2:
            function.body.ops.insert(0, Op("budget", [const(chooser.choice([100, 1000]))]))
        for op in list(walk(function.body.ops)):
            if isinstance(op, Loop) and chooser.random() < (0.1 if "array" in op.attrs else 0.7):
                count = const(chooser.randint(1, 3))
                op.body.ops.insert(0, Op("checkpoint", [op.counter, count, ZERO], op.position))
        marks.prepare_marks(function)

    with (
        mock.patch.object(modes, "prepare_marks", prepare),
        mock.patch.object(marks, "_SHORTEST_BLOCK", 2),
        mock.patch.object(marks, "_BYTES_PER_STEP", 2**20),
        mock.patch.object(marks, "_has_long_steps", lambda loop: chooser.random() < 0.7),
    ):
        yield
