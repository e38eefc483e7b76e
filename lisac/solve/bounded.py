"""Values with a step bound, worked backwards a cycle at a time over the nodes that can matter.

With k cycles in all, a node matters when j remain only if a run can be there after k - j, and its
value has moved only if j suffice to reach a state that is decided otherwise. Nearby nodes with the
same pattern are laid side by side as a *run*, so that the inner loop has no branch.

The error is proved, so there is no certificate. Nothing is subtracted, and a maximum or minimum
does not round, so a value's relative error is at most the sum of the roundings along one run. The
weights of a node sum to 1, so what underflow loses is never magnified, and stays below `TINY` for
any run that the limits allow. Those limits also keep rewards far from overflow.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lisac.native.graph import TINY, UNIT, Graph, degree, pattern_size
from lisac.native.kernels import Bytes, Floats, Longs, Words, kernel
from lisac.native.space import Rewards
from lisac.native.work import Work
from lisac.solve.reach import NEVER, Mask, Reached
from lisac.solve.values import UnsolvedError, Values

AVERAGE, GREATEST, LEAST = range(3)
"""How a node combines the values of its targets."""

_CONSTANTS = 2
"""Slots 0 and 1 hold 0 and 1, for all the nodes whose value never moves."""
_NEARBY = 2**12
_EDGES_A_CALL = 2**26


def combining(at_chance: int, maximise: bool, against_free: bool) -> tuple[int, ...]:
    """A way to combine for each kind of pattern. Free percepts seek the optimum, or oppose it."""
    ours, theirs = (GREATEST if it else LEAST for it in (maximise, maximise != against_free))
    return at_chance, ours, theirs, theirs


class _Runs(NamedTuple):
    slot: Words
    edge: Words
    pattern: Words
    opens: Words
    """The fewest remaining cycles with which a value in the run can move."""
    closes: Words
    """The most with which one is needed."""


class _Wanted(NamedTuple):
    """The nodes at one height among those reached, if their values can move in time."""

    reached: Reached
    size: int
    moves_after: Words
    cycles: int
    height: int


class _Placing(NamedTuple):
    runs: _Runs
    nodes: Words
    closes: Words
    slots: Words
    run_of: Words
    """For each pattern, its latest run."""
    cursor: Words
    """For each pattern, the size of that run, and then its next free slot."""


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
        rewards: Rewards | None = None,
    ) -> None:
        """`start` is each node's value with no cycle left, which it keeps if it has no edges."""
        self.graph, self.roots, self.cycles = graph, roots, cycles
        self.start, self.rewards = start, rewards
        self._roundings = 0.0
        """The most that one cycle of a run has."""
        self.slots = start.astype(np.int32)
        if moves_after is None:
            moves_after = np.zeros(graph.nodes, np.int32)
        runs, state_slots = self._lay_out(Reached.within(graph, roots, cycles), moves_after)
        earned = np.zeros(0 if rewards is None else runs.slot[-1])
        if rewards is not None:
            earned[_CONSTANTS:] = rewards.amounts[self.nodes]
        sources = np.empty(runs.edge[-1], np.int32)
        self._table = _Table(runs, len(runs.pattern), state_slots, sources, earned, len(earned) > 0)
        _list_sources(graph, self._table, self.nodes, self.slots)

    @property
    def is_constant(self) -> Mask:
        """The nodes that keep their `start` wherever a run within the bound reads them."""
        return self.slots < _CONSTANTS

    def error(self, cycles: int) -> float:
        """The relative error of the values after so many cycles."""
        of_rewards = self.rewards.error if self.rewards else 0.0
        return 1.01 * (math.expm1(min((cycles * self._roundings + 8) * UNIT, 1)) + of_rewards)

    def _lay_out(self, reached: Reached, moves_after: Words) -> tuple[_Runs, int]:
        """Give a slot to each node that can matter. Returns the runs, and the first of states."""
        graph, room, count = self.graph, len(reached.nodes), 0
        runs = _Runs(*(np.empty(room + 1, np.int32) for _ in _Runs._fields))
        runs.slot[0], runs.edge[0] = _CONSTANTS, 0
        nodes, closes = np.empty(room, np.int32), np.empty(room, np.int32)
        run_of = np.full(len(graph.kind), -1, np.int32)
        placing = _Placing(runs, nodes, closes, self.slots, run_of, np.empty_like(run_of))
        for height in range(int(reached.height.max(initial=0)), -1, -1):
            state_slots = int(runs.slot[count])
            wanted = _Wanted(reached, room, moves_after, self.cycles, height)
            before, count = count, _place(graph, wanted, placing, count)
            widest = int(np.diff(graph.offsets)[runs.pattern[before:count]].max(initial=1))
            # In the weight, in the sum, which is taken in pairs, and in the product and the reward.
            self._roundings += 2 * math.log2(widest) + widest // 2 + 3
        self.nodes = nodes[: runs.slot[count] - _CONSTANTS]
        self.closes = closes[: len(self.nodes)]
        """For each of `nodes`, the most cycles that can remain when a run is there."""
        bounds = (array[: count + 1] for array in runs[:2])
        return _Runs(*bounds, *(array[:count] for array in runs[2:])), state_slots

    def begin(self, combine: Sequence[int]) -> "Countdown":
        """`combine` has a way to combine for each kind of pattern."""
        values = np.concatenate([[0.0, 1.0], self.start[self.nodes]])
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

    def bounds(self, nodes: Longs | slice = slice(None)) -> Values:
        """Strict bounds around the `values`. It is for the graph to say which are 0 or 1."""
        values, error = self.values(nodes), self.schedule.error(self.remaining)
        if not error < 0.01:
            raise UnsolvedError
        return Values(values * (1 - error) - TINY, values * (1 + error) + TINY)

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


@kernel
def _place(graph: Graph, wanted: _Wanted, placing: _Placing, count: int) -> int:
    """Add to the `count` runs, by a counting sort of each stretch of nodes. Returns their count."""
    reached, runs = wanted.reached, placing.runs
    for start in range(0, wanted.size, _NEARBY):
        end, first = min(start + _NEARBY, wanted.size), count
        for at in range(start, end):
            if _matters(graph, wanted, at):
                node = reached.nodes[at]
                pattern = graph.pattern[node]
                if placing.run_of[pattern] < first:
                    placing.run_of[pattern], placing.cursor[pattern] = count, 0
                    runs.pattern[count], runs.opens[count], runs.closes[count] = pattern, NEVER, 0
                    count += 1
                run = placing.run_of[pattern]
                placing.cursor[pattern] += 1
                runs.opens[run] = min(runs.opens[run], wanted.moves_after[node])
                runs.closes[run] = max(runs.closes[run], wanted.cycles - reached.cycles[at])
        for run in range(first, count):
            pattern = runs.pattern[run]
            size, options = placing.cursor[pattern], pattern_size(graph, pattern)
            runs.slot[run + 1] = runs.slot[run] + size
            runs.edge[run + 1] = runs.edge[run] + size * options
            placing.cursor[pattern] = runs.slot[run]
        for at in range(start, end):
            if _matters(graph, wanted, at):
                node = reached.nodes[at]
                slot = placing.slots[node] = placing.cursor[graph.pattern[node]]
                placing.cursor[graph.pattern[node]] += 1
                placing.nodes[slot - _CONSTANTS] = node
                placing.closes[slot - _CONSTANTS] = wanted.cycles - reached.cycles[at]
    return count


def _matters(graph: Graph, wanted: _Wanted, at: int) -> bool:
    reached = wanted.reached
    return bool(
        reached.height[at] == wanted.height
        and wanted.moves_after[reached.nodes[at]] <= wanted.cycles - reached.cycles[at]
        and degree(graph, reached.nodes[at]) > 0
    )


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
