"""A query as two sides: the runs that reach some states, and those that miss them."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from lisac.analysis.explain.wording import phrase
from lisac.ir.expressions import Expr, negate
from lisac.ir.formulas import (
    OTHER_OPTIMUM,
    Always,
    Formula,
    Holds,
    Measure,
    Next,
    Optimum,
    Query,
    RewardUntil,
    RewardWithin,
    Until,
)
from lisac.ir.quantities import Quantity
from lisac.native.graph import AGENT_CHOICE, Graph
from lisac.native.kernels import Longs
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.solve.checker import Checker, Solver
from lisac.solve.horizon import Horizon
from lisac.solve.reach import Mask, Reversed, on_nodes
from lisac.solve.results import Value
from lisac.solve.unbounded import SHARP_WIDTH
from lisac.solve.values import Solve, UnsolvedError

_SMALL = 10**7
"""In nodes times cycles. A question with no bound counts as `_LONG` cycles."""
_LONG = 2000


class _Remembering(Checker):
    """Solves one measure once, for its result and for its explanation."""

    def __init__(self, space: StateSpace, work: Work, query: Query) -> None:
        super().__init__(space, work, [query], SHARP_WIDTH)
        self._measure = query.measure
        self._solvers: dict[bool, Solver] = {}
        self._horizons: dict[bool, Horizon] = {}

    def solver(
        self, measure: Measure, roots: Longs, opposite: bool = False, settle: bool = True
    ) -> Solver:
        """With no step bound, its values are right at every node: choices compare them."""
        if measure != self._measure or isinstance(measure, Next) or _bound(measure) is not None:
            return super().solver(measure, roots, opposite, settle)
        if opposite not in self._solvers:
            solver = super().solver(measure, np.arange(self.graph.nodes), opposite)
            self._solvers[opposite] = cache(lambda optimum: cache(solver(optimum)))
        return self._solvers[opposite]

    def horizon(self, measure: Measure, roots: Longs, opposite: bool) -> Horizon:
        if measure != self._measure or roots is not self.space.initial:
            return super().horizon(measure, roots, opposite)
        if opposite not in self._horizons:
            found = replace(super().horizon(measure, roots, opposite), countdowns={})
            self._horizons.setdefault(opposite, found)
        return self._horizons[opposite]


class Question:
    def __init__(self, space: StateSpace, query: Query, work: Work) -> None:
        self.checker = checker = _Remembering(space, work, query)
        self.space, self.measure = space, query.measure
        graph, measure = checker.graph, query.measure
        self.is_reward = isinstance(measure, RewardUntil | RewardWithin)
        bound = _bound(measure)
        self.cycles = None if bound is None else int(checker.number(bound))
        self.hold, goal = np.ones(graph.states, np.bool_), np.zeros(graph.states, np.bool_)
        if isinstance(measure, Until | Always):
            self.hold, goal = checker.hold_and_goal(measure)
        elif not isinstance(measure, RewardWithin):
            goal = checker.satisfying(measure.goal)
        self.goal = on_nodes(graph, goal)
        """What is to be reached. `G` is missing the states where its condition fails."""
        self.graph = graph.ended(self.goal | on_nodes(graph, ~self.hold))
        if isinstance(measure, Next):
            self.graph, self.cycles = graph, 1
        self.is_capped = query.threshold is not None and query.threshold.relation in ("<", "<=")
        self.fails_by_reaching = isinstance(measure, Always) != (
            self.is_capped and not self.is_reward
        )

    def solve(self, optimum: Optimum, opposite: bool = False) -> Solve:
        """The measure's values at that optimum, or with `opposite` 1 less them."""
        solver = self.checker.solver(self.measure, self.space.initial, opposite)
        return solver(OTHER_OPTIMUM[optimum] if opposite else optimum)

    def value(self, optimum: Optimum, opposite: bool = False) -> Value:
        value = self.checker.at_start(self.solve(optimum, opposite))
        if not (value and (value.is_precise or value.is_beyond_doubles)):
            raise UnsolvedError
        return value

    def counts_failures(self, opposite: bool) -> bool:
        """Whether the measure's values, or their `opposite`, are chances of failure."""
        return (isinstance(self.measure, Always) == opposite) == self.fails_by_reaching

    @property
    def is_small(self) -> bool:
        """Whether there is time to follow even the rarest runs."""
        return self.graph.nodes * (self.cycles or _LONG) <= _SMALL

    @cached_property
    def edges(self) -> Reversed:
        return Reversed.of(self.graph)

    @cached_property
    def hopeless(self) -> Mask:
        """The nodes from which no choice and no luck reaches the goal, however long it takes."""
        if isinstance(self.measure, Next | RewardWithin):
            return np.zeros_like(self.goal)
        return ~self.edges.attractor(self.goal | self.unexplored)

    @cached_property
    def unexplored(self) -> Mask:
        """The states that lie past the step bound, where the search stopped."""
        has_edges = np.diff(self.graph.offsets) > 0
        return ~has_edges[self.graph.pattern] & on_nodes(self.graph, self.hold) & ~self.goal

    def inevitable(self, edges: Reversed) -> Mask:
        """The nodes from which every path reaches the goal."""
        if isinstance(self.measure, Next):
            return np.zeros_like(self.goal)
        graph: Graph = edges.graph._replace(kind=np.full_like(edges.graph.kind, AGENT_CHOICE))
        return edges._replace(graph=graph).attractor(self.goal, unavoidable=True)

    @property
    def target(self) -> Expr | None:
        """The goal as a condition, if it holds no query."""
        if isinstance(self.measure, RewardWithin):
            return None
        if isinstance(self.measure, Always):
            hold = condition(self.measure.hold)
            return None if hold is None else negate(hold)
        return condition(self.measure.goal)

    @cached_property
    def sides(self) -> "Sides":
        if isinstance(self.measure, RewardWithin):
            return Sides(f"{self.cycles} cycles pass", "")
        model, target, when = self.space.model, self.target, ""
        goal = "the goal" if target is None else phrase(target, model)
        if isinstance(self.measure, Next):
            when = " in state 1"
        elif self.cycles is not None:
            when = f" within {self.cycles} cycle" + "s" * (self.cycles != 1)
        if isinstance(self.measure, Until) and self.measure.hold != Holds(1):
            hold = condition(self.measure.hold)
            when += f", by way of {'its condition' if hold is None else phrase(hold, model)}"
        reaches, misses = f"it reaches {goal}{when}", f"it does not reach {goal}{when}"
        return Sides(misses, reaches) if self.fails_by_reaching else Sides(reaches, misses)


@dataclass(frozen=True)
class Sides:
    success: str
    failure: str


def _bound(measure: Measure) -> Quantity | None:
    return None if isinstance(measure, Next | RewardUntil) else measure.bound


def condition(formula: Formula) -> Expr | None:
    return formula.condition if isinstance(formula, Holds) else None
