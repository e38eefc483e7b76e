"""Howard's policy iteration with state elimination, in decimals or fractions."""

import math
from collections.abc import Mapping
from heapq import heapify, heappop, heappush
from itertools import pairwise
from typing import TypeAlias

from lisac.native.graph import is_choice
from lisac.solve.components import Components
from lisac.solve.equations.problem import Equations
from lisac.solve.values import UnsolvedError
from lisac.solve.wide.numbers import Conversion, Number, Patience, converted

_Row: TypeAlias = dict[int, Number]
"""The weight of each node that is still to be solved, and the two entries below."""
_EARNS, _LEAVES = -1, -2


class PolicyIteration:
    def __init__(self, equations: Equations, number: Conversion, patience: Patience) -> None:
        self._equations, self._patience, graph = equations, patience, equations.graph
        found = Components.of(graph, equations.unknown, equations.roots)
        self.weights, self.rewards = converted(
            graph, found.nodes, equations.exact_weights, equations.rewards, number, patience
        )
        self.nodes: list[int] = found.nodes.tolist()
        self._components = [self.nodes[a:b] for a, b in pairwise(found.ends.tolist())]
        self._known, self._one = equations.known(object)[0], number(1)  # type: ignore[arg-type]
        self._edges = {node: self._merged_edges(node) for node in self.nodes}
        self._taken: dict[int, int] = {}
        for nodes in self._components:
            ways = self._ways_out(nodes)
            self._taken |= {node: ways[node] for node in nodes if is_choice(graph, node)}

    def solve(self, bonus: Mapping[int, Number], margin: Number) -> dict[int, Number]:
        """The values if each node earns its `bonus` too. It goes on from the last policy.

        An option replaces another if it is better by the relative `margin`.
        """
        values: dict[int, Number] = {}
        sign = 1 if self._equations.maximise else -1

        def worth(node: int) -> Number:
            return sign * values.get(node, self._known[node])

        for nodes in self._components:
            inside, changed = set(nodes), True
            while changed:
                rows = {n: self._row(n, bonus.get(n, 0), inside, values) for n in nodes}
                values |= _eliminate(rows, self._patience)
                changed = False
                for node in filter(self._taken.__contains__, nodes):
                    best, so_far = max(self._edges[node], key=worth), worth(self._taken[node])
                    if worth(best) > so_far + margin * abs(so_far):
                        self._taken[node], changed = best, True
        return values

    def _merged_edges(self, node: int) -> dict[int, Number]:
        """The weight of each target. An option whose value is infinite is never the least."""
        self._patience.check()
        graph, edges = self._equations.graph, dict[int, Number]()
        targets, first = graph.edges(node)[0].tolist(), graph.offsets[graph.pattern[node]]
        for target, weight in zip(targets, self.weights[first : first + len(targets)], strict=True):
            if self._known[target] != math.inf:
                edges[target] = edges.get(target, 0) + weight
        return edges

    def _ways_out(self, nodes: list[int]) -> dict[int, int]:
        """For each node of a component, a target on a shortest way out of it.

        From a policy that leaves, improvements never lead to one that stays.
        """
        sources: dict[int, list[int]] = {}
        for node in nodes:
            for target in self._edges[node]:
                sources.setdefault(target, []).append(node)
        ways, found = dict[int, int](), list(sources.keys() - nodes)
        for target in found:
            for node in sources.get(target, ()):
                if node not in ways:
                    ways[node] = target
                    found.append(node)
        return ways

    def _row(self, node: int, bonus: Number, inside: set[int], values: dict[int, Number]) -> _Row:
        self._patience.check()
        row = {_EARNS: self.rewards[node] + bonus, _LEAVES: 0 * self._one}
        edges = {self._taken[node]: self._one} if node in self._taken else self._edges[node]
        for target, weight in edges.items():
            if target not in inside:
                row[_EARNS] += weight * values.get(target, self._known[target])
                row[_LEAVES] += weight
            elif target != node:
                row[target] = weight
        return row


def _eliminate(rows: dict[int, _Row], patience: Patience) -> dict[int, Number]:
    """The node that makes the fewest new entries goes first (Markowitz). Nothing is subtracted."""
    readers: dict[int, set[int]] = {node: set() for node in rows}
    for node, row in rows.items():
        for column in row.keys() - (_EARNS, _LEAVES):
            readers[column].add(node)

    def cost(node: int) -> int:
        return len(readers[node]) * len(rows[node])

    heapify(waiting := [(cost(node), node) for node in rows])
    order = []
    while waiting:
        listed, node = heappop(waiting)
        if cost(node) > listed:
            heappush(waiting, (cost(node), node))
            continue
        order.append(node)
        pivot = sum(weight for column, weight in rows[node].items() if column != _EARNS)
        if not pivot:  # The policy never leaves, which a bonus that is too large can cause.
            raise UnsolvedError
        row = rows[node] = {column: weight / pivot for column, weight in rows[node].items()}
        for reader in readers[node]:
            other = rows[reader]
            factor = other.pop(node)
            for column, weight in row.items():
                patience.check()
                if column != reader:
                    other[column] = other.get(column, 0) + factor * weight
        for column in row.keys() - (_EARNS, _LEAVES):
            readers[column] |= readers[node] - {column}
            readers[column].remove(node)
    values: dict[int, Number] = {}
    for node in reversed(order):
        patience.check()
        terms = (weight * values[column] for column, weight in rows[node].items() if column >= 0)
        values[node] = sum(terms, rows[node][_EARNS])
    return values
