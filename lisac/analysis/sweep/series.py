"""Properties that differ only in their step bounds and thresholds, answered in one pass."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from lisac.analysis.sweep.jobs import bound_of
from lisac.ir.formulas import Measure, Next, Property, Query, RewardUntil
from lisac.ir.quantities import ZERO, Quantity
from lisac.native.kernels import Longs
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.solve.checker import Checker, Solver
from lisac.solve.horizon import Horizon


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
        self._longest = bound_of(last)
        self._solvers: dict[bool, Solver] = {}
        self._horizons: dict[bool, Horizon] = {}

    def solver(
        self, measure: Measure, roots: Longs, opposite: bool = False, settle: bool = True
    ) -> Solver:
        # A nested query is asked in every state.
        if roots is not self.space.initial or self._longest is not None:
            return super().solver(measure, roots, opposite, settle)
        if opposite not in self._solvers:
            solver = super().solver(measure, roots, opposite)
            self._solvers[opposite] = cache(lambda optimum: cache(solver(optimum)))
        return self._solvers[opposite]

    def horizon(self, measure: Measure, roots: Longs, opposite: bool) -> Horizon:
        if roots is not self.space.initial or isinstance(measure, Next | RewardUntil):
            return super().horizon(measure, roots, opposite)
        assert self._longest is not None and measure.bound is not None
        if opposite not in self._horizons:
            longest = super().horizon(_bounded(measure, self._longest), roots, opposite)
            self._horizons[opposite] = replace(longest, countdowns={})
        return replace(self._horizons[opposite], cycles=int(self.number(measure.bound)))


def _bounded(measure: Measure, bound: Quantity) -> Measure:
    assert not isinstance(measure, Next | RewardUntil)
    return replace(measure, bound=bound)
