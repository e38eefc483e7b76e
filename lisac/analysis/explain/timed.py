"""The play of a question with a step bound: the best choices depend on the cycles that remain."""

from typing import NamedTuple

import numpy as np

from lisac.analysis.explain.flows import NEARLY_ONE, Flows, Play, Worths, negligible, weigh
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.unrolling import MISSES, REACHES, Unrolling
from lisac.ir.formulas import Always, Next, Optimum
from lisac.native.kernels import Longs, Words, kernel
from lisac.native.work import Work
from lisac.solve.bounded import AVERAGE, GREATEST, LEAST, Countdown, Schedule
from lisac.solve.choices import Choices
from lisac.solve.strategies import TIMED_TOLERANCE, Strategy
from lisac.solve.values import Values

_STEADY_CHECK = 64


class _Options(NamedTuple):
    """The options of choice c are `starts[c]` up to `starts[c + 1]`."""

    choices: int
    starts: Longs
    slots: Words
    closes: Words
    """The most cycles that can remain when a run is there."""
    best: Words
    changed: Words


class Timed:
    def __init__(self, question: Question, work: Work) -> None:
        self._question, self._work = question, work
        self._schedules = {
            False: question.checker.schedule(question.measure, question.space.initial)
        }

    def play(self, optimum: Optimum, in_full: bool) -> Play:
        question, space = self._question, self._question.space
        countdown, strategy = self._optimise(optimum, opposite=False)
        at_start = Values(countdown.values(space.initial), countdown.schedule.error)
        value = at_start.average(np.arange(len(space.initial)), space.initial_weights)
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
        schedule, sign = countdown.schedule, 1.0 if (optimum == "max") != opposite else -1.0
        nodes, options = _options(schedule)
        changes = [(nodes, 0, options.best.copy())]
        for left in range(1, schedule.cycles + 1 if len(nodes) else 0):
            may_be_steady = left % _STEADY_CHECK == 0 and changes[-1][1] < left - 1
            before = countdown.values() if may_be_steady else None
            worths = Worths(schedule.slots, countdown.advance(left, self._work).worths, 0)
            if count := _improve(options, worths, sign, left):
                changed = options.changed[:count]
                changes.append((nodes[changed], left, options.best[changed]))
            elif before is not None and np.array_equal(before, countdown.values()):
                break
        return countdown.advance(schedule.cycles, self._work), _strategy(schedule, changes)


def _options(schedule: Schedule) -> tuple[Longs, _Options]:
    choices = Choices(schedule.graph)
    closes = np.zeros(schedule.graph.nodes, np.int32)
    closes[schedule.nodes] = schedule.closes
    count, starts = len(choices.nodes), np.append(choices.starts, len(choices.targets))
    best, changed = np.zeros((2, count), np.int32)
    slots = schedule.slots[choices.targets]
    return choices.nodes, _Options(count, starts, slots, closes[choices.nodes], best, changed)


def _strategy(schedule: Schedule, changes: list[tuple[Longs, int, Words]]) -> Strategy:
    nodes = np.concatenate([nodes for nodes, _, _ in changes])
    order = np.argsort(nodes, kind="stable")
    left = np.repeat([left for _, left, _ in changes], [len(nodes) for nodes, _, _ in changes])
    options = np.concatenate([options for _, _, options in changes])
    starts = np.append(0, np.cumsum(np.bincount(nodes, minlength=schedule.graph.nodes)))
    return Strategy(starts, left[order].astype(np.int32), options[order])


@kernel
def _improve(options: _Options, worths: Worths, sign: float, left: int) -> int:
    """Replace each option that another now beats. Returns how many are listed as changed."""
    count = 0
    for choice in range(options.choices):
        if left > options.closes[choice]:
            continue
        start, best = options.starts[choice], options.best[choice]
        to_beat = sign * worths.values[options.slots[start + best]] * (1 + sign * TIMED_TOLERANCE)
        for option in range(options.starts[choice + 1] - start):
            worth = sign * worths.values[options.slots[start + option]]
            if worth > to_beat:
                best, to_beat = option, worth
        if best != options.best[choice]:
            options.best[choice], options.changed[count] = best, choice
            count += 1
    return count
