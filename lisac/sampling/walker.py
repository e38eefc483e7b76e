"""Runs on the explored graph, for agents that look ahead: forecasts, and selection by property."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lisac.diagnostics import LisaError, refusal
from lisac.ir.formulas import Optimum, Property, Query
from lisac.ir.nodes import Model
from lisac.native.explore import TooLargeError
from lisac.native.graph import AGENT_CHOICE, Graph, degree
from lisac.native.kernels import Bytes, Floats, Longs, kernel
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.sampling.dead_ends import out_of_reach
from lisac.sampling.streams import GOLDEN, run_keys, splitmix
from lisac.sampling.watches import EXPIRED, HIT, MISSED, OPEN, Ending, Endings, Watch
from lisac.solve.checker import Checker
from lisac.solve.spaces import state_space
from lisac.solve.strategies import optimise
from lisac.solve.timetables import Strategy, option_at
from lisac.solve.values import UnsolvedError


class _World(NamedTuple):
    graph: Graph
    ceilings: Floats
    """For each weight of a pattern, its sum with those before it."""
    starts: Longs
    start_ceilings: Floats
    start_count: int
    strategy: Strategy
    horizon: int
    """The step bound of the strategy's property, or 0."""


class _Watched(NamedTuple):
    early: Bytes
    late: Bytes
    """The status that each state gives, before the horizon and after it."""
    first_cycle: int
    bound: int
    limit: int
    rewards: Floats
    """For each edge, `reward_count` amounts."""
    reward_count: int


class _Walks(NamedTuple):
    size: int
    keys: Longs
    status: Bytes
    last: Longs
    earned: Floats


class Walker:
    def __init__(
        self,
        model: Model,
        watches: Sequence[Watch],
        limit: int,
        objective: tuple[Property, Optimum] | None,
        work: Work,
    ) -> None:
        space = _explored(model, work)
        graph, (strategy, horizon) = space.graph, _strategy(space, objective, work)
        ceilings = np.empty_like(graph.weights)
        _accumulate(graph, len(graph.kind), ceilings)
        starts = space.initial, np.cumsum(space.initial_weights), len(space.initial)
        self._world = _World(graph, ceilings, *starts, strategy, horizon)
        nodes = strategy.nodes
        is_ours = graph.kinds(nodes) == AGENT_CHOICE
        played = graph.decided(nodes[is_ours], strategy.at()[is_ours]) if len(nodes) else graph
        self._watched = [_watched(space, played, watch, limit) for watch in watches]
        self._readings = [space.evaluate(w.readings) if w.readings else [] for w in watches]

    def run(self, seed: int, runs: range, work: Work) -> Endings:
        keys, size = run_keys(seed, runs).view(np.int64), len(runs)
        endings, cycles = [], 0
        for watched, readings in zip(self._watched, self._readings, strict=True):
            earned = np.zeros((size, watched.reward_count))
            walks = _Walks(size, keys, np.empty(size, np.uint8), np.empty(size, np.int64), earned)
            cycles += _walk(self._world, watched, walks, work.cancelled)
            work.report("walking the explored model")
            read = [column[walks.last].astype(np.int64) for column in readings]
            endings.append(Ending(walks.status, list(earned.T), read))
        return Endings(endings, cycles, np.zeros(0, np.int64))


def _explored(model: Model, work: Work) -> StateSpace:
    try:
        return state_space(model, work, whole=True)
    except TooLargeError as error:
        hint = "forecasts, --maximize and --minimize need every state: try a smaller setting"
        raise LisaError(replace(error.diagnostics[0], hint=hint)) from None


def _strategy(
    space: StateSpace, objective: tuple[Property, Optimum] | None, work: Work
) -> tuple[Strategy, int]:
    if objective is None:
        nothing = np.zeros(0, np.int32)
        return Strategy(np.zeros(space.graph.nodes + 1, np.int64), nothing, nothing), 0
    (property, optimum), checker = objective, Checker(space, work)
    assert isinstance(property.formula, Query)
    try:
        solution = optimise(checker, property.formula.measure, optimum, work, against_free=True)
    except UnsolvedError:
        raise refusal(f'"{property.name}" converges too slowly to choose plans by') from None
    return solution.strategy, solution.cycles or 0


def _watched(space: StateSpace, played: Graph, watch: Watch, limit: int) -> _Watched:
    hold, goal = (column != 0 for column in space.evaluate([watch.hold, watch.goal]))

    def statuses(graph: Graph) -> Bytes:
        misses = out_of_reach(graph, hold, goal) if watch.can_stop_early else ~hold
        return np.select([goal, misses], [HIT, MISSED], OPEN).astype(np.uint8)

    rewards = np.array([space.edge_rewards(name) for name in watch.rewards]).T.copy()
    bound = limit + 1 if watch.bound is None else min(watch.bound, limit + 1)
    tables = statuses(space.graph), statuses(played)
    return _Watched(*tables, int(watch.skips_start), bound, limit, rewards, len(watch.rewards))


@kernel
def _accumulate(graph: Graph, patterns: int, ceilings: Floats) -> None:
    for pattern in range(patterns):
        total = 0.0
        for entry in range(graph.offsets[pattern], graph.offsets[pattern + 1]):
            total += graph.weights[entry]
            ceilings[entry] = total


@kernel
def _walk(world: _World, watched: _Watched, walks: _Walks, cancelled: Bytes) -> int:
    graph, cycles, rewards = world.graph, 0, watched.reward_count
    for run in range(walks.size):
        counter = np.uint64(walks.keys[run])
        node = world.starts[_pick(world.start_ceilings, 0, world.start_count, counter)]
        cycle = 0
        status = _status(watched, node, cycle, world.horizon)
        while status == OPEN and not cancelled[0]:
            counter += GOLDEN
            edge = graph.first[node] + _option(world, node, cycle, counter)
            for reward in range(rewards):
                walks.earned[run * rewards + reward] += watched.rewards[edge * rewards + reward]
            node = graph.targets[edge]
            if node < graph.states:
                cycle += 1
                status = _status(watched, node, cycle, world.horizon)
                if cycle == watched.limit:
                    break
        walks.status[run], walks.last[run] = status, node
        cycles += cycle
    return cycles


def _status(watched: _Watched, state: int, cycle: int, horizon: int) -> int:
    if cycle < watched.first_cycle:
        return OPEN
    status = watched.early[state] if cycle < horizon else watched.late[state]
    return EXPIRED if status == OPEN and cycle >= watched.bound else int(status)


def _option(world: _World, node: int, cycle: int, counter: np.uint64) -> int:
    graph, starts = world.graph, world.strategy.starts
    pattern = graph.pattern[node]
    if graph.kind[pattern] == AGENT_CHOICE and starts[node] != starts[node + 1]:
        return option_at(world.strategy, node, world.horizon - cycle)
    return _pick(world.ceilings, graph.offsets[pattern], degree(graph, node), counter)


def _pick(ceilings: Floats, first: int, count: int, counter: np.uint64) -> int:
    """One of `count` weights, by SplitMix64's output for the counter."""
    number = np.int64(splitmix(counter) >> np.uint64(11)) * 2.0**-53 * ceilings[first + count - 1]
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        if number < ceilings[first + middle]:
            high = middle
        else:
            low = middle + 1
    return low
