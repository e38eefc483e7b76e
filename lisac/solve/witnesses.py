"""Guesses at good rules over an agent's own state. What each achieves is for the checker to say.

A rule gives one plan for each observation. It takes the plan that is best on average over the nodes
with that observation, first by the values with everything in view (QMDP: Littman, Cassandra and
Kaelbling, 1995), and then by the values of the rules before.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from lisac.ir.formulas import Measure, Optimum
from lisac.native.graph import AGENT_CHOICE
from lisac.native.kernels import Floats, Longs
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.solve.checker import Checker
from lisac.solve.choices import Choices, decided, open_nodes
from lisac.solve.observations import Decision, decisions
from lisac.solve.strategies import Optimiser
from lisac.solve.values import UnsolvedError, precisely

_ROUNDS = 6
_HUGE = 1e200
_TIE = 1e-9
_STRAYING = 0.01
"""How often a run is taken to leave its rules, so that every observation has some weight."""
_MOST_STEPS, _MOST_EFFORT = 2000, 10**8


def fixed_orders(space: StateSpace) -> Iterator[StateSpace]:
    """The agent that always takes the first applicable plan, and the one that takes the last."""
    graph = space.graph
    nodes = open_nodes(graph, graph.kind == AGENT_CHOICE)
    yield decided(space, nodes, np.zeros_like(nodes))
    yield decided(space, nodes, graph.degrees(nodes) - 1)


def fitted_rules(
    checker: Checker, measure: Measure, optimum: Optimum, work: Work
) -> Iterator[StateSpace]:
    """The checker's space under one set of rules after another, for a measure with no bound."""
    space, every_node = checker.space, np.arange(checker.graph.nodes)
    optimiser = Optimiser(checker, measure, optimum, work, against_free=False)
    choices = optimiser.choices
    is_agent, open_decisions = choices.kinds == AGENT_CHOICE, list(decisions(space, choices))
    with suppress(UnsolvedError):
        values, options = optimiser.ranking.values, optimiser.game.options(optimiser.ranking)
        for number in range(_ROUNDS):
            work.report("looking for rules over the agent's own state")
            costs = np.minimum(values.numbers[choices.targets], _HUGE)
            weights = _visits(space, choices, options, optimiser.decided)[choices.nodes]
            fitted = _fit(
                choices, open_decisions, -costs if optimum == "max" else costs, weights, options
            )
            if number and np.array_equal(fitted[is_agent], options[is_agent]):
                return
            options = np.where(is_agent, fitted, options)
            yield (ruled := decided(space, choices.nodes[is_agent], options[is_agent]))
            values = precisely(checker.on(ruled).solver(measure, every_node)(optimum), every_node)


def _fit(
    choices: Choices, open_decisions: list[Decision], costs: Floats, weights: Floats, so_far: Longs
) -> Longs:
    """For each node an option. Of tied plans, each rule takes the one most often taken `so_far`."""
    allowed = np.ones(len(costs), np.bool_)
    is_change = (choices.option != so_far[choices.owner]).astype(np.float64)
    for options, ranks, observations in open_decisions:
        if not len(options):
            continue
        _, firsts, node = np.unique(choices.owner[options], True, True)
        kept, seen = allowed[options], observations[firsts]
        weight = weights[choices.owner[options[firsts]], None]
        is_best = np.ones((seen.max() + 1, ranks.max() + 1), np.bool_)
        for cost in (costs, is_change):
            table = np.full((len(firsts), is_best.shape[1]), np.inf)
            np.minimum.at(table, (node[kept], ranks[kept]), cost[options[kept]])
            least = table.min(axis=1, keepdims=True)
            regrets = np.zeros(is_best.shape)
            np.add.at(regrets, seen, weight * np.maximum(table - least - _TIE * abs(least), 0))
            regrets[~is_best] = np.inf
            is_best &= regrets == regrets.min(axis=1, keepdims=True)
        allowed[options] &= ranks == is_best.argmax(axis=1)[observations]
    return choices.first(allowed)


def _visits(space: StateSpace, choices: Choices, options: Longs, ends: np.ndarray) -> Floats:
    """Roughly how often a run is at each node before it comes to one of the `ends`."""
    graph = space.graph
    owner, option = graph.options(nodes := np.arange(graph.nodes))
    edges = graph.first[owner] + option
    chances = np.zeros(len(graph.targets))
    chances[edges] = graph.weights[graph.offsets[graph.pattern[owner]] + option]
    straying = _STRAYING / graph.degrees(choices.nodes)[choices.owner]
    chances[choices.edges] = straying + (1 - _STRAYING) * (choices.option == options[choices.owner])
    chances = chances[edges] * ~np.isin(owner, np.flatnonzero(ends))
    mass, targets = (
        np.bincount(space.initial, space.initial_weights, len(nodes)),
        graph.targets[edges],
    )
    visits: Floats = mass.astype(np.float64) + 1e-100
    for _ in range(min(_MOST_STEPS, _MOST_EFFORT // len(edges))):
        visits += (mass := np.bincount(targets, mass[owner] * chances, len(nodes)))
    return visits
