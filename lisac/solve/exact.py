"""Rational arithmetic on the part of an explored model that some states reach."""

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from heapq import heapify, heappop, heappush
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from lisac.ir.chances import weights
from lisac.native.graph import CHANCE, Graph
from lisac.native.kernels import Longs, Words
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.solve.components import Components
from lisac.solve.equations.solver import UnsolvedError
from lisac.solve.reach import Mask, Reached

Exact: TypeAlias = Fraction | float
"""The only float is infinity."""
_Row: TypeAlias = dict[int, Fraction]
"""A sum of multiples of the unknowns, by their positions, and of `_UNIT`."""

_UNIT = 2**62
_MOST_EFFORT = 3 * 10**8
"""In products of small whole numbers: about half a minute."""
_PATIENCE = 100
_FRACTION_EFFORT, _SMALL_BITS = 50, 1000


class Rationals:
    """Raises `UnsolvedError` when the numbers grow too many or too long.

    `graph` is that of the space, perhaps with some runs ended or with choices added.
    """

    def __init__(
        self, space: StateSpace, graph: Graph, reward: str | None, maximise: bool, work: Work
    ) -> None:
        self._space, self._graph, self._reward, self._work = space, graph, reward, work
        self._maximise, self._effort = maximise, 0

    def count_down(self, start: Mask, cycles: int, roots: Longs) -> list[Exact]:
        """The roots' values with so many cycles left, given each node's with none."""
        graph, reached = self._graph, Reached.within(self._graph, roots, cycles)
        moves = graph.degrees(reached.nodes) > 0
        nodes, heights = reached.nodes[moves], reached.height[moves]
        numbers = self._numbers(nodes)
        levels = [_Level(graph, nodes[heights == h], *numbers) for h in np.unique(heights)[::-1]]
        read = np.concatenate([roots, nodes, *(level.targets for level in levels)])
        states = np.unique(read[read < graph.states])
        # Values are whole multiples of 1 / scale, for reducing fractions costs far more.
        values, scale = start.astype(np.int64).astype(object), 1
        growth = math.prod(level.denominator for level in levels)
        effort = len(read) + _SMALL_BITS
        for done in range(cycles):
            # Values that still move after so many cycles lie on a loop, and are likely to go on.
            if done > len(states) + _PATIENCE and effort * (cycles - done) > _MOST_EFFORT:
                raise UnsolvedError
            self._spend(effort, scale.bit_length())
            values[states] = before = values[states] * growth
            scale *= growth
            for level in levels:
                level.update(values, scale, self._maximise)
            if np.array_equal(before, values[states]):
                break
        return [Fraction(value, scale) for value in values[roots]]

    def solve(self, unknown: Mask, known: np.ndarray, roots: Longs) -> list[Exact]:
        """The roots' values, given 0, 1 or infinity for the nodes that are not `unknown`."""
        components = Components.of(self._graph, unknown, roots)
        self._spend(_FRACTION_EFFORT * len(components.nodes))
        self._weights, self._rewards = self._numbers(components.nodes)
        self._known = known
        self._values: dict[int, Fraction] = {}
        for start, end in pairwise(components.ends.tolist()):
            self._solve_component(components.nodes[start:end].tolist())
        return [self._value(root) for root in roots.tolist()]

    def _value(self, node: int) -> Exact:
        if node in self._values:
            return self._values[node]
        return math.inf if math.isinf(self._known[node]) else Fraction(int(self._known[node]))

    def _solve_component(self, nodes: list[int]) -> None:
        """Policy iteration. From a policy that leaves, gains alone never lead to one that stays."""
        graph, position = self._graph, {node: at for at, node in enumerate(nodes)}
        targets = {node: graph.edges(node)[0].tolist() for node in nodes}
        taken = {n: t for n, t in self._ways_out(targets).items() if graph.kinds(n) != CHANCE}  # type: ignore[arg-type]
        best = max if self._maximise else min
        while True:
            rows = [self._row(n, targets[n], taken.get(n), position) for n in nodes]
            self._values.update(zip(nodes, self._eliminate(rows), strict=True))
            improved = {n: best([t, *targets[n]], key=self._value) for n, t in taken.items()}
            if improved == taken:
                return
            taken = improved

    def _ways_out(self, targets: dict[int, list[int]]) -> dict[int, int]:
        """For each node of a component, a target on a way to a finite value outside it."""
        sources: dict[int, list[int]] = {}
        for node, row in targets.items():
            for target in row:
                sources.setdefault(target, []).append(node)
        ways: dict[int, int] = {}
        found = [t for t in sources if t not in targets and self._value(t) != math.inf]
        for target in found:
            for node in sources.get(target, ()):
                if node not in ways:
                    ways[node] = target
                    found.append(node)
        return ways

    def _row(
        self, node: int, targets: list[int], taken: int | None, position: dict[int, int]
    ) -> _Row:
        offset = self._graph.offsets[self._graph.pattern[node]]
        edges: Iterable[tuple[int, Fraction]] = (
            zip(targets, self._weights[offset : offset + len(targets)], strict=True)
            if taken is None
            else [(taken, Fraction(1))]
        )
        row = {_UNIT: Fraction(self._rewards[node])}
        for target, weight in edges:
            column = position.get(target, _UNIT)
            share = weight * Fraction(self._value(target)) if column == _UNIT else weight
            row[column] = row.get(column, 0) + share
        return row

    def _eliminate(self, rows: list[_Row]) -> list[Fraction]:
        for at, row in enumerate(rows):
            heapify(earlier := [column for column in row if column < at])
            while earlier:
                column = heappop(earlier)
                factor = row.pop(column)
                self._spend(_FRACTION_EFFORT * len(rows[column]), factor.denominator.bit_length())
                for other, weight in rows[column].items():
                    if other < at and other not in row:
                        heappush(earlier, other)
                    row[other] = row.get(other, 0) + factor * weight
            if loop := row.pop(at, 0):
                rows[at] = {column: weight / (1 - loop) for column, weight in row.items()}
        values = {_UNIT: Fraction(1)}
        for at in reversed(range(len(rows))):
            values[at] = sum((w * values[column] for column, w in rows[at].items()), Fraction(0))
            self._spend(_FRACTION_EFFORT * len(rows[at]), values[at].denominator.bit_length())
        return [values[at] for at in range(len(rows))]

    def _numbers(self, nodes: Words) -> tuple[np.ndarray, np.ndarray]:
        """The graph's weights and rewards as fractions, right for these nodes at least."""
        space, graph = self._space, self._graph
        exact = np.full(len(graph.weights), Fraction(1), object)
        for pattern in np.unique(space.graph.pattern[nodes]).tolist():
            first, end = graph.offsets[pattern : pattern + 2]
            if end - first > 1 and graph.kind[pattern] == CHANCE:
                self._spend(_FRACTION_EFFORT * int(end - first))
                exact[first:end] = _pattern_weights(space, pattern)
        if self._reward is None:
            return exact, np.zeros(graph.nodes, object)
        self._spend(_FRACTION_EFFORT * len(graph.targets))
        space = replace(space, graph=space.graph._replace(weights=exact))
        return exact, space.rewards(self._reward, Fraction)

    def _spend(self, operations: int, bits: int = 0) -> None:
        before = self._effort
        self._effort += operations * (1 + bits // _SMALL_BITS)
        if self._effort > _MOST_EFFORT:
            raise UnsolvedError
        if self._effort >> 20 != before >> 20:
            self._work.report("settling a tie in exact arithmetic")


class _Level:
    """Nodes that do not read one another, with their numbers over one denominator."""

    def __init__(self, graph: Graph, nodes: Words, exact: np.ndarray, rewards: np.ndarray) -> None:
        owner, option = graph.options(nodes)
        self.nodes, self._starts = nodes, np.flatnonzero(option == 0)
        self.targets = graph.targets[graph.first[nodes][owner] + option]
        self._chooses = graph.kinds(nodes) != CHANCE
        entries = graph.offsets[graph.pattern[nodes]][owner] + option
        entries, entry = np.unique(entries, return_inverse=True)
        numbers = exact[entries], rewards[nodes]
        self.denominator = math.lcm(*{n.denominator for array in numbers for n in array})
        whole = (np.array([int(n * self.denominator) for n in array], object) for array in numbers)
        self._weights, self._rewards = next(whole)[entry], next(whole)

    def update(self, values: np.ndarray, scale: int, maximise: bool) -> None:
        terms = self._weights * values[self.targets]
        new = np.add.reduceat(terms, self._starts)
        if self._chooses.any():
            best = (np.maximum if maximise else np.minimum).reduceat(terms, self._starts)
            new = np.where(self._chooses, best, new)
        values[self.nodes] = (new + self._rewards * scale) // self.denominator


def _pattern_weights(space: StateSpace, pattern: int) -> list[Fraction]:
    """In the order of the pattern's edges, in which the first draw varies fastest."""
    layer = space.patterns.layer[pattern]
    rows = space.cycle.keys[layer].unpack(space.patterns.keys.rows[pattern])
    joint = [Fraction(1)]
    for fork in space.cycle.layers[layer].forks:
        row = fork.rows[rows[fork.field]]
        if not isinstance(row, int):
            chances = filter(None, weights(row[0], space.model.parameters, row[1]))
            joint = [chance * so_far for chance in chances for so_far in joint]
    return joint
