"""The play of a question with a step bound: the best choices depend on the cycles that remain."""

import math

import numpy as np

from lisac.analysis.explain.flows import (
    NEARLY_ONE,
    Errors,
    Flows,
    Play,
    Worths,
    is_in_range,
    negligible,
    weigh,
)
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.unrolling import MISSES, REACHES, Unrolling
from lisac.ir.formulas import Next, Optimum
from lisac.native.work import Work
from lisac.solve.bounded import AVERAGE, GREATEST, combining
from lisac.solve.choices import Choices
from lisac.solve.timetables import Strategy, Timetable

_STEADY_CHECK = 64


def play(question: Question, optimum: Optimum, in_full: bool, work: Work) -> Play:
    space, reaches = question.space, question.fails_by_reaching
    strategy, worth = _optimise(question, optimum, False, work), question.value(optimum)
    if opposite := not question.is_reward and float(worth) > NEARLY_ONE:
        strategy, worth = _optimise(question, optimum, True, work), question.value(optimum, True)
    failed = question.inevitable(question.edges) if reaches else question.hopeless
    least = negligible(question, worth, in_full)
    flows = Flows.empty(question.edges, strategy, failed, least, in_full)
    unrolling = Unrolling(question, strategy, least, in_full, work)
    schedule = question.checker.horizon(question.measure, space.initial, opposite).schedule
    countdown = schedule.begin(_combine(optimum, opposite))
    counts_failures = question.counts_failures(opposite)
    for left, level in unrolling.backwards():
        worths = Worths(schedule.slots, countdown.advance(left, work).worths, counts_failures)
        weigh(flows, worths, level.nodes, level.mass, len(level.nodes), left)
    starts = countdown.advance(schedule.cycles, work).values(space.initial)
    late = 0.0 if reaches else unrolling.late
    if isinstance(question.measure, Next):
        late = float((starts if counts_failures else 1 - starts) @ space.initial_weights)
    # The pass forwards subtracts nothing either, and rounds about as often.
    error = schedule.error(schedule.cycles) if is_in_range(worth) else math.inf
    errors = Errors(error, error, float(flows.dropped[0] * countdown.worths.max()))
    paths = unrolling.paths.get(REACHES), unrolling.paths.get(MISSES)
    return Play(question, optimum, opposite, worth, flows, errors, starts, *paths, late=late)


def _combine(optimum: Optimum, opposite: bool) -> tuple[int, ...]:
    return combining(AVERAGE, (optimum == "max") != opposite, against_free=False)


def _optimise(question: Question, optimum: Optimum, opposite: bool, work: Work) -> Strategy:
    """Unlike a strategy to run by, this need only be right for the runs from the start."""
    horizon = question.checker.horizon(question.measure, question.space.initial, opposite)
    schedule, combine = horizon.schedule, _combine(optimum, opposite)
    countdown, choices = schedule.begin(combine), Choices(schedule.graph)
    maximises = np.full(len(choices.nodes), GREATEST in combine)
    timetable, changed = Timetable(schedule, choices, maximises), False
    for left in range(1, schedule.cycles + 1 if len(choices.nodes) else 0):
        before = None if changed or left % _STEADY_CHECK else countdown.values()
        changed = timetable.follow(countdown.advance(left, work))
        if not changed and before is not None and np.array_equal(before, countdown.values()):
            break
    assert horizon.countdowns is not None
    horizon.countdowns[combine] = countdown  # The checker goes on from here.
    return timetable.strategy()
