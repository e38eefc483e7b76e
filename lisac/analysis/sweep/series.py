"""Properties that differ only in their step bounds and thresholds, answered in one pass."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from lisac.analysis.sweep.jobs import bound_of
from lisac.ir.formulas import Measure, Next, Optimum, Property, Query, RewardUntil, RewardWithin
from lisac.ir.quantities import ZERO, Quantity
from lisac.native.kernels import Floats, Longs
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.solve.bounded import Countdown, Schedule
from lisac.solve.checker import Checker, counted_down
from lisac.solve.values import Values


def families(properties: Iterable[Property]) -> Iterator[list[Property]]:
    """Those with the same measure but for its bound, each list in the order of the bounds."""
    found: dict[Hashable, list[Property]] = {}
    for it in properties:
        key: Hashable = it
        if isinstance(it.formula, Query):
            measure = it.formula.measure
            key = measure if bound_of(it) is None else _bounded(measure, ZERO)
        found.setdefault(key, []).append(it)
    return (sorted(family, key=lambda it: bound_of(it) or 0) for family in found.values())


class SeriesChecker(Checker):
    """Answers one family, in its order. Each bound carries on from the one before."""

    def __init__(self, space: StateSpace, work: Work, last: Property) -> None:
        super().__init__(space, work, [last.formula])
        self._longest, self._series_work = bound_of(last), work
        self._starts = slice(int(space.initial.max()) + 1)
        self._solvers: dict[Hashable, Callable[[Optimum], Values]] = {}
        self._schedules: dict[bool, Schedule] = {}
        self._countdowns: dict[Hashable, Countdown] = {}

    def solver(
        self, measure: Measure, roots: Longs, opposite: bool = False, settle: bool = False
    ) -> Callable[[Optimum], Values]:
        if roots is not self.space.initial:  # A nested query is asked in every state.
            return super().solver(measure, roots, opposite, settle)
        if self._longest is None or isinstance(measure, Next | RewardUntil):
            key = opposite, settle and isinstance(measure, Next)
            if key not in self._solvers:
                self._solvers[key] = cache(super().solver(measure, roots, opposite, settle))
            return self._solvers[key]
        if opposite not in self._schedules:
            longest = _bounded(measure, self._longest)
            self._schedules[opposite] = self.schedule(longest, roots, opposite)
        assert measure.bound is not None
        schedule, cycles = self._schedules[opposite], int(self.number(measure.bound))

        def values(combine: tuple[int, ...]) -> Floats:
            if (opposite, combine) not in self._countdowns:
                self._countdowns[opposite, combine] = schedule.begin(combine)
            countdown = self._countdowns[opposite, combine].advance(cycles, self._series_work)
            return countdown.values(self._starts)

        settle = settle and not isinstance(measure, RewardWithin)
        return lambda optimum: counted_down(values, optimum, schedule.error, settle)


def _bounded(measure: Measure, bound: Quantity) -> Measure:
    assert not isinstance(measure, Next | RewardUntil)
    return replace(measure, bound=bound)
