"""Strongly connected components."""

from typing import NamedTuple

import numpy as np

from lisac.native.graph import Graph, degree
from lisac.native.kernels import Longs, Words, kernel, prefetch
from lisac.solve.reach import Mask

_OUTSIDE = 2**31 - 1
_LARGE, _SAMPLE = 4096, 512
_FEW_AHEAD = 0.05
_LOOKAHEAD = 8


class Order(NamedTuple):
    """Each component comes after those that it leads to, and its nodes mostly after theirs."""

    nodes: Words
    ends: Words
    """Component c is `nodes[ends[c] : ends[c + 1]]`."""


class Components(NamedTuple):
    """An `Order`, with a label for each node that was reached, which only its component has."""

    nodes: Words
    ends: Words
    label: Words

    @staticmethod
    def of(graph: Graph, inside: Mask, roots: Longs) -> "Components":
        """Those among the nodes `inside` that the roots reach without leaving them."""
        room = int(np.count_nonzero(inside))
        label = np.where(inside, np.int32(0), np.int32(_OUTSIDE))
        found = Components(np.empty(room, np.int32), np.zeros(room + 1, np.int32), label)
        stacks = np.empty(room, np.int32), np.empty(4 * room, np.int32)
        count = _find_components(graph, roots, len(roots), found, *stacks)
        return Components(found.nodes[: found.ends[count]], found.ends[: count + 1], label)

    def ordered(self, graph: Graph) -> Order:
        """For sweeps, a large component's nodes go in the reverse order of the explorer's search.

        That is kinder to the cache and no worse to converge, except where the component is mostly
        long loops: there few edges lead forward in the depth-first order, which is then kept.
        """
        position = np.zeros(graph.nodes, np.int32)
        for component in np.flatnonzero(np.diff(self.ends) > _LARGE):
            nodes = self.nodes[self.ends[component] : self.ends[component + 1]]
            position[nodes] = np.arange(len(nodes), dtype=np.int32)
            sample = nodes[:: len(nodes) // _SAMPLE]
            owner, targets = edges_of(graph, sample)
            is_inside = self.label[targets] == self.label[nodes[0]]
            is_ahead = is_inside & (position[targets] > position[sample][owner])
            if (is_ahead / graph.degrees(sample)[owner]).sum() > _FEW_AHEAD * len(sample):
                nodes[:] = nodes[np.argsort(-graph.first[nodes])]
        return Order(self.nodes, self.ends)


def foresee(graph: Graph, nodes: Words, at: int, end: int) -> None:
    """In a kernel that goes through the nodes in turn: fetch the edges of those soon to come."""
    if at + 2 * _LOOKAHEAD < end:
        prefetch(graph.first, nodes[at + 2 * _LOOKAHEAD])
        prefetch(graph.pattern, nodes[at + 2 * _LOOKAHEAD])
        prefetch(graph.targets, graph.first[nodes[at + _LOOKAHEAD]])


def edges_of(graph: Graph, nodes: Longs | Words) -> tuple[Longs, Words]:
    """For each edge from the nodes, the position of its source among them, and its target."""
    owner, option = graph.options(nodes)
    return owner, graph.targets[graph.first[nodes][owner] + option]


@kernel
def _find_components(
    graph: Graph, roots: Longs, count: int, found: Components, waiting: Words, path: Words
) -> int:
    """Pearce's form of Tarjan's search. Until its component is known, a label is a low link."""
    label = found.label
    components = visited = waits = 0
    for at in range(count):
        if label[roots[at]] != 0:
            continue
        node, depth, is_new = roots[at], 0, True
        edge = end = number = 0
        while True:
            if is_new:
                visited += 1
                label[node] = number = visited
                edge, end = graph.first[node], graph.first[node] + degree(graph, node)
            while edge < end and label[graph.targets[edge]] != 0:
                label[node] = min(label[node], label[graph.targets[edge]])
                edge += 1
            is_new = edge < end
            if is_new:
                path[depth], path[depth + 1], path[depth + 2], path[depth + 3] = (
                    node,
                    edge,
                    end,
                    number,
                )
                node, depth = graph.targets[edge], depth + 4
                continue
            waiting[waits] = node
            waits += 1
            if label[node] == number:
                waits = _close_component(found, components, waiting, waits, number)
                components += 1
            if depth == 0:
                break
            depth -= 4
            node, edge, end, number = path[depth], path[depth + 1], path[depth + 2], path[depth + 3]
    return components


def _close_component(found: Components, count: int, waiting: Words, waits: int, root: int) -> int:
    start = waits - 1
    while start > 0 and found.label[waiting[start - 1]] >= root:
        start -= 1
    for at in range(start, waits):
        found.nodes[found.ends[count] + at - start] = waiting[at]
        found.label[waiting[at]] = _OUTSIDE - 1 - count
    found.ends[count + 1] = found.ends[count] + waits - start
    return start
