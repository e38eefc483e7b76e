"""Everything that a run looks up, solved once for every state that it can be in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from lisac.analysis.steering.index import Index
from lisac.diagnostics import refusal
from lisac.ir.formulas import Measure, Optimum, Property, Query
from lisac.ir.nodes import AGENT, Choose, Model
from lisac.native.graph import AGENT_CHOICE, Graph
from lisac.native.kernels import Floats, Longs
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.passes.hidden import hidden_reads_of_choices, hidden_reads_of_forecasts
from lisac.passes.slicing import Slicer
from lisac.solve.checker import Checker
from lisac.solve.forecasts import Forecasts
from lisac.solve.results import Value
from lisac.solve.spaces import free_space
from lisac.solve.strategies import Optimiser
from lisac.solve.values import UnsolvedError, Values


@dataclass(frozen=True)
class Objective:
    """Only the property's path or reward counts: not its own `min`, `max` or threshold."""

    property: Property
    optimum: Optimum

    def measure(self) -> Measure:
        if not isinstance(self.property.formula, Query):
            title = f'"{self.property.name}" is no single P or R query, so it has no value'
            raise refusal(title, "choose plans by a property such as P=? [ F ^[Done] ]")
        return self.property.formula.measure


class Tables:
    """They never change, so any number of agents can share them."""

    def __init__(
        self,
        model: Model,
        objective: Objective | None,
        work: Work,
        strays: Sequence[Mapping[str, int]] = (),
    ) -> None:
        """`strays` are states outside the model, to be solved with all that they lead to."""
        self.model, self.objective, self.strays = model, objective, strays
        asked = [objective.property] if objective else []
        sliced = Slicer(model.closed_loop).slice(asked, [f.subject for f in model.forecasts])
        space = free_space(sliced, work, strays)
        self.index = Index(space, model)
        numbers = self.index.numbers([space.cycle.state.pack(s, 1).tobytes() for s in strays])
        self.variables = sliced.variable.keys()
        self.choices = {s.name for s in sliced.cycle if isinstance(s, Choose) and s.owner == AGENT}
        """Those that can make a difference."""
        reads = hidden_reads_of_forecasts(sliced), hidden_reads_of_choices(sliced) if asked else ()
        self.sight = next(chain(*reads), None)
        """What the values rest on that a real agent cannot see."""
        self.forecasts = {}
        """For each belief and state: whether it is held next, and the value that was tested."""
        if model.forecasts:
            forecasts = Forecasts(space, work)
            space = forecasts.closed
            for each in model.forecasts:
                self.forecasts[each.subject] = forecasts.holds[each.subject], forecasts.values(each)
        try:
            self.costs = Costs(space, objective, work, numbers) if objective else None
        except UnsolvedError:
            title = f'"{asked[0].name}" converges too slowly to choose plans by'
            raise refusal(title, "make its rare events less rare") from None


class Costs:
    """What each state costs the agent, against free percepts that do their worst."""

    def __init__(self, space: StateSpace, objective: Objective, work: Work, strays: Longs) -> None:
        graph, checker = space.graph, Checker(space, work)
        solver = Optimiser(checker, objective.measure(), objective.optimum, work, against_free=True)
        ranking = solver.ranking
        self.is_game = bool(solver.opposed.any())
        self.cycles, self.starts_afresh = solver.cycles, solver.starts_afresh
        self.decided, self.tolerance = solver.decided, ranking.tolerance
        self.untimed: Floats = np.column_stack([cost[: graph.states] for cost in ranking.costs])
        """A row for each state: the value without its step bound, then what breaks ties."""
        self.untimed *= 1 if solver.seeks else -1
        values = ranking.values
        if self.cycles is not None:
            timed = np.union1d(_after_choices(graph), strays)
            self.column = np.full(graph.states, -1, np.int32)
            """Where `timed` has each state. Only strays and what choices lead to are there."""
            self.column[timed] = np.arange(len(timed))
            self.timed, values = _count_down(solver, timed, objective, work)
            """A row for each number of cycles left. The last serves for any more."""
        self.value: Value = values.at_start(space)


def _after_choices(graph: Graph) -> Longs:
    """The states that end the cycles in which the agent chooses."""
    nodes = np.flatnonzero(graph.kind[graph.pattern] == AGENT_CHOICE)
    found = np.zeros(graph.nodes, np.bool_)
    while len(nodes):
        owner, option = graph.options(nodes)
        targets = graph.targets[graph.first[nodes][owner] + option]
        found[targets] = True
        nodes = targets[targets >= graph.states]
    return np.flatnonzero(found[: graph.states])


def _count_down(
    solver: Optimiser, states: Longs, objective: Objective, work: Work
) -> tuple[list[Floats], Values]:
    rows = []
    for countdown in solver.count_down():
        rows.append(countdown.values(states) * (-1 if objective.optimum == "max" else 1))
        if (size := len(rows) * rows[0].nbytes) > 2**28 and size > work.memory // 2:
            raise refusal(
                f'the values of "{objective.property.name}" for each cycle do not fit in memory',
                "shorten its step bound, or drop it",
            )
    return rows, solver.bounds(countdown)
