"""Evaluates PCTL formulas on an explored model."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Literal

import numpy as np

from lisac.ir import formulas
from lisac.ir.expressions import Expr
from lisac.ir.formulas import (
    MIRRORED,
    Always,
    Connective,
    Formula,
    Holds,
    Measure,
    Next,
    Optimum,
    Property,
    Query,
    Relation,
    RewardUntil,
    RewardWithin,
    Until,
)
from lisac.ir.quantities import Quantity, evaluate
from lisac.native.graph import CHANCE
from lisac.native.kernels import Longs
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.solve.bounded import AVERAGE, GREATEST, LEAST, Schedule
from lisac.solve.equations.solver import UnsolvedError
from lisac.solve.reach import Mask, Reversed, on_nodes
from lisac.solve.results import Result, Value
from lisac.solve.unbounded import Reaching
from lisac.solve.values import Values


class Checker:
    """Raises UnsolvedError where floating point cannot give a value, or decide a nested tie."""

    def __init__(self, space: StateSpace, work: Work, ahead: Iterable[Formula] = ()) -> None:
        """The conditions of the formulas `ahead` are evaluated together, which is quicker."""
        self.space, self.graph, self._work = space, space.graph, work
        self._labels: dict[Expr, Mask] = {}
        self._label(condition for formula in ahead for condition in formulas.conditions(formula))

    def result(self, property: Property) -> Result:
        name, formula = property.name, property.formula
        if not isinstance(formula, Query):
            return Result(name, verdict=self._verdict(formula))
        if formula.threshold:
            verdict, value = self._test(formula)
            return Result(name, value, verdict=verdict)
        solver = self.solver(formula.measure, self.space.initial)
        if formula.optimum or self.space.model.type == "dtmc":
            return Result(name, self.at_start(solver(formula.optima[0])))
        optima = formula.optima if (self.graph.kind != CHANCE).any() else formula.optima[:1]
        values = self._work.each(lambda optimum: self.at_start(solver(optimum)), optima)
        return Result(name, min=values[0], max=values[-1])

    def at_start(self, values: Values) -> Value:
        return values.average(self.space.initial, self.space.initial_weights)

    def satisfying(self, formula: Formula) -> Mask:
        """For each state, whether the formula holds."""
        match formula:
            case Holds(condition):
                self._label([condition])
                return self._labels[condition]
            case Connective("not", (operand,)):
                return ~self.satisfying(operand)
            case Connective(operator, operands):
                join = np.logical_and if operator == "and" else np.logical_or
                return np.asarray(join.reduce([self.satisfying(part) for part in operands]))
        holds, in_doubt = self.meets(formula, np.arange(self.graph.states))
        if in_doubt.any():
            raise UnsolvedError
        return holds

    def meets(self, query: Query, states: Longs) -> tuple[Mask, Mask]:
        """For each of the states, whether it meets the threshold, and whether that is in doubt."""
        holds, in_doubt = np.zeros(len(states), np.bool_), np.ones(len(states), np.bool_)
        for values, relation, threshold in self._attempts(query, states):
            now, doubted = (mask[states] for mask in values.meet(relation, threshold))
            holds, in_doubt = np.where(in_doubt, now, holds), in_doubt & doubted
            if not in_doubt.any():
                break
        return holds, in_doubt

    def solver(
        self, measure: Measure, roots: Longs, opposite: bool = False, settle: bool = False
    ) -> Callable[[Optimum], Values]:
        """Prepare to find a measure's values, or with `opposite` 1 less them, at the roots.

        With `settle`, probabilities of 0 and 1 are exact even under a step bound.
        """
        if isinstance(measure, RewardUntil):
            goal, rewards = self.satisfying(measure.goal), self.space.rewards(measure.reward)
            reaching = Reaching(self.graph, np.ones_like(goal), goal, roots, self._work)
            return lambda optimum: reaching.reward(rewards, optimum == "max")
        if isinstance(measure, Until | Always) and measure.bound is None:
            reaching = Reaching(self.graph, *self.hold_and_goal(measure), roots, self._work)
            misses = isinstance(measure, Always) != opposite
            return lambda optimum: reaching.probability(optimum == "max", misses)
        schedule = self.schedule(measure, roots, opposite)
        settle = settle and not isinstance(measure, RewardWithin)
        return lambda optimum: self._count_down(schedule, optimum, settle)

    def schedule(self, measure: Measure, roots: Longs, opposite: bool = False) -> Schedule:
        """The nodes that matter to a measure with a step bound."""
        graph = self.graph
        if isinstance(measure, Next):
            return Schedule(
                graph, roots, 1, on_nodes(graph, self.satisfying(measure.goal) ^ opposite)
            )
        assert not isinstance(measure, RewardUntil) and measure.bound is not None
        cycles = int(self.number(measure.bound))
        if isinstance(measure, RewardWithin):
            nothing = np.zeros(graph.nodes, np.bool_)
            return Schedule(
                graph, roots, cycles, nothing, rewards=self.space.rewards(measure.reward)
            )
        hold, goal = self.hold_and_goal(measure)
        graph, goal = graph.ended(on_nodes(graph, goal | ~hold)), on_nodes(graph, goal)
        misses = isinstance(measure, Always) != opposite
        return Schedule(graph, roots, cycles, goal ^ misses, Reversed.of(graph).cycles_to(goal))

    def hold_and_goal(self, measure: Until | Always) -> tuple[Mask, Mask]:
        """`G` is missing the states where it fails."""
        hold = self.satisfying(measure.hold)
        return hold, self.satisfying(measure.goal) if isinstance(measure, Until) else ~hold

    def number(self, quantity: Quantity) -> Fraction:
        return evaluate(quantity, self.space.model.parameters)

    def _label(self, conditions: Iterable[Expr]) -> None:
        new = [
            condition for condition in dict.fromkeys(conditions) if condition not in self._labels
        ]
        for condition, column in zip(new, self.space.evaluate(new) if new else (), strict=True):
            self._labels[condition] = column != 0

    def _count_down(self, schedule: Schedule, optimum: Optimum, settle: bool) -> Values:
        def values(combine: tuple[int, ...]) -> np.ndarray:
            countdown = schedule.begin(combine).advance(schedule.cycles, self._work)
            return countdown.values(slice(self.graph.states))

        return counted_down(values, optimum, schedule.error, settle)

    def _attempts(self, query: Query, roots: Longs) -> Iterable[tuple[Values, Relation, Fraction]]:
        """Values, with the test to put them to. Near 1, the chance of the opposite is sharper."""
        assert query.threshold
        relation, threshold = query.threshold.relation, self.number(query.threshold.value)
        [optimum], measure = query.optima, query.measure
        yield self.solver(measure, roots, settle=threshold in (0, 1))(optimum), relation, threshold
        if threshold > Fraction(9, 10) and not isinstance(measure, RewardUntil | RewardWithin):
            values = self.solver(measure, roots, opposite=True)(
                "max" if optimum == "min" else "min"
            )
            yield values, MIRRORED[relation], 1 - threshold

    def _test(self, query: Query) -> tuple[bool | Literal["undecided"], Value]:
        tested = []
        for values, relation, threshold in self._attempts(query, self.space.initial):
            tested.append(value := self.at_start(values))
            if value.exact is None and threshold in values.settled:
                value = Value.exactly(Fraction(1, 2))  # It is known to be neither 0 nor 1.
            if (verdict := value.meets(relation, threshold)) is not None:
                return verdict, tested[0]
        return "undecided", tested[0]

    def _verdict(self, formula: Formula) -> bool | Literal["undecided"]:
        if isinstance(formula, Holds):
            return bool(self.satisfying(formula)[self.space.initial].all())
        if isinstance(formula, Query):
            return self._test(formula)[0]
        verdicts = {self._verdict(operand) for operand in formula.operands}
        if formula.operator == "not":
            return "undecided" if "undecided" in verdicts else True not in verdicts
        decisive = formula.operator == "or"
        if decisive in verdicts:
            return decisive
        return "undecided" if "undecided" in verdicts else not decisive


def counted_down(
    values: Callable[[tuple[int, ...]], np.ndarray], optimum: Optimum, error: float, settle: bool
) -> Values:
    """`values` runs a countdown, given a way to combine for each kind of pattern."""
    choices = (GREATEST if optimum == "max" else LEAST,) * 3
    if not settle:
        return Values(values((AVERAGE, *choices)), error)
    zero, one = values((GREATEST, *choices)) == 0, values((LEAST, *choices)) == 1
    return Values.of_probability(values((AVERAGE, *choices)), error, zero, one)
