"""The play of a question with no step bound."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lisac.analysis.explain.flows import (
    NEARLY_ONE,
    Errors,
    Flows,
    Play,
    Worths,
    are_alike,
    is_in_range,
    negligible,
    weigh,
)
from lisac.analysis.explain.paths import Likeliest, Path, path_from
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.visits import expected_visits, imbalance
from lisac.ir.formulas import Always, Optimum
from lisac.native.graph import CHANCE, UNIT
from lisac.native.kernels import Floats
from lisac.native.work import Work
from lisac.solve.checker import Checker
from lisac.solve.choices import Choices
from lisac.solve.reach import Mask, Reversed
from lisac.solve.results import NEGLIGIBLE, Value
from lisac.solve.strategies import Optimiser
from lisac.solve.timetables import Strategy
from lisac.solve.values import Values, precisely

_RAREST = 1e-300
_MANY_CHOICES = 1000
_TIE = 1e-9
_BALANCED = 1e-3
"""Of a node's visits. Where more than this is unaccounted for, mass was left behind."""


@dataclass(frozen=True)
class _Chain:
    """The graph under a strategy."""

    strategy: Strategy
    edges: Reversed
    lost: Mask
    """The nodes that cannot reach the goal."""

    @staticmethod
    def of(question: Question, strategy: Strategy) -> "_Chain":
        graph, edges = question.graph, question.edges
        if len(nodes := strategy.nodes):
            is_open = graph.degrees(nodes) > 0
            graph = graph.decided(nodes[is_open], strategy.at()[is_open])
            edges = Reversed.of(graph._replace(kind=np.full_like(graph.kind, CHANCE)))
        return _Chain(strategy, edges, ~edges.attractor(question.goal))


def play(question: Question, optimum: Optimum, in_full: bool, work: Work) -> Play:
    space, goal, worth = question.space, question.goal, question.value(optimum)
    roots, weights = space.initial, space.initial_weights
    if opposite := not question.is_reward and float(worth) > NEARLY_ONE:
        worth = question.value(optimum, opposite)
    solved = precisely(question.solve(optimum, opposite), np.arange(question.graph.nodes))
    values, misses = solved.numbers, isinstance(question.measure, Always) != opposite
    least = negligible(question, worth, in_full)
    chain = _Chain.of(question, _greedy(question, values, (optimum == "max") != opposite))
    visits = _visits(question, chain, least, work)
    worth_losing = math.inf if question.is_reward else float(misses)
    if len(chain.strategy.nodes) and not (
        _keeps_its_value(chain, values, visits, worth_losing)
        or _achieves(question, chain, opposite, worth, work)
    ):
        chain = _Chain.of(question, _hurried(question, values, (optimum == "max") != opposite))
        if not _achieves(question, chain, opposite, worth, work):
            chain = _Chain.of(question, _proved(question, optimum, misses, work))
        visits = _visits(question, chain, least, work)
    graph, lost, nodes = chain.edges.graph, chain.lost, chain.strategy.nodes
    errors = Errors(math.inf, math.inf, math.inf)
    if in_full and is_in_range(worth):
        errors = _errors(question, chain, solved, visits, float(worth), opposite)
    failed = question.inevitable(chain.edges) if question.fails_by_reaching else lost
    flows = Flows.empty(question.edges, chain.strategy, failed, 0.0, in_full)
    # Choices also keep a run from the goal, where it stays for ever and visits are endless.
    kept = nodes[lost[nodes] & ~question.hopeless[nodes]]
    paths: list[Path | None] = [None, None]
    if in_full or len(kept):
        tree = Likeliest.of(graph, roots, weights)
        kept = kept[np.isfinite(tree.cost[kept])]
        visits[kept] = np.maximum(np.exp(-tree.cost[kept]), _RAREST)
        ways = (tree.steps_to(ends[: graph.states]) for ends in (goal, lost))
        paths = [way and path_from(space, *way) for way in ways]
    every = np.arange(graph.nodes, dtype=np.int32)
    worths = Worths(every, values, question.counts_failures(opposite))
    weigh(flows, worths, every, visits, graph.nodes, 0)
    starts = values[roots]
    return Play(
        question, optimum, opposite, worth, flows, errors, starts, paths[0], paths[1], graph
    )


def _greedy(question: Question, values: Floats, maximise: bool) -> Strategy:
    """It is optimal unless a tie makes it loop, and is found much sooner than one that is sure."""
    choices = Choices(question.graph)
    maximises = np.full(len(choices.nodes), maximise)
    options = choices.first(
        choices.best([np.minimum(values[choices.targets], 1e300)], maximises, 0)
    )
    return Strategy.of(question.graph.nodes, [(choices.nodes, 0, options)])


def _hurried(question: Question, values: Floats, maximise: bool) -> Strategy:
    """Of the options that rounding cannot tell apart, it takes the one nearest to the goal."""
    choices, distance = Choices(question.graph), question.edges.cycles_to(question.goal)
    worths = np.minimum(values[choices.targets], 1e300)
    costs = [-worths if maximise else worths, distance[choices.targets].astype(np.float64)]
    options = choices.first(choices.best(costs, np.zeros(len(choices.nodes), np.bool_), _TIE))
    return Strategy.of(question.graph.nodes, [(choices.nodes, 0, options)])


def _achieves(question: Question, chain: _Chain, opposite: bool, worth: Value, work: Work) -> bool:
    """Whether the checker finds the chain to be worth as much."""
    checker = Checker(replace(question.space, graph=chain.edges.graph), work)
    value = checker.at_start(
        checker.solver(question.measure, question.space.initial, opposite)("max")
    )
    return value is not None and are_alike(value, worth)


def _proved(question: Question, optimum: Optimum, misses: bool, work: Work) -> Strategy:
    game = Optimiser(question.checker, question.measure, optimum, work, against_free=False).game
    game = replace(game, misses=misses)
    return Strategy.of(question.graph.nodes, [(game.choices.nodes, 0, game.options(game.solve()))])


def _keeps_its_value(chain: _Chain, values: Floats, visits: Floats, worth_losing: float) -> bool:
    """Whether it loses the goal only where that is optimal, and rounding in ties cannot add up."""
    is_brief = visits[chain.strategy.nodes].sum() < _MANY_CHOICES
    return bool(is_brief and (values[chain.lost] == worth_losing).all())


def _visits(question: Question, chain: _Chain, least: float, work: Work) -> Floats:
    space, inside = question.space, ~(chain.lost | question.goal)
    graph = chain.edges.graph
    return expected_visits(graph, inside, space.initial, space.initial_weights, least, work)


def _errors(
    question: Question, chain: _Chain, solved: Values, visits: Floats, worth: float, opposite: bool
) -> Errors:
    """Mass that appears or vanishes at a node changes a sum of flows by at most its worth there."""
    space, inside = question.space, ~(chain.lost | question.goal)
    excess = imbalance(chain.edges.graph, visits, space.initial, space.initial_weights)[inside]
    values, visits = solved.numbers[inside], visits[inside]
    width = 0.0
    if solved.low.dtype == float:
        is_known = inside & (solved.low > NEGLIGIBLE) & (solved.low < math.inf)
        width = float((solved.high[is_known] / solved.low[is_known]).max(initial=1)) - 1
    with np.errstate(over="ignore"):
        stakes = excess[excess > 0] * values[excess > 0]
        is_left_out = (excess > _BALANCED * visits)[excess > 0]
        of_visits = float(stakes[~is_left_out].sum()) / (worth or 1)
        of_failures = float(stakes.sum() if question.counts_failures(opposite) else excess.sum())
        return Errors(width + 8 * UNIT, of_visits, float(stakes[is_left_out].sum()), of_failures)
