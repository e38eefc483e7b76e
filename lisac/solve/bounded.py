"""Values with a step bound, worked backwards a cycle at a time over the nodes that can matter.

With k cycles in all, a node matters when j remain only if a run can be there after k - j, and its
value has moved only if j suffice to reach a state that is decided otherwise. Nearby nodes with the
same pattern are laid side by side as a *run*, so that the inner loop has no branch.
"""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lisac.native.graph import Graph, degree
from lisac.native.kernels import Bytes, Floats, Longs, Words, kernel
from lisac.native.work import Work
from lisac.solve.reach import Mask, Reached
from lisac.solve.values import ROUNDING

AVERAGE, GREATEST, LEAST = range(3)
"""How a node combines the values of its targets."""

_CONSTANTS = 2
"""Slots 0 and 1 hold 0 and 1, for all the nodes whose value never moves."""
_NEARBY_BITS = 12
_PATTERN_BITS = 30
_EDGES_A_CALL = 2**26


class _Runs(NamedTuple):
    slot: Longs
    edge: Longs
    pattern: Words
    opens: Words
    """The fewest remaining cycles with which a value in the run can move."""
    closes: Words
    """The most with which one is needed."""


class _Table(NamedTuple):
    runs: _Runs
    run_count: int
    state_slots: int
    """The first slot of a state. Inner nodes come before, each after its children."""
    sources: Words
    """For each run, the slots of its nodes' first targets, then of their second ones, and so on."""
    rewards: Floats
    has_rewards: int


class Schedule:
    def __init__(
        self,
        graph: Graph,
        roots: Longs,
        cycles: int,
        start: Mask,
        moves_after: Words | None = None,
        rewards: Floats | None = None,
    ) -> None:
        """`start` is each node's value with no cycle left, which it keeps if it has no edges."""
        self.graph, self.cycles, self._start = graph, cycles, start
        reached = Reached.within(graph, roots, cycles)
        opens = np.ones_like(reached.nodes) if moves_after is None else moves_after[reached.nodes]
        closes = cycles - reached.cycles
        matters = (opens <= closes) & (graph.degrees(reached.nodes) > 0)
        groups = [
            _by_pattern(graph, reached.nodes, np.flatnonzero(matters & (reached.height == height)))
            for height in range(int(reached.height.max(initial=0)), -1, -1)
        ]
        order = np.concatenate(groups)
        self.nodes = nodes = reached.nodes[order]
        self.closes = closes[order]
        """For each of `nodes`, the most cycles that can remain when a run is there."""
        self.slots = start.astype(np.int32)
        self.slots[nodes] = np.arange(_CONSTANTS, _CONSTANTS + len(nodes), dtype=np.int32)
        self._table = self._lay_out(groups, opens[order], self.closes, rewards)

    @property
    def error(self) -> float:
        widest = int(np.diff(self.graph.offsets).max())
        return ROUNDING + self.cycles * (widest + 8) * sys.float_info.epsilon

    def _lay_out(
        self, groups: Sequence[Longs], opens: Words, closes: Words, rewards: Floats | None
    ) -> _Table:
        graph, nodes = self.graph, self.nodes
        patterns = graph.pattern[nodes]
        begins = np.ones(len(nodes), np.bool_)
        begins[1:] = patterns[1:] != patterns[:-1]
        offset = 0
        for group in groups:
            begins[offset : offset + len(group)] |= np.diff(group >> _NEARBY_BITS, prepend=-1) != 0
            offset += len(group)
        firsts = np.flatnonzero(begins)
        bounds = np.append(firsts, len(nodes))
        edges = np.append(0, np.cumsum(np.diff(bounds) * graph.degrees(nodes[firsts])))
        windows = np.minimum.reduceat(opens, firsts), np.maximum.reduceat(closes, firsts)
        table = _Table(
            _Runs(bounds + _CONSTANTS, edges, patterns[firsts], *windows),
            len(firsts),
            _CONSTANTS + len(nodes) - len(groups[-1]),
            np.empty(edges[-1], np.int32),
            np.empty(0) if rewards is None else np.append(np.zeros(_CONSTANTS), rewards[nodes]),
            rewards is not None,
        )
        _list_sources(graph, table, nodes, self.slots)
        return table

    def begin(self, combine: Sequence[int]) -> "Countdown":
        """`combine` has a way to combine for each kind of pattern."""
        values = np.concatenate([[0.0, 1.0], self._start[self.nodes]])
        return Countdown(self, self._table, values, np.array(combine, np.uint8))


class Countdown:
    """The values with `remaining` cycles left."""

    def __init__(self, schedule: Schedule, table: _Table, values: Floats, combine: Bytes) -> None:
        self.schedule, self.remaining = schedule, 0
        self._table, self._combine = table, combine
        self._values, self._before = values, values.copy()

    def values(self, nodes: Longs | slice = slice(None)) -> Floats:
        """Those of states, and of inner nodes the ones that the last cycle's choices went by."""
        slots = self.schedule.slots[nodes]
        is_inner = slots < self._table.state_slots
        return np.where(is_inner, self._before[slots], self._values[slots])

    @property
    def worths(self) -> Floats:
        """By slot, the values that the last cycle's edges led to."""
        return self._before

    def advance(self, remaining: int, work: Work) -> "Countdown":
        table = self._table
        all_open = int(table.runs.opens.max(initial=0))
        while self.remaining < remaining:
            work.report(f"solving: cycle {self.remaining:,} of {self.schedule.cycles:,}")
            steps = _EDGES_A_CALL // (len(table.sources) + 64) + 1
            steps = min(steps, remaining - self.remaining, self.remaining + 256)
            arrays = self._values, self._before
            _advance(self.schedule.graph, table, self._combine, *arrays, self.remaining, steps)
            self._values, self._before = arrays[::-1] if steps % 2 else arrays
            self.remaining += steps
            if remaining - self.remaining > 16 and self.remaining > all_open and self._is_steady():
                self.remaining = remaining
        return self

    def _is_steady(self) -> bool:
        states = slice(self._table.state_slots, None)
        return np.array_equal(self._values[states], self._before[states])


def _by_pattern(graph: Graph, nodes: Words, positions: Longs) -> Longs:
    """The positions, sorted by their nodes' patterns within each stretch of nearby ones."""
    low = 2**_NEARBY_BITS - 1
    pattern = graph.pattern[nodes[positions]].astype(np.int64)
    keys = (positions & ~low) << _PATTERN_BITS | pattern << _NEARBY_BITS | positions & low
    keys.sort()
    return np.asarray((keys >> _PATTERN_BITS) & ~low | keys & low)


@kernel
def _list_sources(graph: Graph, table: _Table, nodes: Words, slots: Words) -> None:
    for run in range(table.run_count):
        start, size = table.runs.slot[run], table.runs.slot[run + 1] - table.runs.slot[run]
        for at in range(size):
            node = nodes[start - _CONSTANTS + at]
            for option in range(degree(graph, node)):
                target = graph.targets[graph.first[node] + option]
                table.sources[table.runs.edge[run] + option * size + at] = slots[target]


@kernel
def _advance(
    graph: Graph, table: _Table, combine: Bytes, old: Floats, new: Floats, done: int, steps: int
) -> None:
    runs = table.runs
    for remaining in range(done + 1, done + steps + 1):
        for run in range(table.run_count):
            if runs.opens[run] <= remaining <= runs.closes[run]:
                into = new if runs.slot[run] >= table.state_slots else old
                _combine_run(graph, table, run, combine[graph.kind[runs.pattern[run]]], old, into)
        old, new = new, old


def _combine_run(
    graph: Graph, table: _Table, run: int, how: int, values: Floats, into: Floats
) -> None:
    start, end, sources = table.runs.slot[run], table.runs.slot[run + 1], table.sources
    size, edge = end - start, table.runs.edge[run] - start
    entry, last = graph.offsets[table.runs.pattern[run]], graph.offsets[table.runs.pattern[run] + 1]
    if how == AVERAGE and (last - entry) % 2 == 0:
        weight, other = graph.weights[entry], graph.weights[entry + 1]
        for at in range(start, end):
            into[at] = (
                weight * values[sources[edge + at]] + other * values[sources[edge + size + at]]
            )
        entry, edge = entry + 2, edge + 2 * size
    else:
        weight = graph.weights[entry] if how == AVERAGE else 1.0
        for at in range(start, end):
            into[at] = weight * values[sources[edge + at]]
        entry, edge = entry + 1, edge + size
    while entry < last and how == AVERAGE:
        weight, other = graph.weights[entry], graph.weights[entry + 1]
        for at in range(start, end):
            into[at] += (
                weight * values[sources[edge + at]] + other * values[sources[edge + size + at]]
            )
        entry, edge = entry + 2, edge + 2 * size
    while entry < last:
        for at in range(start, end):
            value = values[sources[edge + at]]
            into[at] = max(into[at], value) if how == GREATEST else min(into[at], value)
        entry, edge = entry + 1, edge + size
    if table.has_rewards:
        for at in range(start, end):
            into[at] += table.rewards[at]
