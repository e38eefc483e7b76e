"""Runs the experiments, a fixed number of times or to a precision."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice

from lisac.native.work import CORES, Work
from lisac.sampling.design import Design
from lisac.sampling.experiment import Experiment, Spread
from lisac.sampling.questions import Question
from lisac.sampling.results import Estimate, SimulationReport
from lisac.sampling.tallies import Tallies, Tally
from lisac.sampling.verdicts import Caveats

_WAVE = 32
"""How many chunks each worker is given at a time."""
_PILOT_RUNS, MOST_RUNS = 2000, 10**13
_SAFETY = 0.9
"""A batch aims at this share of the precision, since its own spread will differ a little."""


class FaultyRun(Exception):
    """The run of this number meets a `Fail`."""


@dataclass(frozen=True)
class Effort:
    runs: int
    precision: float | None
    """A half-width to reach, in place of `runs`."""
    confidence: float
    workers: int = CORES
    spread: Spread | None = None
    """Where the chunks are tallied. By default, on so many threads as there are workers."""


def simulate(design: Design, effort: Effort, work: Work) -> SimulationReport:
    sampler = _Sampler(effort, work)
    found = {e.name: e for each in design.experiments() for e in sampler.estimates(each)}
    names = [it.name for it in design.asked] + [it.name for it in design.gauges]
    caveats = design.caveats
    results = tuple(replace(found[name], one_policy=caveats[name].one_policy) for name in names)
    notes = *_notes(results, effort.precision), *_notes_on(caveats.values())
    settings = design.policy, design.seed, effort.confidence
    return SimulationReport(results, *settings, sampler.cycles, notes)


class _Sampler:
    def __init__(self, effort: Effort, work: Work) -> None:
        self._effort, self._work = effort, work
        self.cycles = 0

    def estimates(self, experiment: Experiment) -> list[Estimate]:
        questions = [question for _, question in experiment.questions]
        risk = 1 - self._effort.confidence
        if not self._effort.spread:  # Alone, since solving may want every core.
            self._work.each(experiment.setup.prepared, [self._work])
        if self._effort.precision is not None:
            return self._to_precision(experiment, questions, self._effort.precision, risk)
        tallies = self._tally(experiment, range(self._effort.runs)).questions
        return [q.estimate(tally, risk) for q, tally in zip(questions, tallies, strict=True)]

    def _to_precision(
        self, experiment: Experiment, questions: Sequence[Question], precision: float, risk: float
    ) -> list[Estimate]:
        """Each batch has fresh runs, a size fixed before it starts, and its own share of the risk.

        The shares add up to the whole, so the interval holds wherever the batches stop.
        """
        settled: dict[int, Estimate] = {}
        runs = range(_PILOT_RUNS)
        for attempt in count():
            tallies, sizes = self._tally(experiment, runs).questions, []
            for at in set(range(len(questions))) - settled.keys():
                estimate = questions[at].estimate(tallies[at], risk * _share(attempt))
                size = _half_width(estimate) > precision and _runs_needed(
                    questions[at], tallies[at], precision * _SAFETY, risk * _share(attempt + 1)
                )
                if size:
                    sizes.append(size)
                else:
                    settled[at] = estimate
            if not sizes:
                break
            runs = range(runs.stop, runs.stop + max(sizes))
        return list(settled.values())

    def _tally(self, experiment: Experiment, runs: range) -> Tallies:
        total, done, workers = experiment.nothing, 0, self._effort.workers
        chunks = iter(experiment.chunks(runs, workers))
        work = replace(
            self._work,
            progress=lambda text: self._work.report(f"{done:,} of {len(runs):,} runs done; {text}"),
        )

        def tally(chunk: range) -> Tallies:
            nonlocal done
            tallies = experiment.tally(chunk, work)
            done += len(chunk)
            return tallies

        while wave := list(islice(chunks, _WAVE * workers)):
            if spread := self._effort.spread:
                total = sum(spread(experiment, wave), total)
                done = wave[-1].stop - runs.start
            else:
                total = sum(work.each(tally, wave, workers), total)
            work.report("simulating")
            if total.first_fault is not None:
                raise FaultyRun(total.first_fault)
        self.cycles += total.cycles
        return total


def _share(attempt: int) -> float:
    """Most of the risk goes to the batch after the pilot, which is nearly always the last."""
    return (0.1, 0.8)[attempt] if attempt < 2 else 0.1 * 0.5 ** (attempt - 1)


def _half_width(estimate: Estimate) -> float:
    if estimate.low == estimate.high:
        return 0
    if math.isinf(estimate.high):
        return math.inf
    return max(estimate.high - estimate.value, estimate.value - estimate.low)


def _runs_needed(question: Question, tally: Tally, precision: float, risk: float) -> int | None:
    """None if no number will do, as when too many runs are cut off."""
    factor = 2
    while _half_width(question.estimate(tally.times(factor), risk)) > precision:
        factor += 1 + factor // 16
        if factor * tally.runs > MOST_RUNS:
            return None
    return factor * tally.runs


def _notes(results: Sequence[Estimate], precision: float | None) -> Iterator[str]:
    if not results:
        yield "the program has no PROPERTIES; add some, or give --property or --measure"
    for result in results:
        if result.undecided:
            yield (
                f'{result.undecided:,} runs were cut off before "{result.name}" was decided,'
                " which widens its interval: raise --max-cycles"
            )
        if result.undefined:
            yield (
                f'"{result.name}" has no value in {result.undefined:,} runs, which divide by zero'
                " or never end: its mean is that of the others"
            )
        if result.approximate and not result.undecided:
            yield (
                f'the interval of "{result.name}" is approximate: a run too rare to be seen could'
                " move the mean by any amount"
            )
        if precision is not None and _half_width(result) > precision:
            yield f'no number of runs would bring "{result.name}" to the precision'


def _notes_on(caveats: Collection[Caveats]) -> Iterator[str]:
    if any(each.one_policy for each in caveats):
        yield "an estimate of one policy is no minimum or maximum: `lisac check` gives those"
    for read in dict.fromkeys(each.hidden_read for each in caveats if each.hidden_read):
        yield f"in these runs {read}"
