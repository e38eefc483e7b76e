"""A query as two sides: the runs that reach some states, and those that miss them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lisac.analysis.explain.wording import phrase
from lisac.ir.expressions import Expr, negate
from lisac.ir.formulas import (
    Always,
    Formula,
    Holds,
    Next,
    Query,
    RewardUntil,
    RewardWithin,
    Until,
)
from lisac.native.graph import AGENT_CHOICE, Graph
from lisac.solve.checker import Checker
from lisac.solve.reach import Mask, Reversed, on_nodes


class Question:
    def __init__(self, checker: Checker, query: Query) -> None:
        self.checker, self.space, self.measure = checker, checker.space, query.measure
        graph, measure = checker.graph, query.measure
        self.is_reward = isinstance(measure, RewardUntil | RewardWithin)
        bound = None if isinstance(measure, Next | RewardUntil) else measure.bound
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


def condition(formula: Formula) -> Expr | None:
    return formula.condition if isinstance(formula, Holds) else None
