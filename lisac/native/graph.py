"""An explored model. States come first, then the points inside a cycle where it branches again.

An inner node takes no time, carries no labels and has one parent. A node's edges are
`targets[first[node]:]`; how many there are, and their weights, is in a pattern that nodes share.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lisac.native.kernels import Bytes, Floats, Longs, Words

CHANCE, AGENT_CHOICE, FREE_CHOICE, FORECAST_CHOICE = range(4)
"""The kinds of pattern."""
NO_EDGES, ONE_EDGE = range(2)
"""Patterns that every graph has. A state that was not explored further has no edges."""

UNIT = 2.0**-53
"""The relative error of one rounding to a double. A weight is a product of rounded weights, one for
each draw that has several outcomes, so those of a node with d edges have had 2 log2(d) at most."""
TINY = 2.0**-1000
"""More than all that underflow can do to the weights of a node, or to its products with them."""


class Graph(NamedTuple):
    states: int
    nodes: int
    first: Words
    pattern: Words
    targets: Words
    offsets: Longs
    """The weights of pattern p are those from `offsets[p]` up to `offsets[p + 1]`."""
    weights: Floats
    kind: Bytes

    def degrees(self, nodes: Longs | Words) -> Longs:
        return self.offsets[self.pattern[nodes] + 1] - self.offsets[self.pattern[nodes]]

    def kinds(self, nodes: Longs | Words) -> Bytes:
        return self.kind[self.pattern[nodes]]

    def options(self, nodes: Longs | Words) -> tuple[Longs, Longs]:
        """For each edge from the nodes: its source's position among them, and its own there."""
        counts = self.degrees(nodes)
        owner = np.repeat(np.arange(len(nodes)), counts)
        return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]

    def edges(self, node: int) -> tuple[Words, Floats]:
        """The targets of one node, and their weights. Those of a choice are all 1."""
        weights = self.weights[
            self.offsets[self.pattern[node]] : self.offsets[self.pattern[node] + 1]
        ]
        return self.targets[self.first[node] : self.first[node] + len(weights)], weights

    def decided(self, nodes: Longs, options: Longs) -> "Graph":
        """The graph in which each of these nodes keeps one edge, given by its position."""
        first, pattern = self.first.copy(), self.pattern.copy()
        first[nodes] += options
        pattern[nodes] = ONE_EDGE
        return self._replace(first=first, pattern=pattern)

    def ended(self, nodes: NDArray[np.bool_]) -> "Graph":
        """The graph in which the marked nodes have no edges."""
        return self._replace(pattern=np.where(nodes, np.int32(NO_EDGES), self.pattern))


def degree(graph: Graph, node: int) -> int:
    return pattern_size(graph, graph.pattern[node])


def pattern_size(graph: Graph, pattern: int) -> int:
    return graph.offsets[pattern + 1] - graph.offsets[pattern]  # type: ignore[no-any-return]


def is_choice(graph: Graph, node: int) -> bool:
    return graph.kind[graph.pattern[node]] != CHANCE  # type: ignore[no-any-return]
