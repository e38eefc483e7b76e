"""Choices that achieve a measure's least or greatest value.

To evaluate a strategy, or any other way of choosing, check the space that `choices.decided` gives.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lisac.ir.formulas import Always, Measure, Next, Optimum, RewardUntil, RewardWithin
from lisac.native.graph import AGENT_CHOICE
from lisac.native.kernels import Longs
from lisac.native.work import Work
from lisac.solve.bounded import AVERAGE, Countdown, combining
from lisac.solve.checker import Checker
from lisac.solve.choices import Choices
from lisac.solve.games import Game, Ranking
from lisac.solve.horizon import Horizon
from lisac.solve.reach import Mask
from lisac.solve.timetables import Strategy, Timetable
from lisac.solve.values import Values

_STEADY_CHECK = 16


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
        arena = checker.graph, checker.space.exact_weights, self.choices, self._avoids
        return Game(*arena, hold, goal, self._work, misses, rewards)

    @cached_property
    def ranking(self) -> Ranking:
        """It also breaks the ties under a step bound."""
        return self.game.solve()

    def solution(self) -> Solution:
        options = self.game.options(self.ranking)
        if self.cycles is None:
            strategy = Strategy.of(self._checker.graph.nodes, [(self.choices.nodes, 0, options)])
            return Solution(self.ranking.values, strategy, None)
        steps = self.count_down()
        countdown = next(steps)
        maximises = self.opposed != self._maximises
        timetable = Timetable(countdown.schedule, self.choices, maximises, self._untimed_ranks())
        for countdown in steps:
            timetable.follow(countdown)
        strategy = timetable.strategy(timetable.latest if self.starts_afresh else options)
        return Solution(self.bounds(countdown), strategy, self.cycles)

    def count_down(self) -> Iterator[Countdown]:
        """The values with 0, 1, ... cycles left, up to the bound or until they stop changing."""
        states = np.arange(self._checker.graph.states)
        schedule = self._checker.schedule(self._measure, states)
        countdown = schedule.begin(combining(AVERAGE, self._maximises, self._against_free))
        yield countdown
        for remaining in range(1, schedule.cycles + 1):
            before = None if remaining % _STEADY_CHECK else countdown.values(states)
            yield countdown.advance(remaining, self._work)
            if before is not None and np.array_equal(before, countdown.values(states)):
                return

    def bounds(self, countdown: Countdown) -> Values:
        """Those of a finished `count_down`. The graph says whether the start's are 0 or 1."""
        schedule, space = countdown.schedule, self._checker.space
        horizon = Horizon(schedule, schedule.cycles, space.exact_weights, self._work)
        values = countdown.advance(schedule.cycles, self._work).bounds()
        game = replace(horizon, against_free=self._against_free)
        return game.settled(values, self._maximises, space.initial)

    def _untimed_ranks(self) -> Longs:
        """For each option, a number that is less the better it is without the step bound."""
        choices, ranking = self.choices, self.ranking
        costs = [cost[choices.targets] for cost in ranking.costs]
        ranks, left = choices.option.copy(), np.ones(len(choices.option), np.bool_)
        while left.any():
            left = left & ~choices.best(costs, self._avoids, ranking.tolerance, among=left)
            ranks[left] += len(ranks)
        return ranks
