"""The verifier, the printer and the solvers under the passes."""

import itertools
import random

import pytest

from enzpy.analysis.linear import infeasible
from enzpy.derive.mincut import SINK, SOURCE, Network
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Block, Function, Value, const
from enzpy.ir.printer import show
from enzpy.ir.types import FLOAT, INT
from enzpy.ir.verifier import InvalidIR, verify


def powers():
    x, n = Value(FLOAT, "x"), Value(INT, "n")
    b = Builder(Block([x, n]))
    loop = b.for_loop(ZERO, n, name="i")
    param, result = loop.carry(const(1, FLOAT), "p")
    with b.inside(loop.body):
        loop.set_next(param, b("mul", param, x))
    b.block.yields = [result]
    return Function("powers", b.block), loop


def test_the_printer_shows_structure_and_types():
    function, _ = powers()
    verify(function)
    assert show(function) == (
        "function powers(%x: float64, %n: int64):\n"
        "  %p: float64 = for(0, %n, 1.0) with %i: int64, %p.1: float64\n"
        "    %0: float64 = mul(%p.1, %x)\n"
        "    yield %0\n"
        "  yield %p\n"
    )


def test_the_verifier_rejects_a_value_out_of_scope():
    function, loop = powers()
    function.body.yields = loop.body.yields
    with pytest.raises(InvalidIR, match="not in scope"):
        verify(function)


def test_the_verifier_rejects_mixed_types():
    function, loop = powers()
    loop.body.ops[0].args[1] = loop.counter
    with pytest.raises(InvalidIR, match="wrong types"):
        verify(function)


def test_inequalities_are_never_called_infeasible_when_they_have_a_solution():
    rng, proved = random.Random(0), 0
    box = [{name: sign, None: 3} for name in "xyz" for sign in (1, -1)]
    for _ in range(300):
        drawn = [{name: rng.randint(-3, 3) for name in ("x", "y", "z", None)} for _ in range(4)]
        system = [{name: k for name, k in form.items() if k} for form in drawn]
        solvable = any(
            all(f["x"] * x + f["y"] * y + f["z"] * z + f[None] >= 0 for f in drawn)
            for x, y, z in itertools.product(range(-3, 4), repeat=3)
        )
        found = infeasible(system + box)
        assert not (found and solvable)
        proved += found
    assert proved > 15


def test_the_cut_is_as_cheap_as_any():
    rng = random.Random(0)
    for _ in range(100):
        pairs = itertools.combinations([SOURCE, *range(6), SINK], 2)
        edges = {pair: rng.randint(1, 9) for pair in pairs if rng.random() < 0.5}
        network = Network()
        for (tail, head), capacity in edges.items():
            network.connect(tail, head, capacity)

        def cost(side, edges=edges):
            return sum(k for (tail, head), k in edges.items() if tail not in side and head in side)

        sides = ({SINK, *some} for n in range(7) for some in itertools.combinations(range(6), n))
        assert cost(network.sink_side()) == min(map(cost, sides))
