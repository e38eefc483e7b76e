"""Puts the forecasts in the loop of a space that was explored with them free.

Each is computed on the model in which all forecast beliefs keep their current values. That breaks
the circle between what is forecast and what the agent then does.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lisac.diagnostics import refusal
from lisac.ir.formulas import Query
from lisac.ir.nodes import Choose, Forecast
from lisac.native.graph import FORECAST_CHOICE
from lisac.native.kernels import Floats
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.solve.checker import Checker
from lisac.solve.choices import decided
from lisac.solve.reach import Mask, Reached
from lisac.solve.values import UnsolvedError, precisely


class Forecasts:
    def __init__(self, free: StateSpace, work: Work) -> None:
        """`free` must be whole: a forecast looks ahead from every state."""
        forecasts = free.model.forecasts
        frozen = _with_beliefs(free, {f.subject: free.column(f.subject) for f in forecasts})
        self._checker = Checker(frozen, work, (f.property.formula for f in forecasts))
        self._states = np.arange(free.graph.states)
        self.holds = {forecast.subject: self._test(forecast) for forecast in forecasts}
        """For each state, whether the belief is held in the next."""
        self.closed = _with_beliefs(free, self.holds)
        """It keeps every state of `free`, and their numbers."""

    def values(self, forecast: Forecast) -> Floats:
        """The number that each state tests against the threshold."""
        query, checker = forecast.property.formula, self._checker
        assert isinstance(query, Query)
        try:
            solve = checker.solver(query.measure, self._states)(query.optima[0])
            return precisely(solve, self._states).numbers[self._states]
        except UnsolvedError:
            raise refusal(
                f"no close bounds could be proved for the forecast {forecast.subject}",
                "give it a step bound, or make its rare events less rare",
            ) from None

    def _test(self, forecast: Forecast) -> Mask:
        try:
            return self._checker.satisfying(forecast.property.formula)
        except UnsolvedError:
            raise refusal(
                f"in some states the forecast {forecast.subject} is too near its threshold to call,"
                " and exact arithmetic would take too long",
                "move the threshold a little, off the round numbers of the program",
            ) from None


def reachable_part(space: StateSpace) -> StateSpace:
    graph = space.graph
    nodes = np.sort(Reached.within(graph, space.initial).nodes)
    states = int(np.searchsorted(nodes, graph.states))
    number = np.empty(graph.nodes, np.int32)
    number[nodes] = np.arange(len(nodes))
    (owner, option), degrees = graph.options(nodes), graph.degrees(nodes)
    part = graph._replace(
        states=states,
        nodes=len(nodes),
        first=(np.cumsum(degrees) - degrees).astype(np.int32),
        pattern=graph.pattern[nodes],
        targets=number[graph.targets[graph.first[nodes][owner] + option]],
    )
    initial = number[space.initial].astype(np.int64)
    return replace(space, graph=part, rows=space.rows[nodes[:states]], initial=initial)


def _with_beliefs(space: StateSpace, beliefs: Mapping[str, np.ndarray]) -> StateSpace:
    """The space in which each forecast takes the value given for the state that the cycle left."""
    graph, layers = space.graph, space.cycle.layers
    columns = [
        beliefs[s.subject]
        for s in space.model.cycle
        if isinstance(s, Choose) and s.subject in beliefs
    ]
    nodes = states = np.arange(graph.states)
    for position, layer in enumerate(layers):
        if not columns:
            break
        is_here = space.patterns.layer[graph.pattern[nodes]] == position
        if layer.kind == FORECAST_CHOICE:
            options = np.zeros(len(nodes), np.int64)
            for bit, _ in enumerate(layer.forks[: len(columns)]):
                options += columns.pop(0)[states].astype(np.int64) << bit
            space = decided(space, nodes[is_here], options[is_here])
        if columns:
            owner, option = graph.options(nodes[is_here])
            children = graph.targets[graph.first[nodes[is_here]][owner] + option]
            nodes = np.append(nodes[~is_here], children)
            states = np.append(states[~is_here], states[is_here][owner])
    return space
