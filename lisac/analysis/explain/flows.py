"""Where the probability goes under a strategy, weighed by what each edge leads to.

A pass forwards says how often a run is at each node, and one backwards what each node is worth.
Their products give every derivative, what each choice is worth and how the failures come about.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lisac.analysis.explain.paths import Path
from lisac.analysis.explain.question import Question
from lisac.ir.formulas import Optimum
from lisac.native.graph import Graph, degree, is_choice
from lisac.native.kernels import Bytes, Floats, Words, kernel
from lisac.solve.reach import Mask, Reversed
from lisac.solve.results import PRECISION, Value
from lisac.solve.timetables import Strategy, option_at

NEARLY_ONE = 0.999
"""Above this, the chance of the opposite is worked with, since its small differences survive."""


def negligible(question: Question, value: Value, in_full: bool) -> float:
    """A mass that may be left out of a result of this size. Rules need fewer digits."""
    if question.is_small:
        return 0.0
    return (1e-14 if in_full else 1e-9) * (min(float(value), 1.0) or 1.0)


def are_alike(a: Value, b: Value) -> bool:
    margin = 1 + 2 * Fraction(PRECISION)
    return a.ends[1] <= b.ends[0] * margin and b.ends[1] <= a.ends[0] * margin


def is_in_range(value: Value) -> bool:
    """Whether doubles hold the parts of a value of this size, with room to spare."""
    return value.high == 0 or 1e-200 < float(value) < 1e200


class Flows(NamedTuple):
    graph: Graph
    strategy: Strategy
    failed: Bytes
    """The nodes past the point of no return. No edge leaves them."""
    is_brink: Bytes
    """The other nodes that have an edge to one of those."""
    visits: Floats
    """For each node, how often a run is there on average."""
    slopes: Floats
    """For each entry of a pattern, the derivative of the value by its weight, at the cost of
    all the pattern's weights in proportion."""
    spreads: Floats
    """The same sums without their signs, which the visits' relative error is a part of."""
    sizes: Floats
    """The same sums of the values that were subtracted, which their relative error is a part of."""
    dropped: Floats
    """One number: the mass that was too small to weigh."""
    worth: Floats
    """For each edge of a choice, the sum over the visits of the value that it leads to."""
    taken: Floats
    """For each edge of a choice, how often it is taken."""
    failures: Floats
    """For each edge to a failed node, the probability of failing that way."""
    negligible: float
    in_full: int
    """If not, only the choices are weighed."""

    @staticmethod
    def empty(
        edges: Reversed, strategy: Strategy, failed: Mask, least: float, in_full: bool
    ) -> "Flows":
        graph = edges.graph
        is_brink = np.zeros(graph.nodes, np.bool_)
        if in_full:
            into_failed = np.repeat(failed, np.diff(edges.starts[: graph.nodes + 1]))
            is_brink[edges.sources[: len(into_failed)][into_failed]] = True
        masks = failed.view(np.uint8), (is_brink & ~failed).view(np.uint8)
        sizes = graph.nodes, *[len(graph.weights)] * 3, 1, *[len(graph.targets)] * 3
        return Flows._make((graph, strategy, *masks, *map(np.zeros, sizes), least, in_full))


class Worths(NamedTuple):
    """Node n is worth `values[slots[n]]`, as the target of an edge."""

    slots: Words
    values: Floats
    count_failures: int
    """Whether they are chances of failure, or else of success."""


class Errors(NamedTuple):
    """How far the flows may be off. A sum of them is shown only if these leave it its digits."""

    of_values: float
    """Relative, as is the next."""
    of_visits: float
    left_out: float
    """The part of the value that the flows do not follow."""
    of_failures: float = math.inf
    """With no step bound, a limit on the errors of all the `failures` together."""


@dataclass(frozen=True)
class Play:
    """What happens under one optimal strategy."""

    question: Question
    optimum: Optimum
    opposite: bool
    """Whether the worths in `flows` are 1 less the measure's values."""
    worth: Value
    """That of the start, from the checker."""
    flows: Flows
    errors: Errors
    starts: Floats
    """The worth of each of the space's initial states."""
    reaching: Path | None
    missing: Path | None
    chain: Graph | None = None
    """With no step bound, the graph under the strategy."""
    late: float = 0.0
    """The probability of missing the goal with the step bound as the only cause."""

    @property
    def sign(self) -> int:
        return -1 if self.opposite else 1

    @property
    def failing_starts(self) -> Floats:
        """The chance of failure from each initial state."""
        return self.starts if self.question.counts_failures(self.opposite) else 1 - self.starts

    @property
    def failing(self) -> Value:
        """The probability of failure."""
        if self.question.counts_failures(self.opposite):
            return self.worth
        low, high = (1 - Fraction(end) for end in reversed(self.worth.ends))
        return Value.exactly(low) if low == high else Value.between(low, min(high, Fraction(1)))


@kernel
def weigh(flows: Flows, worths: Worths, nodes: Words, mass: Floats, count: int, left: int) -> None:
    """Add in the visits to these nodes, made with `left` cycles to go."""
    graph = flows.graph
    for at in range(count):
        node, visits = nodes[at], mass[at]
        if visits <= flows.negligible:
            flows.dropped[0] += visits
            continue
        if not (flows.in_full or is_choice(graph, node)):
            continue
        flows.visits[node] += visits
        first, entry = graph.first[node], graph.offsets[graph.pattern[node]]
        start, end = 0, degree(graph, node)
        if is_choice(graph, node):
            for edge in range(first, first + end):
                flows.worth[edge] += visits * worths.values[worths.slots[graph.targets[edge]]]
            start = option_at(flows.strategy, node, left)
            end = min(start + 1, end)
            flows.taken[first + start] += visits
        elif end > 1:
            mean = 0.0
            for option in range(end):
                value = worths.values[worths.slots[graph.targets[first + option]]]
                mean += graph.weights[entry + option] * value
            for option in range(end):
                value = worths.values[worths.slots[graph.targets[first + option]]]
                flows.slopes[entry + option] += visits * (value - mean)
                flows.spreads[entry + option] += visits * abs(value - mean)
                flows.sizes[entry + option] += visits * (value + mean)
        for option in range(start, end if flows.is_brink[node] else start):
            if flows.failed[graph.targets[first + option]]:
                value = worths.values[worths.slots[graph.targets[first + option]]]
                fails = value if worths.count_failures else 1 - value
                flows.failures[first + option] += visits * graph.weights[entry + option] * fails
