"""The shortest paths for repeated calls: guards, shadows and the call, in one generated function.

A launcher takes `f` and its arguments. It returns None, having done nothing, for any call that is
not plain; the general path then makes that call, or explains what is wrong with it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from enzpy.api.arguments import values_of
from enzpy.api.blueprints import Blueprint, Intricate
from enzpy.api.dispatch import Specialization
from enzpy.api.guards import GuardWriter
from enzpy.api.results import scalar_class
from enzpy.data.kinds import ArrayKind, Path, ScalarKind, is_complex
from enzpy.data.overlap import overlap_groups
from enzpy.interface import Constant
from enzpy.marks.annotations import Annotation, Const, MixedDuplicated

Launcher = Callable[[Any, Sequence[Any]], Any]
_DIRECT = frozenset(["item", "entry", "field"])
# NumPy's flags that a shadow must have: writable, aligned, and in its primal's order.
_SHADOW_FLAGS = {"C": 0x501, "F": 0x502, "A": 0x400}


def _gives_a_number(code: Specialization) -> bool:
    result = code.interface.result
    is_direct = () in code.executables and not code.interface.objects and not code.scattered
    return is_direct and isinstance(result, ScalarKind | Constant) and not is_complex(result)


def _is_plain(code: Specialization) -> bool:
    """Whether each active argument is one real number or one real array."""
    return (
        _gives_a_number(code)
        and len(code.sources) == sum(role.active for role in code.request.roles)
        and all(len(given.path) == 1 for given in code.inputs if given.active)
    )


class _Writer:
    def __init__(self, code: Specialization, f: Any, values: Sequence[Any]) -> None:
        self.code, self.executable = code, code.executables[()]
        self.guards = GuardWriter(code.interface, f, values)
        self.constant, self.lines = self.guards.constant, self.guards.lines
        self.inputs = self.guards.inputs

    def kind(self, number: int) -> ArrayKind:
        kind = self.code.inputs[number].kind
        assert isinstance(kind, ArrayKind)
        return kind

    def require_apart(self, arrays: list[str]) -> None:
        self.lines.append(f"if {self.constant(overlap_groups)}([{', '.join(arrays)}]): return None")

    def zero_shadows(self, numbers: list[int]) -> None:
        for number in numbers:
            kind = self.kind(number)
            # NumPy is quicker with a bare length, and without a dtype to look at.
            shape = ("len({})" if kind.rank == 1 else "{}.shape").format(self.inputs[number])
            dtype = f", {self.constant(np.dtype(kind.dtype))}" * (kind.dtype != "float64")
            options = dtype + ", order='F'" * (kind.layout == "F")
            make = np.empty if number in self.executable.generated.uncleared else np.zeros
            self.lines.append(f"d{number} = {self.constant(make)}({shape}{options})")

    @property
    def has_derivative(self) -> bool:
        result = self.code.interface.result
        is_float = isinstance(result, ScalarKind) and result.dtype.startswith("float")
        return is_float and self.code.request.seeded != "none"

    def scalar_tangents(self) -> list[str]:
        numbers = [n for n, i in enumerate(self.code.inputs) if i.active and not i.is_array]
        for number in numbers:
            self.lines += [
                f"d{number} = given[{self.code.inputs[number].argument}].dval",
                f"if type(d{number}) is not type({self.inputs[number]}): return None",
            ]
        return [f"d{number}" for number in numbers]

    def run(self, derivatives: list[str]) -> None:
        executable, constant = self.executable, self.constant
        passed = ", ".join(["workspace.handle", *self.inputs, *derivatives])
        self.lines += [
            f"try: workspace = {constant(executable.spare)}.pop()",  # `check_out`, less its frame
            f"except IndexError: workspace = {constant(executable.new_workspace)}()",
            f"try: flat = {constant(executable.entries[0])}({passed})",
            "except BaseException: workspace.free(); raise",
            f"{constant(executable.check_in)}(workspace)",
        ]

    def call(self, tangents: list[str] | None = None) -> tuple[str, dict[Path, str]]:
        """Expressions for the value, and for each active scalar's derivative."""
        code, executable, constant = self.code, self.executable, self.constant
        result, value, seeds = code.interface.result, "flat[0]", []
        if isinstance(result, ScalarKind):
            value = f"{constant(scalar_class(result))}(flat[0])"
            if self.has_derivative:
                seeds = [constant(np.dtype(result.dtype).type(1))]
        elif isinstance(result, Constant):
            value = constant(result.value)
        seeds = seeds if tangents is None else tangents
        shadows = [f"d{number}" for number in executable.generated.shadowed]
        self.run([*shadows, *seeds])
        scalars = [(i.path, i.kind) for i in code.inputs if i.active and not i.is_array]
        first = code.request.with_primal and isinstance(result, ScalarKind)
        return value, {
            path: f"{constant(scalar_class(kind))}(flat[{place}])"
            for place, (path, kind) in enumerate(scalars, start=first)
            if isinstance(kind, ScalarKind)
        }


def takes_directly(code: Specialization) -> bool:
    """Whether each active input is a part of an argument, and not made from its parts."""
    active = (given for given in code.inputs if given.active)
    return all(action in _DIRECT for given in active for action, _ in given.path[1:])


def for_gradient(
    code: Specialization, f: Any, args: Sequence[Any], places: tuple[int, ...], single: bool
) -> Launcher | None:
    """A launcher for `grad` or `value_and_grad`."""
    if (places, single) not in code.launchers and _gives_a_number(code) and takes_directly(code):
        code.launchers[places, single] = None
        writer = _Writer(code, f, args)
        if code.written:
            writer.require_apart([writer.inputs[number] for number in code.arrays])
        checks = len(writer.lines)
        writer.zero_shadows(list(writer.executable.generated.shadowed))
        for number in code.written:
            if code.inputs[number].argument is not None:
                if writer.kind(number).layout == "A" or not writer.kind(number).writable:
                    return None
                writer.inputs[number] += ".copy('K')"
        value, derivatives = writer.call()
        derivatives |= {code.inputs[number].path: f"d{number}" for number in code.active_arrays}
        try:
            found = [_shaped(writer, checks, place, args[place], derivatives) for place in places]
        except Intricate:
            return None
        gradient = found[0] if single else _tuple(found)
        ending = f"return {value}, {gradient}" if code.request.with_primal else f"return {gradient}"
        code.launchers[places, single] = writer.guards.function([ending])
    return code.launchers.get((places, single))


def _shaped(
    writer: _Writer, checks: int, place: int, sample: Any, derivatives: dict[Path, str]
) -> str:
    """The gradient of one argument. What that has to check goes ahead of line `checks`."""
    own = {path[1:]: x for path, x in derivatives.items() if path[0][1] == place}
    if () in own:
        return own[()]
    first = len(writer.lines)
    found = Blueprint(writer.guards, own).expression(f"args[{place}]", sample)
    writer.lines[checks:] = [*writer.lines[first:], *writer.lines[checks:first]]
    return found


def for_autodiff(
    code: Specialization, f: Any, args: Sequence[Any], values: Sequence[Any]
) -> Launcher | None:
    """A launcher for `autodiff` with no seed, for arguments annotated by the classes of `args`."""
    classes = tuple(map(type, args))
    if classes not in code.launchers and _is_plain(code) and MixedDuplicated not in classes:
        writer = _Writer(code, f, values)
        unwrapped = [
            f"given[{n}]" + ".val" * issubclass(c, Annotation) for n, c in enumerate(classes)
        ]
        writer.lines.insert(0, f"given = args; args = {_tuple(unwrapped)}")
        for number in code.active_arrays:
            kind, shadow = writer.kind(number), f"d{number}"
            flags = _SHADOW_FLAGS[kind.layout]
            writer.lines += [
                f"{shadow} = given[{code.inputs[number].argument}].dval",
                f"if type({shadow}) is not {writer.constant(np.ndarray)}: return None",
                f"if {shadow}.dtype is not {writer.constant(np.dtype(kind.dtype))}: return None",
                f"if {shadow}.shape != {writer.inputs[number]}.shape: return None",
                f"if {shadow}.flags.num & {flags} != {flags}: return None",
            ]
        writer.require_apart(
            [writer.inputs[n] for n in code.arrays] + [f"d{n}" for n in code.active_arrays]
        )
        writer.zero_shadows(
            [n for n in writer.executable.generated.shadowed if n not in code.active_arrays]
        )
        if code.request.method == "forward":
            value, _ = writer.call(writer.scalar_tangents())
            found = value.replace("flat[0]", "flat[-1]") if writer.has_derivative else "None"
        else:
            value, derivatives = writer.call()
            found = _tuple(
                [
                    derivatives.get((("argument", position),), "None")
                    for position in range(len(args))
                ]
            )
        code.launchers[classes] = writer.guards.function(
            [f"return {found}, {value * code.request.with_primal}"]
        )
    return code.launchers.get(classes)


def for_matrix(code: Specialization, f: Any, args: Sequence[Any]) -> Launcher | None:
    """A launcher for a matrix by one real array. It takes `Const`s where `args` has them."""
    classes = tuple(type(arg) is Const for arg in args)
    if classes not in code.launchers and _is_one_block(code):
        writer = _Writer(code, f, values_of(args))
        unwrapped = [f"args[{n}]" + ".val" * is_const for n, is_const in enumerate(classes)]
        writer.lines.insert(0, f"args = {_tuple(unwrapped)}")
        writer.run([])
        shape = f"{writer.inputs[code.active_arrays[0]]}.shape"
        rows = shape if code.request.method == "hvp" else "getattr(flat[0], 'shape', ())"
        block = f"flat[-1].reshape({rows} + {shape})"
        found = _tuple([block if role.active else "None" for role in code.request.roles])
        code.launchers[classes] = writer.guards.function([f"return {found}"])
    return code.launchers.get(classes)


def _is_one_block(code: Specialization) -> bool:
    """Whether the matrix is the answer as it stands, and no argument needs a copy."""
    active, result = [given for given in code.inputs if given.active], code.interface.result
    if (
        () not in code.executables
        or code.interface.objects
        or code.written
        or len(active) != 1
        or sum(x.active for x in code.request.roles) != 1
    ):
        return False
    (given,) = active
    return (
        len(given.path) == 1
        and isinstance(given.kind, ArrayKind)
        and isinstance(result, ArrayKind | ScalarKind)
        and given.kind.dtype == result.dtype
        and not is_complex(result)
    )


def _tuple(items: list[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"
