"""The play of a question with no step bound."""

import numpy as np

from lisac.analysis.explain.flows import NEARLY_ONE, Flows, Play, Worths, negligible, weigh
from lisac.analysis.explain.paths import Likeliest, Path, path_from
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.visits import expected_visits
from lisac.ir.formulas import Always, Optimum
from lisac.native.graph import CHANCE
from lisac.native.work import Work
from lisac.solve.reach import Mask, Reversed
from lisac.solve.strategies import optimise
from lisac.solve.unbounded import Reaching

_RAREST = 1e-300


def play(question: Question, optimum: Optimum, in_full: bool, work: Work) -> Play:
    space, goal, is_always = question.space, question.goal, isinstance(question.measure, Always)
    solution = optimise(question.checker, question.measure, optimum, work)
    value, strategy = question.checker.at_start(solution.values), solution.strategy
    graph, edges = question.graph, question.edges
    if len(nodes := strategy.nodes):
        open_ = graph.degrees(nodes) > 0
        graph = graph.decided(nodes[open_], strategy.at()[open_])
        graph = graph._replace(kind=np.full_like(graph.kind, CHANCE))
        edges = Reversed.of(graph)
    lost = ~edges.attractor(goal)
    values, sign = solution.values.numbers, 1
    if not question.is_reward and float(value) > NEARLY_ONE:
        reaching = Reaching(
            graph, question.hold, goal[: graph.states], np.arange(graph.nodes), work
        )
        values, sign = reaching.probability(True, of_missing=not is_always).numbers, -1
    counts_failures = (is_always == (sign < 0)) == question.fails_by_reaching
    failed = question.inevitable(edges) if question.fails_by_reaching else lost
    flows = Flows.empty(question.edges, strategy, failed, 0.0, in_full)
    starts, weights = values[space.initial], space.initial_weights
    least = negligible(float(starts @ weights), in_full)
    visits = expected_visits(graph, ~(lost | goal), space.initial, weights, least, work)
    tree = Likeliest.of(graph, space.initial, weights)
    # Choices also keep a run from the goal, where it stays for ever and visits are endless.
    kept = nodes[lost[nodes] & ~question.hopeless[nodes] & np.isfinite(tree.cost[nodes])]
    visits[kept] = np.maximum(np.exp(-tree.cost[kept]), _RAREST)
    every = np.arange(graph.nodes, dtype=np.int32)
    weigh(flows, Worths(every, values, counts_failures), every, visits, graph.nodes, 0)

    def path(ends: Mask) -> Path | None:
        found = tree.steps_to(ends[: graph.states])
        return path_from(space, *found) if found and in_full else None

    failing = starts if counts_failures else 1 - starts
    return Play(value, flows, sign, starts, failing, path(goal), path(lost))
