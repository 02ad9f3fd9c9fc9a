"""A minimum cut, by Dinic's maximum flow."""

from collections.abc import Hashable

SOURCE, SINK = "source", "sink"
UNCUTTABLE = 1 << 200


class Network:
    def __init__(self) -> None:
        self._room: dict[Hashable, dict[Hashable, int]] = {SOURCE: {}, SINK: {}}

    def connect(self, tail: Hashable, head: Hashable, capacity: int = UNCUTTABLE) -> None:
        self._room.setdefault(tail, {})[head] = capacity
        self._room.setdefault(head, {}).setdefault(tail, 0)

    def sink_side(self) -> set[Hashable]:
        """The smallest sink side that a minimum cut can have."""
        while SOURCE in (distance := self._distances_to_sink()):
            self._saturate(distance)
        return set(distance)

    def _distances_to_sink(self) -> dict[Hashable, int]:
        distance: dict[Hashable, int] = {SINK: 0}
        pending: list[Hashable] = [SINK]
        for node in pending:
            for other in self._room[node]:
                if other not in distance and self._room[other][node]:
                    distance[other] = distance[node] + 1
                    pending.append(other)
        return distance

    def _saturate(self, distance: dict[Hashable, int]) -> None:
        room = self._room
        untried = {
            node: [other for other in room[node] if distance.get(other) == steps - 1]
            for node, steps in distance.items()
        }
        path: list[Hashable] = [SOURCE]
        while path:
            node = path[-1]
            if node is SINK:
                edges = list(zip(path, path[1:], strict=False))
                flow = min(room[tail][head] for tail, head in edges)
                for tail, head in edges:
                    room[tail][head] -= flow
                    room[head][tail] += flow
                del path[1:]
            elif not untried[node]:
                path.pop()
                if path:
                    untried[path[-1]].pop()
            elif room[node][untried[node][-1]]:
                path.append(untried[node][-1])
            else:
                untried[node].pop()
