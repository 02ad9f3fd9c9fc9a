"""A program of objects from a seed."""

from ..choices import Choices
from ..generate import Inputs, tidy
from ..program import Program
from ..scope import Int
from . import kinds
from .checksums import return_everything
from .control import branch, loop
from .expressions import fresh
from .functions import FEATURES
from .kinds import ARRAY, FLOAT, FLOATS, dict_of, list_of, table_of
from .scope import ObjectModule, ObjectScope
from .screen import is_sound, sharing_matters
from .statements import statement

# A program keeps to one or two of these, so that its objects meet, and a refusal hides little.
_THEMES = [
    (6, FLOATS),
    (3, kinds.ROWS),
    (3, list_of(ARRAY)),
    (2, list_of(kinds.PAIR)),
    (1, list_of(kinds.TAGGED)),
    (2, list_of(kinds.VEC)),
    (1, list_of(kinds.SAMPLE)),
    (3, list_of(kinds.CELL)),
    (2, list_of(kinds.BODY)),
    (1, list_of(kinds.TRACK)),
    (1, kinds.VEC),
    (1, kinds.SAMPLE),
    (2, kinds.CELL),
    (2, kinds.BODY),
    (2, kinds.TRACK),
    (2, dict_of(FLOAT)),
    (1, dict_of(ARRAY)),
    (1, dict_of(FLOATS)),
    (3, table_of(FLOAT)),
    (1, table_of(ARRAY)),
    (1, table_of(FLOATS)),
]


def _arguments(s):
    inputs, size = Inputs(s.choose), s.module.size
    inputs.coarse = False
    if s.choose.chance(0.12):
        inputs.overlapping_vectors(size)
    else:
        inputs.vector("x", size)
        inputs.vector("y", size)
    for name in "ab":
        inputs.scalar(name, *inputs.floats(1))
    for name, kind in (("x", ARRAY), ("a", FLOAT), ("y", ARRAY), ("b", FLOAT)):
        s.bind(kind, name)
    for name, number in (("n", s.choose.integer(2, 4)), ("steps", s.choose.one_of(0, 1, 2, 3, 4))):
        inputs.scalar(name, number)
        s.ints.append(Int(name, number, number))
    return inputs


def _body(s, themes):
    for theme in themes:
        inner = [kind for kind in theme.parts() if kind != FLOAT and s.choose.chance(0.5)]
        for kind in [*inner, *[theme] * (1 if len(themes) > 1 else s.choose.integer(1, 2))]:
            s.declare(kind, fresh(s, kind))
    parts = [FEATURES[feature] for feature in s.module.features]
    parts += [loop, s.choose.one_of(branch, statement), *[statement] * s.choose.integer(0, 3)]
    for part in s.choose.shuffled(parts):
        part(s)
    return_everything(s)


def _draft(seed, choose, themes, features):
    held = [kind for theme in themes for kind in theme.within() if kind != FLOAT]
    module = ObjectModule(choose, size=choose.integer(2, 3), kinds=held, features=features)
    s = ObjectScope(module)
    s.returns = choose.one_of(*[((),)] * 5, ((), (module.size,)))
    inputs = _arguments(s)
    _body(s, themes)
    signature = f"def f({', '.join(argument.name for argument in inputs.arguments)}):"
    code = "\n".join([*module.definitions, signature, *s.lines])
    source = tidy("\n".join([*kinds.preamble(code), code]))
    return Program(seed, source, tuple(inputs.arguments), inputs.memory, s.returns, objects=True)


def generate(seed):
    # Chosen once, or the screen would favour the themes whose drafts pass it most often.
    choose = Choices(f"objects {seed}")
    themes = [choose.weighted(_THEMES) for _ in range(choose.one_of(1, 1, 2))]
    features = [feature for feature in FEATURES if choose.chance(0.3)][:2]
    must_share = choose.chance(0.8)
    while True:
        program = _draft(seed, choose, themes, features)
        if is_sound(program) and (not must_share or sharing_matters(program)):
            return program
