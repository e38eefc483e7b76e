"""Strategies are played out, and must earn what the tests' own solver says is possible."""

import os
from itertools import product

import numpy as np
import pytest

import lisac
from lisac.ir.formulas import Always, Next, RewardWithin, is_flat
from lisac.native.graph import AGENT_CHOICE, CHANCE
from lisac.native.work import Work
from lisac.passes.simplify import simplify
from lisac.solve.checker import Checker
from lisac.solve.choices import Choices, decided
from lisac.solve.spaces import state_space
from lisac.solve.strategies import optimise
from lisac.solve.timetables import option_at
from tests.reference import expected
from tests.reference.generator import random_program

SEEDS = range(int(os.environ.get("LISAC_SEEDS", "12")))


def checker_of(compilation):
    work = Work()
    return Checker(state_space(simplify(compilation.model), work, whole=True), work)


def play_timed(checker, measure, solution):
    """The chance or reward of a step-bounded measure, by pushing the run's distribution along."""
    graph, space = checker.graph, checker.space
    rewards, ends = np.zeros(graph.nodes), np.zeros(graph.states, bool)
    if isinstance(measure, RewardWithin):
        rewards, worth = space.rewards(measure.reward).amounts, ends
    elif isinstance(measure, Next):
        worth = checker.satisfying(measure.goal)
    else:
        hold, goal = checker.hold_and_goal(measure)
        ends, worth = goal | ~hold, goal ^ isinstance(measure, Always)
    mass, total = np.bincount(space.initial, space.initial_weights, graph.states), 0.0
    for remaining in range(solution.cycles, 0, -1):
        pending = [(state, mass[state]) for state in np.flatnonzero(mass * ~ends)]
        mass *= ends
        for node, chance in pending:
            total += chance * rewards[node]
            edges = list(zip(*graph.edges(node), strict=True))
            if graph.kinds(node) != CHANCE:
                edges = [edges[option_at(solution.strategy, node, remaining)]]
            for target, weight in edges:
                if target < graph.states:
                    mass[target] += chance * weight
                else:
                    pending.append((target, chance * weight))
    return total + mass @ worth


def value_when(checker, measure, nodes, options, optimum="min"):
    fixed = Checker(decided(checker.space, nodes, options), Work())
    return float(fixed.at_start(fixed.solver(measure, fixed.space.initial)(optimum)))


def play(checker, measure, solution):
    if solution.cycles is not None:
        return play_timed(checker, measure, solution)
    return value_when(checker, measure, solution.strategy.nodes, solution.strategy.at())


@pytest.mark.parametrize("seed", SEEDS)
def test_strategies_reach_the_bounds(seed):
    compilation = lisac.loads(random_program(seed))
    truth = expected(compilation.origin.program, limit=600)
    if truth is None:
        truth = {r.pop("name"): r for r in compilation.check().to_json()["results"]}
    checker = checker_of(compilation)
    for each in compilation.model.properties:
        if not is_flat(each.formula) or each.formula.threshold:
            continue
        measure = each.formula.measure
        for optimum in each.formula.optima:
            bound = float(truth[each.name].get(optimum, truth[each.name].get("value")))
            solution = optimise(checker, measure, optimum, Work())
            assert float(solution.values.at_start(checker.space)) == pytest.approx(
                bound, rel=1e-6, abs=0
            )
            assert play(checker, measure, solution) == pytest.approx(bound, rel=1e-6, abs=0)


TRIES = """
CONSTANTS
rare = 0.00001.
ACTIONS
Idle. {{Ready [1,1,0]}}
{actions}
INITIAL ACTIONS
[Idle.]
EXECUTABLE PLANS
If ^[Ready] then [Idle.].
If ^[Ready] then [A.]{cost}.
If ^[Ready] then [B.]{cost}.
"""


def chosen(actions, formula, optimum, remaining=0):
    """The plan that is taken at the first choice."""
    text = TRIES.format(actions=actions, cost=" {fee: 1}")
    compilation = lisac.loads(text).asking(formula)
    measure = compilation.model.properties[0].formula.measure
    strategy = optimise(checker_of(compilation), measure, optimum, Work()).strategy
    return 1 + strategy.at(remaining)[0]


SURE = "A. {Won [0.001,1,0], Ready [0.999,1,0]}\nB. {Won [1,5,0]}"


@pytest.mark.parametrize(
    ("formula", "optimum"),
    [("P=? [ F ^[Won] ]", "max"), ("P=? [ G ~^[Won] ]", "min"), ('R{"fee"}=? [ F ^[Won] ]', "min")],
)
def test_ties_go_to_the_quickest_way(formula, optimum):
    assert chosen(SURE, formula, optimum) == 3


def test_the_choice_follows_the_cycles_that_remain():
    plans = [chosen(SURE, "P=? [ F<=20 ^[Won] ]", "max", left) for left in (0, 2, 5, 6, 20)]
    assert plans == [3, 2, 2, 3, 3]


def test_a_tiny_edge_in_each_round_of_a_long_loop_counts():
    actions = """A. {Won [rare,1,0], Lost [1.00005*rare,1,0], Ready [1-2.00005*rare,1,0]}
                 B. {Won [rare,2,0], Lost [rare,2,0], Ready [1-2*rare,2,0]}"""
    assert chosen(actions, "P=? [ F ^[Won] ]", "max") == 3


def test_an_infinite_reward_still_plays_for_the_goal():
    actions = "A. {Won [0.2,1,0], Lost [0.8,1,0]}\nB. {Won [0.7,9,0], Lost [0.3,1,0]}"
    assert chosen(actions, 'R{"fee"}=? [ F ^[Won] ]', "min") == 3


JAMMED = """
PERCEPTION PROCESS
Jam.
ACTIONS
Idle. {{Ready [1,1,0]}}
Radio. {{Heard [{heard},1,0], Ready [1-{heard},1,0]}}
Walk. {{Won [{won},1,0], Lost [{lost},1,0], Ready [1-{won}-{lost},1,0]}}
REASONING
If ^[Won] or ^[Heard] and ~^[Jam] then ^[Done].
INITIAL ACTIONS
[Idle.]
EXECUTABLE PLANS
If ^[Ready] then [Idle.].
If ^[Ready] then [Radio.] {{fee: 1}}.
If ^[Ready] while {context} then [Walk.] {{fee: 3}}.
If ^[Heard] while ^[Jam] then [{then}.] {{fee: 2}}.
"""


@pytest.mark.parametrize("formula", ["P=? [ F ^[Done] ]", 'R{"fee"}=? [ F ^[Done] ]'])
@pytest.mark.parametrize(
    ("heard", "won", "lost", "context", "then"),
    [
        (0.9, 0.3, 0.2, "true", "Idle"),
        (0.9, 0.3, 0, "true", "Idle"),
        (0.5, 0.4, 0, "~^[Jam]", "Walk"),
        (0.5, 0.4, 0.1, "^[Jam]", "Walk"),
    ],
)
def test_a_game_is_worth_the_best_of_all_strategies(formula, heard, won, lost, context, then):
    text = JAMMED.format(heard=heard, won=won, lost=lost, context=context, then=then)
    compilation = lisac.loads(text).asking(formula)
    checker, measure = checker_of(compilation), compilation.model.properties[0].formula.measure
    choices = Choices(checker.graph)
    ours = choices.kinds == AGENT_CHOICE
    # Choices that lead to the same states are one choice.
    ways = [tuple(checker.graph.edges(node)[0]) for node in choices.nodes[ours]]
    distinct = sorted(set(ways))
    for optimum, other, best in (("max", "min", max), ("min", "max", min)):
        truth = best(
            value_when(
                checker,
                measure,
                choices.nodes[ours],
                np.array([options[distinct.index(way)] for way in ways]),
                other,
            )
            for options in product(*(range(len(way)) for way in distinct))
        )
        solution = optimise(checker, measure, optimum, Work(), against_free=True)
        options = solution.strategy.at()[ours]
        assert float(solution.values.at_start(checker.space)) == pytest.approx(truth)
        assert value_when(checker, measure, choices.nodes[ours], options, other) == pytest.approx(
            truth
        )
