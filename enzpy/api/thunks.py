"""Split mode: a forward pass that returns a tape, and a reverse pass that takes it."""

import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from enzpy.api import arguments, batches, results, shadowing
from enzpy.api.autodiff import autodiff, request_for, require_mode
from enzpy.api.dispatch import Site, Specialization, code_of
from enzpy.api.gpu import call as gpu
from enzpy.api.gpu.split import DeviceTape
from enzpy.api.memory import Shadows, shared_with_primal
from enzpy.api.pickling import Parcel
from enzpy.data import kinds, structures
from enzpy.data.kinds import ArrayKind, TupleKind
from enzpy.data.overlap import overlap_groups
from enzpy.data.shadows import make_zero
from enzpy.devices import driver
from enzpy.devices.arrays import DeviceArray
from enzpy.errors import ArgumentError
from enzpy.interface import Overlaps, result_leaves, takes_seed
from enzpy.marks.annotations import Active, Annotation, Const, Mode, Shadowed
from enzpy.marks.checkpoints import Size, within_budget


class Tape:
    """What a forward pass leaves for its reverse pass. It can be reversed any number of times."""

    def __init__(
        self,
        code: Specialization,
        f: Any,
        args: Sequence[Any],
        inputs: list[Any],
        overlaps: Overlaps,
    ) -> None:
        """Runs the forward pass."""
        self._executable = code.executable(overlaps, f, args)
        # Views, so that reshaping an argument later cannot change what the tape is checked against.
        self._inputs = [
            x.view() if given.is_array else x for x, given in zip(inputs, code.inputs, strict=True)
        ]
        self._code, self.origin, self._overlaps = code, (f, code.request), overlaps
        self._lock = threading.Lock()
        self._result_shadow: Any = None
        self._keys: list[Any] | None = None
        self._patterns: dict[int, Any] = {}
        workspace = self._executable.check_out()
        try:
            self._flat = self._executable.entries[0](workspace.handle, *inputs)
        except BaseException:
            workspace.free()
            raise
        self._workspace, self._mark = workspace, workspace.mark()

    def _take_result(self) -> Any:
        flat, self._flat = self._flat, ()
        if not self._code.request.with_primal:
            return None
        value = results.rebuild_result(self._code.interface.result, iter(flat))
        self._keys = results.keys_of_tables(self._code.interface.result, value)
        return value

    def _flattened(self, seed: Any) -> list[Any]:
        described, request = self._code.interface, self._code.request
        seeds = results.flatten_seeds(described, request.seeded, seed, request.width)
        given = (seed or ()) if request.width else [seed]
        results.require_same_keys(described.result, given, self._keys)
        return seeds

    def _reverse(self, complete: list[np.ndarray], seeds: list[Any]) -> Iterator[Any]:
        reloaded = [self._inputs[number] for number in self._executable.generated.reloaded]
        with self._lock:
            try:
                return iter(
                    self._executable.entries[1](
                        self._workspace.handle, *reloaded, *complete, *seeds
                    )
                )
            except BaseException:
                self._workspace.rewind(self._mark)
                self._workspace.drop_shadows()
                raise
            finally:
                self._workspace.rewind(self._mark)

    def __del__(self) -> None:
        if hasattr(self, "_workspace"):
            self._executable.check_in(self._workspace)

    def __reduce__(self) -> Any:
        raise TypeError("a tape cannot be copied or pickled")


@dataclass(frozen=True, eq=False)
class Thunk:
    """One pass. It remembers what it was made from, so that compiled code can call it too."""

    part: str  # "forward", "reverse", or "whole" in forward mode
    mode: Mode
    f: Any
    returns: type
    classes: tuple[type, ...]
    check: Callable[[Sequence[Any]], None] = field(repr=False)
    run: Callable[..., Any] = field(repr=False)
    subject: Parcel = field(repr=False)  # one for both passes, so that one pickle keeps them a pair

    def __call__(self, *args: Any) -> Any:
        if driver.in_simulated_kernel():
            from enzpy.api.gpu import simulated

            return simulated.call_thunk(self, args)
        return self.run(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return _thunk_again, (self.part, self.mode, self.subject, self.returns, *self.classes)


def _thunk_again(part: str, mode: Mode, *call: Any) -> Thunk:
    made = autodiff_thunk(mode, *call)
    return made if mode.forward else made[part == "reverse"]


def autodiff_thunk(
    mode: Mode, f: Any, returns: type, *classes: type, memory: Size | None = None
) -> Any:
    """The two passes of `f`, given the return's activity and one annotation class per argument.

    `forward(*args)` returns `(tape, value, shadow)`. `reverse(*args, seed, tape)` returns
    `(derivatives,)`; it takes the seed only if `returns` is `Active`. If it is `Duplicated`, the
    seed is whatever the caller has put in `shadow`.

    Forward mode has one pass, so its thunk is one function, which returns what `autodiff` does.
    """
    f = within_budget(f.val if type(f) is Const else f, memory)
    require_mode(mode, split=not getattr(mode, "forward", False))
    launched = gpu.as_launched(f) if driver.launch_of(f) else f  # a kernel may call a bare one
    f = gpu.function_of(launched)
    code_of(f)
    for position, cls in enumerate(classes):
        if not any(cls is known for known in arguments.CLASSES):
            name = arguments.name_of(f, position)
            raise ArgumentError(
                f"{name} needs an annotation class, such as Duplicated, not {cls!r}"
            )
    if returns is None:
        raise ArgumentError("the return's activity must be the class Active, Const or Duplicated")
    request, width = request_for(mode, returns, classes, mode.width), mode.width
    if mode.split and not width and any(cls in arguments.BATCHES for cls in (returns, *classes)):
        raise ArgumentError(f"a batch needs its width: use ReverseSplitWidth({mode!r}, width)")

    def check(args: Sequence[Any]) -> None:
        if len(args) != len(classes):
            raise ArgumentError(
                f"this thunk takes {len(classes)} annotated arguments, not {len(args)}"
            )
        for position, (arg, cls) in enumerate(zip(args, classes, strict=True)):
            if (type(arg) if isinstance(arg, Annotation) else Const) is not cls:
                raise ArgumentError(
                    f"this thunk takes {arguments.name_of(f, position)} as {cls.__name__}"
                )
        arguments.check_annotations(f, args, forward=mode.forward)
        has_shadows = any(isinstance(arg, Shadowed) for arg in args)
        if mode.split and has_shadows and arguments.width_of(f, args) != width:
            raise ArgumentError(f"this thunk takes batches of {width} shadows")

    def whole(*args: Any) -> tuple[Any, ...]:
        check(gpu.Call(launched, args).args if gpu.wants_gpu(launched, args) else args)
        return autodiff(mode, launched, returns, *args)

    def forward_on_gpu(args: Sequence[Any]) -> tuple[DeviceTape, Any, Any]:
        call = gpu.Call(launched, args)
        check(call.args)
        call.resolve(request)
        if returns not in (Active, Const):
            require_shadow_to_fill(call.code)
        call.callers_shadows(call.args, [])
        tape = DeviceTape(call, request)
        if returns not in (Active, Const):
            tape.result_shadow = call.export(
                results.shaped_like(tape.value, DeviceArray.zeros_like)
            )
        return tape, call.export(tape.value) if mode.with_primal else None, tape.result_shadow

    def shadows_by_lane(
        code: Specialization, args: Sequence[Any], earlier: Any = None
    ) -> list[Shadows]:
        lanes = arguments.lanes_of(args, width)
        return [shadowing.shadows_of(f, code, lane, earlier=earlier) for lane in lanes]

    def forward(*args: Any) -> tuple[Any, Any, Any]:
        if gpu.wants_gpu(gpu.as_launched(launched), args):
            return forward_on_gpu(args)
        check(args)
        values = arguments.values_of(args)
        code, inputs = Site.of(f, request).resolve(f, values)
        if returns not in (Active, Const):
            require_shadow_to_fill(code)
        overlaps = batches.CallersLanes(code, inputs, shadows_by_lane(code, args)).overlaps
        tape = Tape(code, f, values, inputs, overlaps)
        value, tape._patterns = tape._take_result(), shadowing.patterns_in(code, values)
        if returns not in (Active, Const):
            zeros = tuple(results.shaped_like(value, make_zero) for _ in range(width or 1))
            tape._result_shadow = zeros if width else zeros[0]
        return tape, value if mode.with_primal else None, tape._result_shadow

    def reverse(*given: Any) -> tuple[tuple[Any, ...]]:
        tape, expected = given[-1] if given else None, len(classes) + 1 + (returns is Active)
        if not isinstance(tape, Tape | DeviceTape) or len(given) != expected:
            raise ArgumentError(
                "reverse takes the annotated arguments, "
                f"{'the seed, ' * (returns is Active)}then the tape"
            )
        args = given[: len(classes)]
        if tape.origin != (f, request):
            raise ArgumentError(
                "this tape comes from another function's or another mode's forward pass"
            )
        if isinstance(tape, DeviceTape):
            check(tape.call.wrap(args, "an argument"))
            return (
                tape.reverse_into(args, given[-2] if returns is Active else tape.result_shadow),
            )
        code = tape._code
        check(args)
        values = arguments.values_of(args)
        require_same_structure(f, code, values)
        seed = given[-2] if returns is Active else tape._result_shadow
        seeds = tape._flattened(seed)
        lanes = shadows_by_lane(code, args, tape._patterns)
        shadows = batches.CallersLanes(code, tape._inputs, list(map(copy.copy, lanes)))
        for lane in lanes:
            _require_apart(f, code, values, lane)
        passed = shadows.arguments(tape._executable.generated, tape._overlaps)
        scalars = tape._reverse(passed, seeds)
        shadows.finish()
        return (shadowing.deliver(code, arguments.lanes_of(args, width), scalars, lanes),)

    subject = Parcel(launched)

    def thunk(run: Callable[..., Any]) -> Thunk:
        return Thunk(run.__name__, mode, f, returns, classes, check, run, subject)

    return thunk(whole) if mode.forward else (thunk(forward), thunk(reverse))


def require_shadow_to_fill(code: Specialization) -> None:
    leaves = result_leaves(code.interface.result)
    if any(not isinstance(leaf, ArrayKind) and takes_seed(leaf) for leaf in leaves):
        raise ArgumentError(
            "the result holds a scalar, which has no shadow to fill; make the return Active"
        )


def require_same_structure(f: Any, code: Specialization, values: list[Any]) -> None:
    before = dict(code.interface.assumptions)
    for position, (value, role) in enumerate(zip(values, code.request.roles, strict=True)):
        if role.active and _floats(kinds.kind_of(value)) != _floats(
            before[(("argument", position),)]
        ):
            raise ArgumentError(
                f"{arguments.name_of(f, position)} must have the structure that it had in the "
                "forward pass"
            )


def _floats(kind: object) -> list[tuple[type, str]]:
    if isinstance(kind, TupleKind):
        return [leaf for item in kind.items for leaf in _floats(item)]
    return (
        [(type(kind), kind.dtype)] if isinstance(kind, kinds.Leaf) and kinds.is_float(kind) else []
    )


def _arrays_in(value: Any) -> list[np.ndarray]:
    return [leaf for leaf in structures.leaves_of(value) if isinstance(leaf, np.ndarray)]


def _require_apart(f: Any, code: Specialization, values: list[Any], shadows: Shadows) -> None:
    """The primals given to `reverse` need not be `forward`'s, and it may not write them either."""
    primals = [(position, x) for position, value in enumerate(values) for x in _arrays_in(value)]
    for group in overlap_groups([*(x for _, x in primals), *shadows.values()]):
        if group[0] < len(primals) <= group[-1]:
            given = code.inputs[[*shadows][group[-1] - len(primals)]]
            raise shared_with_primal(given.name, arguments.name_of(f, primals[group[0]][0]))
