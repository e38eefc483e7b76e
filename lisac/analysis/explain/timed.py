"""The play of a question with a step bound: the best choices depend on the cycles that remain."""

import numpy as np

from lisac.analysis.explain.flows import NEARLY_ONE, Flows, Play, Worths, negligible, weigh
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.unrolling import MISSES, REACHES, Unrolling
from lisac.ir.formulas import Always, Next, Optimum
from lisac.native.work import Work
from lisac.solve.bounded import AVERAGE, GREATEST, LEAST, Countdown
from lisac.solve.choices import Choices
from lisac.solve.timetables import Strategy, Timetable

_STEADY_CHECK = 64


class Timed:
    def __init__(self, question: Question, work: Work) -> None:
        self._question, self._work = question, work
        self._schedules = {
            False: question.checker.schedule(question.measure, question.space.initial)
        }

    def play(self, optimum: Optimum, in_full: bool) -> Play:
        question, space = self._question, self._question.space
        countdown, strategy = self._optimise(optimum, opposite=False)
        value = countdown.bounds(slice(int(space.initial.max()) + 1)).at_start(space)
        if opposite := not question.is_reward and float(value) > NEARLY_ONE:
            countdown, strategy = self._optimise(optimum, opposite)
        is_always, reaches = isinstance(question.measure, Always), question.fails_by_reaching
        counts_failures = (is_always == opposite) == reaches
        failed = question.inevitable(question.edges) if reaches else question.hopeless
        starts = countdown.values(space.initial)
        least = negligible(float(starts @ space.initial_weights), in_full)
        flows = Flows.empty(question.edges, strategy, failed, least, in_full)
        unrolling = Unrolling(question, strategy, least, in_full, self._work)
        countdown = self._begin(optimum, opposite)
        slots = countdown.schedule.slots
        for left, level in unrolling.backwards():
            worths = Worths(slots, countdown.advance(left, self._work).worths, counts_failures)
            weigh(flows, worths, level.nodes, level.mass, len(level.nodes), left)
        failing = starts if counts_failures else 1 - starts
        late = 0.0 if reaches else unrolling.late
        if isinstance(question.measure, Next):
            late = float(failing @ space.initial_weights)
        paths = unrolling.paths.get(REACHES), unrolling.paths.get(MISSES)
        return Play(value, flows, -1 if opposite else 1, starts, failing, *paths, late)

    def _begin(self, optimum: Optimum, opposite: bool) -> Countdown:
        question = self._question
        if opposite not in self._schedules:
            roots = question.space.initial
            self._schedules[opposite] = question.checker.schedule(question.measure, roots, opposite)
        how = GREATEST if (optimum == "max") != opposite else LEAST
        return self._schedules[opposite].begin([AVERAGE, how, how, how])

    def _optimise(self, optimum: Optimum, opposite: bool) -> tuple[Countdown, Strategy]:
        """Unlike a strategy to run by, this need only be right for the runs from the start."""
        countdown = self._begin(optimum, opposite)
        schedule, choices = countdown.schedule, Choices(countdown.schedule.graph)
        maximises = np.full(len(choices.nodes), (optimum == "max") != opposite)
        timetable, changed = Timetable(schedule, choices, maximises), False
        for left in range(1, schedule.cycles + 1 if len(choices.nodes) else 0):
            before = None if changed or left % _STEADY_CHECK else countdown.values()
            changed = timetable.follow(countdown.advance(left, self._work))
            if not changed and before is not None and np.array_equal(before, countdown.values()):
                break
        return countdown.advance(schedule.cycles, self._work), timetable.strategy()
