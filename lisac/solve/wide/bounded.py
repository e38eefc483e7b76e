"""Values with a step bound, in decimals or exact fractions."""

import math
import time
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

import numpy as np

from lisac.native.graph import CHANCE, Graph
from lisac.native.kernels import Words
from lisac.native.space import ExactWeights
from lisac.native.work import Work
from lisac.solve.bounded import Schedule
from lisac.solve.reach import Reached
from lisac.solve.values import Values, as_decimal
from lisac.solve.wide.numbers import Conversion, Patience, converted, decimals

_DIGITS = 50
_ERROR = Decimal("1e-25")
"""Relative. Nothing is subtracted or underflows, and no run of 1e8 cycles over a graph of 1.5e9
edges has 1e19 roundings, each of 1e-49."""
_SETTLING_CYCLES = 100
_NODES_AT_ONCE = 2**14


def count_down_in_decimals(
    schedule: Schedule, cycles: int, exact_weights: ExactWeights, maximise: bool, work: Work
) -> Values:
    """Every bound is strict: it is for the graph to say which values are 0 or 1."""
    with decimals(_DIGITS):
        cycle = _Cycle(schedule, exact_weights, as_decimal, Patience(work, "solving in decimals"))
        values = schedule.start.astype(np.int64).astype(object)
        for _ in cycle.repeat(cycles):
            before = values[cycle.states]
            for level in cycle.levels:
                values[level.nodes] = level.backup(values, maximise, cycle.patience) + level.rewards
            if np.array_equal(before, values[cycle.states]):
                break
        values = values[: schedule.graph.states]
        margin = (values + (values == 0)) * _ERROR
        return Values(values - margin, values + margin)


def count_down_in_fractions(
    schedule: Schedule, cycles: int, exact_weights: ExactWeights, maximise: bool, work: Work
) -> Values:
    """Values are whole multiples of 1 / scale, since reducing fractions would cost far more."""
    patience = Patience(work, "solving in exact arithmetic")
    cycle = _Cycle(schedule, exact_weights, Fraction, patience)
    denominators = [level.make_whole() for level in cycle.levels]
    values, scale = schedule.start.astype(np.int64).astype(object), 1
    growth = math.prod(denominators)
    for _ in cycle.repeat(cycles):
        values[cycle.read] *= growth
        before, scale = values[cycle.states], scale * growth
        for level, denominator in zip(cycle.levels, denominators, strict=True):
            earned = level.rewards * scale
            values[level.nodes] = (level.backup(values, maximise, patience) + earned) // denominator
        if np.array_equal(before, values[cycle.states]):
            break
    exact = np.zeros(schedule.graph.states, object)
    for root in np.unique(schedule.roots).tolist():
        patience.check()
        exact[root] = Fraction(values[root], scale)
    return Values(exact, exact)


class _Cycle:
    """The nodes whose values can move, in levels that go from the end of a cycle to its start."""

    def __init__(
        self, schedule: Schedule, exact: ExactWeights, number: Conversion, patience: Patience
    ) -> None:
        graph, self.patience = schedule.graph.ended(schedule.is_constant), patience
        reached = Reached.within(graph, schedule.roots, schedule.cycles)
        moves = graph.degrees(reached.nodes) > 0
        nodes, heights = reached.nodes[moves], reached.height[moves]
        numbers = converted(graph, nodes, exact, schedule.rewards, number, patience)
        self.levels = [
            _Level(graph, nodes[heights == h], *numbers) for h in np.unique(heights)[::-1]
        ]
        targets = (level.targets for level in self.levels)
        self.read = np.unique(np.concatenate([schedule.roots, nodes, *targets]))
        self.states = self.read[self.read < graph.states]

    def repeat(self, cycles: int) -> Iterator[None]:
        began = time.thread_time()
        for done in range(cycles):
            # Values that still move after so many cycles lie on a loop, and are likely to go on.
            if done > len(self.states) + _SETTLING_CYCLES:
                self.patience.require((time.thread_time() - began) / done * (cycles - done))
            self.patience.check()
            yield


class _Level:
    """Nodes that do not read one another. Their edges to one target are merged."""

    def __init__(
        self, graph: Graph, nodes: Words, weights: np.ndarray, rewards: np.ndarray
    ) -> None:
        owner, option = graph.options(nodes)
        pairs = owner * graph.nodes + graph.targets[graph.first[nodes][owner] + option]
        order = np.argsort(pairs, kind="stable")
        pairs, firsts = np.unique(pairs[order], return_index=True)
        entries = graph.offsets[graph.pattern[nodes]][owner] + option
        owner, self.targets = np.divmod(pairs, graph.nodes)
        self.nodes, self.rewards, self._chooses = (
            nodes,
            rewards[nodes],
            graph.kinds(nodes) != CHANCE,
        )
        self._weights = np.add.reduceat(weights[entries[order]], firsts)
        self._weights[self._chooses[owner]] = 1
        self._starts = np.searchsorted(owner, np.arange(len(nodes) + 1))

    def make_whole(self) -> int:
        """Multiply the weights and rewards by their common denominator, and return that."""
        numbers = self._weights, self.rewards
        common = math.lcm(*{number.denominator for array in numbers for number in array})
        self._weights, self.rewards = (
            np.array([it.numerator * (common // it.denominator) for it in array], object)
            for array in numbers
        )
        return common

    def backup(self, values: np.ndarray, maximise: bool, patience: Patience) -> np.ndarray:
        best, parts = np.maximum if maximise else np.minimum, []
        for first in range(0, len(self.nodes), _NODES_AT_ONCE):
            patience.check()
            starts = self._starts[first : first + _NODES_AT_ONCE + 1]
            edges, offsets = slice(starts[0], starts[-1]), starts[:-1] - starts[0]
            terms = self._weights[edges] * values[self.targets[edges]]
            parts.append(np.add.reduceat(terms, offsets))
            if (chooses := self._chooses[first : first + _NODES_AT_ONCE]).any():
                parts[-1][chooses] = best.reduceat(terms, offsets)[chooses]
        return np.concatenate(parts)
