"""What can reach what in a graph, and in how many cycles."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lisac.native.graph import Graph, degree, is_choice
from lisac.native.kernels import Bytes, Longs, Words, kernel

Mask: TypeAlias = NDArray[np.bool_]

NEVER = 2**30
"""The number of cycles to what cannot be reached."""


class Reversed(NamedTuple):
    """The edges into node n come from `sources[starts[n] : starts[n + 1]]`."""

    graph: Graph
    starts: Words
    sources: Words

    @staticmethod
    def of(graph: Graph) -> "Reversed":
        edges = Reversed(graph, np.zeros(graph.nodes + 2, np.int32), np.empty_like(graph.targets))
        _reverse(edges)
        return edges

    def attractor(self, seeds: Mask, unavoidable: bool = False) -> Mask:
        """The nodes with a chance of reaching a seed: by some choices, or whatever is chosen."""
        marked, nodes = seeds.astype(np.uint8), self.graph.nodes
        seen = np.zeros(nodes if unavoidable else 0, np.int32)
        _attract(self, marked, int(unavoidable), seen, np.empty(nodes, np.int32))
        return marked.view(np.bool_)

    def cycles_to(self, states: Mask) -> Words:
        """For each node, the fewest cycles to one of the states."""
        cycles = np.where(states, np.int32(0), np.int32(NEVER))
        _count_back(self, cycles, np.empty(self.graph.states, np.int32))
        return cycles


class Reached(NamedTuple):
    """Nodes in the order of a breadth-first search, each inner node after its parent."""

    nodes: Words
    cycles: Words
    """For each of `nodes`, the fewest cycles after which a run is there."""
    height: Words
    """For each of `nodes`, how many edges it lies below its state."""

    @staticmethod
    def within(graph: Graph, roots: Longs, cycles: int = NEVER) -> "Reached":
        """The nodes that a run can leave in its first `cycles` cycles."""
        found = Reached(*(np.empty(graph.nodes, np.int32) for _ in range(3)))
        seen, queue = np.zeros(graph.states, np.uint8), np.empty(graph.states, np.int32)
        count = _count_forward(graph, roots, len(roots), cycles, found, seen, queue)
        return Reached(*(array[:count] for array in found))


def on_nodes(graph: Graph, states: Mask) -> Mask:
    """A set of states as a set of nodes."""
    return np.concatenate([states, np.zeros(graph.nodes - graph.states, np.bool_)])


@kernel
def _reverse(edges: Reversed) -> None:
    graph, starts = edges.graph, edges.starts
    for node in range(graph.nodes):
        for edge in range(graph.first[node], graph.first[node] + degree(graph, node)):
            starts[graph.targets[edge] + 2] += 1
    for node in range(graph.nodes):
        starts[node + 2] += starts[node + 1]
    for node in range(graph.nodes):
        for edge in range(graph.first[node], graph.first[node] + degree(graph, node)):
            edges.sources[starts[graph.targets[edge] + 1]] = node
            starts[graph.targets[edge] + 1] += 1


@kernel
def _attract(edges: Reversed, marked: Bytes, unavoidable: int, seen: Words, queue: Words) -> None:
    graph, head, tail = edges.graph, 0, 0
    for node in range(graph.nodes):
        if marked[node]:
            queue[tail] = node
            tail += 1
    while head < tail:
        for edge in range(edges.starts[queue[head]], edges.starts[queue[head] + 1]):
            source = edges.sources[edge]
            if marked[source]:
                continue
            if unavoidable and is_choice(graph, source):
                seen[source] += 1
                if seen[source] < degree(graph, source):
                    continue
            marked[source] = 1
            queue[tail] = source
            tail += 1
        head += 1


@kernel
def _count_back(edges: Reversed, cycles: Words, queue: Words) -> None:
    states, head, tail = edges.graph.states, 0, 0
    for state in range(states):
        if cycles[state] == 0:
            queue[tail] = state
            tail += 1
    while head < tail:
        further = cycles[queue[head]] + 1
        for edge in range(edges.starts[queue[head]], edges.starts[queue[head] + 1]):
            node = edges.sources[edge]
            while cycles[node] == NEVER:
                cycles[node] = further
                if node < states:
                    queue[tail] = node
                    tail += 1
                elif edges.starts[node] < edges.starts[node + 1]:
                    node = edges.sources[edges.starts[node]]
        head += 1


@kernel
def _count_forward(
    graph: Graph, roots: Longs, count: int, limit: int, found: Reached, seen: Bytes, queue: Words
) -> int:
    head = tail = size = cycles = 0
    for at in range(count):
        if not seen[roots[at]]:
            seen[roots[at]], queue[tail] = 1, roots[at]
            tail += 1
    while head < tail and cycles < limit:
        at, level_end = size, tail
        while head < level_end or at < size:
            if at == size:
                found.nodes[size], found.height[size] = queue[head], 0
                head += 1
                size += 1
            node, found.cycles[at] = found.nodes[at], cycles
            for edge in range(graph.first[node], graph.first[node] + degree(graph, node)):
                target = graph.targets[edge]
                if target >= graph.states:
                    found.nodes[size], found.height[size] = target, found.height[at] + 1
                    size += 1
                elif not seen[target]:
                    seen[target], queue[tail] = 1, target
                    tail += 1
            at += 1
        cycles += 1
    return size
