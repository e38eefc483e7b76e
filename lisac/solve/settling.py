"""A checker that settles in rational arithmetic what floating point leaves in doubt."""

import math
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Literal

import numpy as np

from lisac.ir.expressions import COMPARISONS
from lisac.ir.formulas import (
    Always,
    Measure,
    Next,
    Optimum,
    Property,
    Query,
    RewardUntil,
    RewardWithin,
)
from lisac.native.kernels import Longs
from lisac.native.space import initial_options
from lisac.solve.checker import Checker
from lisac.solve.equations.solver import UnsolvedError
from lisac.solve.exact import Exact, Rationals
from lisac.solve.reach import Mask, Reversed, on_nodes
from lisac.solve.results import INFINITE, Result, Value
from lisac.solve.unbounded import Reaching


class SettlingChecker(Checker):
    """Raises `UnsolvedError` only where exact arithmetic would take too long."""

    def meets(self, query: Query, states: Longs) -> tuple[Mask, Mask]:
        assert query.threshold
        holds, in_doubt = np.zeros(len(states), np.bool_), np.ones(len(states), np.bool_)
        with suppress(UnsolvedError):
            holds, in_doubt = super().meets(query, states)
        if in_doubt.any():
            compare = COMPARISONS[query.threshold.relation]
            threshold = self.number(query.threshold.value)
            values = self.exactly(query.measure, query.optima[0], states[in_doubt])
            holds[in_doubt] = [compare(value, threshold) for value in values]
        return holds, np.zeros_like(in_doubt)

    def exact_result(self, property: Property) -> Result:
        name, formula = property.name, property.formula
        if not isinstance(formula, Query):
            return self.result(property)
        if formula.threshold:
            verdict, value = self._exact_test(formula)
            return Result(name, value, verdict=verdict)
        if formula.optimum or self.space.model.type == "dtmc":
            return Result(name, self._exact_start(formula.measure, formula.optima[0]))
        least, greatest = (self._exact_start(formula.measure, it) for it in formula.optima)
        return Result(name, min=least, max=greatest)

    def exactly(self, measure: Measure, optimum: Optimum, roots: Longs) -> list[Exact]:
        graph, maximise = self.graph, optimum == "max"
        reward = measure.reward if isinstance(measure, RewardUntil | RewardWithin) else None
        if isinstance(measure, Next | RewardWithin):
            start, cycles = np.zeros(graph.states, np.bool_), 1
            if isinstance(measure, Next):
                start = self.satisfying(measure.goal)
            else:
                cycles = int(self.number(measure.bound))
            rationals = Rationals(self.space, graph, reward, maximise, self._work)
            return rationals.count_down(on_nodes(graph, start), cycles, roots)
        if isinstance(measure, RewardUntil):
            goal = self.satisfying(measure.goal)
            reaching = Reaching(graph, np.ones_like(goal), goal, roots, self._work)
            finite = reaching.settle(not maximise)[2]
            rationals = Rationals(self.space, graph, reward, maximise, self._work)
            unknown = finite & ~on_nodes(graph, goal)
            return rationals.solve(unknown, np.where(finite, 0, np.inf), roots)
        misses = isinstance(measure, Always)
        cycles_left = None if measure.bound is None else int(self.number(measure.bound))
        chances = self._reaching(
            *self.hold_and_goal(measure), cycles_left, maximise != misses, roots
        )
        return [1 - chance if misses else chance for chance in chances]

    def _reaching(
        self, hold: Mask, goal: Mask, cycles: int | None, maximise: bool, roots: Longs
    ) -> list[Exact]:
        graph = self.graph
        if cycles is None:
            _, never, surely = Reaching(graph, hold, goal, roots, self._work).settle(maximise)
            rationals = Rationals(self.space, graph, None, maximise, self._work)
            return rationals.solve(~(never | surely), surely, roots)
        graph, goal = graph.ended(on_nodes(graph, goal | ~hold)), on_nodes(graph, goal)
        graph = graph.ended(~Reversed.of(graph).attractor(goal))
        rationals = Rationals(self.space, graph, None, maximise, self._work)
        return rationals.count_down(goal, cycles, roots)

    def _exact_start(self, measure: Measure, optimum: Optimum) -> Value:
        values = self.exactly(measure, optimum, self.space.initial)
        if math.inf in values:
            return INFINITE
        draws = product(*(options.values() for _, options in initial_options(self.space.model)))
        terms = (math.prod(draw) * value for draw, value in zip(draws, values, strict=True))
        return Value.exactly(Fraction(sum(terms)))

    def _test(self, query: Query) -> tuple[bool | Literal["undecided"], Value]:
        with suppress(UnsolvedError):
            if (tested := super()._test(query))[0] != "undecided":
                return tested
        return self._exact_test(query)

    def _exact_test(self, query: Query) -> tuple[bool, Value]:
        assert query.threshold
        value = self._exact_start(query.measure, query.optima[0])
        threshold = self.number(query.threshold.value)
        return bool(value.meets(query.threshold.relation, threshold)), value
