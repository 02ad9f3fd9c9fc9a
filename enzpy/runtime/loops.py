"""What generated code tells LLVM about its loops."""

from typing import Any

from llvmlite import ir

from enzpy.runtime.primitive import first_type, primitive


@primitive(first_type, lambda _, __, ___, args: args[0])
def simd(indices: range) -> range:
    """A promise about an innermost loop: no cell that one iteration writes, another touches."""
    return indices


@primitive(first_type, lambda _, __, ___, args: args[0])
def lanes(indices: range) -> range:
    """As `simd`, for a loop that is known to be short."""
    return indices


@primitive(first_type, lambda _, __, ___, args: args[0])
def rarely(indices: range) -> range:
    """An innermost loop that is not worth the time that it takes to vectorise."""
    return indices


class LoopHints:
    """Attaches metadata to one function, whose blocks are lowered in the order of their labels."""

    def __init__(self, module: Any, blocks: Any, has_masks: bool) -> None:
        self._module, self._has_masks, self._width = module, has_masks, 0
        self._back_edges = {
            label: target
            for label, block in blocks.items()
            for target in block.terminator.get_targets()
            if target <= label
        }
        self._last_edge = {header: label for label, header in sorted(self._back_edges.items())}
        self._hints: dict[int, Any] = {}
        self._group: Any = None
        self._is_paired = self._is_rare = False

    def _node(self, *operands: Any) -> Any:
        """A node that equals no other. A loop's must also name itself first."""
        node = _DistinctNode(self._module, [], name=str(len(self._module.metadata)))
        node.operands = (node, *operands) if operands else ()
        return node

    @property
    def in_simd(self) -> bool:
        return self._group is not None

    def enter(self, marker: Any) -> None:
        """Note a call, which may be of one of the functions above."""
        if marker in (simd, lanes, rarely):
            self._group = None if marker is rarely else self._node()
            self._is_paired, self._is_rare, self._width = marker is lanes, marker is rarely, 0

    def mark_long_chain(self, bits: int) -> None:
        """The loop has a long polynomial, so it gains from running two vectors side by side.

        With AVX-512 they are whole ones, and the last is masked, as a scalar costs no less.
        """
        self._is_paired = True
        if self._has_masks:
            self._width = min(self._width or 512, 512 // bits)

    def mark_access(self, instruction: Any) -> None:
        if self._group is not None:
            instruction.set_metadata("llvm.access.group", self._group)

    def end_block(self, label: int, terminator: Any) -> None:
        header = self._back_edges.get(label)
        if header is None:
            return
        if header not in self._hints:
            # Unrolling a loop of unknown length costs much compile time, and gains little.
            hints: list[list[Any]] = [["llvm.loop.unroll.runtime.disable"]]
            if self.in_simd:
                hints.append(["llvm.loop.parallel_accesses", self._group])
            if self.in_simd and self._is_paired:
                hints.append(["llvm.loop.interleave.count", ir.IntType(32)(2)])
            if self.in_simd and self._width:
                hints.append(["llvm.loop.vectorize.width", ir.IntType(32)(self._width)])
                hints.append(["llvm.loop.vectorize.predicate.enable", ir.IntType(1)(1)])
            if self._is_rare:
                hints.append(["llvm.loop.vectorize.enable", ir.IntType(1)(0)])
            self._hints[header] = self._node(*map(self._module.add_metadata, hints))
        terminator.set_metadata("llvm.loop", self._hints[header])
        if label == self._last_edge[header]:
            self._group, self._is_rare = None, False


class _DistinctNode(ir.MDValue):
    __eq__, __hash__ = object.__eq__, object.__hash__

    def descr(self, text: list[str]) -> None:
        text.append("distinct ")
        super().descr(text)
