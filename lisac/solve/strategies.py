"""Choices that achieve a measure's least or greatest value, as plain arrays.

To evaluate a strategy, or any other way of choosing, check the space that `choices.decided` gives.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lisac.ir.formulas import Always, Measure, Next, Optimum, RewardUntil, RewardWithin
from lisac.native.graph import AGENT_CHOICE
from lisac.native.kernels import Longs, Words
from lisac.native.work import Work
from lisac.solve.bounded import AVERAGE, GREATEST, LEAST, Countdown
from lisac.solve.checker import Checker
from lisac.solve.choices import Choices
from lisac.solve.games import Game, Ranking
from lisac.solve.reach import Mask
from lisac.solve.values import Values

TIMED_TOLERANCE = 1e-12
"""What counts as a tie under a step bound."""
_STEADY_CHECK = 16


class Strategy(NamedTuple):
    """The entries of node n are those from `starts[n]` up to `starts[n + 1]`: none if no choice.

    An entry gives the position of the edge to take while at least so many cycles remain, this one
    included, unless a later entry applies too. A node's first entry is for 0 cycles: it serves
    where there is no step bound, and once the bound has passed.
    """

    starts: Longs
    remaining: Words
    options: Words

    @property
    def nodes(self) -> Longs:
        return np.flatnonzero(np.diff(self.starts))

    def at(self, remaining: int = 0) -> Longs:
        """The option of each of `nodes`."""
        firsts = self.starts[self.nodes]
        apply = np.add.reduceat(self.remaining <= remaining, firsts, dtype=np.int64)
        return self.options[firsts + apply - 1].astype(np.int64)


def option_at(strategy: Strategy, node: int, remaining: int) -> int:
    """The position of the edge to take: 0 where there is no choice. Kernels may call it."""
    low, high = strategy.starts[node], strategy.starts[node + 1]
    if low == high:
        return 0
    while high - low > 1:
        middle = (low + high) // 2
        if strategy.remaining[middle] <= remaining:
            low = middle
        else:
            high = middle
    return strategy.options[low]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Solution:
    values: Values
    """Of every node. Under a step bound, with all of it left, and of undecided runs only."""
    strategy: Strategy
    cycles: int | None
    """The step bound."""


def optimise(
    checker: Checker, measure: Measure, optimum: Optimum, work: Work, against_free: bool = False
) -> Solution:
    """Free percepts choose for the optimum too, as in `check`, or else `against_free` it."""
    return Optimiser(checker, measure, optimum, work, against_free).solution()


class Optimiser:
    """Raises `UnsolvedError` where floating point cannot find a strategy that is good enough."""

    def __init__(
        self, checker: Checker, measure: Measure, optimum: Optimum, work: Work, against_free: bool
    ) -> None:
        self._checker, self._measure, self._work = checker, measure, work
        self._maximises, self._against_free = optimum == "max", against_free
        self.choices = Choices(checker.graph)
        self.opposed = (self.choices.kinds != AGENT_CHOICE) & against_free
        self.seeks = self._maximises != isinstance(measure, Always | RewardUntil | RewardWithin)
        """Whether the optimum wants the goal reached, or little earned."""
        self._avoids = self.opposed == self.seeks
        bound = None if isinstance(measure, Next | RewardUntil) else measure.bound
        self.cycles = None if bound is None else int(checker.number(bound))
        if isinstance(measure, Next):
            self.cycles = 1

    @property
    def starts_afresh(self) -> bool:
        """Whether, once a step bound has passed, it is best to play as if all of it remained."""
        return isinstance(self._measure, RewardWithin) or not self.seeks

    @property
    def decided(self) -> Mask:
        """The states that settle the measure, whatever follows."""
        return (self.game.goal | ~self.game.hold) & (not isinstance(self._measure, Next))

    @cached_property
    def game(self) -> Game:
        """The measure without its step bound."""
        checker, measure = self._checker, self._measure
        hold, rewards = np.ones(checker.graph.states, np.bool_), None
        if isinstance(measure, RewardWithin):
            goal = ~hold
        elif isinstance(measure, Next | RewardUntil):
            goal = checker.satisfying(measure.goal)
        else:
            hold, goal = checker.hold_and_goal(measure)
        if isinstance(measure, RewardUntil):
            rewards = checker.space.rewards(measure.reward)
        misses = isinstance(measure, Always)
        return Game(
            checker.graph, self.choices, self._avoids, hold, goal, self._work, misses, rewards
        )

    @cached_property
    def ranking(self) -> Ranking:
        """It also breaks the ties under a step bound."""
        return self.game.solve()

    def solution(self) -> Solution:
        options = self.game.options(self.ranking)
        if self.cycles is None:
            return Solution(self.ranking.values, self._strategy(options, []), None)
        choices, changes = self.choices, []
        is_state = choices.targets < self._checker.graph.states
        untimed = [cost[choices.targets] for cost in self.ranking.costs]
        sign, tied = -1 if self._maximises else 1, np.zeros_like(is_state)
        steps = self.count_down()
        countdown = next(steps)
        before, latest = countdown.values(choices.targets), np.full_like(options, -1)
        for countdown in steps:
            now = countdown.values(choices.targets)
            costs, before = sign * np.where(is_state, before, now), now
            best = choices.best([costs], self.opposed, TIMED_TOLERANCE)
            if not np.array_equal(best, tied):
                tied = best
                best = choices.best(untimed, self._avoids, self.ranking.tolerance, among=tied)
                previous, latest = latest, choices.first(best)
                changed = np.flatnonzero(latest != previous)
                changes.append((changed, countdown.remaining, latest[changed]))
        afterwards = latest if self.starts_afresh and changes else options
        values = Values(countdown.values(), countdown.schedule.error)
        return Solution(values, self._strategy(afterwards, changes), self.cycles)

    def count_down(self) -> Iterator[Countdown]:
        """The values with 0, 1, ... cycles left, up to the bound or until they stop changing."""
        states = np.arange(self._checker.graph.states)
        schedule = self._checker.schedule(self._measure, states)
        ours, theirs = (GREATEST, LEAST) if self._maximises else (LEAST, GREATEST)
        theirs = theirs if self._against_free else ours
        countdown = schedule.begin([AVERAGE, ours, theirs, theirs])
        yield countdown
        for remaining in range(1, schedule.cycles + 1):
            before = None if remaining % _STEADY_CHECK else countdown.values(states)
            yield countdown.advance(remaining, self._work)
            if before is not None and np.array_equal(before, countdown.values(states)):
                return

    def _strategy(self, untimed: Longs, changes: Sequence[tuple[Longs, int, Longs]]) -> Strategy:
        """Each change has positions among the choices, the cycles from which, and the options."""
        changes = [(np.arange(len(untimed)), 0, untimed), *changes]
        nodes = self.choices.nodes[np.concatenate([at for at, _, _ in changes])]
        remaining = np.repeat([r for _, r, _ in changes], [len(at) for at, _, _ in changes])
        order = np.argsort(nodes, kind="stable")
        options = np.concatenate([options for _, _, options in changes])[order]
        differs = (remaining[order] == 0) | (np.diff(options, prepend=-1) != 0)
        order, options = order[differs], options[differs]
        counts = np.bincount(nodes[order], minlength=self._checker.graph.nodes)
        starts = np.append(0, np.cumsum(counts))
        return Strategy(starts, remaining[order].astype(np.int32), options.astype(np.int32))
