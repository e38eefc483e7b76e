"""What a graph settles without its weights: what can be reached, and what cannot be avoided."""

from dataclasses import dataclass

import numpy as np

from lisac.native.graph import Graph, degree, is_choice
from lisac.native.kernels import Bytes, kernel
from lisac.solve.components import Order, foresee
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
