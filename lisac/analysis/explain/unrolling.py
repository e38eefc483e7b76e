"""Where the runs are under a strategy, cycle by cycle, with the likeliest way to each node.

Only the nodes that the strategy reaches are visited, which are often few. Levels are kept up to a
budget; past it, just the start of each stretch is, and the stretch is worked out again when needed.

A state of negligible mass is dropped, unless a likeliest path may lead through it: it has not been
reached so cheaply before, or it is cheaper than the likeliest miss so far.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lisac.analysis.explain.paths import Path, costs, path_from
from lisac.analysis.explain.question import Question
from lisac.ir.formulas import Next
from lisac.native.graph import Graph, degree, is_choice
from lisac.native.kernels import Bytes, Floats, Longs, Words, kernel
from lisac.native.table import grown
from lisac.native.work import Work
from lisac.solve.timetables import Strategy, option_at

UNDECIDED, REACHES, MISSES = range(3)

_KEPT_ENTRIES = 2**25
_MEMORY_AN_ENTRY = 128
"""An entry has 16 bytes, and each of two optima may fill an eighth of the memory with them."""
_ENTRIES_A_LEVEL = 50
"""What a level's own arrays weigh."""
_UNDERFLOW = 1e-300


class Level(NamedTuple):
    """The states after some cycle, and then the inner nodes of the next."""

    nodes: Words
    mass: Floats
    back: Words
    """The position of the node before it on its likeliest path: for a state, a level earlier."""
    cost: Floats

    def first(self, count: int, with_costs: bool = True) -> "Level":
        nodes, back = self.nodes[:count].copy(), self.back[:count].copy()
        return Level(nodes, self.mass[:count].copy(), back, self.cost[: count * with_costs].copy())

    def with_room(self, room: int) -> "Level":
        return Level._make(grown(array, len(array), room) for array in self)


class _Stepper(NamedTuple):
    graph: Graph
    costs: Floats
    strategy: Strategy
    sides: Bytes
    place: Words
    """For each state, 1 more than its position in the next level, or 0."""
    sizes: Longs
    """Results: the size of this level, and for each side the position of its likeliest state."""
    negligible: float
    cheapest: Floats
    """For each state, its least cost in the earlier levels."""
    cheapest_miss: Floats


class Unrolling:
    def __init__(
        self,
        question: Question,
        strategy: Strategy,
        negligible: float,
        with_paths: bool,
        work: Work,
    ) -> None:
        assert question.cycles is not None
        self._question, self._cycles, self._work = question, question.cycles, work
        graph = question.graph
        sides = np.where(question.hopeless, np.uint8(MISSES), question.goal.view(np.uint8))
        sides *= not isinstance(question.measure, Next)
        scratch = np.zeros(graph.states, np.int32), np.zeros(3, np.int64)
        self._with_paths, unseen = with_paths, np.inf if with_paths else -np.inf
        bounds = np.full(graph.states, unseen), np.full(1, unseen)
        self._stepper = _Stepper(
            graph, costs(graph.weights), strategy, sides, *scratch, negligible, *bounds
        )
        self._ends: dict[int, tuple[float, int, int]] = {}
        """For each side, the cost, cycle and position of the end of its likeliest path."""
        self.late = 0.0
        """The probability that a run is still undecided when the bound has passed."""
        self.paths: dict[int, Path] = {}

    def backwards(self) -> Iterator[tuple[int, Level]]:
        """Each level but the last, with the cycles left then. Afterwards, `paths` are known."""
        trails: dict[int, list[int]] = {}
        wanted: dict[int, int] = {}
        for cycle, level in self._levels_backwards():
            for side, (_, end, position) in self._ends.items() if self._with_paths else ():
                if end >= cycle:
                    position = position if end == cycle else wanted[side]
                    wanted[side] = self._follow(level, position, trails.setdefault(side, []))
            if cycle < self._cycles:
                yield self._cycles - cycle, level
        self.paths = {side: self._path(trail[::-1]) for side, trail in trails.items()}

    def _levels_backwards(self) -> Iterator[tuple[int, Level]]:
        space = self._question.space
        roots, which = np.unique(space.initial, return_inverse=True)
        cost = np.full(len(roots), np.inf)
        np.minimum.at(cost, which, costs(space.initial_weights))
        mass, states = np.bincount(which, space.initial_weights), roots.astype(np.int32)
        following: Level | None = Level(states, mass.astype(float), np.zeros_like(states), cost)
        cycle, starts, levels = 0, [], list[Level]()
        while following:
            cycle += len(levels)
            levels.clear()
            bounds = self._stepper.cheapest.copy(), self._stepper.cheapest_miss.copy()
            starts.append((cycle, following, bounds))
            levels, following = self._stretch(cycle, following)
        for cycle, start, bounds in reversed(starts):
            if not levels:
                self._stepper.cheapest[:], self._stepper.cheapest_miss[:] = bounds
                levels = self._stretch(cycle, start)[0]
            while levels:
                yield cycle + len(levels) - 1, levels.pop()

    def _stretch(self, cycle: int, start: Level) -> tuple[list[Level], Level | None]:
        """As many levels as the budget allows, and the states of the one after them, if any."""
        stepper, count, levels, kept = self._stepper, len(start.nodes), [], 0
        now, then = (start.first(count).with_room(stepper.graph.nodes) for _ in range(2))
        budget = min(_KEPT_ENTRIES, self._work.memory // _MEMORY_AN_ENTRY)
        while count and cycle < self._cycles and kept < budget:
            self._work.report(f"following the probability: cycle {cycle:,} of {self._cycles:,}")
            count = _step(stepper, now, count, then, self._cycles - cycle)
            for side in (REACHES, MISSES):
                if (position := int(stepper.sizes[side])) >= 0:
                    self._offer(side, now, cycle, position)
            levels.append(now.first(stepper.sizes[0], with_costs=False))
            now, then, cycle = then, now, cycle + 1
            kept += stepper.sizes[0] + _ENTRIES_A_LEVEL
        last = now.first(count)
        if count and cycle == self._cycles:
            self._finish(last)
            return [*levels, last], None
        return levels, last if count else None

    def _finish(self, level: Level) -> None:
        question = self._question
        reached = question.goal[level.nodes]
        self.late = float(level.mass[~(reached | question.hopeless[level.nodes])].sum())
        for side, ends in ((REACHES, reached), (MISSES, ~reached)):
            if ends.any():
                position = int(np.where(ends, level.cost, np.inf).argmin())
                self._offer(side, level, self._cycles, position)

    def _offer(self, side: int, level: Level, cycle: int, position: int) -> None:
        end = float(level.cost[position]), cycle, position
        self._ends[side] = min(end, self._ends.get(side, end))

    def _follow(self, level: Level, position: int, trail: list[int]) -> int:
        """Add the nodes back to the level's state. Returns the position before it."""
        while True:
            trail.append(int(level.nodes[position]))
            position = int(level.back[position])
            if trail[-1] < self._stepper.graph.states:
                return position

    def _path(self, nodes: list[int]) -> Path:
        graph, steps = self._stepper.graph, []
        for node, following in pairwise(nodes):
            targets, weights = graph.edges(node)
            option = np.where(targets == following, weights, -1).argmax()
            steps.append((node, int(graph.first[node] + option)))
        return path_from(self._question.space, nodes[0], steps)


@kernel
def _step(stepper: _Stepper, now: Level, size: int, then: Level, left: int) -> int:
    """Add the inner nodes to this level, and list the states of the next. Returns how many."""
    graph, sizes, at, count = stepper.graph, stepper.sizes, 0, 0
    sizes[REACHES] = sizes[MISSES] = -1
    while at < size:
        node, mass, cost = now.nodes[at], now.mass[at], now.cost[at]
        side, start, end = stepper.sides[node], 0, degree(graph, node)
        if side and node < graph.states:
            end = 0
            if sizes[side] < 0 or cost < now.cost[sizes[side]]:
                sizes[side] = at
        elif is_choice(graph, node):
            start = option_at(stepper.strategy, node, left)
            end = min(start + 1, end)
        if node < graph.states:
            if side == MISSES:
                stepper.cheapest_miss[0] = min(stepper.cheapest_miss[0], cost)
            if cost < stepper.cheapest[node]:
                stepper.cheapest[node] = cost
            elif mass < stepper.negligible and cost >= stepper.cheapest_miss[0]:
                end = 0
        mass = mass if mass > _UNDERFLOW else 0.0
        first, entry = graph.first[node], graph.offsets[graph.pattern[node]]
        for option in range(start, end):
            target, sent = graph.targets[first + option], mass * graph.weights[entry + option]
            further = cost + stepper.costs[entry + option]
            if target >= graph.states:
                _put(now, size, target, sent, at, further)
                size += 1
            elif stepper.place[target]:
                place = stepper.place[target] - 1
                then.mass[place] += sent
                if further < then.cost[place]:
                    then.cost[place], then.back[place] = further, at
            else:
                _put(then, count, target, sent, at, further)
                count += 1
                stepper.place[target] = count
        at += 1
    for position in range(count):
        stepper.place[then.nodes[position]] = 0
    sizes[0] = size
    return count


def _put(level: Level, at: int, node: int, mass: float, back: int, cost: float) -> None:
    level.nodes[at], level.mass[at], level.back[at], level.cost[at] = node, mass, back, cost
