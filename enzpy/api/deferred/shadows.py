"""The shadows of a compiled call: the caller's, checked, and the hidden ones."""

from collections.abc import Sequence

from enzpy.api.deferred import apart, arrays
from enzpy.api.deferred.apart import Claim
from enzpy.api.deferred.frame import Frame, Value
from enzpy.api.deferred.inputs import part_of
from enzpy.api.deferred.samples import layout_of
from enzpy.api.dispatch import Specialization
from enzpy.errors import ArgumentError
from enzpy.interface import Generated, padded


class Shadows:
    def __init__(
        self, frame: Frame, code: Specialization, inputs: Sequence[Value], args: Sequence[Value]
    ) -> None:
        self._frame, self._code, self._inputs = frame, code, inputs
        self._is_forward = code.request.method == "forward"
        self._given: dict[int, list[Value]] = {}  # for each active array, a shadow for each lane
        self._stand_ins: list[tuple[Value, Value]] = []
        self.tangents: list[Value] = []  # of the scalars, in forward mode
        for number, given in enumerate(code.inputs):
            if given.active and (given.is_array or self._is_forward):
                assert given.argument is not None
                dval = frame.field(args[given.argument], "dval")
                lanes = frame.items(dval) if code.request.width else [dval]
                found = [self._checked(number, lane) for lane in lanes]
                if given.is_array:
                    self._given[number] = found
                else:
                    self.tangents += found

    def _is_written(self, number: int) -> bool:
        return not self._is_forward or number in self._code.written

    def _checked(self, number: int, dval: Value) -> Value:
        frame, given, primal = self._frame, self._code.inputs[number], self._inputs[number]
        shadow, name = part_of(frame, dval, given.path[1:]), f"the shadow of `{given.name}`"
        assert shadow is not None
        if not given.is_array:
            return shadow
        if self._is_written(number):
            if not shadow.type.mutable:
                raise ArgumentError(f"{name} is read-only")
            apart.require_distinct_cells(frame, shadow, f"{name} overlaps itself")
        same = arrays.same_shape(frame, primal, shadow)
        frame.require(same, ArgumentError, f"`{given.name}` and its shadow differ in shape")
        return shadow

    def require_apart(self, written: frozenset[int], others: Sequence[Value] = ()) -> None:
        """`written` are the inputs that this pass may write, and `others` further primals."""
        names = [given.name for given in self._code.inputs]
        claims = [
            Claim(
                shadow,
                (number, lane) if self._is_written(number) else "tangent",
                f"the shadow of `{names[number]}` shares memory with an argument or another "
                "shadow; give it its own, with `make_zero`",
            )
            for number, lanes in self._given.items()
            for lane, shadow in enumerate(lanes)
        ]
        for number in sorted(written):
            complaint = (
                f"the function writes to `{names[number]}`, which shares memory with {{}}; "
                "in compiled code, pass a copy"
            )
            array = self._inputs[number]
            apart.require_distinct_cells(self._frame, array, complaint.format("itself"))
            claims.append(Claim(array, number, complaint.format("another array that it uses")))
        read = [self._inputs[number] for number in self._code.arrays if number not in written]
        claims += [Claim(array, "primal") for array in (*read, *others)]
        apart.require_apart(self._frame, claims)

    @property
    def read_only(self) -> list[Value]:
        return [s for lanes in self._given.values() for s in lanes if not s.type.mutable]

    def arguments(self, generated: Generated) -> list[Value]:
        frame, width, flat = self._frame, self._code.request.width, []
        for number, _, form in generated.shadows:
            primal = self._inputs[number]
            if number in self._given and form == ("planes" if width else "plain"):
                flat += [self._fitted(number, shadow) for shadow in self._given[number]]
            elif form == "plain":
                flat.append(arrays.zeros_like(frame, primal, primal.type.layout))
            else:
                assert number not in self._given  # only arguments that overlap are given as lanes
                flat.append(
                    arrays.zeros_with_lanes(frame, primal, primal.type.layout, padded(width))
                )
        return flat

    def _fitted(self, number: int, shadow: Value) -> Value:
        """A reverse pass may get shadows of a layout that the forward pass did not see."""
        layout = self._inputs[number].type.layout
        if layout in ("A", layout_of(shadow.type)):
            return shadow
        stand_in = arrays.zeros_like(self._frame, shadow, layout)
        arrays.assign(self._frame, stand_in, shadow)
        self._stand_ins += [(shadow, stand_in)] * self._is_written(number)
        return stand_in

    def finish(self) -> None:
        for shadow, stand_in in self._stand_ins:
            arrays.assign(self._frame, shadow, stand_in)
