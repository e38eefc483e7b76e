"""What a graph settles without its weights: what can be reached, and where choices can loop."""

from dataclasses import dataclass

import numpy as np

from lisac.native.graph import AGENT_CHOICE, CHANCE, ONE_EDGE, Graph, degree, is_choice
from lisac.native.kernels import Bytes, Longs, Words, kernel
from lisac.solve.components import Components, Order, edges_of, foresee
from lisac.solve.reach import Mask, Reversed

_SWEEPS = 12


@dataclass(frozen=True)
class Condensed:
    """A graph with its components. A node that is in none is taken to have no edges."""

    graph: Graph
    order: Order

    def attractor(self, seeds: Mask, unavoidable: bool = False) -> Mask:
        """As `Reversed.attractor`. A few sweeps mostly find it, in far less time and memory."""
        marked, count = seeds.copy(), len(self.order.ends) - 1
        if _spread(self.graph, self.order, count, marked.view(np.uint8), int(unavoidable)):
            return marked
        outside = np.ones_like(marked)
        outside[self.order.nodes] = False
        return Reversed.of(self.graph.ended(outside)).attractor(marked, unavoidable)

    def without_end_components(self, inside: Mask) -> "Condensed":
        """The graph in which each largest end component `inside` is a choice among its ways out."""
        graph = self.graph
        while (inside := ~self.attractor(~inside, unavoidable=True)).any():
            nodes = np.flatnonzero(inside)
            label = Components.of(graph, inside, nodes).label
            owner, targets = edges_of(graph, nodes)
            leaves = label[nodes[owner]] != label[targets]
            ways_out, degrees = np.bincount(owner, leaves, len(nodes)), graph.degrees(nodes)
            leaks = np.where(graph.kinds(nodes) == CHANCE, ways_out > 0, ways_out == degrees)
            if not leaks.any():
                graph = _collapse(graph, nodes, label[nodes], owner[leaves], targets[leaves])
                return Condensed(graph, self.order)
            inside[nodes[leaks]] = False
        return self


def _collapse(graph: Graph, nodes: Longs, labels: Words, owner: Longs, exits: Words) -> Graph:
    _, leader, component = np.unique(labels, return_index=True, return_inverse=True)
    counts = np.bincount(component[owner], minlength=len(leader))
    exits = exits[np.argsort(component[owner], kind="stable")]
    first, pattern, leaders = graph.first.copy(), graph.pattern.copy(), nodes[leader]
    first[nodes], pattern[nodes] = len(graph.targets) + np.arange(len(nodes)), ONE_EDGE
    first[leaders] = len(graph.targets) + len(nodes) + np.cumsum(counts) - counts
    pattern[leaders] = len(graph.kind) + np.arange(len(leaders))
    return graph._replace(
        first=first,
        pattern=pattern,
        targets=np.concatenate([graph.targets, leaders[component], exits], dtype=np.int32),
        offsets=np.concatenate([graph.offsets, graph.offsets[-1] + np.cumsum(counts)]),
        weights=np.concatenate([graph.weights, np.ones(len(exits))]),
        kind=np.concatenate([graph.kind, np.full(len(leaders), AGENT_CHOICE, np.uint8)]),
    )


@kernel
def _spread(graph: Graph, order: Order, count: int, marked: Bytes, unavoidable: int) -> int:
    """Mark each component in turn, to and fro. Returns 0 on meeting one that needs many sweeps."""
    for component in range(count):
        start, end = order.ends[component], order.ends[component + 1]
        sweep, changed, left = 0, True, end - start
        while changed and left:
            if sweep == _SWEEPS:
                return 0
            changed, left = False, 0
            for at in range(start, end):
                if sweep == 0:
                    foresee(graph, order.nodes, at, order.ends[count])
                node = order.nodes[start + end - 1 - at if sweep % 2 else at]
                if not marked[node]:
                    marked[node] = _is_attracted(graph, node, marked, unavoidable)
                    changed |= marked[node] != 0
                    left += 1 - marked[node]
            sweep += 1
    return 1


def _is_attracted(graph: Graph, node: int, marked: Bytes, unavoidable: int) -> bool:
    edge, end = graph.first[node], graph.first[node] + degree(graph, node)
    if edge == end:
        return False
    needs_all = unavoidable != 0 and is_choice(graph, node)
    while edge < end and (marked[graph.targets[edge]] != 0) == needs_all:
        edge += 1
    return bool((edge == end) == needs_all)
