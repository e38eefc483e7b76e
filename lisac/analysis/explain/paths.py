"""The most probable paths through a graph, and the runs of the whole program that follow them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lisac.analysis.explain.results import Run
from lisac.ir.nodes import FLIPS, HOLDS, Choose, Draw, Model
from lisac.native.graph import CHANCE, Graph, degree
from lisac.native.kernels import Floats, Longs, Words, kernel
from lisac.native.layers import rank_field
from lisac.native.space import StateSpace, initial_draws
from lisac.passes.memoryless import is_drawn_afresh
from lisac.runtime.cycles import Cycle, Narrator
from lisac.runtime.interpreter import Interpreter, Point, Situation
from lisac.runtime.witness import Follower
from lisac.solve.reach import Mask
from lisac.solve.results import ALMOST_ONE

LONGEST_RUN = 20_000
"""In cycles. Nobody reads a longer trace."""
_LONGEST_EPILOGUE = 10
_TOLL = 1e-12
"""What each edge costs besides its weight, so that the shorter of two equal paths wins."""


class Path(NamedTuple):
    start: int
    """A position in `StateSpace.initial`."""
    steps: Sequence[tuple[int, int]]
    """Each node that it leaves, with the edge that it takes."""


class Likeliest(NamedTuple):
    """A tree of the most probable paths from the roots. Choices are free."""

    cost: Floats
    """Minus the logarithm of the path's probability."""
    parent: Words
    edge: Longs

    @staticmethod
    def of(graph: Graph, roots: Longs, weights: Floats) -> "Likeliest":
        nodes, room = graph.nodes, len(graph.targets) + len(roots) + 1
        tree = Likeliest(
            np.full(nodes, np.inf), np.full(nodes, -1, np.int32), np.empty(nodes, np.int64)
        )
        np.minimum.at(tree.cost, roots, costs(weights))
        heap = _Heap(np.empty(room), np.empty(room, np.int32))
        _grow(graph, costs(graph.weights), tree, heap, roots, len(roots))
        return tree

    def steps_to(self, states: Mask) -> tuple[int, list[tuple[int, int]]] | None:
        """The root and the steps of the most probable path to any of the states."""
        costs = np.where(states, self.cost[: len(states)], np.inf)
        node, steps = int(costs.argmin()), []
        if math.isinf(costs[node]):
            return None
        while self.parent[node] >= 0:
            steps.append((int(self.parent[node]), int(self.edge[node])))
            node = steps[-1][0]
        return node, steps[::-1]


def costs(weights: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return _TOLL - np.log(weights)


def path_from(space: StateSpace, root: int, steps: Sequence[tuple[int, int]]) -> Path:
    return Path(int(np.where(space.initial == root, space.initial_weights, -1).argmax()), steps)


class Teller:
    """Executes paths of a slice's space in the whole model, which takes its likeliest way."""

    def __init__(self, model: Model, space: StateSpace) -> None:
        self._space, self._narrator = space, Narrator(Interpreter(model))
        self._afresh = [s for s in space.model.cycle if isinstance(s, Draw) and is_drawn_afresh(s)]

    def run(
        self, path: Path, sequel: Sequence[tuple[int, int]] = (), is_lost: bool = False
    ) -> Run | None:
        """A team's run that `is_lost` whatever follows goes on until its messages have arrived."""
        space, graph = self._space, self._space.graph
        decided = sum(node < graph.states for node, _ in path.steps)
        if decided > LONGEST_RUN:
            return None
        follower = Follower(self._narrator, None)
        whole = Path(path.start, [*path.steps, *sequel])
        cycles: list[Cycle] = []
        for given in self._outcomes(whole):
            flips = self._flips(given, cycles[-1]) if cycles else {}
            cycles.append(follower.follow(partial(_resolve, given | flips)))
        for _ in range(_LONGEST_EPILOGUE * is_lost):
            if self._is_talking(cycles[-1]):
                cycles.append(follower.follow(partial(_resolve, {})))
        weights = (graph.edges(node)[1][edge - graph.first[node]] for node, edge in path.steps)
        probability = float(math.prod(weights, start=space.initial_weights[path.start]))
        nodes = np.array([node for node, _ in path.steps], np.int64)
        if len(space.initial) > 1 or (graph.degrees(nodes)[graph.kinds(nodes) == CHANCE] > 1).any():
            probability = min(max(probability, math.ulp(0)), ALMOST_ONE)
        return Run(tuple(cycles), probability, decided)

    def _flips(self, given: Mapping[str, int], before: Cycle) -> dict[str, int]:
        """Where a reduced model draws a percept's value, the whole one draws whether it flips."""
        state, slot = before.state, self._narrator.interpreter.slot
        return {
            draw.name: HOLDS if given[draw.name] == state[slot[draw.subject]] else FLIPS
            for draw in self._afresh
        }

    def _is_talking(self, cycle: Cycle) -> bool:
        """Or about to, as nobody sees or speaks before cycle 1. Only a solver knows a forecast."""
        model, slot = self._narrator.model, self._narrator.interpreter.slot
        if not model.team or model.forecasts:
            return False
        return not cycle.number or any(cycle.state[slot[c.slots[0]]] for c in model.team.channels)

    def _outcomes(self, path: Path) -> Iterator[dict[str, int]]:
        """For each cycle, the outcomes of its draws and the ranks of its choices."""
        space, graph = self._space, self._space.graph
        yield {name: int(all_[path.start]) for name, all_ in initial_draws(space.model)[0].items()}
        entries = []
        for node, edge in path.steps:
            entries.append(graph.offsets[graph.pattern[node]] + edge - graph.first[node])
            if graph.targets[edge] < graph.states:
                item = np.bitwise_or.reduce(item_of(space, np.array(entries)))
                yield space.cycle.item.unpack(item)
                entries = []


def item_of(space: StateSpace, entries: Longs) -> Words:
    """For each entry of a pattern, an item that holds its outcomes and is 0 otherwise."""
    outcomes = space.patterns.outcomes[entries]
    return np.hstack([np.zeros((len(entries), space.cycle.state.words), np.int32), outcomes])


def field_of(point: Draw | Choose) -> str:
    """Where an item holds the outcome of a draw, or the rank of a choice's."""
    return point.name if isinstance(point, Draw) else rank_field(point)


def _resolve(given: Mapping[str, int], point: Point, situation: Situation) -> int:
    chances, outcome = point.chances(situation), given.get(field_of(point.statement))
    if outcome is None or len(chances) == 1:
        return max(chances, key=chances.__getitem__)
    if isinstance(point.statement, Choose):
        return list(chances)[outcome]
    assert outcome in chances
    return outcome


class _Heap(NamedTuple):
    cost: Floats
    node: Words


@kernel
def _grow(
    graph: Graph, costs: Floats, tree: Likeliest, heap: _Heap, roots: Longs, count: int
) -> None:
    """Dijkstra's search. A node stays in the heap at its old cost when it gets a better one."""
    for size in range(count):
        _push(heap, size, tree.cost[roots[size]], roots[size])
    size = count
    while size:
        cost, node = heap.cost[0], heap.node[0]
        size -= 1
        _pop(heap, size)
        if cost > tree.cost[node]:
            continue
        for option in range(degree(graph, node)):
            edge = graph.first[node] + option
            target, further = (
                graph.targets[edge],
                costs[graph.offsets[graph.pattern[node]] + option],
            )
            if cost + further < tree.cost[target]:
                tree.cost[target], tree.parent[target], tree.edge[target] = (
                    cost + further,
                    node,
                    edge,
                )
                _push(heap, size, cost + further, target)
                size += 1


def _push(heap: _Heap, at: int, cost: float, node: int) -> None:
    while at and heap.cost[(at - 1) // 2] > cost:
        heap.cost[at], heap.node[at] = heap.cost[(at - 1) // 2], heap.node[(at - 1) // 2]
        at = (at - 1) // 2
    heap.cost[at], heap.node[at] = cost, node


def _pop(heap: _Heap, last: int) -> None:
    at, child = 0, 1
    while child < last:
        child += child + 1 < last and heap.cost[child + 1] < heap.cost[child]
        if heap.cost[child] >= heap.cost[last]:
            break
        heap.cost[at], heap.node[at] = heap.cost[child], heap.node[child]
        at, child = child, 2 * child + 1
    heap.cost[at], heap.node[at] = heap.cost[last], heap.node[last]
