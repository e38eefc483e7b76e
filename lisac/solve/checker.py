"""Evaluates PCTL formulas on an explored model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count
from typing import TypeAlias

import numpy as np

from lisac.ir import formulas
from lisac.ir.expressions import Expr, Ref
from lisac.ir.formulas import (
    MIRRORED,
    OTHER_OPTIMUM,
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
from lisac.native.graph import CHANCE, Graph
from lisac.native.kernels import Longs
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.solve.bounded import Schedule
from lisac.solve.horizon import Horizon
from lisac.solve.reach import Mask, Reversed, on_nodes
from lisac.solve.results import Result, Value, Verdict, combine
from lisac.solve.unbounded import WIDTH, Reaching
from lisac.solve.values import Solve, Tier, UnsolvedError, attempts

_NEAR_ONE = Fraction(9, 10)
"""Above this threshold, the chance of the opposite has the sharper bounds."""
_BEYOND_DOUBLES = "the value is not 0 or infinite, but beyond what floating point can hold"
_TOO_CLOSE = "it is too close to call in floating point, and exact arithmetic would take too long"
_TOO_LOOSE = "no close bounds could be proved, and exact arithmetic would take too long"

_LABEL_NUMBERS = count()

Solver: TypeAlias = Callable[[Optimum], Solve]


class Checker:
    def __init__(
        self, space: StateSpace, work: Work, ahead: Iterable[Formula] = (), width: float = WIDTH
    ) -> None:
        """The conditions of the formulas `ahead` are evaluated together, which is quicker."""
        self.space, self.graph, self._work, self._width = space, space.graph, work, width
        self._labels: dict[Expr, Mask] = {}
        self._label(condition for formula in ahead for condition in formulas.conditions(formula))

    def on(self, space: StateSpace) -> "Checker":
        """For a space with the same states, in which some choices are decided."""
        other = Checker(space, self._work, width=self._width)
        other._labels = self._labels
        return other

    def named(self, states: Mask) -> Holds:
        """A condition that holds in just these states."""
        name = Ref(f" label {next(_LABEL_NUMBERS)}")
        self._labels[name] = states
        return Holds(name)

    def result(self, property: Property, exact: bool = False) -> Result:
        """What no arithmetic can answer is undecided. With `exact`, values must be fractions."""
        name, formula = property.name, property.formula
        tiers = [Tier.FRACTIONS] if exact else list(Tier)
        if not isinstance(formula, Query):
            result = Result(name, verdict=self._verdict(formula))
        elif formula.threshold:
            verdict, value = self._test(formula, tiers)
            result = Result(name, value, verdict=verdict)
        else:
            result = self._numbers(name, formula, tiers)
        if any(value.is_beyond_doubles for value in result.values.values()) and not exact:
            result = result.noting(_BEYOND_DOUBLES)
        if result.verdict == "undecided":
            is_tie = result.values and all(it.is_precise for it in result.values.values())
            result = result.noting(_TOO_CLOSE if is_tie else _TOO_LOOSE)
        return result

    def at_start(self, solve: Solve, tiers: Iterable[Tier] = Tier) -> Value | None:
        """The first value that is precise, or else the last that was found."""
        value = None
        for values in attempts(solve, tiers):
            if (value := values.at_start(self.space)).is_precise:
                break
        return value

    def satisfying(self, formula: Formula) -> Mask:
        """For each state, whether the formula holds. Raises `UnsolvedError` if that is in doubt."""
        match formula:
            case Holds(condition):
                self._label([condition])
                return self._labels[condition]
            case Connective("not", (operand,)):
                return ~self.satisfying(operand)
            case Connective(operator, operands):
                join = np.logical_and if operator == "and" else np.logical_or
                return np.asarray(join.reduce([self.satisfying(part) for part in operands]))
        holds, in_doubt = np.zeros(self.graph.states, np.bool_), np.arange(self.graph.states)
        for tier, opposite in self._trials(formula, Tier):
            relation, threshold = self._threshold(formula, opposite)
            solver = self.solver(formula.measure, in_doubt, opposite, settle=threshold in (0, 1))
            for values in attempts(solver(_optimum(formula, opposite)), [tier]):
                holds[in_doubt], doubted = values.meet(relation, threshold, in_doubt)
                in_doubt = in_doubt[doubted]
            if not len(in_doubt):
                return holds
        raise UnsolvedError

    def solver(
        self, measure: Measure, roots: Longs, opposite: bool = False, settle: bool = True
    ) -> Solver:
        """Prepare to find a measure's values, or with `opposite` 1 less them, at the roots.

        Under a step bound it costs time to `settle` which values are exactly 0 or 1.
        """
        if isinstance(measure, RewardUntil):
            goal, rewards = self.satisfying(measure.goal), self.space.rewards(measure.reward)
            reaching = self.reaching(self.graph, np.ones_like(goal), goal, roots)
            return lambda optimum: reaching.reward(rewards, optimum == "max")
        if isinstance(measure, Until | Always) and measure.bound is None:
            reaching = self.reaching(self.graph, *self.hold_and_goal(measure), roots)
            misses = isinstance(measure, Always) != opposite
            return lambda optimum: reaching.probability(optimum == "max", misses)
        horizon = replace(self.horizon(measure, roots, opposite), settles=settle)
        if isinstance(measure, Until | Always) and horizon.schedule.error(horizon.cycles) > WIDTH:
            endless = self.solver(replace(measure, bound=None), roots, opposite)
            rises = isinstance(measure, Until) != opposite
            return lambda it: partial(horizon.squeeze, it == "max", endless(it), rises)
        return lambda optimum: partial(horizon.solve, optimum == "max")

    def reaching(self, graph: Graph, hold: Mask, goal: Mask, roots: Longs) -> Reaching:
        """For the space's graph, or one that was made of it by ending runs or deciding choices."""
        return Reaching(graph, self.space.exact_weights, hold, goal, roots, self._work, self._width)

    def horizon(self, measure: Measure, roots: Longs, opposite: bool) -> Horizon:
        schedule = self.schedule(measure, roots, opposite)
        return Horizon(schedule, schedule.cycles, self.space.exact_weights, self._work)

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

    def _numbers(self, name: str, query: Query, tiers: Sequence[Tier]) -> Result:
        try:
            solver = self.solver(query.measure, self.space.initial)
        except UnsolvedError:  # A query inside it is in doubt.
            return Result(name, verdict="undecided")
        optima = query.optima if (self.graph.kind != CHANCE).any() else query.optima[:1]
        values = self._work.each(lambda optimum: self.at_start(solver(optimum), tiers), optima)
        is_answered = all(it and (it.is_precise or it.is_beyond_doubles) for it in values)
        verdict: Verdict | None = None if is_answered else "undecided"
        if query.optimum or self.space.model.type == "dtmc":
            return Result(name, values[0], verdict=verdict)
        return Result(name, min=values[0], max=values[-1], verdict=verdict)

    def _test(self, query: Query, tiers: Iterable[Tier] = Tier) -> tuple[Verdict, Value | None]:
        """The verdict, and the value that was tested."""
        tested = None
        for tier, opposite in self._trials(query, tiers):
            try:
                solver = self.solver(query.measure, self.space.initial, opposite)
            except UnsolvedError:  # A query inside it is in doubt.
                break
            if value := self.at_start(solver(_optimum(query, opposite)), [tier]):
                tested = tested if opposite else value
                if (verdict := value.meets(*self._threshold(query, opposite))) is not None:
                    return verdict, tested
        return "undecided", tested

    def _trials(self, query: Query, tiers: Iterable[Tier]) -> Iterator[tuple[Tier, bool]]:
        """Each tier to try, and whether to try it on the opposite of the query."""
        is_probability = not isinstance(query.measure, RewardUntil | RewardWithin)
        is_near_one = is_probability and _NEAR_ONE < self._threshold(query, False)[1] < 1
        for tier in tiers:
            yield tier, False
            if is_near_one and tier != Tier.FRACTIONS:
                yield tier, True

    def _threshold(self, query: Query, opposite: bool) -> tuple[Relation, Fraction]:
        assert query.threshold
        relation, threshold = query.threshold.relation, self.number(query.threshold.value)
        return (MIRRORED[relation], 1 - threshold) if opposite else (relation, threshold)

    def _verdict(self, formula: Formula) -> Verdict:
        if isinstance(formula, Holds):
            return bool(self.satisfying(formula)[self.space.initial].all())
        if isinstance(formula, Query):
            return self._test(formula)[0]
        return combine(formula.operator, map(self._verdict, formula.operands))


def _optimum(query: Query, opposite: bool) -> Optimum:
    [optimum] = query.optima
    return OTHER_OPTIMUM[optimum] if opposite else optimum
