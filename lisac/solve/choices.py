"""The choice nodes of a graph: comparing their options, and fixing them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lisac.native.graph import CHANCE, Graph
from lisac.native.kernels import Floats, Longs
from lisac.native.space import StateSpace
from lisac.solve.reach import Mask


def open_nodes(graph: Graph, patterns: Mask) -> Longs:
    """The nodes of these patterns that have several options."""
    return np.flatnonzero((patterns & (np.diff(graph.offsets) > 1))[graph.pattern])


class Choices:
    """The nodes that have several options to choose from, and all those options in a row."""

    def __init__(self, graph: Graph) -> None:
        self.nodes = open_nodes(graph, graph.kind != CHANCE)
        self.kinds = graph.kinds(self.nodes)
        self.owner, self.option = graph.options(self.nodes)
        self.edges = graph.first[self.nodes][self.owner] + self.option
        self.targets = graph.targets[self.edges]
        self.starts = np.flatnonzero(self.option == 0)

    def best(
        self,
        costs: Iterable[Floats | Longs],
        opposed: Mask,
        tolerance: float,
        among: Mask | None = None,
    ) -> Mask:
        """The options of least cost, or greatest at the `opposed` nodes.

        Each array has a cost for every option, and breaks the ties that those before it leave.
        """
        sign = np.where(opposed, -1.0, 1.0)[self.owner]
        kept = np.ones(len(self.owner), np.bool_) if among is None else among
        for cost in costs:
            signed = np.where(kept, sign * cost, np.inf)
            least = np.minimum.reduceat(signed, self.starts)
            with np.errstate(over="ignore"):  # The largest double stands for all that are larger.
                tied = least * (1 + tolerance * np.sign(least))
            kept = kept & (signed <= tied[self.owner])
        return kept

    def first(self, options: Mask) -> Longs:
        """For each node, the position of the first of its options that is marked."""
        return np.minimum.reduceat(np.where(options, self.option, len(options)), self.starts)


def decided(space: StateSpace, nodes: Longs, options: Longs) -> StateSpace:
    """The space in which each of these nodes takes one option, given by its position.

    Nodes keep their numbers, and rewards still see which outcome was chosen.
    """
    graph, patterns = space.graph, space.patterns
    taken = graph.offsets[graph.pattern[nodes]] + options
    is_taken = np.bincount(taken, minlength=len(graph.weights)) > 0
    entries = np.flatnonzero(is_taken)
    graph = graph.decided(nodes, options)
    graph.pattern[nodes] = (len(graph.kind) - 1 + np.cumsum(is_taken, dtype=np.int32))[taken]
    kind = np.append(graph.kind, np.full(len(entries), CHANCE, np.uint8))
    is_used = np.zeros(len(kind), np.bool_)
    is_used[graph.pattern] = True
    kind[~is_used] = CHANCE
    offsets = np.append(graph.offsets, graph.offsets[-1] + 1 + np.arange(len(entries)))
    weights = np.append(graph.weights, np.ones(len(entries)))
    outcomes = np.concatenate([patterns.outcomes, patterns.outcomes[entries]])
    return replace(
        space,
        graph=graph._replace(offsets=offsets, weights=weights, kind=kind),
        patterns=patterns._replace(offsets=offsets, weights=weights, outcomes=outcomes),
    )
