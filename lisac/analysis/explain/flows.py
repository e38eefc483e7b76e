"""Where the probability goes under a strategy, weighed by what each edge leads to.

A pass forwards says how often a run is at each node, and one backwards what each node is worth.
Their products give every derivative, what each choice is worth and how the failures come about.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lisac.analysis.explain.paths import Path
from lisac.native.graph import Graph, degree, is_choice
from lisac.native.kernels import Bytes, Floats, Words, kernel
from lisac.solve.reach import Mask, Reversed
from lisac.solve.results import Value
from lisac.solve.timetables import Strategy, option_at

NEARLY_ONE = 0.999
"""Above this, the chance of the opposite is worked with, since its small differences survive."""


def negligible(value: float, in_full: bool) -> float:
    """A mass that may be left out of a result of this size. Rules need fewer digits."""
    return (1e-14 if in_full else 1e-9) * (min(value, 1.0) or 1.0)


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
    """For each entry of a pattern, the derivative of the value by its weight."""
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
        sizes = graph.nodes, len(graph.weights), *[len(graph.targets)] * 3
        visits, slopes, worth, taken, failures = map(np.zeros, sizes)
        return Flows(
            graph, strategy, *masks, visits, slopes, worth, taken, failures, least, in_full
        )


class Worths(NamedTuple):
    """Node n is worth `values[slots[n]]`, as the target of an edge."""

    slots: Words
    values: Floats
    count_failures: int
    """Whether they are chances of failure, or else of success."""


@dataclass(frozen=True)
class Play:
    """What happens under one optimal strategy."""

    value: Value
    flows: Flows
    sign: int
    """-1 if the worths in `flows` are 1 less the measure's values."""
    starts: Floats
    """The worth of each of the space's initial states."""
    failing_starts: Floats
    """The chance of failure from each of them."""
    reaching: Path | None
    missing: Path | None
    late: float = 0.0
    """The probability of missing the goal with the step bound as the only cause."""


@kernel
def weigh(flows: Flows, worths: Worths, nodes: Words, mass: Floats, count: int, left: int) -> None:
    """Add in the visits to these nodes, made with `left` cycles to go."""
    graph = flows.graph
    for at in range(count):
        node, visits = nodes[at], mass[at]
        if visits <= flows.negligible or not (flows.in_full or is_choice(graph, node)):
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
            for option in range(end):
                value = worths.values[worths.slots[graph.targets[first + option]]]
                flows.slopes[entry + option] += visits * value
        for option in range(start, end if flows.is_brink[node] else start):
            if flows.failed[graph.targets[first + option]]:
                value = worths.values[worths.slots[graph.targets[first + option]]]
                fails = value if worths.count_failures else 1 - value
                flows.failures[first + option] += visits * graph.weights[entry + option] * fails
