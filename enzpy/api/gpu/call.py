"""One call on a GPU: its code, its arrays there, and the host arrays that stand behind some."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from enzpy import settings
from enzpy.api import arguments, memory, shadowing
from enzpy.api.dispatch import Site
from enzpy.api.gpu import plain
from enzpy.data import structures
from enzpy.data.kinds import ARRAYS, DEEPEST_SEQUENCE, LONGEST_SEQUENCE, is_complex
from enzpy.data.overlap import is_writable, overlap_groups, share_alike
from enzpy.data.shadows import holds_floats
from enzpy.devices import driver
from enzpy.devices.arrays import DeviceArray, is_device_array, mirrored, outline_of, synchronize
from enzpy.errors import ArgumentError, DeviceError, UnsupportedError
from enzpy.interface import Constant, Overlaps, Request, result_leaves
from enzpy.marks.annotations import Annotation, Batched, Const, Shadowed

_PLAIN = frozenset([np.ndarray, float, int, bool, np.float32, np.float64, np.int64])
_MOST_SEARCHED = 32


def _leaves(value: Any, depth: int = 0) -> Iterator[Any]:
    if isinstance(value, Annotation):
        yield from _leaves((value.val, getattr(value, "dval", 0)), depth)
    elif isinstance(value, tuple | list) and depth < DEEPEST_SEQUENCE:
        for item in islice(value, LONGEST_SEQUENCE):
            yield from () if type(item) in _PLAIN else _leaves(item, depth + 1)
    else:
        yield value


def _holds_device_array(value: Any) -> bool:
    """Every call on the CPU may ask, so dicts and objects are searched only so far."""
    pending = [value]
    for node in pending:
        for leaf in _leaves(node):
            if is_device_array(leaf):
                return True
            container = structures.container_of(type(leaf))
            if container in ("dict", "object") and len(pending) < _MOST_SEARCHED:
                parts = leaf if container == "dict" else structures.fields_of(leaf)
                pending.append(tuple(islice(parts.values(), _MOST_SEARCHED)))
    return False


def wants_gpu(f: Any, args: Sequence[Any]) -> bool:
    """A `Const` object may hold device arrays that a function on the CPU never reads."""
    held = [arg for arg in args if type(arg) is Const]
    return (
        type(f) is driver.Launch
        or any(map(is_device_array, _leaves(held)))
        or _holds_device_array([arg for arg in args if type(arg) is not Const])
    )


def as_launched(f: Any) -> Any:
    """A `Launch` for a configured kernel. Any other function stays as it is."""
    launch = driver.launch_of(f)
    if launch is None:
        driver.require_launch(f)
    return launch or f


def function_of(f: Any) -> Any:
    return f.kernel if type(f) is driver.Launch else f


def mapped(convert: Callable[[Any], Any], value: Any) -> Any:
    """`value`, with `convert` applied to all that is not a tuple, a list or an annotation."""
    if isinstance(value, Annotation):
        parts = (value.val, value.dval) if isinstance(value, Shadowed) else (value.val,)
        return type(value)(*(mapped(convert, part) for part in parts))
    if type(value) in (tuple, list) or hasattr(type(value), "_make"):
        return getattr(type(value), "_make", type(value))(mapped(convert, x) for x in value)
    return convert(value)


def require_plain(request: Request, args: Sequence[Any] = ()) -> None:
    if request.width or any(isinstance(arg, Batched) for arg in args):
        raise UnsupportedError(
            "a batch is not supported on a GPU.\n  Make one call for each shadow."
        )
    if settings.current.debug_nans:
        raise UnsupportedError("debug_nans is not supported on a GPU.\n  Look for it on the CPU.")


def require_real(code: Any) -> None:
    parts = any(given.path[-1] in (("parts", None), ("attribute", "imag")) for given in code.inputs)
    if parts or any(map(is_complex, result_leaves(code.interface.result))):
        raise UnsupportedError(
            "complex arguments and results are not supported on a GPU.\n"
            "  Pass the real and imaginary parts as arrays of their own."
        )


def require_bare(f: Any, values: Sequence[Any], request: Request) -> None:
    """A dict or an object may only hold settings: nothing on the device, and nothing active."""
    for position, (value, role) in enumerate(zip(values, request.roles, strict=True)):
        for other in plain.others(value, ["tuple", "list"]):
            if (role.active and holds_floats(other)) or _holds_device_array(other):
                raise plain.refused_argument(f, position, other, "on a GPU")


class Call:
    def __init__(self, f: Any, args: Sequence[Any]) -> None:
        """`self.args` are the same, with every device array in enzpy's own wrapper."""
        driver.require_gpu()
        self.launch, self.f = f if type(f) is driver.Launch else None, function_of(f)
        found = [x for x in _leaves(args) if is_device_array(x)]
        self._like = found[0] if found else None
        streams = (x.stream for x in found if hasattr(type(x), "__cuda_ndarray__"))
        self.stream = self.launch.stream if self.launch else next(streams, 0)
        self.args = [self.wrap(arg, arguments.name_of(self.f, n)) for n, arg in enumerate(args)]
        self._twins: dict[int, DeviceArray] = {}  # by the id of a host array
        self._copied_back: dict[int, tuple[np.ndarray, DeviceArray]] = {}

    def wrap(self, value: Any, name: str) -> Any:
        def one(x: Any) -> Any:
            return DeviceArray.of(x, self.stream, name) if is_device_array(x) else x

        return mapped(one, value)

    def export(self, value: Any) -> Any:
        return mapped(lambda x: x.exported(self._like) if type(x) is DeviceArray else x, value)

    def targeted(self, request: Request) -> Request:
        require_plain(request, self.args)
        if self.launch:
            return request._replace(target="kernel", rank=self.launch.rank)
        return request._replace(target="offload")

    def resolve(self, request: Request) -> None:
        self.values = arguments.values_of(self.args)
        if any(type(x) is DeviceArray and x.dtype.kind == "c" for x in _leaves(self.args)):
            raise UnsupportedError(
                "complex arrays are not supported on a GPU.\n  Pass their two parts apart."
            )
        require_bare(self.f, self.values, request)
        self.code, self.given = Site.of(self.f, self.targeted(request)).resolve(self.f, self.values)
        plain.require_plain_result(self.f, self.code.interface, request, "on a GPU")
        require_real(self.code)
        if self.launch and self.code.interface.result != Constant(None):
            raise ArgumentError("a kernel cannot return a value; write it to an array")
        for number in () if self.launch else self.code.arrays:
            name, is_argument = self.code.inputs[number].name, self.code.inputs[number].argument
            if is_argument is not None and type(self.given[number]) is not DeviceArray:
                raise DeviceError(
                    f"`{name}` is on the host, but other arrays are on a GPU.\n"
                    f"  Move it there, as with `cuda.to_device({name})`."
                )
        outlines = [outline_of(x) if isinstance(x, ARRAYS) else x for x in self.given]
        self.overlaps = memory.written_overlaps(self.code, outlines)

    def on_device(self, value: Any, is_written: bool = False) -> Any:
        """A host array gets one twin there, however often it is passed."""
        if not isinstance(value, np.ndarray):
            return value
        if id(value) not in self._twins:
            self._twins[id(value)] = DeviceArray.from_host(value, self.stream)
        if is_written and is_writable(value):
            self._copied_back[id(value)] = value, self._twins[id(value)]
        return self._twins[id(value)]

    def _upload_together(self, groups: Overlaps, arrays: Any) -> None:
        """Host arrays that overlap get twins that do."""
        for members in ([arrays[number] for number in group] for group in groups):
            if isinstance(members[0], np.ndarray):
                twins = mirrored(members, self.stream, copy=True)
                self._twins.update(zip(map(id, members), twins, strict=True))

    def inputs(self, private: bool = False) -> list[Any]:
        """With `private`, the caller's arrays are not written. Strides decide what is a view."""
        written = self.code.written
        self._upload_together(self.overlaps, self.given)
        found = [self.on_device(x, n in written and not private) for n, x in enumerate(self.given)]
        alone = written.difference(*self.overlaps)
        for group in (*self.overlaps, *([n] for n in alone if found[n].size)) if private else ():
            copies = mirrored([found[number] for number in group], self.stream, copy=True)
            for number, copy in zip(group, copies, strict=True):
                found[number] = copy
        return found

    def callers_shadows(self, args: Sequence[Any], scalars: list[Any]) -> memory.Shadows:
        """Checked, and on the device. The `overlaps` then take in those of the shadows."""
        code, given, names = self.code, self.given, [x.name for x in self.code.inputs]
        shadows: Any = shadowing.shadows_of(self.f, code, args, scalars)
        is_reverse = code.request.method == "reverse"
        for number, shadow in shadows.items():
            primal, name = given[number], f"`{names[number]}`"
            if isinstance(shadow, ARRAYS) and (type(primal) is DeviceArray) != (
                type(shadow) is DeviceArray
            ):
                raise DeviceError(
                    f"{name} and its shadow are not on the same device.\n"
                    "  Make the shadow with `make_zero`, which puts it beside its array."
                )
            memory.check_alike(name, outline_of(primal), outline_of(shadow))
            if not is_writable(shadow) and (is_reverse or number in code.written):
                raise ArgumentError(f"the shadow of {name} is read-only")
        numbers, count = [*code.arrays, *shadows], len(code.arrays)
        arrays = [*(given[number] for number in code.arrays), *shadows.values()]
        tangled = []
        for group in (g for g in overlap_groups(list(map(outline_of, arrays))) if g[-1] >= count):
            if group[0] < count:
                primal_name = f"`{names[numbers[group[0]]]}`"
                raise memory.shared_with_primal(names[numbers[group[-1]]], primal_name)
            tangled.append(tuple(sorted(numbers[place] for place in group)))
        written = {g for g in tangled if not code.written.isdisjoint(g)}
        for group in written | {g for g in self.overlaps if not shadows.keys().isdisjoint(g)}:
            if not shadows.keys() >= {*group} or not share_alike(
                *([outline_of(side[n]) for n in group] for side in (given, shadows))
            ):
                raise memory.shared_differently([names[number] for number in group])
        self._upload_together(tuple(tangled), shadows)
        if is_reverse:
            self.overlaps = tuple(sorted({*self.overlaps, *tangled}))
        return {n: self.on_device(x, is_reverse or n in code.written) for n, x in shadows.items()}

    def all_shadows(self, wanted: Sequence[int], inputs: list[Any], shadows: Any) -> list[Any]:
        """Those that `shadows` lacks are made, and added to it."""
        for group in (g for g in self.overlaps if g[0] in wanted and g[0] not in shadows):
            zeros = mirrored([inputs[number] for number in group], self.stream, copy=False)
            shadows.update(zip(group, zeros, strict=True))
        shadows.update({n: inputs[n].zeros_like() for n in wanted if n not in shadows})
        return [shadows[number] for number in wanted]

    @property
    def executable(self) -> Any:
        return self.code.executable(self.overlaps, self.f, self.values)

    def run(self, entry: int, workspace: Any, *args: Any) -> Iterator[Any]:
        workspace.prepare(self.launch, self.stream)
        flat = self.executable.entries[entry](workspace, *map(self.on_device, args))
        if workspace.holds_arrays or not self.launch:  # another stream may be the next to use them
            synchronize(self.stream)
        while self._copied_back:
            host, twin = self._copied_back.popitem()[1]
            host[...] = np.asarray(twin)
        self._twins.clear()
        return iter(flat)

    def run_whole(self, *args: Any) -> Iterator[Any]:
        workspace = self.executable.check_out()
        flat = self.run(0, workspace, *args)
        self.executable.check_in(workspace)
        return flat
