"""The play of a question with no step bound."""

from dataclasses import dataclass

import numpy as np

from lisac.analysis.explain.flows import NEARLY_ONE, Flows, Play, Worths, negligible, weigh
from lisac.analysis.explain.paths import Likeliest, Path, path_from
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.visits import expected_visits
from lisac.ir.formulas import Always, Optimum
from lisac.native.graph import CHANCE
from lisac.native.kernels import Floats
from lisac.native.work import Work
from lisac.solve.choices import Choices
from lisac.solve.reach import Mask, Reversed
from lisac.solve.strategies import optimise
from lisac.solve.timetables import Strategy
from lisac.solve.values import precisely

_RAREST = 1e-300
_MANY_CHOICES = 1000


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
    space, goal, is_always = question.space, question.goal, isinstance(question.measure, Always)
    roots, weights = space.initial, space.initial_weights
    solved = precisely(question.checker.solver(question.measure, roots)(optimum), roots)
    value, values, sign = solved.at_start(space), solved.numbers, 1
    chain = _Chain.of(question, _greedy(question, values, optimum))
    visits = _visits(question, chain, float(value), in_full, work)
    if len(chain.strategy.nodes) and not _keeps_its_value(question, chain, values, visits):
        chain = _Chain.of(
            question, optimise(question.checker, question.measure, optimum, work).strategy
        )
        visits = _visits(question, chain, float(value), in_full, work)
    graph, lost, nodes = chain.edges.graph, chain.lost, chain.strategy.nodes
    if in_full and not question.is_reward and float(value) > NEARLY_ONE:
        every_node = np.arange(graph.nodes)
        reaching = question.checker.reaching(graph, question.hold, goal[: graph.states], every_node)
        opposite = reaching.probability(True, of_missing=not is_always)
        values, sign = precisely(opposite, every_node).numbers, -1
    counts_failures = (is_always == (sign < 0)) == question.fails_by_reaching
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
    weigh(flows, Worths(every, values, counts_failures), every, visits, graph.nodes, 0)
    failing = values[roots] if counts_failures else 1 - values[roots]
    return Play(value, flows, sign, values[roots], failing, paths[0], paths[1])


def _greedy(question: Question, values: Floats, optimum: Optimum) -> Strategy:
    """It is optimal unless a tie makes it loop, and is found much sooner than one that is sure."""
    choices = Choices(question.graph)
    maximises = np.full(len(choices.nodes), optimum == "max")
    options = choices.first(
        choices.best([np.minimum(values[choices.targets], 1e300)], maximises, 0)
    )
    return Strategy.of(question.graph.nodes, [(choices.nodes, 0, options)])


def _keeps_its_value(question: Question, chain: _Chain, values: Floats, visits: Floats) -> bool:
    """Whether it loses the goal only where that is optimal, and rounding in ties cannot add up."""
    if question.is_reward and np.isinf(values[question.space.initial]).any():
        return True  # Then the chance of the goal is explained instead.
    worth_losing = np.inf if question.is_reward else float(isinstance(question.measure, Always))
    is_brief = visits[chain.strategy.nodes].sum() < _MANY_CHOICES
    return bool(is_brief and (values[chain.lost] == worth_losing).all())


def _visits(question: Question, chain: _Chain, value: float, in_full: bool, work: Work) -> Floats:
    space, inside = question.space, ~(chain.lost | question.goal)
    least = negligible(value if question.is_reward else min(value, 1 - value), in_full)
    graph = chain.edges.graph
    return expected_visits(graph, inside, space.initial, space.initial_weights, least, work)
